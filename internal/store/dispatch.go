package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
)

const (
	defaultLease      = 20 * time.Second
	defaultMaxRunning = 256
	// How often in one lease a process shows that it lives, and looks for what others have asked or left.
	beatsPerLease, looksPerLease = 5, 40
	// After a failed run a job waits for firstPause, then twice as long each time.
	firstPause = 250 * time.Millisecond
)

// Job is work that is run until it succeeds: at least once, and by one living process at a time.
type Job struct {
	Queue string `json:"queue"`
	Data  []byte `json:"data"`
}

// Worker runs the jobs of one queue. Queues do not wait for one another.
type Worker struct {
	AtOnce       int
	LongestPause time.Duration
	// Every, if set, queues a job with no data that often. Such a job is not repeated when it fails.
	Every time.Duration
	Run   func(ctx context.Context, data []byte) error
}

func (w Worker) pauseAfter(failures int) time.Duration {
	return min(firstPause<<min(failures-1, 20), w.LongestPause)
}

// DispatchOptions are the settings of a Dispatcher.
type DispatchOptions struct {
	// MaxRunning bounds the operations at once (256 by default). One project gets at most three quarters of them.
	MaxRunning int
	// OnlyOwn runs only what this process queued or adopted.
	OnlyOwn bool
	// Lease is how long a silent process keeps its jobs (20 s by default).
	Lease time.Duration
	// Workers are those of the queues other than the operations', by name.
	Workers map[string]Worker
	Log     *zap.Logger
}

// jobQueue is River for the replicas on PostgreSQL, and a localQueue for any other process.
type jobQueue interface {
	add(*Tx, Job) error
	// renew keeps this process's jobs for another lease.
	renew(*Tx) error
	// rescue frees the jobs of dead processes.
	rescue(context.Context) error
}

// Dispatcher runs jobs in this process.
type Dispatcher struct {
	store   *Store
	options DispatchOptions
	workers map[string]Worker
	queue   jobQueue

	ctx    context.Context
	cancel context.CancelCauseFunc
	active *semaphore.Weighted // each goroutine holds one, until Shutdown takes them all
}

// Dispatch starts to run operations and other jobs, those that an earlier process left unfinished too.
func (s *Store) Dispatch(runner Runner, options DispatchOptions) (_ *Dispatcher, err error) {
	options.MaxRunning = cmp.Or(options.MaxRunning, defaultMaxRunning)
	options.Lease = cmp.Or(options.Lease, defaultLease)
	options.Log = cmp.Or(options.Log, zap.NewNop())
	d := &Dispatcher{store: s, options: options, active: semaphore.NewWeighted(math.MaxInt64)}
	d.ctx, d.cancel = context.WithCancelCause(s.closed)
	operations := &attempts{store: s, runner: runner, options: options, running: map[string]int{}}
	d.workers = map[string]Worker{operationsQueue: {AtOnce: options.MaxRunning, LongestPause: 30 * time.Second, Run: operations.run}}
	maps.Copy(d.workers, options.Workers)
	if postgres, ok := s.backend.(*postgresBackend); !ok || options.OnlyOwn {
		d.queue = startLocalQueue(d)
	} else if d.queue, err = startRiver(d, postgres); err != nil {
		return nil, s.explain(err)
	}
	s.dispatcher.Store(d)
	beat := options.Lease / beatsPerLease
	d.repeat("the heartbeat", beat, beat, func(ctx context.Context) error { return s.Write(ctx, d.queue.renew) })
	if !options.OnlyOwn {
		d.repeat("looking for jobs", 0, options.Lease/looksPerLease, d.queue.rescue)
	}
	return d, nil
}

// Enqueue queues a job, if the transaction commits.
func (t *Tx) Enqueue(job Job) error {
	if d := t.store.dispatcher.Load(); d != nil {
		return d.queue.add(t, job)
	}
	return t.do(insertJob, job.Queue, job.Data, "", 0)
}

// Adopt has an OnlyOwn dispatcher run op, unless a living process holds it.
func (d *Dispatcher) Adopt(ctx context.Context, op *Operation) error {
	wanted := operationJob(op.ID)
	return errors.Join(d.takeFromRiver(ctx, wanted),
		d.takeUnheld(ctx, func(job Job) bool { return job.Queue == wanted.Queue && bytes.Equal(job.Data, wanted.Data) }))
}

// Shutdown cancels the jobs, waits for them and hands them over. If ctx ends first, others take them after a lease.
func (d *Dispatcher) Shutdown(ctx context.Context) error {
	if !d.store.dispatcher.CompareAndSwap(d, nil) {
		return nil
	}
	d.cancel(ErrHandover)
	if d.active.Acquire(ctx, math.MaxInt64) != nil {
		return fmt.Errorf("operations were still running at shutdown: %w", context.Cause(ctx))
	}
	return d.store.Write(ctx, func(tx *Tx) error { return tx.holdJobs(0) })
}

func (d *Dispatcher) spawn(fn func()) {
	if d.active.TryAcquire(1) {
		go func() {
			defer d.active.Release(1)
			fn()
		}()
	}
}

// run runs a job once. An error asks for another run.
func (d *Dispatcher) run(job Job) error {
	w := d.workers[job.Queue]
	err := guarded(func() error { return w.Run(d.ctx, job.Data) })
	if err != nil && d.ctx.Err() == nil && !errors.Is(err, errNoRoom) {
		d.options.Log.Warn("a job failed, and will be run again", zap.String("queue", job.Queue), zap.Error(err))
	}
	if w.Every > 0 {
		return nil
	}
	return err
}

// repeat does a short task after a first pause, and then again and again. It logs a spell of failures once.
func (d *Dispatcher) repeat(what string, first, every time.Duration, task func(context.Context) error) {
	d.spawn(func() {
		sleep(d.ctx, first)
		for failing := false; d.ctx.Err() == nil; sleep(d.ctx, every) {
			ctx, cancel := context.WithTimeout(d.ctx, 2*patience)
			err := task(ctx)
			cancel()
			if err != nil && !failing && d.ctx.Err() == nil {
				d.options.Log.Warn(what+" failed", zap.Error(err))
			}
			failing = err != nil
		}
	})
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
