package state

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// OrMissing turns the store's ErrNotFound into the refusal that users get.
func OrMissing(err error, project, path string) error {
	if errors.Is(err, store.ErrNotFound) {
		return model.Missing(project, path)
	}
	return err
}

// OrInvalidToken turns the store's ErrPageToken into the refusal that users get.
func OrInvalidToken(err error) error {
	if errors.Is(err, store.ErrPageToken) {
		return model.Invalidf("%v", err)
	}
	return err
}

// NewFingerprint is for a deployment that has just changed.
func NewFingerprint() string {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it never fails
	return base64.URLEncoding.EncodeToString(random[:])
}

// InsertDeployment stores an empty deployment.
func InsertDeployment(tx *store.Tx, t model.Target) (*store.Deployment, error) {
	d := &store.Deployment{Project: t.Project, Name: t.Name, Fingerprint: NewFingerprint(), Data: value.Encode(DeploymentData{})}
	err := tx.InsertDeployment(d)
	if errors.Is(err, store.ErrExists) {
		return nil, model.Taken(t.Project, "deployments/"+t.Name)
	}
	return d, err
}

// Lock returns the deployment and its latest operation. The fingerprint, if given, must be the deployment's.
func Lock(ctx context.Context, tx *store.Tx, t model.Target, fingerprint string) (*store.Deployment, *store.Operation, error) {
	d, err := tx.LockDeployment(t.Project, t.Name)
	if err != nil {
		return nil, nil, OrMissing(err, t.Project, "deployments/"+t.Name)
	}
	if err := RequireFingerprint(d, fingerprint); err != nil {
		return nil, nil, err
	}
	op, err := tx.Operation(ctx, d.Project, d.Operation)
	return d, op, err
}

// LockIdle is Lock for a deployment that must have no operation under way.
func LockIdle(ctx context.Context, tx *store.Tx, t model.Target, fingerprint string) (*store.Deployment, error) {
	d, op, err := Lock(ctx, tx, t, fingerprint)
	if err != nil {
		return nil, err
	}
	return d, RequireDone(op)
}

// RequireDone refuses a request while its deployment's latest operation is under way.
func RequireDone(op *store.Operation) error {
	if op.Status != store.Done {
		return model.Refuse(model.Busy, "deployment %s has an ongoing conflicting operation, %s; wait for it or stop it", op.Deployment, op.Name)
	}
	return nil
}

// RequireFingerprint refuses a fingerprint that is given and is not the deployment's.
func RequireFingerprint(d *store.Deployment, fingerprint string) error {
	if fingerprint != "" && !sameFingerprint(fingerprint, d.Fingerprint) {
		return model.Refuse(model.StaleFingerprint, "deployment %s has changed since its fingerprint was read; read it again", d.Name)
	}
	return nil
}

// sameFingerprint accepts either base64 alphabet, as JSON's bytes fields do.
func sameFingerprint(given, stored string) bool {
	return strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(given) == strings.TrimRight(stored, "=")
}

// NewOperation returns an operation on a deployment, or on another target of the project.
func NewOperation(project, target string, kind model.OperationType, request OperationRequest, status store.Status) *store.Operation {
	now := time.Now()
	op := &store.Operation{
		Project: project, Deployment: target, Type: string(kind), User: request.Actor.Name, Status: status,
		Name:    fmt.Sprintf("operation-%d-%s", now.UnixMilli(), uuid.NewString()[:13]),
		Request: value.Encode(request),
	}
	if status == store.Done {
		op.Started = now
		op.Ended = now
	}
	return op
}

// Enqueue stores an operation as the deployment's latest, and saves the deployment. Its saved plans are then out of date.
func Enqueue(tx *store.Tx, d *store.Deployment, op *store.Operation) error {
	data, err := Decode[DeploymentData](d.Data)
	if err != nil {
		return err
	}
	data.Revision = op.Name
	d.Data = value.Encode(data)
	return EnqueueAside(tx, d, op)
}

// EnqueueAside is Enqueue for an operation that leaves the resources and records alone, so that saved plans still hold.
func EnqueueAside(tx *store.Tx, d *store.Deployment, op *store.Operation) error {
	op.DeploymentID = d.ID
	if err := tx.InsertOperation(op); err != nil {
		return err
	}
	d.Operation = op.Name
	d.Fingerprint = NewFingerprint()
	return tx.UpdateDeployment(d)
}

// OperationOf gives an operation's row as callers see it.
func OperationOf(row *store.Operation) (*model.Operation, error) {
	request, err := Decode[OperationRequest](row.Request)
	if err != nil {
		return nil, err
	}
	result, err := Decode[OperationResult](row.Outcome)
	return &model.Operation{
		ID: row.ID, Project: row.Project, Name: row.Name, Deployment: row.Deployment, DeploymentID: row.DeploymentID,
		Type: model.OperationType(row.Type), Purpose: request.Purpose, User: row.User,
		Provenance: request.Provenance, Manifest: request.Manifest, Status: string(row.Status),
		Created: row.Created, Started: row.Started, Ended: row.Ended, Errors: result.Errors, Warnings: result.Warnings,
	}, err
}

// Submit runs a transaction that makes or finds an operation, and returns that.
func Submit(ctx context.Context, s *store.Store, write func(*store.Tx) (*store.Operation, error)) (*model.Operation, error) {
	var op *store.Operation
	err := s.Write(ctx, func(tx *store.Tx) (err error) {
		op, err = write(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return OperationOf(op)
}

// ConvertPage turns one page of rows into what callers see.
func ConvertPage[Row, Item any](rows []Row, next string, err error, convert func(*Row) (Item, error)) ([]Item, string, error) {
	if err != nil {
		return nil, "", OrInvalidToken(err)
	}
	items := make([]Item, len(rows))
	for i := range rows {
		if items[i], err = convert(&rows[i]); err != nil {
			return nil, "", err
		}
	}
	return items, next, nil
}

// FindDeployment returns a deployment's row, or the refusal that users get.
func FindDeployment(ctx context.Context, s *store.Store, project, name string) (*store.Deployment, error) {
	d, err := s.Deployment(ctx, project, name)
	return d, OrMissing(err, project, "deployments/"+name)
}

// FindManifest returns a manifest's row, or the refusal that users get.
func FindManifest(ctx context.Context, s *store.Store, d *store.Deployment, name string) (*store.Manifest, error) {
	m, err := s.Manifest(ctx, d.ID, name)
	return m, OrMissing(err, d.Project, "deployments/"+d.Name+"/manifests/"+name)
}

// FindOperation returns an operation's row, or the refusal that users get.
func FindOperation(ctx context.Context, s *store.Store, project, name string) (*store.Operation, error) {
	op, err := s.Operation(ctx, project, name)
	return op, OrMissing(err, project, "operations/"+name)
}

// LoadPlan returns the content of a saved plan. It is empty if there is no such plan, as after a preview that failed.
func LoadPlan(ctx context.Context, s *store.Store, project, deployment, storedID string) (SavedPlan, error) {
	if err := ReservePlan(ctx, s, project, deployment, PlanID(storedID)); err != nil {
		return SavedPlan{}, err
	}
	row, err := s.Plan(ctx, project, deployment, PlanID(storedID))
	if errors.Is(err, store.ErrNotFound) {
		return SavedPlan{}, nil
	} else if err != nil {
		return SavedPlan{}, err
	}
	return Decode[SavedPlan](row.Data)
}
