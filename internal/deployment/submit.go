package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Create starts a new deployment.
func (s *Service) Create(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if err := errors.Join(model.ValidateName("deployment", t.Name), r.Validate()); err != nil {
		return nil, err
	}
	if r.Source == nil {
		return nil, model.Invalidf("deployment %s does not exist yet, so it needs a config", t.Name)
	}
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		d, err := state.InsertDeployment(tx, t)
		if err != nil {
			return nil, err
		}
		return queueChange(ctx, tx, d, t.Actor, r, model.OpInsert)
	})
}

// Update changes a deployment.
func (s *Service) Update(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		d, err := state.LockIdle(ctx, tx, t, r.Fingerprint)
		if err != nil {
			return nil, err
		}
		return queueChange(ctx, tx, d, t.Actor, r, model.OpUpdate)
	})
}

// Apply updates a deployment, or creates it if there is none.
func (s *Service) Apply(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if r.Source != nil && r.Fingerprint == "" {
		if _, err := s.store.Deployment(ctx, t.Project, t.Name); errors.Is(err, store.ErrNotFound) {
			return s.Create(ctx, t, r)
		}
	}
	return s.Update(ctx, t, r)
}

// Delete removes a deployment, with its resources unless the policy abandons them.
// The fingerprint, if given, must be the deployment's.
func (s *Service) Delete(ctx context.Context, t model.Target, policy model.DeletePolicy, fingerprint string) (*model.Operation, error) {
	request := state.OperationRequest{Actor: t.Actor, Policy: model.Policy{Delete: policy}}
	if err := request.Policy.Validate(); err != nil {
		return nil, err
	}
	return s.endPreview(ctx, t, fingerprint, state.NewOperation(t.Project, t.Name, model.OpDelete, request, store.Pending))
}

// CancelPreview drops a preview and leaves the deployment.
func (s *Service) CancelPreview(ctx context.Context, t model.Target, fingerprint string) (*model.Operation, error) {
	return s.endPreview(ctx, t, fingerprint, state.NewOperation(t.Project, t.Name, model.OpCancelPreview, state.OperationRequest{Actor: t.Actor}, store.Done))
}

// endPreview queues an operation that drops the pending preview, if there is one.
func (s *Service) endPreview(ctx context.Context, t model.Target, fingerprint string, op *store.Operation) (*model.Operation, error) {
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		d, err := state.LockIdle(ctx, tx, t, fingerprint)
		if err != nil {
			return nil, err
		}
		data, err := state.Decode[state.DeploymentData](d.Data)
		if err != nil {
			return nil, err
		}
		if data.Preview != nil {
			data.Preview = nil
			d.Data = value.Encode(data)
			d.PendingManifest = ""
			if data.Unfinished(d) && manifestExists(ctx, tx, d, data.Attempted) {
				d.PendingManifest = data.Attempted
			}
			if err := tx.SetPlan(d.ID, nil); err != nil {
				return nil, err
			}
		}
		return op, state.Enqueue(tx, d, op)
	})
}

// manifestExists is false for one that has been pruned.
func manifestExists(ctx context.Context, tx *store.Tx, d *store.Deployment, name string) bool {
	_, err := tx.Manifest(ctx, d.ID, name)
	return err == nil
}

// Stop asks the deployment's operation to start nothing new, and returns that operation.
func (s *Service) Stop(ctx context.Context, t model.Target, fingerprint string) (*model.Operation, error) {
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		d, op, err := state.Lock(ctx, tx, t, fingerprint)
		if err != nil {
			return nil, err
		}
		if op.Status == store.Done {
			return nil, model.Invalidf("deployment %s has no running operation to stop", d.Name)
		}
		return op, tx.RequestStop(op.ID)
	})
}

// queueChange records a create or update as its operation.
func queueChange(ctx context.Context, tx *store.Tx, d *store.Deployment, actor model.Actor, r model.Request, kind model.OperationType) (*store.Operation, error) {
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return nil, err
	}
	c, err := parse(r, d, data)
	if err != nil {
		return nil, err
	}
	request := state.OperationRequest{Actor: actor, Policy: c.policy, Reviewed: c.verb == applyPreview}
	if request.Manifest, err = prepareManifest(ctx, tx, d, c); err != nil {
		return nil, err
	}
	status := store.Pending
	switch {
	case c.verb == setMetadata:
		status = store.Done
		data.Description = c.description
		data.Labels = c.labels
	case c.preview:
		kind = model.OpPreview
		data.Preview = &model.Preview{Description: c.description, Labels: c.labels, Policy: c.policy}
		d.PendingManifest = request.Manifest
	default:
		data = state.DeploymentData{Description: c.description, Labels: c.labels, Attempted: request.Manifest}
		d.PendingManifest = request.Manifest
	}
	d.Data = value.Encode(data)
	op := state.NewOperation(d.Project, d.Name, kind, request, status)
	return op, state.Enqueue(tx, d, op)
}

// prepareManifest returns the manifest that a command applies, stored first if it is new. Only the application
// of a preview keeps the saved plan.
func prepareManifest(ctx context.Context, tx *store.Tx, d *store.Deployment, c command) (string, error) {
	m := &store.Manifest{DeploymentID: d.ID}
	switch c.verb {
	case setMetadata:
		return "", nil
	case applyPreview:
		plan, err := tx.Plan(ctx, d.ID)
		if err == nil && len(plan) == 0 {
			err = model.Invalidf("the preview of deployment %s failed, so there is nothing to apply; send the config again", d.Name)
		}
		return c.manifest, err
	case applyAgain:
		return c.manifest, tx.SetPlan(d.ID, nil)
	case applyConfig:
		m.Source = value.Encode(c.source)
	case rollBack:
		earlier, err := tx.Manifest(ctx, d.ID, c.manifest)
		if err != nil {
			return "", state.OrMissing(err, d.Project, "deployments/"+d.Name+"/manifests/"+c.manifest)
		}
		m.Source = earlier.Source
		m.Expansion = earlier.Expansion
	}
	for stamp := time.Now().UnixMilli(); m.Name == "" || manifestExists(ctx, tx, d, m.Name); stamp++ {
		m.Name = fmt.Sprintf("manifest-%d", stamp)
	}
	if err := tx.InsertManifest(m); err != nil {
		return "", err
	}
	return m.Name, tx.SetPlan(d.ID, nil)
}
