package merge

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// node is one place in a resource, with its four values.
type node struct {
	applied, observed, desired, live any
	field
	trail *trail

	ignore      []document.Path // what is left of the rules that lead here
	exact       []document.Path // likewise
	unconfirmed *tree

	inExact      bool
	firstContact bool
	doubted      bool // a failed write touched it, or a block around it
	defaulted    bool // it was never declared, and live is the server's own
	element      bool
	amongOthers  bool // it is an element of a list that is still declared with some, so it cannot be the default
}

// declared is the value whose type says how the node is merged.
func (n node) declared() any {
	switch {
	case n.desired != nil:
		return n.desired
	case n.applied != nil:
		return n.applied
	}
	return n.live
}

// uncertain reports whether applied and observed say nothing reliable about the node.
func (n node) uncertain() bool { return n.firstContact || n.doubted }

func (n node) ignored() bool {
	return slices.ContainsFunc(n.ignore, func(rest document.Path) bool { return len(rest) == 0 })
}

func (n node) child(key string) node {
	step := document.Step{Key: key}
	c := n.descend(n.field.child(key), step, step)
	c.applied, c.observed = asObject(n.applied)[key], asObject(n.observed)[key]
	c.desired, c.live = asObject(n.desired)[key], asObject(n.live)[key]
	c.defaulted = c.applied == nil && n.isDefault(key)
	return c
}

func (n node) descend(f field, step, address document.Step) node {
	unconfirmed := n.unconfirmed.child(address)
	return node{
		field: f, trail: &trail{n.trail, step, address},
		ignore: follow(n.ignore, step), unconfirmed: unconfirmed,
		exact: follow(n.exact, step), inExact: n.isExact(),
		firstContact: n.firstContact, doubted: n.doubted && n.desired != nil || unconfirmed != nil && unconfirmed.whole,
	}
}

// follow returns what is left of the rules that take a step.
func follow(rules []document.Path, step document.Step) []document.Path {
	var rest []document.Path
	for _, rule := range rules {
		if len(rule) > 0 && (rule[0] == step || rule[0].Kind == document.Any) {
			rest = append(rest, rule[1:])
		}
	}
	return rest
}

func item(index int) document.Step { return document.Step{Kind: document.Item, Index: index} }

// trail is the way to a node, both as people read it and as Touched gives it.
type trail struct {
	parent       *trail
	step, stable document.Step
}

func (t *trail) path() document.Path {
	return t.collect(0, func(t *trail) document.Step { return t.step })
}

func (t *trail) address() document.Path {
	return t.collect(0, func(t *trail) document.Step { return t.stable })
}

// collect lists the steps from the root, with room for so many more.
func (t *trail) collect(room int, step func(*trail) document.Step) document.Path {
	if t == nil {
		return slices.Grow(document.Path(nil), room)
	}
	return append(t.parent.collect(room+1, step), step(t))
}

func (t *trail) label() string {
	if t == nil {
		return ""
	}
	key, name, _ := strings.Cut(t.stable.Key, "=")
	if key == "*" {
		name = ""
	}
	return labelBelow(t.parent.label(), t.step, name)
}

// labelBelow adds a step to a label. A list's element goes by its name, if it has one.
func labelBelow(above string, step document.Step, name string) string {
	if step.Kind == document.Item && name != "" {
		return above + "[" + name + "]"
	}
	text := document.Path{step}.String()
	if above == "" || strings.HasPrefix(text, "[") {
		return above + text
	}
	return above + "." + text
}

// tree is a set of paths.
type tree struct {
	whole    bool // a path ends here
	children map[document.Step]*tree
}

func treeOf(paths []document.Path) *tree {
	root := &tree{}
	for _, path := range paths {
		at := root
		for _, step := range path {
			if at.children == nil {
				at.children = map[document.Step]*tree{}
			}
			if at.children[step] == nil {
				at.children[step] = &tree{}
			}
			at = at.children[step]
		}
		at.whole = true
	}
	return root
}

func (t *tree) child(step document.Step) *tree {
	if t == nil {
		return nil
	}
	return t.children[step]
}

func (t *tree) keys() []string {
	if t == nil {
		return nil
	}
	var keys []string
	for step := range t.children {
		if step.Kind == document.Field {
			keys = append(keys, step.Key)
		}
	}
	return keys
}
