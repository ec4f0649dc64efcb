package deployment

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Provider returns a built-in provider, or else one that the project has registered.
func (s *Service) Provider(ctx context.Context, project, name string) (*provider.Provider, error) {
	if s.catalog.Has(name) {
		return s.catalog.Builtin(ctx, name)
	}
	row, err := s.store.Provider(ctx, project, name)
	if errors.Is(err, store.ErrNotFound) {
		return s.catalog.Builtin(ctx, name) // it may be an API that is newer than the gateway
	} else if err != nil {
		return nil, err
	}
	secrets, err := s.newVault(ctx, s.crud, project)
	if err != nil {
		return nil, err
	}
	custom, err := s.compileProvider(ctx, secrets, project, row.Definition)
	return custom.compiled, err
}

// compileProvider reads the secrets that a definition names, for the compiled provider alone.
func (s *Service) compileProvider(ctx context.Context, secrets *vault, project string, stored json.RawMessage) (customProvider, error) {
	body, err := decode[map[string]any](stored)
	if err == nil {
		body, err = secrets.pin(ctx, body)
	}
	if err != nil {
		return customProvider{}, err
	}
	definition, err := provider.ParseDefinition(body)
	if err == nil {
		definition, err = definition.WithSecrets(secrets.revealIn)
	}
	if err != nil {
		return customProvider{}, err
	}
	compiled, err := s.catalog.Compile(ctx, project, definition)
	return customProvider{definition: stored, compiled: compiled}, err
}

// describedElsewhere reports whether a provider failed on fetching its description.
func describedElsewhere(err error) bool {
	var call *upstream.Error
	return errors.As(err, &call) && call.Kind != upstream.Refused
}

// TypeProvider returns one registered provider.
func (s *Service) TypeProvider(ctx context.Context, project, name string) (*TypeProvider, error) {
	row, err := s.store.Provider(ctx, project, name)
	if err != nil {
		return nil, missing(err, project, "typeProviders/"+name)
	}
	return typeProviderOf(row)
}

// TypeProviders lists a project's registered providers.
func (s *Service) TypeProviders(ctx context.Context, project string, page Page) ([]*TypeProvider, string, error) {
	rows, next, err := s.store.Providers(ctx, project, page)
	return convertPage(rows, next, err, typeProviderOf)
}

func typeProviderOf(row *store.Provider) (*TypeProvider, error) {
	body, err := decode[map[string]any](row.Definition)
	if err != nil {
		return nil, err
	}
	definition, err := provider.ParseDefinition(body)
	if err != nil {
		return nil, err
	}
	return &TypeProvider{ID: row.ID, Created: row.Created, Definition: definition.Redacted()}, nil
}

// RegisterProvider checks a provider, description and mappings included, and stores it.
func (s *Service) RegisterProvider(ctx context.Context, t Target, definition *provider.Definition, mode RegisterMode) (*Operation, error) {
	if err := validateName("type provider", t.Name); err != nil {
		return nil, err
	}
	if s.catalog.Has(t.Name) {
		return nil, invalid("%s is the name of a built-in provider; choose another", t.Name)
	}
	named := *definition
	named.Name = t.Name
	row := store.Provider{Project: t.Project, Name: t.Name, Definition: encode(named)}
	if mode == Merge {
		before, err := s.store.Provider(ctx, t.Project, t.Name)
		if err != nil {
			return nil, missing(err, t.Project, "typeProviders/"+t.Name)
		}
		if row.Definition, err = jsonpatch.MergePatch(before.Definition, row.Definition); err != nil {
			return nil, err
		}
	}
	secrets, err := s.newVault(ctx, s.pool.For(t.Actor), t.Project)
	if err != nil {
		return nil, err
	}
	if _, err := s.compileProvider(ctx, secrets, t.Project, row.Definition); err != nil {
		return nil, invalid("type provider %s: %s", t.Name, secrets.scrub(err.Error()))
	}
	kind := OpUpdate
	if mode == Insert {
		kind = OpInsert
	}
	return s.changeRegistry(ctx, t, kind, func(tx *store.Tx) error { return tx.PutProvider(&row) })
}

// UnregisterProvider removes a provider. Resources made through it can still be deleted.
func (s *Service) UnregisterProvider(ctx context.Context, t Target) (*Operation, error) {
	return s.changeRegistry(ctx, t, OpDelete, func(tx *store.Tx) error { return tx.DeleteProvider(t.Project, t.Name) })
}

func (s *Service) changeRegistry(ctx context.Context, t Target, kind OperationType, write func(*store.Tx) error) (*Operation, error) {
	path := "typeProviders/" + t.Name
	return s.submit(ctx, func(tx *store.Tx) (*store.Operation, error) {
		switch before, err := tx.Provider(ctx, t.Project, t.Name); {
		case kind == OpInsert && errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, missing(err, t.Project, path)
		case kind == OpInsert:
			return nil, refuse(AlreadyExists, "'projects/%s/global/%s' already exists and cannot be created.", t.Project, path)
		case before.RecordID != "":
			return nil, invalid("type provider %s is declared by a deployment's config; change it there", t.Name)
		}
		if err := write(tx); err != nil {
			return nil, err
		}
		op := newOperation(t.Project, path, kind, order{Actor: t.Actor}, store.Done)
		return op, tx.InsertOperation(op)
	})
}
