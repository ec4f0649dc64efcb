// Package registry keeps the type providers that projects register, and compiles them.
package registry

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Registry is safe for concurrent use.
type Registry struct {
	Store   *store.Store
	Pool    *verbs.Pool
	Catalog *provider.Catalog
	// Account, if set, names the service account that a project's calls are made as.
	Account func(project string) string
}

// Provider returns a built-in provider, or else one that the project has registered.
func (r *Registry) Provider(ctx context.Context, project, name string) (*provider.Provider, error) {
	if r.Catalog.Has(name) {
		return r.Catalog.Builtin(ctx, name)
	}
	row, err := r.Store.Provider(ctx, project, name)
	if errors.Is(err, store.ErrNotFound) {
		return r.Catalog.Builtin(ctx, name) // it may be an API that is newer than the gateway
	} else if err != nil {
		return nil, err
	}
	// Its secrets were within the reach of whoever registered it.
	reader := model.Actor{Everywhere: true}
	if r.Account != nil {
		reader.ActAs = r.Account(project)
	}
	secrets, err := secret.NewVault(ctx, r.Store, r.Pool.For(reader).Secrets, project)
	if err != nil {
		return nil, err
	}
	compiled, err := Compile(ctx, r.Catalog, secrets, project, row.Definition)
	return compiled.Provider, err
}

// TypeProvider returns one registered provider.
func (r *Registry) TypeProvider(ctx context.Context, project, name string) (*model.TypeProvider, error) {
	row, err := r.Store.Provider(ctx, project, name)
	if err != nil {
		return nil, state.OrMissing(err, project, "typeProviders/"+name)
	}
	return typeProviderOf(row)
}

// TypeProviders lists a project's registered providers.
func (r *Registry) TypeProviders(ctx context.Context, project string, page model.Page) ([]*model.TypeProvider, string, error) {
	rows, next, err := r.Store.Providers(ctx, project, store.Page(page))
	return state.ConvertPage(rows, next, err, typeProviderOf)
}

func typeProviderOf(row *store.Provider) (*model.TypeProvider, error) {
	def, err := parse(row.Definition)
	if err != nil {
		return nil, err
	}
	return &model.TypeProvider{ID: row.ID, Created: row.Created, Definition: def.Redacted()}, nil
}

// Register checks a provider, description and mappings included, and stores it.
func (r *Registry) Register(ctx context.Context, t model.Target, def *definition.Definition, mode model.RegisterMode) (*model.Operation, error) {
	if err := model.ValidateName("type provider", t.Name); err != nil {
		return nil, err
	}
	if err := t.Actor.RequireNoApproval(t.Project, "registering a type provider"); err != nil {
		return nil, err
	}
	if r.Catalog.Has(t.Name) {
		return nil, model.Invalidf("%s is the name of a built-in provider; choose another", t.Name)
	}
	text, err := r.merged(ctx, t, *def, mode)
	if err != nil {
		return nil, err
	}
	secrets, err := secret.NewVault(ctx, r.Store, r.Pool.For(t.Actor).Secrets, t.Project)
	if err != nil {
		return nil, err
	}
	if _, err := Compile(ctx, r.Catalog, secrets, t.Project, text); err != nil {
		return nil, model.Invalidf("type provider %s: %s", t.Name, secrets.Scrubber().Scrub(err.Error()))
	}
	kind := model.OpUpdate
	if mode == model.Insert {
		kind = model.OpInsert
	}
	return r.change(ctx, t, kind, func(tx *store.Tx) error {
		return tx.PutProvider(&store.Provider{Project: t.Project, Name: t.Name, Definition: text})
	})
}

// merged is the definition as it is to be stored.
func (r *Registry) merged(ctx context.Context, t model.Target, def definition.Definition, mode model.RegisterMode) (json.RawMessage, error) {
	def.Name = t.Name
	if mode != model.Merge {
		return value.Encode(def), nil
	}
	before, err := r.Store.Provider(ctx, t.Project, t.Name)
	if err != nil {
		return nil, state.OrMissing(err, t.Project, "typeProviders/"+t.Name)
	}
	return jsonpatch.MergePatch(before.Definition, value.Encode(def))
}

// Unregister removes a provider. Resources made through it can still be deleted.
func (r *Registry) Unregister(ctx context.Context, t model.Target) (*model.Operation, error) {
	if err := t.Actor.RequireNoApproval(t.Project, "deleting a type provider"); err != nil {
		return nil, err
	}
	return r.change(ctx, t, model.OpDelete, func(tx *store.Tx) error { return tx.DeleteProvider(t.Project, t.Name) })
}

func (r *Registry) change(ctx context.Context, t model.Target, kind model.OperationType, edit state.Edit) (*model.Operation, error) {
	path := "typeProviders/" + t.Name
	return state.Submit(ctx, r.Store, func(tx *store.Tx) (*store.Operation, error) {
		switch before, err := tx.Provider(ctx, t.Project, t.Name); {
		case kind == model.OpInsert && errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, state.OrMissing(err, t.Project, path)
		case kind == model.OpInsert:
			return nil, model.Taken(t.Project, path)
		case before.RecordID != "":
			return nil, model.Invalidf("type provider %s is declared by a deployment's config; change it there", t.Name)
		}
		if err := edit(tx); err != nil {
			return nil, err
		}
		op := state.NewOperation(t.Project, path, kind, state.OperationRequest{Actor: t.Actor}, store.Done)
		return op, tx.InsertOperation(op)
	})
}

// Type returns a built-in type, or one of the project's own.
func (r *Registry) Type(ctx context.Context, project, typeName string) (*provider.Type, error) {
	name, err := r.Catalog.ParseName(typeName)
	if err != nil {
		return nil, err
	}
	if name.Project != "" && name.Project != project {
		return nil, model.Missing(project, "typeProviders/"+name.Provider)
	}
	p, err := r.Provider(ctx, project, name.Provider)
	if err != nil {
		return nil, err
	}
	return p.Type(ctx, name.Collection)
}
