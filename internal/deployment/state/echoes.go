package state

import (
	"context"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// PutEchoes notes the sensitive values that a record of the project has sent, so that they are known wherever an
// API returns them.
func PutEchoes(tx *store.Tx, project string, r *Record) error {
	var observed []string
	value.Each(r.Observed, func(leaf any) {
		if digest, ok := leaf.(value.Digest); ok {
			observed = append(observed, digest.Text)
		}
	})
	projects := []string{project}
	if address.IsNumber(r.Identity.Project) {
		projects = []string{store.AnyProject}
	} else if r.Identity.Project != "" && r.Identity.Project != project {
		projects = append(projects, r.Identity.Project)
	}
	for _, digest := range Union(r.Echoes, observed) {
		for _, project := range projects {
			if err := tx.PutEcho(project, digest); err != nil {
				return err
			}
		}
	}
	return nil
}

// IndexEchoes does PutEchoes for the records of format 1.
func IndexEchoes(ctx context.Context, s *store.Store) error {
	return s.IndexEchoes(ctx, func(tx *store.Tx, project string, rows []store.Record) error {
		records, _ := OpenRows(rows, nil) // a damaged deployment must not keep the gateway from starting
		for _, r := range records {
			if err := PutEchoes(tx, project, r); err != nil {
				return err
			}
		}
		return nil
	})
}
