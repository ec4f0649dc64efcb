package provider

import (
	"cmp"
	"slices"
)

// SetAfterCreate lists the top-level fields that a create does not take and an update can set.
func (t *Type) SetAfterCreate() (names []string) {
	for _, f := range t.steps() {
		if f.AfterCreate {
			names = append(names, f.field[0].Key)
		}
	}
	for _, r := range t.essentialRoutes {
		if r.AfterCreate {
			names = append(names, r.field[0].Key)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withoutLaterFields takes out of a create's body those of SetAfterCreate that its request has no place for.
func (t *Type) withoutLaterFields(m *Method, body map[string]any) map[string]any {
	request := cmp.Or(m.request.Child(m.wrapper), m.request)
	for _, name := range t.SetAfterCreate() {
		if !request.Has(name) || request.Child(name).OutputOnly() {
			body = without(body, pathOf(m.wrapper).Field(name))
		}
	}
	return body
}
