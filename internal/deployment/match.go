package deployment

import "context"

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
func (s *session) match(c *change) error {
	n, l := c.node, s.ledger
	sameKind := func(r *record) bool { return r.Kind == c.kind }
	unnamed := func(r *record) bool { return sameKind(r) && s.byName[r.Name] == nil }
	renamed := func(r *record) bool { return unnamed(r) && r.Exists && sameBody(r.Applied, c.desired) }
	switch {
	case n.retried != nil:
		c.record = n.retried.record
	case c.key != "" && (c.kind == resourceKind || c.kind == providerKind):
		if err := s.declareOnce(c); err != nil {
			return err
		}
		// A bundle is known by its name in the config, so only an unchanged body shows a rename.
		if c.record = l.take(n, l.byKey[c.key], sameKind); c.record == nil && len(c.members) > 0 {
			c.record = l.take(n, l.byFamily[c.family], renamed)
		} else if c.record == nil {
			c.record = l.take(n, l.byFamily[c.family], func(r *record) bool { return r.Asked == c.key })
		}
	case c.key != "":
		// Several resources may ask for one grant or service, each with a record of its own.
		if c.record = l.take(n, l.byName[n.Name], func(r *record) bool { return r.Key == c.key }); c.record == nil {
			c.record = l.take(n, l.byKey[c.key], unnamed)
		}
	case c.unknown && !c.followsNewcomer:
		// What it refers to keeps its identity, so it will most likely keep its own.
		c.record = l.take(n, l.byName[n.Name], sameKind)
	default:
		// The server makes the id, so only the config's name, or an unchanged body, tells which it is.
		if c.record = l.take(n, l.byName[n.Name], func(r *record) bool { return sameKind(r) && r.Family == c.family }); c.record == nil {
			c.record = l.take(n, l.byFamily[c.family], renamed)
		}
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
	c.resource.Applied = r.Applied
	c.acquired = r.Acquired && s.policy.Create != AcquireOnly
	return r.unsettled
}

// declareOnce refuses a second declaration of one resource: the two would undo each other.
func (s *session) declareOnce(c *change) error {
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
