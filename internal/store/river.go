package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

// River frees a job by its age alone, and an operation may take hours. So the heartbeat moves attempted_at on,
// and a running job that it has left alone for a lease ($1) is a dead process's.
const abandoned = `state = 'running' AND attempted_at < now() - $1 * interval '1 microsecond'`

// riverQueue is the queue that replicas share.
type riverQueue struct {
	river.WorkerDefaults[Job]
	d       *Dispatcher
	client  *river.Client[*sql.Tx]
	working sync.Map // of the ids of jobs
}

// Kind is River's name for every job; it is the queue that tells them apart.
func (Job) Kind() string { return "gateway" }

// quiet drops River's own logs: its errors are returned, or met and logged by the dispatcher too.
func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func startRiver(d *Dispatcher, b *postgresBackend) (_ *riverQueue, err error) {
	q := &riverQueue{d: d}
	config := &river.Config{
		ID: d.store.process.id, Logger: quiet(), Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, JobTimeout: -1,
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: defaultLease / looksPerLease, CompletedJobRetentionPeriod: time.Minute,
	}
	river.AddWorker(config.Workers, q)
	for name, w := range d.workers {
		config.Queues[name] = river.QueueConfig{MaxWorkers: w.AtOnce}
		if w.Every > 0 {
			once := func() (river.JobArgs, *river.InsertOpts) { return Job{Queue: name}, &river.InsertOpts{Queue: name} }
			config.PeriodicJobs = append(config.PeriodicJobs,
				river.NewPeriodicJob(river.PeriodicInterval(w.Every), once, &river.PeriodicJobOpts{RunOnStart: true}))
		}
	}
	if q.client, err = river.NewClient(b.riverDriver(), config); err != nil {
		return nil, err
	}
	err = q.client.Start(d.ctx)
	d.spawn(func() { <-q.client.Stopped() })
	return q, err
}

func (q *riverQueue) add(tx *Tx, job Job) error {
	_, err := q.client.InsertTx(tx.ctx, tx.transaction.(*postgresTransaction).tx, job, &river.InsertOpts{Queue: job.Queue})
	return tx.explain(err)
}

// Work runs a job for River.
func (q *riverQueue) Work(_ context.Context, job *river.Job[Job]) error {
	q.working.Store(job.ID, nil)
	defer q.working.Delete(job.ID)
	switch err := q.d.run(job.Args); {
	case err == nil:
		return nil
	case q.d.ctx.Err() != nil:
		return river.JobSnooze(0)
	case job.Attempt >= job.MaxAttempts: // River would discard it
		return river.JobSnooze(q.d.workers[job.Queue].LongestPause)
	default:
		return err
	}
}

// NextRetry tells River when to run a failed job again.
func (q *riverQueue) NextRetry(job *river.Job[Job]) time.Time {
	return time.Now().Add(q.d.workers[job.Queue].pauseAfter(job.Attempt))
}

func (q *riverQueue) renew(tx *Tx) error {
	var ids []int64
	for id := range q.working.Range {
		ids = append(ids, id.(int64))
	}
	return tx.do(`UPDATE river_job SET attempted_at = now() WHERE id IN (SELECT id FROM river_job WHERE id = ANY($1) {lock or skip})`, ids)
}

// rescue gives each job a new id, so that a process that was only frozen cannot end the next run with its own result.
// It also takes what CLIs and stopping replicas have left in the local queue's table.
func (q *riverQueue) rescue(ctx context.Context) error {
	_, err := all(ctx, q.d.store.reader, column[int64],
		`UPDATE river_job SET id = DEFAULT, state = 'available' WHERE `+abandoned+` RETURNING id`, q.d.options.Lease.Microseconds())
	return errors.Join(err, q.d.takeUnheld(ctx, q.d.works))
}

// takeFromRiver queues a job for this process, unless a living replica is running it.
func (d *Dispatcher) takeFromRiver(ctx context.Context, job Job) error {
	if d.store.backend.singleWriter() {
		return nil
	}
	const take = `DELETE FROM river_job WHERE args @> $2 AND (state IN ('available', 'retryable', 'scheduled') OR ` + abandoned + `)`
	return d.store.Write(ctx, func(tx *Tx) error { return tx.requeue(job, take, d.options.Lease.Microseconds(), job) })
}
