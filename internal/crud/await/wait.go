package await

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/polling"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A wait follows one write until it has an outcome.
type wait struct {
	*Waiter
	followUps FollowUps
	resource  crud.Resource
	pending   *Pending
	start     time.Time
	mayBlock  bool
	// lostOperation is set when the operation has expired, and only the resource can tell what happened.
	lostOperation bool
	absentSince   time.Time
	// pauses is set at the first setback, which was at setBackAt.
	pauses    *backoff.ExponentialBackOff
	setBackAt time.Time
}

func (w *wait) run(ctx context.Context) error {
	p := w.pending
	for !p.Finished() {
		if p.outcome != nil {
			if err := w.tryAgain(ctx); err != nil {
				return err
			}
			continue
		}
		began, polling := time.Now(), p.Operation != ""
		step := w.read
		if polling {
			step = w.poll
		}
		if err := step(ctx); err != nil && (ctx.Err() != nil || !isTransient(err)) {
			return err
		}
		if p.outcome == nil && polling == (p.Operation != "") {
			if err := upstream.Pause(ctx, w.interval()-time.Since(began)); err != nil {
				return err
			}
		}
	}
	if w.resource.Identity = p.Identity; p.Verb == binding.Create && p.outcome.err == nil {
		w.recent.Note(w.resource, p.Verb)
	}
	return nil
}

// interval keeps the time lost between polls to a tenth of the wait so far.
func (w *wait) interval() time.Duration {
	return min(max(time.Since(w.start)/10, 50*time.Millisecond), 5*time.Second)
}

// isTransient reports an outage that outlasted one call's retries. The write goes on, so the wait does too.
func isTransient(err error) bool {
	kind := upstream.KindOf(err)
	return kind == upstream.Unavailable || kind == upstream.RateLimited
}

func (w *wait) poll(ctx context.Context) error {
	r, p := w.resource, w.pending
	r.Identity = p.Identity
	m := r.Type.Binding().MethodByID(p.Method)
	if m == nil {
		return fault.Invalid("%s has no method %q", r.Type.Name(), p.Method)
	}
	request, blocking, err := polling.Request(ctx, m, r.Subject(), p.Operation, w.mayBlock)
	if err != nil {
		return err
	}
	answer, err := w.sender.Poll(ctx, r, request, p.request != nil)
	switch {
	case blocking && errors.As(err, new(*upstream.Error)): // some APIs list a wait that they do not serve
		w.mayBlock = false
		return nil
	case crud.IsNotFound(err) && p.request != nil && time.Since(w.start) < recent.FlapPatience: // too new to have expired
		return nil
	case crud.IsNotFound(err) && p.Verb != Call && p.Identity.Known():
		p.Operation, w.lostOperation = "", true
		return nil
	case crud.IsNotFound(err):
		return fmt.Errorf("the operation %s has expired, so its outcome is unknown", p.Operation)
	case err != nil:
		return err
	}
	op, err := polling.Read(ctx, m, r.Subject(), answer)
	if err == nil {
		p.advance(ctx, r, op, answer)
	}
	return err
}

// read looks at the resource itself.
func (w *wait) read(ctx context.Context) error {
	r, p := w.resource, w.pending
	r.Identity = p.Identity
	switch {
	case p.Verb == Call || !r.Type.Can(binding.Get):
		p.outcome = &outcome{object: &crud.Object{Identity: p.Identity, Body: map[string]any{}, State: crud.Ready}}
		return nil
	case !p.Identity.Known():
		return errors.New("the API accepted the resource but did not say what it named it; " +
			"a provider's nameProperty or asyncOptions can say where to look")
	}
	object, err := w.reader.Get(ctx, r)
	switch {
	case p.Verb == binding.Delete && crud.IsNotFound(err):
		p.outcome = &outcome{}
	case crud.IsNotFound(err) && !w.lostOperation && w.mayYetShow():
	case crud.IsNotFound(err) && w.lostOperation && p.request != nil: // not ErrFailed: it may yet appear
		return fmt.Errorf("the operation on %s cannot be found, and the resource is not there yet", p.Identity)
	case crud.IsNotFound(err):
		return fmt.Errorf("the write %w, since the resource is not there: %w", crud.ErrFailed, err)
	case err != nil:
		return err
	case p.Verb == binding.Delete && w.lostOperation && !r.Type.Binding().DeletesSlowly():
		return fmt.Errorf("the deletion of %s %w: its operation has expired and it is still there", p.Identity, crud.ErrFailed)
	case p.Verb != binding.Delete:
		p.judge(p.asWritten(r.Type, object), nil)
	}
	return nil
}

func (w *wait) mayYetShow() bool {
	if w.absentSince.IsZero() {
		w.absentSince = time.Now()
	}
	return w.pending.Verb == binding.Create && time.Since(w.absentSince) < max(recent.FlapPatience, w.resource.Type.Traits().SettleTime())
}
