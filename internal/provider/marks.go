package provider

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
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
			m.children = union(m.children, map[string]*marks{step.Key: {}})
		}
		m = m.children[step.Key]
	}
	return m
}

func (t *Type) newField() *Field {
	root := &Field{schema: t.bodySchema(), marks: &marks{}}
	if root.schema == nil {
		return nil
	}
	if !t.takesResource() {
		return root
	}
	root.rules = &t.rules.Override
	t.markCreateInputs(root.marks)
	t.markRoutes(root.marks)
	t.markBookkeeping(root)
	if t.Each() != "" {
		list := root.marks.at(document.Path{}.Field(t.Each()))
		list.listsMembers = true
		list.unordered = new(true)
	}
	for path, key := range t.rules.ListKeys {
		root.marks.at(pathOf(path)).listKey = key
	}
	for _, path := range t.rules.Restate {
		root.marks.at(pathOf(path)).restated = true
	}
	mark := func(entries []string, set func(*marks, *bool)) {
		for _, entry := range entries {
			path, takenBack := strings.CutPrefix(entry, takeBack)
			set(root.marks.at(pathOf(path)), new(!takenBack))
		}
	}
	mark(t.rules.Immutable, func(m *marks, holds *bool) { m.immutable = holds })
	mark(t.rules.OutputOnly, func(m *marks, holds *bool) { m.outputOnly = holds })
	mark(t.rules.InputOnly, func(m *marks, holds *bool) { m.inputOnly = holds })
	mark(t.rules.Unordered, func(m *marks, holds *bool) { m.unordered = holds })
	return root
}

// markCreateInputs adds what the create takes beyond the resource's writable fields.
func (t *Type) markCreateInputs(root *marks) {
	create := t.verbs[Create]
	if create == nil {
		return
	}
	for _, name := range create.request.Names() {
		input := create.request.Child(name)
		switch {
		case name == create.wrapper || create.wrapper != "" && t.parameters[name]:
		case !t.resource.Has(name):
			root.add(name, input, false)
		case t.resource.Child(name).OutputOnly() && !input.OutputOnly():
			m := root.at(document.Path{}.Field(name))
			m.outputOnly = new(false)
			m.immutable = new(true)
		}
	}
	for _, name := range t.settings {
		update := t.verbs[Update]
		root.add(name, t.edition.ParameterSchema(create.Method, name), update != nil && update.hasQuery(name))
	}
}

// add gives the resource a field that no read returns.
func (m *marks) add(name string, schema *discovery.Field, changeable bool) {
	field := m.at(document.Path{}.Field(name))
	field.added = schema
	field.inputOnly = new(true)
	field.immutable = new(!changeable)
}

// markRoutes notes what the methods of single fields show about them.
func (t *Type) markRoutes(root *marks) {
	for _, r := range t.essentialRoutes {
		m := root.at(r.field)
		m.outputOnly = new(false)
		if r.elements != nil {
			m.unordered = new(true)
			m.listKey = r.elements.key
		}
	}
}
