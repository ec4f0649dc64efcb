package deployment

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// Create starts a new deployment.
func (s *Service) Create(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if err := errors.Join(model.ValidateName("deployment", t.Name), r.Validate()); err != nil {
		return nil, err
	}
	if r.Source == nil && r.Plan == "" {
		return nil, model.Invalidf("deployment %s does not exist yet, so it needs a config", t.Name)
	}
	return s.submit(ctx, t, r, model.OpInsert, func(tx *store.Tx) (*store.Deployment, error) { return state.InsertDeployment(tx, t) })
}

// Update changes a deployment.
func (s *Service) Update(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return s.submit(ctx, t, r, model.OpUpdate, func(tx *store.Tx) (*store.Deployment, error) { return state.LockIdle(ctx, tx, t, r.Fingerprint) })
}

// Apply updates a deployment, or creates it if there is none.
func (s *Service) Apply(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if (r.Source != nil || r.Plan != "") && r.Fingerprint == "" {
		if _, err := s.store.Deployment(ctx, t.Project, t.Name); errors.Is(err, store.ErrNotFound) {
			return s.Create(ctx, t, r)
		}
	}
	return s.Update(ctx, t, r)
}

// Delete removes a deployment, with its resources unless the policy abandons them.
// The fingerprint, if given, must be the deployment's.
func (s *Service) Delete(ctx context.Context, t model.Target, policy model.DeletePolicy, fingerprint string) (*model.Operation, error) {
	return s.Destroy(ctx, t, model.Request{Policy: model.Policy{Delete: policy}, Fingerprint: fingerprint})
}

// Destroy is Delete for a request with a note.
func (s *Service) Destroy(ctx context.Context, t model.Target, r model.Request) (*model.Operation, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	if t.Actor.NeedsApproval() {
		return nil, s.saveForApproval(ctx, t, model.PlanRequest{Request: r, Destroy: true})
	}
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		q, err := lockQueue(ctx, tx, t, r.Fingerprint)
		if err != nil {
			return nil, err
		}
		return q.add(ctx, command{verb: destroy, policy: r.Policy, note: r.Note}, model.OpDelete)
	})
}

// CancelPreview drops a preview and leaves the deployment.
func (s *Service) CancelPreview(ctx context.Context, t model.Target, fingerprint string) (*model.Operation, error) {
	return state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		q, err := lockQueue(ctx, tx, t, fingerprint)
		if err != nil {
			return nil, err
		}
		return q.add(ctx, command{verb: cancelPreview}, model.OpCancelPreview)
	})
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

// errUnreviewed rolls back a change that has to be saved and approved first.
var errUnreviewed = errors.New("the change is no saved plan")

// submit records a create or update as its operation.
func (s *Service) submit(ctx context.Context, t model.Target, r model.Request, kind model.OperationType,
	lock func(*store.Tx) (*store.Deployment, error),
) (*model.Operation, error) {
	if err := s.reserveSubmission(ctx, t, r); err != nil {
		return nil, err
	}
	op, err := state.Submit(ctx, s.store, func(tx *store.Tx) (*store.Operation, error) {
		d, err := lock(tx)
		if err != nil {
			return nil, err
		}
		q, err := newQueue(tx, t, d)
		if err != nil {
			return nil, err
		}
		c, err := parse(r, d, q.data)
		if err != nil {
			return nil, err
		}
		if c.verb == applyPlan || c.verb == applyPreview {
			if c, err = q.withPlan(c); err != nil {
				return nil, err
			}
		}
		if err := c.requireApproval(t); err != nil {
			return nil, err
		}
		return q.add(ctx, c, kind)
	})
	if errors.Is(err, errUnreviewed) {
		return nil, s.saveForApproval(ctx, t, model.PlanRequest{Request: r})
	}
	return op, err
}

// reserveSubmission refuses a config that could never run, and pays for reading the saved plan that a request names.
func (s *Service) reserveSubmission(ctx context.Context, t model.Target, r model.Request) error {
	switch {
	case r.Source != nil:
		return s.budget.Check(r.Source.Memory())
	case r.Plan != "":
		return state.ReservePlan(ctx, s.store, t.Project, t.Name, r.Plan)
	}
	return nil
}

// requireApproval refuses a command that changes something, unless it has the approvals that its actor needs.
func (c command) requireApproval(t model.Target) error {
	switch {
	case c.preview || !t.Actor.NeedsApproval():
		return nil
	case c.verb == setMetadata:
		return t.Actor.RequireNoApproval(t.Project, "a change to a description, labels or account alone")
	case c.saved == nil:
		return errUnreviewed
	case c.amended:
		return t.Actor.RequireNoApproval(t.Project, "applying a preview with other policies, labels, description or account than it has")
	}
	return c.saved.RequireApproved(t.Actor)
}
