// Package merge decides what an update writes. It compares four versions of a resource: what was declared last time
// (applied), what the server made of that (observed), what is declared now (desired) and a fresh read (live).
//
// Its functions are pure. Null counts as absent. Results share parts with the input, so neither may be modified.
package merge

import (
	"github.com/dm-gateway/gateway/internal/document"
)

// Schema is what is known of a field. A nil Schema knows nothing.
type Schema interface {
	Child(key string) Schema
	Items() Schema
	Open() bool // a map: any key fits
	OutputOnly() bool
	InputOnly() bool
	Immutable() bool
	Format() string
	ListKey() string
	Unordered() bool
	Restated() bool                // the server may take the value back
	IsBookkeeping(key string) bool // servers and tools note the key down for themselves
	// These hold for a field of that name at any depth.
	Alternatives(name string) []string // fields that cannot be set beside it
	DerivedFrom(name string) []string  // fields from which the server works out its default
	SecondKey(name string) string      // of a list: what identifies an element whose key is new or missing
}

// Input is all that a merge depends on.
type Input struct {
	// Applied is nil at first contact, and Live for a create. Observed is what Observe returned.
	Applied, Observed, Desired, Live map[string]any
	// Unconfirmed is what the writes that failed since then touched: see Touched.
	// Those fields count as declared, and are compared as at first contact.
	Unconfirmed []document.Path
	// Ignore keeps live values. An index counts in the declared list, wherever the element is in the live one.
	Ignore []document.Path
	// Exact has the paths on which drift is undone and additions are removed. Ignore comes first.
	Exact    []document.Path
	FixDrift bool
	Schema   Schema
	// Project is the one whose id and number mean the same in a link.
	Project Project
	// Conceal, if given, says how a live value may be compared, reported and stored. It has no effect on Body.
	Conceal func(declared, live any) any
}

// Reason says why a field differs.
type Reason int

// The reasons.
const (
	Template Reason = iota // the declaration changed
	Drift                  // the resource changed
)

// Change is one difference. An index in Path counts in the declared list: the old one, for an element that is removed.
type Change struct {
	Path     document.Path
	From, To any // From is the live value
	Reason   Reason
	Cleared  bool

	trail    *trail
	touches  []document.Path
	readBack readBack
}

// Label is the path with lists' elements named by their keys, as in env[MODE].value. It is empty if none has a key.
func (c Change) Label() string {
	if label := c.trail.label(); c.trail != nil && label != c.Path.String() {
		return label
	}
	return ""
}

// Result is what to write, report and store.
type Result struct {
	Changes  []Change // empty: send nothing
	Drift    []Change // what is kept as it is
	HeldBack []Change // the user's edits that an ignore rule holds back
	// Body is Live with the changes, and with the declared value of each undrifted field that the server respells or hides.
	Body map[string]any
	// Paths is what a write must name: the changes (a block that goes whole, in place of its leaves),
	// and those fields outside lists whose declared value the server does not show.
	Paths []document.Path
	// Applied is to be stored: Desired, but with the old value where an edit was held back.
	Applied map[string]any
	// NeedsProjectNumber is set if a comparison might have come out otherwise with Input.Project.Number.
	NeedsProjectNumber bool

	memo *memo
}

// Merge works out the least write that carries the user's edits into the live resource.
func Merge(in Input) Result {
	if in.Desired == nil {
		in.Desired = map[string]any{}
	}
	m := &merger{comparer: comparerOf(in), fixDrift: in.FixDrift}
	root := node{
		applied: in.Applied, observed: in.Observed, desired: in.Desired, live: in.Live,
		field: field{schema: in.Schema}, ignore: in.Ignore, exact: in.Exact, unconfirmed: treeOf(in.Unconfirmed), firstContact: in.Applied == nil,
	}
	if in.Live == nil {
		m.object(node{desired: in.Desired, live: map[string]any{}, field: root.field})
		return Result{Changes: m.changes, Body: in.Desired, Paths: m.paths, Applied: in.Desired}
	}
	out := m.object(root)
	m.dropDerived(in.Schema)
	result := Result{Changes: m.changes, Drift: m.drift, HeldBack: m.heldBack, Body: asObject(out.body), Applied: in.Desired, memo: out.memo}
	result.NeedsProjectNumber = m.project.askedForNumber
	if len(m.changes) > 0 {
		result.Paths = m.paths
	}
	if out.held {
		result.Applied = asObject(out.applied)
	}
	return result
}

// Touched returns what to add to Input.Unconfirmed when a write of these changes fails or is in doubt. Unlike the
// changes' own paths, these name list elements by their key, so they stay true whether or not the write landed.
func Touched(changes []Change) []document.Path {
	var paths []document.Path
	for _, change := range changes {
		paths = append(paths, change.touches...)
	}
	return paths
}

// merger collects the findings of one walk.
type merger struct {
	comparer
	fixDrift                 bool
	changes, drift, heldBack []Change
	paths                    []document.Path
	derived                  []derivedDefault
}

// outcome is what the walk makes of one node.
type outcome struct {
	body    any
	memo    *memo
	held    bool // an edit was held back, so applied is stored and not the desired value
	applied any
	spare   bool // nothing is left in body that anyone but the server put there
}

func (m *merger) value(n node) outcome {
	declared := n.declared()
	switch {
	case n.element && n.isExact() && n.desired == nil && n.applied == nil && n.unconfirmed == nil:
		m.removeAddition(n)
		return outcome{}
	case n.outputOnly() || n.desired == nil && n.applied == nil && n.unconfirmed == nil:
		return outcome{body: n.live}
	case n.ignored():
		return m.ignored(n)
	case n.element && (n.desired == nil || n.live == nil):
		return m.wholeElement(n)
	case isObject(declared) && (n.live == nil || isObject(n.live)):
		if n.desired == nil {
			return m.removedObject(n)
		}
		return m.declaredObject(n)
	case isList(declared) && (n.live == nil || isList(n.live)):
		return m.list(n)
	}
	return m.leaf(n)
}

// trial returns a merger whose findings do not count.
func (m *merger) trial() *merger { return &merger{comparer: m.comparer} }

// write records a change that makes the node what is desired.
func (m *merger) write(n node, reason Reason) {
	change := m.change(n, reason)
	touched := n.trail.address()
	if isList(n.desired) && isZero(n.desired) {
		touched = append(touched, shapeStep()) // no element that turns up later is ours
	}
	change.touches = []document.Path{touched}
	m.record(change)
}

func (m *merger) record(change Change) {
	m.changes = append(m.changes, change)
	m.paths = append(m.paths, change.Path)
}

func (m *merger) change(n node, reason Reason) Change {
	change := Change{Path: n.trail.path(), From: m.shown(n), To: n.desired, Reason: reason, Cleared: n.desired == nil, trail: n.trail}
	change.readBack = m.readBackOf(n)
	return change
}

// shown is the live value, concealed if either declaration asks for it.
func (m *merger) shown(n node) any {
	if seen := m.view(n.applied, n.live); !equal(seen, n.live) {
		return seen
	}
	return m.view(n.desired, n.live)
}

// drifted reports a node that someone else has changed, and keeps it or puts back the given value.
func (m *merger) drifted(n node, restored any) outcome {
	if m.fixDrift || n.isExact() {
		m.write(n, Drift)
		return outcome{body: restored}
	}
	change := m.change(n, Drift)
	change.touches = []document.Path{n.trail.address()}
	m.drift = append(m.drift, change)
	return outcome{body: n.live, memo: keep(n.observed)}
}
