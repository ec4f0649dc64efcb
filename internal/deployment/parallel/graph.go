// Package parallel runs work in the order of a dependency graph, and shares look-ups among it.
package parallel

import "slices"

// Graph holds, for each vertex, the vertices that must succeed before it starts.
type Graph [][]int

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
