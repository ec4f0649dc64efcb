package parallel

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestVisitsThatWaitRunAtOnceUpToTheLimit(t *testing.T) {
	for count, rounds := range map[int]time.Duration{1: 1, maxVisits: 1, maxVisits + 1: 2, 3 * maxVisits: 3} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			ForEach(make([]int, count), func(int) { time.Sleep(time.Second) })
			if took := time.Since(began); took != rounds*time.Second {
				t.Errorf("%d visits of a second took %s", count, took)
			}
		})
	}
}

func TestAVertexIsVisitedOnceAndOnlyAfterItsPrerequisitesSucceeded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	g := make(Graph, 2000)
	fails := make([]bool, len(g))
	for i := 1; i < len(g); i++ {
		for range random.IntN(3) {
			g[i] = append(g[i], random.IntN(i))
		}
		fails[i] = random.IntN(20) == 0
	}
	visits := make([]atomic.Int32, len(g))
	unblocked := func(i int) bool {
		for _, before := range g[i] {
			if fails[before] || visits[before].Load() == 0 {
				return false
			}
		}
		return true
	}
	g.WalkReading(func(i int) bool {
		if !unblocked(i) {
			t.Errorf("%d was visited too soon", i)
		}
		visits[i].Add(1)
		return !fails[i]
	})
	for i := range g {
		if got := visits[i].Load(); got > 1 || unblocked(i) && got == 0 {
			t.Errorf("%d was visited %d times", i, got)
		}
	}
}
