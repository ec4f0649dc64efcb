package deployment

import (
	"context"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/plans"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// queue turns a command into the operation of a deployment that a transaction has locked.
type queue struct {
	tx         *store.Tx
	target     model.Target
	deployment *store.Deployment
	data       state.DeploymentData
}

func newQueue(tx *store.Tx, t model.Target, d *store.Deployment) (*queue, error) {
	data, err := state.Decode[state.DeploymentData](d.Data)
	return &queue{tx: tx, target: t, deployment: d, data: data}, err
}

func lockQueue(ctx context.Context, tx *store.Tx, t model.Target, fingerprint string) (*queue, error) {
	d, err := state.LockIdle(ctx, tx, t, fingerprint)
	if err != nil {
		return nil, err
	}
	return newQueue(tx, t, d)
}

// withPlan completes a command from the saved plan that it names.
func (q *queue) withPlan(c command) (command, error) {
	saved, err := plans.Lock(q.tx, q.target, c.planID)
	if model.IsNotFound(err) && c.verb == applyPreview {
		err = model.Invalidf("the preview of deployment %s failed, so there is nothing to apply; send the config again", q.target.Name)
	}
	if err != nil {
		return c, err
	}
	if err := saved.RequireCurrent(q.data.Revision); err != nil {
		return c, err
	}
	return c.following(saved), nil
}

// add stores the command's operation, and what the command changes in the deployment at once.
func (q *queue) add(ctx context.Context, c command, kind model.OperationType) (op *store.Operation, err error) {
	d := q.deployment
	account := c.accountIn(q.data)
	acting, err := q.target.As(account)
	if err != nil && c.verb != cancelPreview {
		return nil, err
	}
	request := state.OperationRequest{Actor: acting.Actor, Policy: c.policy, Reviewed: c.saved != nil, Provenance: c.provenance(q.target.Actor)}
	request.Purpose = q.purposeOf(c, kind)
	if c.preview {
		request.Provenance.Plan = plans.NewID()
	}
	if request.Manifest, err = q.prepareManifest(ctx, c, request.Provenance); err != nil {
		return nil, err
	}
	if c.verb != setMetadata {
		if err := q.endPreview(ctx, c); err != nil {
			return nil, err
		}
	}
	status, enqueue := store.Pending, state.EnqueueAside
	switch {
	case c.verb == cancelPreview:
		status = store.Done
	case c.verb == setMetadata:
		status = store.Done
		q.data.Description = c.description
		q.data.Labels = c.labels
		q.data.Account = account
	case c.preview:
		kind = model.OpPreview
		q.data.Preview = &model.Preview{Plan: request.Provenance.Plan, Description: c.description, Labels: c.labels, Policy: c.policy, Account: c.account}
		d.PendingManifest = request.Manifest
	case c.verb == destroy:
		kind = model.OpDelete
		enqueue = state.Enqueue
	default:
		enqueue = state.Enqueue
		q.data = state.DeploymentData{Description: c.description, Labels: c.labels, Account: account, Attempted: request.Manifest}
		d.PendingManifest = request.Manifest
	}
	d.Data = value.Encode(q.data)
	op = state.NewOperation(d.Project, d.Name, kind, request, status)
	if c.saved != nil {
		if err := c.saved.Use(q.tx, op.Name); err != nil {
			return nil, err
		}
	}
	return op, enqueue(q.tx, d, op)
}

func (q *queue) purposeOf(c command, kind model.OperationType) model.Purpose {
	untouched := q.deployment.Manifest == "" && q.data.Attempted == "" && q.data.Revision == ""
	switch {
	case c.planKind() == model.PlanRollback:
		return model.ToRollBack
	case untouched && kind == model.OpUpdate && !c.preview && c.verb != setMetadata && c.verb != destroy:
		return model.ToCreate
	}
	return ""
}

// endPreview drops the pending preview, if there is one. Its plan goes too, unless the command applies it.
func (q *queue) endPreview(ctx context.Context, c command) error {
	d, preview := q.deployment, q.data.Preview
	if preview == nil {
		return nil
	}
	q.data.Preview = nil
	d.PendingManifest = ""
	if q.data.Unfinished(d) && q.manifestExists(ctx, q.data.Attempted) {
		d.PendingManifest = q.data.Attempted
	}
	if c.verb == applyPreview {
		return nil
	}
	return q.tx.DeletePlan(d.Project, d.Name, state.PlanID(preview.Plan))
}

// manifestExists is false for one that has been pruned.
func (q *queue) manifestExists(ctx context.Context, name string) bool {
	_, err := q.tx.Manifest(ctx, q.deployment.ID, name)
	return err == nil
}

// prepareManifest returns the manifest that a command applies, stored first if it is new.
func (q *queue) prepareManifest(ctx context.Context, c command, provenance model.Provenance) (string, error) {
	d := q.deployment
	m := &store.Manifest{DeploymentID: d.ID}
	switch c.verb {
	case setMetadata, cancelPreview, destroy:
		return "", nil
	case applyAgain:
		return c.manifest, nil
	case applyPreview:
		if c.manifest == d.Manifest {
			return c.manifest, nil // it keeps the provenance of the change that brought it
		}
		return c.manifest, q.tx.SetProvenance(d.ID, c.manifest, value.Encode(provenance))
	case applyConfig:
		m.Source = value.Encode(c.source)
	case applyPlan:
		m.Source = c.saved.Row.Source
		m.Expansion = c.saved.Row.Expansion
	case rollBack:
		earlier, err := q.tx.Manifest(ctx, d.ID, c.manifest)
		if err != nil {
			return "", state.OrMissing(err, d.Project, "deployments/"+d.Name+"/manifests/"+c.manifest)
		}
		m.Source = earlier.Source
		m.Expansion = earlier.Expansion
	}
	for stamp := time.Now().UnixMilli(); m.Name == "" || q.manifestExists(ctx, m.Name); stamp++ {
		m.Name = fmt.Sprintf("manifest-%d", stamp)
	}
	if err := q.tx.InsertManifest(m); err != nil {
		return "", err
	}
	return m.Name, q.tx.SetProvenance(d.ID, m.Name, value.Encode(provenance))
}
