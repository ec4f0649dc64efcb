package transport

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// NewBackOff gives jittered pauses that grow from first to longest.
func NewBackOff(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 1.6, RandomizationFactor: 0.5}
}

// RetryConflicts runs attempt again, after a jittered pause, for as long as it meets a stale etag.
func RetryConflicts(ctx context.Context, attempt func() error) error {
	pauses, start := NewBackOff(20*time.Millisecond, 2*time.Second), time.Now()
	for {
		err := attempt()
		if upstream.KindOf(err) != upstream.Conflict || time.Since(start) > recent.ConflictPatience {
			return err
		}
		if err := upstream.Pause(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}
