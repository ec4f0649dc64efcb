package transport

import (
	"context"
	"fmt"

	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// FlightKey is equal for reads that may be shared.
func FlightKey(read *wire.Request) string {
	return fmt.Sprint(read.URL, read.Header, read.Sign, read.BasicAuth)
}

// Shared runs work once for all who ask for key meanwhile. It outlives a caller that gives up, and is not
// guarded: each caller has been admitted already.
func Shared[T any](ctx context.Context, s *Sender, key string, work func(*Sender, context.Context) (T, error)) (T, error) {
	flight := s.flights.DoChan(key, func() (any, error) { return work(s.Detached(ctx)) })
	select {
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	case result := <-flight:
		return result.Val.(T), result.Err
	}
}

// Forget keeps the shared read that began before a write from those who come after it.
func (s *Sender) Forget(key string) { s.flights.Forget(key) }

// Detached returns the sender and context for work that serves several callers, who have each been admitted.
func (s *Sender) Detached(ctx context.Context) (*Sender, context.Context) {
	return s.Guarded(s.guard.Unlimited()), context.WithValue(context.WithoutCancel(ctx), dryRunKey{}, nil)
}
