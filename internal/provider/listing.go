package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// What follows is for callers that list all that a project has.

const locationsKind = "locations"

var stableVersion = document.LazyPattern(`^v\d+$`)

// Serving names the built-in providers of a service such as run.googleapis.com, the newest versions first.
func Serving(service string) (stable, previews []string) {
	for _, entry := range discovery.ForHost(service) {
		name := apiName{entry.Name, entry.Version}.String()
		if stableVersion().MatchString(entry.Version) {
			stable = append(stable, name)
		} else {
			previews = append(previews, name)
		}
	}
	newestFirst := func(a, b string) int { return cmp.Compare(b, a) }
	slices.SortFunc(stable, newestFirst)
	slices.SortFunc(previews, newestFirst)
	return stable, previews
}

// A Shape is what the types for one collection have in common, whatever their version or path family.
type Shape struct {
	API string
	// Locations is the collection of the resources' locations, such as "zones", if they have any.
	Locations string
	// Path has the collections of their parents, and then their own.
	Path string
}

// Shape returns the type's shape.
func (t *Type) Shape() Shape {
	shape := Shape{API: t.api}
	if s := t.address.slot(locationKey); s != nil {
		shape.Locations = cmp.Or(s.kind, locationsKind)
	}
	for _, s := range filter(t.parentSlots(), (*slot).isPart) {
		shape.Path += s.key + "/"
	}
	shape.Path = strings.ToLower(shape.Path + t.address.collection)
	return shape
}

// Parent returns the shape of the resources that those of this shape lie in, if there are such.
func (s Shape) Parent() (Shape, bool) {
	end := strings.LastIndex(s.Path, "/")
	s.Path = s.Path[:max(0, end)]
	return s, end >= 0
}

// Widened is the shape of a type that has the same resources for every kind of location.
func (s Shape) Widened() Shape {
	if s.Locations != "" {
		s.Locations = locationsKind
	}
	return s
}

// Listable reports whether a config can declare the type's resources, and a project or a parent is all that it
// takes to list them.
func (t *Type) Listable() bool {
	list := t.verbs[List]
	if t.kind != Resource || list == nil || !t.Can(Create) || t.address.slot(idKey) == nil {
		return false
	}
	if t.ListedBy() != (ListedBy{}) {
		return true
	}
	for name, parameter := range list.Parameters {
		if parameter.Required && parameter.Location == "query" && name != projectKey && list.queries[name] == "" {
			return false
		}
	}
	_, isChild := t.Shape().Parent()
	return isChild || list.inPath(projectKey) || list.inPath(parentIDKey) || list.hasQuery(projectKey)
}

// ListedBy says that a list takes, as a Property, a link to a resource of another Type.
type ListedBy struct {
	Type     string `json:"type"`
	Property string `json:"property"`
}

// ListedBy is the zero value for most types.
func (t *Type) ListedBy() ListedBy { return orZero(t.rules.ListedBy) }

// ListFilter is the filter that keeps Google's own resources out of a list, where they are too many to read.
func (t *Type) ListFilter() string { return orZero(t.rules.ListFilter) }

// LocationsFrom is "global" for a type that has no other location, or names the type that lists its locations.
func (t *Type) LocationsFrom() string { return orZero(t.rules.LocationsFrom) }

// historyName is how Google names the collections of what has happened, which nobody declares.
var historyName = document.LazyPattern(
	`(?i)(operations|executions|runs|revisions|rollouts|invocations|sessions|conversations|events|results|backups|evaluations)$`)

// Discoverable reports whether a search of a whole project takes in the type.
func (t *Type) Discoverable() bool {
	managed := t.verbs[Delete] != nil || t.verbs[Update] != nil || t.Can(IAM)
	return t.Listable() && orElse(t.rules.Discoverable, managed && !historyName().MatchString(t.address.collection))
}

// ListsWhole reports whether a list has all that a read of each of its resources would show.
func (t *Type) ListsWhole() bool {
	list := t.verbs[List]
	if t.verbs[Get] == nil {
		return true
	}
	return !list.hasQuery("view") && slices.ContainsFunc(list.response.Names(), func(name string) bool {
		return list.response.Child(name).Items().SchemaName() == t.resource.SchemaName()
	})
}

// Locations returns the provider's collection of a project's locations of one kind, or nil.
func (p *Provider) Locations(kind string) *Type {
	e := p.edition.Load()
	for _, name := range []string{"projects." + kind, kind} {
		if collection := e.Collection(name); collection != nil && collection.Methods[string(List)] != nil {
			t, _ := p.typeIn(e, name)
			return t
		}
	}
	return nil
}

// aggregatedList returns the method that lists the type's resources in all zones and regions at once, or nil.
// A regional collection may have it in its zonal or global twin.
func (t *Type) aggregatedList() *Method {
	for _, collection := range append([]*discovery.Collection{t.collection}, t.edition.Collections()...) {
		m := collection.Methods["aggregatedList"]
		if m != nil && strings.HasSuffix(flatPath(m), "/aggregated/"+t.address.collection) {
			return t.bind(m)
		}
	}
	return nil
}

// aggregatedItems takes the type's own resources out of such a list, which is by scope, as in "zones/us-east1-b".
func (t *Type) aggregatedItems(scopes map[string]any) (items []any) {
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		if strings.HasPrefix(scope, t.Shape().Locations+"/") {
			group, _ := scopes[scope].(map[string]any)
			for _, field := range group { // beside the list there is only a warning
				listed, _ := field.([]any)
				items = append(items, listed...)
			}
		}
	}
	return items
}

// HasOwnResources reports whether a provider file has the type listed even beside a newer version of its collection.
func (t *Type) HasOwnResources() bool { return orZero(t.rules.Discoverable) }

// Service is the name under which a project enables the type's API.
func (t *Type) Service() string { return t.edition.root.Host }
