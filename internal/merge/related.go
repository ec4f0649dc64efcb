package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// dropAlternatives clears, in a block's body, the undeclared fields that no server takes together with a declared one.
// changed reports whether the merge has changed the declared one.
func (m *merger) dropAlternatives(n node, body map[string]any, key string, changed bool) {
	chosen := n.child(key)
	if n.schema == nil || chosen.desired == nil || body[key] == nil || !changed && !chosen.hidden() {
		return
	}
	rivals := slices.DeleteFunc(slices.Clone(n.schema.Alternatives(key)), func(rival string) bool {
		return asObject(n.live)[rival] == nil || asObject(n.applied)[rival] != nil || asObject(n.desired)[rival] != nil
	})
	if len(rivals) > 0 && n.defaulted && !chosen.hidden() {
		rivals = keysOf(nil, n.live) // the rest of the server's default was made for the alternative that goes
	}
	for _, rival := range rivals {
		c := n.child(rival)
		if c.desired != nil || c.unconfirmed != nil || len(c.ignore) > 0 || c.outputOnly() || body[rival] == nil {
			continue
		}
		// A hidden field's alternative is how the server shows it, as a deadline shows a time to live.
		if delete(body, rival); !chosen.hidden() {
			m.write(c, m.changes[len(m.changes)-1].Reason)
		}
	}
}

// derivedDefault is an undeclared field that the server has worked out from others, in the body that holds it.
type derivedDefault struct {
	node
	body map[string]any
}

func (m *merger) noteDerived(n node, body map[string]any) {
	if n.schema == nil || n.desired == nil {
		return
	}
	for _, key := range keysOf(nil, body) {
		if len(n.schema.DerivedFrom(key)) == 0 {
			continue
		}
		if c := n.child(key); c.defaulted && c.desired == nil && len(c.ignore) == 0 {
			m.derived = append(m.derived, derivedDefault{c, body})
		}
	}
}

// dropDerived leaves out each default whose source changes, so that the server works it out again.
func (m *merger) dropDerived(schema Schema) {
	for _, stale := range m.derived {
		sources := schema.DerivedFrom(stale.name)
		at := slices.IndexFunc(m.changes, func(c Change) bool { return slices.ContainsFunc(sources, c.concerns) })
		if at < 0 {
			continue
		}
		delete(stale.body, stale.name)
		if stale.inList {
			// The list is written whole, so this needs no change of its own.
			m.paths = append(m.paths, stale.trail.path())
			m.changes[at].touches = append(m.changes[at].touches, stale.trail.address())
		} else {
			m.write(stale.node, m.changes[at].Reason)
		}
	}
}

// concerns reports whether the change is to a field of that name, or adds or removes a block that has one.
func (c Change) concerns(name string) bool {
	return slices.Contains(c.Path, document.Step{Key: name}) || asObject(c.To)[name] != nil || asObject(c.From)[name] != nil
}
