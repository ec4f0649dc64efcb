package drift

import (
	"cmp"
	"context"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

// Last returns what the latest check found, and makes no call to Google.
func (c *Checker) Last(ctx context.Context, t model.Target) (*model.LastDrift, error) {
	d, err := state.FindDeployment(ctx, c.Store, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	stored, err := c.Store.Drift(ctx, d.ID)
	if err != nil {
		return nil, state.OrMissing(err, t.Project, "deployments/"+t.Name)
	}
	if err := budget.Take(ctx, budget.Decoded(len(stored.Report))); err != nil {
		return nil, err
	}
	report, err := state.Decode[model.DriftReport](stored.Report)
	if err != nil {
		return nil, err
	}
	last := &model.LastDrift{DriftReport: report, CheckTime: stored.Checked}
	last.Name = d.Name
	last.State = cmp.Or(model.DriftState(stored.State), model.DriftUnknown)
	last.Outdated = report.State == model.Drifted && last.State != model.Drifted
	last.Changes = append([]model.Change{}, report.Changes...)
	return last, c.withhold(ctx, d.ID, t, last.Changes)
}

// withhold drops the live values of resources in projects that the actor may not view. Whoever made the check may
// have had a wider reach.
func (c *Checker) withhold(ctx context.Context, deploymentID int64, t model.Target, changes []model.Change) error {
	if len(changes) == 0 || t.Actor.Everywhere {
		return nil
	}
	if err := (state.Workload{DeploymentID: deploymentID}).Reserve(ctx, c.Store); err != nil {
		return err
	}
	records, err := state.Load(ctx, c.Store, deploymentID)
	if err != nil {
		return err
	}
	viewable := map[string]bool{}
	for _, r := range records {
		declared, _ := r.Properties["project"].(string) // as a bucket has, whose name does not say
		viewable[r.Name] = t.Actor.Sees(cmp.Or(state.ProjectOf(r.Identity), declared, t.Project))
	}
	for i, change := range changes {
		if len(change.Fields) > 0 && !viewable[change.Resource] {
			changes[i].Fields = []model.Field{}
			changes[i].Note = "What differs is left out: the resource lies in a project that you may not view, or has left the deployment."
		}
	}
	return nil
}
