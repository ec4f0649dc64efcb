package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/session"
)

// TakesConfigs is Session.NeedsDeployment for a command whose arguments are configs or folders, which may name their deployments.
func TakesConfigs(p *session.Session, cmd *cobra.Command, set *Set) {
	p.NeedsDeployment(cmd)
	set.AddTo(cmd)
	cmd.Args = session.Arguments(1, math.MaxInt)
	readConfigsFirst(p, cmd, set, func(args []string) bool { return len(args) > 0 })
}

// TakesDeploymentOrConfigs is Session.TakesDeployment for a command that takes paths too.
func TakesDeploymentOrConfigs(p *session.Session, cmd *cobra.Command, set *Set) {
	p.TakesDeployment(cmd)
	arePaths := func(args []string) bool {
		return len(args) > 0 && !cmd.Flags().Changed("deployment") && !slices.ContainsFunc(args, session.CouldBeName)
	}
	oneName := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if arePaths(args) {
			return nil
		}
		return oneName(cmd, args)
	}
	readConfigsFirst(p, cmd, set, arePaths)
}

// readConfigsFirst reads them before the command connects, since they may say which project it is for.
func readConfigsFirst(p *session.Session, cmd *cobra.Command, set *Set, arePaths func(args []string) bool) {
	requireName := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if !arePaths(args) {
			return requireName(cmd, args)
		}
		if err := set.read(args); err != nil {
			return err
		}
		if err := nameMembers(p, cmd, set); err != nil {
			return session.Misuse(cmd, err)
		}
		if set.Several {
			return nil
		}
		return requireName(cmd, args)
	}
}

// nameMembers settles each config's deployment and project. A config wins over a variable, and must agree with a flag.
func nameMembers(p *session.Session, cmd *cobra.Command, set *Set) error {
	if err := AgreeWithFlags(p, cmd, set); err != nil {
		return err
	}
	for _, m := range set.Configs {
		if set.Several && m.Name == "" {
			return fmt.Errorf("%s does not say which deployment it is; add a line such as \"name: shop\" at its top level", m.Path)
		}
	}
	if !slices.ContainsFunc(set.Configs, func(m *Config) bool { return m.Project == "" }) {
		p.Project = set.Configs[0].Project
	}
	if !set.Several {
		p.Deployment = cmp.Or(p.Deployment, set.Configs[0].Name)
	}
	return nil
}

// AgreeWithFlags refuses flags that do not fit the configs.
func AgreeWithFlags(p *session.Session, cmd *cobra.Command, set *Set) error {
	for _, flag := range []string{"deployment", "properties", "target", "exclude", "replace"} {
		if set.Several && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for one config, so it goes with neither several nor a folder", flag)
		}
	}
	for _, m := range set.Configs {
		if err := errors.Join(m.agrees("name", m.Name, "deployment", p.Deployment), m.agrees("project", m.Project, "project", p.Project)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Config) agrees(key, written, flag, given string) error {
	if written == "" || given == "" || written == given {
		return nil
	}
	return fmt.Errorf("%s has %s: %s, but --%s is %s", m.Path, key, written, flag, given)
}
