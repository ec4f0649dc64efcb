package merge

import (
	"slices"
)

// object merges each key that is or was declared. The others stay as they are.
func (m *merger) object(n node) outcome {
	body := cloneObject(n.live)
	notes := &memo{fields: map[string]*memo{}, defaults: defaultsOf(n.observed), defaulted: n.defaulted || n.addedInDoubt()}
	out := outcome{body: body, memo: notes, spare: true}
	keys := keysOf(n.unconfirmed.keys(), n.applied, n.desired)
	var changed []string
	for _, key := range keys {
		child, changes := n.child(key), len(m.changes)
		merged := m.value(child)
		put(body, key, merged.body)
		if len(m.changes) > changes {
			changed = append(changed, key)
		}
		if merged.memo != nil {
			notes.fields[key] = merged.memo
		}
		if merged.held {
			if !out.held {
				out.held, out.applied = true, cloneObject(n.desired)
			}
			put(asObject(out.applied), key, merged.applied)
		}
		out.spare = out.spare && !merged.held && (merged.body == nil || merged.spare || child.outputOnly())
	}
	m.dropAddedFields(n, body, keys)
	if n.desired == nil {
		for key := range body {
			if _, declared := slices.BinarySearch(keys, key); !declared && !n.child(key).isServers() {
				out.spare = false
			}
		}
	}
	if n.hasUndeclared() {
		for _, key := range keys {
			m.dropAlternatives(n, body, key, slices.Contains(changed, key))
		}
		m.noteDerived(n, body)
	}
	notes.sent = body
	return out
}

// hasUndeclared reports whether a live object has a field that is not desired.
func (n node) hasUndeclared() bool {
	for key := range asObject(n.live) {
		if asObject(n.desired)[key] == nil {
			return true
		}
	}
	return false
}

// isServers reports whether an undeclared field can go with the block around it.
func (n node) isServers() bool {
	if anchors(n.name) && !n.inMap || len(n.ignore) > 0 {
		return false
	}
	return n.defaulted || n.outputOnly() || n.isTime() || !n.inMap && isZero(n.live) && !isObject(n.live)
}

// addedInDoubt reports whether a failed write brought the block into being.
func (n node) addedInDoubt() bool {
	return n.applied == nil && n.unconfirmed != nil && n.unconfirmed.whole && !n.isMap()
}

func (m *merger) declaredObject(n node) outcome {
	changes, paths := len(m.changes), len(m.paths)
	out := m.object(n)
	if len(m.changes) > changes {
		if n.applied == nil && n.isBlock() && (n.live == nil || n.defaulted) {
			m.changes[changes].touches = append(m.changes[changes].touches, n.trail.address())
			m.dropRivals(n, asObject(out.body))
		}
		return out
	}
	switch {
	case n.defaulted && n.isBlock() && !n.immutable() && len(n.ignore) == 0 && len(keysOf(nil, n.desired)) == 0 && !isZero(withoutOutput(n.field, n.live)):
		// As in a create, {} displaces the server's default: an empty expiration policy means "never".
		m.write(n, Template)
		m.changes[changes].readBack = meansNothing
		return outcome{body: n.desired}
	case n.live != nil:
	case !n.isMap() && len(keysOf(nil, n.desired)) == 0 && !out.held:
		return m.emptyBlock(n)
	case n.observed != nil && !n.isMap() && !n.uncertain():
		// Someone removed the block: its hidden fields must not bring a part of it back.
		out.body, out.memo.removed, m.paths = nil, true, m.paths[:paths]
	case len(asObject(out.body)) == 0:
		out.body = nil
	}
	return out
}

// dropRivals clears the sub-blocks of a server's default when the user first declares another beside them.
// They are as a rule alternatives, such as two kinds of probe, which no schema says and no server takes together.
func (m *merger) dropRivals(n node, body map[string]any) {
	isBlock := func(c node, v any) bool { return isObject(v) && !c.isMap() && !c.outputOnly() }
	if !slices.ContainsFunc(keysOf(nil, n.desired), func(key string) bool {
		c := n.child(key)
		return c.live == nil && isBlock(c, c.desired)
	}) {
		return
	}
	for _, key := range keysOf(nil, n.live) {
		if c := n.child(key); c.desired == nil && isBlock(c, body[key]) && len(c.ignore) == 0 && !c.immutable() {
			m.record(m.change(c, Template))
			delete(body, key)
		}
	}
}

// emptyBlock decides a declared {} that live lacks. Being there is its whole meaning.
func (m *merger) emptyBlock(n node) outcome {
	switch {
	case n.firstContact && !n.doubted && (n.schema == nil || n.immutable() || n.hidden()):
	case n.uncertain() || n.applied == nil:
		m.write(n, Template)
	case n.observed != nil:
		return m.drifted(n, n.desired)
	}
	return outcome{body: n.desired}
}

// removedObject clears what was declared. A block then goes whole, unless someone else has a field in it.
func (m *merger) removedObject(n node) outcome {
	changes, paths := len(m.changes), len(m.paths)
	out := m.object(n)
	empty := len(asObject(out.body)) == 0
	switch {
	case n.live == nil || n.isMap() && empty:
		out.body = nil
	case out.spare && !n.isMap():
		if len(m.changes) == changes {
			if n.applied == nil && !n.doubted {
				return outcome{body: n.live, spare: true}
			}
			m.write(n, Template)
			m.changes[changes].readBack = meansNothing
		}
		out.body, m.paths = nil, append(m.paths[:paths], n.trail.path())
	}
	return out
}
