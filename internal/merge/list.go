package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// shapeStep stands, among unconfirmed paths, for the order and number of a list's elements.
func shapeStep() document.Step { return document.Step{Key: "#shape"} }

func keyStep(key, name string) document.Step { return document.Step{Key: key + "=" + name} }

// list merges a list of objects element by element where it can, and any other list as one value.
func (m *merger) list(n node) outcome {
	v := versions{asList(n.applied), asList(n.observed), asList(n.desired), asList(n.live), n.listKey()}
	// The server's default, such as one port, makes way for the first declared list, as it would in a create.
	displaced := n.defaulted && n.desired != nil && !m.satisfies(n.field, n.desired, n.live)
	wasWhole := n.unconfirmed != nil && n.unconfirmed.whole && (len(v.desired) == 0 || !keyed(v.desired, v.key))
	onlyEmpty := len(v.applied)+len(v.desired) == 0 && (n.unconfirmed == nil || n.unconfirmed.whole)
	if !displaced && !wasWhole && !onlyEmpty {
		if entries, ok := m.align(n, v); ok {
			return m.elements(n, v, append(entries, unconfirmedEntries(n, v, entries)...))
		}
	}
	if len(v.applied) == 0 && n.applied != nil && n.desired == nil && n.unconfirmed == nil {
		return outcome{body: n.live} // no element was ever declared
	}
	n.doubted = n.doubted || n.unconfirmed != nil
	return m.leaf(n)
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

func (n node) elementAt(v versions, e entry) node {
	index := e.desired
	if index == none {
		index = e.applied
	}
	if index == none {
		index = e.live
	}
	declared := at(v.desired, e.desired)
	if declared == nil {
		declared = at(v.applied, e.applied)
	}
	if declared == nil {
		declared = v.live[e.live]
	}
	address := item(index)
	if name := keyOf(declared, v.key); name != "" && n.unconfirmed.child(address) == nil {
		address = keyStep(v.key, name)
	}
	c := n.descend(n.items(), item(index), address)
	if e.desired == none && index < len(v.desired) {
		c.ignore = follow(n.ignore, item(none)) // a rule with this index means the element that has it now
	}
	c.applied, c.observed, c.desired, c.live = at(v.applied, e.applied), at(v.observed, e.applied), at(v.desired, e.desired), at(v.live, e.live)
	c.element, c.defaulted = true, n.defaulted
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
	body, places := arrange(v, entries, merged, m.reorders(n, v, entries))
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
			m.changes[len(m.changes)-1].unverifiable = n.live == nil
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

// reorders records a change if the user has changed the order, and live does not have the new one.
// An order that the server or someone else has chosen is no change.
func (m *merger) reorders(n node, v versions, entries []entry) bool {
	present := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.desired == none || e.live == none })
	byLive := func(a, b entry) int { return a.live - b.live }
	// An element that was someone else's has no old place, so any place is new.
	asBefore := slices.IsSortedFunc(present, func(a, b entry) int { return a.applied - b.applied }) &&
		!slices.ContainsFunc(present, func(e entry) bool { return e.applied == none })
	edited := !asBefore && len(v.applied) > 0 || n.unconfirmed.child(shapeStep()) != nil
	if !edited || n.unordered() || slices.IsSortedFunc(present, byLive) {
		return false
	}
	change := m.change(n, Template)
	if keyed(v.desired, v.key) {
		change.To = names(v, present)
		change.From = names(v, slices.SortedFunc(slices.Values(present), byLive))
	}
	if slices.ContainsFunc(n.ignore, func(rest document.Path) bool { return len(rest) == 1 && rest[0].Kind == document.Any }) {
		m.heldBack = append(m.heldBack, change)
		return false
	}
	change.touches = []document.Path{append(n.trail.address(), shapeStep())}
	m.record(change)
	return true
}

func names(v versions, entries []entry) []any {
	list := make([]any, len(entries))
	for i, e := range entries {
		list[i] = asObject(v.desired[e.desired])[v.key]
	}
	return list
}

// arrange builds the list to write, and returns each entry's place in it. Elements keep their live order, or swap
// places among themselves if reordered. A new one goes before the declared element that follows it, or last.
func arrange(v versions, entries []entry, merged []outcome, reordered bool) (body []any, places []int) {
	occupant := slices.Repeat([]int{none}, len(v.live))
	before := map[int][]int{}
	var present, slots, added []int
	for i, e := range entries {
		switch {
		case e.live == none:
			added = append(added, i)
		case e.desired == none:
			occupant[e.live] = i
		default:
			present, slots = append(present, i), append(slots, e.live)
			before[i], added = added, nil
		}
	}
	if reordered {
		slices.Sort(slots)
	}
	for k, i := range present {
		occupant[slots[k]] = i
	}
	body, places = make([]any, 0, len(v.live)), slices.Repeat([]int{none}, len(entries))
	emit := func(indexes ...int) {
		for _, i := range indexes {
			if merged[i].body != nil {
				places[i], body = len(body), append(body, merged[i].body)
			}
		}
	}
	for j, i := range occupant {
		if i == none {
			body = append(body, v.live[j])
		} else {
			emit(before[i]...)
			emit(i)
		}
	}
	emit(added...)
	return body, places
}
