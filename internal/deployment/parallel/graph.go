// Package parallel runs work in the order of a dependency graph, and shares look-ups among it.
package parallel

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// Graph holds, for each vertex, the vertices that must succeed before it starts.
type Graph [][]int

// maxVisits bounds the connections and memory of a very wide graph. It is above what any
// API's quota lets through at once.
const maxVisits = 1000

// Walk visits each vertex the moment that its own prerequisites have succeeded, and returns when
// nothing more can start. Whatever comes after a failure is never visited. The graph has no cycle.
// A visit that panics is a failure, and the panic goes on in the caller, who can recover from it.
func (g Graph) Walk(visit func(vertex int) (ok bool)) {
	waiting := make([]atomic.Int32, len(g))
	followers := make([][]int, len(g))
	ready := make(chan int, len(g))
	var unfinished sync.WaitGroup
	start := func(vertex int) {
		unfinished.Add(1)
		ready <- vertex
	}
	for vertex, before := range g {
		waiting[vertex].Store(int32(len(before)))
		for _, prerequisite := range before {
			followers[prerequisite] = append(followers[prerequisite], vertex)
		}
		if len(before) == 0 {
			start(vertex)
		}
	}
	var panicked atomic.Value
	succeeds := func(vertex int) bool {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.CompareAndSwap(nil, fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		return visit(vertex)
	}
	for range min(len(g), maxVisits) {
		go func() {
			for vertex := range ready {
				if succeeds(vertex) {
					for _, follower := range followers[vertex] {
						if waiting[follower].Add(-1) == 0 {
							start(follower)
						}
					}
				}
				unfinished.Done()
			}
		}()
	}
	unfinished.Wait()
	close(ready)
	if cause := panicked.Load(); cause != nil {
		panic(cause)
	}
}

// ForEach calls do for every item at once.
func ForEach[T any](items []T, do func(T)) {
	make(Graph, len(items)).Walk(func(i int) bool {
		do(items[i])
		return true
	})
}

// Together runs the jobs at once.
func Together(jobs ...func()) { ForEach(jobs, func(job func()) { job() }) }

// BreakCycles removes one edge of each cycle. It returns the first cycles that it met, each in
// the order in which its members depend on one another.
func (g Graph) BreakCycles() (cycles [][]int) {
	const unseen, finished, reported = 0, -1, 20
	depth := make([]int, len(g))
	var trail []int
	var descend func(vertex int)
	descend = func(vertex int) {
		trail = append(trail, vertex)
		depth[vertex] = len(trail)
		g[vertex] = slices.DeleteFunc(g[vertex], func(next int) bool {
			if depth[next] == unseen {
				descend(next)
			}
			closes := depth[next] != finished
			if closes && len(cycles) < reported {
				cycles = append(cycles, slices.Clone(trail[depth[next]-1:]))
			}
			return closes
		})
		depth[vertex] = finished
		trail = trail[:len(trail)-1]
	}
	for vertex := range g {
		if depth[vertex] == unseen {
			descend(vertex)
		}
	}
	return cycles
}
