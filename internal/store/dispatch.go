package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	defaultMaxRunning = 256
	defaultLease      = 20 * time.Second
	// How often, in one term of a lease, it is renewed, and the queue is looked over unprompted.
	renewalsPerLease, sweepsPerLease = 5, 40
	// After a failed run an operation waits for firstPause, then twice as long each time.
	firstPause, longestPause = 250 * time.Millisecond, 30 * time.Second
)

// Runner carries out op, which has its new Attempt. stop closes when any process has requested a stop.
// ctx is cancelled with the cause ErrHandover or ErrFenced. An operation that is left unfinished is run again:
// at once after a handover, and otherwise after a pause.
type Runner func(ctx context.Context, op *Operation, stop <-chan struct{}) error

// DispatchOptions are the settings of a Dispatcher.
type DispatchOptions struct {
	// MaxRunning bounds the operations at once (256 by default). One project gets at most three quarters of them.
	MaxRunning int
	// OnlyOwn runs only what this process queued or adopted.
	OnlyOwn bool
	// Lease is how long a silent process keeps its operations (20 s by default).
	Lease time.Duration
	Log   *zap.Logger
}

// Dispatcher runs unfinished operations in this process, each under a lease that it renews.
type Dispatcher struct {
	store   *Store
	runner  Runner
	options DispatchOptions

	ctx           context.Context
	cancel        context.CancelCauseFunc
	woken         chan struct{}
	stopListening func(context.Context) error
	active        sync.WaitGroup // the sweeper and the runners

	mu      sync.Mutex
	runs    map[int64]*run
	adopted map[int64]bool
	backlog bool // the last sweep left operations waiting
}

// run is one attempt at an operation.
type run struct {
	project string
	attempt int
	stop    func()
	fence   func()
	lapse   *time.Timer // fences the run when its lease can no longer be counted on
}

// Dispatch starts to run operations, those that an earlier process left unfinished too.
func (s *Store) Dispatch(runner Runner, options DispatchOptions) (*Dispatcher, error) {
	options.MaxRunning = cmp.Or(options.MaxRunning, defaultMaxRunning)
	options.Lease = cmp.Or(options.Lease, defaultLease)
	options.Log = cmp.Or(options.Log, zap.NewNop())
	d := &Dispatcher{
		store: s, runner: runner, options: options,
		woken: make(chan struct{}, 1), runs: map[int64]*run{}, adopted: map[int64]bool{},
		stopListening: func(context.Context) error { return nil },
	}
	if !s.dispatcher.CompareAndSwap(nil, d) {
		return nil, errors.New("the store has a dispatcher already")
	}
	if !options.OnlyOwn {
		stop, err := s.backend.listen(d.wake)
		if err != nil {
			s.dispatcher.Store(nil)
			return nil, s.explain(err)
		}
		d.stopListening = stop
	}
	d.ctx, d.cancel = context.WithCancelCause(s.closed)
	d.wake()
	d.active.Go(func() { d.repeat("looking for operations", options.Lease/sweepsPerLease, d.woken, d.sweep) })
	d.active.Go(func() { d.repeat("renewing leases", options.Lease/renewalsPerLease, nil, d.renew) })
	return d, nil
}

// Adopt lets an OnlyOwn dispatcher run op, once no living process holds it.
func (d *Dispatcher) Adopt(op *Operation) {
	d.mu.Lock()
	d.adopted[op.ID] = true
	d.mu.Unlock()
	d.wake()
}

// Shutdown cancels the runners, waits for them and hands their operations over.
// If ctx ends first, others take the operations as their leases expire.
func (d *Dispatcher) Shutdown(ctx context.Context) error {
	d.cancel(ErrHandover)
	if !d.store.dispatcher.CompareAndSwap(d, nil) {
		return nil
	}
	deaf := d.stopListening(ctx)
	idle := make(chan struct{})
	go func() {
		d.active.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return errors.Join(deaf, d.store.Write(ctx, (*Tx).handOver))
	case <-ctx.Done():
		return fmt.Errorf("operations were still running at shutdown: %w", context.Cause(ctx))
	}
}

func (d *Dispatcher) wake() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// repeat does a job on a beat and when woken. It logs a spell of failures once.
func (d *Dispatcher) repeat(what string, every time.Duration, woken <-chan struct{}, job func(context.Context) error) {
	beat := time.NewTicker(every)
	defer beat.Stop()
	for failing := false; ; {
		select {
		case <-d.ctx.Done():
			return
		case <-beat.C:
		case <-woken:
		}
		ctx, cancel := context.WithTimeout(d.ctx, max(d.options.Lease/2, patience))
		err := job(ctx)
		cancel()
		if err != nil && !failing && d.ctx.Err() == nil {
			d.options.Log.Warn(what+" failed", zap.Error(err))
		}
		failing = err != nil
	}
}

