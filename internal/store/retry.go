package store

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// patience is how long a caller with somebody waiting on it rides out a failing database.
const patience = 5 * time.Second

func patiently(ctx context.Context, attempt func() error) error { return retry(ctx, patience, attempt) }

// retry repeats attempt after passing failures, for as long as limit (0: until ctx ends).
func retry(ctx context.Context, limit time.Duration, attempt func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if last = attempt(); last != nil && !passing(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(limit))
	if err != nil && passing(last) && !passing(err) {
		return fmt.Errorf("%w (%w)", last, err)
	}
	return err
}
