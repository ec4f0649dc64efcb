// Package config turns a manifest into the graph of its resources, and finds the mistakes that take no call to find.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// Config is a manifest, ready to be planned. It does not change once it is loaded.
type Config struct {
	Manifest *template.Manifest
	// Verbatim is the manifest's state.Expansion.Verbatim.
	Verbatim bool
	Nodes    []*Node
	// Graph has the nodes' indexes, and no cycle.
	Graph parallel.Graph
	// Mistakes are those that belong to no one node.
	Mistakes model.Faults

	byName map[string]*Node
}

// TypeFinder parses a type's name, and returns the type too if it is built in.
type TypeFinder func(name string) (provider.Name, *provider.Type, error)

// Empty is the config of a deployment that is to have nothing.
func Empty() *Config { return &Config{Manifest: &template.Manifest{}} }

// Node returns the resource of that name, or nil.
func (c *Config) Node(name string) *Node { return c.byName[name] }

// Load is given the project that the manifest is deployed in.
func Load(expansion state.Expansion, project string, findType TypeFinder) *Config {
	manifest := expansion.Manifest
	l := &linker{project: project, Config: &Config{
		Manifest: manifest, Verbatim: expansion.Verbatim,
		Mistakes: model.ProblemFaults(model.CodeExpansion, manifest.Repeats),
		byName:   make(map[string]*Node, len(manifest.Resources)),
	}}
	for _, resource := range manifest.Resources {
		l.add(NewNode(resource, findType))
	}
	checkInheritedExact(l.Nodes)
	l.link()
	l.breakCycles()
	l.linkOutputs()
	return l.Config
}

type linker struct {
	*Config
	project     string
	suggestions int
}

func (l *linker) add(n *Node) {
	first := l.byName[n.Name]
	switch {
	case first == nil:
		n.Index = len(l.Nodes)
		l.Nodes = append(l.Nodes, n)
		l.byName[n.Name] = n
	case l.Manifest.Repeats == nil:
		l.Mistakes = append(l.Mistakes, n.Fault(model.CodeConditionNotMet, "name", "another resource has this name, at %s", first.Position))
	}
}

// link builds the graph from references, dependsOn and the providers that the config declares.
func (l *linker) link() {
	providers := map[string]*Node{}
	for _, n := range l.Nodes {
		if n.DeclaresProvider() {
			providers[n.ProviderName()] = n
		}
	}
	l.Graph = make(parallel.Graph, len(l.Nodes))
	needed := make(parallel.Graph, len(l.Nodes))
	for i, n := range l.Nodes {
		listed, ofInstances := l.linkDependsOn(n)
		deps := slices.Concat(l.linkReferences(n, "properties", n.Properties), l.linkReferences(n, "accessControl", n.AccessControl), listed)
		if declarer := providers[n.Parsed.Provider]; declarer != nil && n.Parsed.Project == l.project {
			n.Provider = declarer
			deps = append(deps, declarer.Index)
		}
		needed[i] = sortedSet(deps)
		l.Graph[i] = sortedSet(slices.Concat(needed[i], ofInstances))
	}
	l.yieldToResources(needed)
}

func sortedSet(indexes []int) []int {
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

func (l *linker) breakCycles() {
	for _, cycle := range l.Graph.BreakCycles() {
		var names []string
		for _, member := range append(cycle, cycle[0]) {
			names = append(names, l.Nodes[member].Name)
		}
		l.Mistakes = append(l.Mistakes, l.Nodes[cycle[0]].Fault(model.CodeCycle, "", "these resources depend on each other: %s", strings.Join(names, " -> ")))
	}
	for i, n := range l.Nodes {
		for _, dep := range l.Graph[i] {
			n.Dependencies = append(n.Dependencies, l.Nodes[dep])
		}
	}
}

func (l *linker) linkReferences(n *Node, part string, written map[string]any) (deps []int) {
	references, err := reference.Find(written)
	if err != nil {
		n.mistake(part, "%v", err)
	}
	for _, ref := range references {
		if err := l.noteReference(ref); err != nil {
			n.mistake(PathIn(part, ref.At), "%v", err)
		} else {
			deps = append(deps, l.byName[ref.Resource].Index)
		}
	}
	return deps
}

func (l *linker) linkDependsOn(n *Node) (listed, ofInstances []int) {
	if len(n.DependsOn) == 0 {
		return nil, nil
	}
	isListed := n.listedDependencies()
	for _, name := range n.DependsOn {
		switch dep := l.byName[name]; {
		case dep == nil:
			n.mistake("metadata.dependsOn", "%s", l.noSuchResource(name))
		case isListed[name]:
			listed = append(listed, dep.Index)
		default:
			ofInstances = append(ofInstances, dep.Index)
		}
	}
	return listed, ofInstances
}

func (l *linker) linkOutputs() {
	for _, output := range l.Manifest.Layout.Outputs {
		references, err := reference.Find(output.FinalValue)
		errs := []error{err}
		for _, ref := range references {
			errs = append(errs, l.noteReference(ref))
		}
		for _, err := range errs {
			if err != nil {
				l.Mistakes = append(l.Mistakes, model.Fault{Code: model.CodeConditionNotMet, Path: "outputs." + output.Name, Message: err.Error()})
			}
		}
	}
}

// noteReference tells the referenced node what is read from it.
func (l *linker) noteReference(ref reference.Reference) error {
	source := l.byName[ref.Resource]
	if source == nil {
		return fmt.Errorf("%s: %s", ref.Text, l.noSuchResource(ref.Resource))
	}
	source.Referenced = append(source.Referenced, ref.Path)
	if source.Builtin == nil || source.Builtin.Kind() != binding.Resource || len(ref.Path) == 0 {
		return nil
	}
	// A field newer than the description may still come back, so only a likely slip is refused.
	key := ref.Path[0].Key
	if _, declared := source.Properties[key]; !declared && source.Builtin.Field().Child(key) == nil {
		offered := source.Builtin.Offered()
		if hint := document.Suggest(key, offered); hint != "" && !slices.Contains(offered, key) {
			return fmt.Errorf("%s: %s has no field %q%s", ref.Text, source.TypeName, key, hint)
		}
	}
	return nil
}

// maxSuggestions bounds the search for nearest names, which costs as much as the manifest is long.
const maxSuggestions = 50

func (l *linker) noSuchResource(name string) string {
	message := fmt.Sprintf("there is no resource named %q", name)
	l.suggestions++
	if l.suggestions <= maxSuggestions {
		message += document.Suggest(name, slices.Sorted(maps.Keys(l.byName)))
	}
	return message
}
