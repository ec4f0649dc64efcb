package upstream

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// quotaServer refuses the writes that allow refuses. These tests run on synctest's clock.
type quotaServer struct {
	allow func() bool

	mu     sync.Mutex
	writes []time.Time
}

func (s *quotaServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		return
	}
	s.mu.Lock()
	s.writes = append(s.writes, time.Now())
	allowed := s.allow()
	s.mu.Unlock()
	time.Sleep(100 * time.Millisecond)
	if !allowed {
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"error": {"status": "RESOURCE_EXHAUSTED", "message": "Quota exceeded for quota metric 'Writes' and limit 'Writes per minute'"}}`)
	}
}

func write(ctx context.Context, client *Client, project string) error {
	_, err := client.Do(ctx, Request{Method: http.MethodPost, URL: serviceURL, Project: project})
	return err
}

func window(start func(now time.Time) time.Time) func() bool {
	var accepted []time.Time
	return func() bool {
		accepted = slices.DeleteFunc(accepted, start(time.Now()).After)
		if len(accepted) >= 180 {
			return false
		}
		accepted = append(accepted, time.Now())
		return true
	}
}

func TestWritesKeepUpWithTheQuota(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, quota := range map[string]struct {
		allow func() bool
		best  time.Duration
	}{
		"fixed window":   {window(func(now time.Time) time.Time { return now.Truncate(time.Minute) }), 180 * time.Second},
		"sliding window": {window(func(now time.Time) time.Time { return now.Add(-time.Minute) }), 180 * time.Second},
		"token bucket":   {rate.NewLimiter(3, 180).Allow, 140 * time.Second},
		"small bucket":   {rate.NewLimiter(3, 10).Allow, 197 * time.Second},
		"one in ten":     {func() bool { return random.IntN(10) > 0 }, 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &quotaServer{allow: quota.allow}
			client, began := newClient(t, Options{Handler: server}), time.Now()
			var stacks sync.WaitGroup
			for range 300 {
				stacks.Go(func() {
					if err := errors.Join(write(t.Context(), client, "p"), write(t.Context(), client, "p")); err != nil {
						t.Error(err)
					}
				})
			}
			stacks.Wait()
			t.Logf("%s: %v, %d calls", name, time.Since(began), len(server.writes))
			if time.Since(began) > quota.best*12/10 || len(server.writes) > 3*600 {
				t.Errorf("%s: too slow or too many calls; the quota allows %v", name, quota.best)
			}
		})
	}
}

func TestARateLimitSlowsOnlyItsOwnKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &quotaServer{allow: func() bool { return false }}
		client := newClient(t, Options{Handler: server})
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		err := write(ctx, client, "p")
		if failureOf(t, err, RateLimited, "per minute").OutcomeUnknown || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %+v", err)
		}
		if w := server.writes; w[2].Sub(w[1]) < w[1].Sub(w[0]) || w[4].Sub(w[3]) < 2*w[1].Sub(w[0]) {
			t.Errorf("the pauses do not grow: %v", w)
		}
		server.allow = func() bool { return true }
		began := time.Now()
		_, err = client.Do(t.Context(), Request{URL: serviceURL, Project: "p"})
		if err := errors.Join(err, write(t.Context(), client, "other")); err != nil || time.Since(began) > 100*time.Millisecond {
			t.Errorf("a read and another project's write took %v: %v", time.Since(began), err)
		}
	})
}

func TestALimitThatNeverLiftsEndsEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, began := newClient(t, Options{Handler: &quotaServer{allow: func() bool { return false }}}), time.Now()
		var calls sync.WaitGroup
		for range 300 {
			calls.Go(func() {
				if err := write(t.Context(), client, "p"); KindOf(err) != RateLimited {
					t.Errorf("got %v", err)
				}
			})
		}
		if calls.Wait(); time.Since(began) > patience+2*widestGap {
			t.Errorf("took %v", time.Since(began))
		}
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, calls := time.Now(), 0
		client := newClient(t, Options{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls++; calls == 1 {
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})})
		if err := write(t.Context(), client, "p"); err != nil || time.Since(began) != 7*time.Second {
			t.Errorf("%v after %v", err, time.Since(began))
		}
	})
}
