package merge

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// memo is what a merge leaves for Observe, in the shape of Result.Applied. Nil means "sent as declared".
type memo struct {
	kept     bool // observed stays as it is, so that drift stays drift
	observed any

	sent      any
	fields    map[string]*memo
	defaults  map[string]any
	defaulted bool
	removed   bool // someone else has removed this block
	items     []placed
}

// placed is an element's memo and its index in the list that was sent, or none.
type placed struct {
	*memo
	index int
}

func keep(observed any) *memo { return &memo{kept: true, observed: observed} }

// Observe returns what to store as Input.Observed, given the resource after the write of r, or in.Live if there was none.
// It holds the values of declared fields only. ineffective lists the changes that the server has certainly ignored.
func Observe(in Input, r Result, after map[string]any) (observed map[string]any, ineffective []document.Path) {
	observed = cloneObject(comparerOf(in).observe(field{schema: in.Schema}, r.memo, r.Applied, after))
	return observed, unchanged(in, r, after, meansIgnored)
}

func (c comparer) observe(f field, notes *memo, declared, after any) any {
	if notes == nil {
		notes = &memo{sent: declared}
	}
	switch list := asList(declared); {
	case notes.kept:
		return notes.observed
	case declared == nil || f.outputOnly():
		return nil
	case isObject(declared) && (after == nil || isObject(after)):
		return c.observeObject(f, notes, asObject(declared), asObject(after))
	case len(list) > 0 && allObjects(list) && (after == nil || isList(after)):
		if keyed(list, f.listKey()) || f.isSet() || len(asList(after)) == len(asList(notes.sent)) {
			return c.observeElements(f, notes, list, asList(after))
		}
	}
	return c.view(declared, withoutOutput(f, after))
}

func (c comparer) observeObject(f field, notes *memo, declared, after map[string]any) any {
	observed := make(map[string]any, len(declared))
	for key, value := range declared {
		put(observed, key, c.observe(f.child(key), notes.fields[key], value, after[key]))
	}
	put(observed, defaultsKey, noteDefaults(f, notes, declared, after))
	if after == nil && len(observed) == 0 && !notes.removed {
		return nil
	}
	return observed
}

// observeElements returns one value for each declared element, in the declared order.
func (c comparer) observeElements(f field, notes *memo, declared, after []any) any {
	sent, key, items := asList(notes.sent), f.listKey(), f.items()
	p := newPairing(sent, after)
	if keyed(declared, key) {
		p.byKey(key, sent)
	}
	p.byContent(func(sent, after any) bool { return c.satisfies(items, sent, after) })
	p.byKey(key, sent)
	if f.isSet() {
		p.byContent(sameButForCase)
	}
	if len(sent) == len(after) {
		p.inOrder(p.lonelyRight())
	}
	observed := make([]any, len(declared))
	for i, element := range declared {
		where := placed{index: i}
		if i < len(notes.items) {
			where = notes.items[i]
		}
		var found any
		if where.index != none && where.index < len(sent) {
			found = at(after, p.partner[where.index])
		}
		observed[i] = c.observe(items, where.memo, element, found)
	}
	if after == nil && !slices.ContainsFunc(observed, func(v any) bool { return v != nil }) {
		return nil
	}
	return observed
}

// withoutOutput returns v without the fields that only the server sets.
func withoutOutput(f field, v any) any {
	return without(f, v, func(f field) bool { return f.outputOnly() })
}

// withoutNotes returns an observed value as the server gave it.
func withoutNotes(v any) any {
	return without(field{}, v, func(f field) bool { return f.name == defaultsKey })
}

func without(f field, v any, unwanted func(field) bool) any {
	switch v := v.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, value := range v {
			if child := f.child(key); !unwanted(child) {
				object[key] = without(child, value, unwanted)
			}
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, value := range v {
			list[i] = without(f.items(), value, unwanted)
		}
		return list
	}
	return v
}
