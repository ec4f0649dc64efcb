package merge

import (
	"slices"
	"strings"
)

// entry is one element of a list, by its index in each version, or none.
type entry struct{ applied, desired, live int }

// versions are the four versions of a list of objects.
type versions struct {
	applied, observed, desired, live []any
	key                              string
	appliedKeyed                     bool
}

// align tells which elements are the same one. The entries are the desired elements in order, then the removed ones.
// It returns false if the list has to be taken as one value.
func (m *merger) align(n node, v versions) ([]entry, bool) {
	if !allObjects(v.applied) || !allObjects(v.desired) || !allObjects(v.live) {
		return nil, false
	}
	byKey := v.appliedKeyed && keyed(v.desired, v.key)
	if !v.appliedKeyed && len(v.observed) != len(v.applied) {
		return nil, false // the server gave back more or fewer elements than it was sent
	}
	entries := m.pairDeclared(n, v, byKey)

	// Each is looked for as it was last seen, and a new one as it is declared.
	declared, seen := make([]any, len(entries)), make([]any, len(entries))
	for i, e := range entries {
		declared[i], seen[i] = at(v.desired, e.desired), at(v.desired, e.desired)
		if e.applied != none {
			declared[i], seen[i] = v.applied[e.applied], withoutNotes(at(v.observed, e.applied))
		}
	}
	p := newPairing(seen, v.live)
	if byKey {
		m.findKeyed(n, v, p, declared)
	} else if !m.findUnkeyed(n, v, p, entries) {
		return nil, false
	}
	for i := range entries {
		entries[i].live = p.partner[i]
	}
	return entries, true
}

// pairDeclared matches the desired elements with the applied ones.
func (m *merger) pairDeclared(n node, v versions, byKey bool) []entry {
	p := newPairing(v.desired, v.applied)
	if byKey {
		p.byKey(v.key, v.desired)
		p.byKey(n.secondKey(), v.desired)
	} else {
		items := n.items()
		p.byContent(equal)
		p.byKey(v.key, v.desired)
		p.byContent(func(desired, applied any) bool { return m.satisfies(items, applied, desired) })
		p.byKey(n.secondKey(), v.desired)
		if len(p.lonelyRight()) != len(p.lonelyLeft()) {
			p.byContent(func(desired, applied any) bool {
				return keyOf(desired, v.key) == keyOf(applied, v.key) && sameButForNumbers(desired, applied)
			})
		}
		if free := p.lonelyRight(); len(free) == len(p.lonelyLeft()) {
			p.inOrder(free)
		}
		p.inPlace(func(i int) bool { return len(follow(n.ignore, item(i))) > 0 })
	}
	entries := make([]entry, len(v.desired))
	for i, j := range p.partner {
		entries[i] = entry{applied: j, desired: i}
	}
	for _, j := range p.lonelyRight() {
		entries = append(entries, entry{applied: j, desired: none})
	}
	return entries
}

// findKeyed allows for a server that respells keys or leaves them out.
func (m *merger) findKeyed(n node, v versions, p *pairing, declared []any) {
	p.byKey(v.key, declared)
	p.byKey(v.key, p.left)
	p.byContent(func(seen, live any) bool {
		for field := range strings.SplitSeq(v.key, keySeparator) {
			if name := asObject(seen)[field]; name == nil || !m.satisfies(n.items().child(field), name, asObject(live)[field]) {
				return false
			}
		}
		return true
	})
	p.byKey(n.secondKey(), p.left)
	if len(declared) == len(v.live) {
		// Where keys can change, so may that of a sole element, or of any that a failed write touched.
		renamed := n.secondKey() != "" && (len(declared) == 1 || n.unconfirmed != nil)
		p.inPlace(func(int) bool { return renamed })
		p.inPlace(func(i int) bool {
			return keyOf(v.live[i], v.key) == "" && (n.firstContact || n.unconfirmed != nil || p.left[i] != nil && keyOf(p.left[i], v.key) == "")
		})
	}
}

// findUnkeyed goes by content, then by position. It succeeds if all that was there is found,
// and whatever else is there has a key to show that it is another element.
func (m *merger) findUnkeyed(n node, v versions, p *pairing, entries []entry) bool {
	items := n.items()
	p.byContent(func(seen, live any) bool { return seen != nil && m.satisfies(items, seen, live) })
	if n.isSet() {
		p.byContent(sameButForCase)
		return true
	}
	p.byKey(v.key, p.left)
	p.byKey(n.secondKey(), p.left)
	nameless := func(j int) bool { return keyOf(v.live[j], v.key) == "" }
	missing := slices.DeleteFunc(p.lonelyLeft(), func(i int) bool { return entries[i].applied == none && len(v.applied) > 0 })
	slices.SortStableFunc(missing, func(a, b int) int { return entries[a].applied - entries[b].applied })
	free := p.lonelyRight()
	if len(free) > len(missing) && len(missing) > 0 {
		candidates := slices.DeleteFunc(slices.Clone(free), func(j int) bool { return !nameless(j) })
		if len(candidates) >= len(missing) {
			free = candidates
		}
	}
	distinct := n.secondKey() != "" // elements with no key are still things of their own
	if len(free) < len(missing) && !distinct {
		return false
	}
	for k, i := range missing[:min(len(missing), len(free))] {
		if len(free) > len(missing) {
			// Others have added elements. Ours is the one that still has the defaults it was given.
			observed := at(v.observed, entries[i].applied)
			slices.SortStableFunc(free[k:], func(a, b int) int { return sharedDefaults(observed, v.live[b]) - sharedDefaults(observed, v.live[a]) })
		}
		p.join(i, free[k])
	}
	return distinct || !slices.ContainsFunc(p.lonelyRight(), nameless)
}
