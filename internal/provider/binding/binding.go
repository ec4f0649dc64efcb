// Package binding infers, from an API's description, how a type is called: the form of its names, the method for
// each verb, and what fills each parameter. Provider files hold the exceptions.
package binding

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/traits"
)

// A Binding is what was inferred of one type. It does not change once Infer has returned it.
type Binding struct {
	API        *API
	Collection *discovery.Collection
	// TypeName is the type's full name, and Name its part after the provider.
	TypeName, Name string
	Kind           Kind
	Rules          *rules.Rules
	Traits         traits.Traits

	Address *address.Address
	Verbs   map[Verb]*Method
	// Action is the method that an action calls; nil for other kinds.
	Action  *Method
	methods sync.Map // *discovery.Method to *Method

	// Resource is the schema of what a read returns.
	Resource     *discovery.Field
	Naming       Naming
	Precondition definition.Precondition
	// Parameters are the properties that steer a call and are no part of a body.
	Parameters map[string]bool
	// Settings are the parameters that are compared like fields.
	Settings []string
}

// Can reports whether the type has a method for a verb. For Update, that is the general one.
func (b *Binding) Can(verb Verb) bool {
	switch verb {
	case IAM:
		return b.Verbs[GetPolicy] != nil && b.Verbs[SetPolicy] != nil
	case Get:
		return b.Verbs[Get] != nil || b.ReadsByList()
	}
	return b.Verbs[verb] != nil
}

// Method returns the method behind a verb, or an *UnsupportedError.
func (b *Binding) Method(verb Verb) (*Method, error) {
	if m := b.Verbs[verb]; m != nil {
		return m, nil
	}
	if verb == GetPolicy || verb == SetPolicy {
		verb = IAM
	}
	return nil, &UnsupportedError{Type: b.TypeName, Verb: verb}
}

// MethodByID returns any method of the type's API, or nil.
func (b *Binding) MethodByID(id string) *Method {
	if described := b.API.Method(id); described != nil {
		return b.Bind(described)
	}
	return nil
}

// FindMethod looks in the type's collection by name, and then in the whole API by id. It may return nil.
func (b *Binding) FindMethod(nameOrID string) *discovery.Method {
	return cmp.Or(b.Collection.Methods[nameOrID], b.API.Method(nameOrID))
}

// ReadsByList reports whether one resource can be read only by finding it in a list.
func (b *Binding) ReadsByList() bool { return b.Verbs[Get] == nil && b.Verbs[List] != nil }

// ListMethod returns nil if the type has no list.
func (b *Binding) ListMethod(location string) *Method {
	if b.Verbs[List] != nil && location == address.AllLocations {
		return cmp.Or(b.aggregatedList(), b.Verbs[List])
	}
	return b.Verbs[List]
}

// aggregatedList returns the method that lists the type's resources in all zones and regions at once, or nil.
// A regional collection may have it in its zonal or global twin.
func (b *Binding) aggregatedList() *Method {
	for _, collection := range append([]*discovery.Collection{b.Collection}, b.API.Collections()...) {
		m := collection.Methods["aggregatedList"]
		if m != nil && strings.HasSuffix(address.FlatPath(m), "/aggregated/"+b.Address.Collection) {
			return b.Bind(m)
		}
	}
	return nil
}

// Batch returns nil unless the type's resources can be listed, and changed in batches.
func (b *Binding) Batch() *definition.Batch {
	if definition.OrZero(b.Rules.Batch).Method == "" || !b.Can(List) {
		return nil
	}
	return b.Rules.Batch
}

// CreatesAsAction reports whether the type is an action that calls its collection's create.
func (b *Binding) CreatesAsAction() bool { return b.Action != nil && b.Action == b.Verbs[Create] }

// Primary is the method that the type's properties are written for.
func (b *Binding) Primary() *Method { return cmp.Or(b.Action, b.Verbs[Create], b.Verbs[Update]) }

// TakesResource reports whether the type's properties are a resource's fields, rather than a request's.
func (b *Binding) TakesResource() bool { return b.Action == nil || b.CreatesAsAction() }

// BodySchema is the schema that the type's properties follow.
func (b *Binding) BodySchema() *discovery.Field {
	if !b.TakesResource() {
		return b.Action.RequestSchema
	}
	return b.Resource
}

// Unwrapped lifts the resource's fields to the top, for properties that are written as a wrapped request.
func (b *Binding) Unwrapped(properties map[string]any) map[string]any {
	if m := b.Primary(); m != nil && b.TakesResource() {
		return m.Unwrap(properties)
	}
	return properties
}

// IsWritable reports whether the resource has a top-level field that is not output-only.
func (b *Binding) IsWritable(name string) bool {
	return b.Resource.Has(name) && !definition.Listed(b.Rules.OutputOnly, name, b.Resource.Child(name).OutputOnly())
}

// NameIsID reports whether a `name` property can mean the resource, and not a display name.
func (b *Binding) NameIsID() bool {
	if !b.TakesResource() {
		return !b.Action.RequestSchema.Has("name")
	}
	return b.Kind != Grant && (b.Naming.FullName || b.Naming.Field == "name" || !b.IsWritable("name"))
}

// IsVirtual reports whether a property is one of the provider's virtualProperties.
func (b *Binding) IsVirtual(name string) bool {
	for _, schema := range b.Rules.Virtual {
		if slices.Contains(schema.PropertyNames(), name) {
			return true
		}
	}
	return false
}

// IsSetting reports whether a path leads to one of Settings.
func (b *Binding) IsSetting(path document.Path) bool {
	return len(path) > 0 && slices.Contains(b.Settings, path[0].Key)
}

// Missing says how to give a slot's value.
func (b *Binding) Missing(s *address.Slot) error {
	switch {
	case s.Key == address.LocationKey:
		return fault.Invalid("%s needs a location: give the property %q, or ?location= in a URL", b.TypeName, cmp.Or(s.Sources...))
	case s.Key == address.ProjectKey:
		return fault.Invalid("%s needs a project", b.TypeName)
	case s.Key == address.IDKey && len(s.Sources) > 0 && b.Kind != Resource:
		return fault.Invalid("%s needs the property %q, to name its target", b.TypeName, s.Sources[0])
	case s.Key == address.IDKey:
		return fault.Invalid("%s needs a name: its resources are named %s", b.TypeName, b.Address.Template)
	case len(s.Sources) > 0 && b.Address.Slot(address.IDKey) != nil && !slices.Contains(b.Address.ParentSlots(), s):
		return fault.Invalid("%s needs its %s: give the property %q, or the whole id in a URL; its resources are named %s",
			b.TypeName, address.Singular(s.Key), s.Sources[len(s.Sources)-1], b.Address.Template)
	}
	return fault.Invalid("%s needs its %s: give `parent` (?parent= in a URL) or the property %q; its resources are named %s",
		b.TypeName, address.Singular(s.Key), cmp.Or(append(slices.Clone(s.Sources), "parent")[max(0, len(s.Sources)-1):]...), b.Address.Template)
}
