// Package locate works out which resource is meant, from what a caller says of it or from what an API answers.
package locate

import (
	"cmp"
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// A Locator reads identities out of a type's properties.
type Locator struct{ bound *binding.Binding }

// New returns the locator of a type.
func New(bound *binding.Binding) Locator { return Locator{bound: bound} }

// Locate works out a subject's identity. The first to speak decides each part: the user's own mappings, a
// full name among the properties, the parent, a property for that part, and last the subject's defaults.
func (l Locator) Locate(ctx context.Context, s address.Subject, purpose address.Purpose) (address.Identity, error) {
	if s.Identity.Known() && purpose != address.ForList {
		return s.Identity, nil
	}
	v := l.defaults(s, purpose)
	if err := l.readProperties(s, v); err != nil {
		return address.Identity{}, err
	}
	if purpose == address.ForList {
		s.Name = "any" // the mappings that name one resource also say where the rest are
	}
	if err := l.readMappings(ctx, s, v); err != nil {
		return address.Identity{}, err
	}
	if purpose == address.ForList {
		delete(v, address.IDKey)
	}
	if err := l.applyExpressions(ctx, s, v); err != nil {
		return address.Identity{}, err
	}
	return l.bound.Address.IdentityOf(v), l.checkValues(v, purpose)
}

func (l Locator) defaults(s address.Subject, purpose address.Purpose) address.Values {
	v := address.Values{}
	for _, slot := range l.bound.Address.Slots {
		switch slot.Key {
		case address.ProjectKey, address.ParentIDKey:
			v[slot.Key] = s.Project
		case address.ParentTypeKey:
			v[slot.Key] = address.ProjectsKind
		case address.LocationKey:
			v[slot.Key] = s.Location
		case address.IDKey:
			if l.namedBySubject(s, purpose) {
				v[slot.Key] = s.Name
			} else if slot.Kind == address.ProjectsKind && !l.bound.TakesResource() && !l.bound.Action.Deletes() {
				v[slot.Key] = s.Project
			}
		}
	}
	return v
}

// namedBySubject reports whether the subject's name is the id. In a deployment it is only a label for what
// the server names, and never the target of a grant or of an action that deletes.
func (l Locator) namedBySubject(s address.Subject, purpose address.Purpose) bool {
	creates := purpose == address.ForCreate && l.bound.Action == nil || l.bound.CreatesAsAction()
	switch {
	case l.bound.Kind == binding.Grant:
		return false
	case creates:
		return !l.bound.Naming.Server
	case s.Deployment == "":
		return true
	case l.bound.Action != nil:
		return !l.bound.Action.Deletes() && l.bound.Address.Slot(address.IDKey).Kind != address.ProjectsKind
	}
	return !l.bound.Naming.Server
}

// applyExpressions lets a provider file have the last word on the location and the id.
func (l Locator) applyExpressions(ctx context.Context, s address.Subject, v address.Values) error {
	if l.bound.Rules.LocationExpr == nil && l.bound.Rules.IDExpr == nil {
		return nil
	}
	expressions := map[string]*mapping.Expression{address.LocationKey: l.bound.Rules.LocationExpr, address.IDKey: l.bound.Rules.IDExpr}
	for _, key := range []string{address.LocationKey, address.IDKey} {
		if value.IsPlaceholder(v[key]) {
			continue
		}
		result, err := rules.Evaluate(ctx, expressions[key], address.MappingInput(s, v, nil))
		if err != nil {
			return fault.Invalid("the %s of a resource of %s: %v", key, l.bound.TypeName, err)
		}
		v[key] = cmp.Or(tree.ScalarText(result), v[key])
	}
	return nil
}

func (l Locator) checkValues(v address.Values, purpose address.Purpose) error {
	above := l.bound.Address.ParentSlots()
	for _, s := range l.bound.Address.Slots {
		optional := s.Optional || l.bound.Action != nil ||
			purpose == address.ForList && s.Key != address.LocationKey && !slices.Contains(above, s) ||
			purpose == address.ForCreate && s.Key == address.IDKey && l.bound.Naming.Server && l.bound.Kind != binding.Grant ||
			purpose == address.ForList && l.bound.Verbs[binding.List] != nil && !l.bound.Verbs[binding.List].Needs(s.Key)
		if v[s.Key] == "" && !optional {
			return l.bound.Missing(s)
		}
		if err := l.bound.Address.CheckValue(s, v[s.Key], purpose); err != nil {
			return err
		}
	}
	return nil
}
