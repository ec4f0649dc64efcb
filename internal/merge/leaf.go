package merge

// leaf decides a node that is one value: a scalar, or a list whose elements cannot be told apart.
func (m *merger) leaf(n node) outcome {
	if n.desired == nil {
		return m.removedLeaf(n)
	}
	var out outcome
	if wanted := graft(n.desired, n.applied, n.ignore); !equal(wanted, n.desired) {
		m.heldBack = append(m.heldBack, m.change(n, Template))
		n.desired, out.held, out.applied = wanted, true, wanted
	}
	written := graft(n.desired, n.live, n.ignore)
	switch {
	case n.uncertain() || !m.unedited(n):
		n.desired, out.body = written, written
		if m.hasAlready(n) {
			m.carry(n)
		} else {
			m.write(n, Template)
		}
	case m.undrifted(n):
		out.body = written
		if len(n.ignore) == 0 {
			m.carry(n)
		}
	default:
		drift := m.drifted(n, written)
		out.body, out.memo = drift.body, drift.memo
	}
	return out
}

func (m *merger) removedLeaf(n node) outcome {
	if n.applied == nil && !n.doubted {
		return outcome{body: n.live}
	}
	present := n.live != nil && (!isList(n.live) || !isZero(n.live))
	if present || n.hidden() && !n.immutable() {
		m.write(n, Template)
	}
	return outcome{spare: true}
}

func (m *merger) unedited(n node) bool {
	return equal(n.applied, n.desired) || n.unordered() && isList(n.applied) && m.alike(n.field, n.applied, n.desired)
}

// hasAlready reports whether a new declaration needs no write. In doubt it says no: a write too many is
// harmless, except where it would mean a replacement.
func (m *merger) hasAlready(n node) bool {
	lenient := n.firstContact && !n.doubted || n.immutable()
	switch {
	case n.hidden() && n.live == nil:
		return n.firstContact && !n.doubted && (n.immutable() || n.restated() || n.inList || isZero(n.desired))
	case n.live == nil && n.applied != nil && n.observed == nil && !isZero(n.applied):
		return false // the server hides it, and may hold the old value still
	case n.live == nil && !isList(n.desired) && !lenient:
		return false // an unset field need not mean false or 0
	case lenient && recased(n.field, n.desired, n.live):
		return true
	case dropsProject(n.applied, n.desired):
		return equal(n.desired, n.live) || m.project.same(spell(n.desired), spell(n.live))
	case !isList(n.desired) || !isList(n.live) || n.firstContact && !n.doubted:
		return m.satisfies(n.field, n.desired, n.live)
	}
	desired, live := asList(n.desired), asList(n.live)
	// What live has beyond the declaration may be a field that the user has just taken out.
	leftovers := (n.applied != nil || n.doubted) && isObject(at(live, 0)) && !m.satisfies(n.field, live, desired)
	return !leftovers && m.listSatisfies(n.field, desired, live, !n.unordered())
}

// dropsProject reports whether a link no longer names its project, and so may now mean another.
func dropsProject(applied, desired any) bool {
	before, _ := applied.(string)
	now, ok := desired.(string)
	return ok && resourceName(before) != "" && resourceName(now) == ""
}

func (m *merger) undrifted(n node) bool {
	live := graft(m.view(n.applied, withoutOutput(n.field, n.live)), n.observed, n.ignore)
	return n.hidden() || m.alike(n.field, n.observed, live) || m.satisfies(n.field, graft(n.desired, n.live, n.ignore), n.live)
}

// carry names a declared value that the server does not show, so that a write under a mask sends it too.
// One in a list goes along whenever the list is written.
func (m *merger) carry(n node) {
	if n.inList || n.immutable() || recased(n.field, n.desired, n.live) || !equal(m.view(n.desired, n.live), n.live) {
		return
	}
	if n.hidden() && !isZero(n.desired) || !m.satisfies(n.field, n.desired, n.live) {
		m.paths = append(m.paths, n.trail.path())
	}
}
