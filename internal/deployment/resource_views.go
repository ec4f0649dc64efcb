package deployment

import (
	"context"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Resources lists, by name, what a deployment has and what a pending change would add.
func (s *Service) Resources(ctx context.Context, project, deployment string) ([]*Resource, error) {
	d, err := s.storedDeployment(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	// Steps are read first: a step that has ended since then has its record in place.
	updates, err := s.pendingUpdates(ctx, d)
	if err != nil {
		return nil, err
	}
	records, err := s.records(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	// While a replacement is under way two records share a name, and the newer one is shown.
	slices.SortFunc(records, func(a, b *record) int { return a.Created.Compare(b.Created) })
	byName := make(map[string]*Resource, len(records))
	for _, r := range records {
		written := r.Written
		if written == nil {
			written = r.Properties
		}
		byName[r.Name] = &Resource{
			Name: r.Name, Type: r.Type, URL: r.URL, ServingURL: r.ServingURL, Manifest: d.Manifest, DependsOn: r.DependsOn,
			Properties: written, FinalProperties: r.Properties, AccessControl: r.AccessControl,
			Acquired: r.Acquired, Created: r.Created, Updated: r.Updated,
		}
		if r.Kind != actionKind && r.Identity.Known() {
			byName[r.Name].FullName = r.Identity.String()
		}
	}
	if err := s.addAnnounced(ctx, d, byName, updates); err != nil {
		return nil, err
	}

	resources := make([]*Resource, 0, len(byName))
	schemas := map[string]*provider.Field{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r := byName[name]
		if _, known := schemas[r.Type]; !known {
			schemas[r.Type] = s.schemaNamed(ctx, project, r.Type)
		}
		r.ID, r.Update = resourceID(d.ID, name), updates[name]
		r.Properties = new(masker).maskBody(r.Properties, schemas[r.Type])
		r.FinalProperties = new(masker).maskBody(r.FinalProperties, schemas[r.Type])
		resources = append(resources, r)
	}
	return resources, nil
}

// pendingUpdates has the unfinished steps of the latest operation, or the changes of the preview.
func (s *Service) pendingUpdates(ctx context.Context, d *store.Deployment) (map[string]*Step, error) {
	updates := map[string]*Step{}
	data, err := decode[deploymentData](d.Data)
	if err != nil {
		return nil, err
	}
	if data.Preview != nil {
		saved, err := s.savedPlan(ctx, d.ID)
		if err != nil {
			return nil, err
		}
		for _, change := range slices.Backward(saved.Changes) {
			updates[change.Resource] = &Step{Change: change, State: InPreview}
		}
		return updates, nil
	}
	steps, err := s.Steps(ctx, d.Project, d.Operation)
	for _, step := range slices.Backward(steps) {
		if step.State != Completed {
			updates[step.Resource] = &step
		}
	}
	return updates, err
}

// addAnnounced adds the resources that have a step and no record yet.
func (s *Service) addAnnounced(ctx context.Context, d *store.Deployment, byName map[string]*Resource, updates map[string]*Step) error {
	if d.PendingManifest == "" || len(updates) == 0 {
		return nil
	}
	row, err := s.storedManifest(ctx, d, d.PendingManifest)
	if err != nil {
		return err
	}
	expanded, err := decode[expansion](row.Expansion)
	if err != nil || expanded.Manifest == nil {
		return err
	}
	for _, declared := range expanded.Manifest.Resources {
		update := updates[declared.Name]
		if update == nil || byName[declared.Name] != nil {
			continue
		}
		dependsOn := slices.Clone(declared.DependsOn)
		references, _ := template.References([]any{declared.Properties, declared.AccessControl})
		for _, ref := range references {
			dependsOn = append(dependsOn, ref.Resource)
		}
		slices.Sort(dependsOn)
		byName[declared.Name] = &Resource{
			Name: declared.Name, Type: update.Type, FullName: update.FullName, DependsOn: slices.Compact(dependsOn),
			Properties: declared.Properties, AccessControl: declared.AccessControl,
		}
	}
	return nil
}

// schemaNamed is the schema of a type, or nil where that cannot be had.
func (s *Service) schemaNamed(ctx context.Context, project, typeName string) *provider.Field {
	name, err := s.catalog.ParseName(typeName)
	if err != nil || name.Project != "" && name.Project != project {
		return nil
	}
	p, err := s.Provider(ctx, project, name.Provider)
	if err != nil {
		return nil
	}
	t, err := p.Type(ctx, name.Collection)
	if err != nil {
		return nil
	}
	return t.Field()
}

// resourceID is a stable number, which Deployment Manager's clients require.
func resourceID(deploymentID int64, name string) int64 {
	hash := fnv.New64a()
	hash.Write(encode([]any{deploymentID, name}))
	return int64(hash.Sum64() >> 1)
}
