package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxBatch bounds how long one transaction holds its locks.
	maxBatch = 256
	// transactionTimeout ends a transaction whose database has stopped answering.
	transactionTimeout = time.Minute
)

// errMustWait sends a write to a transaction of its own: waiting for a lock while holding those of
// unrelated writes could deadlock.
var errMustWait = errors.New("the lock is taken")

// Tx is an open transaction. It is valid only within the function that is given it.
type Tx struct {
	reader
	ctx         context.Context
	store       *Store
	transaction transaction
	shared      bool
	attempts    map[int64]int // of the unfinished operations that this transaction has locked
	afterCommit []func()
}

func (t *Tx) exec(query string, args ...any) (changed int64, err error) {
	result, err := t.session.exec(t.ctx, query, encode(args))
	if err == nil {
		changed, err = result.RowsAffected()
	}
	return changed, t.explain(err)
}

func (t *Tx) do(query string, args ...any) error {
	_, err := t.exec(query, args...)
	return err
}

// update changes a row that must exist.
func (t *Tx) update(query string, args ...any) error {
	changed, err := t.exec(query, args...)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// insert runs an INSERT that has no ON CONFLICT clause. A taken key gives ErrExists and leaves the transaction usable.
func (t *Tx) insert(query string, args ...any) (int64, error) {
	id, err := one(t.ctx, t.reader, column[int64], query+` ON CONFLICT DO NOTHING RETURNING id`, args...)
	if errors.Is(err, ErrNotFound) {
		return 0, ErrExists
	}
	return id, err
}

// write is one caller's share of a transaction.
type write struct {
	ctx        context.Context
	fn         func(*Tx) error
	repeatable bool // may be sent again even if it may have been committed
	taken      atomic.Bool
	done       chan error
}

// Write runs fn in one durable transaction. fn may be run again, so it must have no other effects,
// and it must use the Tx, not the Store.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return patiently(ctx, func() error {
		if s.backend.singleWriter() {
			return s.share(0, &write{ctx: ctx, fn: fn})
		}
		return s.alone(ctx, fn)
	})
}

// Journal is Write for the runner of op. It gives ErrFenced once op has finished or has a later attempt.
// Concurrent calls share commits, and one's error does not fail the others. It waits for an unreachable
// database until ctx ends, and then runs fn again even if the lost commit had landed.
func (s *Store) Journal(ctx context.Context, op *Operation, fn func(*Tx) error) error {
	id, attempt := op.ID, op.Attempt
	fenced := func(tx *Tx) error {
		if err := tx.fence(id, attempt); err != nil {
			return err
		}
		return fn(tx)
	}
	lane := id
	if s.backend.singleWriter() {
		lane = 0
	}
	return retry(ctx, 0, func() error { return s.share(lane, &write{ctx: ctx, fn: fenced, repeatable: true}) })
}

// fence locks the operation, so that nobody takes it over between this check and the commit.
func (t *Tx) fence(id int64, attempt int) error {
	current, known := t.attempts[id]
	if !known {
		var err error
		current, err = one(t.ctx, t.reader, column[int], `SELECT attempt FROM operations WHERE id = $1 AND status <> 'DONE' {lock}`, id)
		if errors.Is(err, ErrNotFound) {
			return ErrFenced
		}
		if err != nil {
			return err
		}
		t.attempts[id] = current
	}
	if current != attempt {
		return ErrFenced
	}
	return nil
}

// alone runs fn once in a transaction of its own, ahead of any that wait to share one.
func (s *Store) alone(ctx context.Context, fn func(*Tx) error) error {
	_, err := s.transact([]*write{{ctx: ctx, fn: fn}})
	return err
}

// share adds w to a lane's next transaction and waits for the outcome.
func (s *Store) share(lane int64, w *write) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	w.done = make(chan error, 1)
	s.mu.Lock()
	waiting, draining := s.lanes[lane]
	s.lanes[lane] = append(waiting, w)
	s.mu.Unlock()
	if !draining {
		go s.drain(lane)
	}
	select {
	case err := <-w.done:
		return err
	case <-w.ctx.Done():
		if w.taken.CompareAndSwap(false, true) {
			return context.Cause(w.ctx)
		}
		return <-w.done
	}
}

func (s *Store) drain(lane int64) {
	for {
		s.mu.Lock()
		waiting := s.lanes[lane]
		if len(waiting) == 0 {
			delete(s.lanes, lane)
			s.mu.Unlock()
			return
		}
		n := min(len(waiting), maxBatch)
		s.lanes[lane] = waiting[n:]
		s.mu.Unlock()
		s.settle(slices.DeleteFunc(waiting[:n:n], func(w *write) bool { return !w.taken.CompareAndSwap(false, true) }))
	}
}

// settle answers every write of a batch. One that fails is run again by itself, after those before it.
func (s *Store) settle(batch []*write) {
	for len(batch) > 0 {
		failed, err := s.transact(batch)
		if failed < 0 || len(batch) == 1 {
			for _, w := range batch {
				w.done <- err
			}
			return
		}
		s.settle(batch[:failed])
		s.settle(batch[failed : failed+1])
		batch = batch[failed+1:]
	}
}

// transact commits all of a batch or none. It returns the index of the write that failed, or -1.
func (s *Store) transact(batch []*write) (failed int, err error) {
	if s.closed.Err() != nil {
		return -1, errClosed
	}
	ctx, cancel := s.batchContext(batch)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	transaction, err := s.backend.begin(ctx)
	if err != nil {
		return -1, s.explain(err)
	}
	defer transaction.rollback()
	tx := &Tx{
		reader: reader{session: transaction, classify: s.classify},
		ctx:    ctx, store: s, transaction: transaction, shared: len(batch) > 1, attempts: map[int64]int{},
	}
	for i, w := range batch {
		if err := guarded(func() error { return w.fn(tx) }); err != nil {
			return i, err
		}
	}
	if err := s.explain(transaction.commit()); err != nil {
		if errors.Is(err, ErrUnavailable) && !batch[0].repeatable {
			return -1, backoff.Permanent(fmt.Errorf("the change may or may not have been saved: %w", err))
		}
		return -1, err
	}
	for _, fn := range tx.afterCommit {
		fn()
	}
	return -1, nil
}

// batchContext ends when the last of the batch's callers has given up, or the database takes too long.
func (s *Store) batchContext(batch []*write) (context.Context, func()) {
	timed, stopTimer := context.WithTimeoutCause(s.closed, transactionTimeout,
		backoff.Permanent(&databaseError{ErrUnavailable, errors.New("a transaction got no answer in time")}))
	ctx, cancel := context.WithCancelCause(timed)
	var gone atomic.Int64
	stops := make([]func() bool, len(batch))
	for i, w := range batch {
		stops[i] = context.AfterFunc(w.ctx, func() {
			if int(gone.Add(1)) == len(batch) {
				cancel(context.Cause(w.ctx))
			}
		})
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel(nil)
		stopTimer()
	}
}

// guarded keeps one caller's panic from the others in the process.
func guarded(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return fn()
}
