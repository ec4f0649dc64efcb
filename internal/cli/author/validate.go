// Package author has the commands that help to write a config.
package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/estate"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/offline"
	"github.com/dm-gateway/gateway/internal/template"
)

// validation is the answer of validate. Its own errors and warnings are those of all the configs.
type validation struct {
	Valid bool `json:"valid"`
	offline.Report
	Configs []validatedConfig `json:"configs"`
}

type validatedConfig struct {
	Path  string `json:"path"`
	Valid bool   `json:"valid"`
	offline.Report
}

// ValidateCommand is gateway validate.
func ValidateCommand(p *session.Session) *cobra.Command {
	var (
		configs configfile.Set
		options offline.Options
		strict  bool
	)
	cmd := &cobra.Command{
		Use:     "validate CONFIG...",
		GroupID: session.GroupInspect,
		Short:   "Check configs with no credentials, state or network",
		Long: `Make every check of "gateway plan" that needs no credentials, state or network, and report all that it finds.
Each config is judged as a first deployment into an empty project.`,
		Example: `  gateway validate config.yaml

  # In CI: every config in a folder, with the operator's rules, and no warning allowed
  gateway validate estate/ --policy rules/ --strict`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := configs.ReadEach(args); err != nil {
				return err
			}
			if err := errors.Join(foldersFromEnvironment(cmd), configfile.AgreeWithFlags(p, cmd, &configs)); err != nil {
				return session.Misuse(cmd, err)
			}
			checker, err := offline.Open(cmd.Context(), options)
			if err != nil {
				return err
			}
			return errors.Join(validate(cmd.Context(), p, checker, &configs, options.Policy != "", strict), checker.Close())
		},
	}
	configs.AddTo(cmd)
	cmd.Args = session.Arguments(1, math.MaxInt)
	flags := cmd.Flags()
	flags.StringVarP(&p.Deployment, "deployment", "d", "", "the deployment's `name` (default the config's, or "+standInDeployment+")")
	p.ProjectFlag(cmd)
	flags.StringVar(&options.Policy, "policy", "", "`folder` of rules that every write must meet")
	flags.StringVar(&options.Providers, "providers", "", "`folder` of provider files")
	flags.BoolVar(&strict, "strict", false, "fail on warnings too")
	p.OutputFlag(cmd)
	return cmd
}

// foldersFromEnvironment lets the variables that plan reads count here too.
func foldersFromEnvironment(cmd *cobra.Command) error {
	folders := pflag.NewFlagSet("", pflag.ContinueOnError)
	folders.AddFlag(cmd.Flags().Lookup("policy"))
	folders.AddFlag(cmd.Flags().Lookup("providers"))
	return session.FlagsFromEnvironment(folders)
}

func validate(ctx context.Context, p *session.Session, checker *offline.Checker, set *configfile.Set, hasRules, strict bool) error {
	passes := func(r offline.Report) bool { return len(r.Errors) == 0 && (!strict || len(r.Warnings) == 0) }
	result := validation{Report: offline.Report{Errors: model.Faults{}, Warnings: []model.Warning{}}}
	for _, m := range set.Configs {
		report := validateOne(ctx, p, checker, m, hasRules)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result.Configs = append(result.Configs, validatedConfig{m.Path, passes(report), report})
		result.Errors = append(result.Errors, report.Errors...)
		result.Warnings = append(result.Warnings, report.Warnings...)
		p.WarnOf(report.Warnings)
		p.Stderr.Print(render.FaultLines(report.Errors)...)
		p.Narration().Print(verdictOn(m.Path, report, passes(report)))
	}
	// Between configs, names may clash and outputs may make a cycle.
	named := configfile.Set{Configs: slices.DeleteFunc(slices.Clone(set.Configs), func(m *configfile.Config) bool { return m.Name == "" })}
	if _, err := estate.ForApplying(&named, &client.Client{Project: cmp.Or(p.NamedProject(), session.SandboxProject)}); err != nil {
		result.Errors = append(result.Errors, client.FaultsOf(err)...)
		p.Stderr.Print(render.FaultLines(client.FaultsOf(err))...)
	}
	result.Valid = passes(result.Report)
	if err := p.Answer(result, nil); err != nil || result.Valid {
		return err
	}
	return session.ErrReported
}

func validateOne(ctx context.Context, p *session.Session, checker *offline.Checker, m *configfile.Config, hasRules bool) (report offline.Report) {
	project := cmp.Or(m.Project, p.NamedProject())
	env := template.Env{
		Project: cmp.Or(project, session.SandboxProject), ProjectNumber: standInProjectNumber,
		Deployment: cmp.Or(m.Name, p.Deployment, standInDeployment), Username: cmp.Or(os.Getenv("USER"), "local"), Time: time.Now().Unix(),
	}
	err := m.Unread
	if err == nil {
		report, err = checker.Check(ctx, *m.Source, env)
	}
	if err != nil {
		report.Errors = client.FaultsOf(err)
	}
	if hasRules && project == "" {
		report.Warnings = append(report.Warnings, model.Warnf(model.WarnNotChecked, "",
			"no project is named, so only the rules for %s were applied; give --project", session.SandboxProject))
	}
	return offline.Report{Errors: append(model.Faults{}, report.Errors...), Warnings: append([]model.Warning{}, report.Warnings...)}
}

func verdictOn(path string, report offline.Report, valid bool) tty.Line {
	verdict := tty.Green.Text("valid")
	if !valid {
		verdict = tty.Alarm.Text("not valid")
	}
	return tty.Line{tty.Plain.Text(path + ": "), verdict, tty.Faint.Text(fmt.Sprintf(" (errors: %d, warnings: %d)", len(report.Errors), len(report.Warnings)))}
}
