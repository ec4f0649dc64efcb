package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// What follows is for callers that edit a live resource, where a deployment would declare one.

// ServerNames reports whether the server chooses a new resource's id.
func (t *Type) ServerNames() bool { return t.naming.server }

// Changeable returns the part of a live resource that an update could change.
func (t *Type) Changeable(live map[string]any) map[string]any {
	t = t.current()
	body := t.field.Prune(live, func(f *Field) bool { return f.OutputOnly() || f.Immutable() }).(map[string]any)
	maps.DeleteFunc(body, func(name string, _ any) bool {
		// A field that the description lacks may be output-only for all we know.
		return t.field != nil && t.field.Child(name) == nil && !t.field.Open() ||
			len(t.Unchangeable([]document.Path{document.Path{}.Field(name)})) > 0
	})
	return t.WithoutPrecondition(t.withoutIdentity(body))
}

// Declarable returns the part of a live resource that a config can declare and go on to change.
func (t *Type) Declarable(live map[string]any) map[string]any {
	body := t.field.Prune(live, func(f *Field) bool { return f.OutputOnly() || f.InputOnly() }).(map[string]any)
	return t.WithoutPrecondition(t.field.withoutBookkeeping(body).(map[string]any))
}

// WithoutPrecondition returns a body without its etag and fingerprints, which are the server's to change.
func (t *Type) WithoutPrecondition(body map[string]any) map[string]any {
	for _, field := range []string{t.precondition.Field, "etag", "labelFingerprint", "metadata.fingerprint", "tags.fingerprint"} {
		if field != "" {
			body = without(body, pathOf(field))
		}
	}
	return body
}

// Conform gives a body's values the JSON types that the API answers with.
func (t *Type) Conform(body map[string]any) map[string]any {
	return conform(t.current().resource, union(body, nil)).(map[string]any)
}

// IsOutputOnly reports whether a path leads to or through a field that only the server sets.
func (t *Type) IsOutputOnly(path document.Path) bool {
	return t.Field().anyAlong(path, (*Field).OutputOnly)
}

// ValidateChange checks the changed paths of an edited resource. What else the server sent is not the
// editor's mistake.
func (t *Type) ValidateChange(ctx context.Context, body map[string]any, paths []document.Path) document.Problems {
	changed := func(path document.Path) bool {
		return slices.ContainsFunc(paths, func(p document.Path) bool { return overlaps(p, path) })
	}
	var problems document.Problems
	names := slices.Sorted(maps.Keys(t.naming.fields))
	if t.naming.fullName {
		names = append(names, "name")
	}
	for _, name := range names {
		if changed(pathOf(name)) {
			problems = append(problems, problemAt(pathOf(name), "names the resource, and cannot be changed"))
		}
	}
	found, _ := t.judge(ctx, func(t *Type) *validation {
		v := &validation{concerns: changed}
		v.check(nil, t.field, body)
		kept := 0 // a limit keeps the search through the paths from being quadratic
		v.mistyped = filter(v.mistyped, func(p document.Problem) bool {
			if kept == maxUnknown || !changed(pathOf(p.Path)) {
				return false
			}
			kept++
			return true
		})
		v.doubtful = nil
		return v
	})
	return append(problems, found...)
}
