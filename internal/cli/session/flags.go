package session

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

func (c choice[T]) Type() string { return "string" }

func (c choice[T]) Set(text string) error {
	for _, word := range c.words {
		if strings.EqualFold(word, strings.ReplaceAll(text, "-", "_")) {
			*c.value = T(word)
			return nil
		}
	}
	return errors.New("choose one of " + strings.Join(c.words, ", "))
}

// ChoiceFlag adds a flag whose default is the first of the choices.
func ChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, choices ...T) {
	flag := choice[T]{value: value}
	for _, word := range choices {
		flag.words = append(flag.words, string(word))
	}
	*value = choices[0]
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(flag.words, ", "))
	CompleteFlag(cmd, name, cobra.FixedCompletions(flag.words, cobra.ShellCompDirectiveNoFileComp))
}

// CompleteFlag has the shell offer a flag's values.
func CompleteFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a flag that is not there
}

// PrintsPlans is the annotation of a command whose result may be a plan.
const PrintsPlans = "printsPlans"

// OutputFlag adds --output.
func (p *Session) OutputFlag(cmd *cobra.Command) {
	formats := []string{"text", "json"}
	if _, ok := cmd.Annotations[PrintsPlans]; ok {
		formats = append(formats, "markdown")
	}
	ChoiceFlag(cmd, &p.Format, "output", "o", "`format` of the result", formats...)
}

// ProjectFlag adds --project.
func (p *Session) ProjectFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.Project, "project", "", "Google Cloud project `id` (default $CLOUDSDK_CORE_PROJECT or $GOOGLE_CLOUD_PROJECT)")
}

// NamedProject is the project that the flag or Google's variables name, if any.
func (p *Session) NamedProject() string {
	return strings.TrimSpace(cmp.Or(p.Project, os.Getenv("CLOUDSDK_CORE_PROJECT"), os.Getenv("GOOGLE_CLOUD_PROJECT"),
		os.Getenv("GCLOUD_PROJECT"), os.Getenv("GOOGLE_PROJECT")))
}
