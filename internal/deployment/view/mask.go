package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// manifestMasker hides a manifest's literal passwords, under whatever name templates pass them on.
type manifestMasker struct {
	rules  func(typeName string) sensitive.Rule
	hidden sensitive.Scrubber
	// scrub is made when all that is hidden has been found.
	scrub func(string) string
	// origins is nil unless the outputs may lack their marks.
	origins origins
}

func (v *Views) masker(ctx context.Context, project string, expansion state.Expansion) *manifestMasker {
	m := &manifestMasker{rules: v.rules(ctx, project), hidden: sensitive.Scrubber{}}
	if !expansion.Verbatim && expansion.Resolved != nil {
		m.origins = origins{}
	}
	return m
}

// find is called for each resource, and then finish, before anything is shown.
func (m *manifestMasker) find(r template.Resource) {
	m.hidden.AddLeaves(m.marked(r))
	if m.origins != nil {
		m.origins.add(r, m.rules(cmp.Or(r.Type, r.Action)))
	}
}

// finish returns the layout with its outputs, typed.
func (m *manifestMasker) finish(expansion state.Expansion) template.Layout {
	m.findIn(expansion.Manifest.Layout)
	m.scrub = m.hidden.Func()
	if m.origins != nil {
		return m.origins.mark(expansion.Layout(), expansion.Manifest.Layout)
	}
	return expansion.Layout()
}

func (m *manifestMasker) marked(r template.Resource) map[string]any {
	return markWritten(m.rules(cmp.Or(r.Type, r.Action)), r.Properties)
}

func (m *manifestMasker) resource(r template.Resource) template.Resource {
	r.Properties, _ = m.show(m.marked(r)).(map[string]any)
	return r
}

func (m *manifestMasker) findIn(layout template.Layout) {
	m.hidden.AddLeaves(markWritten(nil, layout.Properties))
	for _, output := range layout.Outputs {
		m.hidden.AddLeaves(markWritten(nil, map[string]any{output.Name: output.FinalValue}))
	}
	for _, child := range layout.Resources {
		m.findIn(child)
	}
}

func (m *manifestMasker) layout(layout template.Layout) template.Layout {
	layout.Properties, _ = m.show(markWritten(nil, layout.Properties)).(map[string]any)
	layout.Resources = slices.Clone(layout.Resources)
	for i, child := range layout.Resources {
		layout.Resources[i] = m.layout(child)
	}
	return layout
}

func (m *manifestMasker) writtenOutputs(layout template.Layout) template.Layout {
	for i, output := range layout.Outputs {
		layout.Outputs[i].Value = m.show(output.Value)
	}
	for _, child := range layout.Resources {
		m.writtenOutputs(child)
	}
	return layout
}

// show also takes the passwords out of text that a template has built around them.
func (m *manifestMasker) show(v any) any {
	if len(m.hidden) == 0 {
		return value.Show(v)
	}
	return value.Map(value.Show(v), func(leaf any) any {
		text, isText := leaf.(string)
		switch {
		case m.hidden[value.Spell(leaf)] != "":
			return value.Redacted
		case isText:
			return m.scrub(text)
		}
		return leaf
	})
}

// markWritten is Rule.Mark for properties as a config has them, where a reference only says where a value comes from.
func markWritten(rule sensitive.Rule, written map[string]any) map[string]any {
	return value.Map(rule.Mark(written), func(leaf any) any {
		if plain := value.Bare(leaf); reference.IsWhole(plain) {
			return plain
		}
		return leaf
	})
}

// rules returns a function that knows which fields of a type are sensitive. A type that cannot be had goes by names alone.
func (v *Views) rules(ctx context.Context, project string) func(typeName string) sensitive.Rule {
	known := map[string]sensitive.Rule{}
	return func(typeName string) sensitive.Rule {
		rule, found := known[typeName]
		if !found {
			if t, err := v.providers.Type(ctx, project, typeName); err == nil {
				rule = t.Properties().Sensitive()
			}
			known[typeName] = rule
		}
		return rule
	}
}
