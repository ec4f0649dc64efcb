package provider

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// A route takes the changes to one field out of the general update.
type route struct {
	stepField
	setter   *setter
	elements *elementMethods
	// optional is set for a method that is only named after the field, where the general update may do as well.
	optional bool
}

// findRoutes lists the routes from the weakest to the strongest. A file's word on one field beats a method that
// is named after it, such as setLabels, which beats a file's word on all the fields of a block.
func (t *Type) findRoutes() []*route {
	var wide, exact []*route
	for _, f := range t.steps() {
		r := &route{stepField: f}
		usable := f.routes() && (f.calls != nil || t.verbs[Update] != nil)
		if f.Method != "" {
			r.setter = t.newSetter(f.field, cmp.Or(t.field.at(f.field).described(), schemaAt(t.resource, f.field)), f.Method)
			usable = r.setter != nil
		}
		if usable && f.wildcard {
			wide = append(wide, r)
		} else if usable {
			exact = append(exact, r)
		}
	}
	return slices.Concat(wide, t.essentialRoutes, t.optionalRoutes(), exact)
}

// routesFor lists the routes whose field holds a path, the narrowest and strongest first.
func (t *Type) routesFor(path document.Path) []*route {
	found := filter(t.routes(), func(r *route) bool { return len(r.field) <= len(path) && matchesSoFar(r.field, path) })
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b *route) int { return len(b.field) - len(a.field) })
	return found
}

// Unchangeable returns the paths that no method of the type can update.
func (t *Type) Unchangeable(paths []document.Path) []document.Path {
	t = t.current()
	return filter(paths, func(path document.Path) bool {
		if len(path) == 0 || path[0].Key == t.Each() {
			return !t.Can(Update)
		}
		if len(t.routesFor(path)) == 0 {
			return t.verbs[Update] == nil || t.field.fixedAt(path, false)
		}
		return t.field.fixedAt(path, true)
	})
}

func (r *route) usesGeneralUpdate(t *Type) bool {
	if r.setter != nil {
		return r.setter.Method == t.verbs[Update]
	}
	return r.calls == nil && r.elements == nil
}

// divide sorts the changed paths into those for the general update and groups of routes. Each group is one call,
// or one list of calls.
func (u update) divide(ctx context.Context) (general []document.Path, groups [][]*route, err error) {
	taken := map[*route]bool{}
	together := map[*stepRule]bool{}
	for _, path := range u.Paths {
		r, err := u.routeOf(ctx, path)
		switch {
		case err != nil:
			return nil, nil, err
		case len(path) == 0:
		case r != nil && r.Together:
			together[r.stepRule] = true
		case r != nil:
			taken[r] = true
		case u.typ.verbs[Update] == nil:
			return nil, nil, Invalid("no method of %s can update %s", u.typ.Name(), path)
		default:
			general = append(general, path)
		}
	}
	for _, r := range u.typ.routes() {
		if taken[r] {
			groups = append(groups, []*route{r})
		} else if together[r.stepRule] {
			delete(together, r.stepRule)
			groups = append(groups, filter(u.typ.routes(), func(partner *route) bool { return partner.stepRule == r.stepRule }))
		}
	}
	slices.SortStableFunc(groups, func(a, b []*route) int { return a[0].order - b[0].order })
	return general, groups, nil
}

// routeOf chooses the route that a path takes, or nil for the general update.
func (u update) routeOf(ctx context.Context, path document.Path) (*route, error) {
	for _, r := range u.typ.routesFor(path) {
		if r.optional && !u.prefersSetter(r.field) {
			continue
		}
		if applies, err := u.applies(ctx, r.stepField); applies || err != nil {
			return r, err
		}
	}
	return nil, nil
}

// prefersSetter chooses a field's own method over replacing the whole resource, unless the properties steer
// the general update. A patch is as narrow as a setter, but leaves alone what has a fingerprint of its own.
func (u update) prefersSetter(field document.Path) bool {
	general := u.typ.verbs[Update]
	if general == nil || u.typ.resource.Has(singular(field.String())+"Fingerprint") {
		return true
	}
	for name := range u.subject.Properties {
		if general.passes(name) {
			return false
		}
	}
	return general.HttpMethod == http.MethodPut
}
