package discovery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type source struct {
	fetches  int
	revision int
	down     bool
}

func (s *source) fetch(context.Context, string) ([]byte, error) {
	s.fetches++
	time.Sleep(time.Second)
	if s.down {
		return nil, errors.New("down")
	}
	return fmt.Appendf(nil, `{"revision": "%d", "methods": {"get": {"id": "a.get"}}}`, s.revision), nil
}

func TestCacheSharesFetchesAndRefreshesSparingly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		cache := NewCache(s.fetch)
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := cache.Get(impatient, "u"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() {
				if _, err := cache.Get(t.Context(), "u"); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		s.revision++
		first, _ := cache.Refresh(t.Context(), "u")
		second, _ := cache.Refresh(t.Context(), "u")
		if s.fetches != 2 || first.Revision != "1" || second != first {
			t.Errorf("%d fetches gave revision %s", s.fetches, first.Revision)
		}
		time.Sleep(cacheLifetime + time.Second)
		if again, _ := cache.Get(t.Context(), "u"); s.fetches != 3 || again != first {
			t.Errorf("after %d fetches an unchanged description is %p, was %p", s.fetches, again, first)
		}
	})
}

func TestCacheRidesOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := source{down: true}
		cache := NewCache(s.fetch)
		if _, err := cache.Get(t.Context(), "u"); err == nil {
			t.Fatal("got a description from nowhere")
		}
		s.down = false
		first, err := cache.Get(t.Context(), "u")
		s.down = true
		time.Sleep(cacheLifetime + time.Second)
		if stale, _ := cache.Get(t.Context(), "u"); err != nil || stale != first {
			t.Errorf("the last copy was not used: %v", err)
		}
		if _, err := cache.Refresh(t.Context(), "u"); err == nil {
			t.Error("Refresh hid the outage")
		}
	})
}

func TestCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache(new(source).fetch)
		for i := range 2 * maxCached {
			_, _ = cache.Get(t.Context(), "favourite")
			_, _ = cache.Get(t.Context(), fmt.Sprint(i))
		}
		if len(cache.entries) != maxCached || cache.entries["favourite"] == nil || cache.entries["0"] != nil {
			t.Errorf("%d entries", len(cache.entries))
		}
	})
}
