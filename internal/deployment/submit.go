package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/store"
)

// Create starts a new deployment.
func (s *Service) Create(ctx context.Context, t Target, r Request) (*Operation, error) {
	if err := errors.Join(validateName("deployment", t.Name), r.Validate()); err != nil {
		return nil, err
	}
	if r.Source == nil {
		return nil, invalid("deployment %s does not exist yet, so it needs a config", t.Name)
	}
	return s.submit(ctx, func(tx *store.Tx) (*store.Operation, error) {
		d, err := insertDeployment(tx, t)
		if err != nil {
			return nil, err
		}
		return queueChange(ctx, tx, d, t, r, OpInsert)
	})
}

// Update changes a deployment.
func (s *Service) Update(ctx context.Context, t Target, r Request) (*Operation, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return s.submit(ctx, func(tx *store.Tx) (*store.Operation, error) {
		d, err := lockIdle(ctx, tx, t, r.Fingerprint)
		if err != nil {
			return nil, err
		}
		return queueChange(ctx, tx, d, t, r, OpUpdate)
	})
}

// Apply updates a deployment, or creates it if there is none.
func (s *Service) Apply(ctx context.Context, t Target, r Request) (*Operation, error) {
	if r.Source != nil && r.Fingerprint == "" {
		if _, err := s.store.Deployment(ctx, t.Project, t.Name); errors.Is(err, store.ErrNotFound) {
			return s.Create(ctx, t, r)
		}
	}
	return s.Update(ctx, t, r)
}

// Delete removes a deployment, with its resources unless the policy abandons them.
// The fingerprint, if given, must be the deployment's.
func (s *Service) Delete(ctx context.Context, t Target, policy DeletePolicy, fingerprint string) (*Operation, error) {
	o := order{Actor: t.Actor, Policy: Policy{Delete: policy}}
	if err := o.Policy.Validate(); err != nil {
		return nil, err
	}
	return s.submitOverPreview(ctx, t, fingerprint, OpDelete, o, store.Pending)
}

// CancelPreview drops a preview and leaves the deployment.
func (s *Service) CancelPreview(ctx context.Context, t Target, fingerprint string) (*Operation, error) {
	return s.submitOverPreview(ctx, t, fingerprint, OpCancelPreview, order{Actor: t.Actor}, store.Done)
}

// submitOverPreview records an operation that ends the pending preview, if there is one.
func (s *Service) submitOverPreview(ctx context.Context, t Target, fingerprint string, kind OperationType, o order, status store.Status) (*Operation, error) {
	return s.submit(ctx, func(tx *store.Tx) (*store.Operation, error) {
		d, err := lockIdle(ctx, tx, t, fingerprint)
		if err != nil {
			return nil, err
		}
		if err := dropPreview(tx, d); err != nil {
			return nil, err
		}
		return queue(tx, d, kind, o, status)
	})
}

// Stop asks the deployment's operation to start nothing new, and returns that operation.
func (s *Service) Stop(ctx context.Context, t Target, fingerprint string) (*Operation, error) {
	return s.submit(ctx, func(tx *store.Tx) (*store.Operation, error) {
		d, op, err := lock(ctx, tx, t, fingerprint)
		if err != nil {
			return nil, err
		}
		if op.Status == store.Done {
			return nil, invalid("deployment %s has no running operation to stop", d.Name)
		}
		return op, tx.RequestStop(op.ID)
	})
}

