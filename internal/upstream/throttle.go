package upstream

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstGap = 50 * time.Millisecond
	// widestGap is how late a refilled quota may be noticed.
	widestGap = 2 * time.Second
	// narrowestGap is where pacing ends.
	narrowestGap = 4 * time.Millisecond
	// patience is how long calls wait while none gets through. A quota per minute has refilled by then.
	patience = 3 * time.Minute
)

// throttleKey separates reads from writes because Google's quotas do.
type throttleKey struct {
	host, project string
	write         bool
}

// throttles holds a throttle for each key that was rate limited lately. Other calls are not held up.
type throttles struct {
	mu    sync.RWMutex
	byKey map[throttleKey]*throttle
}

// throttle lets calls through in turn, a gap apart. A rate limit doubles the gap and a call that gets
// through cuts it by a third, so the pace follows a quota whether it refills steadily or all at once.
type throttle struct {
	turn           chan struct{} // held by the call that goes next
	narrowed       chan struct{} // wakes that call
	backgroundTurn chan struct{} // held by the one background call that may wait for the turn
	urgent         atomic.Int32  // how many other calls wait

	mu         sync.Mutex
	gap        time.Duration
	round      int // calls sent before the gap last grew say nothing about the new gap
	lastSent   time.Time
	notBefore  time.Time
	lastPassed time.Time
	lastLimit  Error
}

// ticket records when a call was let through. It is zero if the call met no throttle.
type ticket struct {
	throttle *throttle
	round    int
}

// wait blocks until it is the turn of a call that was first tried at began.
func (ts *throttles) wait(ctx context.Context, key throttleKey, began time.Time) (ticket, *Error) {
	ts.mu.RLock()
	t := ts.byKey[key]
	ts.mu.RUnlock()
	if t == nil {
		return ticket{}, nil
	}
	leave, err := t.giveWay(ctx)
	if err != nil {
		return ticket{}, t.giveUp(err)
	}
	defer leave()
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ticket{}, t.giveUp(context.Cause(ctx))
	}
	for {
		pause, round, hopeless := t.tryPass(began)
		switch {
		case hopeless:
			return ticket{}, t.giveUp(nil)
		case pause <= 0:
			return ticket{t, round}, nil
		}
		select {
		case <-time.After(pause):
		case <-t.narrowed:
		case <-ctx.Done():
			return ticket{}, t.giveUp(context.Cause(ctx))
		}
	}
}

func (t *throttle) tryPass(began time.Time) (pause time.Duration, round int, hopeless bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(began) > patience && now.Sub(t.lastPassed) > patience {
		return 0, 0, true
	}
	if pause = max(t.lastSent.Add(t.gap).Sub(now), t.notBefore.Sub(now)); pause <= 0 {
		t.lastSent = now
	}
	return pause, t.round, false
}

func (t *throttle) giveUp(cause error) *Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The refusal may have been another call's, so only what it says of the quota is kept.
	last := &t.lastLimit
	return &Error{Kind: RateLimited, Status: last.Status, Code: last.Code, Reason: last.Reason, Message: last.Message, cause: cause}
}

// limited slows a key down after the call with that ticket met a rate limit.
func (ts *throttles) limited(key throttleKey, sent ticket, failure *Error) {
	t := ts.ensure(key)
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	t.lastLimit = *failure
	if until := now.Add(failure.retryAfter); until.After(t.notBefore) {
		t.notBefore = until
	}
	if sent.round == t.round || t.gap == 0 {
		t.round++
		t.gap = min(max(2*t.gap, firstGap), widestGap)
		t.lastSent = now.Add(rand.N(t.gap / 4)) // jitter keeps replicas out of step
	}
}

func (ts *throttles) ensure(key throttleKey) *throttle {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byKey[key]; t != nil {
		return t
	}
	for other, t := range ts.byKey {
		if t.unused() {
			delete(ts.byKey, other)
		}
	}
	if ts.byKey == nil {
		ts.byKey = map[throttleKey]*throttle{}
	}
	ts.byKey[key] = &throttle{
		turn: make(chan struct{}, 1), backgroundTurn: make(chan struct{}, 1), narrowed: make(chan struct{}, 1), lastSent: time.Now(),
	}
	return ts.byKey[key]
}

func (t *throttle) unused() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.lastSent) > patience
}

// passed speeds the throttle up after the call got past the API's rate limit.
func (sent ticket) passed() {
	t := sent.throttle
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastPassed = time.Now()
	if sent.round != t.round {
		return
	}
	if t.gap -= t.gap / 3; t.gap < narrowestGap {
		t.gap = 0
	}
	select {
	case t.narrowed <- struct{}{}:
	default:
	}
}
