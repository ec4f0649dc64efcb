package configfile

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/template/load"
)

// Argument is the CONFIG of a command, with the properties that it takes if it is a template.
type Argument struct{ properties []string }

// AddTo makes a command take one config, and --properties.
func (a *Argument) AddTo(cmd *cobra.Command) {
	cmd.Args = session.Arguments(1, 1)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json", "jinja", "py"}, cobra.ShellCompDirectiveFilterFileExt)
	cmd.Flags().StringArrayVar(&a.properties, "properties", nil, "properties of a CONFIG that is a template, as for gcloud: `key:value,...`")
}

// Load reads a config or template with its imports.
func (a *Argument) Load(path string) (load.Config, error) {
	return load.Read(path, strings.Join(a.properties, ","))
}
