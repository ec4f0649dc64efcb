package deployment

import (
	"fmt"
	"sync/atomic"

	"github.com/dm-gateway/gateway/internal/document"
)

// maxGrowth bounds what references and secrets add to one deployment. A few lines that each repeat the one
// before would otherwise fill any memory.
const maxGrowth = 32 << 20

// growth is one node's part, or the outputs', of what references and secrets have added.
type growth struct {
	total *atomic.Int64
	own   int64
}

// forget is for a node that is resolved again.
func (g *growth) forget() {
	g.total.Add(-g.own)
	g.own = 0
}

func (g *growth) add(size int) error {
	if g.own += int64(size); g.total.Add(int64(size)) > maxGrowth {
		return tooMuchGrowth()
	}
	return nil
}

func (g *growth) addValue(value any) error {
	size, depth := document.Measure(value)
	if depth > document.MaxDepth {
		return fmt.Errorf("a referenced value is nested deeper than the limit of %d levels", document.MaxDepth)
	}
	return g.add(size)
}

func tooMuchGrowth() error {
	return fmt.Errorf("references and secrets add more than the limit of %d MiB to the config", maxGrowth>>20)
}
