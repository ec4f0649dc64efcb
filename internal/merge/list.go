package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// shapeStep stands, among unconfirmed paths, for the order and number of a list's elements.
func shapeStep() document.Step { return document.Step{Key: "#shape"} }

func keyStep(key, name string) document.Step { return document.Step{Key: key + "=" + name} }

func versionsOf(n node) versions {
	// A key that the server makes, such as a network interface's name, says nothing of a declared element.
	appliedKeyed := keyed(asList(n.applied), n.listKey()) && !n.items().child(n.listKey()).outputOnly()
	return versions{asList(n.applied), asList(n.observed), asList(n.desired), asList(n.live), n.listKey(), appliedKeyed}
}

// list merges a list of objects element by element where it can, and any other list as one value.
func (m *merger) list(n node) outcome {
	v := versionsOf(n)
	// The server's default, such as one port, makes way for the first declared list, as it would in a create.
	displaced := n.defaulted && n.desired != nil && !m.satisfies(n.field, n.desired, n.live)
	onlyEmpty := len(v.applied)+len(v.desired) == 0 && (n.unconfirmed == nil || n.unconfirmed.whole)
	if !displaced && !onlyEmpty && !lostTrack(n, v) {
		if entries, ok := m.align(n, v); ok {
			entries = append(entries, unconfirmedEntries(n, v, entries)...)
			return m.elements(n, v, append(entries, addedEntries(n, v, entries)...))
		}
	}
	if len(v.applied) == 0 && n.applied != nil && n.desired == nil && n.unconfirmed == nil {
		return outcome{body: m.withoutAdditions(n)} // no element was ever declared
	}
	n.doubted = n.doubted || n.unconfirmed != nil
	return m.leaf(n)
}

// lostTrack reports whether a failed write may have left elements that nothing tells from other people's.
func lostTrack(n node, v versions) bool {
	if n.unconfirmed == nil || n.isSet() && len(v.applied)+len(v.desired) > 0 {
		return false
	}
	if keyed(v.live, v.key) {
		return n.unconfirmed.whole && (len(v.desired) == 0 || !keyed(v.desired, v.key))
	}
	addedNameless := false
	for step := range n.unconfirmed.children {
		addedNameless = addedNameless || step.Kind == document.Item && step.Index >= len(v.applied)
	}
	return n.unconfirmed.whole || addedNameless || slices.ContainsFunc(v.applied, func(element any) bool {
		return n.unconfirmed.child(keyStep(v.key, keyOf(element, v.key))).child(document.Step{Key: v.key}) != nil
	})
}

// unconfirmedEntries are the live elements that only a failed write declared.
func unconfirmedEntries(n node, v versions, entries []entry) []entry {
	if n.unconfirmed == nil {
		return nil
	}
	var more []entry
	for _, j := range othersOf(v, entries) {
		if n.unconfirmed.child(keyStep(v.key, keyOf(v.live[j], v.key))) != nil {
			more = append(more, entry{none, none, j})
		}
	}
	return more
}

// othersOf returns the indexes of the live elements that no entry stands for.
func othersOf(v versions, entries []entry) []int {
	ours := make([]bool, len(v.live))
	for _, e := range entries {
		if e.live != none {
			ours[e.live] = true
		}
	}
	return indexesWhere(len(ours), func(j int) bool { return !ours[j] })
}

// address names an element in a way that outlasts failed writes, which leave the applied list as it is.
func (v versions) address(e entry, unconfirmed *tree) document.Step {
	liveKey := keyStep(v.key, keyOf(at(v.live, e.live), v.key))
	switch {
	case unconfirmed.child(liveKey) != nil, e.applied == none && e.desired == none:
		return liveKey
	case e.applied != none && v.appliedKeyed:
		return keyStep(v.key, keyOf(v.applied[e.applied], v.key))
	case e.applied != none:
		return item(e.applied)
	case keyOf(v.desired[e.desired], v.key) != "":
		return keyStep(v.key, keyOf(v.desired[e.desired], v.key))
	}
	return item(len(v.applied) + e.desired)
}

func (n node) elementAt(v versions, e entry) node {
	index := e.desired
	if index == none {
		index = e.applied
	}
	if index == none {
		index = e.live
	}
	c := n.descend(n.items(), item(index), v.address(e, n.unconfirmed))
	if e.desired == none && index < len(v.desired) {
		// A rule with this index means the element that has it now.
		c.ignore = follow(n.ignore, item(none))
		c.exact = follow(n.exact, item(none))
	}
	c.applied, c.observed, c.desired, c.live = at(v.applied, e.applied), at(v.observed, e.applied), at(v.desired, e.desired), at(v.live, e.live)
	c.element, c.defaulted = true, n.defaulted
	c.amongOthers = len(v.desired) > 0
	if c.unconfirmed != nil && e.applied != none && !v.appliedKeyed && c.trail.stable.Kind == document.Field {
		c.doubted = true // a failed write has put this element in place of the applied one
	}
	return c
}

func (m *merger) elements(n node, v versions, entries []entry) outcome {
	changes := len(m.changes)
	merged := make([]outcome, len(entries))
	for i, e := range entries {
		before := len(m.changes)
		merged[i] = m.value(n.elementAt(v, e))
		if len(m.changes) > before && (e.live == none || e.desired == none) && keyOf(at(v.desired, e.desired), v.key) == "" {
			m.changes[before].touches = append(m.changes[before].touches, append(n.trail.address(), shapeStep()))
		}
	}
	body, places := arrange(v, entries, merged, m.reorders(n, v, entries, merged))
	out := outcome{body: body, memo: &memo{sent: body}}
	applied := []any{}
	for i, e := range entries {
		declared := at(v.desired, e.desired)
		if merged[i].held {
			out.held, declared = true, merged[i].applied
		}
		if declared != nil {
			applied = append(applied, declared)
			out.memo.items = append(out.memo.items, placed{merged[i].memo, places[i]})
		}
	}
	if len(applied) > 0 || n.desired != nil {
		out.applied = applied
	}
	switch {
	case len(body) == 0 && (n.desired == nil || n.live == nil):
		out.body = nil
	case len(body) > 0 && n.desired != nil && len(applied) == 0:
		// The list is declared empty. Other people's elements stay, as drift.
		n.live, n.observed = body, n.desired
		drift := m.drifted(n, n.desired)
		out.body, out.memo = drift.body, drift.memo
	case n.live == nil && len(m.changes) == changes:
		m.carry(n)
	}
	return out
}

// wholeElement decides an element that is no longer declared, or is not there.
func (m *merger) wholeElement(n node) outcome {
	switch {
	case n.desired == nil:
		if n.live != nil || n.hidden() && !n.immutable() {
			m.write(n, Template)
		}
		return outcome{}
	case n.hidden() && n.firstContact && n.unconfirmed == nil && n.immutable():
		return outcome{body: n.desired}
	case n.uncertain() || n.unconfirmed != nil || !equal(n.applied, graft(n.desired, n.applied, n.ignore)):
		change, trial := m.change(n, Template), m.trial()
		trial.object(node{desired: n.desired, live: map[string]any{}, field: n.field, trail: n.trail})
		change.touches = Touched(trial.changes)
		m.record(change)
		return outcome{body: n.desired}
	case n.observed == nil:
		return outcome{body: n.desired}
	}
	return m.drifted(n, n.desired)
}
