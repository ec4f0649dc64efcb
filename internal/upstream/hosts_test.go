package upstream

import (
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// These tables only ask the rules; nothing is sent.
func TestWhereCallsMayGo(t *testing.T) {
	rules, err := newHostRules([]string{"API.example", " *.corp.example", "http://plain.example:81"}, []string{"https://cluster.example:6443/", "127.0.0.1:82"})
	if err != nil {
		t.Fatal(err)
	}
	const signed, unsigned, descriptor, caller = "s", "u", "d", "c"
	for url, want := range map[string]string{
		serviceURL: "suc",
		"https://us-east1-run.googleapis.com:443/v1/a":                 "suc",
		"https://run.us-east1.rep.googleapis.com/v1/a":                 "suc",
		"https://brandnew.googleapis.com/$discovery/rest?version=v1":   "sudc",
		"https://www.googleapis.com/discovery/v1/apis/dns/v1/rest":     "sudc",
		"https://storage.googleapis.com/$discovery/rest":               "sudc",
		"https://storage.googleapis.com/storage/v1/b/a/o/b?alt=media":  "suc",
		"https://www.googleapis.com/storage/v1/b/a/o/b?alt=media":      "suc",
		"https://storagetransfer.googleapis.com/v1/a":                  "suc",
		"https://storage.googleapis.com/bucket/api.json":               "",
		"https://storage.googleapis.com/discovery/v1/apis/a/v1/rest":   "",
		"https://storage.googleapis.com/storage/v1/%2e%2e/../bucket/a": "",
		"https://storage.us.rep.googleapis.com/bucket/a":               "",
		"https://bucket.storage.googleapis.com/$discovery/rest":        "",
		"https://storage-download.googleapis.com/bucket/a":             "",
		"https://commondatastorage.googleapis.com/bucket/a":            "",
		"https://firebasestorage.googleapis.com/v0/b/bucket/o/a":       "",
		"http://run.googleapis.com/v1/a":                               "",
		"https://run.googleapis.com:8443/v1/a":                         "",
		"https://run.googleapis.com.other.example/v1/a":                "",
		"https://run.googleapis.com@other.example/v1/a":                "",
		"https://other.example/x-run.googleapis.com/v1/a":              "",
		"https://other.example#-run.googleapis.com/v1/a":               "",
		"https://notgoogleapis.com/v1/a":                               "",
		"ftp://api.example/a":                                          "",
		"https://api.example/a":                                        "ud",
		"https://api.example:444/a":                                    "",
		"http://api.example/a":                                         "",
		"https://a.corp.example/a":                                     "ud",
		"https://acorp.example/a":                                      "",
		"http://plain.example:81/a":                                    "ud",
		"https://cluster.example:6443/a":                               "sud",
		"https://127.0.0.1:82/a":                                       "sud",
		"http://127.0.0.1:82/a":                                        "ud",
		"http://127.0.0.1:83/a":                                        "",
	} {
		for use, c := range map[string]call{
			signed: {Request: Request{Sign: true}}, unsigned: {}, descriptor: {purpose: descriptorFetch}, caller: {purpose: callerCheck},
		} {
			c.URL = url
			if refusal := rules.admit(&c); (refusal == nil) != strings.Contains(want, use) {
				t.Errorf("%s, use %s: got %v", url, use, refusal)
			}
		}
	}
}

func TestRequestsThatAreRefused(t *testing.T) {
	client := newClient(t, Options{})
	for _, req := range []Request{
		{URL: serviceURL, Sign: true, Header: http.Header{"X-Http-Method-Override": {"DELETE"}}},
		{URL: serviceURL + "?%24%68ttpMethod=DELETE", Sign: true},
		{URL: serviceURL, Header: http.Header{"X-Key": {"hunter2\nX-Other: b"}}},
		{URL: "https://me:hunter2@run.googleapis.com/"},
	} {
		if err := client.Check(req); KindOf(err) != Refused || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", req, err)
		}
	}
}

func TestBadOptionsStopTheStart(t *testing.T) {
	for want, opts := range map[string]Options{
		"in the clear":  {Upstream: "http://recorder.example"},
		"is not a URL":  {Upstream: "127.0.0.1:9090"},
		"is not a host": {AllowHosts: []string{"*"}},
	} {
		opts.TokenSource = newClient(t, Options{}).credentials.source
		if _, err := New(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRedirectsCarryNoCredentialElsewhere(t *testing.T) {
	showCredentials := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+r.Header.Get("X-Key"))
	}
	listed := serve(t, showCredentials)
	unlisted := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("an unlisted host was called") })
	google := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		showCredentials(w, r)
	})
	client := newClient(t, Options{Upstream: google.URL, TokenHosts: []string{listed.URL}})
	redirect := func(method, to string) (*Response, error) {
		return client.Do(t.Context(), Request{Method: method, URL: serviceURL + "?to=" + to, Sign: true, Header: http.Header{"X-Key": {"k"}}})
	}
	for to, want := range map[string]string{"/moved": "Bearer " + googleToken + "k", listed.URL: ""} {
		if response, err := redirect(http.MethodGet, to); err != nil || string(response.Body) != want {
			t.Errorf("to %s: got %+v, %v", to, response, err)
		}
	}
	_, err := redirect(http.MethodGet, unlisted.URL)
	_ = failureOf(t, err, Refused, "redirected")
	_, err = redirect(http.MethodPost, "/moved")
	_ = failureOf(t, err, Other, "cannot be followed")
	_, err = client.DoAsCaller(t.Context(), "callers", Request{URL: listed.URL})
	_ = failureOf(t, err, Refused, "")
	_, err = client.FetchDescriptor(t.Context(), Request{URL: unlisted.URL})
	_ = failureOf(t, err, Refused, "")
}

func TestAListedHostWithItsOwnRootsAndPassword(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		_, _ = io.WriteString(w, user+":"+password)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	client := newClient(t, Options{AllowHosts: []string{server.URL}})
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for _, text := range []string{string(root), base64.StdEncoding.EncodeToString(root) + "\n"} {
		body, err := client.FetchDescriptor(t.Context(), Request{URL: server.URL, BasicAuth: &BasicAuth{"me", "pw"}, RootCAs: []string{text}})
		if err != nil || string(body) != "me:pw" {
			t.Errorf("got %q, %v", body, err)
		}
	}
	_, err := client.Do(t.Context(), Request{URL: server.URL})
	_ = failureOf(t, err, Other, "customCertificateAuthorityRoots")
	_, err = client.Do(t.Context(), Request{URL: server.URL, RootCAs: []string{"nonsense"}})
	_ = failureOf(t, err, Invalid, "not a PEM certificate")
	_, err = client.Do(t.Context(), Request{URL: server.URL, Sign: true})
	_ = failureOf(t, err, Refused, "may not be sent Google's token")
}