// sweep passes news to the running operations, and starts those that are free.
func (d *Dispatcher) sweep(ctx context.Context) error {
	leases, err := d.store.leases(ctx)
	if err != nil {
		return err
	}
	chosen := d.review(leases)
	if len(chosen) == 0 {
		return nil
	}
	ops := make([]*Operation, len(chosen))
	err = d.store.alone(ctx, func(tx *Tx) (err error) {
		for i, l := range chosen {
			if ops[i], err = tx.acquire(l, d.options.Lease); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, op := range ops {
		if op != nil {
			d.start(op, chosen[i].failures)
		}
	}
	return nil
}

// review stops and fences runs as their leases say, and returns the leases to acquire.
func (d *Dispatcher) review(leases []lease) []lease {
	d.mu.Lock()
	defer d.mu.Unlock()
	var free []lease
	for _, l := range leases {
		switch r := d.runs[l.operationID]; {
		case r == nil:
			if d.mayTake(l) {
				free = append(free, l)
			}
		case l.attempt > r.attempt:
			r.fence()
		case l.stopRequested:
			r.stop()
		}
	}
	running := map[string]int{}
	for _, r := range d.runs {
		running[r.project]++
	}
	limit := d.options.MaxRunning
	chosen := fairShare(free, running, limit-len(d.runs), limit-limit/4)
	d.backlog = len(chosen) < len(free)
	return chosen
}

func (d *Dispatcher) mayTake(l lease) bool {
	self := d.store.process
	if d.options.OnlyOwn && l.origin != self.name && !d.adopted[l.operationID] {
		return false
	}
	return l.expired || l.holder == self.name || d.store.backend.singleWriter() && self.outlived(l.holder)
}

// fairShare fills the room, each time with the oldest operation of the project that has the fewest running.
func fairShare(free []lease, running map[string]int, room, perProject int) []lease {
	var chosen []lease
	for len(chosen) < room {
		best, fewest := -1, perProject
		for i, l := range free {
			if n := running[l.project]; n < fewest {
				best, fewest = i, n
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, free[best])
		running[free[best].project]++
		free = append(free[:best], free[best+1:]...)
	}
	return chosen
}

func (d *Dispatcher) start(op *Operation, failures int) {
	ctx, cancel := context.WithCancelCause(d.ctx)
	stop := make(chan struct{})
	r := &run{project: op.Project, attempt: op.Attempt, stop: sync.OnceFunc(func() { close(stop) }), fence: func() { cancel(ErrFenced) }}
	r.lapse = time.AfterFunc(d.options.Lease, r.fence)
	if op.StopRequested {
		r.stop()
	}
	id, log := op.ID, d.options.Log.With(zap.String("project", op.Project), zap.String("operation", op.Name))
	d.mu.Lock()
	d.runs[id] = r
	d.mu.Unlock()
	d.active.Go(func() {
		defer cancel(nil)
		defer d.forget(id)
		err := guarded(func() error { return d.runner(ctx, op, stop) })
		if d.ctx.Err() != nil {
			return // Shutdown hands it over
		}
		if err != nil {
			log.Warn("the operation was interrupted, and will be resumed", zap.Error(err))
		}
		pause := min(firstPause<<min(failures, 10), longestPause)
		if err := d.store.Write(d.ctx, func(tx *Tx) error { return tx.postpone(id, pause) }); err != nil && d.ctx.Err() == nil {
			log.Warn("releasing the operation failed", zap.Error(err))
		}
	})
}

func (d *Dispatcher) forget(operationID int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.runs[operationID].lapse.Stop()
	delete(d.runs, operationID)
	if d.backlog {
		d.wake()
	}
}

func (d *Dispatcher) renew(ctx context.Context) error {
	d.mu.Lock()
	idle := len(d.runs) == 0
	d.mu.Unlock()
	if idle {
		return nil
	}
	var held []int64
	began := time.Now()
	err := patiently(ctx, func() error {
		return d.store.alone(ctx, func(tx *Tx) (err error) {
			began = time.Now()
			held, err = tx.renew(d.options.Lease)
			return err
		})
	})
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range held {
		if r := d.runs[id]; r != nil {
			r.lapse.Reset(d.options.Lease - time.Since(began))
		}
	}
	return nil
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
