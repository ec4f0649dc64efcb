package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// A verifier checks an archive, which is untrusted. Its records get new ids, and their keys are worked out again
// from their types and properties, so that none can stand in for another deployment's. Each resource must be
// within the actor's reach, since an admin may later update or delete the deployment.
type verifier struct {
	*engine.Engine
	archive *archiveContent
}

func (v verifier) isAdmin() bool { return v.Cloud.Target.Actor.Everywhere }

// verify fills a batch with the archive's records and providers as they are to be stored.
func (v verifier) verify(ctx context.Context, b *batch, report *model.ImportReport) error {
	archived, err := v.open(b)
	if err != nil {
		return model.Invalidf("the export is damaged: %v", err)
	}
	b.records = make([]*state.Record, len(archived))
	problems := make([]error, len(archived))
	make(parallel.Graph, len(archived)).Walk(func(i int) bool {
		r := *archived[i]
		problems[i] = v.verifyRecord(ctx, &r, v.archive.Definitions[v.archive.Resources[i].Record.Definition])
		r = v.Rekey(ctx, v.Kinds.OfRecord(ctx, &r), r)
		b.records[i] = &r
		return true
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}

	var faults model.Faults
	b.preexisting = map[string]bool{}
	preexisting := state.Union(v.archive.Preexisting)
	for i, r := range b.records {
		if problems[i] != nil {
			explained := v.Explain(problems[i], r.Name, r.Type, nil, r)
			if !v.isAdmin() || hasDigests(r) {
				faults = append(faults, explained...)
				continue
			}
			// A backup must come back even if an API that it names has gone.
			report.Warnings = append(report.Warnings, model.Warnf(model.WarnImported, r.Name, "it is restored unchecked: %s", explained[0].Message))
		}
		oldKeys := archived[i].ClaimKeys()
		for j, key := range r.ClaimKeys() {
			_, b.preexisting[key] = slices.BinarySearch(preexisting, oldKeys[j])
		}
		report.Resources = append(report.Resources, r.Imported())
	}
	faults = append(faults, v.verifyProviders(ctx, b)...)
	if len(faults) > 0 {
		return faults.Abridged()
	}
	if !v.isAdmin() && !v.manifestIsVerified(ctx, b.records) {
		v.archive.PendingManifest = cmp.Or(v.archive.PendingManifest, v.archive.Manifest)
		v.archive.Manifest = ""
		report.Warnings = append(report.Warnings, model.Warnf(model.WarnImported, "",
			"the last manifest is not what the resources were last given, so it does not count as applied; send the config with the next update"))
	}
	return nil
}

// open gives the archive's records new ids, and adds their providers' definitions to the batch.
func (v verifier) open(b *batch) ([]*state.Record, error) {
	hashes := map[string]string{}
	for hash, body := range v.archive.Definitions {
		definition := value.Encode(body)
		b.definitions = append(b.definitions, definition)
		hashes[hash] = store.DefinitionHash(definition)
	}
	stored := make([]state.StoredRecord, len(v.archive.Resources))
	for i, item := range v.archive.Resources {
		stored[i] = item.Record
		stored[i].ID = state.NewRecordID()
		stored[i].Name = item.Name
		stored[i].Definition = hashes[item.Record.Definition]
		if item.Record.Kind == state.KindAction || item.Record.Kind == state.KindProvider {
			stored[i].Grants = nil
		}
	}
	return state.Open(stored)
}

func (v verifier) verifyRecord(ctx context.Context, r *state.Record, definition map[string]any) error {
	switch {
	case r.Intent().Action != "" && !v.isAdmin():
		return errors.New("a write to it was unfinished at the export, so only an admin can import this file; or update the deployment and export it again")
	case !v.isAdmin() && v.namesForeignSecret(ctx, secret.Versions([]any{r.Properties, r.Applied, r.Response, r.Referenced})):
		return errors.New("it names a secret outside the projects where " + v.Cloud.Target.Actor.Name + " is an editor")
	case r.Kind == state.KindProvider:
		return nil
	case r.Kind == state.KindAction && r.CallUnknown: // it only says that the action has run
		r.Properties = nil
		r.RuntimePolicy = nil
		return nil
	}
	t, err := v.Cloud.Types.RecordedAs(ctx, r, func() (json.RawMessage, error) { return value.Encode(definition), nil })
	if err != nil {
		return err
	}
	if v.Kinds.Of(t).Traits().Name != r.Kind {
		return fmt.Errorf("%s is not a type of %s", r.Type, r.Kind)
	}
	if r.Identity, err = v.declaredIdentity(ctx, t, r); err != nil {
		return err
	}
	want, err := v.Recall(ctx, r)
	if err == nil {
		err = v.rehash(ctx, want, r)
	}
	if err != nil || v.isAdmin() {
		return err
	}
	return v.proveReach(ctx, want.Resource)
}

// declaredIdentity holds a record's identity to what its properties declare.
func (v verifier) declaredIdentity(ctx context.Context, t *provider.Type, r *state.Record) (address.Identity, error) {
	declared, err := v.Cloud.Address(t, r.Name, value.Plain(r.Properties)).Declare(ctx)
	switch id := declared.Identity; {
	case err != nil:
		return r.Identity, err
	case id.Key() == r.Identity.Key() || t.Kind() == binding.Action:
		return id, nil
	case t.Kind() == binding.Resource && id.Family() == r.Identity.Family() && !strings.ContainsAny(r.Identity.ID, `/\?#%`):
		id.ID = r.Identity.ID // the server made it
		return t.Recognizer().IdentityOfItem(id, nil), nil
	default:
		return r.Identity, fmt.Errorf("it is recorded as %s, but its properties name %s", r.Identity.Key(), id.Key())
	}
}

// proveReach has the calls that the record stands for held to the actor's reach.
func (v verifier) proveReach(ctx context.Context, resource crud.Resource) (err error) {
	switch t := resource.Type; {
	case t.Kind() == binding.Action:
		err = v.Cloud.Rehearse(ctx, resource)
	case t.Kind() == binding.Grant:
		_, err = v.Cloud.Policy(ctx, resource)
	case !resource.Identity.Known() || !t.Can(binding.Get):
		err = v.Cloud.Target.Actor.Admit(resource.Identity.Project, resource.Identity.String())
	default:
		_, err = v.Cloud.Read(ctx, resource, nil)
	}
	return err
}

func (v verifier) namesForeignSecret(ctx context.Context, names []value.SecretName) bool {
	return slices.ContainsFunc(names, func(name value.SecretName) bool {
		_, err := v.Cloud.Secrets.Value(ctx, name)
		return cloud.IsOutOfReach(err)
	})
}

func hasDigests(r *state.Record) bool {
	return value.Any(r.Applied, secret.IsSealed) || value.Has[value.Digest](r.Observed)
}

// rehash replaces the other database's keyed hashes by this one's, from the secrets and the live resource.
func (v verifier) rehash(ctx context.Context, want *engine.Want, r *state.Record) error {
	fresher := func(hashed func(any) bool) func(leaf, fresh any) any {
		return func(leaf, fresh any) any {
			if hashed(leaf) && hashed(fresh) {
				return fresh
			}
			return leaf
		}
	}
	// A version that has gone was rotated, and then the next update writes the field anyway.
	if value.Any(r.Applied, secret.IsSealed) {
		again := *want
		if err := v.Declare(ctx, &again); err == nil {
			r.Applied = value.Overlay(r.Applied, again.Body, fresher(secret.IsSealed))
		}
	}
	if len(r.Echoes) > 0 {
		r.Echoes = v.Cloud.Secrets.Echoes(ctx, sensitive.Rule(want.Type.Properties().Sensitive()).Mark(r.Applied))
	}
	if !value.Has[value.Digest](r.Observed) || !r.Identity.Known() {
		return nil
	}
	live, err := v.Cloud.Read(ctx, want.Resource, nil)
	if live != nil {
		r.Observed = value.Overlay(r.Observed, compare.ObserveCreate(v.Cloud, want.Type, r.Applied, live.Body), fresher(value.Is[value.Digest]))
	}
	return err
}

func (v verifier) verifyProviders(ctx context.Context, b *batch) (faults model.Faults) {
	declarers := map[string]string{}
	for _, r := range b.records {
		if !r.Unowned && r.Kind == state.KindProvider {
			declarers[r.ProviderName()] = r.ID
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.archive.Providers)) {
		def := value.Encode(v.archive.Providers[name])
		_, err := definition.Parse(v.archive.Providers[name])
		if err == nil && !v.isAdmin() {
			_, err = v.Cloud.Types.Compile(ctx, def)
		}
		if err != nil {
			message := fmt.Sprintf("type provider %s: %s", name, v.Cloud.Secrets.Scrubber().Scrub(err.Error()))
			faults = append(faults, model.Fault{Code: model.CodeConditionNotMet, Message: message})
		}
		b.providers = append(b.providers, store.Provider{Project: b.target.Project, Name: name, RecordID: declarers[name], Definition: def})
	}
	return faults
}

// manifestIsVerified reports whether the applied manifest declares just what has been checked: --fix-drift
// applies it again without anyone reading it.
func (v verifier) manifestIsVerified(ctx context.Context, records []*state.Record) bool {
	at := slices.IndexFunc(v.archive.Manifests, func(m archivedManifest) bool { return m.Name == v.archive.Manifest })
	if at < 0 {
		return true
	}
	index := state.NewIndex(records, func(string) bool { return true })
	unchecked := func(declared template.Resource) bool {
		var secrets []value.SecretName
		_, _ = reference.Substitute(declared.Properties, func(reference.Reference) (any, bool, error) { return nil, false, nil },
			func(name value.SecretName) (any, error) {
				secrets = append(secrets, name)
				return "", nil
			})
		return v.namesForeignSecret(ctx, secrets) || !slices.ContainsFunc(index.Named(declared.Name), func(r *state.Record) bool {
			return r.Type == cmp.Or(declared.Type, declared.Action) && canResolveTo(declared.Properties, value.Plain(r.Properties))
		})
	}
	expansion := v.archive.Manifests[at].Expansion
	return expansion != nil && !slices.ContainsFunc(expansion.Manifest.Resources, unchecked)
}

// canResolveTo reports whether final properties can have come from the written ones.
func canResolveTo(written, final map[string]any) bool {
	return value.Equal(final, value.Overlay(written, final, func(leaf, resolved any) any {
		if document.Refers(leaf) {
			return resolved
		}
		return leaf
	}))
}
