package view

import (
	"context"
	"strings"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Detail says how much of a manifest is wanted.
type Detail struct {
	// Texts adds ExpandedConfig and Layout, which take the longest.
	Texts bool
	// Sensitive is for editors. It gives the outputs as they are, and the config whatever it holds.
	Sensitive bool
}

// hiddenSource stands in for a config or a template that a viewer may not read.
const hiddenSource = "# Hidden, since it may hold a password. An editor can read it.\n"

// Manifests lists a deployment's manifests, newest first, without their contents.
func (v *Views) Manifests(ctx context.Context, project, deployment string, page model.Page) ([]*model.Manifest, string, error) {
	d, err := state.FindDeployment(ctx, v.store, project, deployment)
	if err != nil {
		return nil, "", err
	}
	rows, next, err := v.store.Manifests(ctx, d.ID, store.Page(page))
	return state.ConvertPage(rows, next, err, listedManifest)
}

func listedManifest(row *store.Manifest) (*model.Manifest, error) {
	provenance, err := state.Decode[model.Provenance](row.Provenance)
	return &model.Manifest{ID: row.ID, Name: row.Name, Created: row.Created, Provenance: provenance}, err
}

// Manifest returns one manifest.
func (v *Views) Manifest(ctx context.Context, project, deployment, name string, detail Detail) (*model.Manifest, error) {
	d, err := state.FindDeployment(ctx, v.store, project, deployment)
	if err != nil {
		return nil, err
	}
	if _, err := state.ReserveManifest(ctx, v.store, d, name, budget.Scanned); err != nil {
		return nil, err
	}
	row, err := state.FindManifest(ctx, v.store, d, name)
	if err != nil {
		return nil, err
	}
	m, expansion, err := openManifest(row)
	if err != nil {
		return nil, err
	}
	if expansion.Manifest == nil {
		if !detail.Sensitive {
			hideSource(m) // only an expansion can tell what it holds
		}
		return m, nil
	}

	layout := expansion.Layout()
	if detail.Texts || !detail.Sensitive {
		masker := v.masker(ctx, project, expansion.Expansion)
		for _, stored := range expansion.resources {
			r, err := stored.open()
			if err != nil {
				return nil, err
			}
			masker.find(*r)
		}
		layout = masker.layout(masker.finish(expansion.Expansion))
		if !detail.Sensitive {
			layout = layout.MapOutputs(func(output template.Output, _ bool) any { return masker.show(output.FinalValue) })
		}
		if !detail.Sensitive && len(masker.hidden) > 0 {
			hideSource(m)
			layout = masker.writtenOutputs(layout)
		}
		if detail.Texts {
			err = addTexts(m, masker, expansion.resources, layout)
		}
	}
	for _, output := range layout.Outputs {
		m.Outputs = append(m.Outputs, model.Output{Name: output.Name, Value: value.Plain(output.FinalValue)})
	}
	return m, err
}

func openManifest(row *store.Manifest) (*model.Manifest, expansion, error) {
	source, err := state.Decode[template.Source](row.Source)
	if err != nil {
		return nil, expansion{}, err
	}
	m, err := listedManifest(row)
	if err != nil {
		return nil, expansion{}, err
	}
	m.Config = source.Config
	m.Imports = source.Imports
	expansion, err := openExpansion(row.Expansion)
	m.Applied = expansion.AppliedAs == row.Name
	if !m.Applied {
		m.RollsBackTo = expansion.AppliedAs
	}
	return m, expansion, err
}

func hideSource(m *model.Manifest) {
	m.Config = hiddenSource
	for i := range m.Imports {
		m.Imports[i].Content = hiddenSource
	}
}

func addTexts(m *model.Manifest, masker *manifestMasker, resources []declared, layout template.Layout) (err error) {
	if m.ExpandedConfig, err = expandedConfig(masker, resources); err != nil {
		return err
	}
	tree, err := document.MarshalYAML(layout)
	m.Layout = string(tree)
	return err
}

// expandedConfig writes one resource at a time, each as a config of its own, and keeps the first one's heading.
func expandedConfig(masker *manifestMasker, resources []declared) (string, error) {
	const heading = "resources:\n"
	if len(resources) == 0 {
		return "resources: []\n", nil
	}
	var config strings.Builder
	config.WriteString(heading)
	for _, stored := range resources {
		r, err := stored.open()
		if err != nil {
			return "", err
		}
		alone := template.Manifest{Resources: []template.Resource{masker.resource(*r)}}
		text, err := document.MarshalYAML(alone.Expanded())
		if err != nil {
			return "", err
		}
		config.Write(text[len(heading):])
	}
	return config.String(), nil
}
