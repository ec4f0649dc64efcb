package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Status is how far an operation has come.
type Status string

// The statuses, in the order that an operation has them.
const (
	Pending Status = "PENDING"
	Running Status = "RUNNING"
	Done    Status = "DONE"
)

// Operation is one request to change a deployment.
type Operation struct {
	ID, DeploymentID                      int64
	Project, Name, Deployment, Type, User string
	Status                                Status
	StopRequested                         bool
	Attempt                               int // how often it has been started
	Created, Started, Ended               time.Time
	Request, Outcome                      json.RawMessage
}

const (
	operationColumns = `id, deployment_id, project, name, deployment, type, caller, status, stop_requested, attempt,
		created, started, ended, request, outcome`
	selectOperations = `SELECT ` + operationColumns + ` FROM operations `
)

func (o *Operation) columns() []any {
	return []any{
		&o.ID, &o.DeploymentID, &o.Project, &o.Name, &o.Deployment, &o.Type, &o.User, &o.Status, &o.StopRequested, &o.Attempt,
		&o.Created, &o.Started, &o.Ended, &o.Request, &o.Outcome,
	}
}

// Operation returns one operation, or ErrNotFound.
func (r reader) Operation(ctx context.Context, project, name string) (*Operation, error) {
	// IS TRUE keeps a plan that PostgreSQL cached while the table was small from scanning the project's index.
	return find(ctx, r, "operation", name, (*Operation).columns, selectOperations+`WHERE (project = $1) IS TRUE AND name = $2`, project, name)
}

// Operations lists a deployment's operations, or for "" the project's, newest first.
func (r reader) Operations(ctx context.Context, project, deployment string, page Page) ([]Operation, string, error) {
	before, err := page.beforeID()
	if err != nil {
		return nil, "", err
	}
	where, args := `WHERE project = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, []any{project, before}
	if deployment != "" {
		where, args = `WHERE project = $1 AND id < $2 AND deployment = $3 ORDER BY id DESC LIMIT $4`, append(args, deployment)
	}
	return paged(ctx, r, page, func(o Operation) string { return idToken(o.ID) }, (*Operation).columns, selectOperations+where, args...)
}

// InsertOperation fills in ID and the times that are zero. A Done operation is only history. Any other is queued,
// or gives ErrBusy if its deployment has an unfinished one. A taken name gives ErrExists.
func (t *Tx) InsertOperation(o *Operation) (err error) {
	stamp(&o.Created)
	if o.Status == "" {
		o.Status = Pending
	}
	if o.Status == Done {
		stamp(&o.Started)
		stamp(&o.Ended)
	}
	o.ID, err = t.insert(`
		INSERT INTO operations (deployment_id, project, name, deployment, type, caller, status, stop_requested, attempt,
			created, started, ended, request, outcome)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		o.DeploymentID, o.Project, o.Name, o.Deployment, o.Type, o.User, o.Status, o.StopRequested, o.Attempt,
		o.Created, o.Started, o.Ended, o.Request, o.Outcome)
	if errors.Is(err, ErrExists) {
		return t.whyNotInserted(o)
	}
	if err != nil || o.Status == Done {
		return err
	}
	return t.Enqueue(operationJob(o.ID))
}

func (t *Tx) whyNotInserted(o *Operation) error {
	_, err := t.Operation(t.ctx, o.Project, o.Name)
	switch {
	case err == nil:
		return fmt.Errorf("operation %q: %w", o.Name, ErrExists)
	case errors.Is(err, ErrNotFound):
		return ErrBusy
	}
	return err
}

// RequestStop tells the runner of an unfinished operation to stop, whichever process it is in.
func (t *Tx) RequestStop(operationID int64) error {
	if stop, runsHere := t.store.stops.Load(operationID); runsHere {
		t.afterCommit = append(t.afterCommit, stop.(context.CancelFunc))
	}
	return t.do(`UPDATE operations SET stop_requested = TRUE WHERE id = $1 AND status <> 'DONE'`, operationID)
}

// AmendUnfinished edits the Outcome of an operation that has not ended, which is its runners' to keep notes in.
func (t *Tx) AmendUnfinished(operationID int64, amend func(json.RawMessage) (json.RawMessage, error)) error {
	notes, err := one(t.ctx, t.reader, column[json.RawMessage], `SELECT outcome FROM operations WHERE id = $1 AND status <> 'DONE' {lock}`, operationID)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if notes, err = amend(notes); err != nil {
		return err
	}
	return t.do(`UPDATE operations SET outcome = $2 WHERE id = $1`, operationID, notes)
}

// FinishOperation makes an operation Done. The first outcome stands.
func (t *Tx) FinishOperation(operationID int64, outcome json.RawMessage) error {
	delete(t.attempts, operationID)
	err := t.do(`UPDATE operations SET status = 'DONE', outcome = $2, ended = $3 WHERE id = $1 AND status <> 'DONE'`,
		operationID, outcome, now())
	if err != nil {
		return err
	}
	job := operationJob(operationID) // it goes now, as a CLI exits before its queue can note the success
	return t.do(`DELETE FROM jobs WHERE queue = $1 AND data = $2`, job.Queue, job.Data)
}

// Step is an operation's progress with one resource.
type Step struct {
	Resource string
	Data     json.RawMessage
}

// Steps returns an operation's steps by resource.
func (r reader) Steps(ctx context.Context, operationID int64) ([]Step, error) {
	return all(ctx, r, func(s *Step) []any { return []any{&s.Resource, &s.Data} },
		`SELECT resource, data FROM steps WHERE operation_id = $1 ORDER BY resource`, operationID)
}

// PutStep inserts or replaces an operation's step for a resource.
func (t *Tx) PutStep(operationID int64, s Step) error {
	return t.do(`
		INSERT INTO steps (operation_id, resource_hash, resource, data) VALUES ($1, $2, $3, $4)
		ON CONFLICT (operation_id, resource_hash) DO UPDATE SET data = excluded.data`,
		operationID, digest(s.Resource), s.Resource, s.Data)
}
