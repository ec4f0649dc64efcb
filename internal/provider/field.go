package provider

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// Field is a node of a resource's schema, with what provider files add to it. Every method accepts a nil
// Field, of which nothing is known.
type Field struct {
	schema *discovery.Field
	marks  *marks
	rules  *Override
}

// Field returns the schema of the type's body, or nil if nothing is known of it.
func (t *Type) Field() *Field { return t.current().field }

var noMarks marks

func (f *Field) parts() (*discovery.Field, *marks) {
	switch {
	case f == nil:
		return nil, &noMarks
	case f.marks == nil:
		return f.schema, &noMarks
	}
	return f.schema, f.marks
}

func (f *Field) described() *discovery.Field { schema, _ := f.parts(); return schema }
func (f *Field) marked() *marks              { _, m := f.parts(); return m }

// Child returns a property, or the schema of a map's values; nil if there is no such field.
func (f *Field) Child(key string) *Field {
	child := Field{schema: f.described().Child(key), marks: f.marked().children[key]}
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
	return f.described().Has(key) || m != nil && m.added != nil
}

// Items returns the schema of a list's elements.
func (f *Field) Items() *Field {
	if items := f.described().Items(); items != nil {
		return &Field{schema: items, marks: f.marked().items, rules: f.rules}
	}
	return nil
}

// Names returns the declared properties, sorted.
func (f *Field) Names() []string {
	names := f.described().Names()
	for name, m := range f.marked().children {
		if m.added != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Open reports whether any key fits: the field is a map or free-form.
func (f *Field) Open() bool { return f.described().Open() }

// Type is object, array, string, integer, number, boolean or any; "" if unknown.
func (f *Field) Type() string { return f.described().Type() }

// Format refines Type, as in int64 or google-duration.
func (f *Field) Format() string { return f.described().Format() }

// OutputOnly reports whether only the server sets the field.
func (f *Field) OutputOnly() bool { return orElse(f.marked().outputOnly, f.described().OutputOnly()) }

// InputOnly reports whether reads never return the field.
func (f *Field) InputOnly() bool { return orElse(f.marked().inputOnly, f.described().InputOnly()) }

// Immutable reports whether the field cannot change after creation.
func (f *Field) Immutable() bool { return orElse(f.marked().immutable, f.described().Immutable()) }

// Restated reports whether the server may take the field's value back by itself.
func (f *Field) Restated() bool { return f.marked().restated }

// ListKey names the field that identifies a list's elements, if a provider file gives one.
func (f *Field) ListKey() string { return f.marked().listKey }

// Unordered reports whether the server may reorder a list.
func (f *Field) Unordered() bool { return orElse(f.marked().unordered, f.described().Unordered()) }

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
			if slices.Contains(group, takeBack+name) {
				others = nil
			}
			others = append(others, filter(group, func(entry string) bool { return strings.HasPrefix(entry, takeBack) })...)
		}
	}
	return filter(inForce(others), func(other string) bool { return other != name })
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

// TakesText reports whether the property at a path is a string that does not stand for a number.
func (t *Type) TakesText(path document.Path) bool {
	t = t.current()
	if m := t.primary(); m != nil && t.takesResource() && len(path) > 1 && path[0].Key == m.wrapper {
		path = path[1:]
	}
	return t.field.anyAlong(path, func(f *Field) bool { return f.Type() == "string" && f.Format() == "" })
}

// step goes to the field that one step of a path leads to.
func (f *Field) step(step document.Step) *Field {
	if step.Kind == document.Field || f.Items() == nil {
		return f.Child(step.Key)
	}
	return f.Items()
}

// at returns the field at the end of a path.
func (f *Field) at(path document.Path) *Field {
	for _, step := range path {
		f = f.step(step)
	}
	return f
}

// anyAlong reports whether a path leads to or through a field that has a quality.
func (f *Field) anyAlong(path document.Path, has func(*Field) bool) bool {
	for _, step := range path {
		f = f.step(step)
		if has(f) {
			return true
		}
	}
	return false
}

// fixedAt reports whether a path is in an immutable field, and in no part of it that a file has taken back.
// What only the create's request has can be changed if it has a route.
func (f *Field) fixedAt(path document.Path, routed bool) (fixed bool) {
	for _, step := range path {
		f = f.step(step)
		m := f.marked()
		if m.added == nil || !routed {
			fixed = orElse(m.immutable, fixed || f.Immutable())
		}
	}
	return fixed
}

// Prune returns a copy of a JSON value without the fields that drop accepts.
func (f *Field) Prune(value any, drop func(*Field) bool) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if field := f.Child(key); !drop(field) {
				object[key] = field.Prune(child, drop)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().Prune(item, drop)
		}
		return list
	}
	return value
}

// withoutUnknown returns a copy of a JSON value without the keys that its schema has no place for.
func (f *Field) withoutUnknown(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if f.Type() != "object" {
			return value
		}
		object := make(map[string]any, len(value))
		for key, child := range value {
			if field := f.Child(key); field != nil || f.Open() {
				object[key] = field.withoutUnknown(child)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().withoutUnknown(item)
		}
		return list
	}
	return value
}
