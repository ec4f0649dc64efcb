package deployment

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
)

// customProvider is a user's provider, with its definition as it may be stored.
type customProvider struct {
	definition json.RawMessage
	compiled   *provider.Provider
}

func kindOf(t *provider.Type) kindName {
	switch t.Kind() {
	case provider.Action:
		return actionKind
	case provider.Grant:
		return grantKind
	case provider.Switch:
		return switchKind
	case provider.TypeProvider:
		return providerKind
	default:
		return resourceKind
	}
}

func (s *session) builtinType(ctx context.Context, name provider.Name) (*provider.Type, error) {
	return s.types.get(name, func() (*provider.Type, error) { return s.catalogType(ctx, name) })
}

func (s *Service) catalogType(ctx context.Context, name provider.Name) (*provider.Type, error) {
	p, err := s.catalog.Builtin(ctx, name.Provider)
	if err != nil {
		return nil, err
	}
	return p.Type(ctx, name.Collection)
}

// findType sets the change's type. It stays nil in a plan while the provider is not known yet.
func (s *session) findType(ctx context.Context, c *change) error {
	n := c.node
	if c.typ = n.builtin; c.typ != nil {
		return nil
	}
	custom, err := s.providerOf(ctx, n)
	if err == nil && custom.compiled != nil {
		c.definition = custom.definition
		c.typ, err = custom.compiled.Type(ctx, n.parsed.Collection)
	}
	if err != nil {
		return Faults{n.fault(CodeConditionNotMet, "type", "%v", err)}
	}
	return nil
}

func (s *session) providerOf(ctx context.Context, n *node) (customProvider, error) {
	if n.provider != nil {
		for _, dep := range n.deps {
			if dep == n.provider {
				return dep.result.provider, nil
			}
		}
		return customProvider{}, nil // part of a cycle, which is reported already
	}
	project, name := n.parsed.Project, n.parsed.Provider
	if project != s.target.Project && !s.target.Actor.Reaches(project) {
		return customProvider{}, fmt.Errorf("provider %s belongs to project %s, where %s is not an editor", name, project, s.target.Actor.Name)
	}
	return s.providers.get(project+"/"+name, func() (customProvider, error) {
		row, err := s.store.Provider(ctx, project, name)
		if err != nil {
			return customProvider{}, missing(err, project, "typeProviders/"+name)
		}
		return s.compileProvider(ctx, s.vault, project, row.Definition)
	})
}

// recorded addresses a record's resource through its type as it was when last applied.
func (s *session) recorded(ctx context.Context, r *record) (crud.Resource, error) {
	resource := s.address(nil, r.Name, r.Properties, r.Identity)
	resource.Applied = r.Applied
	spareFound(&resource, r.Found)
	name, err := s.catalog.ParseName(r.Type)
	if err != nil {
		return resource, err
	}
	if r.Definition != "" || r.Kind == actionKind || !r.Exists {
		// These may send properties again. A version that was destroyed since must not keep a
		// resource from being deleted, but a write must not carry the placeholder.
		pinned, err := s.vault.pin(ctx, r.Properties)
		if err != nil && (r.Kind == actionKind || !r.Identity.Known()) {
			return resource, err
		}
		resource.Properties = s.vault.reveal(pinned)
	}
	if r.Definition == "" {
		resource.Type, err = s.builtinType(ctx, name)
		return resource, err
	}
	custom, err := s.providers.get(r.Definition, func() (customProvider, error) {
		definition, err := s.store.Definition(ctx, r.Definition)
		if err != nil {
			return customProvider{}, err
		}
		return s.compileProvider(ctx, s.vault, name.Project, definition)
	})
	if err != nil {
		return resource, err
	}
	resource.Type, err = custom.compiled.Type(ctx, name.Collection)
	return resource, err
}

func (s *session) address(t *provider.Type, name string, properties map[string]any, id provider.Identity) crud.Resource {
	return crud.Resource{
		Type: t, Project: s.target.Project, Deployment: s.target.Name, Name: name, Properties: properties, Identity: id,
		Spared: func(member provider.Identity) bool {
			return s.policy.Delete == AbandonResources || s.ledger.isDeclared(member.Key())
		},
	}
}
