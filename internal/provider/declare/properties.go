// Package declare turns the properties that a user writes into a body and a create request.
package declare

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// PolicyPatch is the property of a setIamPolicy action that adds and removes members.
const PolicyPatch = "gcpIamPolicyPatch"

// Properties knows what becomes of each property of one type.
type Properties struct {
	bound *binding.Binding
	field *schema.Field
	// setAfterCreate lists the fields that an update sets once the resource exists.
	setAfterCreate func() []string
}

// New returns the properties of a type.
func New(bound *binding.Binding, field *schema.Field, setAfterCreate func() []string) *Properties {
	return &Properties{bound: bound, field: field, setAfterCreate: setAfterCreate}
}

// A Role is what becomes of a top-level property.
type Role int

// The roles.
const (
	InTheBody   Role = iota
	AsParameter      // it names the resource, steers a call or feeds a mapping
	Dropped          // the API has no use for it
	Undeclared
)

// RoleOf says what becomes of the property of that name.
func (p *Properties) RoleOf(name string) Role {
	switch {
	case p.bound.IsVirtual(name) || slices.Contains(p.bound.Settings, name):
		return AsParameter
	case p.bound.TakesResource() && (name == p.bound.Naming.Parameter || name == "name" && p.bound.NameIsID() || name == p.bound.Traits.Each()):
		return AsParameter
	case p.field.Has(name) && !p.field.Child(name).OutputOnly():
		return InTheBody
	case p.bound.Parameters[name] || name == PolicyPatch && p.PatchesPolicy():
		return AsParameter
	case p.field.Has(name):
		return Dropped
	case p.field.Open() || p.field == nil && p.bound.API.OpenAPI:
		return InTheBody
	}
	return Undeclared
}

// PatchesPolicy reports whether the type is an action that takes PolicyPatch.
func (p *Properties) PatchesPolicy() bool {
	return p.bound.Action != nil && p.bound.Action.Name == string(binding.SetPolicy)
}

// IgnoresUnknown yields to a provider's own validationOptions.
func (p *Properties) IgnoresUnknown() bool {
	return definition.OrZero(p.bound.Rules.IgnoreUnknown) && p.bound.Rules.Validation == definition.ValidationOptions{}
}

// WithoutIgnored removes the properties that real templates give a type although its API has no such field.
func (p *Properties) WithoutIgnored(properties map[string]any) map[string]any {
	for _, path := range p.bound.Rules.IgnoredProperties {
		properties = tree.Without(properties, tree.PathOf(path))
	}
	return properties
}

// Parameters lists the properties that the type takes besides its schema's.
func (p *Properties) Parameters() []string {
	if p.bound.Kind == binding.Grant {
		return p.GrantProperties()
	}
	names := slices.Concat(slices.Collect(maps.Keys(p.bound.Parameters)), p.bound.Settings, []string{p.bound.Naming.Parameter, p.bound.Traits.Each(), PolicyPatch})
	for _, schema := range p.bound.Rules.Virtual {
		names = append(names, schema.PropertyNames()...)
	}
	slices.Sort(names)
	return tree.Filter(slices.Compact(names), func(name string) bool { return name != "" && p.RoleOf(name) == AsParameter })
}

// GrantProperties lists all the properties of a grant.
func (p *Properties) GrantProperties() []string {
	return append(slices.Sorted(maps.Keys(p.bound.Parameters)), "role", "member", "condition")
}

// TakesText reports whether the property at a path is a string that does not stand for a number.
func (p *Properties) TakesText(path document.Path) bool {
	if m := p.bound.Primary(); m != nil && p.bound.TakesResource() && len(path) > 1 && path[0].Key == m.Wrapper {
		path = path[1:]
	}
	return p.field.AnyAlong(path, func(f *schema.Field) bool { return f.Type() == "string" && f.Format() == "" })
}

// Sensitive returns the paths that provider files call secret, wherever they can appear: in the type's properties
// and bodies and, for an action, in its request and answer. They may have wildcards.
func (p *Properties) Sensitive() []document.Path {
	prefixes := []document.Path{nil}
	if m := p.bound.Primary(); m != nil && m.Wrapper != "" {
		prefixes = append(prefixes, document.Path{{Key: m.Wrapper}})
	}
	if p.bound.Traits.Each() != "" {
		prefixes = append(prefixes, document.Path{{Key: p.bound.Traits.Each()}, {Kind: document.Any}})
	}
	var paths []document.Path
	for _, prefix := range prefixes {
		for _, field := range p.bound.Rules.Sensitive {
			paths = append(paths, slices.Concat(prefix, tree.PathOf(field)))
		}
	}
	return paths
}
