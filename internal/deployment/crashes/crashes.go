// Package crashes finds the operation that kills every process that runs it, so that a restart does not die of it for ever.
//
// A process notes itself in an operation that it resumes, and takes the note back when it lays the operation down, for
// whatever reason. The notes that stay are those of deaths. Progress wipes them. A first attempt notes nothing, which
// spares nearly all operations a commit.
package crashes

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	// A death counts against all that were running. After suspectAfter, they run one at a time, so that the rest
	// count against the culprit alone. After failAfter, it fails.
	suspectAfter, failAfter = 2, 4
	// lookEvery is how soon a suspect that makes progress lets the next one run.
	lookEvery = time.Second
	// pardonLimit keeps a database that is out of reach from holding up a shutdown.
	pardonLimit = 2 * time.Second
)

// Tally is one process's count of crashes. It is safe for concurrent use.
type Tally struct {
	store   *store.Store
	process string
	// turn is held by the suspect that is running.
	turn chan struct{}
}

// NewTally is called once in a process.
func NewTally(s *store.Store) *Tally {
	return &Tally{store: s, process: rand.Text(), turn: make(chan struct{}, 1)}
}

// Watch is one attempt at an operation.
type Watch struct {
	tally   *Tally
	op      *store.Operation
	endTurn func()
}

// Watch waits until the operation may run. End must be called unless there is an error.
func (t *Tally) Watch(ctx context.Context, op *store.Operation) (*Watch, error) {
	w := &Watch{tally: t, op: op, endTurn: func() {}}
	crashes, err := state.Decode[state.Crashes](op.Outcome)
	if err != nil || len(crashes.Processes) < suspectAfter {
		return w, err
	}
	select {
	case t.turn <- struct{}{}:
		w.endTurn = sync.OnceFunc(func() { <-t.turn })
		return w, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// End lets the next suspect run.
func (w *Watch) End() { w.endTurn() }

// During runs work, and counts it against the operation if the process dies meanwhile. For an operation that has had
// its chances it gives Faults instead.
func (w *Watch) During(ctx context.Context, journal *state.Journal, work func() error) error {
	if w.op.Attempt == 1 {
		return work()
	}
	progress, deaths := journal.Progress(), 0
	err := journal.Commit(w.amend(func(crashes *state.Crashes) {
		if progress > crashes.Progress {
			*crashes = state.Crashes{Progress: progress}
		}
		deaths = len(crashes.Processes)
		crashes.Processes = append(crashes.Processes, w.tally.process)
	}))
	if err != nil {
		return err
	}
	defer w.pardon(ctx)
	if deaths >= failAfter {
		return model.Faults{{
			Code:    model.CodeCrashed,
			Message: fmt.Sprintf("the gateway died %d times in a row while it was resuming this operation, with no progress between them", deaths),
			Hint: "its log or its host should say why, such as a lack of memory; " +
				"all that the operation began is recorded, and the next update or delete finishes the job",
		}}
	}
	if deaths < suspectAfter {
		w.endTurn()
		return work()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go w.endTurnAfter(ctx, journal, progress)
	return work()
}

func (w *Watch) endTurnAfter(ctx context.Context, journal *state.Journal, progress int) {
	for upstream.Pause(ctx, lookEvery) == nil {
		if journal.Progress() > progress {
			w.endTurn()
			return
		}
	}
}

// pardon does not go through the journal, since the attempt may have been fenced. If the database is out of reach,
// the note stays until this process runs the operation again, or that makes progress.
func (w *Watch) pardon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pardonLimit)
	defer cancel()
	_ = w.tally.store.Write(ctx, w.amend(func(*state.Crashes) {}))
}

// amend edits the operation's crashes, from which it has first taken this process, as that is evidently alive.
func (w *Watch) amend(edit func(*state.Crashes)) state.Edit {
	return func(tx *store.Tx) error {
		return tx.AmendUnfinished(w.op.ID, func(stored json.RawMessage) (json.RawMessage, error) {
			crashes, err := state.Decode[state.Crashes](stored)
			crashes.Processes = slices.DeleteFunc(crashes.Processes, func(process string) bool { return process == w.tally.process })
			edit(&crashes)
			return value.Encode(crashes), err
		})
	}
}
