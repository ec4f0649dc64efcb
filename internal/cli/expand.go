package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// What templates read from env, where a command has no project to ask.
const (
	standInDeployment    = "my-deployment"
	standInProjectNumber = "123456789012"
)

func (p *program) expandCommand() *cobra.Command {
	var (
		config configArgument
		env    template.Env
	)
	cmd := &cobra.Command{
		Use:     "expand CONFIG",
		GroupID: groupInspect,
		Short:   "Print the resources that a config expands to",
		Long: `Print the resources that a config or template expands to, with references between them left in place.
It needs no credentials and calls nothing; the flags give what templates read from env.
It prints YAML on a terminal or with --output text, and otherwise JSON.`,
		Example: `  gateway expand config.yaml
  gateway expand service.jinja --properties image:gcr.io/my-project/web:2 --output json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := config.load(args[0])
			if err != nil {
				return err
			}
			env.Project = cmp.Or(p.namedProject(), SandboxProject)
			if !cmd.Flags().Changed("time") {
				env.Time = time.Now().Unix()
			}
			if p.stdout.size == nil && !cmd.Flags().Changed("output") {
				p.output = "json" // which reads as YAML too
			}
			return p.expand(cmd.Context(), *source, env)
		},
	}
	config.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&env.Deployment, "deployment", "d", standInDeployment, "the deployment's `name`")
	p.projectFlag(cmd)
	flags.StringVar(&env.ProjectNumber, "project-number", standInProjectNumber, "the project's `number`")
	flags.StringVar(&env.Username, "username", "user@example.com", "the `account` that deploys")
	flags.Int64Var(&env.Time, "time", 0, "the time in `seconds` since 1970 (default now)")
	p.outputFlag(cmd)
	return cmd
}

func (p *program) expand(ctx context.Context, source template.Source, env template.Env) error {
	expander := template.NewExpander(template.Options{TrustTemplates: true})
	defer expander.Close()
	manifest, err := expander.Expand(ctx, source, env)
	if err != nil {
		return err
	}
	for _, warning := range manifest.Warnings {
		p.warn(warning.String())
	}
	if p.wantsJSON() {
		return p.answer(manifest.Expanded(), nil)
	}
	text, err := document.MarshalYAML(manifest.Expanded())
	if err != nil {
		return err
	}
	if p.stdout.size != nil {
		return p.answer(nil, paragraph(nil, "", plain, string(text)))
	}
	// YAML escapes control characters itself, and a file must read back equal.
	_, err = p.stdout.out.Write(text)
	return err
}
