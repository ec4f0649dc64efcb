package view

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// operationsAtOnce is small, since an operation can have many errors and warnings.
const operationsAtOnce = 100

// ManifestHistory is Manifests with what became of each. Their operations tell that, and are far smaller than their expansions.
func (v *Views) ManifestHistory(ctx context.Context, project, deployment string, page model.Page) ([]*model.ManifestEntry, string, error) {
	d, err := state.FindDeployment(ctx, v.store, project, deployment)
	if err != nil {
		return nil, "", err
	}
	rows, next, err := v.store.Manifests(ctx, d.ID, store.Page(page))
	entries, next, err := state.ConvertPage(rows, next, err, func(row *store.Manifest) (*model.ManifestEntry, error) {
		m, err := listedManifest(row)
		return &model.ManifestEntry{Manifest: m}, err
	})
	if err != nil {
		return nil, "", err
	}
	if err := v.addOutcomes(ctx, d, entries); err != nil {
		return nil, "", err
	}
	for _, entry := range entries {
		if entry.Name == d.Manifest {
			entry.Outcome = model.ManifestApplied
		}
		entry.Applied = entry.Outcome == model.ManifestApplied
	}
	return entries, next, nil
}

// addOutcomes goes back through the deployment's operations until they are older than the entries.
func (v *Views) addOutcomes(ctx context.Context, d *store.Deployment, entries []*model.ManifestEntry) error {
	byName := make(map[string]*model.ManifestEntry, len(entries))
	for _, entry := range entries {
		byName[entry.Name] = entry
	}
	for page := (store.Page{Size: operationsAtOnce}); len(entries) > 0; {
		rows, next, err := v.store.Operations(ctx, d.Project, d.Name, page)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.DeploymentID != d.ID {
				return nil // an earlier deployment had the same name
			}
			if err := v.addOutcome(ctx, d, &row, byName); err != nil {
				return err
			}
		}
		if next == "" || rows[len(rows)-1].Created.Before(entries[len(entries)-1].Created) {
			break
		}
		page.Token = next
	}
	return nil
}

// addOutcome is given the newest operation first. The earliest that applied a manifest has the last word.
func (v *Views) addOutcome(ctx context.Context, d *store.Deployment, row *store.Operation, byName map[string]*model.ManifestEntry) error {
	op, err := state.OperationOf(row)
	if err != nil || byName[op.Manifest] == nil {
		return err
	}
	request, err := state.Decode[state.OperationRequest](row.Request)
	if err != nil {
		return err
	}
	outcome := outcomeOf(op)
	if outcome == model.ManifestApplied && len(request.Policy.Names()) > 0 {
		m, err := v.opened(ctx, d, op.Manifest)
		if err != nil {
			return err
		}
		if !m.Applied {
			outcome = model.ManifestPartlyApplied
		}
	}
	if entry := byName[op.Manifest]; entry.Outcome == "" || outcome == model.ManifestApplied {
		entry.Operation = op.Name
		entry.Outcome = outcome
	}
	return nil
}

func outcomeOf(op *model.Operation) model.ManifestOutcome {
	switch {
	case !op.Done():
		return model.ManifestRunning
	case op.Stopped():
		return model.ManifestStopped
	case len(op.Errors) > 0:
		return model.ManifestFailed
	case op.Type == model.OpPreview:
		return model.ManifestPreviewed
	}
	return model.ManifestApplied
}
