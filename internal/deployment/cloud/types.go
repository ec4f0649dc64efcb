package cloud

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// Types finds the types that one deployment's resources have, and opens each provider once.
type Types struct {
	target  model.Target
	store   *store.Store
	catalog *provider.Catalog
	secrets *secret.Vault

	names   parallel.Memo[string, provider.Name]
	builtin parallel.Memo[provider.Name, *provider.Type]
	// custom has registered providers by PROJECT/NAME, and records' definitions by their hashes.
	custom parallel.Memo[string, registry.Compiled]
}

// Find parses a type's name, and returns the type too if it is built in.
func (t *Types) Find(ctx context.Context, typeName string) (provider.Name, *provider.Type, error) {
	name, err := t.names.Get(typeName, func() (provider.Name, error) { return t.catalog.ParseName(typeName) })
	if err != nil || name.Project != "" {
		return name, nil, err
	}
	found, err := t.builtin.Get(name, func() (*provider.Type, error) {
		p, err := t.catalog.Builtin(ctx, name.Provider)
		if err != nil {
			return nil, err
		}
		return p.Type(ctx, name.Collection)
	})
	return name, found, err
}

// Compile opens a provider of the deployment's project.
func (t *Types) Compile(ctx context.Context, definition json.RawMessage) (registry.Compiled, error) {
	return registry.Compile(ctx, t.catalog, t.secrets, t.target.Project, definition)
}

// Registration returns the row of a provider of the deployment's project, or store.ErrNotFound.
func (t *Types) Registration(ctx context.Context, name string) (*store.Provider, error) {
	return t.store.Provider(ctx, t.target.Project, name)
}

// Registered returns the provider that a type's name speaks of.
func (t *Types) Registered(ctx context.Context, name provider.Name) (registry.Compiled, error) {
	if name.Project != t.target.Project && !t.target.Actor.Reaches(name.Project) {
		return registry.Compiled{}, fmt.Errorf("provider %s belongs to project %s, where %s is not an editor", name.Provider, name.Project, t.target.Actor.Name)
	}
	return t.custom.Get(name.Project+"/"+name.Provider, func() (registry.Compiled, error) {
		row, err := t.store.Provider(ctx, name.Project, name.Provider)
		if err != nil {
			return registry.Compiled{}, state.OrMissing(err, name.Project, "typeProviders/"+name.Provider)
		}
		return registry.Compile(ctx, t.catalog, t.secrets, name.Project, row.Definition)
	})
}

// Offer stands in for a provider of the deployment's project that is about to be registered.
func (t *Types) Offer(name string, open func() (registry.Compiled, error)) error {
	_, err := t.custom.Get(t.target.Project+"/"+name, open)
	return err
}

// Recorded returns a record's type as it was when last applied.
func (t *Types) Recorded(ctx context.Context, r *state.Record) (*provider.Type, error) {
	return t.RecordedAs(ctx, r, func() (json.RawMessage, error) { return t.store.Definition(ctx, r.Definition) })
}

// RecordedAs is Recorded for a record whose provider's definition need not be stored yet.
func (t *Types) RecordedAs(ctx context.Context, r *state.Record, definition func() (json.RawMessage, error)) (*provider.Type, error) {
	name, builtin, err := t.Find(ctx, r.Type)
	if err != nil || builtin != nil {
		return builtin, err
	}
	custom, err := t.custom.Get(r.Definition, func() (registry.Compiled, error) {
		text, err := definition()
		if err != nil {
			return registry.Compiled{}, err
		}
		return registry.Compile(ctx, t.catalog, t.secrets, name.Project, text)
	})
	if err != nil {
		return nil, err
	}
	return custom.Provider.Type(ctx, name.Collection)
}
