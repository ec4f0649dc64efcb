package deployment

import (
	"context"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// pollOthersEvery is how soon a waiter learns of an operation that another process ended.
const pollOthersEvery = 200 * time.Millisecond

// Wait returns the operation when it is done or, as it stands, when ctx ends.
func (s *Service) Wait(ctx context.Context, project, name string) (*model.Operation, error) {
	ended, leave := s.endings.await(name)
	defer leave()
	for {
		op, err := state.FindOperation(context.WithoutCancel(ctx), s.store, project, name)
		if err != nil {
			return nil, err
		}
		if op.Status == store.Done || ctx.Err() != nil {
			return state.OperationOf(op)
		}
		if s.onlyOwn {
			if err := s.dispatcher.Adopt(context.WithoutCancel(ctx), op); err != nil {
				return nil, err
			}
		}
		select {
		case <-ended:
		case <-time.After(pollOthersEvery):
		case <-ctx.Done():
		}
	}
}

// endings wakes those who wait for an operation when this process ends it.
type endings struct {
	mu      sync.Mutex
	waiting map[chan struct{}]string // the operation's name
}

func (e *endings) await(operation string) (ended <-chan struct{}, leave func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiting == nil {
		e.waiting = map[chan struct{}]string{}
	}
	signal := make(chan struct{}, 1)
	e.waiting[signal] = operation
	return signal, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.waiting, signal)
	}
}

func (e *endings) announce(operation string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for signal, awaited := range e.waiting {
		if awaited == operation {
			signal <- struct{}{}
			delete(e.waiting, signal)
		}
	}
}
