package provider

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Required reports whether the description asks for the field. An API cannot tell false from a boolean that was left out.
func (f *Field) Required() bool {
	return f.described().Required() && !f.OutputOnly() && f.Type() != "boolean"
}

// Missing returns the required fields that a declared body lacks, at its top and in the blocks that it has.
// Those that the gateway fills in from the resource's identity are never missing.
func (t *Type) Missing(body map[string]any) (paths []document.Path) {
	t = t.current()
	if t.kind != Resource && t.kind != Action || t.patchesPolicy() {
		return nil
	}
	return filter(t.field.missing(nil, body), func(path document.Path) bool {
		if len(path) == 1 && (path[0].Key == "name" || t.roleOf(path[0].Key) != inTheBody) {
			return false
		}
		return !slices.ContainsFunc(append(slices.Collect(maps.Keys(t.naming.fields)), t.naming.field), func(filled string) bool {
			return strings.HasPrefix(filled+".", path.String()+".")
		})
	})
}

func (f *Field) missing(at document.Path, value any) (paths []document.Path) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			paths = append(paths, f.Items().missing(at.Item(i), item)...)
		}
	case map[string]any:
		isSet := func(name string) bool { return value[name] != nil }
		for _, name := range f.Names() {
			if f.Child(name).Required() && !isSet(name) && !slices.ContainsFunc(f.Alternatives(name), isSet) {
				paths = append(paths, at.Field(name))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(paths, f.Child(name).missing(at.Field(name), value[name])...)
		}
	}
	return paths
}

// locators names a property for each part of the identity that has no default.
func (t *Type) locators() (names []string) {
	defaults := t.defaults(Subject{Project: "any", Name: "any", Deployment: "any"}, ForCreate)
	for _, s := range t.address.slots {
		serverMade := s.key == idKey && t.kind != Grant && t.takesResource()
		if defaults[s.key] == "" && !serverMade && len(s.sources) > 0 {
			names = append(names, s.plainestSource())
		}
	}
	return names
}

// plainestSource prefers the noun before the slot to a name such as servicesId, unless the path has only a letter there.
func (s *slot) plainestSource() string {
	if noun := singular(s.kind); len(noun) > 1 && slices.Contains(s.sources, noun) {
		return noun
	}
	return s.sources[0]
}
