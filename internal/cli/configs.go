package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template"
)

// member is a config, with the deployment that it is for.
type member struct {
	template.Header
	path   string
	source *template.Source
	// unread says why the file could not be read, if it could not.
	unread error
}

// request returns the choices with the config added.
func (m *member) request(choices model.Request) model.Request {
	choices.Source = m.source
	if m.Description != "" {
		choices.Description = &m.Description
	}
	return choices
}

// configSet is the configs that a command was given.
type configSet struct {
	configArgument
	members []*member
	// several is set for more than one argument or a folder, however many configs that has.
	several bool
}

// takesConfigs is needsDeployment for a command whose arguments are configs or folders, which may name their deployments.
func (p *program) takesConfigs(cmd *cobra.Command, set *configSet) {
	p.needsDeployment(cmd)
	set.addTo(cmd)
	cmd.Args = arguments(1, math.MaxInt)
	p.readConfigsFirst(cmd, set, func(args []string) bool { return len(args) > 0 })
}

// takesDeploymentOrConfigs is takesDeployment for a command that takes paths too. No deployment's name looks like a path.
func (p *program) takesDeploymentOrConfigs(cmd *cobra.Command, set *configSet) {
	p.takesDeployment(cmd)
	arePaths := func(args []string) bool {
		isName := func(arg string) bool { return !strings.ContainsAny(arg, "./") }
		return len(args) > 0 && !cmd.Flags().Changed("deployment") && !slices.ContainsFunc(args, isName)
	}
	oneName := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if arePaths(args) {
			return nil
		}
		return oneName(cmd, args)
	}
	p.readConfigsFirst(cmd, set, arePaths)
}

// readConfigsFirst reads them before the command connects, since they may say which project it is for.
func (p *program) readConfigsFirst(cmd *cobra.Command, set *configSet, arePaths func(args []string) bool) {
	requireName := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if !arePaths(args) {
			return requireName(cmd, args)
		}
		if err := set.read(args); err != nil {
			return err
		}
		if err := p.nameMembers(cmd, set); err != nil {
			return misuse(cmd, err)
		}
		if set.several {
			return nil
		}
		return requireName(cmd, args)
	}
}

// read fails on the first config that cannot be read.
func (s *configSet) read(args []string) error {
	err := s.readEach(args)
	for _, m := range s.members {
		err = cmp.Or(err, m.unread)
	}
	return err
}

// readEach leaves a config's failure with it, and goes on.
func (s *configSet) readEach(args []string) error {
	s.several = len(args) > 1
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			s.readFile(arg)
			continue
		}
		s.several = true
		if err := s.readFolder(arg); err != nil {
			return err
		}
	}
	return nil
}

func (s *configSet) readFile(path string) {
	m := &member{path: path}
	m.source, m.unread = s.load(path)
	if m.unread == nil {
		m.Header = m.source.Header
	}
	s.members = append(s.members, m)
}

// readFolder takes the YAML and JSON files that are directly in a folder, but for hidden ones and those that another imports.
func (s *configSet) readFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	found := configSet{configArgument: s.configArgument}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			found.readFile(filepath.Join(folder, name))
		}
	}
	configs := slices.DeleteFunc(slices.Clone(found.members), func(m *member) bool { return found.imports(m.path) })
	if len(configs) == 0 {
		return fmt.Errorf("the folder %s has no config: no file in it ends in .yaml, .yml or .json", folder)
	}
	s.members = append(s.members, configs...)
	return nil
}

// imports reports whether one of the configs imports the file.
func (s *configSet) imports(path string) bool {
	return slices.ContainsFunc(s.members, func(m *member) bool { return slices.Contains(m.source.Locations, path) })
}

// nameMembers settles each config's deployment and project. A config wins over a variable, and must agree with a flag.
func (p *program) nameMembers(cmd *cobra.Command, set *configSet) error {
	if err := p.agreeWithFlags(cmd, set); err != nil {
		return err
	}
	for _, m := range set.members {
		if set.several && m.Name == "" {
			return fmt.Errorf("%s does not say which deployment it is; add a line such as \"name: shop\" at its top level", m.path)
		}
	}
	if !slices.ContainsFunc(set.members, func(m *member) bool { return m.Project == "" }) {
		p.project = set.members[0].Project
	}
	if !set.several {
		p.deployment = cmp.Or(p.deployment, set.members[0].Name)
	}
	return nil
}

func (p *program) agreeWithFlags(cmd *cobra.Command, set *configSet) error {
	for _, flag := range []string{"deployment", "properties", "target", "exclude", "replace"} {
		if set.several && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for one config, so it goes with neither several nor a folder", flag)
		}
	}
	for _, m := range set.members {
		if err := errors.Join(m.agrees("name", m.Name, "deployment", p.deployment), m.agrees("project", m.Project, "project", p.project)); err != nil {
			return err
		}
	}
	return nil
}

func (m *member) agrees(key, written, flag, given string) error {
	if written == "" || given == "" || written == given {
		return nil
	}
	return fmt.Errorf("%s has %s: %s, but --%s is %s", m.path, key, written, flag, given)
}
