package schema

import (
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// Facts are what is known of a resource's fields beyond their description.
type Facts struct {
	// Said is what provider files say. It wins over the rest.
	Said *definition.Override
	// Precondition is the path of the field that guards a write, if there is one.
	Precondition string
	Inputs       []Input
	// SetOnce names the output-only fields that a create takes all the same.
	SetOnce  []string
	Settable []Settable
}

// An Input is a top-level field that a create takes and no read returns.
type Input struct {
	Name       string
	Schema     *discovery.Field
	Changeable bool
}

// A Settable field has methods of its own, so it is not output-only.
type Settable struct {
	Path document.Path
	// ByElement is set for a list whose elements are added and removed singly. Key, if any, names one.
	ByElement bool
	Key       string
}

// Plain returns a body's schema as it is described, or nil if it is not.
func Plain(described *discovery.Field) *Field {
	if described == nil {
		return nil
	}
	return &Field{schema: described}
}

// New returns a resource's schema with the facts marked in it, or nil if it is not described.
func New(described *discovery.Field, facts Facts) *Field {
	if described == nil {
		return nil
	}
	root := &Field{schema: described, marks: &marks{}, rules: facts.Said}
	root.marks.noteMethods(facts)
	root.noteBookkeeping(facts)
	root.marks.noteFiles(facts.Said)
	return root
}
