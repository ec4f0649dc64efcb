package template

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// A template instance often has the name of a resource inside it, so $(ref.net.selfLink) means the instance's output
// in the config and the resource in the template, wherever the text is passed to. While expanding, a reference
// therefore carries the scope that it was written in. The spelling is Deployment Manager's, because templates can
// see it, and some take it apart or hash it into a resource's name.
const (
	rootScope    = "yaml"
	foreignScope = "%raw" // the name is not a sibling's
	scopeMark    = "%"
)

func scopedName(scope, name string) string { return scope + scopeMark + name }

// newScope names the scope inside an instance: the names around it, run together.
func (r *resolver) newScope(outer, name string) string {
	scope := outer + name
	if r.scopes[scope] || strings.ContainsAny(name, ".()") { // These would end a reference's name early.
		scope = outer + scopeMark + strconv.Itoa(len(r.scopes))
	}
	r.scopes[scope] = true
	return scope
}

func isScoped(name string) bool {
	return (strings.HasPrefix(name, rootScope) || strings.HasPrefix(name, foreignScope)) && strings.Contains(name, scopeMark)
}

func plainName(name string) string {
	if !isScoped(name) {
		return name
	}
	return name[strings.LastIndex(name, scopeMark)+1:]
}

// scopeReferences gives a scope to the references in n that have none yet.
func (r *resolver) scopeReferences(n *document.Node, scope string, siblings map[string]document.Position) *document.Node {
	return r.rewrite(n, document.ResourceOpening, func(written string) (any, bool, error) {
		name, rest := reference.Split(written)
		if rest == "" || isScoped(name) || strings.Contains(name, "(") {
			return nil, false, nil
		}
		if _, sibling := siblings[name]; sibling {
			return reference.Join(scopedName(scope, name), rest), true, nil
		}
		return reference.Join(scopedName(foreignScope, name), rest), true, nil
	})
}

// plainReferences takes the scopes out of a text's references.
func plainReferences(text string) string {
	if !strings.Contains(text, scopeMark) {
		return text
	}
	pieces := strings.Split(text, document.ResourceOpening)
	for i := 1; i < len(pieces); i++ {
		if end := strings.IndexAny(pieces[i], ".)"); end >= 0 {
			pieces[i] = plainName(pieces[i][:end]) + pieces[i][end:]
		}
	}
	return strings.Join(pieces, document.ResourceOpening)
}

// rewrite replaces the references in n's strings that have the given opening with texts or nodes.
func (r *resolver) rewrite(n *document.Node, opening string, replace func(written string) (any, bool, error)) *document.Node {
	return mapNodes(n, opening, func(leaf *document.Node, text string) *document.Node {
		replaced, err := reference.Replace(text, opening, replace)
		if err != nil {
			r.problems.Addf(leaf.Position, "%s", plainReferences(err.Error()))
			return leaf
		}
		if value, whole := replaced.(*document.Node); whole {
			return value.At(leaf.Position)
		}
		return document.NewScalar(leaf.Position, replaced)
	})
}

// unscoped returns n as the user wrote it.
func unscoped(n *document.Node) *document.Node {
	return mapNodes(n, document.ResourceOpening, func(leaf *document.Node, text string) *document.Node {
		return document.NewScalar(leaf.Position, plainReferences(text))
	})
}

// mapNodes passes each string that has the opening through replace, and shares what has none. A key is never
// substituted, so it only loses its scopes.
func mapNodes(n *document.Node, opening string, replace func(leaf *document.Node, text string) *document.Node) *document.Node {
	switch {
	case n.Is(document.List):
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = mapNodes(item, opening, replace)
		}
		if !slices.Equal(items, n.Items) {
			return document.NewList(n.Position, items)
		}
	case n.Is(document.Map):
		entries := make([]document.Entry, len(n.Entries))
		for i, entry := range n.Entries {
			entries[i] = document.Entry{Key: plainReferences(entry.Key), Value: mapNodes(entry.Value, opening, replace)}
		}
		if !slices.Equal(entries, n.Entries) {
			return document.NewMap(n.Position, entries)
		}
	default:
		if text, _ := n.Text(); strings.Contains(text, opening) {
			return replace(n, text)
		}
	}
	return n
}
