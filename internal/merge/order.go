package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// reorders records a change if the user has changed the order, and live does not have the new one.
// An order that the server or someone else has chosen is no change.
func (m *merger) reorders(n node, v versions, entries []entry, merged []outcome) bool {
	present := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.desired == none || e.live == none })
	byLive := func(a, b entry) int { return a.live - b.live }
	// An element that was someone else's has no old place, so any place is new.
	counted := slices.DeleteFunc(slices.Clone(present), func(e entry) bool { return e.applied == none && merged[e.desired].held })
	asBefore := slices.IsSortedFunc(counted, func(a, b entry) int { return a.applied - b.applied }) &&
		!slices.ContainsFunc(counted, func(e entry) bool { return e.applied == none })
	edited := !asBefore && (len(v.applied) > 0 || n.unconfirmed != nil) || n.unconfirmed.child(shapeStep()) != nil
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
	change.readBack = meansNothing // the server may keep an order of its own
	change.touches = []document.Path{append(n.trail.address(), shapeStep())}
	m.record(change)
	return true
}

func names(v versions, entries []entry) []any {
	list := make([]any, len(entries))
	for i, e := range entries {
		list[i] = keyValue(v.desired[e.desired], v.key)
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
