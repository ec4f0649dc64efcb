package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// What follows tells, of a resource that was found in a project, what a person would have written.

// IsAutomatic reports whether Google, or another resource, has made this one. The parent may be nil.
func (t *Type) IsAutomatic(ctx context.Context, id Identity, live, parent map[string]any) (bool, error) {
	in := t.input(Subject{Project: id.Project}, t.valuesOf(id), live)
	in["parent"] = parent
	result, err := evaluate(ctx, t.rules.automatic, in)
	return result == true, err
}

// MakesOthers reports whether Made can return anything.
func (t *Type) MakesOthers() bool { return t.rules.makes != nil }

// Made returns the links of the resources that come and go with this one.
func (t *Type) Made(ctx context.Context, id Identity, live map[string]any) (links []string, err error) {
	result, err := evaluate(ctx, t.rules.makes, t.input(Subject{Project: id.Project}, t.valuesOf(id), live))
	listed, _ := result.([]any)
	for _, link := range listed {
		links = append(links, scalarText(link))
	}
	return links, err
}

// Referable lists the top-level fields whose values, in another resource, stand for this one.
func (t *Type) Referable() []string {
	return inForce(append([]string{"selfLink", "name", "email", "uri"}, t.rules.Referable...))
}

// usualStatus is what many APIs fill in at the top of a resource without calling it output-only.
var usualStatus = []string{"createTime", "creationTime", "creationTimestamp", "lastModifiedTime", "selfLink", "selfLinkWithId", "uid"}

// Chosen returns the part of a live resource that someone may have chosen: what is declarable, without its
// identity and the server's defaults.
func (t *Type) Chosen(live map[string]any) map[string]any {
	t = t.current()
	// Unlike Declarable, it keeps an input-only field that the read has shown, as one of a template's is.
	settable := t.field.withoutBookkeeping(t.field.Prune(live, (*Field).OutputOnly))
	body := t.withoutIdentity(t.WithoutPrecondition(t.field.withoutUnknown(settable).(map[string]any)))
	for _, name := range usualStatus {
		body = without(body, pathOf(name))
	}
	for _, path := range slices.Sorted(maps.Keys(t.rules.ServerDefaults)) {
		usual, _ := document.DecodeValue(t.rules.ServerDefaults[path]) // it was decoded as a part of its file
		body, _ = withoutMatches(body, pathOf(path), func(v any) bool { return fitsValue(usual, v) }).(map[string]any)
	}
	body, _ = t.field.withoutUnset(body).(map[string]any)
	return union(body, nil)
}

// WithoutEphemeral drops the values that the server picks unless it is given one, but for those that are known
// to have been given.
func (t *Type) WithoutEphemeral(body map[string]any, wasGiven func(any) bool) map[string]any {
	for _, path := range inForce(t.rules.Ephemeral) {
		body, _ = withoutMatches(body, pathOf(path), func(v any) bool { return !wasGiven(v) }).(map[string]any)
	}
	return union(body, nil)
}

// IsServersGrant reports whether Google gives the role to the member unasked.
func (t *Type) IsServersGrant(role, member string) bool {
	return t.IsBookkeepingGrant(role, member) || slices.ContainsFunc(slices.Collect(maps.Keys(t.rules.ServerDefaults)), func(path string) bool {
		return CoversGrant(pathOf(path), role, member)
	})
}

// withoutMatches returns a copy of v without the values at a path that match, or nil if that leaves nothing.
func withoutMatches(v any, path document.Path, matches func(any) bool) any {
	if len(path) == 0 {
		if matches(v) {
			return nil
		}
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		kept := maps.Clone(v)
		for key, child := range v {
			if fitsPattern(patternOf(path[0]), key) {
				kept[key] = withoutMatches(child, path[1:], matches)
			}
		}
		maps.DeleteFunc(kept, func(_ string, child any) bool { return child == nil })
		if len(kept) == 0 && len(v) > 0 {
			return nil
		}
		return kept
	case []any:
		if path[0].Kind != document.Field {
			path = path[1:]
		}
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = withoutMatches(item, path, matches)
			if _, isObject := item.(map[string]any); isObject && kept[i] == nil {
				kept[i] = map[string]any{} // that the element is there is a choice
			} else if kept[i] == nil {
				kept[i] = item
			}
		}
		return kept
	}
	return v
}

