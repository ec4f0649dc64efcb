package engine

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// Output is all that it takes to write: to the store, and to the APIs.
type Output struct {
	Journal *state.Journal
	Client  *verbs.Client
	// Calls outlives a stop or shutdown for a moment, so that a write that is on its way gets its answer.
	Calls context.Context
}

// Writer makes the writes of one step. It is the only way in which a kind changes anything.
type Writer struct {
	engine *Engine
	out    Output
	// step is nil in a recovery, which finishes an earlier step's write.
	step *Step
	// record is the one that was last committed.
	record *state.Record
	atEnd  []state.Edit
}

// Write is one call that changes something.
type Write struct {
	// Action is stored as the record's intent. It is empty where Claim is the intent: a grant or a service may
	// be turned on or off twice, so it is enough to know who wants it.
	Action model.Action
	Claim  state.Edit
	// Record is what is stored while the write is in doubt.
	Record   state.Record
	Resource crud.Resource
	Send     Send
}

// Send makes a write's call. It returns nil if there is nothing to wait for.
type Send func(context.Context, *verbs.Client, crud.WriteOptions) (*await.Pending, error)

// SendCreate creates a resource.
func SendCreate(resource crud.Resource) Send {
	return func(ctx context.Context, client *verbs.Client, options crud.WriteOptions) (*await.Pending, error) {
		return client.Writer.Create(ctx, resource, options)
	}
}

// SendDelete deletes a resource.
func SendDelete(resource crud.Resource) Send {
	return func(ctx context.Context, client *verbs.Client, options crud.WriteOptions) (*await.Pending, error) {
		return client.Writer.Delete(ctx, resource, options)
	}
}

// SendCall makes an action's call.
func SendCall(resource crud.Resource) Send {
	return func(ctx context.Context, client *verbs.Client, options crud.WriteOptions) (*await.Pending, error) {
		return client.Writer.Call(ctx, resource, options)
	}
}

// Written is how a write ended.
type Written struct {
	// Event is Succeeded, Refused or Failed, or empty while the write is in doubt.
	Event state.Event
	// Record is as the write left it. After a success it is for the step to finish and commit; otherwise it is stored.
	Record *state.Record
	Answer *crud.Object
}

// Do commits the intent, sends the write, commits what the API accepted, waits for that, and commits a failure.
// If no answer came, its error is Outdated.
func (w *Writer) Do(ctx context.Context, write Write) (Written, error) {
	if err := context.Cause(ctx); err != nil {
		return Written{}, err
	}
	before := w.record
	during := write.Record
	if write.Action != "" {
		during = during.Begin(write.Action, w.out.Journal.Operation(), before)
	}
	if err := w.Save(&during, write.Claim); err != nil {
		return Written{}, err
	}
	pending, err := write.Send(w.out.Calls, w.out.Client, crud.WriteOptions{RequestID: during.Intent().RequestID})
	if err == nil && pending != nil {
		return w.await(ctx, write, before, during, pending)
	}
	event := classify(err, false)
	if event == "" {
		return Written{Record: &during}, Outdated(err)
	}
	return w.conclude(ctx, write, before, Written{Event: event, Record: &during}, err)
}

// await is the second half of Do, where a recovery enters.
func (w *Writer) await(ctx context.Context, write Write, before *state.Record, during state.Record, pending *await.Pending) (Written, error) {
	during = w.learnIdentity(ctx, during, pending.Identity)
	waiting := ctx
	if pending.Finished() {
		waiting = w.out.Calls
	} else if write.Action != "" {
		during = during.Accepted(pending)
		if err := w.Save(&during); err != nil {
			return Written{}, err
		}
	}
	answer, err := w.out.Client.Writer.Await(waiting, write.Resource, pending)
	during = w.learnIdentity(ctx, during, pending.Identity) // a failed create may name what it left
	return w.conclude(ctx, write, before, Written{Event: classify(err, true), Record: &during, Answer: answer}, err)
}

// classify says how a write ended, or returns "" if it may yet take effect.
func classify(err error, accepted bool) state.Event {
	call, answered := errors.AsType[*upstream.Error](err)
	switch {
	case err == nil:
		return state.Succeeded
	case errors.Is(err, crud.ErrFailed) && upstream.KindOf(err) != upstream.AlreadyExists:
		return state.Failed
	case errors.Is(err, crud.ErrFailed):
		return state.Refused // some APIs say only in the operation that the name is taken
	case accepted, answered && call.OutcomeUnknown, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return ""
	}
	return state.Refused
}

// conclude moves the record on by how the write ended.
func (w *Writer) conclude(ctx context.Context, write Write, before *state.Record, written Written, cause error) (Written, error) {
	r := *written.Record
	switch {
	case write.Action == "":
		return written, cause
	case written.Event == state.Succeeded:
		if written.Answer != nil && (write.Action == model.Create || write.Action == model.Run) {
			r = w.learnIdentity(ctx, r, written.Answer.Identity)
			r = w.engine.Kinds.Of(write.Resource.Type).Confirm(ctx, r, write.Resource.Type, written.Answer.Body)
		} else {
			r = r.After(state.Succeeded)
		}
		written.Record = &r
		return written, nil
	case written.Event != "":
		written.Record = state.Conclude(before, r, written.Event)
	}
	if err := w.Save(written.Record); err != nil {
		return Written{}, err
	}
	return written, cause
}

