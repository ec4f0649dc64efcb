package provider

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/schema"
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
	Verbs   []binding.Verb      `json:"verbs"`
	Methods []MethodDescription `json:"methods"`
	// Parameters are the properties that the type takes besides its schema's.
	Parameters []string `json:"parameters"`
	// Wrapper is the property under which the body may also be written.
	Wrapper string `json:"wrapper,omitempty"`
	// Locators are those that a config must give to say where the resource is. Required are the fields that it must give.
	Locators []string            `json:"locators,omitempty"`
	Required []string            `json:"required,omitempty"`
	Schema   *schema.Description `json:"schema,omitempty"`
	// Mappings are those in force: the generated ones, then the provider's, which win.
	Mappings []mapping.Spec `json:"mappings"`
	Warnings []string       `json:"warnings,omitempty"`
	// Snippet is a config to paste. The server adds it.
	Snippet string `json:"snippet,omitempty"`
}

// MethodDescription is one method of the API. Verb is empty for a custom one, which is called by its Name.
type MethodDescription struct {
	Verb       binding.Verb `json:"verb,omitempty"`
	Name       string       `json:"name"`
	ID         string       `json:"id"`
	HTTPMethod string       `json:"httpMethod"`
	Path       string       `json:"path"`
}

// Describe returns the type's verbs, schema and mappings, with secrets masked.
func (t *Type) Describe() Description {
	t = t.current()
	d := Description{
		Type: t.Name(), Collection: t.bound.Name, Kind: t.bound.Kind.String(), Identity: t.bound.Address.Template,
		HoldsData: t.Traits().HoldsData(), Verbs: t.Verbs(), Warnings: t.Warnings(),
		Parameters: t.Properties().Parameters(),
		Schema:     schema.Describe(t.Field()),
		Locators:   t.Locator().Required(),
	}
	if m := t.bound.Primary(); m != nil && t.bound.TakesResource() && t.bound.Kind != binding.Grant {
		d.Wrapper = m.Wrapper
	}
	for _, path := range t.Checker().Missing(map[string]any{}) {
		d.Required = append(d.Required, path.String())
	}
	d.Host = cmp.Or(definition.OrZero(t.bound.Rules.RegionalHost), t.edition.root.Host)
	listed := map[*binding.Method]bool{}
	add := func(verb binding.Verb, m *binding.Method) {
		if m == nil || listed[m] && verb == "" {
			return
		}
		d.Methods = append(d.Methods, MethodDescription{verb, m.Name, m.Id, m.HttpMethod, address.FlatPath(m.Method)})
		for _, spec := range m.GeneratedMappings() {
			spec.MethodMatch = "^" + regexp.QuoteMeta(m.Name) + "$"
			d.Mappings = append(d.Mappings, spec)
		}
		listed[m] = true
	}
	if t.bound.Action != nil {
		add("", t.bound.Action)
	} else {
		for _, verb := range d.Verbs {
			add(verb, t.bound.Verbs[verb])
		}
		for _, name := range slices.Sorted(maps.Keys(t.bound.Collection.Methods)) {
			add("", t.bound.Bind(t.bound.Collection.Methods[name]))
		}
	}
	for _, given := range t.bound.Rules.Mappings {
		d.Mappings = append(d.Mappings, t.provider.def.RedactSpec(given.Spec()))
	}
	return d
}
