package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Export returns all that is stored of an idle deployment, but for its operations and its preview.
// Values of secrets are not in it, nor the key of their hashes.
func (s *Service) Export(ctx context.Context, t model.Target) (*Archive, error) {
	if err := s.reserveExport(ctx, t); err != nil {
		return nil, err
	}
	var (
		a         *Archive
		content   *archiveContent
		manifests []*store.Manifest
	)
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		d, err := state.LockIdle(ctx, tx, t, "")
		if err != nil {
			return err
		}
		data, err := state.Decode[state.DeploymentData](d.Data)
		if err != nil {
			return err
		}
		content = &archiveContent{Description: data.Description, Labels: data.Labels, Account: data.Account, Manifest: d.Manifest, Attempted: data.Attempted}
		if data.Preview == nil {
			content.PendingManifest = d.PendingManifest
		}
		a = &Archive{Format: archiveFormat, Version: archiveVersion, Project: d.Project, Name: d.Name}
		if manifests, a.OmittedManifests, err = content.readManifests(ctx, tx, d); err != nil {
			return err
		}
		return errors.Join(s.addRecords(ctx, tx, d, content), content.addClaims(ctx, tx, d), content.addUses(ctx, tx, d))
	})
	if err != nil {
		return nil, err
	}
	content.withholdCredentials()
	// A long history takes seconds to decode and encode, for which SQLite's other writers must not wait.
	if a.Content, err = content.encodeWith(manifests); err != nil {
		return nil, err
	}
	if err := (&Meter{Limits: Largest}).add(value.Encode(a)); err != nil {
		return nil, model.Invalidf("deployment %s could not be restored, since %v; back up the database, or split the deployment", t.Name, err)
	}
	a.Checksum, err = a.checksum()
	return a, err
}

func (s *Service) reserveExport(ctx context.Context, t model.Target) error {
	d, err := state.FindDeployment(ctx, s.Store, t.Project, t.Name)
	if err != nil {
		return err
	}
	records, err := s.Store.RecordsVolume(ctx, d.ID)
	if err != nil {
		return err
	}
	current := 0
	for _, name := range []string{d.Manifest, d.PendingManifest} {
		sizes, err := s.Store.ManifestSizes(ctx, d.ID, name)
		if err != nil {
			return err
		}
		current += sizes.Total()
	}
	history, err := s.Store.HistorySizes(ctx, d.ID)
	if err != nil {
		return err
	}
	return budget.Take(ctx, budget.Export(records.Bytes+current, min(history.Total()-current, historyLimits.Size)))
}

// readManifests returns those that there is room for, newest first.
func (a *archiveContent) readManifests(ctx context.Context, tx *store.Tx, d *store.Deployment) (rows []*store.Manifest, omitted int, err error) {
	history := Meter{Limits: historyLimits}
	for m, err := range tx.EachManifest(ctx, d.ID) {
		if err != nil {
			return nil, 0, err
		}
		earlier := m.Name != a.Manifest && m.Name != a.PendingManifest
		if earlier && omitted > 0 {
			omitted++
			continue
		}
		row, err := tx.Manifest(ctx, d.ID, m.Name)
		if err != nil {
			return nil, 0, err
		}
		if earlier && history.add(row.Source, row.Expansion) != nil {
			omitted++
			continue
		}
		rows = append(rows, row)
	}
	return rows, omitted, nil
}

// encodeWith has only one of the manifests decoded at a time.
func (a *archiveContent) encodeWith(newestFirst []*store.Manifest) (json.RawMessage, error) {
	var manifests []json.RawMessage
	for _, row := range slices.Backward(newestFirst) {
		source, damaged := state.Decode[template.Source](row.Source)
		expanded, err := state.Decode[*state.Expansion](row.Expansion)
		if err := errors.Join(damaged, err); err != nil {
			return nil, err
		}
		manifests = append(manifests, value.Encode(archivedManifest{Name: row.Name, Created: row.Created.UTC(), Source: source, Expansion: expanded}))
	}
	return value.Encode(struct {
		*archiveContent
		Manifests []json.RawMessage `json:"manifests"`
	}{a, manifests}), nil
}

func (s *Service) addRecords(ctx context.Context, tx *store.Tx, d *store.Deployment, a *archiveContent) error {
	a.Definitions = map[string]map[string]any{}
	a.Providers = map[string]map[string]any{}
	records, err := state.OpenRows(tx.Records(ctx, d.ID))
	if err != nil {
		return err
	}
	for _, r := range records {
		a.Resources = append(a.Resources, archivedRecord{Name: r.Name, Record: r.Stored()})
		if err := a.addDefinition(ctx, tx, r.Definition); err != nil {
			return err
		}
		name := r.ProviderName()
		if parsed, err := s.Catalog.ParseName(r.Type); err == nil && parsed.Project == d.Project {
			name = parsed.Provider
		}
		if err := a.addProvider(ctx, tx, d.Project, name); err != nil {
			return err
		}
	}
	return nil
}

func (a *archiveContent) addDefinition(ctx context.Context, tx *store.Tx, hash string) error {
	if hash == "" || a.Definitions[hash] != nil {
		return nil
	}
	definition, err := tx.Definition(ctx, hash)
	if err == nil {
		a.Definitions[hash], err = state.Decode[map[string]any](definition)
	}
	return err
}

func (a *archiveContent) addProvider(ctx context.Context, tx *store.Tx, project, name string) error {
	if name == "" || a.Providers[name] != nil {
		return nil
	}
	row, err := tx.Provider(ctx, project, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err == nil {
		a.Providers[name], err = state.Decode[map[string]any](row.Definition)
	}
	return err
}

// addClaims counts as preexisting what a record no longer has a claim on, too.
func (a *archiveContent) addClaims(ctx context.Context, tx *store.Tx, d *store.Deployment) error {
	claims, err := tx.DeploymentClaims(ctx, d.ID)
	made := map[string]bool{}
	for _, claim := range claims {
		made[claim.Key] = !claim.Preexisting
	}
	for _, resource := range a.Resources {
		a.Preexisting = append(a.Preexisting, slices.DeleteFunc(resource.Record.ClaimKeys(), func(key string) bool { return made[key] })...)
	}
	a.Preexisting = state.Union(a.Preexisting)
	return err
}
