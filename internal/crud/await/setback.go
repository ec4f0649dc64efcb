package await

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/crud/transport"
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
	case p.Verb == Call || !errors.Is(failure, crud.ErrFailed): // an action, such as a job's run, may have done half its work
		return noSetback
	case recent.MetOverlap(p.request, failure):
		return otherWrite
	case p.recent.GrantMayLift(failure, p.Identity, p.request):
		return spreadingGrant
	}
	return noSetback
}

// tryAgain follows a setback with another write, or makes its failure final.
func (w *wait) tryAgain(ctx context.Context) error {
	r, p := w.resource, w.pending
	r.Identity = p.Identity
	cause := p.setback()
	if w.pauses == nil {
		w.beginRetries(cause)
	}
	if cause == noSetback || cause == otherWrite && time.Since(w.setBackAt) > recent.ConflictPatience {
		p.request = nil
		return nil
	}
	if err := upstream.Pause(ctx, w.pauses.NextBackOff()); err != nil {
		return err
	}
	again, err := w.writeAgain(ctx, r, p, cause)
	refusal, refused := errors.AsType[*upstream.Error](err)
	switch {
	case refused && !refusal.OutcomeUnknown:
		p.outcome = &outcome{err: fmt.Errorf("the operation on %s %w: %w", p.Identity, crud.ErrFailed, err)}
		p.request = nil
	case err != nil:
		return err
	case again == nil:
		p.request = nil
	default:
		again.Verb = p.Verb
		again.request = p.request
		again.Intended = p.Intended
		*p = *again
	}
	return nil
}

func (w *wait) beginRetries(cause setback) {
	w.setBackAt = time.Now()
	w.pauses = transport.NewBackOff(100*time.Millisecond, 15*time.Second)
	if cause == spreadingGrant { // each try may cost a build or a revision
		w.pauses = transport.NewBackOff(time.Second, 30*time.Second)
	}
	w.log.Info("waiting to try a failed write again", zap.String("method", w.pending.Method),
		zap.Stringer("resource", w.pending.Identity), zap.String("setback", string(cause)))
}

// writeAgain repeats what a failed write has left undone. It returns nil if no write can mend that.
func (w *wait) writeAgain(ctx context.Context, r crud.Resource, failed *Pending, cause setback) (*Pending, error) {
	if cause != busyResource && failed.Verb != binding.Delete && r.Type.Can(binding.Get) {
		left, err := w.reader.Get(ctx, r)
		switch {
		case crud.IsNotFound(err):
		case err != nil:
			return nil, err
		case left.State == crud.Failed && cause == spreadingGrant && r.Type.Can(binding.Update):
			return w.followUps.RollOutAgain(ctx, r)
		case failed.Verb == binding.Create: // it is half made, and nothing would tell whether an update had mended it
			return nil, nil
		}
	}
	return w.followUps.Submit(ctx, r, failed.Verb, failed.request.Renewed(), crud.WriteOptions{})
}
