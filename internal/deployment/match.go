package deployment

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

func (s *session) setKey(ctx context.Context, c *change) {
	id := c.resource.Identity
	if c.kind == actionKind {
		c.key = "action:" + c.Resource
		return
	}
	c.family = s.canonical(ctx, id).Family()
	if !id.Known() {
		return
	}
	c.key, c.FullName = s.canonical(ctx, id).Key(), id.String()
	switch {
	case c.kind == switchKind:
		c.key = "switch:" + c.key
	case c.kind == grantKind && c.unknown:
		c.key = ""
	case c.kind == grantKind:
		c.key = s.claimKey(ctx, id, c.grants.wanted[0])
	}
}

// match finds the node's record. Identity decides, so that a new name or type is only a move.
func (s *session) match(ctx context.Context, c *change) error {
	n := c.node
	if n.retried != nil {
		c.record = n.retried.record
	} else {
		if err := s.declareOnce(c); err != nil {
			return err
		}
		c.record = s.takeRecord(ctx, c)
	}
	r := c.record
	if r == nil {
		return nil
	}
	if (c.key == "" || c.key == r.Asked) && r.Identity.Known() {
		c.resource.Identity, c.key, c.family, c.FullName = r.Identity, r.Key, r.Family, r.Identity.String()
	}
	if r.Name != n.Name {
		c.MovedFrom = r.Name
	}
	if r.Name != n.Name || r.Type != n.typeName {
		c.Action = Move
	}
	c.resource.Applied, c.found = r.Applied, slices.Clone(r.Found)
	c.acquired = r.Acquired && s.policy.Create != AcquireOnly
	return r.unsettled
}

// takeRecord tries each way in which a record can be the node's, the surest first.
func (s *session) takeRecord(ctx context.Context, c *change) (r *record) {
	n, l := c.node, s.ledger
	try := func(candidates []*record, fits func(*record) bool) {
		if r == nil {
			r = l.take(n, candidates, func(r *record) bool { return r.Kind == c.kind && fits(r) })
		}
	}
	always := func(*record) bool { return true }
	unnamed := func(r *record) bool { return s.byName[r.Name] == nil }
	renamed := func(r *record) bool { return unnamed(r) && r.Exists && sameBody(r.Applied, c.desired) }
	switch {
	case c.isSole() && len(c.members) > 0:
		// A bundle is known by its name in the config, so only an unchanged body shows a rename.
		try(l.byKey[c.key], always)
		try(l.byFamily[c.family], renamed)
	case c.isSole():
		try(l.byKey[c.key], always)
		try(l.byFamily[c.family], func(r *record) bool { return r.Asked == c.key })
		if r == nil && c.kind == resourceKind {
			r = s.takeRespelt(ctx, c)
		}
	case c.kind == actionKind:
		// A new name runs an action again, but is no reason to run one that waits for its removal.
		try(l.byName[n.Name], always)
		if slices.Contains(n.runtimePolicy, runOnDelete) {
			try(l.byFamily[c.family], func(r *record) bool {
				return unnamed(r) && r.Intent == nil && r.Type == c.Type &&
					slices.Equal(r.RuntimePolicy, n.runtimePolicy) && sameBody(r.Properties, c.properties)
			})
		}
	case c.key != "":
		// Several resources may ask for one grant or service, each with a record of its own.
		try(l.byName[n.Name], func(r *record) bool { return r.Key == c.key })
		try(l.byKey[c.key], unnamed)
	case c.unknown && !c.followsNewcomer:
		// What it refers to keeps its identity, so it will most likely keep its own.
		try(l.byName[n.Name], always)
	case c.unknown && (c.kind != resourceKind || document.IsUnknown(c.declared.ID)):
		// It takes its identity from something new, so it is new too.
	default:
		// The server makes the id, so only the config's name, or an unchanged body, tells which it is.
		try(l.byName[n.Name], func(r *record) bool { return r.Family == c.family })
		try(l.byFamily[c.family], renamed)
	}
	return r
}

// takeRespelt finds the record that has the same resource under its project's id where the config
// has the number, or the reverse. Taken for another resource, it would be deleted.
func (s *session) takeRespelt(ctx context.Context, c *change) *record {
	candidates := slices.DeleteFunc(slices.Clone(s.ledger.byPlace[placeInProject(c.declared)]), func(r *record) bool {
		return provider.IsNumber(r.Identity.Project) == provider.IsNumber(c.declared.Project)
	})
	if len(candidates) == 0 {
		return nil
	}
	live, err := s.read(ctx, c.resource, nil)
	if err != nil || live == nil {
		return nil
	}
	return s.ledger.take(c.node, candidates, func(r *record) bool { return r.Birthmark == birthmark(live.Body) })
}

// isSole reports whether the change has a key that no other resource of the config may have.
func (c *change) isSole() bool {
	return c.key != "" && (c.kind == resourceKind || c.kind == providerKind)
}

// declareOnce refuses a second declaration of one resource: the two would undo each other.
func (s *session) declareOnce(c *change) error {
	if !c.isSole() {
		return nil
	}
	names := map[string]string{c.key: c.FullName}
	for _, member := range c.members {
		if member.Known() {
			names[member.Key()] = member.String()
		}
	}
	for key, name := range names {
		if other := s.ledger.declare(c.node, key); other != nil {
			return Faults{c.node.fault(CodeConditionNotMet, "", "%s is declared twice: here and as %s", name, other.Name)}
		}
	}
	return nil
}
