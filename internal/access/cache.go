package access

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	maxCached    = 4096
	checkTimeout = 15 * time.Second
)

// cache keeps Google's answers for a short time. Concurrent requests for one key share a question.
type cache[V any] struct {
	flights singleflight.Group

	mu      sync.RWMutex
	answers map[string]answer[V]
}

type answer[V any] struct {
	value   V
	err     error
	expires time.Time // zero: not kept
}

func (c *cache[V]) get(ctx context.Context, key string, ask func(context.Context) answer[V]) (V, error) {
	c.mu.RLock()
	known := c.answers[key]
	c.mu.RUnlock()
	if time.Now().Before(known.expires) {
		return known.value, known.err
	}
	flight := c.flights.DoChan(key, func() (any, error) {
		// Others may be waiting for the answer, so the question outlives the request that asked it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
		defer cancel()
		fresh := ask(ctx)
		c.put(key, fresh)
		return fresh, nil
	})
	select {
	case <-ctx.Done():
		var none V
		return none, context.Cause(ctx)
	case result := <-flight:
		fresh := result.Val.(answer[V])
		return fresh.value, fresh.err
	}
}

func (c *cache[V]) put(key string, fresh answer[V]) {
	if fresh.expires.IsZero() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[string]answer[V]{}
	}
	if len(c.answers) >= maxCached {
		c.makeRoom()
	}
	c.answers[key] = fresh
	// An answer may hold a token, which should not stay in memory longer than it is used.
	time.AfterFunc(time.Until(fresh.expires), func() { c.dropExpired(key) })
}

// makeRoom drops a refusal if it finds one soon, so that a flood of bad tokens displaces few good ones.
func (c *cache[V]) makeRoom() {
	looked := 0
	for key, kept := range c.answers {
		if looked++; kept.err != nil || looked == 16 {
			delete(c.answers, key)
			return
		}
	}
}

func (c *cache[V]) dropExpired(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !time.Now().Before(c.answers[key].expires) {
		delete(c.answers, key)
	}
}
