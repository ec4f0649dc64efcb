package cli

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

func (p *program) validateCommand() *cobra.Command {
	var (
		configs configSet
		options offline.Options
		strict  bool
	)
	cmd := &cobra.Command{
		Use:     "validate CONFIG...",
		GroupID: groupInspect,
		Short:   "Check configs with no credentials, state or network",
		Long: `Make every check of "gateway plan" that needs no credentials, state or network, and report all that it finds.
Each config is judged as a first deployment into an empty project.`,
		Example: `  gateway validate config.yaml

  # In CI: every config in a folder, with the operator's rules, and no warning allowed
  gateway validate estate/ --policy rules/ --strict`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := configs.readEach(args); err != nil {
				return err
			}
			if err := errors.Join(foldersFromEnvironment(cmd), p.agreeWithFlags(cmd, &configs)); err != nil {
				return misuse(cmd, err)
			}
			checker, err := offline.Open(cmd.Context(), options)
			if err != nil {
				return err
			}
			return errors.Join(p.validate(cmd.Context(), checker, &configs, options.Policy != "", strict), checker.Close())
		},
	}
	configs.addTo(cmd)
	cmd.Args = arguments(1, math.MaxInt)
	flags := cmd.Flags()
	flags.StringVarP(&p.deployment, "deployment", "d", "", "the deployment's `name` (default the config's, or "+standInDeployment+")")
	p.projectFlag(cmd)
	flags.StringVar(&options.Policy, "policy", "", "`folder` of rules that every write must meet")
	flags.StringVar(&options.Providers, "providers", "", "`folder` of provider files")
	flags.BoolVar(&strict, "strict", false, "fail on warnings too")
	p.outputFlag(cmd)
	return cmd
}

// foldersFromEnvironment lets the variables that plan reads count here too.
func foldersFromEnvironment(cmd *cobra.Command) error {
	folders := pflag.NewFlagSet("", pflag.ContinueOnError)
	folders.AddFlag(cmd.Flags().Lookup("policy"))
	folders.AddFlag(cmd.Flags().Lookup("providers"))
	return FlagsFromEnvironment(folders)
}

func (p *program) validate(ctx context.Context, checker *offline.Checker, set *configSet, hasRules, strict bool) error {
	passes := func(r offline.Report) bool { return len(r.Errors) == 0 && (!strict || len(r.Warnings) == 0) }
	result := validation{Report: offline.Report{Errors: model.Faults{}, Warnings: []model.Warning{}}}
	for _, m := range set.members {
		report := p.validateOne(ctx, checker, m, hasRules)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result.Configs = append(result.Configs, validatedConfig{m.path, passes(report), report})
		result.Errors = append(result.Errors, report.Errors...)
		result.Warnings = append(result.Warnings, report.Warnings...)
		p.warnOf(report.Warnings)
		p.stderr.print(faultLines(report.Errors)...)
		p.narration().print(verdictOn(m.path, report, passes(report)))
	}
	// Between configs, names may clash and outputs may make a cycle.
	named := configSet{members: slices.DeleteFunc(slices.Clone(set.members), func(m *member) bool { return m.Name == "" })}
	if _, err := named.forApplying(&client{project: cmp.Or(p.namedProject(), SandboxProject)}); err != nil {
		result.Errors = append(result.Errors, faultsOf(err)...)
		p.stderr.print(faultLines(faultsOf(err))...)
	}
	result.Valid = passes(result.Report)
	if err := p.answer(result, nil); err != nil || result.Valid {
		return err
	}
	return errReported
}

func (p *program) validateOne(ctx context.Context, checker *offline.Checker, m *member, hasRules bool) (report offline.Report) {
	project := cmp.Or(m.Project, p.namedProject())
	env := template.Env{
		Project: cmp.Or(project, SandboxProject), ProjectNumber: standInProjectNumber,
		Deployment: cmp.Or(m.Name, p.deployment, standInDeployment), Username: cmp.Or(os.Getenv("USER"), "local"), Time: time.Now().Unix(),
	}
	err := m.unread
	if err == nil {
		report, err = checker.Check(ctx, *m.source, env)
	}
	if err != nil {
		report.Errors = faultsOf(err)
	}
	if hasRules && project == "" {
		report.Warnings = append(report.Warnings, model.Warnf(model.WarnNotChecked, "",
			"no project is named, so only the rules for %s were applied; give --project", SandboxProject))
	}
	return offline.Report{Errors: append(model.Faults{}, report.Errors...), Warnings: append([]model.Warning{}, report.Warnings...)}
}

func verdictOn(path string, report offline.Report, valid bool) line {
	verdict := span{green, "valid"}
	if !valid {
		verdict = span{alarm, "not valid"}
	}
	return line{{plain, path + ": "}, verdict, {faint, fmt.Sprintf(" (errors: %d, warnings: %d)", len(report.Errors), len(report.Warnings))}}
}
