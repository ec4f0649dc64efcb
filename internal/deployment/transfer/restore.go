package transfer

import (
	"cmp"
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Restore stores an exported deployment, with no write to any resource. It changes nothing unless
// all of the archive is sound.
func (s *Service) Restore(ctx context.Context, t model.Target, a *Archive, dryRun bool) (*model.ImportReport, error) {
	if a.Project != t.Project || a.Name != t.Name {
		return nil, model.Invalidf("the export is of deployment %q in project %q, and cannot be imported under another name or project", a.Name, a.Project)
	}
	content, err := state.Decode[archiveContent](a.Content)
	if err != nil {
		return nil, model.Invalidf("the export is damaged: %v", errors.Unwrap(err))
	}
	if t, err = t.As(content.Account); err != nil {
		return nil, err
	}
	e, err := s.newEngine(ctx, t)
	if err := errors.Join(err, model.ValidateLabels(content.Labels), content.validate()); err != nil {
		return nil, err
	}
	if err := s.supplyCredentials(ctx, t.Actor, &content); err != nil {
		return nil, err
	}
	report := &model.ImportReport{Deployment: t.Name, DryRun: dryRun, Resources: []model.Imported{}}
	b := batch{target: t, origin: a.Checksum}
	if err := (verifier{e, &content}).verify(ctx, &b, report); err != nil {
		return nil, err
	}
	b.prepare = func(tx *store.Tx) (*store.Deployment, error) {
		switch d, origin, err := lockForImport(ctx, tx, t); {
		case err != nil:
			return nil, err
		case origin == a.Checksum:
			return nil, errNothingToCommit
		case d.Operation != "":
			return nil, nameTaken(t)
		default:
			if err := content.putUses(tx, d, t.Actor); err != nil {
				return nil, err
			}
			return d, content.putManifests(tx, d)
		}
	}
	return report, s.commit(ctx, b, report)
}

func (a *archiveContent) validate() error {
	names := map[string]bool{"": true}
	for _, m := range a.Manifests {
		if names[m.Name] || model.ValidateName("manifest", m.Name) != nil || m.Expansion != nil && m.Expansion.Manifest == nil {
			return model.Invalidf("the export is damaged: manifest %q is misnamed, repeated or incomplete", m.Name)
		}
		names[m.Name] = true
	}
	if !names[a.Manifest] || !names[a.PendingManifest] {
		return model.Invalidf("the export is damaged: it lacks its current manifest")
	}
	if len(a.Resources) > 2*template.MaxResources {
		return model.Invalidf("the export has more than %d resources", 2*template.MaxResources)
	}
	for _, item := range a.Resources {
		r := item.Record
		if item.Name == "" || !r.Kind.Valid() || r.Definition != "" && a.Definitions[r.Definition] == nil {
			return model.Invalidf("the export is damaged: resource %q lacks its name, its kind or its provider", item.Name)
		}
	}
	return nil
}

func (a *archiveContent) putManifests(tx *store.Tx, d *store.Deployment) error {
	d.Manifest = a.Manifest
	d.PendingManifest = a.PendingManifest
	// An export has a pending manifest only if an update of it is unfinished.
	d.Data = value.Encode(state.DeploymentData{Description: a.Description, Labels: a.Labels, Account: a.Account, Attempted: cmp.Or(a.PendingManifest, a.Attempted)})
	for _, m := range a.Manifests {
		row := &store.Manifest{DeploymentID: d.ID, Name: m.Name, Created: m.Created, Source: value.Encode(m.Source)}
		if m.Expansion != nil {
			row.Expansion = value.Encode(m.Expansion)
		}
		if err := tx.InsertManifest(row); err != nil {
			return err
		}
	}
	return nil
}
