package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// ignored keeps the live value, and reports the edits that would have been written.
func (m *merger) ignored(n node) outcome {
	trial := m.trial()
	n.ignore = nil
	n.exact = nil
	n.inExact = false
	out := trial.value(n)
	switch {
	case len(trial.changes) == 0:
		return outcome{body: n.live, memo: out.memo, spare: n.live == nil}
	case n.firstContact:
		// Nothing was edited. The difference shows as drift if the rule is ever lifted.
		return outcome{body: n.live, memo: keep(n.desired)}
	}
	m.heldBack = append(m.heldBack, trial.changes...)
	return outcome{body: n.live, memo: keep(n.observed), held: true, applied: n.applied}
}

// graft returns target with source's values wherever the rules match. Lists keep their length,
// and their elements go by content, then by position.
func graft(target, source any, rules []document.Path) any {
	switch {
	case len(rules) == 0:
		return target
	case node{ignore: rules}.ignored():
		return source
	case isList(target) && isList(source):
		list := slices.Clone(asList(target))
		p := newPairing(list, asList(source))
		var plain comparer
		p.byContent(func(target, source any) bool { return isObject(target) && plain.satisfies(field{}, target, source) })
		p.inOrder(p.lonelyRight())
		for i, j := range p.partner {
			if j != none {
				list[i] = graft(list[i], p.right[j], follow(rules, item(i)))
			}
		}
		return list
	case isObject(source) && (isObject(target) || target == nil):
		object := cloneObject(target)
		for _, key := range keysOf(nil, target, source) {
			put(object, key, graft(object[key], asObject(source)[key], follow(rules, document.Step{Key: key})))
		}
		if target != nil || len(object) > 0 {
			return object
		}
	}
	return target
}
