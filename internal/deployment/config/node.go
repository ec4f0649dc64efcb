package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/template"
)

// Node is one resource of a config.
type Node struct {
	template.Resource
	Settings
	// Index is its place in Config.Nodes.
	Index int
	// RecordID is the id of its record, should it need a new one.
	RecordID string
	// TypeName is what was written under type or action.
	TypeName string
	Parsed   provider.Name
	// Builtin is its type, unless that comes from a project's own provider.
	Builtin *provider.Type
	// Provider is the resource of this config that declares that provider, if one does.
	Provider *Node
	// Dependencies are in the order of their indexes.
	Dependencies []*Node
	// Referenced is what other resources and the outputs read from it.
	Referenced []document.Path
	Mistakes   model.Faults
	Warnings   []model.Warning

	ownExact, inheritedExact []document.Path
}

// NewNode returns a node with no dependencies.
func NewNode(resource template.Resource, findType TypeFinder) *Node {
	n := &Node{Resource: resource, TypeName: cmp.Or(resource.Type, resource.Action), RecordID: state.NewRecordID()}
	n.checkGrants()
	n.readSettings()
	var err error
	n.Parsed, n.Builtin, err = findType(n.TypeName)
	if err != nil && n.Type != "" {
		n.mistake("type", "%v", err)
	} else if err != nil {
		n.mistake("action", "%v", err)
	}
	return n
}

// DeclaresProvider reports whether the node is a type provider.
func (n *Node) DeclaresProvider() bool {
	return n.Builtin != nil && n.Builtin.Kind() == binding.TypeProvider
}

// ProviderName is the name under which a type provider is registered.
func (n *Node) ProviderName() string {
	name, _ := n.Properties["name"].(string)
	return cmp.Or(name, n.Name)
}

// Follows reports whether the other node is one of its dependencies. In a cycle, one that it names may not be.
func (n *Node) Follows(other *Node) bool {
	if other == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(n.Dependencies, other.Index, func(dep *Node, index int) int { return dep.Index - index })
	return found
}

// DependencyNames are sorted.
func (n *Node) DependencyNames() []string {
	var names []string
	for _, dep := range n.Dependencies {
		names = append(names, dep.Name)
	}
	slices.Sort(names)
	return names
}

// Fault places a mistake in the user's file. The path starts at the resource.
func (n *Node) Fault(code, path, format string, args ...any) model.Fault {
	position := n.Position
	if parsed, err := document.ParsePath(path); err == nil {
		position = n.Locate(parsed)
	}
	f := model.Fault{Code: code, Resource: n.Name, Type: n.TypeName, Path: path, Message: fmt.Sprintf(format, args...)}
	if position.File != "" {
		f.Position = position.String()
	}
	return f
}

// Invalidf is the error of a declaration that cannot work.
func (n *Node) Invalidf(path, format string, args ...any) model.Faults {
	return model.Faults{n.Fault(model.CodeConditionNotMet, path, format, args...)}
}

func (n *Node) mistake(path, format string, args ...any) {
	n.Mistakes = append(n.Mistakes, n.Invalidf(path, format, args...)...)
}

// PropertyFaults places problems with the node's properties in the user's file.
func (n *Node) PropertyFaults(err error) (faults model.Faults) {
	problems, ok := errors.AsType[document.Problems](err)
	if !ok {
		return n.Invalidf("properties", "%v", err)
	}
	for _, problem := range problems {
		path := "properties"
		if problem.Path != "" && !strings.HasPrefix(problem.Path, "[") {
			path += "."
		}
		faults = append(faults, n.Invalidf(path+problem.Path, "%s", problem.Message)...)
	}
	return faults
}

// PathIn is a path within one part of a resource, such as its properties.
func PathIn(part string, path document.Path) string {
	return append(document.Path{}.Field(part), path...).String()
}
