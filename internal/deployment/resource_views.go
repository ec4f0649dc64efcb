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

// Inventory names what a deployment has and what a pending change would add. It reads the resources
// only when asked, so that one page of a large deployment costs little.
type Inventory struct {
	// Names are sorted.
	Names []string

	service    *Service
	deployment *store.Deployment
	updates    map[string]*Step
	announced  map[string]Resource
}

// Inventory returns a deployment's inventory.
func (s *Service) Inventory(ctx context.Context, project, deployment string) (*Inventory, error) {
	d, err := s.storedDeployment(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	in := &Inventory{service: s, deployment: d}
	// Steps are read first: a step that has ended since then has its record in place.
	if in.updates, err = s.pendingUpdates(ctx, d); err != nil {
		return nil, err
	}
	if in.announced, err = s.announced(ctx, d, in.updates); err != nil {
		return nil, err
	}
	names, err := s.store.RecordNames(ctx, d.ID)
	names = slices.AppendSeq(names, maps.Keys(in.announced))
	slices.Sort(names)
	in.Names = slices.Compact(names)
	return in, err
}

// Resources lists a deployment's whole inventory, by name.
func (s *Service) Resources(ctx context.Context, project, deployment string) ([]*Resource, error) {
	in, err := s.Inventory(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	return in.Read(ctx, in.Names)
}

// Read returns the resources with those names, which are sorted. It leaves out any that is not there.
func (in *Inventory) Read(ctx context.Context, names []string) ([]*Resource, error) {
	d, resources := in.deployment, make([]*Resource, 0, len(names))
	if len(names) == 0 {
		return resources, nil
	}
	records, err := decodeRecords(in.service.store.RecordsBetween(ctx, d.ID, names[0], names[len(names)-1]))
	if err != nil {
		return nil, err
	}
	// While a replacement is under way two records share a name, and the newer one is shown.
	slices.SortFunc(records, func(a, b *record) int { return a.Created.Compare(b.Created) })
	recorded := make(map[string]*record, len(records))
	for _, r := range records {
		recorded[r.Name] = r
	}
	schemas := map[string]*provider.Field{}
	for _, name := range names {
		r, announced := in.announced[name]
		if recorded[name] != nil {
			r = recorded[name].resource(d.Manifest)
		} else if !announced {
			continue
		}
		if _, known := schemas[r.Type]; !known {
			schemas[r.Type] = in.service.schemaNamed(ctx, d.Project, r.Type)
		}
		r.ID, r.Update = resourceID(d.ID, name), in.updates[name]
		r.Properties = new(masker).maskBody(r.Properties, schemas[r.Type])
		r.FinalProperties = new(masker).maskBody(r.FinalProperties, schemas[r.Type])
		resources = append(resources, &r)
	}
	return resources, nil
}

func (r *record) resource(manifest string) Resource {
	shown := Resource{
		Name: r.Name, Type: r.Type, URL: r.URL, ServingURL: r.ServingURL, Manifest: manifest, DependsOn: r.DependsOn,
		Properties: r.Written, FinalProperties: r.Properties, AccessControl: r.AccessControl,
		Acquired: r.Acquired, Created: r.Created, Updated: r.Updated,
	}
	if r.Written == nil {
		shown.Properties = r.Properties
	}
	if r.Kind != actionKind && r.Identity.Known() {
		shown.FullName = r.Identity.String()
	}
	return shown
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
	if op, err := s.Operation(ctx, d.Project, d.Operation); err != nil || op.Done() && len(op.Errors) == 0 {
		return updates, err
	}
	steps, err := s.Steps(ctx, d.Project, d.Operation)
	for _, step := range slices.Backward(steps) {
		if step.State != Completed {
			updates[step.Resource] = &step
		}
	}
	return updates, err
}

// announced has the resources that have a step, as the pending manifest declares them.
func (s *Service) announced(ctx context.Context, d *store.Deployment, updates map[string]*Step) (map[string]Resource, error) {
	if d.PendingManifest == "" || len(updates) == 0 {
		return nil, nil
	}
	row, err := s.storedManifest(ctx, d, d.PendingManifest)
	if err != nil {
		return nil, err
	}
	expanded, err := decode[expansion](row.Expansion)
	if err != nil || expanded.Manifest == nil {
		return nil, err
	}
	byName := make(map[string]Resource, len(updates))
	for _, declared := range expanded.Manifest.Resources {
		update := updates[declared.Name]
		if _, seen := byName[declared.Name]; update == nil || seen {
			continue
		}
		dependsOn := slices.Clone(declared.DependsOn)
		references, _ := template.References([]any{declared.Properties, declared.AccessControl})
		for _, ref := range references {
			dependsOn = append(dependsOn, ref.Resource)
		}
		slices.Sort(dependsOn)
		byName[declared.Name] = Resource{
			Name: declared.Name, Type: update.Type, FullName: update.FullName, DependsOn: slices.Compact(dependsOn),
			Properties: declared.Properties, AccessControl: declared.AccessControl,
		}
	}
	return byName, nil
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
