package template

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// pool hands out workers: a bounded number at once, and to no project all of them.
type pool struct {
	limits   confinement
	lifetime context.Context
	end      context.CancelFunc

	starting sync.Mutex // guards zygote
	zygote   *zygote

	mutex     sync.Mutex
	running   int
	byProject map[string]int
	freed     chan struct{} // closed, and replaced, when a worker ends
}

func newPool() *pool {
	p := &pool{
		limits:    confinement{CPUSeconds: int(MaxCPUTime.Seconds()), MemoryBytes: MaxMemory, Filter: seccompFilter()},
		byProject: map[string]int{},
		freed:     make(chan struct{}),
	}
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// warmUp leaves any failure for the first expansion that needs Python to report.
func (p *pool) warmUp() { _, _ = p.liveZygote(nil) }

func (p *pool) close() {
	p.end()
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.zygote != nil {
		p.zygote.close()
	}
}

// liveZygote returns the zygote, starting one if there is none or if it is the one that has failed.
func (p *pool) liveZygote(failed *zygote) (*zygote, error) {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.lifetime.Err() != nil {
		return nil, errors.New("the template expander is closed")
	}
	if p.zygote != failed && p.zygote != nil {
		return p.zygote, nil
	}
	ctx, cancel := context.WithTimeout(p.lifetime, pythonStartTime)
	defer cancel()
	python, err := findPython(ctx)
	if err != nil {
		return nil, err
	}
	p.zygote, err = startZygote(ctx, python, p.limits)
	return p.zygote, err
}

// acquire returns a fresh worker that lasts until it is released, ctx ends or wallTime has passed.
func (p *pool) acquire(ctx context.Context, project string, wallTime time.Duration) (*worker, error) {
	if err := p.takeTurn(ctx, project); err != nil {
		return nil, err
	}
	w, err := p.fork()
	if err != nil {
		p.endTurn(project)
		return nil, err
	}
	if err := w.begin(ctx, wallTime, func() { p.endTurn(project) }); err != nil {
		w.release()
		return nil, fmt.Errorf("starting a template worker: %w", err)
	}
	return w, nil
}

// fork tries twice, since the zygote may have been killed while it was idle.
func (p *pool) fork() (w *worker, err error) {
	w = &worker{limits: p.limits}
	for range 2 {
		if w.parent, err = p.liveZygote(w.parent); err != nil {
			return nil, err
		}
		if w.pid, w.channel, err = w.parent.fork(); err == nil {
			return w, nil
		}
	}
	return nil, err
}

func (p *pool) takeTurn(ctx context.Context, project string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxWallTime, ErrBusy)
	defer cancel()
	for {
		p.mutex.Lock()
		freed := p.freed
		if p.running < MaxWorkers && p.byProject[project] < MaxWorkersPerProject {
			p.running++
			p.byProject[project]++
			p.mutex.Unlock()
			return nil
		}
		p.mutex.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *pool) endTurn(project string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running--
	if p.byProject[project]--; p.byProject[project] == 0 {
		delete(p.byProject, project)
	}
	close(p.freed)
	p.freed = make(chan struct{})
}
