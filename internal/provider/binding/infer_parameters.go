package binding

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func queryParameters(m *discovery.Method) []string {
	return tree.Filter(slices.Sorted(maps.Keys(m.Parameters)), func(name string) bool { return m.Parameters[name].Location == "query" })
}

// reservedParameters are the gateway's to set. As properties they would make a write do something else.
var reservedParameters = [...]string{"validateOnly", "dryRun", "updateMask", "allowMissing", "requestId", "clientOperationId"}

// inferSources lists the properties that can give each slot, and all that are parameters.
func (i inference) inferSources() {
	i.Parameters = map[string]bool{"project": true, "projectId": true, "parent": true, "name": true}
	for _, s := range i.Address.Slots {
		s.Sources = i.sourcesOf(s)
		for _, source := range s.Sources {
			i.Parameters[source] = true
		}
	}
	methods := []*Method{i.Action}
	if i.TakesResource() {
		methods = []*Method{i.Verbs[Create], i.Verbs[Get], i.Verbs[Update], i.Verbs[Delete]}
	}
	for _, m := range methods {
		if m == nil {
			continue
		}
		for name := range m.Parameters {
			if i.Action != nil || !slices.Contains(reservedParameters[:], name) {
				i.Parameters[name] = true
			}
		}
	}
	for _, m := range i.Rules.Mappings {
		for _, match := range propertyRead().FindAllStringSubmatch(m.Spec().Value, -1) {
			i.Parameters[match[1]] = true
		}
	}
}

var propertyRead = document.LazyPattern(`resource\.properties\.([A-Za-z_]\w*)`)

func (i inference) sourcesOf(s *address.Slot) []string {
	noun := address.Singular(s.Kind)
	aliases := []string{s.Name, noun, noun + "Id"}
	switch s.Key {
	case address.ProjectKey, address.ParentIDKey:
		aliases = []string{"project", "projectId", noun}
	case address.LocationKey:
		aliases = []string{noun, "location", "region", "zone"}
	case address.ParentTypeKey:
		return nil
	}
	if i.Action != nil {
		aliases = append(i.Action.parametersFor(s.Key), aliases...)
	}
	if i.Kind == Grant {
		aliases = tree.Filter(aliases, func(name string) bool { return name != "role" })
		if s.Key == address.IDKey {
			aliases = append([]string{"resource"}, aliases...)
		}
		return tree.Filter(aliases, func(name string) bool { return name != "" })
	}
	// A property that is a field of the body means something else, such as a subscription's topic.
	body := i.BodySchema()
	sources := tree.Filter(aliases, func(name string) bool {
		return name != "" && name != "Id" && (name == "location" || !body.Has(name) || body.Child(name).OutputOnly())
	})
	if !i.TakesResource() {
		// An action's own parameters are filled from the identity, so they give it even where its body has them too.
		own := slices.Concat(i.Action.parametersFor(s.Key), keysWith(i.Action.Queries, s.Key))
		return append(sources, tree.Filter(own, func(name string) bool { return !slices.Contains(sources, name) })...)
	}
	sources = append(sources, keysWith(i.Naming.Fields, s.Key)...)
	if s.Key == address.IDKey && i.Naming.Parameter != "" {
		sources = append([]string{i.Naming.Parameter}, sources...)
	}
	return sources
}

// keysWith lists, in order, the keys that have a value.
func keysWith(m map[string]string, value string) []string {
	return tree.Filter(slices.Sorted(maps.Keys(m)), func(key string) bool { return m[key] == value })
}

// steeringParameter matches the names of parameters that say how to make a call, and not what the resource is to be.
var steeringParameter = document.LazyPattern(`^(force|skip|ignore|allow|validate|if|send|override|fetch)([A-Z]|$)|Token$|[vV]iew$|^parent$`)

// settingParameters names the query parameters of the create that are a part of the resource, as a bucket's
// predefinedAcl is. They are compared like input-only fields.
func (i inference) settingParameters() []string {
	create := i.Verbs[Create]
	if create == nil || i.Kind != Resource || !i.API.IsGoogle() {
		return nil
	}
	return tree.Filter(queryParameters(create.Method), func(name string) bool {
		takenBy := func(verb Verb) bool { return i.Verbs[verb] != nil && i.Verbs[verb].HasQuery(name) }
		return create.Passes(name) && !i.Resource.Has(name) && !i.Address.Locates(name) && !i.IsVirtual(name) &&
			name != i.Naming.Parameter && name != "project" && name != "projectId" &&
			!slices.ContainsFunc([]Verb{Get, List, Delete}, takenBy) && !steeringParameter().MatchString(name)
	})
}
