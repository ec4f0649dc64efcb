// Package schema has what is known of each field of a body: what the description says, and what provider files add.
package schema

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Field is a node of a resource's schema, with what provider files add to it. Every method accepts a nil
// Field, of which nothing is known.
type Field struct {
	schema *discovery.Field
	marks  *marks
	rules  *definition.Override
}

var noMarks marks

// Described returns the field as the API's description has it.
func (f *Field) Described() *discovery.Field {
	if f == nil {
		return nil
	}
	return f.schema
}

func (f *Field) marked() *marks {
	if f == nil || f.marks == nil {
		return &noMarks
	}
	return f.marks
}

// Child returns a property, or the schema of a map's values; nil if there is no such field.
func (f *Field) Child(key string) *Field {
	child := Field{schema: f.Described().Child(key), marks: f.marked().children[key]}
	if child.marks == nil && f.Open() {
		child.marks = f.marked().items // a wildcard stands for a map's values too
	}
	if added := child.marked().added; added != nil {
		child.schema = added
	}
	if child.schema == nil && !child.marked().listsMembers {
		return nil
	}
	child.rules = f.rules
	return &child
}

// Has reports whether the field declares a property by that name.
func (f *Field) Has(key string) bool {
	m := f.marked().children[key]
	return f.Described().Has(key) || m != nil && m.added != nil
}

// Items returns the schema of a list's elements.
func (f *Field) Items() *Field {
	if items := f.Described().Items(); items != nil {
		return &Field{schema: items, marks: f.marked().items, rules: f.rules}
	}
	return nil
}

// Names returns the declared properties, sorted.
func (f *Field) Names() []string {
	names := f.Described().Names()
	for name, m := range f.marked().children {
		if m.added != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Open reports whether any key fits: the field is a map or free-form.
func (f *Field) Open() bool { return f.Described().Open() }

// Type is object, array, string, integer, number, boolean or any; "" if unknown.
func (f *Field) Type() string { return f.Described().Type() }

// Format refines Type, as in int64 or google-duration.
func (f *Field) Format() string { return f.Described().Format() }

// OutputOnly reports whether only the server sets the field.
func (f *Field) OutputOnly() bool {
	return definition.OrElse(f.marked().outputOnly, f.Described().OutputOnly())
}

// InputOnly reports whether reads never return the field.
func (f *Field) InputOnly() bool {
	return definition.OrElse(f.marked().inputOnly, f.Described().InputOnly())
}

// Immutable reports whether the field cannot change after creation.
func (f *Field) Immutable() bool {
	return definition.OrElse(f.marked().immutable, f.Described().Immutable())
}

// Required reports whether the description asks for the field. An API cannot tell false from a boolean that was left out.
func (f *Field) Required() bool {
	return f.Described().Required() && !f.OutputOnly() && f.Type() != "boolean"
}

// Restated reports whether the server may take the field's value back by itself.
func (f *Field) Restated() bool { return f.marked().restated }

// ListKey names the field that identifies a list's elements, if a provider file gives one.
func (f *Field) ListKey() string { return f.marked().listKey }

// Unordered reports whether the server may reorder a list.
func (f *Field) Unordered() bool {
	return definition.OrElse(f.marked().unordered, f.Described().Unordered())
}

// IsBookkeeping reports whether a key of the field is one that servers or deploy tools note down for themselves.
func (f *Field) IsBookkeeping(key string) bool {
	return slices.ContainsFunc(f.marked().bookkeeping, func(pattern string) bool { return tree.FitsPattern(pattern, key) })
}

// Alternatives returns the names of the fields that cannot be set beside one of that name.
func (f *Field) Alternatives(name string) (others []string) {
	if f == nil || f.rules == nil || f.Open() {
		return nil
	}
	for _, groups := range [][][]string{f.schema.OneOf(), f.rules.Alternatives} {
		for _, group := range groups {
			if slices.Contains(group, name) {
				others = append(others, group...)
			}
			if slices.Contains(group, definition.TakeBack+name) {
				others = nil
			}
			others = append(others, tree.Filter(group, func(entry string) bool { return strings.HasPrefix(entry, definition.TakeBack) })...)
		}
	}
	return tree.Filter(definition.InForce(others), func(other string) bool { return other != name })
}

// DerivedFrom returns the names of the fields from which the server works out the default for one of that name.
func (f *Field) DerivedFrom(name string) []string {
	if f == nil || f.rules == nil {
		return nil
	}
	return f.rules.DerivedDefaults[name]
}

// SecondKey names the field that identifies an element of the named list when its key is new or missing.
func (f *Field) SecondKey(name string) string {
	if f == nil || f.rules == nil {
		return ""
	}
	return f.rules.SecondKeys[name]
}

// CreateOnly reports whether the field is the create request's, and no part of the resource.
func (f *Field) CreateOnly() bool { return f.marked().added != nil }
