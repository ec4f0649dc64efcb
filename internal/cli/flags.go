package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// SandboxProject is the project of a sandbox's user who names none.
const SandboxProject = "my-project"

// FlagsFromEnvironment sets each flag that was not given from GATEWAY_<FLAG>.
func FlagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value := strings.TrimSpace(os.Getenv(variableOf(flag)))
		if flag.Changed || value == "" || flag.Name == "help" {
			return
		}
		if mistake := flag.Value.Set(value); mistake != nil {
			err = errors.Join(err, fmt.Errorf("%s=%s does not fit --%s (%s): %w", variableOf(flag), value, flag.Name, flag.Value.Type(), mistake))
		}
	})
	return err
}

func variableOf(flag *pflag.Flag) string {
	return "GATEWAY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// choice is a flag that takes one of a few words, in either case and with - for _.
type choice[T ~string] struct {
	value *T
	words []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(text string) error {
	for _, word := range c.words {
		if strings.EqualFold(word, strings.ReplaceAll(text, "-", "_")) {
			*c.value = T(word)
			return nil
		}
	}
	return errors.New("choose one of " + strings.Join(c.words, ", "))
}

// choiceFlag adds a flag whose default is the first of the choices.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, choices ...T) {
	flag := choice[T]{value: value}
	for _, word := range choices {
		flag.words = append(flag.words, string(word))
	}
	*value = choices[0]
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(flag.words, ", "))
	completeFlag(cmd, name, cobra.FixedCompletions(flag.words, cobra.ShellCompDirectiveNoFileComp))
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a flag that is not there
}

// printsPlans is the annotation of a command whose result may be a plan.
const printsPlans = "printsPlans"

func (p *program) outputFlag(cmd *cobra.Command) {
	formats := []string{"text", "json"}
	if _, ok := cmd.Annotations[printsPlans]; ok {
		formats = append(formats, "markdown")
	}
	choiceFlag(cmd, &p.output, "output", "o", "`format` of the result", formats...)
}

func (p *program) projectFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.project, "project", "", "Google Cloud project `id` (default $CLOUDSDK_CORE_PROJECT or $GOOGLE_CLOUD_PROJECT)")
}

// namedProject is the project that the flag or Google's variables name, if any.
func (p *program) namedProject() string {
	return strings.TrimSpace(cmp.Or(p.project, os.Getenv("CLOUDSDK_CORE_PROJECT"), os.Getenv("GOOGLE_CLOUD_PROJECT"),
		os.Getenv("GCLOUD_PROJECT"), os.Getenv("GOOGLE_PROJECT")))
}

// needsDeployment adds --deployment, and requires it. There is no default: two configs that came to share
// a name would delete each other's resources.
func (p *program) needsDeployment(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&p.deployment, "deployment", "d", "", "the deployment's `name`")
	completeFlag(cmd, "deployment", p.completeDeployment)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if p.deployment == "" {
			return misuse(cmd, errors.New("name the deployment with --deployment"))
		}
		return nil
	}
}

// takesDeployment is needsDeployment for a command whose only argument may be the name instead.
func (p *program) takesDeployment(cmd *cobra.Command) {
	p.needsDeployment(cmd)
	cmd.ValidArgsFunction = p.completeDeployment
	cmd.Args = cobra.MatchAll(arguments(0, 1), func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
		case p.deployment != "" && p.deployment != args[0]:
			return misuse(cmd, fmt.Errorf("the argument %q is not the deployment that --deployment names; this command takes no config", args[0]))
		default:
			p.deployment = args[0]
		}
		return nil
	})
}