func (s *Service) submit(ctx context.Context, write func(*store.Tx) (*store.Operation, error)) (*Operation, error) {
	var op *store.Operation
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		op, err = write(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return operationOf(op)
}

func insertDeployment(tx *store.Tx, t Target) (*store.Deployment, error) {
	d := &store.Deployment{Project: t.Project, Name: t.Name, Fingerprint: newFingerprint(), Data: encode(deploymentData{})}
	err := tx.InsertDeployment(d)
	if errors.Is(err, store.ErrExists) {
		return nil, refuse(AlreadyExists, "'projects/%s/global/deployments/%s' already exists and cannot be created.", t.Project, t.Name)
	}
	return d, err
}

// lock returns the deployment and its latest operation.
func lock(ctx context.Context, tx *store.Tx, t Target, fingerprint string) (*store.Deployment, *store.Operation, error) {
	d, err := tx.LockDeployment(t.Project, t.Name)
	if err != nil {
		return nil, nil, missing(err, t.Project, "deployments/"+t.Name)
	}
	if fingerprint != "" && !sameFingerprint(fingerprint, d.Fingerprint) {
		return nil, nil, refuse(StaleFingerprint, "deployment %s has changed since its fingerprint was read; read it again", d.Name)
	}
	op, err := tx.Operation(ctx, d.Project, d.Operation)
	return d, op, err
}

func lockIdle(ctx context.Context, tx *store.Tx, t Target, fingerprint string) (*store.Deployment, error) {
	d, op, err := lock(ctx, tx, t, fingerprint)
	if err == nil && op.Status != store.Done {
		return nil, refuse(Busy, "deployment %s has an ongoing conflicting operation, %s; wait for it or stop it", d.Name, op.Name)
	}
	return d, err
}

// sameFingerprint accepts either base64 alphabet, as JSON's bytes fields do.
func sameFingerprint(given, stored string) bool {
	return strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(given) == strings.TrimRight(stored, "=")
}

func dropPreview(tx *store.Tx, d *store.Deployment) error {
	data, err := decode[deploymentData](d.Data)
	if err != nil || data.Preview == nil {
		return err
	}
	data.Preview = nil
	d.Data, d.PendingManifest = encode(data), ""
	return tx.SetPlan(d.ID, nil)
}

// queueChange records a create or update as its operation.
func queueChange(ctx context.Context, tx *store.Tx, d *store.Deployment, t Target, r Request, kind OperationType) (*store.Operation, error) {
	data, err := decode[deploymentData](d.Data)
	if err != nil {
		return nil, err
	}
	o := order{Actor: t.Actor, Policy: r.Policy}
	newTarget := r.Source != nil || r.Manifest != ""
	switch {
	case newTarget:
		if o.Manifest, err = addManifest(ctx, tx, d, r); err != nil {
			return nil, err
		}
	case r.MetadataOnly:
	case data.Preview != nil && r.Preview:
		o.Manifest = d.PendingManifest
	case data.Preview != nil:
		if err := requirePlan(ctx, tx, d); err != nil {
			return nil, err
		}
		o.Manifest, o.Policy, o.Reviewed = d.PendingManifest, tightened(data.Preview.Policy, r.Policy), true
		r = data.withPreviewed(r)
	case r.Preview || r.FixDrift:
		if o.Manifest = d.Manifest; o.Manifest == "" {
			return nil, invalid("no manifest of deployment %s has been applied whole yet; send its config", d.Name)
		}
		if !r.Preview && data.Attempted != "" && data.Attempted != d.Manifest {
			return nil, invalid("the last update of deployment %s did not finish, and the manifest before it would undo what it made; "+
				"send the config, or roll back", d.Name)
		}
	}

	description, labels := *cmp.Or(r.Description, &data.Description), *cmp.Or(r.Labels, &data.Labels)
	switch {
	case o.Manifest == "":
		data.Description, data.Labels = description, labels
		d.Data = encode(data)
		return queue(tx, d, kind, o, store.Done)
	case r.Preview:
		kind, data.Preview = OpPreview, &Preview{Description: description, Labels: labels, Policy: r.Policy}
	default:
		data = deploymentData{Description: description, Labels: labels, Attempted: o.Manifest}
	}
	if !o.Reviewed {
		if err := tx.SetPlan(d.ID, nil); err != nil {
			return nil, err
		}
	}
	d.Data, d.PendingManifest = encode(data), o.Manifest
	return queue(tx, d, kind, o, store.Pending)
}

// withPreviewed gives a request the description and labels of the preview that it applies.
// gcloud repeats the deployment's present ones, which must not undo what was previewed.
func (d deploymentData) withPreviewed(r Request) Request {
	if r.Description == nil || *r.Description == d.Description {
		r.Description = &d.Preview.Description
	}
	if r.Labels == nil || equalLabels(*r.Labels, d.Labels) {
		r.Labels = &d.Preview.Labels
	}
	return r
}

func equalLabels(a, b []Label) bool {
	unmatched := map[Label]bool{}
	for _, label := range a {
		unmatched[label] = true
	}
	for _, label := range b {
		delete(unmatched, label)
	}
	return len(a) == len(b) && len(unmatched) == 0
}

// tightened keeps a preview's policy, since gcloud sends the defaults with every request,
// but lets the request that applies it be more careful.
func tightened(p, request Policy) Policy {
	if request.Delete == AbandonResources {
		p.Delete = AbandonResources
	}
	if request.Create != "" && request.Create != CreateOrAcquire {
		p.Create = request.Create
	}
	return p
}

func requirePlan(ctx context.Context, tx *store.Tx, d *store.Deployment) error {
	plan, err := tx.Plan(ctx, d.ID)
	if err == nil && len(plan) == 0 {
		return invalid("the preview of deployment %s failed, so there is nothing to apply; send the config again", d.Name)
	}
	return err
}

// addManifest stores the request's config, or a copy of the manifest that it rolls back to.
func addManifest(ctx context.Context, tx *store.Tx, d *store.Deployment, r Request) (string, error) {
	m := &store.Manifest{DeploymentID: d.ID}
	if r.Source != nil {
		m.Source = encode(r.Source)
	} else {
		earlier, err := tx.Manifest(ctx, d.ID, r.Manifest)
		if err != nil {
			return "", missing(err, d.Project, "deployments/"+d.Name+"/manifests/"+r.Manifest)
		}
		m.Source, m.Expansion = earlier.Source, earlier.Expansion
	}
	for stamp := time.Now().UnixMilli(); ; stamp++ {
		m.Name = fmt.Sprintf("manifest-%d", stamp)
		if _, err := tx.Manifest(ctx, d.ID, m.Name); errors.Is(err, store.ErrNotFound) {
			return m.Name, tx.InsertManifest(m)
		} else if err != nil {
			return "", err
		}
	}
}

// queue records an operation as the deployment's latest, and saves the deployment.
func queue(tx *store.Tx, d *store.Deployment, kind OperationType, o order, status store.Status) (*store.Operation, error) {
	op := newOperation(d.Project, d.Name, kind, o, status)
	op.DeploymentID = d.ID
	if err := tx.InsertOperation(op); err != nil {
		return nil, err
	}
	d.Operation, d.Fingerprint = op.Name, newFingerprint()
	return op, tx.UpdateDeployment(d)
}

func newOperation(project, target string, kind OperationType, o order, status store.Status) *store.Operation {
	now := time.Now()
	op := &store.Operation{
		Project: project, Deployment: target, Type: string(kind), User: o.Actor.Name, Status: status,
		Name:    fmt.Sprintf("operation-%d-%s", now.UnixMilli(), uuid.NewString()[:13]),
		Request: encode(o),
	}
	if status == store.Done {
		op.Started, op.Ended = now, now
	}
	return op
}
