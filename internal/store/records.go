package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// Record is what a deployment knows of one resource.
type Record struct {
	ID           string // the key, which survives a rename
	DeploymentID int64
	Name         string
	Owns         string // an identity's key, unique across all deployments; "" for none
	Data         json.RawMessage
}

const selectRecords = `SELECT id, deployment_id, name, owns, data FROM records WHERE deployment_id = $1 `

func (r *Record) columns() []any { return []any{&r.ID, &r.DeploymentID, &r.Name, &r.Owns, &r.Data} }

// Records returns a deployment's records by name.
func (r reader) Records(ctx context.Context, deploymentID int64) ([]Record, error) {
	return all(ctx, r, (*Record).columns, selectRecords+`ORDER BY name, id`, deploymentID)
}

// RecordsNamed returns, in no order, those of one name.
func (r reader) RecordsNamed(ctx context.Context, deploymentID int64, name string) ([]Record, error) {
	return all(ctx, r, (*Record).columns, selectRecords+`AND name = $2`, deploymentID, name)
}

// idsAtOnce is fixed, so that one statement is prepared for any number of ids.
const idsAtOnce = 16

// RecordsByID returns, in no order, those that the deployment still has.
func (r reader) RecordsByID(ctx context.Context, deploymentID int64, ids []string) (records []Record, err error) {
	for chunk := range slices.Chunk(ids, idsAtOnce) {
		args := []any{deploymentID}
		for i := range idsAtOnce {
			args = append(args, chunk[i%len(chunk)])
		}
		// IS TRUE has the database use the ids, and not scan the deployment's index.
		found, err := all(ctx, r, (*Record).columns, `SELECT id, deployment_id, name, owns, data FROM records WHERE (deployment_id = $1) IS TRUE
			AND id IN ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`, args...)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

// RecordNames returns the names of a deployment's records, in no order.
func (r reader) RecordNames(ctx context.Context, deploymentID int64) ([]string, error) {
	return all(ctx, r, column[string], `SELECT name FROM records WHERE deployment_id = $1`, deploymentID)
}

// Owner names the resource that owns an identity, or returns nil.
func (r reader) Owner(ctx context.Context, identityKey string) (*OwnedError, error) {
	owner, err := one(ctx, r, func(o *OwnedError) []any { return []any{&o.Project, &o.Deployment, &o.Resource} }, `
		SELECT (SELECT project FROM deployments WHERE id = r.deployment_id), (SELECT name FROM deployments WHERE id = r.deployment_id), name
		FROM records r WHERE owns_hash = $1`, digest(identityKey))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &owner, nil
}

// PutRecord inserts or replaces a record. It gives an *OwnedError if another record owns the same identity.
func (t *Tx) PutRecord(r Record) error {
	var ownsHash any
	if r.Owns != "" {
		ownsHash = digest(r.Owns)
	}
	changed, err := t.exec(`
		INSERT INTO records (id, deployment_id, name, owns, owns_hash, data) SELECT $1, $2, $3, $4, $5, $6
		WHERE NOT EXISTS (SELECT 1 FROM records WHERE owns_hash = $5 AND id <> $1)
		ON CONFLICT (id) DO UPDATE SET deployment_id = excluded.deployment_id, name = excluded.name,
			owns = excluded.owns, owns_hash = excluded.owns_hash, data = excluded.data`,
		r.ID, r.DeploymentID, r.Name, r.Owns, ownsHash, r.Data)
	if err != nil || changed > 0 {
		return err
	}
	owner, err := t.Owner(t.ctx, r.Owns)
	if owner != nil {
		return owner
	}
	return cmp.Or[error](err, &databaseError{errCollision, errors.New("the identity's owner has just let it go")})
}

// DeleteRecord removes a record, if it exists, with its claims and the provider that it declares.
func (t *Tx) DeleteRecord(id string) error {
	if id == "" {
		return nil // providers that no record declares have this for their record
	}
	return t.doEach(id, `DELETE FROM claims WHERE record_id = $1`, `DELETE FROM providers WHERE record_id = $1`, `DELETE FROM records WHERE id = $1`)
}
