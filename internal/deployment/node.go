package deployment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

// node is one resource of the manifest, on its way through a run.
type node struct {
	template.Resource
	settings
	typeName string
	// recordID is the id of its record, should it need a new one.
	recordID string
	parsed   provider.Name
	// builtin is its type, unless that comes from a custom provider.
	builtin *provider.Type
	// provider is the resource of this config that declares its custom provider, if one does.
	provider   *node
	references []template.Reference
	// referenced is what other resources and the outputs read from it.
	referenced []document.Path
	deps       []*node
	// mistakes are those found without any call.
	mistakes Faults

	// These are written by the node's own visit and read by its dependants' visits.
	change *change
	growth growth
	// retried is an attempt that must be made again; its record is newer than the ledger's.
	retried  *change
	result   result
	faults   Faults
	warnings []Warning
	// unassessed is set when the plan could not read it; done when it has been applied.
	unassessed, done bool
}

// result is what a node offers to references.
type result struct {
	// known is false in a plan for what only the apply will tell.
	known  bool
	body   map[string]any
	record *record
	// changed is set if the resource is written to, created if it is made (again), and
	// newcomer if nothing of its identity was recorded before.
	changed, created, newcomer bool
	// provider is set by a type provider.
	provider customProvider
}

// fault places a mistake in the user's file. The path starts at the resource.
func (n *node) fault(code, path, format string, args ...any) Fault {
	position := n.Position
	if parsed, err := document.ParsePath(path); err == nil {
		position = n.Locate(parsed)
	}
	f := Fault{Code: code, Resource: n.Name, Type: n.typeName, Path: path, Message: fmt.Sprintf(format, args...)}
	if position.File != "" {
		f.Position = position.String()
	}
	return f
}

func (n *node) mistake(path, format string, args ...any) {
	n.mistakes = append(n.mistakes, n.fault(CodeConditionNotMet, path, format, args...))
}

func (n *node) dependencyNames() []string {
	var names []string
	for _, dep := range n.deps {
		names = append(names, dep.Name)
	}
	slices.Sort(names)
	return names
}

func (n *node) anyDependency(is func(result) bool) bool {
	return slices.ContainsFunc(n.deps, func(dep *node) bool { return is(dep.result) })
}

func (n *node) followsAChange() bool {
	return n.anyDependency(func(r result) bool { return r.changed })
}

// followsARemake reports whether a dependency is deleted and made again under its old identity,
// which takes with it whatever lay inside it.
func (n *node) followsARemake() bool {
	return n.anyDependency(func(r result) bool { return r.created && !r.newcomer })
}

// load turns the manifest into nodes and their graph. It returns the mistakes that belong to no node.
func (s *session) load(ctx context.Context, manifest *template.Manifest) Faults {
	faults := expansionFaults(CodeExpansion, manifest.Repeats)
	s.layout, s.byName = manifest.Layout, make(map[string]*node, len(manifest.Resources))
	for _, resource := range manifest.Resources {
		n := &node{Resource: resource, typeName: cmp.Or(resource.Type, resource.Action), recordID: newRecordID()}
		if first := s.byName[n.Name]; first != nil {
			if manifest.Repeats == nil {
				faults = append(faults, n.fault(CodeConditionNotMet, "name", "another resource has this name, at %s", first.Position))
			}
			continue
		}
		n.readSettings()
		s.findBuiltin(ctx, n)
		s.nodes, s.byName[n.Name] = append(s.nodes, n), n
	}
	s.link()
	for _, cycle := range s.graph.breakCycles() {
		var names []string
		for _, member := range append(cycle, cycle[0]) {
			names = append(names, s.nodes[member].Name)
		}
		faults = append(faults, s.nodes[cycle[0]].fault(CodeCycle, "", "these resources depend on each other: %s", strings.Join(names, " -> ")))
	}
	for i, n := range s.nodes {
		for _, dep := range s.graph[i] {
			n.deps = append(n.deps, s.nodes[dep])
		}
	}
	return append(faults, s.linkOutputs(manifest.Layout)...)
}

func (s *session) findBuiltin(ctx context.Context, n *node) {
	path := "type"
	if n.Type == "" {
		path = "action"
	}
	var err error
	if n.parsed, err = s.catalog.ParseName(n.typeName); err == nil && n.parsed.Project == "" {
		n.builtin, err = s.builtinType(ctx, n.parsed)
	}
	if err != nil {
		n.mistake(path, "%v", err)
	}
}

// link builds the graph from references, dependsOn and the providers that the config declares.
func (s *session) link() {
	index, providers := make(map[*node]int, len(s.nodes)), map[string]*node{}
	for i, n := range s.nodes {
		index[n] = i
		if n.builtin != nil && n.builtin.Kind() == provider.TypeProvider {
			providers[n.providerName()] = n
		}
	}
	s.graph = make(graph, len(s.nodes))
	for i, n := range s.nodes {
		deps := append(s.linkReferences(n), s.linkDependsOn(n)...)
		if n.parsed.Project == s.target.Project && providers[n.parsed.Provider] != nil {
			n.provider = providers[n.parsed.Provider]
			deps = append(deps, n.provider)
		}
		for _, dep := range deps {
			s.graph[i] = append(s.graph[i], index[dep])
		}
		slices.Sort(s.graph[i])
		s.graph[i] = slices.Compact(s.graph[i])
	}
}

func (s *session) linkReferences(n *node) (deps []*node) {
	for _, part := range []struct {
		path  string
		value map[string]any
	}{{"properties", n.Properties}, {"accessControl", n.AccessControl}} {
		references, err := template.References(part.value)
		if err != nil {
			n.mistake(part.path, "%v", err)
		}
		n.references = append(n.references, references...)
		for _, ref := range references {
			if problem := s.noteReference(ref); problem != "" {
				n.mistake(pathIn(part.path, ref.At), "%s", problem)
			} else {
				deps = append(deps, s.byName[ref.Resource])
			}
		}
	}
	return deps
}

func (s *session) linkDependsOn(n *node) (deps []*node) {
	for _, name := range n.DependsOn {
		if dep := s.byName[name]; dep != nil {
			deps = append(deps, dep)
		} else {
			n.mistake("metadata.dependsOn", "%s", s.noSuchResource(name))
		}
	}
	return deps
}

func (s *session) linkOutputs(layout template.Layout) (faults Faults) {
	for _, output := range layout.Outputs {
		mistake := func(message string) {
			faults = append(faults, Fault{Code: CodeConditionNotMet, Path: "outputs." + output.Name, Message: message})
		}
		references, err := template.References(output.FinalValue)
		if err != nil {
			mistake(err.Error())
		}
		for _, ref := range references {
			if problem := s.noteReference(ref); problem != "" {
				mistake(problem)
			}
		}
	}
	return faults
}

// maxSuggestions bounds the search for nearest names, which costs as much as the manifest is long.
const maxSuggestions = 50

func (s *session) noSuchResource(name string) string {
	message := fmt.Sprintf("there is no resource named %q", name)
	if s.suggestions++; s.suggestions <= maxSuggestions {
		message += document.Suggest(name, slices.Sorted(maps.Keys(s.byName)))
	}
	return message
}
