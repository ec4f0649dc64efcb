package state

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Edit is one part of a commit.
type Edit func(*store.Tx) error

// Journal commits the progress of one attempt at an operation.
type Journal struct {
	store *store.Store
	op    *store.Operation
	// commits outlives a stop or shutdown for a moment, so that the answer to a write is recorded.
	commits context.Context
	// abort ends the attempt, which cannot go on without its journal.
	abort   context.CancelCauseFunc
	resumed bool

	mu      sync.Mutex
	steps   map[string]model.Step
	failure error
}

// OpenJournal goes on from the steps that earlier attempts have recorded.
func OpenJournal(commits context.Context, s *store.Store, op *store.Operation, abort context.CancelCauseFunc) (*Journal, error) {
	rows, err := s.Steps(commits, op.ID)
	if err != nil {
		return nil, err
	}
	steps := make(map[string]model.Step, len(rows))
	for _, row := range rows {
		if steps[row.Resource], err = Decode[model.Step](row.Data); err != nil {
			return nil, err
		}
	}
	return &Journal{store: s, op: op, commits: commits, abort: abort, resumed: len(steps) > 0, steps: steps}, nil
}

// Operation is the name of the operation.
func (j *Journal) Operation() string { return j.op.Name }

// DeploymentID is that of the operation's deployment.
func (j *Journal) DeploymentID() int64 { return j.op.DeploymentID }

// Resumed reports whether an earlier attempt got as far as to begin its steps.
func (j *Journal) Resumed() bool { return j.resumed }

// Progress counts the steps that have begun, and again those that are complete.
func (j *Journal) Progress() (count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, step := range j.steps {
		if !step.Started.IsZero() {
			count++
		}
		if step.State == model.Completed {
			count++
		}
	}
	return count
}

// Failure is the first commit that failed.
func (j *Journal) Failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Commit makes the edits, but for nil ones, in one transaction. If that fails, the attempt ends, unless the store
// only refused one resource to this deployment.
func (j *Journal) Commit(edits ...Edit) error {
	edits = slices.DeleteFunc(edits, func(edit Edit) bool { return edit == nil })
	if len(edits) == 0 {
		return nil
	}
	err := j.store.Journal(j.commits, j.op, func(tx *store.Tx) error {
		for _, edit := range edits {
			if err := edit(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if _, owned := errors.AsType[*store.OwnedError](err); err == nil || owned {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure == nil {
		j.failure = err
		j.abort(err)
	}
	return err
}

// Replace returns the edit that stores a record in place of another version of it. Either may be nil.
func (j *Journal) Replace(before, after *Record) Edit {
	switch {
	case after != nil:
		put := PutRecord(j.op.DeploymentID, before, after)
		return func(tx *store.Tx) error {
			if err := put(tx); err != nil {
				return err
			}
			return PutEchoes(tx, j.op.Project, after)
		}
	case before != nil:
		return func(tx *store.Tx) error { return tx.DeleteRecord(before.ID) }
	}
	return nil
}

// Advance moves a step on, and returns the edit that stores it. What needs no action and has not failed has no step.
func (j *Journal) Advance(key string, next model.Step) Edit {
	j.mu.Lock()
	defer j.mu.Unlock()
	step, begun := j.steps[key]
	idle := next.Action == "" && len(next.Errors) == 0
	if idle && (!begun || step.State == model.Completed) || begun && next.State == model.Pending {
		return nil
	}
	// A second attempt may find less to do than the first, which is still the story of the step.
	if !begun || next.Action != "" && (step.State == model.Pending || step.Action == next.Action || next.Action == model.Abandon) {
		step.Change = next.Change
	}
	if next.FullName != "" {
		step.FullName = next.FullName
	}
	now := time.Now().UTC()
	if step.Started.IsZero() && next.State != model.Pending && next.State != model.Aborted {
		step.Started = now
	}
	if next.State == model.Completed || next.State == model.Failed {
		step.Ended = now
	}
	step.State = next.State
	step.Errors = next.Errors
	step.Warnings = next.Warnings
	j.steps[key] = step
	row := store.Step{Resource: key, Data: value.Encode(step)}
	return func(tx *store.Tx) error { return tx.PutStep(j.op.ID, row) }
}

// AbortOpenSteps marks what a failure or a stop kept from finishing. No step may be under way.
func (j *Journal) AbortOpenSteps() error {
	var edits []Edit
	for key, step := range j.steps {
		if step.State == model.Pending || step.State == model.InProgress {
			edits = append(edits, j.Advance(key, model.Step{State: model.Aborted}))
		}
	}
	return j.Commit(edits...)
}

// Steps returns the steps of all attempts. No step may be under way.
func (j *Journal) Steps() []model.Step {
	steps := make([]model.Step, 0, len(j.steps))
	for _, key := range slices.Sorted(maps.Keys(j.steps)) {
		steps = append(steps, j.steps[key])
	}
	return steps
}

// Stored returns the deployment's records of a name.
func (j *Journal) Stored(ctx context.Context, name string) ([]*Record, error) {
	return OpenRows(j.store.RecordsNamed(ctx, j.op.DeploymentID, name))
}

// Amend returns the edit that changes the records of a name, whatever they are by the time of the commit.
func (j *Journal) Amend(name string, amend func(*Record)) Edit {
	return func(tx *store.Tx) error {
		records, err := OpenRows(tx.RecordsNamed(j.commits, j.op.DeploymentID, name))
		if err != nil {
			return err
		}
		for _, before := range records {
			after := *before
			amend(&after)
			if err := j.Replace(before, &after)(tx); err != nil {
				return err
			}
		}
		return nil
	}
}