// learnIdentity keeps a name that the server has made.
func (w *Writer) learnIdentity(ctx context.Context, r state.Record, id address.Identity) state.Record {
	if r.State() != state.Creating || !id.Known() || r.Identity.Known() && id.ID == r.Identity.ID {
		return r
	}
	if r.Identity.Known() && r.RequestedKey == "" {
		r.RequestedKey = r.Key
	}
	r.Identity = id
	r.Key = w.engine.Cloud.Canonical(ctx, id).Key()
	return r
}

// Settling outlives a stop for a moment. It is for the read that tells how an unanswered write has ended.
func (w *Writer) Settling() context.Context { return w.out.Calls }

// Record returns the record that was last committed.
func (w *Writer) Record() *state.Record { return w.record }

// Save commits a record, or its removal if it is nil, with other edits. The step is then under way.
func (w *Writer) Save(r *state.Record, edits ...state.Edit) error {
	return w.commit(r, model.Step{State: model.InProgress}, edits)
}

// Commit makes edits that leave the record as it is.
func (w *Writer) Commit(edits ...state.Edit) error { return w.out.Journal.Commit(edits...) }

// AtEnd adds an edit to the commit that completes the step.
func (w *Writer) AtEnd(edit state.Edit) { w.atEnd = append(w.atEnd, edit) }

// Abandon ends a removal whose write could not be made, so that it does not count as done.
func (w *Writer) Abandon(why string) Result {
	abandoned := *w.step
	abandoned.Warnings = nil
	abandoned.Abandon(why)
	w.step = &abandoned
	return Result{Warnings: abandoned.Warnings}
}

// holdBack commits what the step has done before it waits, so that neither a crash nor a timeout loses that.
func (w *Writer) holdBack(ctx context.Context, result Result) (Result, error) {
	if err := w.Save(result.Record, w.atEnd...); err != nil {
		return result, err
	}
	w.atEnd = nil
	result.Unknown = false
	return w.step.Await(ctx, result)
}

// complete commits a step's success. A resource that needed nothing costs no commit.
func (w *Writer) complete(r *state.Record, warnings []model.Warning) error {
	if w.step.removal && w.step.Action == "" {
		r = w.record
	} else if r != nil && r.Failed {
		r = new(*r)
		r.Failed = false
	}
	return w.commit(r, model.Step{State: model.Completed, Warnings: warnings}, w.atEnd)
}

func (w *Writer) fail(faults model.Faults) {
	mark := w.out.Journal.Amend(w.step.Resource, func(r *state.Record) { r.Failed = true })
	_ = w.commit(w.record, model.Step{State: model.Failed, Errors: faults}, []state.Edit{mark}) // a failed commit ends the attempt by itself
}

func (w *Writer) commit(r *state.Record, progress model.Step, edits []state.Edit) error {
	var replace state.Edit
	if !sameRecord(w.record, r) {
		replace = w.out.Journal.Replace(w.record, r)
		edits = append(edits, w.keepDefinition())
	}
	// A claim needs its record, so that is stored first and deleted last.
	if r != nil {
		edits = append([]state.Edit{replace}, edits...)
	} else {
		edits = append(edits, replace)
	}
	if err := w.out.Journal.Commit(append(edits, w.advance(r, progress))...); err != nil {
		return err
	}
	w.record = nil
	if r != nil {
		w.record = new(*r) // the caller may go on with its own
	}
	return nil
}

func (w *Writer) advance(r *state.Record, progress model.Step) state.Edit {
	if w.step == nil || w.step.removal && w.step.Action == "" && len(progress.Errors) == 0 {
		return nil
	}
	progress.Change = w.step.shown()
	if r != nil && r.FullName() != "" {
		progress.FullName = r.FullName()
	}
	return w.out.Journal.Advance(w.step.journalKey(), progress)
}

// keepDefinition stores the custom provider that the record names, as it is now.
func (w *Writer) keepDefinition() state.Edit {
	if w.step == nil || w.step.Want == nil || w.step.Want.Definition == nil {
		return nil
	}
	return func(tx *store.Tx) error {
		_, err := tx.PutDefinition(w.step.Want.Definition)
		return err
	}
}

func sameRecord(a, b *state.Record) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	// Most commits are of a new intent or of grants, which is told without encoding both records.
	if a.Name != b.Name || a.Intent() != b.Intent() || !slices.EqualFunc(a.Grants, b.Grants, sameGrant) {
		return false
	}
	return reflect.DeepEqual(a, b) || bytes.Equal(value.Encode(a.Stored()), value.Encode(b.Stored()))
}

func sameGrant(a, b state.Grant) bool {
	return a.Key == b.Key && a.Confirmed == b.Confirmed
}
