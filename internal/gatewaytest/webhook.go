package gatewaytest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// WebhookSecret is the one that a Webhook checks signatures with.
const WebhookSecret = "whsec_YS1rZXktZm9yLXRoZS10ZXN0LWFsb25l" //nolint:gosec // it guards nothing

// Event is what a webhook is sent.
type Event struct {
	Type, Text string
	Data       struct{ Project, Deployment, Operation, Plan, URL string }
	Body       string `json:"-"`
}

// Webhook receives events on loopback, each once however often it is sent.
type Webhook struct {
	URL string

	t      testing.TB
	mu     sync.Mutex
	seen   map[string]bool
	unread []Event
}

// NewWebhook receives until the test ends. accept, if given, may hold or refuse a delivery.
func NewWebhook(t testing.TB, accept func(*http.Request) bool) *Webhook {
	h := &Webhook{t: t, seen: map[string]bool{}}
	verifier, _ := standardwebhooks.NewWebhook(WebhookSecret) // the secret is well formed
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || accept != nil && !accept(r) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		event := Event{Body: string(body)}
		if err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &event)); err != nil {
			t.Errorf("the webhook got %s: %v", body, err)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		id := r.Header.Get(standardwebhooks.HeaderWebhookID)
		if !h.seen[id] {
			h.unread = append(h.unread, event)
		}
		h.seen[id] = true
	}))
	t.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Next waits for an event of the type that no earlier call has returned.
func (h *Webhook) Next(eventType string) Event {
	h.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if event, found := h.Take(eventType); found {
			return event
		}
	}
	h.t.Fatalf("the webhook got no %s", eventType)
	return Event{}
}

// Take is Next that does not wait.
func (h *Webhook) Take(eventType string) (Event, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.unread, func(e Event) bool { return e.Type == eventType })
	if i < 0 {
		return Event{}, false
	}
	event := h.unread[i]
	h.unread = slices.Delete(h.unread, i, i+1)
	return event, true
}
