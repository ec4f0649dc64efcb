package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/value"
)

// ErrWithheld is for a provider that an import cannot take over.
var ErrWithheld = errors.New("its password cannot be read from Deployment Manager; register the provider with the gateway, and import again")

// Compiled is a project's own provider, with its definition as it may be stored.
type Compiled struct {
	Definition json.RawMessage
	Provider   *provider.Provider
}

// Compile reads the secrets that a definition names, for the compiled provider alone.
func Compile(ctx context.Context, catalog *provider.Catalog, secrets *secret.Vault, project string, stored json.RawMessage) (Compiled, error) {
	def, err := parse(stored)
	if err != nil {
		return Compiled{}, err
	}
	var unread error
	def, err = def.WithSecrets(func(text string, escape func(string) string) string {
		return value.Spell(value.Join(value.Map(value.SplitSecrets(text), func(piece any) any {
			name, isSecret := piece.(value.SecretName)
			if !isSecret {
				return piece
			}
			plain, err := secrets.Value(ctx, name)
			unread = cmp.Or(unread, err)
			return escape(value.Spell(plain))
		})...))
	})
	if err := cmp.Or(err, unread); err != nil {
		return Compiled{}, err
	}
	compiled, err := catalog.Compile(ctx, project, def)
	return Compiled{Definition: stored, Provider: compiled}, err
}

func parse(stored json.RawMessage) (*definition.Definition, error) {
	body, err := state.Decode[map[string]any](stored)
	if err != nil {
		return nil, err
	}
	return definition.Parse(body)
}
