package parallel

import "slices"

// Untangle removes edges that lie on cycles, but none that needed has, until the only cycles are those of needed.
// The lists of both graphs are sorted. It returns the vertices that lost an edge.
func (g Graph) Untangle(needed Graph) (loosened []int) {
	if slices.EqualFunc(g, needed, slices.Equal) {
		return nil
	}
	// Within a knot, an edge stays if it agrees with one order that needed allows.
	knot, rank := g.knots(), make([]int, len(g))
	for i, vertex := range needed.finishingOrder(g.finishingOrder(nil)) {
		rank[vertex] = i
	}
	for vertex, before := range g {
		g[vertex] = slices.DeleteFunc(before, func(next int) bool {
			_, isNeeded := slices.BinarySearch(needed[vertex], next)
			return !isNeeded && knot[next] == knot[vertex] && rank[next] >= rank[vertex]
		})
		if len(g[vertex]) < len(before) {
			loosened = append(loosened, vertex)
		}
	}
	return loosened
}

// finishingOrder lists each vertex after its prerequisites, as far as cycles allow. It starts from the given
// vertices in turn, and then from all.
func (g Graph) finishingOrder(starts []int) (order []int) {
	seen := make([]bool, len(g))
	for _, vertex := range starts {
		order = g.descend(vertex, seen, order)
	}
	for vertex := range g {
		order = g.descend(vertex, seen, order)
	}
	return order
}

func (g Graph) descend(vertex int, seen []bool, order []int) []int {
	if seen[vertex] {
		return order
	}
	seen[vertex] = true
	for _, next := range g[vertex] {
		order = g.descend(next, seen, order)
	}
	return append(order, vertex)
}

// knots gives the same number to vertices that lie on a cycle together, by Kosaraju's algorithm.
func (g Graph) knots() []int {
	reversed := make(Graph, len(g))
	for vertex, before := range g {
		for _, next := range before {
			reversed[next] = append(reversed[next], vertex)
		}
	}
	knot, seen := make([]int, len(g)), make([]bool, len(g))
	for _, root := range slices.Backward(g.finishingOrder(nil)) {
		for _, vertex := range reversed.descend(root, seen, nil) {
			knot[vertex] = root
		}
	}
	return knot
}
