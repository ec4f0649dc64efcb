package draws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// position tells a leaf by indexes, which are the same in all runs of one config.
type position struct {
	resource int
	path     string
}

// inLayout is the resource of a leaf that belongs to the layout.
const inLayout = -1

type leaf struct {
	value any
	// place tells the leaf by the names and types around it, which an edit of the config leaves alone.
	place string
	// sent is set if it belongs to a resource.
	sent bool
}

func leavesOf(m *template.Manifest) map[position]leaf {
	leaves := map[position]leaf{}
	mapLeaves(m, func(at position, l leaf) any {
		leaves[at] = l
		return l.value
	})
	return leaves
}

func versionsAt(runs []map[position]leaf, at position) (versions []any) {
	for _, run := range runs {
		versions = append(versions, run[at].value)
	}
	return versions
}

// mapLeaves copies a manifest with each leaf of its resources and its layout replaced.
func mapLeaves(m *template.Manifest, replace func(position, leaf) any) *template.Manifest {
	mapped := *m
	mapped.Resources = slices.Clone(m.Resources)
	renamed := map[string]string{}
	for i, r := range m.Resources {
		written := map[string]any{
			"name": r.Name, "type": r.Type, "action": r.Action,
			"properties": r.Properties, "metadata": r.Metadata, "accessControl": r.AccessControl, "inherited": r.Inherited,
		}
		fields := walk(written, position{resource: i}, labelOf(written), replace).(map[string]any)
		to := &mapped.Resources[i]
		to.Name, to.Type, to.Action = value.Spell(fields["name"]), value.Spell(fields["type"]), value.Spell(fields["action"])
		to.Properties, to.Metadata = fields["properties"].(map[string]any), fields["metadata"].(map[string]any)
		to.AccessControl, to.Inherited = fields["accessControl"].(map[string]any), fields["inherited"].(map[string]any)
		renamed[r.Name] = to.Name
	}
	for i, r := range mapped.Resources {
		mapped.Resources[i].DependsOn = nil
		for _, name := range r.DependsOn {
			mapped.Resources[i].DependsOn = append(mapped.Resources[i].DependsOn, cmp.Or(renamed[name], name))
		}
	}
	layout, _ := state.Decode[any](value.Encode(m.Layout)) // our own JSON
	mapped.Layout, _ = state.Decode[template.Layout](value.Encode(walk(layout, position{resource: inLayout}, "", replace)))
	return &mapped
}

func walk(v any, at position, place string, replace func(position, leaf) any) any {
	switch v := v.(type) {
	case map[string]any:
		fields := maps.Clone(v)
		for key, field := range v {
			step := strconv.Quote(key)
			label := ""
			if key == "value" { // of a pair such as {name: DB_PASSWORD, value: …}
				label = labelOf(v)
			}
			fields[key] = walk(field, position{at.resource, at.path + step}, place+label+step, replace)
		}
		return fields
	case []any:
		items := slices.Clone(v)
		namesakes := map[string]int{}
		for i, item := range v {
			label := labelOf(item)
			items[i] = walk(item, position{at.resource, fmt.Sprintf("%s[%d]", at.path, i)}, fmt.Sprintf("%s[%s%d]", place, label, namesakes[label]), replace)
			namesakes[label]++
		}
		return items
	}
	return replace(at, leaf{value: v, place: place, sent: at.resource != inLayout})
}

// labelOf tells an element of a list from the others. It has each field by which sensitive.Rule judges the rest.
func labelOf(element any) (label string) {
	fields, _ := element.(map[string]any)
	for _, key := range []string{"name", "key", "fieldName", "type", "action"} {
		if text, ok := fields[key].(string); ok {
			label += key + strconv.Quote(text)
		}
	}
	return label
}

// alignedWith gives a manifest with its resources in the order of another run of its config. Those whose names were
// drawn pair up in the order of the layout, which Deployment Manager's list of resources need not have.
func alignedWith(run, m *template.Manifest) *template.Manifest {
	byName := map[string]template.Resource{}
	for _, r := range m.Resources {
		byName[r.Name] = r
	}
	aligned := &template.Manifest{Resources: make([]template.Resource, len(run.Resources)), Layout: m.Layout}
	var unnamed []int
	for i, r := range run.Resources {
		if namesake, ok := byName[r.Name]; ok {
			aligned.Resources[i] = namesake
			delete(byName, r.Name)
		} else {
			unnamed = append(unnamed, i)
		}
	}
	var rest []template.Resource
	for _, name := range m.Layout.ResourceNames() {
		if r, ok := byName[name]; ok {
			rest = append(rest, r)
		}
	}
	if slices.EqualFunc(unnamed, rest, func(i int, r template.Resource) bool { return run.Resources[i].Type == r.Type }) {
		for j, i := range unnamed {
			aligned.Resources[i] = rest[j]
		}
	}
	return aligned
}
