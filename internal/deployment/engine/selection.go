package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
)

// selection is a model.Selection as sets of resources' names. Whatever it takes in, it takes with its dependencies.
type selection struct {
	model.Selection
	// targeted is nil if every resource is.
	targeted, excluded, replaced map[string]bool
	mistakes                     model.Faults
}

// maxSelected bounds the search for nearest names.
const maxSelected = 1000

func newSelection(in Input) *selection {
	s := &selection{Selection: in.Policy.Selection}
	switch count := len(s.Names()); {
	case count == 0:
		return s
	case count > maxSelected:
		s.mistake("%d resources are selected by name, which is more than the limit of %d", count, maxSelected)
		return s
	case in.Destroy:
		s.mistake("a deployment is deleted whole, so no resources can be selected")
		return s
	}
	c := in.Config
	declared := c.Manifest.Layout.Members()
	for _, n := range c.Nodes {
		declared[n.Name] = append(declared[n.Name], n.Name)
	}
	known := map[string][]string{}
	for _, r := range in.Records {
		known[r.Name] = []string{r.Name}
	}
	maps.Copy(known, declared)

	dependants := map[string][]string{}
	dependencies := map[string][]string{}
	for _, n := range c.Nodes {
		dependencies[n.Name] = n.DependencyNames()
		for _, dep := range n.Dependencies {
			dependants[dep.Name] = append(dependants[dep.Name], n.Name)
		}
	}
	if len(s.Targets) > 0 {
		s.targeted = reachable(s.find("target", s.Targets, known), dependencies)
	}
	s.excluded = reachable(s.find("exclude", s.Excludes, known), dependants)
	for _, n := range c.Nodes {
		declared[n.Name] = []string{n.Name} // an instance often has the name of one of its resources, and the rest should not go by accident
	}
	s.replaced = reachable(s.find("replace", s.Replace, declared), nil)
	for _, name := range slices.Concat(s.Targets, s.Replace) {
		if members := known[name]; len(members) > 0 && !slices.ContainsFunc(members, s.takes) {
			s.mistake("%s is asked for, but the targets or the exclusions leave it out", name)
		}
	}
	return s
}

func (s *selection) mistake(format string, args ...any) {
	s.mistakes = append(s.mistakes, model.Fault{Code: model.CodeConditionNotMet, Message: fmt.Sprintf(format, args...)})
}

// find returns the resources that the names stand for.
func (s *selection) find(verb string, names []string, known map[string][]string) (resources []string) {
	for _, name := range names {
		members, ok := known[name]
		if !ok {
			s.mistake("there is no resource or template instance named %q to %s%s", name, verb, document.Suggest(name, slices.Sorted(maps.Keys(known))))
		}
		resources = append(resources, members...)
	}
	return resources
}

// reachable returns the names, with all that the edges lead to from them.
func reachable(names []string, edges map[string][]string) map[string]bool {
	reached := map[string]bool{}
	for i := 0; i < len(names); i++ {
		if name := names[i]; !reached[name] {
			reached[name] = true
			names = append(names, edges[name]...)
		}
	}
	return reached
}

// takes reports whether the plan deals with the resource, or the records, of that name.
func (s *selection) takes(name string) bool {
	return (s.targeted == nil || s.targeted[name]) && !s.excluded[name]
}

// replaces is false once the running operation has begun to make the resource again, so that it does so once.
func (s *selection) replaces(want *Want, retry *Writer) bool {
	begun := func(r *state.Record) bool { return r != nil && want.Operation != "" && r.Operation == want.Operation }
	name := want.Node.Name
	return s.replaced[name] && !slices.ContainsFunc(want.Records.Named(name), begun) && (retry == nil || !begun(retry.record))
}

// requireReplaced refuses a step that does not make again what was named for that. A template instance may well
// have some resources that cannot be.
func (s *selection) requireReplaced(want *Want, step Step) error {
	anew := []model.Action{model.Create, model.Replace, model.Run}
	if want.Replace && slices.Contains(s.Replace, want.Node.Name) && !slices.Contains(anew, step.Action) {
		return want.Node.Invalidf("", "it cannot be replaced: there is no way to make a %s again", want.Node.TypeName)
	}
	return nil
}

// filter returns the step or, for a resource that is left out, one that does nothing.
func (s *selection) filter(step *Step) *Step {
	if s.takes(step.Resource) {
		return step
	}
	return &Step{Change: model.Change{Resource: step.Resource, Type: step.Type}, Node: step.Node, Want: step.Want, Record: step.Record, leftOut: true}
}

// leftOutWarning names what a plan leaves out. It is nil if the plan applies its config whole.
func (p *Plan) leftOutWarning() []model.Warning {
	const named = 10
	var names []string
	for _, step := range p.Steps {
		if step.leftOut {
			names = append(names, step.Resource)
		}
	}
	if names == nil {
		return nil
	}
	names = state.Union(names)
	if more := len(names) - named; more > 0 {
		names = append(names[:named], fmt.Sprintf("and %d more", more))
	}
	return []model.Warning{model.Warnf(model.WarnPartial, "", "left out: %s; the deployment is incomplete, "+
		"and its outputs stay as they are, until the whole config is applied", strings.Join(names, ", "))}
}
