package provider

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

// Restated returns the fields that the server may take back by itself, and that go with every write for that reason.
func (t *Type) Restated() []document.Path {
	paths := make([]document.Path, len(t.rules.Restate))
	for i, field := range t.rules.Restate {
		paths[i] = pathOf(field)
	}
	return paths
}

// Restates reports whether an update must name a declared field that has not changed and that reads hide. A
// mask or a patch leaves such a field alone, and naming it can renew it or be refused.
func (t *Type) Restates(path document.Path) bool {
	if slices.ContainsFunc(t.rules.Restate, func(field string) bool { return overlaps(path, pathOf(field)) }) {
		return true
	}
	m := t.verbs[Update]
	if m == nil || t.isSetting(path) || len(t.routesFor(path)) > 0 {
		return false
	}
	mask, _ := m.mask()
	return mask == "" && !m.mergesPatch()
}

// mask names the update's field mask, and says whether it goes in the query or beside the resource.
func (m *Method) mask() (name string, viaQuery bool) {
	if name := m.firstQuery("updateMask", "fieldMask"); name != "" {
		return name, true
	}
	for _, name := range []string{"updateMask", "fieldMask"} {
		if m.wrapper != "" && m.request.Has(name) {
			return name, false
		}
	}
	return "", false
}

// mergesPatch reports whether the method keeps what the body leaves out. With no mask, the newer APIs, whose
// `name` is a path, replace the whole resource instead.
func (m *Method) mergesPatch() bool {
	mask, _ := m.mask()
	return m.HttpMethod == http.MethodPatch && mask == "" && !m.owner.naming.fullName
}

// generalRequest sends the change through the type's update method. Unless a mask is given, the paths decide it.
func (u update) generalRequest(ctx context.Context, masked []string, opts WriteOptions) (*Request, error) {
	t, m := u.typ, u.typ.verbs[Update]
	d := m.draft(u.subject, m.wrap(u.Body))
	d.setOptions(opts)
	u.setSettings(d)
	u.Paths = filter(u.Paths, func(path document.Path) bool { return !t.isSetting(path) })
	etag := t.preconditionOf(u.Live)
	d.setPrecondition(etag)
	if err := d.apply(ctx, u.Live, func(given *mapping.Mapping) bool { return !t.inDesired(given) }); err != nil {
		return nil, err
	}
	body := m.unwrap(d.Body)
	for _, path := range u.Paths { // the changes go over whatever the mappings copied
		path = keysOnly(path)
		if found := path.Lookup(u.Body); len(found) == 0 {
			body = without(body, path)
		} else if !reflect.DeepEqual(path.Lookup(body), found) { // a copy for each path would be quadratic
			body = with(body, path, found[0])
		}
	}
	body, paths, err := u.dropStale(ctx, body)
	if err != nil {
		return nil, err
	}
	body = t.writable(m, body, paths, u.Live)
	d.Body = m.wrap(body)
	if masked == nil {
		masked = t.maskOf(paths, body)
	}
	switch mask, viaQuery := m.mask(); {
	case viaQuery && !d.Query.Has(mask):
		d.Query.Set(mask, strings.Join(masked, ","))
	case mask != "" && !viaQuery && d.Body[mask] == nil:
		d.Body[mask] = strings.Join(masked, ",")
	case m.mergesPatch() && t.edition.OpenAPI && d.Header.Get("Content-Type") == "":
		d.Header.Set("Content-Type", "application/merge-patch+json")
	}
	request, err := d.finish()
	if err == nil {
		request.Repeatable = request.Repeatable || etag != ""
	}
	return request, err
}

// inDesired reports whether a mapping's result is a part of the declared body. Such a one must not run on an
// update, where it would undo the merge with the live resource.
func (t *Type) inDesired(given *mapping.Mapping) bool {
	create := t.primary()
	spec := given.Spec()
	if !isAt(spec, mapping.Body) || given.ReadsSelf() {
		return false
	}
	field := strings.TrimPrefix(spec.FieldName, t.verbs[Update].wrapper+".")
	return slices.ContainsFunc(t.rules.mappings, func(other *mapping.Mapping) bool {
		return isAt(other.Spec(), mapping.Body) && !other.ReadsSelf() && create.takes(other) &&
			strings.TrimPrefix(other.Spec().FieldName, create.wrapper+".") == field
	})
}

