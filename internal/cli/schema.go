package cli

import (
	"cmp"
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/authoring/editor"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

func (p *program) schemaCommand() *cobra.Command {
	var config configArgument
	cmd := &cobra.Command{
		Use:     "schema [CONFIG]",
		GroupID: groupInspect,
		Short:   "Print a JSON Schema, by which an editor completes and checks configs",
		Long: `Print a JSON Schema for the types and templates that a config uses, or with no config for the common types.
It needs no project and no credentials.`,
		Example: `  gateway schema config.yaml --fetch > .config.schema.json

  # Then begin config.yaml with this line:
  # yaml-language-server: $schema=.config.schema.json`,
	}
	config.addTo(cmd)
	cmd.Args = arguments(0, 1)
	p.readsTypes(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) (err error) {
		var source *template.Source
		if len(args) > 0 {
			if source, err = config.load(args[0]); err != nil {
				return err
			}
		}
		var lost error
		schema, warnings, err := editor.Build(source, func(typeName string) (*provider.Description, error) {
			name, err := parseType(typeName)
			if err != nil {
				return nil, err
			}
			described, err := p.describeType(ctx, api, name)
			if err != nil && !isNotFound(err) && !hasStatus(err, http.StatusBadRequest) {
				lost = err // the gateway failed, and says nothing of the type
			}
			return described, err
		})
		if err := cmp.Or(err, lost); err != nil {
			return err
		}
		for _, warning := range warnings {
			p.warn(warning)
		}
		p.answered = true
		return p.stdout.printJSON(schema)
	})
}
