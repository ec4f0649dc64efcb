package provider

import (
	"maps"
	"regexp"
	"slices"

	"github.com/dm-gateway/gateway/internal/mapping"
)

// Description is what a type offers, and how the gateway calls it.
type Description struct {
	Type       string `json:"type"`
	Collection string `json:"collection"`
	Kind       string `json:"kind"`
	// Identity is the form of a resource's full name.
	Identity  string `json:"identity"`
	Host      string `json:"host"`
	HoldsData bool   `json:"holdsData,omitempty"`
	// Verbs are the uniform verbs that the type has; Methods are the calls behind them, and its other methods.
	Verbs   []Verb              `json:"verbs"`
	Methods []MethodDescription `json:"methods"`
	// Parameters are the properties that the type takes besides its schema's.
	Parameters []string `json:"parameters"`
	// Wrapper is the property under which the body may also be written.
	Wrapper string `json:"wrapper,omitempty"`
	// Locators are those that a config must give to say where the resource is. Required are the fields that it must give.
	Locators []string           `json:"locators,omitempty"`
	Required []string           `json:"required,omitempty"`
	Schema   *SchemaDescription `json:"schema,omitempty"`
	// Mappings are those in force: the generated ones, then the provider's, which win.
	Mappings []mapping.Spec `json:"mappings"`
	Warnings []string       `json:"warnings,omitempty"`
	// Snippet is a config to paste. The server adds it.
	Snippet string `json:"snippet,omitempty"`
}

// MethodDescription is one method of the API. Verb is empty for a custom one, which is called by its Name.
type MethodDescription struct {
	Verb       Verb   `json:"verb,omitempty"`
	Name       string `json:"name"`
	ID         string `json:"id"`
	HTTPMethod string `json:"httpMethod"`
	Path       string `json:"path"`
}

// Verbs returns the uniform verbs that the type has.
func (t *Type) Verbs() []Verb {
	return filter([]Verb{Create, Get, List, Update, Delete, GetPolicy, SetPolicy}, t.Can)
}

// Keywords are other names by which people look for the type.
func (t *Type) Keywords() []string { return t.rules.Keywords }

// Describe returns the type's verbs, schema and mappings, with secrets masked.
func (t *Type) Describe() Description {
	t = t.current()
	d := Description{
		Type: t.Name(), Collection: t.name, Kind: t.kind.String(), Identity: t.address.template,
		Host: t.edition.root.Host, HoldsData: t.HoldsData(), Verbs: t.Verbs(), Warnings: t.Warnings(),
		Parameters: t.parameterNames(),
		Schema:     describeSchema(t.field, map[string]bool{}),
		Locators:   t.locators(),
	}
	if m := t.primary(); m != nil && t.takesResource() && t.kind != Grant {
		d.Wrapper = m.wrapper
	}
	for _, path := range t.Missing(map[string]any{}) {
		d.Required = append(d.Required, path.String())
	}
	if orZero(t.rules.RegionalHost) != "" {
		d.Host = orZero(t.rules.RegionalHost)
	}
	listed := map[*Method]bool{}
	add := func(verb Verb, m *Method) {
		if m == nil || listed[m] && verb == "" {
			return
		}
		d.Methods = append(d.Methods, MethodDescription{verb, m.Name, m.Id, m.HttpMethod, flatPath(m.Method)})
		for _, spec := range m.generate() {
			spec.MethodMatch = "^" + regexp.QuoteMeta(m.Name) + "$"
			d.Mappings = append(d.Mappings, spec)
		}
		listed[m] = true
	}
	if t.action != nil {
		add("", t.action)
	} else {
		for _, verb := range d.Verbs {
			add(verb, t.verbs[verb])
		}
		for _, name := range slices.Sorted(maps.Keys(t.collection.Methods)) {
			add("", t.bind(t.collection.Methods[name]))
		}
	}
	for _, given := range t.rules.mappings {
		d.Mappings = append(d.Mappings, t.provider.def.redactSpec(given.Spec()))
	}
	return d
}

func (t *Type) parameterNames() []string {
	if t.kind == Grant {
		return t.grantProperties()
	}
	names := slices.Concat(slices.Collect(maps.Keys(t.parameters)), t.settings, []string{t.naming.parameter, t.Each(), PolicyPatch})
	for _, schema := range t.rules.virtual {
		names = append(names, schema.PropertyNames()...)
	}
	slices.Sort(names)
	return filter(slices.Compact(names), func(name string) bool { return name != "" && t.roleOf(name) == asParameter })
}

func describeSchema(f *Field, seen map[string]bool) *SchemaDescription {
	if f == nil {
		return nil
	}
	d := &SchemaDescription{
		Type: f.Type(), Format: f.Format(), Enum: f.described().Enum(),
		Required: f.Required(), ReadOnly: f.OutputOnly(), WriteOnly: f.InputOnly(), Immutable: f.Immutable(),
	}
	name := f.described().SchemaName()
	if seen[name] && f.marked().children == nil { // what files say of its fields holds only here
		d.Ref = name
		return d
	}
	d.ID, seen[name] = name, name != ""
	for _, property := range f.Names() {
		if d.Properties == nil {
			d.Properties = map[string]*SchemaDescription{}
		}
		d.Properties[property] = describeSchema(f.Child(property), seen)
	}
	d.Items = describeSchema(f.Items(), seen)
	d.AdditionalProperties = describeSchema(f.Child(""), seen)
	return d
}
