package view

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"iter"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Inventory names what a deployment has and what a pending change would add. It reads the resources
// only when asked, so that one page of a large deployment costs little.
type Inventory struct {
	// Names are sorted.
	Names []string

	views      *Views
	deployment *store.Deployment
	// These are by name, and none is decoded. While a replacement is under way two records share a name.
	records map[string][]store.RecordEntry
	updates map[string]json.RawMessage
	// pending has the resources of the manifest that is previewed or has unfinished steps.
	pending map[string]declared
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
	index, err := v.store.RecordIndex(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	if err := budget.Take(ctx, budget.Listed(len(index), 0)); err != nil {
		return nil, err
	}
	in.records = make(map[string][]store.RecordEntry, len(index))
	for _, entry := range index {
		in.records[entry.Name] = append(in.records[entry.Name], entry)
	}
	names := slices.Collect(maps.Keys(in.records))
	for name := range in.updates {
		if in.pending[name] != nil {
			names = append(names, name)
		}
	}
	in.Names = state.Union(names)
	return in, nil
}

// Resources lists a deployment's whole inventory, by name.
func (v *Views) Resources(ctx context.Context, project, deployment string) ([]*model.Resource, error) {
	in, err := v.Inventory(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	return in.Read(ctx, in.Names)
}

// Read returns the resources with those names. It leaves out any that is not there.
func (in *Inventory) Read(ctx context.Context, names []string) ([]*model.Resource, error) {
	if err := budget.Take(ctx, budget.Decoded(in.sizeOf(names...))); err != nil {
		return nil, err
	}
	return in.read(ctx, names)
}

// batchBytes is how much of what is stored a stream has decoded at once.
const batchBytes = 64 << 10

// Stream gives all of the resources, for the memory that a few of them take.
func (in *Inventory) Stream(ctx context.Context) (iter.Seq2[*model.Resource, error], error) {
	var batches [][]string
	start, size, largest := 0, 0, 0
	for i, name := range in.Names {
		size += in.sizeOf(name)
		largest = max(largest, size)
		if size >= batchBytes || i == len(in.Names)-1 {
			batches = append(batches, in.Names[start:i+1])
			start = i + 1
			size = 0
		}
	}
	return func(yield func(*model.Resource, error) bool) {
		for _, names := range batches {
			resources, err := in.read(ctx, names)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, r := range resources {
				if !yield(r, nil) {
					return
				}
			}
		}
	}, budget.Take(ctx, budget.Decoded(largest))
}

func (in *Inventory) sizeOf(names ...string) (size int) {
	for _, name := range names {
		size += len(in.updates[name]) + len(in.pending[name])
		for _, entry := range in.records[name] {
			size += entry.Size
		}
	}
	return size
}

func (in *Inventory) read(ctx context.Context, names []string) ([]*model.Resource, error) {
	d := in.deployment
	recorded, err := in.newestRecords(ctx, names)
	if err != nil {
		return nil, err
	}
	rules := in.views.rules(ctx, d.Project)
	protection := in.views.Protection(ctx, d.Project)
	resources := make([]*model.Resource, 0, len(names))
	for _, name := range names {
		update, err := state.Decode[*model.Step](in.updates[name])
		if err != nil {
			return nil, err
		}
		declared, err := in.pending[name].open()
		if err != nil {
			return nil, err
		}
		var r model.Resource
		switch record := recorded[name]; {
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

func (in *Inventory) newestRecords(ctx context.Context, names []string) (map[string]*state.Record, error) {
	var ids []string
	for _, name := range names {
		for _, entry := range in.records[name] {
			ids = append(ids, entry.ID)
		}
	}
	records, err := state.OpenRows(in.views.store.RecordsByID(ctx, in.deployment.ID, ids))
	slices.SortFunc(records, func(a, b *state.Record) int { return a.Created.Compare(b.Created) })
	byName := make(map[string]*state.Record, len(records))
	for _, r := range records {
		byName[r.Name] = r
	}
	return byName, err
}

func resourceOf(r *state.Record, manifest string, rule sensitive.Rule) model.Resource {
	return model.Resource{
		Name: r.Name, Type: r.Type, FullName: r.FullName(), URL: r.URL, ServingURL: r.ServingURL, Manifest: manifest, DependsOn: r.DependsOn,
		Properties: value.Show(markWritten(rule, r.Config())), FinalProperties: value.Show(rule.Mark(r.Properties)), AccessControl: r.AccessControl,
		Acquired: r.Unowned, Unfinished: r.Unfinished(), Created: r.Created, Updated: r.Updated,
	}
}

// resourceID is a stable number, which Deployment Manager's clients require.
func resourceID(deploymentID int64, name string) int64 {
	hash := fnv.New64a()
	hash.Write(value.Encode([]any{deploymentID, name}))
	return int64(hash.Sum64() >> 1)
}
