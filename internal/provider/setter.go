package provider

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// A setter is a method that changes one field.
type setter struct {
	*Method
	// place is where the request's body takes the value; empty if the value is the body, or goes in the query.
	place   document.Path
	inQuery bool
}

func capitalized(name string) string {
	return strings.ToUpper(name[:min(1, len(name))]) + name[min(1, len(name)):]
}

func schemaAt(schema *discovery.Field, path document.Path) *discovery.Field {
	for _, step := range path {
		schema = schema.Child(step.Key)
	}
	return schema
}

// inferredRoute begins a route that the description shows, or gives nil if a file has taken the field back.
func (t *Type) inferredRoute(name string) *route {
	if slices.Contains(t.rules.notInferred, name) {
		return nil
	}
	return &route{stepField: stepField{stepRule: &stepRule{}, field: document.Path{}.Field(name)}}
}

// setterRoute gives the route of a top-level field through a method, or nil if that cannot set it.
func (t *Type) setterRoute(name, method string) *route {
	r := t.inferredRoute(name)
	if r == nil {
		return nil
	}
	r.setter = t.newSetter(r.field, t.resource.Child(name), method)
	if r.setter == nil || r.setter.Method == t.verbs[Update] {
		return nil
	}
	return r
}

// inferEssentialRoutes finds the fields that the general update does not take: an output-only one that has a
// setter, a version that has `upgrade`, and a list that has methods for its elements.
func (t *Type) inferEssentialRoutes() (routes []*route) {
	if t.kind != Resource {
		return nil
	}
	upgraded := t.edition.RequestSchema(t.collection.Methods["upgrade"])
	for _, name := range t.resource.Names() {
		var r *route
		switch field := t.resource.Child(name); {
		case field.OutputOnly():
			r = t.setterRoute(name, "set"+capitalized(name))
			if r != nil {
				r.AfterCreate = true
			}
		case upgraded.Has(name) && strings.HasSuffix(name, "Version"):
			r = t.setterRoute(name, "upgrade")
		default:
			r = t.elementsRoute(name)
		}
		if r != nil {
			routes = append(routes, r)
		}
	}
	return routes
}

// optionalRoutes finds the writable fields that have a method named after them, such as setLabels.
func (t *Type) optionalRoutes() (routes []*route) {
	for _, name := range t.resource.Names() {
		if r := t.setterRoute(name, "set"+capitalized(name)); r != nil && t.kind == Resource && !t.resource.Child(name).OutputOnly() {
			r.optional = true
			routes = append(routes, r)
		}
	}
	return routes
}

// newSetter reads METHOD or METHOD:PLACE, and gives nil if that method cannot set the field.
func (t *Type) newSetter(field document.Path, schema *discovery.Field, how string) *setter {
	key := field[len(field)-1].Key
	if strings.Contains(how, "{") {
		how = strings.NewReplacer("{field}", key, "{Field}", capitalized(key)).Replace(how)
	}
	name, place, placed := strings.Cut(how, ":")
	described := t.findMethod(name)
	if described == nil || schema == nil || field.String() == "name" || name == string(SetPolicy) {
		return nil
	}
	s := &setter{Method: t.bind(described)}
	names := s.request.Names()
	fits := s.addressesOne()
	switch {
	case placed:
		s.place = pathOf(place)
		taken := schemaAt(s.request, s.place)
		isCount := schema.Type() == "integer" && taken.Format() == "int64"
		fits = fits && (isCount || taken.Type() == schema.Type() && taken.SchemaName() == schema.SchemaName())
	case s.request != nil && s.request.SchemaName() == schema.SchemaName():
	case s.request.Has(key):
		s.place = pathOf(key)
	case len(names) == 1 && s.request.Child(names[0]).Type() == schema.Type():
		s.place = pathOf(names[0])
	default:
		s.inQuery = true
		fits = fits && s.hasQuery(key)
	}
	if !fits {
		return nil
	}
	return s
}

// setterCall gives a group's fields their new values, in one call to the method that they share.
func (u update) setterCall(group []*route) Call {
	return func(ctx context.Context, current map[string]any, opts WriteOptions) (*Request, error) {
		// An earlier call has used up the resource's own precondition. Those of single fields still guard them.
		live := u.Live
		if etag := u.typ.preconditionOf(current); etag != "" {
			live = with(live, pathOf(u.typ.precondition.Field), etag)
		}
		d := group[0].setter.draft(u.subject, map[string]any{})
		d.setOptions(opts)
		body := u.typ.field.Prune(u.Body, (*Field).OutputOnly)
		for _, r := range group {
			r.put(d, valueAt(body, r.field), live)
		}
		if err := d.apply(ctx, live, nil); err != nil {
			return nil, err
		}
		return d.finish()
	}
}

// put writes a field's value where its setter takes it.
func (r *route) put(d *draft, value any, live map[string]any) {
	m := r.setter
	switch {
	case m.inQuery:
		d.Query.Set(r.field[len(r.field)-1].Key, cmp.Or(scalarText(value), "false"))
	case len(m.place) == 0:
		object, _ := value.(map[string]any)
		maps.Copy(d.Body, object)
		if fingerprint := valueAt(live, r.field.Field("fingerprint")); fingerprint != nil {
			d.Body["fingerprint"] = fingerprint
		}
	default:
		for _, name := range m.request.Names() {
			if strings.HasSuffix(strings.ToLower(name), "fingerprint") && live[name] != nil {
				d.Body[name] = live[name]
			}
		}
		if value == nil && r.Method != "" { // a method for many fields must be told which one to clear
			value = map[string]any{"object": map[string]any{}, "array": []any{}, "boolean": false}[schemaAt(m.request, m.place).Type()]
		}
		if value != nil {
			d.Body = with(d.Body, m.place, conform(schemaAt(m.request, m.place), value))
		}
	}
}
