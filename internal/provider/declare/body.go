package declare

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// bodyOf picks the properties that are sent in the body.
func (p *Properties) bodyOf(s address.Subject) map[string]any {
	body := map[string]any{}
	sendUndeclared := !strings.HasPrefix(p.bound.Rules.Validation.UndeclaredProperties, "IGNORE")
	for name, value := range p.bound.Unwrapped(p.WithoutIgnored(s.Properties)) {
		if role := p.RoleOf(name); role == InTheBody || role == Undeclared && sendUndeclared {
			body[name] = value
		}
	}
	if p.IgnoresUnknown() {
		body = p.field.WithoutUnknown(body).(map[string]any)
	}
	// What a URL says of a resource's place may be an ordinary field, as a bucket's location is.
	if p.bound.TakesResource() && s.Location != "" && p.bound.Address.Slot(address.LocationKey) == nil {
		p.setDefault(body, s.Location, "location", "region")
	}
	if p.bound.TakesResource() && s.Parent != "" && len(p.bound.Address.ParentSlots()) == 0 {
		p.setDefault(body, s.Parent, "parent")
	}
	return body
}

func (p *Properties) setDefault(body map[string]any, value string, fields ...string) {
	for _, name := range fields {
		if p.bound.IsWritable(name) && p.bound.Resource.Child(name).Type() == "string" {
			if body[name] == nil {
				body[name] = value
			}
			return
		}
	}
}

// compose drafts the primary method's request from the subject's properties.
func (p *Properties) compose(ctx context.Context, m *binding.Method, s address.Subject, keep func(*mapping.Mapping) bool) (*wire.Draft, error) {
	body := p.bodyOf(s)
	if p.bound.TakesResource() {
		body = m.Wrap(body)
	}
	d := wire.NewDraft(m, s, body)
	err := d.Apply(ctx, nil, keep)
	d.Body, _ = schema.Conform(m.RequestSchema, tree.Union(d.Body, nil)).(map[string]any)
	return d, err
}

// CreateRequest creates the subject or, for an action, makes its call.
func (p *Properties) CreateRequest(ctx context.Context, s address.Subject, opts wire.WriteOptions) (*wire.Request, error) {
	m := cmp.Or(p.bound.Action, p.bound.Verbs[binding.Create])
	if m == nil {
		return nil, &binding.UnsupportedError{Type: p.bound.TypeName, Verb: binding.Create}
	}
	d, err := p.compose(ctx, m, s, nil)
	if err != nil {
		return nil, err
	}
	d.Body = p.withoutLaterFields(m, d.Body)
	d.SetOptions(opts)
	return d.Finish()
}

// withoutLaterFields takes out of a create's body those of setAfterCreate that its request has no place for.
func (p *Properties) withoutLaterFields(m *binding.Method, body map[string]any) map[string]any {
	request := cmp.Or(m.RequestSchema.Child(m.Wrapper), m.RequestSchema)
	for _, name := range p.setAfterCreate() {
		if !request.Has(name) || request.Child(name).OutputOnly() {
			body = tree.Without(body, tree.PathOf(m.Wrapper).Field(name))
		}
	}
	return body
}

// Desired returns the create body after mappings, in the shape that a read returns and without the fields
// that only repeat the identity. For an action it returns all that its call depends on.
func (p *Properties) Desired(ctx context.Context, s address.Subject) (map[string]any, error) {
	m := p.bound.Primary()
	switch {
	case p.bound.Kind == binding.TypeProvider:
		return tree.Union(s.Properties, nil), nil
	case p.bound.Kind == binding.Grant || p.bound.Kind == binding.Switch:
		return map[string]any{}, nil
	case m == nil:
		return schema.Conform(p.bound.Resource, p.bound.Naming.WithoutIdentity(p.bodyOf(s))).(map[string]any), nil
	}
	d, err := p.compose(ctx, m, s, func(given *mapping.Mapping) bool { return !given.ReadsSelf() })
	if err != nil && !tree.HoldsUnknown(s.Properties) {
		return nil, err
	}
	if p.bound.Action != nil {
		return p.callOf(d)
	}
	body := m.Unwrap(d.Body)
	if !m.CarriesResource() { // the request has not typed the fields that are set after it
		body = schema.Conform(p.bound.Resource, body).(map[string]any)
	}
	if p.bound.Naming.Parameter != "" {
		body = tree.Without(body, tree.PathOf(p.bound.Naming.Parameter))
	}
	return p.withSettings(p.bound.Naming.WithoutIdentity(body), s.Properties, func(*schema.Field) bool { return true }), nil
}

// callOf gives an action's parameters and body as one value, and checks that its path can be filled.
func (p *Properties) callOf(d *wire.Draft) (map[string]any, error) {
	if err := d.CheckIdentity(); err != nil {
		return nil, err
	}
	call := map[string]any{}
	for name, value := range d.Path {
		call[name] = value
	}
	for name, values := range d.Query {
		call[name] = strings.Join(values, ",")
	}
	maps.Copy(call, d.Body)
	if patch := d.Subject.Properties[PolicyPatch]; patch != nil && p.PatchesPolicy() {
		call[PolicyPatch] = patch
		delete(call, "policy") // a read of the moment, whose etag is always new
	}
	return call, nil
}

// withSettings adds the declared settings that a body lacks.
func (p *Properties) withSettings(body, properties map[string]any, wanted func(*schema.Field) bool) map[string]any {
	for _, name := range p.bound.Settings {
		if field := p.field.Child(name); properties[name] != nil && body[name] == nil && wanted(field) {
			body = tree.Union(body, map[string]any{name: schema.Conform(field.Described(), properties[name])})
		}
	}
	return body
}

// CompleteApplied adds to a stored body the parameters that only a create takes, from the properties that were
// stored with it. Bodies of database format 1 lack them, and would seem to need a replacement.
func (p *Properties) CompleteApplied(applied, properties map[string]any) map[string]any {
	if applied == nil {
		return nil
	}
	return p.withSettings(applied, properties, (*schema.Field).Immutable)
}
