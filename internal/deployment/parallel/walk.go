package parallel

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
)

// These bound the connections and memory of a very wide graph.
const (
	// maxVisits is above what any API's quota lets be written at once.
	maxVisits = 1000
	// maxReads is lower, since a read does not wait for a rollout.
	maxReads = 600
)

// Walk visits each vertex the moment that its own prerequisites have succeeded, and returns when
// nothing more can start. Whatever comes after a failure is never visited. The graph has no cycle.
// A visit that panics is a failure, and the panic goes on in the caller, who can recover from it.
func (g Graph) Walk(visit func(vertex int) (ok bool)) { g.walk(maxVisits, visit) }

// WalkReading is Walk for visits that only read.
func (g Graph) WalkReading(visit func(vertex int) (ok bool)) { g.walk(maxReads, visit) }

// ForEach calls do for every item at once.
func ForEach[T any](items []T, do func(T)) {
	make(Graph, len(items)).Walk(func(i int) bool {
		do(items[i])
		return true
	})
}

// Together runs the jobs at once.
func Together(jobs ...func()) { ForEach(jobs, func(job func()) { job() }) }

func (g Graph) walk(limit int, visit func(int) bool) {
	w := &walk{visit: visit, limit: limit, waiting: make([]int, len(g)), followers: make([][]int, len(g))}
	for vertex, before := range slices.Backward(g) {
		w.waiting[vertex] = len(before)
		for _, prerequisite := range before {
			w.followers[prerequisite] = append(w.followers[prerequisite], vertex)
		}
		if len(before) == 0 {
			w.ready = append(w.ready, vertex)
		}
	}
	w.recruit()
	w.running.Wait()
	if w.panicked != "" {
		panic(w.panicked)
	}
}

type walk struct {
	visit     func(int) bool
	limit     int
	followers [][]int
	running   sync.WaitGroup

	mu sync.Mutex
	// waiting counts each vertex's prerequisites that have not succeeded.
	waiting []int
	// ready is a stack, so that a chain that has begun is finished, and its memory freed, before the next begins.
	ready   []int
	workers int
	// recruited is set while a new worker has not had a processor.
	recruited bool
	panicked  string
}

// recruit keeps one worker in reserve. That one runs only when a processor is free, so there are about
// as many workers, each with a deep stack, as visits that wait for something.
func (w *walk) recruit() {
	if len(w.ready) > 0 && !w.recruited && w.workers < w.limit {
		w.recruited = true
		w.workers++
		w.running.Go(w.work)
	}
}

func (w *walk) work() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recruited = false
	for len(w.ready) > 0 {
		vertex := w.ready[len(w.ready)-1]
		w.ready = w.ready[:len(w.ready)-1]
		w.recruit()
		if w.visitUnlocked(vertex) {
			w.release(vertex)
		}
	}
	w.workers--
}

func (w *walk) visitUnlocked(vertex int) bool {
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		if cause := recover(); cause != nil && w.panicked == "" {
			w.panicked = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	return w.visit(vertex)
}

func (w *walk) release(succeeded int) {
	for _, follower := range w.followers[succeeded] {
		w.waiting[follower]--
		if w.waiting[follower] == 0 {
			w.ready = append(w.ready, follower)
		}
	}
}
