package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"golang.org/x/oauth2"
)

const (
	googleToken = "google-token-0123"
	serviceURL  = "https://run.googleapis.com/v2/projects/p/locations/l/services/s"
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// newClient needs opts to have an Upstream or a Handler, so that no call can leave this machine.
func newClient(t testing.TB, opts Options) *Client {
	t.Helper()
	if opts.Upstream == "" && opts.Handler == nil {
		opts.Handler = http.NotFoundHandler()
	}
	opts.TokenSource = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: googleToken})
	opts.FirstPause = time.Millisecond
	client, err := New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func failureOf(t *testing.T, err error, kind Kind, part string) *Error {
	t.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v error %v, want %v with %q", KindOf(err), err, kind, part)
	}
	return failure
}

func TestACallArrivesWhole(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), string(body)}, " "))
	})
	for _, opts := range []Options{{Upstream: serve(t, echo).URL + "/"}, {Handler: echo}} {
		header := http.Header{"authorization": {"mine"}}
		response, err := newClient(t, opts).Do(t.Context(), Request{
			Method: http.MethodPost, URL: "https://a.googleapis.com/v1/x%2Fy/%252F:do?q=1", Header: header, Body: []byte("{}"), Sign: true,
		})
		want := "POST /a.googleapis.com/v1/x%2Fy/%252F:do?q=1 Bearer " + googleToken + " application/json {}"
		if err != nil || string(response.Body) != want || len(header) != 1 {
			t.Errorf("got %+v, %v; the caller's header is now %v", response, err, header)
		}
	}
}

func TestOnlySafeCallsAreRepeated(t *testing.T) {
	faults := map[string]func(http.ResponseWriter){
		"503": func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"cut": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	}
	for name, fault := range faults {
		for _, c := range []struct {
			req      Request
			repeated bool
		}{
			{Request{Method: http.MethodGet, URL: serviceURL}, true},
			{Request{Method: http.MethodPost, URL: serviceURL + ":getIamPolicy"}, true},
			{Request{Method: http.MethodPost, URL: serviceURL, Repeatable: true}, true},
			{Request{Method: http.MethodPost, URL: serviceURL}, false},
			{Request{Method: http.MethodDelete, URL: serviceURL}, false},
		} {
			var calls atomic.Int32
			client := newClient(t, Options{Upstream: serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if calls.Add(1) <= 2 {
					fault(w)
				}
			}).URL})
			_, err := client.Do(t.Context(), c.req)
			if c.repeated {
				if retries := testutil.ToFloat64(client.metrics.retries); err != nil || retries != 2 {
					t.Errorf("%s, %+v: %v after %v retries", name, c.req, err, retries)
				}
			} else if !failureOf(t, err, Unavailable, "may have been made").OutcomeUnknown || calls.Load() != 1 {
				t.Errorf("%s, %+v: %d calls", name, c.req, calls.Load())
			}
		}
	}
}

func TestAnEarlierAttemptMayHaveMadeWhatAlreadyExists(t *testing.T) {
	statuses := []int{http.StatusBadGateway, http.StatusConflict}
	client := newClient(t, Options{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(statuses[0])
		statuses = statuses[1:]
	})})
	_, err := client.Do(t.Context(), Request{Method: http.MethodPost, URL: serviceURL, Repeatable: true})
	if !failureOf(t, err, AlreadyExists, "").OutcomeUnknown {
		t.Error("the first attempt was forgotten")
	}
}

func TestAWriteThatNeverConnectedHasAKnownOutcome(t *testing.T) {
	closed := serve(t, nil)
	closed.Close()
	client := newClient(t, Options{Upstream: closed.URL})
	_, err := client.Do(t.Context(), Request{Method: http.MethodPost, URL: serviceURL})
	if failureOf(t, err, Unavailable, "cannot connect").OutcomeUnknown || testutil.ToFloat64(client.metrics.retries) != maxAttempts-1 {
		t.Errorf("got %+v", err)
	}
}

func TestAHangingUpstream(t *testing.T) {
	hang := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for _, opts := range []Options{{Upstream: serve(t, hang).URL}, {Handler: hang}} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := newClient(t, opts).Do(ctx, Request{URL: serviceURL})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		opts.Timeout = 20 * time.Millisecond
		_, err = newClient(t, opts).Do(t.Context(), Request{Method: http.MethodDelete, URL: serviceURL})
		if !failureOf(t, err, Unavailable, "within 20ms").OutcomeUnknown {
			t.Error("the write may have happened")
		}
	}
}

func TestRepliesThatAreNotTheAPIs(t *testing.T) {
	const page = "<!DOCTYPE html><title>Sign in</title>"
	for _, c := range []struct {
		status int
		body   string
		kind   Kind
		want   string
	}{
		{200, page, Unavailable, `an HTML page ("Sign in")`},
		{502, page, Unavailable, "an HTML page"},
		{404, page, Other, "an HTML page"},
		{404, "404 page not found", Other, "instead of JSON"},
		{200, strings.Repeat(" ", maxReplyBytes+1), Other, "limit of 32 MiB"},
		{401, `{"error": {"message": "bad token ` + googleToken + `"}}`, Unauthenticated, "bad token ***. The gateway's Google credentials may have expired"},
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, err := newClient(t, Options{Upstream: server.URL}).Do(t.Context(), Request{URL: serviceURL, Sign: true, MethodID: "run.get"})
		if failure := failureOf(t, err, c.kind, c.want); !strings.HasPrefix(err.Error(), "run.get GET "+serviceURL) || strings.Contains(string(failure.Body), googleToken) {
			t.Errorf("got %v", err)
		}
	}
}

func TestConnectionsAreKeptForManyCallsAtOnce(t *testing.T) {
	const width = 200
	var connections atomic.Int32
	arrived, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := newClient(t, Options{Upstream: server.URL})
	for range 2 {
		var calls sync.WaitGroup
		for range width {
			calls.Go(func() { _, _ = client.Do(t.Context(), Request{URL: serviceURL}) })
			<-arrived
		}
		for range width {
			release <- struct{}{}
		}
		calls.Wait()
	}
	if connections.Load() != width {
		t.Errorf("%d connections for two rounds of %d calls", connections.Load(), width)
	}
}

// BenchmarkDo sets a call beside the bare exchange that it wraps.
func BenchmarkDo(b *testing.B) {
	server := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"name": "s"}`) })
	client := newClient(b, Options{Upstream: server.URL})
	bare, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
	for name, call := range map[string]func() (*Response, error){
		"client": func() (*Response, error) { return client.Do(b.Context(), Request{URL: serviceURL, Sign: true}) },
		"bare":   func() (*Response, error) { return exchange(client.network.public, bare, maxReplyBytes) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestErrorsQuoteNoProvidersCredential(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, "refused "+password+" "+r.Header.Get("X-Key")+" "+r.URL.Query().Get("key"), http.StatusBadRequest)
	})
	_, err := newClient(t, Options{AllowHosts: []string{server.URL}}).Do(t.Context(), Request{
		URL: server.URL + "?key=hunter%2F3", Header: http.Header{"X-Key": {"Key hunter2"}},
		BasicAuth: &BasicAuth{User: "me", Password: "hunter1"}, Secrets: []string{"Key hunter2", "hunter/3"},
	})
	if strings.Contains(failureOf(t, err, Invalid, "refused").Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}
