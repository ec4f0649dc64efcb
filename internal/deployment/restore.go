package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// An archive is untrusted. Its records get new ids, and their keys are worked out again from their
// types and properties, so that none can stand in for another deployment's. Each resource must be
// within the actor's reach, since an admin may later update or delete the deployment.

// Restore stores an exported deployment, with no write to any resource. It changes nothing unless
// all of the archive is sound.
func (s *Service) Restore(ctx context.Context, t Target, a *Archive, dryRun bool) (*ImportReport, error) {
	if a.Project != t.Project || a.Name != t.Name {
		return nil, invalid("the export is of deployment %q in project %q, and cannot be imported under another name or project", a.Name, a.Project)
	}
	content, err := decode[archiveContent](a.Content)
	if err != nil {
		return nil, invalid("the export is damaged: %v", errors.Unwrap(err))
	}
	if err := errors.Join(validateName("deployment", t.Name), validateLabels(content.Labels), content.validate()); err != nil {
		return nil, err
	}
	session, err := s.newSession(ctx, t, 0, Policy{})
	if err != nil {
		return nil, err
	}
	if err := session.supplyCredentials(ctx, &content); err != nil {
		return nil, err
	}
	in, err := session.vetArchive(ctx, &content)
	if err != nil {
		return nil, err
	}
	report := &ImportReport{Deployment: t.Name, DryRun: dryRun, Resources: []Imported{}, Warnings: session.warnings}
	for _, r := range in.records {
		report.Resources = append(report.Resources, r.imported())
	}
	return report, session.commitImport(ctx, in, a.Checksum, report, func(tx *store.Tx) (*store.Deployment, error) {
		switch d, origin, err := lockForImport(ctx, tx, t); {
		case err != nil:
			return nil, err
		case origin == a.Checksum:
			return nil, errNothingToCommit
		case d.Operation != "":
			return nil, nameTaken(t)
		default:
			return d, content.putManifests(tx, d)
		}
	})
}

func (a *archiveContent) validate() error {
	names := map[string]bool{"": true}
	for _, m := range a.Manifests {
		if names[m.Name] || validateName("manifest", m.Name) != nil || m.Expansion != nil && m.Expansion.Manifest == nil {
			return invalid("the export is damaged: manifest %q is misnamed, repeated or incomplete", m.Name)
		}
		names[m.Name] = true
	}
	if !names[a.Manifest] || !names[a.PendingManifest] {
		return invalid("the export is damaged: it lacks its current manifest")
	}
	if len(a.Resources) > 2*template.MaxResources {
		return invalid("the export has more than %d resources", 2*template.MaxResources)
	}
	for _, item := range a.Resources {
		r := item.Record
		if item.Name == "" || r.Definition != "" && a.Definitions[r.Definition] == nil ||
			!slices.Contains([]kindName{resourceKind, actionKind, grantKind, switchKind, providerKind}, r.Kind) {
			return invalid("the export is damaged: resource %q lacks its name, its kind or its provider", item.Name)
		}
	}
	return nil
}

func (a *archiveContent) putManifests(tx *store.Tx, d *store.Deployment) error {
	d.Manifest, d.PendingManifest = a.Manifest, a.PendingManifest
	d.Data = encode(deploymentData{Description: a.Description, Labels: a.Labels})
	for _, m := range a.Manifests {
		row := &store.Manifest{DeploymentID: d.ID, Name: m.Name, Created: m.Created, Source: encode(m.Source)}
		if m.Expansion != nil {
			row.Expansion = encode(m.Expansion)
		}
		if err := tx.InsertManifest(row); err != nil {
			return err
		}
	}
	return nil
}

// vetArchive checks every record and provider, and returns them as they are to be stored.
func (s *session) vetArchive(ctx context.Context, a *archiveContent) (intake, error) {
	in, wasPreexisting := intake{preexisting: map[string]bool{}}, map[string]bool{}
	for _, key := range a.Preexisting {
		wasPreexisting[key] = true
	}
	hashes := map[string]string{}
	for hash, body := range a.Definitions {
		in.definitions, hashes[hash] = append(in.definitions, encode(body)), store.DefinitionHash(encode(body))
	}
	checks := make([]*vetting, len(a.Resources))
	for i, item := range a.Resources {
		r := item.Record
		checks[i] = &vetting{record: &r, definition: a.Definitions[r.Definition], oldClaims: r.claimKeys()}
		r.ID, r.Name, r.Definition = newRecordID(), item.Name, hashes[r.Definition]
	}
	forEach(checks, func(v *vetting) { v.err = s.vet(ctx, v) })
	var faults Faults
	for _, v := range checks {
		if v.err != nil {
			faults = append(faults, s.explain(v.err, v.Name, v.Type, nil, v.Properties)...)
			continue
		}
		for i, key := range v.claimKeys() {
			in.preexisting[key] = wasPreexisting[v.oldClaims[i]]
		}
		in.records = append(in.records, v.record)
	}
	if err := context.Cause(ctx); err != nil {
		return in, err
	}
	if faults = append(faults, s.vetProviders(ctx, a, &in)...); len(faults) > 0 {
		return in, faults[:min(len(faults), maxReported)]
	}
	s.vetManifests(ctx, a, in.records)
	return in, nil
}

