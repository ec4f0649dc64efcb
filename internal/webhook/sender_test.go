package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const (
	secret  = "whsec_YS1rZXktZm9yLXRoZS10ZXN0LWFsb25l"
	hookURL = "http://127.0.0.1:1/services/a-secret-path"
)

var event = Event{Type: "drift.detected", Text: "<!channel> & co", Page: "/projects/p", Data: map[string]string{"project": "p"}}

// receiver stands in for the network.
type receiver http.HandlerFunc

func (r receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	r(answer, request)
	return answer.Result(), request.Context().Err()
}

type world struct {
	*Sender
	store *store.Store
	logs  *observer.ObservedLogs
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inWorld runs a test with a clock that moves only when all is idle.
func inWorld(t *testing.T, receive receiver, test func(*testing.T, world)) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		sender, err := NewSender(Options{URL: hookURL, Secret: secret, Console: "https://gateway.example/", Log: zap.New(core)})
		check(t, err)
		sender.client.Transport = receive
		s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "state.db"))
		check(t, err)
		s.KeepEvents()
		d, err := s.Dispatch(nil, store.DispatchOptions{Lease: 100 * time.Hour, Workers: map[string]store.Worker{Queue: sender.Worker()}, Log: zap.New(core)})
		check(t, err)
		defer func() { check(t, errors.Join(d.Shutdown(context.Background()), s.Close())) }()
		check(t, s.Write(t.Context(), func(tx *store.Tx) error { return Announce(tx, event) }))
		test(t, world{sender, s, logs})
	})
}

func (w world) count(outcome string) float64 {
	return testutil.ToFloat64(w.outcomes.WithLabelValues(outcome))
}

func TestAnEventIsSentAgainAsItWasAndSignedAfresh(t *testing.T) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	check(t, err)
	var ids, bodies []string
	inWorld(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("try %d: %v", len(ids), err)
		}
		ids = append(ids, r.Header.Get("webhook-id"))
		bodies = append(bodies, string(body))
		if len(ids) < 15 { // the last is long past the five minutes for which a signature holds
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}, func(t *testing.T, w world) {
		time.Sleep(2 * giveUpAfter)
		synctest.Wait()
		if len(ids) != 15 || ids[0] != ids[14] || bodies[0] != bodies[14] || w.count("delivered") != 1 || w.count("failed") != 14 {
			t.Fatalf("got the tries %v", ids)
		}
		var got map[string]any
		check(t, json.Unmarshal([]byte(bodies[0]), &got))
		if diff := cmp.Diff(map[string]any{
			"type": "drift.detected", "timestamp": "2000-01-01T00:00:00Z",
			"text": "&lt;!channel&gt; &amp; co\nhttps://gateway.example/#/projects/p",
			"data": map[string]any{"project": "p", "url": "https://gateway.example/#/projects/p"},
		}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestABrokenWebhookIsGivenUpAfterADay(t *testing.T) {
	for name, receive := range map[string]receiver{
		"fails": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"hangs": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"redirects": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/elsewhere" {
				http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, receive, func(t *testing.T, w world) {
				time.Sleep(giveUpAfter - time.Second)
				if w.count("abandoned") != 0 {
					t.Error("it was given up early")
				}
				time.Sleep(longestPause + time.Minute)
				failed := w.count("failed")
				time.Sleep(giveUpAfter)
				if w.count("abandoned") != 1 || w.count("delivered") != 0 || w.count("failed") != failed || w.logs.FilterMessage("webhook abandoned").Len() != 1 {
					t.Errorf("abandoned %v times, and delivered %v", w.count("abandoned"), w.count("delivered"))
				}
				for _, entry := range w.logs.All() {
					if text, _ := entry.ContextMap()["error"].(string); text == "" || strings.Contains(text, "a-secret-path") {
						t.Fatalf("the log has %v", entry.ContextMap())
					}
				}
			})
		})
	}
}

func TestSpaceAroundTheKeyIsNoPartOfIt(t *testing.T) {
	signature := func(key string) string {
		sender, err := NewSender(Options{URL: hookURL, Secret: key, Console: "https://gateway.example"})
		if err != nil {
			t.Fatal(err)
		}
		signed, _ := sender.signer.Sign("id", time.Unix(0, 0), nil)
		return signed
	}
	if got, want := signature(" "+secret+" \r\n"), signature(secret); got != want {
		t.Errorf("got the signature %q, want %q", got, want)
	}
}

func TestBadSettingsAreRefusedAndNotQuoted(t *testing.T) {
	const console = "https://gateway.example"
	for _, c := range []struct {
		Options
		says string
	}{
		{Options{URL: "hooks.example/hunter2", Secret: secret, Console: console}, "--webhook must be"},
		{Options{URL: "ftp://hooks.example/hunter2", Secret: secret, Console: console}, "--webhook must be"},
		{Options{URL: "https://hooks.example/%hunter2", Secret: secret, Console: console}, "--webhook must be"},
		{Options{URL: hookURL, Console: console}, "GATEWAY_WEBHOOK_SECRET"},
		{Options{URL: hookURL, Secret: "hunter2!", Console: console}, "in base64"},
		{Options{URL: hookURL, Secret: secret, Console: "gateway.example"}, "--public-url"},
		{Options{URL: hookURL, Secret: secret, Console: "https://me:hunter2@gateway.example"}, "--public-url"},
	} {
		_, err := NewSender(c.Options)
		testenv.WantError(t, err, c.says)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a secret shows in: %v", err)
		}
	}
}
