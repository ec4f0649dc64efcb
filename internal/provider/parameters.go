package provider

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// steeringParameter matches the names of parameters that say how to make a call, and not what the resource is to be.
var steeringParameter = document.LazyPattern(`^(force|skip|ignore|allow|validate|if|send|override|fetch)([A-Z]|$)|Token$|[vV]iew$|^parent$`)

// settingParameters names the query parameters of the create that are a part of the resource, as a bucket's
// predefinedAcl is. They are compared like input-only fields.
func (t *Type) settingParameters() []string {
	create := t.verbs[Create]
	if create == nil || t.kind != Resource || !t.isGoogle() {
		return nil
	}
	return filter(queryParameters(create.Method), func(name string) bool {
		takenBy := func(verb Verb) bool { return t.verbs[verb] != nil && t.verbs[verb].hasQuery(name) }
		return create.passes(name) && !t.resource.Has(name) && !t.locates(name) && !t.isVirtual(name) &&
			name != t.naming.parameter && name != "project" && name != "projectId" &&
			!slices.ContainsFunc([]Verb{Get, List, Delete}, takenBy) && !steeringParameter().MatchString(name)
	})
}

// isSetting reports whether a path leads to one of settingParameters.
func (t *Type) isSetting(path document.Path) bool {
	return len(path) > 0 && slices.Contains(t.settings, path[0].Key)
}

// withSettings adds the declared settingParameters that a body lacks.
func (t *Type) withSettings(body, properties map[string]any, wanted func(*Field) bool) map[string]any {
	for _, name := range t.settings {
		if field := t.field.Child(name); properties[name] != nil && body[name] == nil && wanted(field) {
			body = union(body, map[string]any{name: conform(field.described(), properties[name])})
		}
	}
	return body
}

// CompleteApplied adds to a stored body the parameters that only a create takes, from the properties that were
// stored with it. Bodies of database format 1 lack them, and would seem to need a replacement.
func (t *Type) CompleteApplied(applied, properties map[string]any) map[string]any {
	if applied == nil {
		return nil
	}
	return t.current().withSettings(applied, properties, (*Field).Immutable)
}

// setSettings leaves in an update's query only the settings that change or are restated. To send one again
// would undo what others have done since, such as an entry added to a bucket's ACL.
func (u update) setSettings(d *draft) {
	for _, name := range filter(u.typ.settings, d.method.hasQuery) {
		field := document.Path{}.Field(name)
		if slices.ContainsFunc(u.Paths, func(path document.Path) bool { return overlaps(path, field) }) {
			d.setQuery(name, u.Body[name])
		} else if !d.method.Parameters[name].Required && !u.typ.field.Child(name).Restated() {
			d.Query.Del(name)
		}
	}
}
