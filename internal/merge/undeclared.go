package merge

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Remainder returns the settable fields of Input.Live that Input.Applied does not declare. An element of a
// declared list keeps its key, by which it is found again.
func Remainder(in Input) map[string]any {
	m := &merger{comparer: comparerOf(in)}
	return cloneObject(m.remainder(recalled(in)))
}

// recalled is the root of a walk that takes the last declaration for the present one.
func recalled(in Input) node {
	return node{applied: in.Applied, desired: in.Applied, observed: in.Observed, live: in.Live, field: field{schema: in.Schema}}
}

// settable reports whether a key of an object is for users to set. Nothing says so of one that the schema lacks.
func (f field) settable(key string) bool {
	if f.schema == nil {
		return true
	}
	child := f.child(key)
	return (child.schema != nil || f.isMap()) && !child.outputOnly() && !child.hidden() && !f.schema.IsBookkeeping(key)
}

func (m *merger) remainder(n node) any {
	switch {
	case isObject(n.live) && (n.desired == nil || isObject(n.desired)):
		rest := map[string]any{}
		for key, live := range asObject(n.live) {
			isDeclaredLeaf := asObject(n.desired)[key] != nil && !isObject(live) && !isList(live)
			if !isDeclaredLeaf && n.settable(key) {
				put(rest, key, m.remainder(n.child(key)))
			}
		}
		if len(rest) == 0 {
			return nil
		}
		return rest
	case isListOfObjects(n.live):
		elements, _ := m.liveElements(n)
		return m.listRemainder(n, elements)
	case n.desired != nil || !n.inMap && isZero(n.live):
		return nil
	}
	return n.live
}

// liveElements returns a node for each element of a live list, with its declaration if it has one.
// It returns false for a list that a merge takes as one value, and so compares whole.
func (m *merger) liveElements(n node) (elements []node, ok bool) {
	v := versionsOf(n)
	entries := make([]entry, len(v.live))
	for j := range entries {
		entries[j] = entry{none, none, j}
	}
	if n.desired != nil {
		declared, aligned := m.align(n, v)
		if !aligned || len(declared) == 0 {
			return nil, false
		}
		for _, e := range declared {
			if e.live != none {
				entries[e.live] = e
			}
		}
	}
	for _, e := range entries {
		elements = append(elements, n.elementAt(v, e))
	}
	return elements, true
}

// withKey returns an element's remainder with the key by which it is found again.
func withKey(list, element node, remainder any) map[string]any {
	rest := cloneObject(remainder)
	for name := range strings.SplitSeq(list.listKey(), keySeparator) {
		put(rest, name, asObject(element.live)[name])
	}
	return rest
}

// listRemainder leaves out the elements that are wholly declared, unless their places tell which the others are.
func (m *merger) listRemainder(n node, elements []node) any {
	var rest []any
	worthKeeping := false
	for _, element := range elements {
		remainder := m.remainder(element)
		whollyDeclared := element.desired != nil && remainder == nil
		worthKeeping = worthKeeping || !whollyDeclared
		if !whollyDeclared || keyOf(element.live, n.listKey()) == "" {
			rest = append(rest, withKey(n, element, remainder))
		}
	}
	if !worthKeeping {
		return nil
	}
	return rest
}

// pairRemainders tells which elements of two remainders of one list are the same one.
func pairRemainders(f field, left, right []any) *pairing {
	key := f.listKey()
	p := newPairing(left, right)
	p.byContent(equal)
	p.byKey(key, left)
	p.byKey(f.secondKey(), left)
	if f.isSet() {
		return p
	}
	p.inPlace(func(i int) bool { return keyOf(left[i], key) == "" || keyOf(right[i], key) == "" })
	nameless := slices.DeleteFunc(p.lonelyRight(), func(j int) bool { return keyOf(right[j], key) != "" })
	if !keyed(left, key) && len(nameless) == len(p.lonelyLeft()) {
		p.inOrder(nameless)
	}
	return p
}

// Advance moves a baseline on by what differs between two remainders, from before and after a write of ours.
func Advance(schema Schema, baseline, before, after map[string]any) map[string]any {
	return cloneObject(advance(field{schema: schema}, baseline, before, after))
}

func advance(f field, baseline, before, after any) any {
	versions := []any{baseline, before, after}
	all := func(test func(any) bool) bool {
		return !slices.ContainsFunc(versions, func(v any) bool { return v != nil && !test(v) })
	}
	switch {
	case equal(before, after):
		return baseline
	case equal(baseline, before):
		return after
	case all(isObject):
		moved := map[string]any{}
		for _, key := range keysOf(nil, versions...) {
			put(moved, key, advance(f.child(key), asObject(baseline)[key], asObject(before)[key], asObject(after)[key]))
		}
		return moved
	case all(isListOfObjects):
		return advanceElements(f, asList(baseline), asList(before), asList(after))
	}
	return after
}

