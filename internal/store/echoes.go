package store

import (
	"bytes"
	"context"
	"errors"
)

// AnyProject is the project of an echo when that is not known by its id.
const AnyProject = ""

// PutEcho notes the digest of a sensitive value that was sent to a resource of the project.
func (t *Tx) PutEcho(project, digest string) error {
	return t.do(`INSERT INTO echoes (project, digest) VALUES ($1, $2) ON CONFLICT DO NOTHING`, project, digest)
}

// Echoes returns the digests that a project's resources may hold. AnyProject gives those of all.
func (r reader) Echoes(ctx context.Context, project string) ([]string, error) {
	if project == AnyProject {
		return all(ctx, r, column[string], `SELECT digest FROM echoes`)
	}
	return all(ctx, r, column[string], `SELECT digest FROM echoes WHERE project IN ($1, $2)`, project, AnyProject)
}

// IndexEchoes hands index the records that were stored before there was a table of echoes, once in a database's life.
func (s *Store) IndexEchoes(ctx context.Context, index func(tx *Tx, project string, records []Record) error) error {
	const done = "echoes_indexed"
	if _, err := one(ctx, s.reader, column[[]byte], selectSetting, done); !errors.Is(err, ErrNotFound) {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error {
		ours := randomKey()
		if first, err := tx.setting(ctx, done, ours); err != nil || !bytes.Equal(first, ours) {
			return err
		}
		deployments, err := all(ctx, tx.reader, func(d *Deployment) []any { return []any{&d.ID, &d.Project} }, `SELECT id, project FROM deployments`)
		if err != nil {
			return err
		}
		for _, d := range deployments {
			records, err := tx.Records(ctx, d.ID)
			if err == nil {
				err = index(tx, d.Project, records)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
