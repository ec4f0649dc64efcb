package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Recover finishes the writes that earlier attempts left in doubt, so that a plan starts from what is true.
// It returns the records as they then are and, by id, why some are still in doubt.
func (e *Engine) Recover(ctx context.Context, records []*state.Record, out Output) (recovered []*state.Record, unrecovered map[string]error) {
	recovered = slices.Clone(records)
	failures := make([]error, len(records))
	var open []int
	for i, r := range records {
		if r.Intent().Action != "" {
			open = append(open, i)
		}
	}
	parallel.ForEach(open, func(i int) {
		w := &Writer{engine: e, out: out, record: records[i]}
		failures[i] = w.recover(ctx)
		recovered[i] = w.record
	})
	unrecovered = map[string]error{}
	for i, err := range failures {
		if err != nil {
			unrecovered[records[i].ID] = err
		}
	}
	return slices.DeleteFunc(recovered, func(r *state.Record) bool { return r == nil }), unrecovered
}

// doubt is what is known of a write that an earlier attempt began.
type doubt struct {
	state state.State
	// accepted is set if the API's operation was recorded, and named if the resource's identity is known.
	accepted, named bool
	// repeatable is set if the API tells a repeat by its request id.
	repeatable bool
	// rollingOut is set if another operation began the write, and the resource is there and not ready.
	rollingOut bool
}

type recovery string

const (
	leaveToPlan recovery = "leave it to the plan's own read"
	sendAgain   recovery = "send it again"
	waitForIt   recovery = "wait for it"
	stopWaiting recovery = "stop waiting"
)

func (d doubt) recovery() recovery {
	switch {
	case !d.accepted && d.state == state.Creating && !d.named && d.repeatable:
		return sendAgain // only the same request again can tell which name the server made
	case !d.accepted:
		return leaveToPlan
	case d.rollingOut && d.state != state.Deleting:
		return stopWaiting // people stop a rollout that hangs in order to send a better one, or to delete it
	}
	return waitForIt
}

func (w *Writer) recover(ctx context.Context) error {
	r := *w.record
	intent := r.Intent()
	resource, err := w.engine.Cloud.Recorded(ctx, &r)
	if err != nil {
		return err
	}
	d := doubt{state: r.State(), accepted: intent.Pending != nil, named: r.Identity.Known(), repeatable: resource.Type.Binding().Repeatable()}
	d.rollingOut = d.accepted && intent.Operation != w.out.Journal.Operation() && w.readsAs(ctx, resource, crud.NotReady)

	write := Write{Action: intent.Action, Record: r, Resource: resource}
	var written Written
	switch d.recovery() {
	case leaveToPlan:
		return nil
	case stopWaiting:
		return w.untrack()
	case sendAgain:
		write.Send = SendCreate(resource)
		written, err = w.Do(ctx, write)
	case waitForIt:
		written, err = w.await(ctx, write, state.Conclude(nil, r, state.Failed), r, intent.Pending)
	}

	switch {
	case written.Event == state.Succeeded && intent.Action == model.Delete:
		return w.Save(nil)
	case written.Event == state.Succeeded:
		return w.Save(written.Record)
	case written.Event == state.Refused && upstream.KindOf(err) == upstream.Invalid:
		return w.Save(nil) // the first request was the same, so it made nothing either
	case written.Event == state.Failed, written.Event == state.Refused && d.accepted:
		return nil
	case cloud.IsGone(err), cloud.IsShutDown(resource.Type.Traits().Shutdown(), err): // the API can no longer tell of its operation
		return w.untrack()
	case d.state == state.Creating && w.readsAs(ctx, resource, crud.Ready):
		return w.untrack() // it is there, and what is left to do may need a better config
	}
	return err
}

func (w *Writer) untrack() error {
	untracked := w.record.After(state.Untracked)
	return w.Save(&untracked)
}

func (w *Writer) readsAs(ctx context.Context, resource crud.Resource, wanted crud.State) bool {
	if w.record.FullName() == "" {
		return false
	}
	resource.Identity = w.record.Identity
	live, err := w.engine.Cloud.ReadFresh(ctx, resource, nil)
	return err == nil && live != nil && live.State == wanted
}
