package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// marks are what provider files say of a field and of those below it.
type marks struct {
	// Each of these is nil where no file speaks, and the description decides.
	immutable, outputOnly, inputOnly, unordered *bool
	restated                                    bool
	listKey                                     string
	children                                    map[string]*marks
	items                                       *marks
	// bookkeeping has patterns for the keys that servers and deploy tools note down here.
	bookkeeping []string
	// added is the schema of a field that only the create request has.
	added *discovery.Field
	// listsMembers is set for the list that `each` names, which no description has.
	listsMembers bool
}

func (m *marks) at(path document.Path) *marks {
	for _, step := range path {
		if step.Kind != document.Field {
			if m.items == nil {
				m.items = &marks{}
			}
			m = m.items
			continue
		}
		if m.children[step.Key] == nil {
			m.children = tree.Union(m.children, map[string]*marks{step.Key: {}})
		}
		m = m.children[step.Key]
	}
	return m
}

// usualBookkeeping is what many APIs keep up themselves without calling it output-only.
var usualBookkeeping = []string{
	"etag", "*ingerprint", "updateTime", "metadata.fingerprint", "tags.fingerprint",
	"metadata.generation", "metadata.managedFields", "metadata.resourceVersion",
}

// noteBookkeeping leaves each path's last step with the field that holds it, since that step may be a pattern.
func (f *Field) noteBookkeeping(facts Facts) {
	entries := slices.Concat(usualBookkeeping, []string{facts.Precondition}, slices.Collect(maps.Keys(facts.Said.DropOnChange)))
	if f.Has("spec") && f.Has("status") {
		entries = append(entries, "status") // as in Kubernetes
	}
	for _, entry := range definition.InForce(append(entries, facts.Said.Bookkeeping...)) {
		path := tree.PathOf(entry)
		if len(path) == 0 || path[0].Key == definition.AccessControl {
			continue
		}
		holder := f.marks.at(path[:len(path)-1])
		holder.bookkeeping = append(holder.bookkeeping, tree.PatternOf(path[len(path)-1]))
	}
}

// noteMethods marks what the type's methods show about its fields.
func (m *marks) noteMethods(facts Facts) {
	for _, name := range facts.SetOnce {
		field := m.at(document.Path{}.Field(name))
		field.outputOnly = new(false)
		field.immutable = new(true)
	}
	for _, input := range facts.Inputs {
		field := m.at(document.Path{}.Field(input.Name))
		field.added = input.Schema
		field.inputOnly = new(true)
		field.immutable = new(!input.Changeable)
	}
	for _, settable := range facts.Settable {
		field := m.at(settable.Path)
		field.outputOnly = new(false)
		if settable.ByElement {
			field.unordered = new(true)
			field.listKey = settable.Key
		}
	}
}

// noteFiles marks what provider files say.
func (m *marks) noteFiles(said *definition.Override) {
	if each := definition.OrZero(said.Each); each != "" {
		list := m.at(document.Path{}.Field(each))
		list.listsMembers = true
		list.unordered = new(true)
	}
	for path, key := range said.ListKeys {
		m.at(tree.PathOf(path)).listKey = key
	}
	for _, path := range said.Restate {
		m.at(tree.PathOf(path)).restated = true
	}
	mark := func(entries []string, set func(*marks, *bool)) {
		for _, entry := range entries {
			path, takenBack := strings.CutPrefix(entry, definition.TakeBack)
			set(m.at(tree.PathOf(path)), new(!takenBack))
		}
	}
	mark(said.Immutable, func(field *marks, holds *bool) { field.immutable = holds })
	mark(said.OutputOnly, func(field *marks, holds *bool) { field.outputOnly = holds })
	mark(said.InputOnly, func(field *marks, holds *bool) { field.inputOnly = holds })
	mark(said.Unordered, func(field *marks, holds *bool) { field.unordered = holds })
}
