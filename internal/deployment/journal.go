package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// journal commits a run's progress. Every write to an API comes after a commit of the intent.
type journal struct {
	store *store.Store
	op    *store.Operation
	// commits and calls outlive a stop or shutdown for a moment, so that a write that is already
	// on its way gets its answer, and the answer is recorded.
	commits, calls context.Context
	// abort ends the run, which cannot go on without its journal.
	abort context.CancelCauseFunc

	mu    sync.Mutex
	steps map[string]Step
	// failure is the first commit that failed.
	failure error
}

// refusedCommit reports whether the store said no to one resource, which need not end the run.
func refusedCommit(err error) bool {
	var owned *store.OwnedError
	return errors.As(err, &owned)
}

func (j *journal) write(change func(*store.Tx) error) error {
	err := j.store.Journal(j.commits, j.op, change)
	if err != nil && !refusedCommit(err) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.failure == nil {
			j.failure = err
			j.abort(err)
		}
	}
	return err
}

func (j *journal) put(r *record) error {
	row := r.row(j.op.DeploymentID)
	return j.write(func(tx *store.Tx) error { return tx.PutRecord(row) })
}

// intend repeats the request id of the same write if that was never answered, so that the API
// can tell that it is a repeat.
func (j *journal) intend(action Action, before *record, body map[string]any) *intent {
	next := &intent{Action: action, Operation: j.op.Name, RequestID: newRequestID()}
	if before.intends(action) && sameBody(before.Applied, body) {
		next.RequestID = before.Intent.RequestID
	}
	return next
}

// begin commits a record and marks its step as under way, unless the run is ending.
func (j *journal) begin(ctx context.Context, c *change, r *record) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return j.save(c, r, InProgress, nil)
}

// save commits a node's record, if it is given, with its step and whatever else belongs to them.
func (j *journal) save(c *change, r *record, state StepState, also func(*store.Tx) error) error {
	putStep := j.advance(c.Resource, c.shown(), state, c.node.faults, c.node.warnings)
	var row store.Record
	if r != nil {
		row = r.row(j.op.DeploymentID)
	}
	return j.write(func(tx *store.Tx) error {
		if r != nil {
			if err := putRecord(tx, row, c.definition); err != nil {
				return err
			}
		}
		if also != nil {
			if err := also(tx); err != nil {
				return err
			}
		}
		return putStep(tx)
	})
}

func putRecord(tx *store.Tx, row store.Record, definition json.RawMessage) error {
	if definition != nil {
		if _, err := tx.PutDefinition(definition); err != nil {
			return err
		}
	}
	return tx.PutRecord(row)
}

// advance moves a step on, and returns how to store it. What needs no action and has not failed
// has no step.
func (j *journal) advance(key string, change Change, state StepState, faults Faults, warnings []Warning) func(*store.Tx) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	step, exists := j.steps[key]
	if !exists && change.Action == "" && len(faults) == 0 || step.State == Completed && change.Action == "" {
		return func(*store.Tx) error { return nil }
	}
	// A second attempt may find less to do than the first, which is still the story of the step.
	if !exists || change.Action != "" && (step.State == Pending || step.Action == change.Action) {
		step.Change = change
	}
	if change.FullName != "" {
		step.FullName = change.FullName
	}
	now := time.Now().UTC()
	if step.Started.IsZero() && state != Pending && state != Aborted {
		step.Started = now
	}
	if state == Completed || state == Failed {
		step.Ended = now
	}
	step.State, step.Errors, step.Warnings = state, faults, warnings
	j.steps[key] = step
	row := store.Step{Resource: key, Data: encode(step)}
	return func(tx *store.Tx) error { return tx.PutStep(j.op.ID, row) }
}

func (j *journal) hasOpenStep(key string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	step, exists := j.steps[key]
	return exists && step.State != Completed
}

func (j *journal) putSteps(puts []func(*store.Tx) error) error {
	if len(puts) == 0 {
		return nil
	}
	return j.write(func(tx *store.Tx) error {
		for _, put := range puts {
			if err := put(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// abortOpenSteps marks what a failure or a stop kept from finishing.
func (j *journal) abortOpenSteps() error {
	var puts []func(*store.Tx) error
	for key, step := range j.steps {
		if step.State == Pending || step.State == InProgress {
			puts = append(puts, j.advance(key, Change{}, Aborted, nil, nil))
		}
	}
	return j.putSteps(puts)
}

// await records what the API has accepted, so that any process can take the wait over, and waits.
func (s *session) await(ctx context.Context, resource crud.Resource, r *record, pending *crud.Pending) (*crud.Object, error) {
	s.learnIdentity(ctx, r, pending.Identity)
	if r.Intent.accepted = true; pending.Finished() {
		return s.crud.Await(s.journal.calls, resource, pending)
	}
	r.Intent.Pending = pending
	if err := s.journal.put(r); err != nil {
		return nil, err
	}
	defer func() { s.learnIdentity(ctx, r, pending.Identity) }() // a failed create may name what it left
	return s.crud.Await(ctx, resource, pending)
}

// learnIdentity keeps a name that the server has made.
func (s *session) learnIdentity(ctx context.Context, r *record, id provider.Identity) {
	renamed := r.intends(Create) && r.Identity.Known() && id.ID != r.Identity.ID
	if r.Kind == resourceKind && id.Known() && (renamed || !r.Identity.Known()) {
		if renamed && r.Asked == "" {
			r.Asked = r.Key
		}
		r.Identity, r.Key = id, s.canonical(ctx, id).Key()
	}
}

func newRequestID() string { return uuid.NewString() }
