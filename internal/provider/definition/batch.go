package definition

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// Batch says how many resources of one parent are changed in one call, which makes all of its changes or none.
type Batch struct {
	// Method is an id. Its request has a list of resources to add, and a list of those to delete as they now are.
	Method    string `json:"method"`
	Additions string `json:"additions"`
	Deletions string `json:"deletions"`
	// MaxItems bounds each list, and is the size of a page when the resources are read. MaxBytes bounds the
	// Measured fields of both lists together. Zero is no limit.
	MaxItems int      `json:"maxItems,omitempty"`
	MaxBytes int      `json:"maxBytes,omitempty"`
	Measured []string `json:"measured,omitempty"`
	// Together is a field. Changes to resources that agree in it are never split between calls.
	Together string `json:"together,omitempty"`
	// IgnoreCase says that a list may spell a resource's name in another case than it was given.
	IgnoreCase bool `json:"ignoreCase,omitempty"`
}

// SizeOf is at least what a resource counts against MaxBytes.
func (b *Batch) SizeOf(body map[string]any) (size int) {
	for _, field := range b.Measured {
		if body[field] != nil {
			size += len(value.Encode(body[field]))
		}
	}
	return size
}

// GroupOf is equal for resources whose changes must share a call, and empty for one that is free.
func (b *Batch) GroupOf(body map[string]any) string { return b.Fold(tree.ScalarText(body[b.Together])) }

// Fold makes two spellings of a name equal.
func (b *Batch) Fold(name string) string {
	if b.IgnoreCase {
		return strings.ToLower(name)
	}
	return name
}
