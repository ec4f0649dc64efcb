package view

import (
	"context"
	"hash/fnv"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Inventory names what a deployment has and what a pending change would add. It reads the resources
// only when asked, so that one page of a large deployment costs little.
type Inventory struct {
	// Names are sorted.
	Names []string

	views      *Views
	deployment *store.Deployment
	updates    map[string]*model.Step
	// pending has the resources of the manifest that is previewed or has unfinished steps.
	pending map[string]*template.Resource
}

// Inventory returns a deployment's inventory.
func (v *Views) Inventory(ctx context.Context, project, deployment string) (*Inventory, error) {
	d, err := state.FindDeployment(ctx, v.store, project, deployment)
	if err != nil {
		return nil, err
	}
	in := &Inventory{views: v, deployment: d}
	shown, err := v.deploymentOf(ctx, d)
	if err != nil {
		return nil, err
	}
	// Steps are read first: a step that has ended since then has its record in place.
	if in.updates, err = v.pendingUpdates(ctx, shown); err != nil {
		return nil, err
	}
	if len(in.updates) > 0 || shown.Status == model.StatusInPreview {
		if in.pending, err = v.pendingResources(ctx, d); err != nil {
			return nil, err
		}
	}
	names, err := v.store.RecordNames(ctx, d.ID)
	for name := range in.updates {
		if in.pending[name] != nil {
			names = append(names, name)
		}
	}
	in.Names = state.Union(names)
	return in, err
}

// Resources lists a deployment's whole inventory, by name.
func (v *Views) Resources(ctx context.Context, project, deployment string) ([]*model.Resource, error) {
	in, err := v.Inventory(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	return in.Read(ctx, in.Names)
}

// Read returns the resources with those names, which are sorted. It leaves out any that is not there.
func (in *Inventory) Read(ctx context.Context, names []string) ([]*model.Resource, error) {
	d := in.deployment
	resources := make([]*model.Resource, 0, len(names))
	if len(names) == 0 {
		return resources, nil
	}
	records, err := state.OpenRows(in.views.store.RecordsBetween(ctx, d.ID, names[0], names[len(names)-1]))
	if err != nil {
		return nil, err
	}
	// While a replacement is under way two records share a name, and the newer one is shown.
	slices.SortFunc(records, func(a, b *state.Record) int { return a.Created.Compare(b.Created) })
	recorded := make(map[string]*state.Record, len(records))
	for _, r := range records {
		recorded[r.Name] = r
	}
	rules := in.views.rules(ctx, d.Project)
	protection := in.views.Protection(ctx, d.Project)
	for _, name := range names {
		var r model.Resource
		record, declared, update := recorded[name], in.pending[name], in.updates[name]
		switch {
		case record != nil:
			r = resourceOf(record, d.Manifest, rules(record.Type))
			r.Protection = protection(record)
			r.NewDependsOn = slices.DeleteFunc(dependenciesOf(declared), func(other string) bool { return slices.Contains(record.DependsOn, other) })
		case declared != nil && update != nil:
			r = model.Resource{
				Name: name, Type: update.Type, FullName: update.FullName, DependsOn: dependenciesOf(declared),
				Properties: value.Show(markWritten(rules(update.Type), declared.Properties)), AccessControl: declared.AccessControl,
			}
		default:
			continue
		}
		r.ID = resourceID(d.ID, name)
		r.Update = update
		resources = append(resources, &r)
	}
	return resources, nil
}

func resourceOf(r *state.Record, manifest string, rule sensitive.Rule) model.Resource {
	return model.Resource{
		Name: r.Name, Type: r.Type, FullName: r.FullName(), URL: r.URL, ServingURL: r.ServingURL, Manifest: manifest, DependsOn: r.DependsOn,
		Properties: value.Show(markWritten(rule, r.Config())), FinalProperties: value.Show(rule.Mark(r.Properties)), AccessControl: r.AccessControl,
		Acquired: r.Unowned, Unfinished: r.Unfinished(), Created: r.Created, Updated: r.Updated,
	}
}

// pendingUpdates has the changes of the preview, or the unfinished steps of the operation that the status comes from.
func (v *Views) pendingUpdates(ctx context.Context, d *model.Deployment) (_ map[string]*model.Step, err error) {
	var steps []model.Step
	if d.Preview != nil {
		var saved state.SavedPlan
		saved, err = state.LoadPlan(ctx, v.store, d.Project, d.Name, d.Preview.Plan)
		for _, change := range saved.Changes {
			steps = append(steps, model.Step{Change: change, State: model.InPreview})
		}
	} else if d.Cause != nil {
		steps, err = v.Steps(ctx, d.Project, d.Cause.Name)
	}
	updates := map[string]*model.Step{}
	for _, step := range slices.Backward(steps) {
		if step.State != model.Completed {
			updates[step.Resource] = &step
		}
	}
	return updates, err
}

// pendingResources has the pending manifest's resources by name.
func (v *Views) pendingResources(ctx context.Context, d *store.Deployment) (map[string]*template.Resource, error) {
	if d.PendingManifest == "" {
		return nil, nil
	}
	row, err := state.FindManifest(ctx, v.store, d, d.PendingManifest)
	if err != nil {
		return nil, err
	}
	expansion, err := state.Decode[state.Expansion](row.Expansion)
	if err != nil || expansion.Manifest == nil {
		return nil, err
	}
	byName := make(map[string]*template.Resource, len(expansion.Manifest.Resources))
	for _, declared := range slices.Backward(expansion.Manifest.Resources) {
		byName[declared.Name] = &declared
	}
	return byName, nil
}

func dependenciesOf(declared *template.Resource) []string {
	if declared == nil {
		return nil
	}
	var referenced []string
	references, _ := template.References([]any{declared.Properties, declared.AccessControl})
	for _, ref := range references {
		referenced = append(referenced, ref.Resource)
	}
	return state.Union(declared.DependsOn, referenced)
}

// resourceID is a stable number, which Deployment Manager's clients require.
func resourceID(deploymentID int64, name string) int64 {
	hash := fnv.New64a()
	hash.Write(value.Encode([]any{deploymentID, name}))
	return int64(hash.Sum64() >> 1)
}