// vetting is one record of an archive on its way in.
type vetting struct {
	*record
	definition map[string]any
	oldClaims  []string
	err        error
}

func (s *session) vet(ctx context.Context, v *vetting) error {
	r, admin := v.record, s.target.Actor.Everywhere
	if r.Intent != nil && !admin {
		return errors.New("a write to it was unfinished at the export, so only an admin can import this file; or update the deployment and export it again")
	}
	if r.Kind == providerKind {
		r.Key, r.Grants = "provider:"+s.target.Project+"/"+r.declaredProvider(), nil
		return nil
	}
	if r.Kind == actionKind && r.Applied[unknownCall] != nil {
		// It only says that the action has run.
		r.Properties, r.RuntimePolicy, r.Intent = nil, nil, nil
		s.rekey(ctx, r)
		return nil
	}
	resource, err := s.archivedResource(ctx, v)
	if err == nil {
		err = s.rehash(ctx, resource, r)
	}
	if err == nil && !admin {
		err = s.proveReach(ctx, resource, r)
	}
	if err != nil && admin && !r.holdsDigests() {
		// A backup must come back even if an API that it names has gone.
		s.warn(WarnImported, r.Name, "it is restored unchecked: %s", s.vault.scrub(err.Error()))
		err = nil
	}
	s.rekey(ctx, r)
	return err
}

// archivedResource addresses a record's resource, and holds its identity to what its properties declare.
func (s *session) archivedResource(ctx context.Context, v *vetting) (crud.Resource, error) {
	r := v.record
	if r.Definition != "" {
		name, err := s.catalog.ParseName(r.Type)
		if err != nil {
			return crud.Resource{}, err
		}
		_, _ = s.providers.get(r.Definition, func() (customProvider, error) { // recorded meets any error again
			return s.compileProvider(ctx, s.vault, name.Project, encode(v.definition))
		})
	}
	resource, err := s.recorded(ctx, r)
	if err != nil {
		return resource, err
	}
	if kindOf(resource.Type) != r.Kind {
		return resource, fmt.Errorf("%s is not a type of %s", r.Type, r.Kind)
	}
	declared, err := s.crud.Declare(ctx, s.address(resource.Type, r.Name, r.Properties, provider.Identity{}))
	if err != nil {
		return resource, err
	}
	switch id := declared.Identity; {
	case id.Key() == r.Identity.Key() || r.Kind == actionKind:
		r.Identity = id
	case r.Kind == resourceKind && id.Family() == r.Identity.Family() && !strings.ContainsAny(r.Identity.ID, `/\?#%`):
		id.ID = r.Identity.ID // the server made it
		r.Identity = resource.Type.IdentityOfItem(id, nil)
	default:
		return resource, fmt.Errorf("it is recorded as %s, but its properties name %s", r.Identity.Key(), id.Key())
	}
	resource.Identity = r.Identity
	return resource, nil
}

// proveReach has the actor's guard judge the calls that the record stands for.
func (s *session) proveReach(ctx context.Context, resource crud.Resource, r *record) (err error) {
	switch {
	case s.namesForeignSecret(ctx, r.Properties):
		err = errors.New("it names a secret outside the projects where " + s.target.Actor.Name + " is an editor")
	case r.Kind == actionKind:
		err = s.rehearse(ctx, resource)
	case r.Kind == grantKind:
		_, err = s.readPolicy(ctx, resource)
	case !r.Identity.Known() || !resource.Type.Can(provider.Get):
		err = s.requireReach(r.Identity)
	default:
		_, err = s.read(ctx, resource, nil)
	}
	return err
}

func (s *session) namesForeignSecret(ctx context.Context, properties map[string]any) (foreign bool) {
	eachString(properties, func(text string) {
		for _, form := range secretPattern().FindAllString(text, -1) {
			_, err := s.vault.pin(ctx, map[string]any{"": form})
			_, refused := errors.AsType[*RequestError](err)
			foreign = foreign || refused
		}
	})
	return foreign
}

