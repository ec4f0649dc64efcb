package locate

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Naming returns the fewest properties with which a config's resource of that name has the identity. It reports
// false if there are none.
func (l Locator) Naming(ctx context.Context, s address.Subject, id address.Identity) (map[string]any, bool) {
	body := s.Properties
	for _, place := range l.places(id) {
		for _, name := range l.spellings(id) {
			naming := tree.Union(place, name)
			s.Properties = tree.Union(body, naming)
			if located, err := l.Locate(ctx, s, address.ForCreate); err == nil && located.Known() && located.Key() == id.Key() {
				return naming, true
			}
		}
	}
	return nil, false
}

// places lists the ways to give all of an identity but its project and id, the one that the API's users know first.
func (l Locator) places(id address.Identity) []map[string]any {
	v := l.bound.Address.ValuesOf(id)
	byPart := map[string]any{}
	for _, s := range l.bound.Address.Slots {
		if (s.IsPart() || s.Key == address.LocationKey) && v[s.Key] != "" && len(s.Sources) > 0 {
			byPart[usualSource(s)] = v[s.Key]
		}
	}
	if _, isChild := l.bound.Address.Shape().Parent(); !isChild {
		return []map[string]any{byPart, {}}
	}
	ancestors, _, _ := strings.Cut(l.bound.Address.Template, "/{"+address.IDKey+"}")
	parent := address.Fill(ancestors[:max(0, strings.LastIndex(ancestors, "/"))], func(key string) string { return v[key] })
	if l.bound.Naming.FullName {
		return []map[string]any{{"parent": parent}, byPart, {}}
	}
	return []map[string]any{byPart, {"parent": parent}, {}}
}

// usualSource is the API's own word for a slot, unless that is one such as "locationsId", which nobody writes.
func usualSource(s *address.Slot) string {
	for _, name := range []string{s.Name, address.Singular(s.Kind)} {
		if slices.Contains(s.Sources, name) && name != s.Kind+"Id" {
			return name
		}
	}
	return s.Sources[0]
}

// spellings lists the ways to give an id, the shortest first.
func (l Locator) spellings(id address.Identity) []map[string]any {
	spellings := []map[string]any{{}}
	if l.bound.Naming.Server && l.bound.Naming.FullName {
		spellings = append(spellings, map[string]any{"name": id.Name})
	}
	if l.bound.Naming.Parameter != "" {
		spellings = append(spellings, map[string]any{l.bound.Naming.Parameter: id.ID})
	}
	for _, property := range append([]string{l.bound.Naming.Field, "name"}, l.bound.Address.Slot(address.IDKey).Sources...) {
		if property != "" {
			spellings = append(spellings, tree.With(map[string]any{}, tree.PathOf(property), id.ID))
		}
	}
	return append(spellings, map[string]any{"name": id.Name})
}

// Required names a property for each part of the identity that has no default.
func (l Locator) Required() (names []string) {
	defaults := l.defaults(address.Subject{Project: "any", Name: "any", Deployment: "any"}, address.ForCreate)
	for _, s := range l.bound.Address.Slots {
		serverMade := s.Key == address.IDKey && l.bound.Kind != binding.Grant && l.bound.TakesResource()
		if defaults[s.Key] == "" && !serverMade && len(s.Sources) > 0 {
			names = append(names, plainestSource(s))
		}
	}
	return names
}

// plainestSource prefers the noun before the slot to a name such as servicesId, unless the path has only a letter there.
func plainestSource(s *address.Slot) string {
	if noun := address.Singular(s.Kind); len(noun) > 1 && slices.Contains(s.Sources, noun) {
		return noun
	}
	return s.Sources[0]
}
