// Package routing says which method changes each field of a resource, where that is not the general update.
package routing

import (
	"cmp"
	"slices"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A Route takes the changes to one field out of the general update.
type Route struct {
	StepField
	Setter   *Setter
	Elements *ElementMethods
	// Optional is set for a method that is only named after the field, where the general update may do as well.
	Optional bool
}

// UsesGeneralUpdate reports whether the route calls the general update, apart from the other changes.
func (r *Route) UsesGeneralUpdate() bool {
	if r.Setter != nil {
		return r.Setter.Method == r.Setter.Owner.Verbs[binding.Update]
	}
	return r.CallsExpr == nil && r.Elements == nil
}

// A Table has the routes of one type. It works them out on first use.
type Table struct {
	bound *binding.Binding
	field *schema.Field
	// essential are the routes that the description shows for fields that the general update does not take.
	essential []*Route
	steps     func() []StepField
	routes    func() []*Route
}

// New returns the table of a type.
func New(bound *binding.Binding) *Table {
	t := &Table{bound: bound, essential: finder{bound}.inferEssentialRoutes()}
	t.field = newField(bound, t.essential)
	t.steps = sync.OnceValue(t.spellOutSteps)
	t.routes = sync.OnceValue(t.findRoutes)
	return t
}

// Field returns the schema of the type's body, which the routes amend: a field that has a setter is not output-only.
func (t *Table) Field() *schema.Field { return t.field }

// Steps lists the fields of every step, in the order of the files.
func (t *Table) Steps() []StepField { return t.steps() }

// All lists the routes from the weakest to the strongest.
func (t *Table) All() []*Route { return t.routes() }

// CanUpdate reports whether any method can change a resource.
func (t *Table) CanUpdate() bool { return t.bound.Verbs[binding.Update] != nil || len(t.routes()) > 0 }

// findRoutes lists the routes from the weakest to the strongest. A file's word on one field beats a method that
// is named after it, such as setLabels, which beats a file's word on all the fields of a block.
func (t *Table) findRoutes() []*Route {
	var wide, exact []*Route
	for _, f := range t.steps() {
		r := &Route{StepField: f}
		usable := f.Routes() && (f.CallsExpr != nil || t.bound.Verbs[binding.Update] != nil)
		if f.Method != "" {
			r.Setter = finder{t.bound}.newSetter(f.Field, cmp.Or(t.field.At(f.Field).Described(), SchemaAt(t.bound.Resource, f.Field)), f.Method)
			usable = r.Setter != nil
		}
		if usable && f.wildcard {
			wide = append(wide, r)
		} else if usable {
			exact = append(exact, r)
		}
	}
	return slices.Concat(wide, t.essential, finder{t.bound}.optionalRoutes(), exact)
}

// For lists the routes whose field holds a path, the narrowest and strongest first.
func (t *Table) For(path document.Path) []*Route {
	found := tree.Filter(t.routes(), func(r *Route) bool { return len(r.Field) <= len(path) && tree.MatchesSoFar(r.Field, path) })
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b *Route) int { return len(b.Field) - len(a.Field) })
	return found
}

// Unchangeable returns the paths that no method of the type can update.
func (t *Table) Unchangeable(paths []document.Path) []document.Path {
	return tree.Filter(paths, func(path document.Path) bool {
		if len(path) == 0 || path[0].Key == t.bound.Traits.Each() {
			return !t.CanUpdate()
		}
		if len(t.For(path)) == 0 {
			return t.bound.Verbs[binding.Update] == nil || t.field.FixedAt(path, false)
		}
		return t.field.FixedAt(path, true)
	})
}

// SetAfterCreate lists the top-level fields that a create does not take and an update can set.
func (t *Table) SetAfterCreate() (names []string) {
	for _, f := range t.steps() {
		if f.AfterCreate {
			names = append(names, f.Field[0].Key)
		}
	}
	for _, r := range t.essential {
		if r.AfterCreate {
			names = append(names, r.Field[0].Key)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
