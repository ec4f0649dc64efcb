package view

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/value"
)

// SharedOutputs returns the outputs that other deployments can use. Whatever a viewer may not see in them is Sensitive.
func (v *Views) SharedOutputs(ctx context.Context, project string, expansion state.Expansion) map[string]any {
	masker := v.masker(ctx, project, expansion)
	for _, r := range expansion.Manifest.Resources {
		masker.find(r)
	}
	return value.HideWhere(masker.finish(expansion).Shared(), func(leaf any) bool { return masker.show(leaf) != leaf })
}

// addUses fills in which outputs a deployment uses, and who uses its own.
func (v *Views) addUses(ctx context.Context, d *model.Deployment) error {
	inputs, err := v.store.UsesBy(ctx, d.ID)
	if err != nil {
		return err
	}
	for _, use := range inputs {
		d.Uses = append(d.Uses, model.OutputUse{Project: use.Project, Deployment: use.Deployment, Output: use.Output, Stale: use.Stale})
		d.Stale = d.Stale || use.Stale
	}
	consumers, err := v.store.UsesOf(ctx, d.Project, d.Name)
	for _, use := range consumers {
		shown := model.OutputUse{Output: use.Output, Stale: use.Stale}
		if use.ConsumerProject == d.Project {
			shown.Project = use.ConsumerProject
			shown.Deployment = use.Consumer
		}
		d.UsedBy = append(d.UsedBy, shown)
	}
	return err
}
