package template

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// flattener turns the tree of instances into a list of resources and their layout.
type flattener struct {
	problems, warnings *document.ProblemSet
	resolver           *resolver

	resources []Resource
	made      map[*instance]span
	listed    map[*instance][]*document.Node // dependsOn as written
	known     map[string]bool                // names of resources
	templates map[string][]*instance         // by name
	edges     int
	size      int // counts against maxExpandedSize
}

// span is the part of the resources that an instance made.
type span struct{ from, to int }

func flattenTree(root *instance, c *checker, r *resolver, renderedSize int) ([]Resource, Layout) {
	f := flattener{
		problems: &c.problems, warnings: &c.warnings, resolver: r, size: renderedSize, resources: []Resource{},
		made: map[*instance]span{}, listed: map[*instance][]*document.Node{}, known: map[string]bool{}, templates: map[string][]*instance{},
	}
	layout := f.flatten(root)
	f.spellOutInstances(root, layout.Outputs)
	f.link(root, nil, nil)
	f.inherit(root, nil)
	return f.resources, layout
}

func (f *flattener) flatten(in *instance) Layout {
	from := len(f.resources)
	var layout Layout
	switch {
	case in.entry == nil:
	case in.template == "":
		r := f.resource(in)
		f.resources, f.known[r.Name] = append(f.resources, r), true
		layout = Layout{Name: r.Name, Type: r.Type, Action: r.Action}
	default:
		layout = Layout{Name: plainReferences(in.name), Type: in.template}
		layout.Properties, _ = unscoped(in.entry.Get("properties")).Value().(map[string]any)
		f.listed[in] = f.resolver.resolve(in.entry.Get("metadata").Get("dependsOn")).Leaves()
		f.templates[in.name] = append(f.templates[in.name], in)
		if policy := in.entry.Get("accessControl"); !policy.IsNull() {
			f.warnings.Addf(policy.Position, "accessControl is ignored on a template; put it on the template's resources")
		}
	}
	for _, child := range in.children {
		layout.Resources = append(layout.Resources, f.flatten(child))
	}
	layout.Outputs = f.finalOutputs(in.outputs)
	f.made[in] = span{from, len(f.resources)}
	return layout
}

func (f *flattener) finalOutputs(set *outputSet) (outputs []Output) {
	if set == nil {
		return nil
	}
	for _, name := range set.names {
		out := set.byName[name]
		f.resolver.resolveOutput(out)
		outputs = append(outputs, Output{Name: plainReferences(name), Value: unscoped(out.written).Value(), FinalValue: out.plain})
	}
	return outputs
}

// spellOutInstances lets an output of the config name a whole instance, which stands for a map of its outputs.
func (f *flattener) spellOutInstances(root *instance, outputs []Output) {
	lookUp := func(r reference.Reference) (any, bool, error) {
		if r.Output != nil || len(r.Path) > 0 || f.known[r.Resource] {
			return nil, false, nil
		}
		at := slices.IndexFunc(root.children, func(in *instance) bool { return in.name == r.Resource })
		if at < 0 || r.Calls != nil {
			return nil, false, nil
		}
		values := map[string]any{}
		for _, output := range f.finalOutputs(root.children[at].outputs) {
			values[output.Name] = output.FinalValue
		}
		size, _ := document.Measure(values)
		return values, true, f.resolver.spend(size)
	}
	for i, output := range outputs {
		// The plan reports a reference that is still there.
		if final, err := reference.Substitute(output.FinalValue, lookUp, nil); err == nil {
			outputs[i].FinalValue = final
		}
	}
}

func (f *flattener) resource(in *instance) Resource {
	fields := make([]document.Entry, 0, len(in.entry.Entries))
	for _, field := range in.entry.Entries {
		switch field.Key {
		case "name", "type", "action", "properties", "metadata":
			fields = append(fields, document.Entry{Key: field.Key, Value: f.resolver.resolve(field.Value)})
		case "accessControl":
			fields = append(fields, document.Entry{Key: field.Key, Value: unscoped(field.Value)})
		}
	}
	entry := document.NewMap(in.entry.Position, fields)
	f.listed[in] = entry.Get("metadata").Get("dependsOn").Leaves()
	f.warnOfLookalikes(entry)
	return Resource{
		Name:          f.text(entry, "name"),
		Type:          f.text(entry, "type"),
		Action:        f.text(entry, "action"),
		Properties:    f.fields(entry, "properties"),
		Metadata:      f.fields(entry, "metadata"),
		AccessControl: f.fields(entry, "accessControl"),
		Position:      entry.Position,
		Places:        placesOf(entry),
		Respelt:       respeltIn(entry.Get("properties"), nil),
	}
}

func (f *flattener) text(entry *document.Node, key string) string {
	n := entry.Get(key)
	text, ok := n.Text()
	if !ok && !n.IsNull() {
		f.problems.Addf(n.Position, "%s must be text, not %s", key, n.Describe())
	}
	return text
}

func (f *flattener) fields(entry *document.Node, key string) map[string]any {
	n := entry.Get(key)
	fields, ok := n.Value().(map[string]any)
	if !ok && !n.IsNull() {
		f.problems.Addf(n.Position, "%s must be a map, not %s", key, n.Describe())
	}
	return fields
}

func (f *flattener) warnOfLookalikes(n *document.Node) {
	mapNodes(n, "$", func(leaf *document.Node, text string) *document.Node {
		for _, warning := range reference.Lookalikes(text) {
			f.warnings.Addf(leaf.Position, "%s", warning)
		}
		return leaf
	})
}

// respeltIn appends to path in place, so that a deep value costs no more than a flat one.
func respeltIn(n *document.Node, path document.Path) (paths []string) {
	if n == nil {
		return nil
	}
	if n.Respelt {
		return []string{path.String()}
	}
	for _, entry := range n.Entries {
		paths = append(paths, respeltIn(entry.Value, append(path, document.Step{Kind: document.Field, Key: entry.Key}))...)
	}
	for i, item := range n.Items {
		paths = append(paths, respeltIn(item, append(path, document.Step{Kind: document.Item, Index: i}))...)
	}
	return paths[:min(len(paths), maxRespelt)]
}

// maxRespelt bounds what aliases can make of one such value.
const maxRespelt = 32
