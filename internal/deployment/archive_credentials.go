package deployment

import (
	"context"
	"errors"
	"maps"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// withholdCredentials redacts the providers that the deployment only uses: nothing else gives their passwords
// back. One that it declares is in its config as it was written.
func (a *archiveContent) withholdCredentials() {
	declared := map[string]bool{}
	for _, item := range a.Resources {
		declared[item.Record.declaredProvider()] = true
	}
	for _, bodies := range []map[string]map[string]any{a.Definitions, a.Providers} {
		for key, body := range bodies {
			if definition, err := provider.ParseDefinition(body); err == nil && !declared[definition.Name] {
				if shown, _ := decode[map[string]any](encode(definition.WithoutLiterals())); mentions(shown, redacted) {
					bodies[key] = shown
				}
			}
		}
	}
}

// supplyCredentials puts the provider that is registered here in the place of each one that was redacted.
func (s *session) supplyCredentials(ctx context.Context, a *archiveContent) error {
	maps.DeleteFunc(a.Providers, func(_ string, body map[string]any) bool { return mentions(body, redacted) })
	seen := map[string]bool{}
	for _, item := range a.Resources {
		r := item.Record
		if seen[r.Definition] {
			continue
		}
		if seen[r.Definition] = true; !mentions(a.Definitions[r.Definition], redacted) {
			continue
		}
		name, err := s.catalog.ParseName(r.Type)
		if err != nil {
			return invalid("the export is damaged: %v", err)
		}
		if !s.target.Actor.Reaches(name.Project) {
			return refuse(Forbidden, "provider %s belongs to project %s, where %s is not an editor", name.Provider, name.Project, s.target.Actor.Name)
		}
		row, err := s.store.Provider(ctx, name.Project, name.Provider)
		if errors.Is(err, store.ErrNotFound) {
			return invalid("the export lacks the credentials of type provider %s; register it in project %s first", name.Provider, name.Project)
		} else if err != nil {
			return err
		}
		if a.Definitions[r.Definition], err = decode[map[string]any](row.Definition); err != nil {
			return err
		}
	}
	return nil
}
