package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/template"
)

// configArgument is the CONFIG of a command, with the properties that it takes if it is a template.
type configArgument struct{ properties []string }

func (a *configArgument) addTo(cmd *cobra.Command) {
	cmd.Args = arguments(1, 1)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json", "jinja", "py"}, cobra.ShellCompDirectiveFilterFileExt)
	cmd.Flags().StringArrayVar(&a.properties, "properties", nil, "properties of a CONFIG that is a template, as for gcloud: `key:value,...`")
}

func (a *configArgument) load(path string) (*template.Source, error) {
	source, err := template.Load(path, template.LoadOptions{Properties: strings.Join(a.properties, ",")})
	return &source, err
}
