package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/dm-gateway/gateway/internal/server/rest"
)

// Each caller has an equal share of the server, counted in small requests.
const (
	shareSize    = 1024
	costlyCost   = shareSize / 16
	bytesPerCost = 64 << 10
	// queueLimit is how long a request waits for its caller's other requests. At most shareSize wait.
	queueLimit = 30 * time.Second
)

// bodyLength assumes the worst of a body whose length is not given.
func bodyLength(r *http.Request) int64 {
	if r.ContentLength < 0 {
		return rest.MaxBody
	}
	return r.ContentLength
}

func costOf(route rest.Route, r *http.Request) int64 {
	length := bodyLength(r)
	if route.BoundsBody && length >= rest.MaxBody || route.Costly && r.Header.Get("Content-Encoding") != "" {
		return shareSize/2 + 1 // one at a time, since it may unpack to far more
	}
	if route.Costly {
		return costlyCost + length/bytesPerCost
	}
	return 1 + length/bytesPerCost
}

// shares makes a caller's requests queue behind that caller's own, never behind another's.
type shares struct {
	mu       sync.Mutex
	byCaller map[string]*share
}

type share struct {
	room     *semaphore.Weighted
	requests int // running or queued; guarded by shares.mu
}

// holding is one request's part of a share.
type holding struct {
	shares *shares
	share  *share
	caller string
	cost   int64
}

func (s *shares) take(ctx context.Context, caller string, cost int64) (holding, error) {
	own, crowded := s.join(caller)
	if !own.room.TryAcquire(cost) {
		ctx, cancel := context.WithTimeout(ctx, queueLimit)
		defer cancel()
		if crowded || own.room.Acquire(ctx, cost) != nil {
			s.leave(caller, own)
			return holding{}, rest.ResourceExhausted.Errorf("%s has too many requests under way; send fewer at once", caller)
		}
	}
	return holding{s, own, caller, cost}, nil
}

func (h holding) release() {
	h.share.room.Release(h.cost)
	h.shares.leave(h.caller, h.share)
}

func (s *shares) join(caller string) (own *share, crowded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own = s.byCaller[caller]; own == nil {
		if s.byCaller == nil {
			s.byCaller = map[string]*share{}
		}
		own = &share{room: semaphore.NewWeighted(shareSize)}
		s.byCaller[caller] = own
	}
	own.requests++
	return own, own.requests > 2*shareSize
}

func (s *shares) leave(caller string, own *share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own.requests--; own.requests == 0 {
		delete(s.byCaller, caller)
	}
}
