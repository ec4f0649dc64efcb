package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const operationsQueue = "operations"

// errNoRoom is for an operation whose project has its share running. It waits for firstPause, which counts as no failure.
var errNoRoom = river.JobSnooze(firstPause)

// Runner carries out op, which has its new Attempt. stop closes when any process requests a stop.
// ctx is cancelled with the cause ErrHandover or ErrFenced. After an error the operation is run again.
type Runner func(ctx context.Context, op *Operation, stop <-chan struct{}) error

func operationJob(id int64) Job { return Job{operationsQueue, strconv.AppendInt(nil, id, 10)} }

// attempts is the worker of operations.
type attempts struct {
	store   *Store
	runner  Runner
	options DispatchOptions

	mu      sync.Mutex
	running map[string]int // by project
}

// run makes the next attempt at an operation, which fences the last.
func (a *attempts) run(ctx context.Context, data []byte) error {
	id, _ := strconv.ParseInt(string(data), 10, 64) // operationJob wrote it
	project, err := one(ctx, a.store.reader, column[string], `SELECT project FROM operations WHERE id = $1 AND status <> 'DONE'`, id)
	if errors.Is(err, ErrNotFound) {
		return nil // an earlier run finished it
	} else if err != nil {
		return err
	}
	defer a.count(project, -1)
	if limit := a.options.MaxRunning; a.count(project, +1) > limit-limit/4 {
		return errNoRoom
	}
	ctx, fence := context.WithCancelCause(ctx)
	defer fence(nil)
	stopped, stop := context.WithCancel(context.Background())
	a.store.stops.Store(id, stop)
	defer a.store.stops.Delete(id)
	var op Operation
	err = a.store.Write(ctx, func(tx *Tx) (err error) {
		op, err = one(ctx, tx.reader, (*Operation).columns, `
			UPDATE operations SET status = 'RUNNING', attempt = attempt + 1, started = CASE WHEN started = 0 THEN $2 ELSE started END
			WHERE id = $1 AND status <> 'DONE' RETURNING `+operationColumns, id, now())
		return err
	})
	if err != nil {
		return err
	}
	go a.watch(ctx, op, stop, func() { fence(ErrFenced) })
	if err := a.runner(ctx, &op, stopped.Done()); err != nil {
		return fmt.Errorf("operation %s of project %s: %w", op.Name, op.Project, err)
	}
	return nil
}

func (a *attempts) count(project string, change int) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running[project] += change
	return a.running[project]
}

// watch passes on a stop, and fences the attempt once another has begun, or may have while the database was out of reach.
func (a *attempts) watch(ctx context.Context, op Operation, stop, fence func()) {
	lapse := time.AfterFunc(a.options.Lease, fence)
	defer lapse.Stop()
	look := a.options.Lease / looksPerLease
	for sleep(ctx, look); ctx.Err() == nil; sleep(ctx, look) {
		latest, err := one(ctx, a.store.reader, func(o *Operation) []any { return []any{&o.Attempt, &o.StopRequested} },
			`SELECT attempt, stop_requested FROM operations WHERE id = $1`, op.ID)
		switch {
		case err != nil:
			continue
		case latest.Attempt != op.Attempt:
			fence()
		case latest.StopRequested:
			stop()
		}
		lapse.Reset(a.options.Lease)
	}
}
