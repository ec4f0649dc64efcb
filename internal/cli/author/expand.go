package author

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// What templates read from env, where a command has no project to ask.
const (
	standInDeployment    = "my-deployment"
	standInProjectNumber = "123456789012"
)

// ExpandCommand is gateway expand.
func ExpandCommand(p *session.Session) *cobra.Command {
	var (
		config configfile.Argument
		env    template.Env
	)
	cmd := &cobra.Command{
		Use:     "expand CONFIG",
		GroupID: session.GroupInspect,
		Short:   "Print the resources that a config expands to",
		Long: `Print the resources that a config or template expands to, with references between them left in place.
It needs no credentials and calls nothing; the flags give what templates read from env.
It prints YAML on a terminal or with --output text, and otherwise JSON.`,
		Example: `  gateway expand config.yaml
  gateway expand service.jinja --properties image:gcr.io/my-project/web:2 --output json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := config.Load(args[0])
			if err != nil {
				return err
			}
			env.Deployment = cmp.Or(env.Deployment, found.Header.Name, standInDeployment)
			env.Project = cmp.Or(p.Project, found.Header.Project, p.NamedProject(), session.SandboxProject)
			if !cmd.Flags().Changed("time") {
				env.Time = time.Now().Unix()
			}
			if p.Stdout.Size == nil && !cmd.Flags().Changed("output") {
				p.Format = "json" // which reads as YAML too
			}
			return expand(cmd.Context(), p, found.Source, env)
		},
	}
	config.AddTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&env.Deployment, "deployment", "d", "", "the deployment's `name` (default the config's, or "+standInDeployment+")")
	p.ProjectFlag(cmd)
	flags.StringVar(&env.ProjectNumber, "project-number", standInProjectNumber, "the project's `number`")
	flags.StringVar(&env.Username, "username", "user@example.com", "the `account` that deploys")
	flags.Int64Var(&env.Time, "time", 0, "the time in `seconds` since 1970 (default now)")
	p.OutputFlag(cmd)
	return cmd
}

func expand(ctx context.Context, p *session.Session, source template.Source, env template.Env) error {
	expander := template.NewExpander(template.Options{TrustTemplates: true})
	defer expander.Close()
	manifest, err := expander.Expand(ctx, source, env)
	if err != nil {
		return err
	}
	for _, warning := range manifest.Warnings {
		p.Warn(warning.String())
	}
	if p.WantsJSON() {
		return p.Answer(manifest.Expanded(), nil)
	}
	text, err := document.MarshalYAML(manifest.Expanded())
	if err != nil {
		return err
	}
	if p.Stdout.Size != nil {
		return p.Answer(nil, tty.Paragraph(nil, "", tty.Plain, string(text)))
	}
	// YAML escapes control characters itself, and a file must read back equal.
	_, err = p.Stdout.Out.Write(text)
	return err
}