// rekey derives what ownership and claims go by.
func (s *session) rekey(ctx context.Context, r *record) {
	for i, g := range r.Grants {
		r.Grants[i].Key = s.claimKey(ctx, r.Identity, g.Binding)
	}
	id := s.canonical(ctx, r.Identity)
	switch r.Key, r.Family = "", id.Family(); {
	case r.Kind == actionKind:
		r.Key, r.Family, r.Grants = "action:"+r.Name, "", nil
	case !id.Known():
	case r.Kind == switchKind:
		r.Key = "switch:" + id.Key()
	case r.Kind == resourceKind:
		r.Key = id.Key()
	case len(r.Grants) > 0:
		r.Key = r.Grants[0].Key
	}
}

func (r *record) holdsDigests() bool {
	return mentions(r.Applied, digestPrefix) || mentions(r.Observed, digestPrefix)
}

// rehash replaces the other database's keyed hashes by this one's, from the secrets and the live resource.
func (s *session) rehash(ctx context.Context, resource crud.Resource, r *record) error {
	fresher := func(text string, fresh any) any {
		if strings.Contains(text, digestPrefix) && mentions(fresh, digestPrefix) {
			return fresh
		}
		return text
	}
	if mentions(r.Applied, digestPrefix) {
		// A version that has gone was rotated, and then the next update writes the field anyway.
		if pinned, err := s.vault.pin(ctx, r.Properties); err == nil {
			c := &change{node: &node{Resource: template.Resource{Name: r.Name}}, typ: resource.Type, kind: r.Kind, properties: pinned}
			if err := s.declare(ctx, c); err != nil {
				return err
			}
			r.Applied = overlay(r.Applied, c.desired, fresher)
		}
	}
	if !mentions(r.Observed, digestPrefix) || !r.Identity.Known() {
		return nil
	}
	live, err := s.read(ctx, resource, nil)
	if live != nil {
		seen, _ := s.observeCreate(resource.Type.Field(), r.Applied, live)
		r.Observed = overlay(r.Observed, seen, fresher)
	}
	return err
}

func (s *session) vetProviders(ctx context.Context, a *archiveContent, in *intake) (faults Faults) {
	declarers := map[string]string{}
	for _, r := range in.records {
		if !r.Acquired && r.Kind == providerKind {
			declarers[r.declaredProvider()] = r.ID
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Providers)) {
		definition := encode(a.Providers[name])
		_, err := provider.ParseDefinition(a.Providers[name])
		if err == nil && !s.target.Actor.Everywhere {
			_, err = s.compileProvider(ctx, s.vault, s.target.Project, definition)
		}
		if err != nil {
			faults = append(faults, Fault{Code: CodeConditionNotMet, Message: fmt.Sprintf("type provider %s: %s", name, s.vault.scrub(err.Error()))})
		}
		in.providers = append(in.providers, store.Provider{Project: s.target.Project, Name: name, RecordID: declarers[name], Definition: definition})
	}
	return faults
}

// vetManifests lets an editor's manifest count as applied only if it declares just what has been
// checked: --fix-drift applies it again without anyone reading it.
func (s *session) vetManifests(ctx context.Context, a *archiveContent, records []*record) {
	at := slices.IndexFunc(a.Manifests, func(m archivedManifest) bool { return m.Name == a.Manifest })
	if s.target.Actor.Everywhere || at < 0 {
		return
	}
	recorded := newLedger(records)
	unchecked := func(declared template.Resource) bool {
		return s.namesForeignSecret(ctx, declared.Properties) || !slices.ContainsFunc(recorded.byName[declared.Name], func(r *record) bool {
			return r.Type == cmp.Or(declared.Type, declared.Action) && declares(declared.Properties, r.Properties)
		})
	}
	if expanded := a.Manifests[at].Expansion; expanded == nil || slices.ContainsFunc(expanded.Manifest.Resources, unchecked) {
		a.Manifest, a.PendingManifest = "", cmp.Or(a.PendingManifest, a.Manifest)
		s.warn(WarnImported, "", "the last manifest is not what the resources were last given, so it does not count as applied; send the config with the next update")
	}
}

// declares reports whether final properties can have come from the written ones.
func declares(written, final map[string]any) bool {
	return sameBody(final, overlay(written, final, func(text string, resolved any) any {
		if strings.Contains(text, "$(") {
			return resolved
		}
		return text
	}))
}
