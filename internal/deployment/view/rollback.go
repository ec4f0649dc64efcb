package view

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// RollbackTarget chooses the manifest to go back to. After a rollback that is unfinished, that is its target again,
// so that asking twice does not turn round. After any other unfinished change it is the last manifest that was
// applied whole, and otherwise the one before that.
func (v *Views) RollbackTarget(ctx context.Context, project, deployment string) (model.RollbackTarget, error) {
	none := model.Refuse(model.NotFound, "deployment %s has no earlier manifest with another config that was applied in full", deployment)
	d, err := state.FindDeployment(ctx, v.store, project, deployment)
	if err != nil {
		return model.RollbackTarget{}, err
	}
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return model.RollbackTarget{}, err
	}
	if data.Unfinished(d) {
		if attempted, err := v.opened(ctx, d, data.Attempted); err == nil && attempted.RollsBackTo != "" {
			return model.RollbackTarget{Manifest: attempted.RollsBackTo, Resumes: true}, nil
		}
	}
	if d.Manifest == "" {
		return model.RollbackTarget{}, none
	}
	if data.Unfinished(d) || data.Failure != "" {
		return model.RollbackTarget{Manifest: d.Manifest}, nil
	}
	name, err := v.appliedBefore(ctx, d)
	if err == nil && name == "" {
		err = none
	}
	return model.RollbackTarget{Manifest: name}, err
}

// appliedBefore finds the newest manifest that was applied whole and has another config than the present one.
func (v *Views) appliedBefore(ctx context.Context, d *store.Deployment) (string, error) {
	current, err := v.opened(ctx, d, d.Manifest)
	if err != nil {
		return "", err
	}
	for row, err := range v.store.EachManifest(ctx, d.ID) {
		if err != nil {
			return "", err
		}
		if row.ID >= current.ID {
			continue
		}
		m, err := v.opened(ctx, d, row.Name)
		if err != nil {
			return "", err
		}
		if m.Applied && (m.Config != current.Config || !slices.Equal(m.Imports, current.Imports)) {
			return m.Name, nil
		}
	}
	return "", nil
}

func (v *Views) opened(ctx context.Context, d *store.Deployment, name string) (*model.Manifest, error) {
	done, err := state.ReserveManifest(ctx, v.store, d, name, budget.Scanned)
	if err != nil {
		return nil, err
	}
	defer done()
	row, err := state.FindManifest(ctx, v.store, d, name)
	if err != nil {
		return nil, err
	}
	m, _, err := openManifest(row)
	return m, err
}
