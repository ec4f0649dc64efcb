package store

import (
	"context"
	"encoding/binary"
)

// Claim is one record's need for something that deployments share, such as a grant.
type Claim struct {
	Key, RecordID string
	Preexisting   bool // the thing was there before its first claim
	Releasing     bool // the record has begun to remove the thing
}

const selectClaims = `SELECT key, record_id, preexisting, releasing FROM claims `

func (c *Claim) columns() []any { return []any{&c.Key, &c.RecordID, &c.Preexisting, &c.Releasing} }

// Claims returns every deployment's claims on a key.
func (r reader) Claims(ctx context.Context, key string) ([]Claim, error) {
	return all(ctx, r, (*Claim).columns, selectClaims+`WHERE key_hash = $1 ORDER BY record_id`, digest(key))
}

// DeploymentClaims returns the claims of a deployment's records.
func (r reader) DeploymentClaims(ctx context.Context, deploymentID int64) ([]Claim, error) {
	return all(ctx, r, (*Claim).columns,
		selectClaims+`WHERE record_id IN (SELECT id FROM records WHERE deployment_id = $1) ORDER BY key, record_id`, deploymentID)
}

// LockClaims returns the claims on a key, and keeps others from locking it until the commit, even if there are none.
func (t *Tx) LockClaims(key string) ([]Claim, error) {
	locked, err := t.transaction.lock(int64(binary.BigEndian.Uint64(digest(key))), !t.shared)
	if err != nil {
		return nil, t.explain(err)
	}
	if !locked {
		return nil, errMustWait
	}
	return t.Claims(t.ctx, key)
}

// PutClaim inserts or replaces a record's claim on a key.
func (t *Tx) PutClaim(c Claim) error {
	return t.do(`
		INSERT INTO claims (key_hash, record_id, key, preexisting, releasing) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (key_hash, record_id) DO UPDATE SET preexisting = excluded.preexisting, releasing = excluded.releasing`,
		digest(c.Key), c.RecordID, c.Key, c.Preexisting, c.Releasing)
}

// DeleteClaim removes a record's claim on a key, if it has one.
func (t *Tx) DeleteClaim(key, recordID string) error {
	return t.do(`DELETE FROM claims WHERE key_hash = $1 AND record_id = $2`, digest(key), recordID)
}

// Claimants returns the records that have a claim on either key.
func (r reader) Claimants(ctx context.Context, key, other string) ([]PlacedRecord, error) {
	return all(ctx, r, (*PlacedRecord).columns, placedColumns+`
		FROM claims c JOIN records r ON r.id = c.record_id JOIN deployments d ON d.id = r.deployment_id
		WHERE c.key_hash IN ($1, $2) ORDER BY r.name, r.id`, digest(key), digest(other))
}
