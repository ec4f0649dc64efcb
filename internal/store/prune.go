package store

import (
	"context"
	"slices"
	"time"
)

// pruneBatch keeps each transaction short, so that running operations go on meanwhile.
const pruneBatch = 50

// Prune removes operations that ended, and manifests that were made, more than olderThan ago. It keeps a deployment's
// latest operation, its current and pending manifests, and all its manifests while an operation is unfinished.
func (s *Store) Prune(ctx context.Context, olderThan time.Duration) error {
	cutoff := now().Add(-olderThan)
	err := s.prune(ctx, cutoff, `operations`, `status = 'DONE' AND ended <= $1 AND NOT EXISTS (
		SELECT 1 FROM deployments d WHERE d.id = operations.deployment_id AND (d.operation = operations.name OR NOT EXISTS (
			SELECT 1 FROM operations later WHERE later.project = d.project AND later.deployment = d.name AND later.id > operations.id)))`)
	if err != nil {
		return err
	}
	return s.prune(ctx, cutoff, `manifests`, `created <= $1
		AND NOT EXISTS (SELECT 1 FROM deployments d WHERE d.id = manifests.deployment_id AND manifests.name IN (d.manifest, d.pending_manifest))
		AND NOT EXISTS (SELECT 1 FROM operations o WHERE o.deployment_id = manifests.deployment_id AND o.status <> 'DONE')`)
}

// prune finds rows without holding the write lock, and checks each again as it deletes it.
func (s *Store) prune(ctx context.Context, cutoff time.Time, table, unused string) error {
	ids, err := all(ctx, s.reader, column[int64], `SELECT id FROM `+table+` WHERE `+unused, cutoff)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, pruneBatch) {
		err := s.Write(ctx, func(tx *Tx) error {
			for _, id := range batch {
				if err := tx.do(`DELETE FROM `+table+` WHERE id = $2 AND `+unused, cutoff, id); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
