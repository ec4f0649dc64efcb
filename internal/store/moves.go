package store

import "context"

// PlacedRecord is a record with the deployment that has it.
type PlacedRecord struct {
	Record
	Project, Deployment string
}

func (r *PlacedRecord) columns() []any { return append(r.Record.columns(), &r.Project, &r.Deployment) }

// Departure is a record that was moved out of a deployment, where it had the name Was.
type Departure struct {
	PlacedRecord
	Was string
}

func (d *Departure) columns() []any { return append(d.PlacedRecord.columns(), &d.Was) }

const placedColumns = `SELECT r.id, r.deployment_id, r.name, r.owns, r.data, d.project, d.name`

// OwnersEndingIn returns the records, of any deployment, that own a key with that ending. It reads every key.
func (r reader) OwnersEndingIn(ctx context.Context, ending string) ([]PlacedRecord, error) {
	return all(ctx, r, (*PlacedRecord).columns, placedColumns+` FROM records r JOIN deployments d ON d.id = r.deployment_id
		WHERE substr(r.owns, length(r.owns) + 1 - $1) = $2 ORDER BY d.project, d.name, r.name`, len(ending), ending)
}

// Ownership is what a search needs of a record that owns something.
type Ownership struct{ RecordID, Project, Deployment, Name, Owns string }

// Ownerships lists what a project's deployments own.
func (r reader) Ownerships(ctx context.Context, project string) ([]Ownership, error) {
	return all(ctx, r, func(o *Ownership) []any { return []any{&o.RecordID, &o.Project, &o.Deployment, &o.Name, &o.Owns} }, `
		SELECT r.id, d.project, d.name, r.name, r.owns FROM records r JOIN deployments d ON d.id = r.deployment_id
		WHERE d.project = $1 AND r.owns_hash IS NOT NULL ORDER BY d.name, r.name`, project)
}

// Record returns one record, or ErrNotFound.
func (r reader) Record(ctx context.Context, id string) (Record, error) {
	return one(ctx, r, (*Record).columns, `SELECT id, deployment_id, name, owns, data FROM records WHERE id = $1`, id)
}

// Departures returns the records that were moved out of a deployment and that another still has.
func (r reader) Departures(ctx context.Context, project, deployment string) ([]Departure, error) {
	return all(ctx, r, (*Departure).columns, placedColumns+`, m.name FROM departures m
		JOIN records r ON r.id = m.record_id AND r.deployment_id <> m.deployment_id JOIN deployments d ON d.id = r.deployment_id
		WHERE m.deployment_id = (SELECT id FROM deployments WHERE project = $1 AND name = $2)`, project, deployment)
}

// PutDeparture notes that a record has left a deployment.
func (t *Tx) PutDeparture(deploymentID int64, recordID, name string) error {
	return t.do(`INSERT INTO departures (deployment_id, record_id, name) VALUES ($1, $2, $3)
		ON CONFLICT (deployment_id, record_id) DO UPDATE SET name = excluded.name`, deploymentID, recordID, name)
}
