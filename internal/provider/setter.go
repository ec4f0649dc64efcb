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
	field document.Path
	// place is where the request's body takes the value; empty if the value is the body, or goes in the query.
	place   document.Path
	inQuery bool
	// declared is set for one that a provider file names.
	declared bool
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

// inferSetters finds the setters by their fields' paths. A file's word on one field beats a method that is named
// after it, such as setLabels, which beats a file's word on all the fields of an object.
func (t *Type) inferSetters() map[string]setter {
	setters := map[string]setter{}
	if t.kind != Resource {
		return setters
	}
	add := func(field, how string, declared bool) {
		if found, ok := t.newSetter(pathOf(field), how); ok {
			found.declared = declared
			setters[field] = found
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(t.rules.Setters)) {
		if parent, all := strings.CutSuffix(pattern, "*"); all {
			object := t.resource
			if parent != "" {
				object = schemaAt(object, pathOf(strings.TrimSuffix(parent, ".")))
			}
			for _, name := range object.Names() {
				add(parent+name, strings.NewReplacer("{field}", name, "{Field}", capitalized(name)).Replace(t.rules.Setters[pattern]), true)
			}
		}
	}
	for _, name := range t.resource.Names() {
		add(name, "set"+capitalized(name), false)
	}
	for field, how := range t.rules.Setters {
		delete(setters, field)
		add(field, how, true)
	}
	return setters
}

// newSetter reads METHOD or METHOD:PLACE, and reports whether that method can set the field.
func (t *Type) newSetter(field document.Path, how string) (setter, bool) {
	name, place, placed := strings.Cut(how, ":")
	described, schema := t.findMethod(name), schemaAt(t.resource, field)
	if described == nil || schema == nil || field.String() == "name" || name == string(SetPolicy) {
		return setter{}, false
	}
	s, key := setter{Method: t.bind(described), field: field}, field[len(field)-1].Key
	names := s.request.Names()
	switch {
	case s.Method == t.verbs[Update] || !s.addressesOne():
		return s, false
	case placed:
		s.place = pathOf(place)
		taken := schemaAt(s.request, s.place)
		isCount := schema.Type() == "integer" && taken.Format() == "int64"
		return s, isCount || taken.Type() == schema.Type() && taken.SchemaName() == schema.SchemaName()
	case s.request != nil && s.request.SchemaName() == schema.SchemaName():
	case s.request.Has(key):
		s.place = pathOf(key)
	case len(names) == 1 && s.request.Child(names[0]).Type() == schema.Type():
		s.place = pathOf(names[0])
	default:
		s.inQuery = true
		return s, s.hasQuery(key)
	}
	return s, true
}

// setterFor gives the narrowest setter whose field holds a path.
func (t *Type) setterFor(path document.Path) (setter, bool) {
	for path = keysOnly(path); len(path) > 0; path = path[:len(path)-1] {
		if found, ok := t.setters()[path.String()]; ok {
			return found, true
		}
	}
	return setter{}, false
}

// set builds the call that gives the field its value in the change.
func (m setter) set(ctx context.Context, s Subject, change Change, opts WriteOptions) (*Request, error) {
	value := valueAt(m.owner.field.Prune(change.Body, (*Field).OutputOnly), m.field)
	d := m.draft(s, map[string]any{})
	d.setOptions(opts)
	switch {
	case m.inQuery:
		d.Query.Set(m.field[len(m.field)-1].Key, cmp.Or(scalarText(value), "false"))
	case len(m.place) == 0:
		object, _ := value.(map[string]any)
		d.Body = union(object, nil)
		if fingerprint := valueAt(change.Live, m.field.Field("fingerprint")); fingerprint != nil {
			d.Body["fingerprint"] = fingerprint
		}
	default:
		for _, name := range m.request.Names() {
			if strings.HasSuffix(strings.ToLower(name), "fingerprint") && change.Live[name] != nil {
				d.Body[name] = change.Live[name]
			}
		}
		if value == nil && m.declared { // a method for many fields must be told which one to clear
			value = map[string]any{"object": map[string]any{}, "array": []any{}, "boolean": false}[schemaAt(m.request, m.place).Type()]
		}
		if value != nil {
			d.Body = with(d.Body, m.place, conform(schemaAt(m.request, m.place), value))
		}
	}
	if err := d.apply(ctx, change.Live, nil); err != nil {
		return nil, err
	}
	return d.finish()
}
