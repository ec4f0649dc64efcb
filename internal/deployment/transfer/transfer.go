// Package transfer brings deployments and resources in, and takes deployments out. Importing, adopting and
// restoring all work out their records from reads alone, and then store them in one transaction, with an
// operation that is done from the start.
package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/kinds"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Service is safe for concurrent use.
type Service struct {
	Store    *store.Store
	Pool     *verbs.Pool
	Catalog  *provider.Catalog
	Expander config.Expander
}

func (s *Service) newEngine(ctx context.Context, t model.Target) (*engine.Engine, error) {
	if err := model.ValidateName("deployment", t.Name); err != nil {
		return nil, err
	}
	return kinds.NewEngine(ctx, t, s.Pool.For(t.Actor), s.Store, s.Catalog)
}

// batch is what an import stores in a deployment.
type batch struct {
	target model.Target
	// origin is what an import of a whole deployment read.
	origin  string
	records []*state.Record
	// definitions are those of the records' custom providers.
	definitions []json.RawMessage
	// providers are registered. One that no record declares gives way to another of its name.
	providers []store.Provider
	// preexisting has the keys of the claims on what the deployment did not make.
	preexisting map[string]bool
	// prepare returns the deployment, or errNothingToCommit for a repeat.
	prepare func(*store.Tx) (*store.Deployment, error)
}

var errNothingToCommit = errors.New("nothing to commit")

// commit stores a batch. A dry run goes the same way and is rolled back, so it meets the same refusals.
func (s *Service) commit(ctx context.Context, b batch, report *model.ImportReport) (err error) {
	report.Operation, err = state.Submit(ctx, s.Store, func(tx *store.Tx) (*store.Operation, error) {
		d, err := b.prepare(tx)
		report.Repeated = errors.Is(err, errNothingToCommit)
		if err != nil {
			return nil, err
		}
		if err := b.putRecords(tx, d); err != nil {
			return nil, err
		}
		if report.Providers, err = putProviders(ctx, tx, b.providers); err != nil {
			return nil, err
		}
		if report.DryRun {
			return nil, errNothingToCommit
		}
		op := state.NewOperation(d.Project, d.Name, model.OpImport, state.OperationRequest{Actor: b.target.Actor, Origin: b.origin}, store.Done)
		op.Outcome = value.Encode(state.OperationResult{Warnings: model.AbridgeWarnings(slices.Concat(report.LeftOut, report.Warnings))})
		return op, state.Enqueue(tx, d, op)
	})
	if errors.Is(err, errNothingToCommit) {
		return nil
	}
	return err
}

func (b batch) putRecords(tx *store.Tx, d *store.Deployment) error {
	for _, definition := range b.definitions {
		if _, err := tx.PutDefinition(definition); err != nil {
			return err
		}
	}
	var faults model.Faults
	claimants := map[string][]string{}
	for _, r := range b.records {
		err := state.PutRecord(d.ID, nil, r)(tx)
		if owner, ok := errors.AsType[*store.OwnedError](err); ok {
			name := cmp.Or(r.FullName(), "type provider "+r.ProviderName())
			faults = append(faults, engine.OwnedElsewhere(model.Fault{Resource: r.Name, Type: r.Type}, name, b.target, owner)...)
		} else if err != nil {
			return err
		}
		if err := state.PutEchoes(tx, d.Project, r); err != nil {
			return err
		}
		for _, key := range r.ClaimKeys() {
			claimants[key] = append(claimants[key], r.ID)
		}
	}
	if len(faults) > 0 {
		return faults
	}
	for _, key := range slices.Sorted(maps.Keys(claimants)) {
		if err := putClaims(tx, key, claimants[key], b.preexisting[key]); err != nil {
			return err
		}
	}
	return nil
}

// putClaims lets what other deployments know of a thing's origin prevail.
func putClaims(tx *store.Tx, key string, recordIDs []string, preexisting bool) error {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return err
	}
	if len(claims) > 0 {
		preexisting = claims[0].Preexisting
	}
	for _, id := range recordIDs {
		if err := tx.PutClaim(store.Claim{Key: key, RecordID: id, Preexisting: preexisting}); err != nil {
			return err
		}
	}
	return nil
}

func putProviders(ctx context.Context, tx *store.Tx, providers []store.Provider) (registered []string, err error) {
	for _, p := range providers {
		switch _, err := tx.Provider(ctx, p.Project, p.Name); {
		case err == nil && p.RecordID == "":
			continue
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
		if err := tx.PutProvider(&p); err != nil {
			return nil, err
		}
		registered = append(registered, p.Name)
	}
	slices.Sort(registered)
	return registered, nil
}

// lockForImport returns the idle deployment of the target's name, made if need be, and what it
// was imported from if that is the last thing that happened to it.
func lockForImport(ctx context.Context, tx *store.Tx, t model.Target) (d *store.Deployment, origin string, err error) {
	if _, err := tx.Deployment(ctx, t.Project, t.Name); errors.Is(err, store.ErrNotFound) {
		d, err = state.InsertDeployment(tx, t)
		return d, "", err
	}
	if d, err = state.LockIdle(ctx, tx, t, ""); err != nil {
		return nil, "", err
	}
	op, err := tx.Operation(ctx, d.Project, d.Operation)
	if err != nil {
		return nil, "", err
	}
	request, err := state.Decode[state.OperationRequest](op.Request)
	return d, request.Origin, err
}

func nameTaken(t model.Target) error {
	return model.Refuse(model.AlreadyExists, "the gateway has a deployment %s of its own in project %s, which an import never overwrites; "+
		"to put this one in its place, first delete it with --delete-policy=ABANDON", t.Name, t.Project)
}

// needs lists the methods that a resource is managed with.
func needs(want *engine.Want) (needs []model.Need) {
	if want.Type == nil {
		return nil
	}
	need := model.Need{Resource: want.Node.Name, Project: want.Resource.Identity.Project}
	var verbs []binding.Verb
	switch want.Type.Kind() {
	case binding.Action:
		need.MethodID = want.Type.Action().Id
		return []model.Need{need}
	case binding.Resource, binding.Switch:
		verbs = []binding.Verb{binding.Create, binding.Get, binding.Update, binding.Delete}
	}
	if len(want.Grants) > 0 {
		verbs = append(verbs, binding.GetPolicy, binding.SetPolicy)
	}
	for _, verb := range verbs {
		if method, err := want.Type.Binding().Method(verb); err == nil {
			need.Verb = verb
			need.MethodID = method.Id
			needs = append(needs, need)
		}
	}
	return needs
}
