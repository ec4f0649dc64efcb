package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Deployment is a named set of resources. Operation, Manifest and PendingManifest are names.
type Deployment struct {
	ID                                    int64
	Project, Name, Fingerprint, Operation string
	Manifest, PendingManifest             string
	Created, Updated                      time.Time
	Data                                  json.RawMessage
	// The latest drift check, which PutDrift stores.
	DriftState   string
	DriftChecked time.Time
}

const (
	selectDeployments = `SELECT id, project, name, fingerprint, operation, manifest, pending_manifest, created, updated, data,
		coalesce((SELECT state FROM drift WHERE deployment_id = id), ''), coalesce((SELECT checked FROM drift WHERE deployment_id = id), 0)
		FROM deployments `
	selectDeployment = selectDeployments + `WHERE project = $1 AND name = $2`
)

func (d *Deployment) columns() []any {
	return []any{
		&d.ID, &d.Project, &d.Name, &d.Fingerprint, &d.Operation, &d.Manifest, &d.PendingManifest, &d.Created, &d.Updated, &d.Data,
		&d.DriftState, &d.DriftChecked,
	}
}

// Deployment returns one deployment, or ErrNotFound.
func (r reader) Deployment(ctx context.Context, project, name string) (*Deployment, error) {
	return find(ctx, r, "deployment", name, (*Deployment).columns, selectDeployment, project, name)
}

// Deployments lists a project's deployments by name.
func (r reader) Deployments(ctx context.Context, project string, page Page) ([]Deployment, string, error) {
	after, err := page.afterName()
	if err != nil {
		return nil, "", err
	}
	return paged(ctx, r, page, func(d Deployment) string { return nameToken(d.Name) }, (*Deployment).columns,
		selectDeployments+`WHERE project = $1 AND name > $2 ORDER BY name LIMIT $3`, project, after)
}

// DeploymentNames returns the names of a project's deployments.
func (r reader) DeploymentNames(ctx context.Context, project string) ([]string, error) {
	return all(ctx, r, column[string], `SELECT name FROM deployments WHERE project = $1 ORDER BY name`, project)
}

// Projects lists the projects that have deployments, at the cost of one index look-up each.
func (r reader) Projects(ctx context.Context) ([]string, error) {
	return all(ctx, r, column[string], `
		WITH RECURSIVE seen (project) AS (
			SELECT (SELECT project FROM deployments ORDER BY project LIMIT 1)
			UNION ALL
			SELECT (SELECT d.project FROM deployments d WHERE d.project > seen.project ORDER BY d.project LIMIT 1)
			FROM seen WHERE seen.project IS NOT NULL)
		SELECT project FROM seen WHERE project IS NOT NULL`)
}

// LockDeployment reads a deployment and keeps other writers from it until the commit.
func (t *Tx) LockDeployment(project, name string) (*Deployment, error) {
	return find(t.ctx, t.reader, "deployment", name, (*Deployment).columns, selectDeployment+` {lock}`, project, name)
}

// InsertDeployment fills in ID, and Created and Updated where they are zero. A taken name gives ErrExists.
func (t *Tx) InsertDeployment(d *Deployment) (err error) {
	stamp(&d.Created)
	if d.Updated.IsZero() {
		d.Updated = d.Created
	}
	d.ID, err = t.insert(`
		INSERT INTO deployments (project, name, fingerprint, operation, manifest, pending_manifest, created, updated, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		d.Project, d.Name, d.Fingerprint, d.Operation, d.Manifest, d.PendingManifest, d.Created, d.Updated, d.Data)
	if err != nil {
		return fmt.Errorf("deployment %q: %w", d.Name, err)
	}
	return nil
}

// UpdateDeployment saves all but the project, name and creation time, and sets Updated.
func (t *Tx) UpdateDeployment(d *Deployment) error {
	d.Updated = now()
	return t.update(`
		UPDATE deployments SET fingerprint = $2, operation = $3, manifest = $4, pending_manifest = $5, updated = $6, data = $7
		WHERE id = $1`, d.ID, d.Fingerprint, d.Operation, d.Manifest, d.PendingManifest, d.Updated, d.Data)
}

// DeleteDeployment removes a deployment with its manifests, plans and records. Its operations stay.
func (t *Tx) DeleteDeployment(id int64) error {
	const itsRecords = ` WHERE record_id IN (SELECT id FROM records WHERE deployment_id = $1)`
	return t.doEach(id, `DELETE FROM claims`+itsRecords, `DELETE FROM providers`+itsRecords,
		`DELETE FROM saved_plans WHERE (project, deployment) IN (SELECT project, name FROM deployments WHERE id = $1)`,
		`DELETE FROM deployments WHERE id = $1`)
}

func (t *Tx) doEach(arg any, queries ...string) error {
	for _, query := range queries {
		if err := t.do(query, arg); err != nil {
			return err
		}
	}
	return nil
}