// dropStale removes the undeclared fields that are true only of the old state, such as a revision's name.
func (u update) dropStale(ctx context.Context, body map[string]any) (map[string]any, []document.Path, error) {
	t, paths := u.typ, u.Paths
	for _, field := range slices.Sorted(maps.Keys(t.rules.DropOnChange)) {
		stale, scope := pathOf(field), pathOf(t.rules.DropOnChange[field])
		changed := u.WithoutEchoes || slices.ContainsFunc(paths, func(p document.Path) bool { return overlaps(p, scope) })
		written := slices.ContainsFunc(paths, func(p document.Path) bool { return overlaps(p, stale) })
		if !changed || written || valueAt(body, stale) == nil {
			continue
		}
		desired, err := t.Desired(ctx, u.subject)
		if err != nil {
			return nil, nil, err
		}
		if valueAt(desired, stale) == nil {
			body, paths = without(body, stale), append(slices.Clone(paths), stale)
		}
	}
	return body, paths, nil
}

// HasEchoes reports whether a live resource has a field of dropOnChange, which an update may be sending back.
func (t *Type) HasEchoes(live map[string]any) bool {
	for field := range t.rules.DropOnChange {
		if valueAt(live, pathOf(field)) != nil {
			return true
		}
	}
	return false
}

// writable leaves in the body what the method takes: no output-only or create-only fields, and for a merge
// patch only what changes. The identity and the precondition always stay.
func (t *Type) writable(m *Method, body map[string]any, paths []document.Path, live map[string]any) map[string]any {
	body = t.field.Prune(body, func(f *Field) bool {
		return f.OutputOnly() || f.marked().added != nil || f.InputOnly() && f.Immutable()
	}).(map[string]any)
	if m.mergesPatch() {
		body = mergePatch(body, paths, live)
	}
	kept := slices.Sorted(maps.Keys(t.naming.fields))
	if t.naming.fullName {
		kept = append(kept, "name")
	}
	if !m.inPath(idKey) && t.naming.server {
		kept = append(kept, "id")
	}
	if t.precondition.inBody() {
		kept = append(kept, t.precondition.Field)
	}
	for _, field := range kept {
		if value := valueAt(live, pathOf(field)); value != nil {
			body = with(body, pathOf(field), value)
		}
	}
	return body
}

// mergePatch keeps the changed top-level fields, and spells out each removal.
func mergePatch(body map[string]any, paths []document.Path, live map[string]any) map[string]any {
	patch := map[string]any{}
	for _, path := range paths {
		if value, ok := body[path[0].Key]; ok {
			patch[path[0].Key] = value
		}
	}
	for _, path := range paths {
		path = keysOnly(path)
		for depth := 1; depth <= len(path); depth++ {
			if gone := path[:depth]; valueAt(body, gone) == nil {
				patch = with(patch, gone, removal(valueAt(live, gone)))
				break
			}
		}
	}
	return patch
}

// removal is what clears a value in a merge patch. Some APIs ignore null for a list.
func removal(old any) any {
	if _, isList := old.([]any); isList {
		return []any{}
	}
	return nil
}

// maskOf names what changes; with no paths, all that is sent. The body holds the live value of everything
// else, so a wider mask is harmless, and most APIs honour top-level names only.
func (t *Type) maskOf(paths []document.Path, body map[string]any) []string {
	var names []string
	for _, path := range paths {
		names = append(names, t.maskName(path, body))
	}
	if len(paths) == 0 {
		names = filter(slices.Collect(maps.Keys(t.withoutIdentity(body))), func(name string) bool {
			return name != t.precondition.Field && !t.field.Child(name).Immutable()
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// maskName is how a mask names a changed path.
func (t *Type) maskName(path document.Path, body map[string]any) string {
	path = keysOnly(path)
	depth, field := 1, t.field.Child(path[0].Key)
	for orZero(t.rules.NestedMasks) && depth < len(path) && field.Has(path[depth].Key) && valueAt(body, path[:depth]) != nil {
		depth, field = depth+1, field.Child(path[depth].Key)
	}
	return path[:depth].String()
}