func isListOfObjects(v any) bool { return isList(v) && allObjects(asList(v)) }

func advanceElements(f field, baseline, before, after []any) []any {
	known := pairRemainders(f, before, baseline)
	written := pairRemainders(f, after, before)
	moved := []any{}
	for i, element := range after {
		switch was := written.partner[i]; {
		case was == none:
			moved = append(moved, element)
		case known.partner[was] != none:
			moved = append(moved, advance(f.items(), baseline[known.partner[was]], before[was], element))
		}
	}
	// What someone else has removed stays in the baseline, unless the write has brought it back.
	var removed []any
	for _, j := range known.lonelyRight() {
		removed = append(removed, baseline[j])
	}
	back := newPairing(removed, moved)
	back.byContent(equal)
	back.byKey(f.listKey(), removed)
	for _, i := range back.lonelyLeft() {
		moved = append(moved, removed[i])
	}
	return moved
}

// Departure is an undeclared field or element that is not as its baseline has it.
type Departure struct {
	// An index in Path counts in the live list, or in the baseline's for an element that is gone.
	Path document.Path
	// Keys has, for each index in Path, the key of that element or nil.
	Keys           []any
	Live, Baseline any
}

// Label is Path with the elements named by their keys, where those are plain text.
func (d Departure) Label() string {
	label, keys := "", d.Keys
	for _, step := range d.Path {
		name := ""
		if step.Kind == document.Item {
			name, _ = keys[0].(string)
			keys = keys[1:]
		}
		label = labelBelow(label, step, name)
	}
	return label
}

// Departures compares the Remainder of a resource with its baseline. It leaves out what Input.Ignore covers, and
// what a write that is still in doubt has touched.
func Departures(in Input, baseline map[string]any) []Departure {
	s := &survey{merger: &merger{comparer: comparerOf(in)}}
	root := recalled(in)
	root.ignore = in.Ignore
	root.unconfirmed = treeOf(in.Unconfirmed)
	s.value(root, Departure{Baseline: baseline})
	return s.found
}

// survey collects departures. Its methods are given the one that their node would be.
type survey struct {
	*merger
	found []Departure
}

func (s *survey) value(n node, d Departure) {
	either := func(test func(any) bool) bool {
		return (n.live == nil || test(n.live)) && (d.Baseline == nil || test(d.Baseline))
	}
	switch {
	case n.ignored() || n.unconfirmed != nil && n.unconfirmed.whole || n.live == nil && d.Baseline == nil:
	case either(isObject):
		for _, key := range keysOf(nil, n.live, d.Baseline) {
			if n.settable(key) {
				s.value(n.child(key), d.field(key))
			}
		}
	case either(isListOfObjects):
		s.list(n, d)
	case n.desired == nil:
		d.Live = s.remainder(n)
		if (d.Live == nil) != (d.Baseline == nil) || !s.alike(n.field, d.Baseline, d.Live) {
			s.found = append(s.found, d)
		}
	}
}

func (s *survey) list(n node, d Departure) {
	elements, ok := s.liveElements(n)
	if !ok {
		return
	}
	key := n.listKey()
	baseline := asList(d.Baseline)
	rests := make([]any, len(elements))
	found := 0
	for j, element := range elements {
		rests[j] = withKey(n, element, s.remainder(element))
	}
	p := pairRemainders(n.field, rests, baseline)
	for j, element := range elements {
		here := d.element(j, keyValue(element.live, key), at(baseline, p.partner[j]))
		switch {
		case element.desired != nil:
			found++
			s.value(element, here)
		case here.Baseline != nil:
			s.value(element, here)
		case !element.ignored() && element.unconfirmed == nil:
			here.Live = rests[j]
			s.found = append(s.found, here)
		}
	}
	// A declared element that is gone is ordinary drift, and has taken its defaults with it.
	if found < len(asList(n.desired)) || (node{ignore: follow(n.ignore, item(none))}).ignored() {
		return
	}
	for _, i := range p.lonelyRight() {
		s.found = append(s.found, d.element(i, asObject(baseline[i])[key], baseline[i]))
	}
}

func (d Departure) field(key string) Departure {
	return Departure{Path: d.Path.Field(key), Keys: d.Keys, Baseline: asObject(d.Baseline)[key]}
}

func (d Departure) element(index int, key, baseline any) Departure {
	return Departure{Path: d.Path.Item(index), Keys: append(slices.Clip(d.Keys), key), Baseline: baseline}
}
