package listing

import (
	"context"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// What follows is for callers that list all that a project has.

// Listable reports whether a config can declare the type's resources, and a project or a parent is all that it
// takes to list them.
func (l Lister) Listable() bool {
	list := l.bound.Verbs[binding.List]
	if l.bound.Kind != binding.Resource || list == nil || !l.bound.Can(binding.Create) || l.bound.Address.Slot(address.IDKey) == nil {
		return false
	}
	if l.ListedBy() != (definition.ListedBy{}) {
		return true
	}
	for name, parameter := range list.Parameters {
		if parameter.Required && parameter.Location == "query" && name != address.ProjectKey && list.Queries[name] == "" {
			return false
		}
	}
	_, isChild := l.bound.Address.Shape().Parent()
	return isChild || list.InPath(address.ProjectKey) || list.InPath(address.ParentIDKey) || list.HasQuery(address.ProjectKey)
}

// ListedBy is the zero value for most types.
func (l Lister) ListedBy() definition.ListedBy { return definition.OrZero(l.bound.Rules.ListedBy) }

// Filter is the filter that keeps Google's own resources out of a list, where they are too many to read.
func (l Lister) Filter() string { return definition.OrZero(l.bound.Rules.ListFilter) }

// LocationsFrom is "global" for a type that has no other location, or names the type that lists its locations.
func (l Lister) LocationsFrom() string { return definition.OrZero(l.bound.Rules.LocationsFrom) }

// historyName is how Google names the collections of what has happened, which nobody declares.
var historyName = document.LazyPattern(
	`(?i)(operations|executions|runs|revisions|rollouts|invocations|sessions|conversations|events|results|backups|evaluations)$`)

// Discoverable reports whether a search of a whole project takes in the type.
func (l Lister) Discoverable() bool {
	managed := l.bound.Verbs[binding.Delete] != nil || l.bound.Verbs[binding.Update] != nil || l.bound.Can(binding.IAM)
	return l.Listable() && definition.OrElse(l.bound.Rules.Discoverable, managed && !historyName().MatchString(l.bound.Address.Collection))
}

// HasOwnResources reports whether a provider file has the type listed even beside a newer version of its collection.
func (l Lister) HasOwnResources() bool { return definition.OrZero(l.bound.Rules.Discoverable) }

// Service is the name under which a project enables the type's API.
func (l Lister) Service() string { return l.bound.API.Root.Host }

// Noun is what one of the type's resources is called, as in "serviceAccount".
func (l Lister) Noun() string { return address.Singular(address.LastPart(l.bound.Name, ".")) }

// IsAutomatic reports whether Google, or another resource, has made this one. The parent may be nil.
func (l Lister) IsAutomatic(ctx context.Context, id address.Identity, live, parent map[string]any) (bool, error) {
	in := address.MappingInput(address.Subject{Project: id.Project}, l.bound.Address.ValuesOf(id), live)
	in["parent"] = parent
	result, err := rules.Evaluate(ctx, l.bound.Rules.AutomaticExpr, in)
	return result == true, err
}

// MakesOthers reports whether Made can return anything.
func (l Lister) MakesOthers() bool { return l.bound.Rules.MakesExpr != nil }

// Made returns the links of the resources that come and go with this one.
func (l Lister) Made(ctx context.Context, id address.Identity, live map[string]any) (links []string, err error) {
	result, err := rules.Evaluate(ctx, l.bound.Rules.MakesExpr, address.MappingInput(address.Subject{Project: id.Project}, l.bound.Address.ValuesOf(id), live))
	listed, _ := result.([]any)
	for _, link := range listed {
		links = append(links, tree.ScalarText(link))
	}
	return links, err
}
