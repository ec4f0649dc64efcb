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

// A Survey knows what a search of all that a project has needs of one type.
type Survey struct{ bound *binding.Binding }

// NewSurvey returns the survey of a type.
func NewSurvey(bound *binding.Binding) Survey { return Survey{bound: bound} }

// Listable reports whether a config can declare the type's resources, and a project or a parent is all that it
// takes to list them.
func (s Survey) Listable() bool {
	list := s.bound.Verbs[binding.List]
	if s.bound.Kind != binding.Resource || list == nil || !s.bound.Can(binding.Create) || s.bound.Address.Slot(address.IDKey) == nil {
		return false
	}
	if s.ListedBy() != (definition.ListedBy{}) {
		return true
	}
	for name, parameter := range list.Parameters {
		if parameter.Required && parameter.Location == "query" && name != address.ProjectKey && list.Queries[name] == "" {
			return false
		}
	}
	_, isChild := s.bound.Address.Shape().Parent()
	return isChild || list.InPath(address.ProjectKey) || list.InPath(address.ParentIDKey) || list.HasQuery(address.ProjectKey)
}

// ListedBy is the zero value for most types.
func (s Survey) ListedBy() definition.ListedBy { return definition.OrZero(s.bound.Rules.ListedBy) }

// Filter is the filter that keeps Google's own resources out of a list, where they are too many to read.
func (s Survey) Filter() string { return definition.OrZero(s.bound.Rules.ListFilter) }

// LocationsFrom is "global" for a type that has no other location, or names the type that lists its locations.
func (s Survey) LocationsFrom() string { return definition.OrZero(s.bound.Rules.LocationsFrom) }

// historyName is how Google names the collections of what has happened, which nobody declares.
var historyName = document.LazyPattern(
	`(?i)(operations|executions|runs|revisions|rollouts|invocations|sessions|conversations|events|results|backups|evaluations)$`)

// Discoverable reports whether a search of a whole project takes in the type.
func (s Survey) Discoverable() bool {
	managed := s.bound.Verbs[binding.Delete] != nil || s.bound.Verbs[binding.Update] != nil || s.bound.Can(binding.IAM)
	return s.Listable() && definition.OrElse(s.bound.Rules.Discoverable, managed && !historyName().MatchString(s.bound.Address.Collection))
}

// HasOwnResources reports whether a provider file has the type listed even beside a newer version of its collection.
func (s Survey) HasOwnResources() bool { return definition.OrZero(s.bound.Rules.Discoverable) }

// Service is the name under which a project enables the type's API.
func (s Survey) Service() string { return s.bound.API.Root.Host }

// Noun is what one of the type's resources is called, as in "serviceAccount".
func (s Survey) Noun() string { return address.Singular(address.LastPart(s.bound.Name, ".")) }

// IsAutomatic reports whether Google, or another resource, has made this one. The parent may be nil.
func (s Survey) IsAutomatic(ctx context.Context, id address.Identity, live, parent map[string]any) (bool, error) {
	in := address.MappingInput(address.Subject{Project: id.Project}, s.bound.Address.ValuesOf(id), live)
	in["parent"] = parent
	result, err := rules.Evaluate(ctx, s.bound.Rules.AutomaticExpr, in)
	return result == true, err
}

// MakesOthers reports whether Made can return anything.
func (s Survey) MakesOthers() bool { return s.bound.Rules.MakesExpr != nil }

// Made returns the links of the resources that come and go with this one.
func (s Survey) Made(ctx context.Context, id address.Identity, live map[string]any) (links []string, err error) {
	result, err := rules.Evaluate(ctx, s.bound.Rules.MakesExpr, address.MappingInput(address.Subject{Project: id.Project}, s.bound.Address.ValuesOf(id), live))
	listed, _ := result.([]any)
	for _, link := range listed {
		links = append(links, tree.ScalarText(link))
	}
	return links, err
}
