package crud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A setback is a reason for which an accepted write has failed, and that will pass.
type setback string

const (
	noSetback      setback = ""
	busyResource   setback = "busy"
	otherWrite     setback = "overlap"
	spreadingGrant setback = "new_grant"
)

// setback tells why a write that has an outcome is worth another try.
func (p *Pending) setback() setback {
	failure := p.outcome.err
	switch {
	case failure == nil || p.request == nil:
		return noSetback
	case p.Verb == binding.Create && !p.Identity.Known(): // after a crash nobody would know of the second one
		return noSetback
	case upstream.KindOf(failure) == upstream.Busy:
		return busyResource
	case p.Verb == call || !errors.Is(failure, ErrFailed): // an action, such as a job's run, may have done half its work
		return noSetback
	case metOverlap(p.request, failure):
		return otherWrite
	case p.recent.grantMayLift(failure, p.Identity, p.request):
		return spreadingGrant
	}
	return noSetback
}

// tryAgain follows a setback with another write, or makes its failure final.
func (w *waiter) tryAgain(ctx context.Context) error {
	r, p := w.resource, w.pending
	r.Identity = p.Identity
	cause := p.setback()
	if w.pauses == nil {
		w.beginRetries(cause)
	}
	if cause == noSetback || cause == otherWrite && time.Since(w.setBackAt) > conflictPatience {
		p.request = nil
		return nil
	}
	if err := upstream.Pause(ctx, w.pauses.NextBackOff()); err != nil {
		return err
	}
	again, err := w.client.writeAgain(ctx, r, p, cause)
	refusal, refused := errors.AsType[*upstream.Error](err)
	switch {
	case refused && !refusal.OutcomeUnknown:
		p.outcome = &outcome{err: fmt.Errorf("the operation on %s %w: %w", p.Identity, ErrFailed, err)}
		p.request = nil
	case err != nil:
		return err
	case again == nil:
		p.request = nil
	default:
		again.Verb = p.Verb
		again.request = p.request
		*p = *again
	}
	return nil
}

func (w *waiter) beginRetries(cause setback) {
	w.setBackAt = time.Now()
	w.pauses = newBackOff(100*time.Millisecond, 15*time.Second)
	if cause == spreadingGrant { // each try may cost a build or a revision
		w.pauses = newBackOff(time.Second, 30*time.Second)
	}
	w.client.log.Info("waiting to try a failed write again", zap.String("method", w.pending.Method),
		zap.Stringer("resource", w.pending.Identity), zap.String("setback", string(cause)))
}

// writeAgain repeats what a failed write has left undone. It returns nil if no write can mend that.
func (c *Client) writeAgain(ctx context.Context, r Resource, failed *Pending, cause setback) (*Pending, error) {
	if cause != busyResource && failed.Verb != binding.Delete && r.Type.Can(binding.Get) {
		left, err := c.Get(ctx, r)
		switch {
		case isNotFound(err):
		case err != nil:
			return nil, err
		case left.State == Failed && cause == spreadingGrant && r.Type.Can(binding.Update):
			return c.rollOutAgain(ctx, r)
		case failed.Verb == binding.Create: // it is half made, and nothing would tell whether an update had mended it
			return nil, nil
		}
	}
	return c.write(ctx, r, failed.Verb, failed.request.Renewed(), WriteOptions{})
}

// rollOutAgain writes a resource's declared fields as they now are, so what others have changed meanwhile stays.
func (c *Client) rollOutAgain(ctx context.Context, r Resource) (pending *Pending, err error) {
	declared := r.Type.Bodies().Conform(r.Properties)
	err = c.RetryConflicts(ctx, func() error {
		live, err := c.Get(ctx, r)
		if err != nil {
			return err
		}
		same := Write{Body: live.Body}
		for _, name := range slices.Sorted(maps.Keys(r.Type.Bodies().Changeable(live.Body))) {
			if declared[name] != nil {
				same.Paths = append(same.Paths, document.Path{}.Field(name))
			}
		}
		pending, err = c.Update(ctx, r, live, same, freshRequest())
		return err
	})
	return pending, err
}
