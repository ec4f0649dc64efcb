package state

import (
	"context"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/store"
)

// Workload is what a plan, an operation or a drift check will load of a deployment.
type Workload struct {
	DeploymentID int64
	// Manifest is empty if it has none, or one that is not stored.
	Manifest string
	// Later is what the work is known to take further on. Reserving it now saves a second wait.
	Later budget.Bytes
}

// Memory estimates a workload from the sizes of its rows. A manifest that has yet to be expanded pays for that then.
func (w Workload) Memory(ctx context.Context, s *store.Store) (budget.Bytes, error) {
	records, err := s.RecordsVolume(ctx, w.DeploymentID)
	memory := w.Later + budget.Records(records.Rows, records.Bytes)
	if err != nil || w.Manifest == "" {
		return memory, err
	}
	manifest, err := s.ManifestSizes(ctx, w.DeploymentID, w.Manifest)
	return memory + budget.Scanned(manifest.Source) + budget.Expansion(manifest.Expansion), err
}

// Reserve takes the workload's Memory from the budget.
func (w Workload) Reserve(ctx context.Context, s *store.Store) error {
	memory, err := w.Memory(ctx, s)
	if err != nil {
		return err
	}
	defer budget.Return(ctx, w.Later)
	return budget.Take(ctx, memory)
}

// ReserveManifest takes from the budget what it costs to read a manifest in that way, until done is called.
func ReserveManifest(ctx context.Context, s *store.Store, d *store.Deployment, name string, cost func(bytes int) budget.Bytes) (done func(), err error) {
	sizes, err := s.ManifestSizes(ctx, d.ID, name)
	if err != nil {
		return nil, err
	}
	memory := cost(sizes.Total())
	return func() { budget.Return(ctx, memory) }, budget.Take(ctx, memory)
}

// ReservePlan takes from the budget what it costs to read a saved plan.
func ReservePlan(ctx context.Context, s *store.Store, project, deployment, id string) error {
	sizes, err := s.PlanSizes(ctx, project, deployment, id)
	if err != nil {
		return err
	}
	return budget.Take(ctx, budget.Decoded(sizes.Data)+budget.Scanned(sizes.Source+sizes.Expansion))
}
