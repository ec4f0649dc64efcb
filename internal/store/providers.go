package store

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// Provider is a type provider that a project has registered.
type Provider struct {
	ID            int64
	Project, Name string
	RecordID      string // the record that declares it, or ""
	Definition    json.RawMessage
	Created       time.Time
}

const selectProviders = `SELECT id, project, name, record_id, definition, created FROM providers `

func (p *Provider) columns() []any {
	return []any{&p.ID, &p.Project, &p.Name, &p.RecordID, &p.Definition, &p.Created}
}

// Provider returns one provider, or ErrNotFound.
func (r reader) Provider(ctx context.Context, project, name string) (*Provider, error) {
	return find(ctx, r, "type provider", name, (*Provider).columns, selectProviders+`WHERE project = $1 AND name = $2`, project, name)
}

// Providers lists a project's providers by name.
func (r reader) Providers(ctx context.Context, project string, page Page) ([]Provider, string, error) {
	after, err := page.afterName()
	if err != nil {
		return nil, "", err
	}
	return paged(ctx, r, page, func(p Provider) string { return nameToken(p.Name) }, (*Provider).columns,
		selectProviders+`WHERE project = $1 AND name > $2 ORDER BY name LIMIT $3`, project, after)
}

// PutProvider inserts or replaces a provider by its name, and fills in the ID and Created that it first had.
func (t *Tx) PutProvider(p *Provider) error {
	saved, err := one(t.ctx, t.reader, func(p *Provider) []any { return []any{&p.ID, &p.Created} }, `
		INSERT INTO providers (project, name, record_id, definition, created) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project, name) DO UPDATE SET record_id = excluded.record_id, definition = excluded.definition
		RETURNING id, created`, p.Project, p.Name, p.RecordID, p.Definition, now())
	p.ID, p.Created = saved.ID, saved.Created
	return err
}

// DeleteProvider removes a provider, if it exists.
func (t *Tx) DeleteProvider(project, name string) error {
	return t.do(`DELETE FROM providers WHERE project = $1 AND name = $2`, project, name)
}

// Definition returns what PutDefinition saved, or ErrNotFound.
func (r reader) Definition(ctx context.Context, hash string) (json.RawMessage, error) {
	definition, err := one(ctx, r, column[json.RawMessage], `SELECT definition FROM definitions WHERE hash = $1`, hash)
	if err != nil {
		return nil, fmt.Errorf("provider definition %q: %w", hash, err)
	}
	return definition, nil
}

// PutDefinition keeps a provider's definition for good, so that its resources can be deleted after it changes.
func (t *Tx) PutDefinition(definition json.RawMessage) (hash string, err error) {
	hash = DefinitionHash(definition)
	return hash, t.do(`INSERT INTO definitions (hash, definition) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, definition)
}

// DefinitionHash is the name under which PutDefinition keeps a definition.
func DefinitionHash(definition json.RawMessage) string {
	return hex.EncodeToString(digest(string(definition)))
}

// DetachProviders keeps the provider that a record declares, if any, registered when the record goes.
func (t *Tx) DetachProviders(recordID string) error {
	return t.do(`UPDATE providers SET record_id = '' WHERE record_id = $1`, recordID)
}
