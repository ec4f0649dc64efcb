package deployment

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// grantChanges is what a node needs of one IAM policy.
type grantChanges struct {
	wanted []crud.Binding
	// add is claimed, and written where it is missing.
	add           []crud.Binding
	fields, drift []Field
}

// readAccessControl fills in the wanted bindings.
func (c *change) readAccessControl() Faults {
	n := c.node
	for _, key := range slices.Sorted(maps.Keys(c.accessControl)) {
		if key != "gcpIamPolicy" {
			return Faults{n.fault(CodeConditionNotMet, "accessControl."+key, "unknown key; the only one is gcpIamPolicy")}
		}
	}
	policy, isObject := c.accessControl["gcpIamPolicy"].(map[string]any)
	bindings, err := crud.ParseBindings(policy["bindings"])
	switch {
	case c.unknown && mentions(c.accessControl, referencePrefix) && (err != nil || !isObject):
		c.grants.wanted = nil // a whole list or policy is still to come
	case c.accessControl["gcpIamPolicy"] != nil && !isObject:
		return Faults{n.fault(CodeConditionNotMet, "accessControl.gcpIamPolicy", "must be a mapping with bindings")}
	case err != nil:
		return Faults{n.fault(CodeConditionNotMet, "accessControl.gcpIamPolicy.bindings", "%v", err)}
	case len(bindings) > 0 && (c.kind != resourceKind || !c.typ.Can(provider.IAM)):
		return Faults{n.fault(CodeNoAccessControl, "accessControl", "%s has no IAM policy", c.Type)}
	default:
		c.grants.wanted = bindings
	}
	for key := range policy {
		if hint := document.Suggest(key, []string{"bindings"}); key != "bindings" && hint != "" {
			return Faults{n.fault(CodeConditionNotMet, "accessControl.gcpIamPolicy."+key, "unknown key%s", hint)}
		}
	}
	return nil
}

func (s *session) claimKey(ctx context.Context, policyOf provider.Identity, b crud.Binding) string {
	return "grant:" + s.canonical(ctx, policyOf).Key() + " " + b.Key()
}

func grantField(b crud.Binding, granted bool, reason Reason) Field {
	field := Field{Path: document.Path{}.Field("accessControl").Field(b.Role).String(), Reason: reason}
	member := b.Member
	if b.Condition != nil {
		member += " if " + b.Condition.Expression
	}
	if granted {
		field.To, field.Unknown = member, strings.Contains(member, referencePrefix)
	} else {
		field.From = member
	}
	return field
}

// addAll plans every wanted binding, for a policy that does not exist yet.
func (g *grantChanges) addAll() {
	g.add, g.drift, g.fields = g.wanted, nil, nil
	for _, b := range g.wanted {
		g.fields = append(g.fields, grantField(b, true, ByTemplate))
	}
}

// assessGrant plans a resource that is itself one binding.
func (s *session) assessGrant(ctx context.Context, c *change) error {
	if c.unknown || !c.resource.Identity.Known() {
		c.grants.addAll()
	} else if err := s.planGrants(ctx, c); err != nil {
		return err
	}
	if c.record == nil || len(c.grants.add) > 0 && !c.unknown {
		c.Action = Create
	} else if len(c.grants.add) > 0 {
		c.Action = Update
	}
	return nil
}

// planGrants compares the wanted bindings, the claimed ones and the policy.
func (s *session) planGrants(ctx context.Context, c *change) error {
	g, held := &c.grants, map[string]grant{}
	if c.record != nil {
		for _, claimed := range c.record.Grants {
			held[claimed.Binding.Key()] = claimed
		}
	}
	if len(g.wanted)+len(held) == 0 {
		return nil
	}
	policy, err := s.readPolicy(ctx, c.resource)
	if c.kind == grantKind && (err == nil && policy == nil || unreadable(err) && c.record == nil) {
		g.addAll() // a dependency may be about to make the policy's resource
		return nil
	} else if err != nil {
		return s.withWayOut(err, c.record)
	}
	if policy == nil {
		policy = &crud.Policy{}
	}
	for _, b := range g.wanted {
		claimed, isHeld := held[b.Key()]
		delete(held, b.Key())
		s.planGrant(c, b, claimed, isHeld, policy)
	}
	for _, key := range slices.Sorted(maps.Keys(held)) {
		if c.unknown && !c.followsNewcomer || c.supplanted || !policy.Has(held[key].Binding) {
			continue
		}
		claims, err := s.store.Claims(ctx, held[key].Key)
		if err != nil {
			return err
		}
		if goesWith(claims, c.record.ID) {
			g.fields = append(g.fields, grantField(held[key].Binding, false, ByTemplate))
		}
	}
	if len(g.fields) > 0 && (c.Action == "" || c.Action == Move) {
		c.Action = Update
	}
	return nil
}

func (s *session) planGrant(c *change, b crud.Binding, claimed grant, isHeld bool, policy *crud.Policy) {
	g := &c.grants
	// An account that is made again inherits nothing, and the policy may have been read before that.
	remade := (c.kind == grantKind || strings.HasPrefix(b.Member, "serviceAccount:")) && c.node.followsARemake()
	reason := ByTemplate
	switch {
	case isHeld && remade, isHeld && !policy.Has(b) && len(policy.DeletedTwins(b)) > 0:
		reason = ByDependency
	case policy.Has(b):
		if !claimed.Confirmed {
			g.add = append(g.add, b)
		}
		return
	case !claimed.Confirmed:
	case s.policy.FixDrift || c.kind == grantKind:
		reason = ByDrift
	default:
		g.drift = append(g.drift, grantField(b, true, ByDrift))
		return
	}
	g.add, g.fields = append(g.add, b), append(g.fields, grantField(b, true, reason))
}
