package store

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

const insertJob = `INSERT INTO jobs (queue, data, holder, expires) VALUES ($1, $2, $3, {now} + $4)`

// localQueue gives each job that this process queues a goroutine. Its rows let another process carry the jobs on.
type localQueue struct {
	d     *Dispatcher
	slots map[string]*semaphore.Weighted
}

func startLocalQueue(d *Dispatcher) *localQueue {
	q := &localQueue{d, map[string]*semaphore.Weighted{}}
	for name, w := range d.workers {
		q.slots[name] = semaphore.NewWeighted(int64(w.AtOnce))
		if w.Every > 0 {
			d.spawn(func() {
				for ; d.ctx.Err() == nil; sleep(d.ctx, w.Every) {
					_ = d.run(Job{Queue: name}) // a periodic job is not repeated
				}
			})
		}
	}
	return q
}

func (q *localQueue) add(tx *Tx, job Job) error {
	id, err := tx.insert(insertJob, job.Queue, job.Data, tx.store.process.name, q.d.options.Lease.Microseconds())
	tx.afterCommit = append(tx.afterCommit, func() { q.d.spawn(func() { q.work(id, job) }) })
	return err
}

// work runs a job until its row is gone: it has succeeded, or another process has taken it.
func (q *localQueue) work(id int64, job Job) {
	d, slots := q.d, q.slots[job.Queue]
	for failures := 0; slots.Acquire(d.ctx, 1) == nil; {
		_, err := one(d.ctx, d.store.reader, column[int64], `SELECT id FROM jobs WHERE id = $1`, id)
		taken := errors.Is(err, ErrNotFound)
		if err == nil {
			err = d.run(job)
		}
		slots.Release(1)
		if err == nil {
			err = d.store.Write(d.store.closed, func(tx *Tx) error { return tx.do(`DELETE FROM jobs WHERE id = $1`, id) })
		}
		switch {
		case err == nil || taken:
			return
		case errors.Is(err, errNoRoom):
			sleep(d.ctx, firstPause)
		default:
			failures++
			sleep(d.ctx, d.workers[job.Queue].pauseAfter(failures))
		}
	}
}

func (q *localQueue) renew(tx *Tx) error               { return tx.holdJobs(q.d.options.Lease) }
func (q *localQueue) rescue(ctx context.Context) error { return q.d.takeUnheld(ctx, q.d.works) }
func (d *Dispatcher) works(job Job) bool               { return d.workers[job.Queue].Run != nil }

func (t *Tx) holdJobs(term time.Duration) error {
	return t.do(`UPDATE jobs SET expires = {now} + $2 WHERE holder = $1`, t.store.process.name, term.Microseconds())
}

// takeUnheld queues anew the wanted jobs that no living process holds.
func (d *Dispatcher) takeUnheld(ctx context.Context, wanted func(Job) bool) error {
	type row struct {
		Job
		id, expires, now int64
		holder           string
	}
	s := d.store
	rows, err := all(ctx, s.reader, func(r *row) []any { return []any{&r.id, &r.Queue, &r.Data, &r.holder, &r.expires, &r.now} },
		`SELECT id, queue, data, holder, expires, {now} FROM jobs WHERE holder <> $1 ORDER BY id`, s.process.name)
	for _, r := range rows {
		unheld := r.expires <= r.now || s.backend.singleWriter() && s.process.outlived(r.holder)
		if unheld && wanted(r.Job) && err == nil {
			err = s.Write(ctx, func(tx *Tx) error {
				return tx.requeue(r.Job, `DELETE FROM jobs WHERE id = $1 AND expires = $2`, r.id, r.expires)
			})
		}
	}
	return err
}

// requeue queues a job anew if the statement finds its row to delete.
func (t *Tx) requeue(job Job, deletion string, args ...any) error {
	if deleted, err := t.exec(deletion, args...); deleted == 0 {
		return err
	}
	return t.Enqueue(job)
}
