// Package configfile reads the configs that a command is given, and settles which deployments they are for.
package configfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/load"
)

// Config is a config, with the deployment that it is for.
type Config struct {
	load.Header
	Path   string
	Source *template.Source
	// Unread says why the file could not be read, if it could not.
	Unread error

	locations []string // of its imports
}

// Request returns the choices with the config added.
func (m *Config) Request(choices model.Request) model.Request {
	choices.Source = m.Source
	if m.Description != "" {
		choices.Description = &m.Description
	}
	return choices
}

// Set is the configs that a command was given.
type Set struct {
	Argument
	Configs []*Config
	// Several is set for more than one argument or a folder, however many configs that has.
	Several bool
}

// read fails on the first config that cannot be read.
func (s *Set) read(args []string) error {
	err := s.ReadEach(args)
	for _, m := range s.Configs {
		err = cmp.Or(err, m.Unread)
	}
	return err
}

// ReadEach leaves a config's failure with it, and goes on.
func (s *Set) ReadEach(args []string) error {
	s.Several = len(args) > 1
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			s.readFile(arg)
			continue
		}
		s.Several = true
		if err := s.readFolder(arg); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) readFile(path string) {
	found, err := s.Load(path)
	s.Configs = append(s.Configs, &Config{Header: found.Header, Path: path, Source: &found.Source, Unread: err, locations: found.Locations})
}

// readFolder takes the YAML and JSON files that are directly in a folder, but for hidden ones and those that another imports.
func (s *Set) readFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	found := Set{Argument: s.Argument}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			found.readFile(filepath.Join(folder, name))
		}
	}
	configs := slices.DeleteFunc(slices.Clone(found.Configs), func(m *Config) bool { return found.imports(m.Path) })
	if len(configs) == 0 {
		return fmt.Errorf("the folder %s has no config: no file in it ends in .yaml, .yml or .json", folder)
	}
	s.Configs = append(s.Configs, configs...)
	return nil
}

// imports reports whether one of the configs imports the file.
func (s *Set) imports(path string) bool {
	return slices.ContainsFunc(s.Configs, func(m *Config) bool { return slices.Contains(m.locations, path) })
}

// ID names the config's deployment among all projects.
func (m *Config) ID() string { return m.Project + "/" + m.Name }

// InProject gives the configs that name no project the command's, and refuses two for one deployment.
func (s *Set) InProject(project string) error {
	paths := map[string]string{}
	for _, m := range s.Configs {
		m.Project = cmp.Or(m.Project, project)
		if err := model.ValidateName("deployment", m.Name); err != nil {
			return fmt.Errorf("%s: %w", m.Path, err)
		}
		if first, taken := paths[m.ID()]; taken {
			return fmt.Errorf("both %s and %s are for deployment %s of project %s", first, m.Path, m.Name, m.Project)
		}
		paths[m.ID()] = m.Path
	}
	return nil
}
