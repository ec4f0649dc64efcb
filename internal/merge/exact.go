package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// isExact reports whether the node is on or below one of Input.Exact's paths.
func (n node) isExact() bool { return n.inExact || n.namedExact() }

func (n node) namedExact() bool {
	return slices.ContainsFunc(n.exact, func(rest document.Path) bool { return len(rest) == 0 })
}

func (n node) leadsToExact() bool { return n.inExact || len(n.exact) > 0 }

// dropAddedFields takes the undeclared fields on exact paths out of an object's body.
func (m *merger) dropAddedFields(n node, body map[string]any, declared []string) {
	if !n.leadsToExact() {
		return
	}
	for _, key := range keysOf(nil, body) {
		if _, isDeclared := slices.BinarySearch(declared, key); !isDeclared && n.settable(key) {
			put(body, key, m.withoutAdditions(n.child(key)))
		}
	}
}

// withoutAdditions returns what may stay of an undeclared value: the server's defaults, and whatever is ignored or
// off the exact paths.
func (m *merger) withoutAdditions(n node) any {
	switch {
	case !n.leadsToExact() || n.ignored() || n.defaulted || m.remainder(n) == nil:
		return n.live
	case n.isExact() && !n.namedExact() && (n.immutable() || anchors(n.name) && !n.inMap):
		return n.live
	case isObject(n.live) && (!n.isExact() || n.isMap() || len(n.ignore) > 0):
		body := cloneObject(n.live)
		m.dropAddedFields(n, body, nil)
		if len(body) == 0 && n.isMap() {
			return nil
		}
		return body
	case isListOfObjects(n.live) && (!n.isExact() || len(n.ignore) > 0):
		elements, _ := m.liveElements(n)
		var body []any
		for _, element := range elements {
			if kept := m.withoutAdditions(element); kept != nil {
				body = append(body, kept)
			}
		}
		return body
	case !n.isExact():
		return n.live
	}
	m.removeAddition(n)
	return nil
}

// addedEntries are the live elements of an exact list that no entry stands for.
func addedEntries(n node, v versions, entries []entry) (added []entry) {
	if !n.isExact() {
		return nil
	}
	for _, j := range othersOf(v, entries) {
		if e := (entry{none, none, j}); !n.elementAt(v, e).ignored() {
			added = append(added, e)
		}
	}
	return added
}

// removeAddition touches nothing, so what a failed write leaves in place is still someone else's.
func (m *merger) removeAddition(n node) { m.record(m.change(n, Drift)) }
