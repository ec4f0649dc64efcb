package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// The server is a handler in this process, so no call leaves the test whatever its URL says.
func TestGoogleTokensTravelOnlyInPrivate(t *testing.T) {
	for _, c := range []struct{ server, token, want string }{
		{"https://gateway.test", "", "Bearer ya29.user"},
		{"http://127.0.0.1:1", "", "Bearer ya29.user"},
		{"http://gateway.test", "", ""},
		{"http://localhost.gateway.test", "", ""},
		{"http://gateway.test", "ya29.pasted", ""},
		{"http://gateway.test", "eyJhbGc.eyJzdWI.c2ln", ""},
		{"http://gateway.test", "the-gateways-own", "Bearer the-gateways-own"},
	} {
		var sent string
		server := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent = r.Header.Get("Authorization")
			_, _ = w.Write([]byte("{}"))
		})
		api := &Client{Base: c.server, Project: "p", Transport: &signer{
			next: upstream.HandlerTransport(server), token: c.token,
			google: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "ya29.user"}),
		}}
		_, err := api.Deployment(t.Context(), "shop")
		if refused := err != nil && strings.Contains(err.Error(), "plain HTTP"); sent != c.want || refused != (c.want == "") {
			t.Errorf("%s with token %q: sent %q with error %v, want %q", c.server, c.token, sent, err, c.want)
		}
	}
}

func TestReadsRideOutAnOutageAndPage(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case calls.Add(1) == 2:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Query().Get("pageToken") == "a&b":
			_, _ = w.Write([]byte(`{"items": ["second"]}`))
		default:
			_, _ = w.Write([]byte(`{"items": ["first"], "nextPageToken": "a&b"}`))
		}
	}))
	defer server.Close()
	api, err := Dial(server.URL, "p")
	if err != nil {
		t.Fatal(err)
	}
	items, err := All[string](t.Context(), api, "/items", "items")
	if got := strings.Join(items, " "); err != nil || got != "first second" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer server.Close()
	api, err := Dial(server.URL, "p")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := api.Deployment(t.Context(), "shop"); err == nil || !strings.Contains(err.Error(), "answered 302") {
		t.Errorf("got %v", err)
	}
}
