package mapping

import (
	"encoding/json"
	"fmt"
)

const (
	// nodeSize is what a JSON value counts for, apart from its text.
	nodeSize = 16
	// maxSpent is the most that a caller's mappings may compute for one request, at worst.
	maxSpent = 128 << 20
	// What they yield is kept, for each resource of a deployment, so it must stay in step with their input.
	maxYieldFactor, freeYield = 8, 16 << 10
	// Work above heavyWork takes one of heavyTurns, or a thousand resources would each hold maxSpent at once.
	heavyWork = 1 << 20
)

var heavyTurns = make(chan struct{}, 2)

// bound is an upper limit in bytes that grows in step with the size of an input.
type bound struct{ factor, fixed float64 }

func (b bound) at(size float64) float64 { return b.factor*size + b.fixed }

func (b bound) plus(other bound) bound { return bound{b.factor + other.factor, b.fixed + other.fixed} }

// after is b for an input that is itself bounded by first.
func (b bound) after(first bound) bound { return bound{b.factor * first.factor, b.at(first.fixed)} }

// forEach is b summed over many inputs, in terms of their total size. None is smaller than nodeSize.
func (b bound) forEach() bound { return bound{factor: b.factor + b.fixed/nodeSize} }

// budget is charged before a caller's expression runs, since jq cannot be stopped at a memory limit.
type budget struct {
	input                any
	size, spent, yielded float64
}

func (b *budget) inputSize() float64 {
	if b.size == 0 {
		b.size = sizeOf(b.input)
	}
	return b.size
}

func (b *budget) spend(bytes float64) error {
	if b.spent += bytes; b.spent > maxSpent {
		return fmt.Errorf("on a resource of this size the mappings could take more than %d MiB; use fewer or simpler ones", maxSpent>>20)
	}
	return nil
}

func (b *budget) yield(value any) error {
	if b.yielded += sizeOf(value); b.yielded > freeYield && b.yielded > freeYield+maxYieldFactor*b.inputSize() {
		return fmt.Errorf("the mappings give more than the limit of %d times the resource's size, plus %d KiB", maxYieldFactor, freeYield>>10)
	}
	return nil
}

func sizeOf(value any) float64 {
	size := float64(nodeSize)
	switch value := value.(type) {
	case string:
		size += float64(len(value))
	case json.Number:
		size += float64(len(value))
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for key, item := range value {
			size += nodeSize + float64(len(key)) + sizeOf(item)
		}
	}
	return size
}
