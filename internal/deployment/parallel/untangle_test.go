package parallel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUntangleDropsOnlySpareEdgesOfCycles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		rank := random.Perm(7)
		whole, needed := make(Graph, len(rank)), make(Graph, len(rank))
		for from := range rank {
			for to := range rank {
				if roll := random.IntN(10); roll == 0 && rank[to] < rank[from] {
					needed[from] = append(needed[from], to)
					whole[from] = append(whole[from], to)
				} else if roll == 1 {
					whole[from] = append(whole[from], to)
				}
			}
		}
		g := make(Graph, len(whole))
		for i := range whole {
			g[i] = slices.Clone(whole[i])
		}
		g.Untangle(needed)
		for from := range whole {
			for _, to := range whole[from] {
				onCycle := slices.Contains(whole.descend(to, make([]bool, len(whole)), nil), from)
				if !slices.Contains(g[from], to) && (slices.Contains(needed[from], to) || !onCycle) {
					t.Fatalf("%v, which needs %v, lost the edge from %d to %d", whole, needed, from, to)
				}
			}
		}
		if cycles := g.BreakCycles(); cycles != nil {
			t.Fatalf("%v, which needs %v, still has %v", whole, needed, cycles)
		}
	}
}
