package engine

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// Outdated marks an attempt that must be planned again from a fresh read: its answer was lost, or the resource
// has appeared or gone. The cause is the step's error if the attempts run out.
func Outdated(cause error) error { return &outdatedError{cause} }

type outdatedError struct{ error }

func (e *outdatedError) Unwrap() error { return e.error }

// IsOutdated reports whether the step will be planned again.
func IsOutdated(err error) bool {
	_, outdated := errors.AsType[*outdatedError](err)
	return outdated
}

const (
	maxAttempts = 10
	// A stale etag means that someone else's write got through, so it does not count as an attempt.
	conflictPatience = 2 * time.Minute
)

// retry repeats an attempt for as long as it is outdated or meets a stale etag.
func retry(ctx context.Context, attempt func(first bool) error) error {
	afterDoubt := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 2, RandomizationFactor: 0.3}
	afterConflict := backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 1.6, RandomizationFactor: 0.5}
	began := time.Now()
	err := attempt(true)
	for attempts := 1; ; {
		var pause time.Duration
		switch {
		case IsOutdated(err) && attempts < maxAttempts:
			attempts++
			pause = afterDoubt.NextBackOff()
		case isStaleETag(err) && time.Since(began) < conflictPatience:
			pause = afterConflict.NextBackOff()
		default:
			return err
		}
		if upstream.Pause(ctx, pause) != nil {
			return err
		}
		err = attempt(false)
	}
}

// Conflict marks an update that was refused for a stale etag.
func Conflict(cause error) error { return &conflictError{cause} }

type conflictError struct{ error }

func (e *conflictError) Unwrap() error { return e.error }

func isStaleETag(err error) bool {
	_, stale := errors.AsType[*conflictError](err)
	return stale
}
