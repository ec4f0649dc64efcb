package transfer

import (
	"context"
	"errors"
	"maps"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// withholdCredentials redacts the providers that the deployment only uses: nothing else gives their passwords
// back. One that it declares is in its config as it was written.
func (a *archiveContent) withholdCredentials() {
	declared := map[string]bool{}
	for _, item := range a.Resources {
		declared[item.Record.ProviderName()] = true
	}
	for _, bodies := range []map[string]map[string]any{a.Definitions, a.Providers} {
		for key, body := range bodies {
			def, err := definition.Parse(body)
			if err != nil || declared[def.Name] {
				continue
			}
			if redacted := def.WithoutLiterals(); redacted.LacksCredentials() {
				bodies[key], _ = state.Decode[map[string]any](value.Encode(redacted)) // our own JSON
			}
		}
	}
}

func lacksCredentials(body map[string]any) bool {
	def, err := definition.Parse(body)
	return err == nil && def.LacksCredentials()
}

// supplyCredentials puts the provider that is registered here in the place of each one that was redacted.
func (s *Service) supplyCredentials(ctx context.Context, actor model.Actor, a *archiveContent) error {
	maps.DeleteFunc(a.Providers, func(_ string, body map[string]any) bool { return lacksCredentials(body) })
	typeNames := map[string]string{}
	for _, item := range a.Resources {
		typeNames[item.Record.Definition] = item.Record.Type
	}
	for hash, typeName := range typeNames {
		if hash == "" || !lacksCredentials(a.Definitions[hash]) {
			continue
		}
		name, err := s.Catalog.ParseName(typeName)
		if err != nil {
			return model.Invalidf("the export is damaged: %v", err)
		}
		if !actor.Reaches(name.Project) {
			return model.Refuse(model.Forbidden, "provider %s belongs to project %s, where %s is not an editor", name.Provider, name.Project, actor.Name)
		}
		row, err := s.Store.Provider(ctx, name.Project, name.Provider)
		if errors.Is(err, store.ErrNotFound) {
			return model.Invalidf("the export lacks the credentials of type provider %s; register it in project %s first", name.Provider, name.Project)
		} else if err != nil {
			return err
		}
		if a.Definitions[hash], err = state.Decode[map[string]any](row.Definition); err != nil {
			return err
		}
	}
	return nil
}
