// Package view answers what callers ask about deployments, from the store alone.
package view

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// Views is safe for concurrent use.
type Views struct {
	store *store.Store
	// providers tell which fields of a type are sensitive.
	providers *registry.Registry
}

// New returns the views of a store.
func New(s *store.Store, providers *registry.Registry) *Views {
	return &Views{store: s, providers: providers}
}

// Projects lists the projects that have a deployment.
func (v *Views) Projects(ctx context.Context) ([]string, error) { return v.store.Projects(ctx) }

// Deployment returns one deployment.
func (v *Views) Deployment(ctx context.Context, project, name string) (*model.Deployment, error) {
	row, err := state.FindDeployment(ctx, v.store, project, name)
	if err != nil {
		return nil, err
	}
	return v.deploymentOf(ctx, row)
}

// Deployments lists a project's deployments by name.
func (v *Views) Deployments(ctx context.Context, project string, page model.Page) ([]*model.Deployment, string, error) {
	rows, next, err := v.store.Deployments(ctx, project, store.Page(page))
	return state.ConvertPage(rows, next, err, func(row *store.Deployment) (*model.Deployment, error) { return v.deploymentOf(ctx, row) })
}

func (v *Views) deploymentOf(ctx context.Context, row *store.Deployment) (*model.Deployment, error) {
	data, err := state.Decode[state.DeploymentData](row.Data)
	if err != nil {
		return nil, err
	}
	d := &model.Deployment{
		ID: row.ID, Project: row.Project, Name: row.Name, Description: data.Description, Labels: data.Labels, Account: data.Account,
		Fingerprint: row.Fingerprint, Created: row.Created, Updated: row.Updated,
		Manifest: row.Manifest, PendingManifest: row.PendingManifest, Preview: data.Preview,
	}
	if d.Operation, err = v.Operation(ctx, row.Project, row.Operation); err != nil {
		return nil, err
	}
	if err := v.addUses(ctx, d); err != nil {
		return nil, err
	}
	d.Drift = model.DriftStatus{State: cmp.Or(model.DriftState(row.DriftState), model.DriftUnknown), CheckTime: row.DriftChecked}
	var failure *model.Operation
	previewFailure := cmp.Or(data.Preview, &model.Preview{}).Failure
	if name := cmp.Or(previewFailure, data.Failure); name != "" && name != row.Operation {
		failure, err = v.Operation(ctx, row.Project, name)
		if model.IsNotFound(err) {
			err = nil // it is old, and has been pruned
		}
	}
	d.Status, d.Cause = statusOf(standing{
		latest: d.Operation, failure: failure, preview: data.Preview != nil && previewFailure == "",
		whole: row.Manifest != "" && data.Failure == "" && !data.Moved && !data.Unfinished(row) && (row.PendingManifest == "" || data.Preview != nil),
	})
	return d, err
}

// standing is what a deployment's status comes from.
type standing struct {
	// latest is its latest operation. Failure is an earlier one that failed to make the pending preview,
	// or to change its resources, if none has tried since.
	latest, failure *model.Operation
	preview         bool
	// whole is set if its resources are as its applied manifest left them.
	whole bool
}

func statusOf(s standing) (model.Status, *model.Operation) {
	failed := func(op *model.Operation) (model.Status, *model.Operation) {
		if op.Stopped() {
			return model.StatusStopped, op
		}
		return model.StatusFailed, op
	}
	switch {
	case !s.latest.Done():
		return model.StatusRunning, s.latest
	case len(s.latest.Errors) > 0:
		return failed(s.latest)
	case s.preview:
		return model.StatusInPreview, nil
	case s.failure != nil:
		return failed(s.failure)
	case !s.whole:
		return model.StatusIncomplete, nil
	}
	return model.StatusReady, nil
}

// Previewed returns the plan of the pending preview, which is empty if there is none.
// A preview that is still running, or has failed, has no plan, and that is an error.
func (v *Views) Previewed(ctx context.Context, project, name string) (*model.Plan, error) {
	d, err := v.Deployment(ctx, project, name)
	if err != nil {
		return nil, err
	}
	if op := d.Cause; d.Preview != nil && op != nil && op.Type == model.OpPreview {
		if !op.Done() {
			return nil, model.Refuse(model.Busy, "the preview of deployment %s is still being worked out; wait for %s", name, op.Name)
		}
		return nil, op.Errors
	}
	var saved state.SavedPlan
	if d.Preview != nil {
		saved, err = state.LoadPlan(ctx, v.store, project, name, d.Preview.Plan)
	}
	saved.Changes = append([]model.Change{}, saved.Changes...)
	return &saved.Plan, err
}

// Operation returns one operation.
func (v *Views) Operation(ctx context.Context, project, name string) (*model.Operation, error) {
	row, err := state.FindOperation(ctx, v.store, project, name)
	if err != nil {
		return nil, err
	}
	return state.OperationOf(row)
}

// Operations lists a project's operations, or one deployment's, newest first.
func (v *Views) Operations(ctx context.Context, project, deployment string, page model.Page) ([]*model.Operation, string, error) {
	rows, next, err := v.store.Operations(ctx, project, deployment, store.Page(page))
	return state.ConvertPage(rows, next, err, state.OperationOf)
}

// Steps lists what an operation does to each resource, by name.
func (v *Views) Steps(ctx context.Context, project, operation string) ([]model.Step, error) {
	texts, err := v.StepsJSON(ctx, project, operation)
	steps, _, err := state.ConvertPage(texts, "", err, func(text *json.RawMessage) (model.Step, error) { return state.Decode[model.Step](*text) })
	return steps, err
}

// StepsJSON is Steps for a caller that passes them on, as one does who shows progress again and again.
func (v *Views) StepsJSON(ctx context.Context, project, operation string) ([]json.RawMessage, error) {
	op, err := state.FindOperation(ctx, v.store, project, operation)
	if err != nil {
		return nil, err
	}
	volume, err := v.store.StepsVolume(ctx, op.ID)
	if err != nil {
		return nil, err
	}
	if err := budget.Take(ctx, budget.Listed(volume.Rows, volume.Bytes)); err != nil {
		return nil, err
	}
	rows, err := v.store.Steps(ctx, op.ID)
	texts := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		texts[i] = row.Data
	}
	return texts, err
}
