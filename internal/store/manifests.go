package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"
)

// Manifest is one version of a deployment's config, and what it expanded to.
type Manifest struct {
	ID, DeploymentID  int64
	Name              string
	Created           time.Time
	Source, Expansion json.RawMessage
	// Provenance is stored by SetProvenance.
	Provenance json.RawMessage
}

const provenanceColumn = `(SELECT data FROM provenance WHERE manifest_id = manifests.id)`

func (m *Manifest) columns() []any {
	return []any{&m.ID, &m.DeploymentID, &m.Name, &m.Created, &m.Source, &m.Expansion, &m.Provenance}
}

// Manifest returns one manifest, or ErrNotFound.
func (r reader) Manifest(ctx context.Context, deploymentID int64, name string) (*Manifest, error) {
	return find(ctx, r, "manifest", name, (*Manifest).columns,
		`SELECT id, deployment_id, name, created, source, expansion, `+provenanceColumn+` FROM manifests WHERE deployment_id = $1 AND name = $2`,
		deploymentID, name)
}

// Manifests lists a deployment's manifests, newest first, without Source and Expansion.
func (r reader) Manifests(ctx context.Context, deploymentID int64, page Page) ([]Manifest, string, error) {
	before, err := page.beforeID()
	if err != nil {
		return nil, "", err
	}
	return paged(ctx, r, page, func(m Manifest) string { return idToken(m.ID) }, (*Manifest).columns,
		`SELECT id, deployment_id, name, created, NULL, NULL, `+provenanceColumn+` FROM manifests
		WHERE deployment_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, deploymentID, before)
}

// EachManifest goes through all pages of Manifests, and ends at an error. No query is open while the caller runs.
func (r reader) EachManifest(ctx context.Context, deploymentID int64) iter.Seq2[Manifest, error] {
	return func(yield func(Manifest, error) bool) {
		for page := (Page{}); ; {
			rows, next, err := r.Manifests(ctx, deploymentID, page)
			if err != nil {
				yield(Manifest{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			page.Token = next
		}
	}
}

// InsertManifest fills in ID, and Created where it is zero. A taken name gives ErrExists.
func (t *Tx) InsertManifest(m *Manifest) (err error) {
	stamp(&m.Created)
	m.ID, err = t.insert(`INSERT INTO manifests (deployment_id, name, created, source, expansion) VALUES ($1, $2, $3, $4, $5)`,
		m.DeploymentID, m.Name, m.Created, m.Source, m.Expansion)
	if err != nil {
		return fmt.Errorf("manifest %q: %w", m.Name, err)
	}
	return nil
}

// SetExpansion saves what a manifest's source expanded to.
func (t *Tx) SetExpansion(manifestID int64, expansion json.RawMessage) error {
	return t.update(`UPDATE manifests SET expansion = $2 WHERE id = $1`, manifestID, expansion)
}

// SetProvenance saves who asked for a manifest, and why.
func (t *Tx) SetProvenance(deploymentID int64, manifest string, provenance json.RawMessage) error {
	return t.do(`INSERT INTO provenance (manifest_id, data) VALUES ((SELECT id FROM manifests WHERE deployment_id = $1 AND name = $2), $3)
		ON CONFLICT (manifest_id) DO UPDATE SET data = excluded.data`, deploymentID, manifest, provenance)
}
