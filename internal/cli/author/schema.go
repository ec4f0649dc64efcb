package author

import (
	"cmp"
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/authoring/editor"
	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

// SchemaCommand is gateway schema.
func SchemaCommand(p *session.Session) *cobra.Command {
	var config configfile.Argument
	cmd := &cobra.Command{
		Use:     "schema [CONFIG]",
		GroupID: session.GroupInspect,
		Short:   "Print a JSON Schema, by which an editor completes and checks configs",
		Long: `Print a JSON Schema for the types and templates that a config uses, or with no config for the common types.
It needs no project and no credentials.`,
		Example: `  gateway schema config.yaml --fetch > .config.schema.json

  # Then begin config.yaml with this line:
  # yaml-language-server: $schema=.config.schema.json`,
	}
	config.AddTo(cmd)
	cmd.Args = session.Arguments(0, 1)
	p.ReadsTypes(cmd)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		var source *template.Source
		if len(args) > 0 {
			found, err := config.Load(args[0])
			if err != nil {
				return err
			}
			source = &found.Source
		}
		var lost error
		schema, warnings, err := editor.Build(source, func(typeName string) (*provider.Description, error) {
			name, err := parseType(typeName)
			if err != nil {
				return nil, err
			}
			described, err := describeType(ctx, p, api, name)
			if err != nil && !client.IsNotFound(err) && !client.HasStatus(err, http.StatusBadRequest) {
				lost = err // the gateway failed, and says nothing of the type
			}
			return described, err
		})
		if err := cmp.Or(err, lost); err != nil {
			return err
		}
		for _, warning := range warnings {
			p.Warn(warning)
		}
		p.Answered = true
		return p.Stdout.PrintJSON(schema)
	})
}
