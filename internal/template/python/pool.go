// Package python runs Jinja and Python templates in real Jinja2 and CPython, in confined processes that each serve
// one expansion. The folder worker has the program that those processes run.
package python

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dm-gateway/gateway/internal/budget"
)

// Pool hands out workers: a bounded number at once, and to no project all of them.
type Pool struct {
	limits   Limits
	lifetime context.Context
	end      context.CancelFunc

	starting sync.Mutex // guards zygote
	zygote   *zygote

	mutex     sync.Mutex
	running   int
	byProject map[string]int
	freed     chan struct{} // closed, and replaced, when a worker ends
}

// NewPool returns a Pool, to be closed after use. It starts Python when it first needs it.
func NewPool(limits Limits) *Pool {
	p := &Pool{limits: limits, byProject: map[string]int{}, freed: make(chan struct{})}
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// WarmUp starts Python now. It leaves any failure for the first Acquire to report.
func (p *Pool) WarmUp() { _, _ = p.liveZygote(nil) }

// Close ends the Pool's processes.
func (p *Pool) Close() {
	p.end()
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.zygote != nil {
		p.zygote.close()
	}
}

// liveZygote returns the zygote, starting one if there is none or if it is the one that has failed.
func (p *Pool) liveZygote(failed *zygote) (*zygote, error) {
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

// Acquire returns a fresh worker that has the files, by import name. It lasts until it is released, ctx ends or its
// time is over. Its memory counts against the budget as the caller's own.
func (p *Pool) Acquire(ctx context.Context, project string, files map[string]string) (*Worker, error) {
	if err := budget.Take(ctx, budget.Child); err != nil {
		return nil, err
	}
	w, err := p.start(ctx, project)
	if err != nil {
		return nil, err
	}
	stopWatching := budget.WatchChild(ctx, int(w.pid))
	w.unsent = files
	w.returnMemory = func() {
		stopWatching()
		budget.Return(ctx, budget.Child)
	}
	return w, nil
}

func (p *Pool) start(ctx context.Context, project string) (*Worker, error) {
	if err := p.takeTurn(ctx, project); err != nil {
		return nil, err
	}
	w, err := p.fork()
	if err != nil {
		p.endTurn(project)
		return nil, err
	}
	if err := w.begin(ctx, func() { p.endTurn(project) }); err != nil {
		w.cancel()
		return nil, fmt.Errorf("starting a template worker: %w", err)
	}
	return w, nil
}

// fork tries twice, since the zygote may have been killed while it was idle.
func (p *Pool) fork() (w *Worker, err error) {
	w = &Worker{limits: p.limits}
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

func (p *Pool) takeTurn(ctx context.Context, project string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, ErrBusy)
	defer cancel()
	for {
		p.mutex.Lock()
		freed := p.freed
		if p.running < maxWorkers && p.byProject[project] < maxWorkersPerProject {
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

func (p *Pool) endTurn(project string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running--
	if p.byProject[project]--; p.byProject[project] == 0 {
		delete(p.byProject, project)
	}
	close(p.freed)
	p.freed = make(chan struct{})
}
