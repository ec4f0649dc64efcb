package config

import (
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// This file reads and checks the paths of metadata.ignoreChanges and metadata.exact.

func (n *Node) readPaths(key string, given any) (paths []document.Path) {
	for _, text := range n.readStrings(key, given) {
		switch path, err := document.ParsePath(text); {
		case err != nil:
			n.mistake(key, "%v", err)
		case len(path) == 0:
			n.mistake(key, "a path is empty")
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

func (n *Node) readExact(key string) {
	n.ownExact = n.readPaths(key, n.Metadata["exact"])
	n.inheritedExact = n.readPaths(key, n.Inherited["exact"])
	for _, path := range slices.Concat(n.ownExact, n.inheritedExact) {
		// Every element of a list, or every key of a map, is the list or the map.
		for len(path) > 1 && path[len(path)-1].Kind == document.Any {
			path = path[:len(path)-1]
		}
		n.Exact = append(n.Exact, path)
	}
}

// CheckPaths refuses a path of the resource's own that fits no field: it would do nothing, silently.
func (n *Node) CheckPaths(t *provider.Type) (faults model.Faults) {
	for _, path := range n.Ignore {
		if why := misfit(path, t, n.TypeName); why != "" {
			faults = append(faults, n.Fault(model.CodeConditionNotMet, "metadata.ignoreChanges", "%s", why))
		}
	}
	for _, path := range n.ownExact {
		if why := exactMisfit(path, t, n.TypeName); why != "" {
			faults = append(faults, n.Fault(model.CodeConditionNotMet, "metadata.exact", "%s", why))
		}
	}
	return faults
}

// checkInheritedExact lets an instance's path pass over the resources that lack the field, but not over them all.
func checkInheritedExact(nodes []*Node) {
	fits := map[string]bool{}
	for _, n := range nodes {
		for _, path := range n.inheritedExact {
			if n.Builtin == nil || exactMisfit(path, n.Builtin, n.TypeName) == "" {
				fits[path.String()] = true
			}
		}
	}
	for _, n := range nodes {
		for _, path := range n.inheritedExact {
			if !fits[path.String()] {
				n.mistake("metadata.exact", "%s, which a template instance gives it, fits none of that instance's resources", path)
				fits[path.String()] = true // once is enough
			}
		}
	}
}

func exactMisfit(path document.Path, t *provider.Type, typeName string) string {
	if t.Kind() != binding.Resource {
		return fmt.Sprintf("%s has no fields that could be kept exact", typeName)
	}
	return misfit(path, t, typeName)
}

// misfit says why a path leads to no field of a type, or returns "".
func misfit(path document.Path, t *provider.Type, typeName string) string {
	field := t.Field()
	if path[0].Key == definition.AccessControl && !field.Has(definition.AccessControl) {
		return policyMisfit(path, t, typeName)
	}
	for i, step := range path {
		if field == nil || field.Open() && field.Child(step.Key) == nil || field.Type() == "any" {
			break
		}
		next, hint := field.Items(), "; it is not a list"
		if step.Kind == document.Field {
			next, hint = field.Child(step.Key), document.Suggest(step.Key, field.Names())
			if field.Items() != nil {
				hint = "; it is a list, so write [0] or [*] first"
			}
		} else if step.Kind == document.Any && field.Open() {
			break
		}
		field = next
		if field == nil {
			return fmt.Sprintf("%s fits no field of %s at %s%s", path, typeName, path[:i+1], hint)
		}
	}
	return ""
}

var roleName = document.LazyPattern(`roles/|\*`)

func policyMisfit(path document.Path, t *provider.Type, typeName string) string {
	switch {
	case !t.Can(binding.IAM):
		return fmt.Sprintf("%s has no IAM policy", typeName)
	case len(path) > 3,
		slices.ContainsFunc(path, func(step document.Step) bool { return step.Kind == document.Item }),
		len(path) > 1 && path[1].Kind == document.Field && !roleName().MatchString(path[1].Key):
		return fmt.Sprintf(`%s fits no grant; write accessControl, accessControl["ROLE"] or accessControl["ROLE"]["MEMBER"]`, path)
	}
	return ""
}
