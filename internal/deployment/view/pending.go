package view

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// pendingUpdates has the changes of the preview, or the unfinished steps of the operation that the status comes from.
// Each is the JSON of a Step.
func (v *Views) pendingUpdates(ctx context.Context, d *model.Deployment) (_ map[string]json.RawMessage, err error) {
	var steps []json.RawMessage
	if d.Preview != nil {
		var saved state.SavedPlan
		saved, err = state.LoadPlan(ctx, v.store, d.Project, d.Name, d.Preview.Plan)
		for _, change := range saved.Changes {
			steps = append(steps, value.Encode(model.Step{Change: change, State: model.InPreview}))
		}
	} else if d.Cause != nil {
		steps, err = v.StepsJSON(ctx, d.Project, d.Cause.Name)
	}
	if err != nil {
		return nil, err
	}
	updates := map[string]json.RawMessage{}
	for _, text := range slices.Backward(steps) {
		step, err := state.Decode[struct {
			Resource string          `json:"resource"`
			State    model.StepState `json:"state"`
		}](text)
		if err != nil {
			return nil, err
		}
		if step.State != model.Completed {
			updates[step.Resource] = text
		}
	}
	return updates, nil
}

// pendingResources has the pending manifest's resources by name.
func (v *Views) pendingResources(ctx context.Context, d *store.Deployment) (map[string]declared, error) {
	if d.PendingManifest == "" {
		return nil, nil
	}
	if _, err := state.ReserveManifest(ctx, v.store, d, d.PendingManifest, budget.Scanned); err != nil {
		return nil, err
	}
	row, err := state.FindManifest(ctx, v.store, d, d.PendingManifest)
	if err != nil {
		return nil, err
	}
	expansion, err := openExpansion(row.Expansion)
	if err != nil {
		return nil, err
	}
	byName := make(map[string]declared, len(expansion.resources))
	for _, stored := range slices.Backward(expansion.resources) { // the first of a name is shown
		name, err := stored.name()
		if err != nil {
			return nil, err
		}
		byName[name] = stored
	}
	return byName, nil
}

func dependenciesOf(declared *template.Resource) []string {
	if declared == nil {
		return nil
	}
	var referenced []string
	references, _ := reference.Find([]any{declared.Properties, declared.AccessControl})
	for _, ref := range references {
		referenced = append(referenced, ref.Resource)
	}
	return state.Union(declared.DependsOn, referenced)
}
