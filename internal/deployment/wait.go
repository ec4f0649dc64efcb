package deployment

import (
	"context"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/store"
)

// pollOthersEvery is how soon a waiter learns of an operation that another process ended.
const pollOthersEvery = 200 * time.Millisecond

// Wait returns the operation when it is done or, as it stands, when ctx ends.
func (s *Service) Wait(ctx context.Context, project, name string) (*Operation, error) {
	for {
		ended := s.endings.next()
		op, err := s.storedOperation(context.WithoutCancel(ctx), project, name)
		if err != nil {
			return nil, err
		}
		if op.Status == store.Done || ctx.Err() != nil {
			return operationOf(op)
		}
		if s.onlyOwn {
			s.dispatcher.Adopt(op)
		}
		select {
		case <-ended:
		case <-time.After(pollOthersEvery):
		case <-ctx.Done():
		}
	}
}

// endings wakes waiters whenever this process ends an operation.
type endings struct {
	mu     sync.Mutex
	signal chan struct{}
}

func (e *endings) next() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.signal == nil {
		e.signal = make(chan struct{})
	}
	return e.signal
}

func (e *endings) announce() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.signal != nil {
		close(e.signal)
		e.signal = nil
	}
}