// fitsValue compares whole values. In the pattern's text, "*" stands for any text, and alone for any value.
func fitsValue(pattern, v any) bool {
	switch pattern := pattern.(type) {
	case string:
		text, isText := v.(string)
		return pattern == "*" || isText && fitsPattern(pattern, text)
	case map[string]any:
		object, isObject := v.(map[string]any)
		return isObject && maps.EqualFunc(pattern, object, fitsValue)
	case []any:
		items, isList := v.([]any)
		return isList && slices.EqualFunc(pattern, items, fitsValue)
	}
	return value.Equal(pattern, v)
}

// withoutUnset drops the fields that say nothing. False, zero and an empty block stay: a default may differ from them.
func (f *Field) withoutUnset(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if f.Open() {
			return v
		}
		kept := map[string]any{}
		for key, child := range v {
			if field := f.Child(key); !field.isUnset(key, child) {
				kept[key] = field.withoutUnset(child)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = f.Items().withoutUnset(item)
		}
		return kept
	}
	return v
}

func (f *Field) isUnset(key string, v any) bool {
	switch v := v.(type) {
	case string:
		isUnspecified := len(f.described().Enum()) > 0 && strings.HasSuffix(v, "UNSPECIFIED")
		return v == "" || isUnspecified || key == "fingerprint" || key == "kind" && strings.Contains(v, "#")
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0 && f.Open()
	}
	return v == nil
}

// Naming returns the fewest properties with which a config's resource of that name has the identity. It reports
// false if there are none.
func (t *Type) Naming(ctx context.Context, s Subject, id Identity) (map[string]any, bool) {
	body := s.Properties
	for _, place := range t.places(id) {
		for _, name := range t.spellings(id) {
			naming := union(place, name)
			s.Properties = union(body, naming)
			if located, err := t.Locate(ctx, s, ForCreate); err == nil && located.Known() && located.Key() == id.Key() {
				return naming, true
			}
		}
	}
	return nil, false
}

// places lists the ways to give all of an identity but its project and id, the one that the API's users know first.
func (t *Type) places(id Identity) []map[string]any {
	v := t.valuesOf(id)
	byPart := map[string]any{}
	for _, s := range t.address.slots {
		if (s.isPart() || s.key == locationKey) && v[s.key] != "" && len(s.sources) > 0 {
			byPart[usualSource(s)] = v[s.key]
		}
	}
	if _, isChild := t.Shape().Parent(); !isChild {
		return []map[string]any{byPart, {}}
	}
	ancestors, _, _ := strings.Cut(t.address.template, "/{"+idKey+"}")
	parent := fill(ancestors[:max(0, strings.LastIndex(ancestors, "/"))], func(key string) string { return v[key] })
	if t.naming.fullName {
		return []map[string]any{{"parent": parent}, byPart, {}}
	}
	return []map[string]any{byPart, {"parent": parent}, {}}
}

// usualSource is the API's own word for a slot, unless that is one such as "locationsId", which nobody writes.
func usualSource(s *slot) string {
	for _, name := range []string{s.name, singular(s.kind)} {
		if slices.Contains(s.sources, name) && name != s.kind+"Id" {
			return name
		}
	}
	return s.sources[0]
}

// spellings lists the ways to give an id, the shortest first.
func (t *Type) spellings(id Identity) []map[string]any {
	spellings := []map[string]any{{}}
	if t.naming.server && t.naming.fullName {
		spellings = append(spellings, map[string]any{"name": id.Name})
	}
	if t.naming.parameter != "" {
		spellings = append(spellings, map[string]any{t.naming.parameter: id.ID})
	}
	for _, property := range append([]string{t.naming.field, "name"}, t.address.slot(idKey).sources...) {
		if property != "" {
			spellings = append(spellings, with(map[string]any{}, pathOf(property), id.ID))
		}
	}
	return append(spellings, map[string]any{"name": id.Name})
}

// Noun is what one of the type's resources is called, as in "serviceAccount".
func (t *Type) Noun() string { return singular(lastPart(t.name, ".")) }
