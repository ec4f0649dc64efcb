package merge

import (
	"slices"
	"strings"
)

// maxCandidates bounds the search for one element's partner, which keeps pairing linear.
const maxCandidates = 64

const none = -1

// pairing matches the elements of two lists, each with at most one of the other.
type pairing struct {
	left, right []any
	partner     []int  // of each left element, or none
	taken       []bool // of each right element
	// allOrNothing ends the search by content at the first left element that has no partner.
	allOrNothing bool
}

func newPairing(left, right []any) *pairing {
	return &pairing{left: left, right: right, partner: slices.Repeat([]int{none}, len(left)), taken: make([]bool, len(right))}
}

func (p *pairing) join(i, j int) { p.partner[i], p.taken[j] = j, true }

func (p *pairing) lonelyLeft() []int {
	return indexesWhere(len(p.left), func(i int) bool { return p.partner[i] == none })
}

func (p *pairing) lonelyRight() []int {
	return indexesWhere(len(p.right), func(j int) bool { return !p.taken[j] })
}

func indexesWhere(n int, holds func(int) bool) []int {
	var indexes []int
	for i := range n {
		if holds(i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// keySeparator joins the fields of a key that has several.
const keySeparator = ","

// keyOf returns an element's key, or "" if it lacks any part of that.
func keyOf(element any, key string) string {
	if first, rest, several := strings.Cut(key, keySeparator); several {
		head, tail := keyOf(element, first), keyOf(element, rest)
		if head == "" || tail == "" {
			return ""
		}
		return head + " " + tail
	}
	value := asObject(element)[key]
	if value == nil || isObject(value) || isList(value) {
		return ""
	}
	return spell(value)
}

// keyValue is an element's key as a value to show. That of one field keeps its type.
func keyValue(element any, key string) any {
	if strings.Contains(key, keySeparator) && keyOf(element, key) != "" {
		return keyOf(element, key)
	}
	return asObject(element)[key]
}

// keyed reports whether each element has a key of its own.
func keyed(list []any, key string) bool {
	seen := make(map[string]bool, len(list))
	for _, element := range list {
		name := keyOf(element, key)
		if name == "" || seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

// byKey pairs each lonely left element with the first right one that has the key of its namesake in names.
func (p *pairing) byKey(key string, names []any) {
	lonely := p.lonelyLeft()
	if len(lonely) == 0 {
		return
	}
	index := map[string][]int{}
	for _, j := range p.lonelyRight() {
		if name := keyOf(p.right[j], key); name != "" {
			index[name] = append(index[name], j)
		}
	}
	for _, i := range lonely {
		if name := keyOf(at(names, i), key); len(index[name]) > 0 {
			p.join(i, index[name][0])
			index[name] = index[name][1:]
		}
	}
}

// byContent pairs elements that fit: first those in the same place, then those that share their rarest leaf.
func (p *pairing) byContent(fits func(left, right any) bool) {
	for _, i := range p.lonelyLeft() {
		if i < len(p.right) && !p.taken[i] && fits(p.left[i], p.right[i]) {
			p.join(i, i)
		}
	}
	lonely, free := p.lonelyLeft(), p.lonelyRight()
	if len(lonely) == 0 || len(free) == 0 {
		return
	}
	const anyLeaf = "*"
	index := map[string][]int{anyLeaf: free}
	for _, j := range free {
		eachLeaf("", p.right[j], func(leaf string) { index[leaf] = append(index[leaf], j) })
	}
	for _, i := range lonely {
		rarest := anyLeaf
		eachLeaf("", p.left[i], func(leaf string) {
			if n := len(index[leaf]); n > 0 && n < len(index[rarest]) {
				rarest = leaf
			}
		})
		index[rarest] = p.tryEach(i, index[rarest], fits)
		if p.partner[i] == none && rarest != anyLeaf {
			index[anyLeaf] = p.tryEach(i, index[anyLeaf], fits)
		}
		if p.partner[i] == none && p.allOrNothing {
			return
		}
	}
}

// tryEach pairs a left element with the first candidate that fits, and returns those still worth trying.
func (p *pairing) tryEach(i int, candidates []int, fits func(left, right any) bool) []int {
	for len(candidates) > 0 && p.taken[candidates[0]] {
		candidates = candidates[1:]
	}
	for _, j := range candidates[:min(len(candidates), maxCandidates)] {
		if !p.taken[j] && fits(p.left[i], p.right[j]) {
			p.join(i, j)
			break
		}
	}
	return candidates
}

func eachLeaf(path string, v any, visit func(string)) {
	switch v := v.(type) {
	case nil:
	case map[string]any:
		for _, key := range keysOf(nil, v) {
			eachLeaf(path+"."+key, v[key], visit)
		}
	case []any:
		for _, value := range v {
			eachLeaf(path, value, visit)
		}
	default:
		visit(path + "=" + spell(v))
	}
}

// inOrder pairs the lonely left elements with the given right ones, as far as both go.
func (p *pairing) inOrder(right []int) {
	for n, i := range p.lonelyLeft() {
		if n < len(right) {
			p.join(i, right[n])
		}
	}
}

// inPlace pairs lonely elements that have the same index, where they are allowed to be.
func (p *pairing) inPlace(allowed func(i int) bool) {
	for _, i := range p.lonelyLeft() {
		if i < len(p.right) && !p.taken[i] && allowed(i) {
			p.join(i, i)
		}
	}
}
