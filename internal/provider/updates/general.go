package updates

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// generalRequest sends the change through the type's update method. Unless a mask is given, the paths decide it.
func (u update) generalRequest(ctx context.Context, masked []string, opts wire.WriteOptions) (*wire.Request, error) {
	m := u.bound.Verbs[binding.Update]
	d := wire.NewDraft(m, u.subject, m.Wrap(u.Body))
	d.SetOptions(opts)
	u.setSettings(d)
	u.Paths = tree.Filter(u.Paths, func(path document.Path) bool { return !u.bound.IsSetting(path) })
	etag := u.bound.Precondition.In(u.Live)
	d.SetPrecondition(etag)
	if err := d.Apply(ctx, u.Live, func(given *mapping.Mapping) bool { return !u.inDesired(given) }); err != nil {
		return nil, err
	}
	body := m.Unwrap(d.Body)
	for _, path := range u.Paths { // the changes go over whatever the mappings copied
		path = tree.KeysOnly(path)
		if found := path.Lookup(u.Body); len(found) == 0 {
			body = tree.Without(body, path)
		} else if !reflect.DeepEqual(path.Lookup(body), found) { // a copy for each path would be quadratic
			body = tree.With(body, path, found[0])
		}
	}
	body, paths, err := u.dropStale(ctx, body)
	if err != nil {
		return nil, err
	}
	body = u.writable(m, body, paths, u.Live)
	d.Body = m.Wrap(body)
	if masked == nil {
		masked = u.maskOf(paths, body)
	}
	switch mask, viaQuery := m.Mask(); {
	case viaQuery && !d.Query.Has(mask):
		d.Query.Set(mask, strings.Join(masked, ","))
	case mask != "" && !viaQuery && d.Body[mask] == nil:
		d.Body[mask] = strings.Join(masked, ",")
	case m.MergesPatch() && u.bound.API.OpenAPI && d.Header.Get("Content-Type") == "":
		d.Header.Set("Content-Type", "application/merge-patch+json")
	}
	request, err := d.Finish()
	if err == nil {
		request.Repeatable = request.Repeatable || etag != ""
	}
	return request, err
}

// setSettings leaves in an update's query only the settings that change or are restated. To send one again
// would undo what others have done since, such as an entry added to a bucket's ACL.
func (u update) setSettings(d *wire.Draft) {
	for _, name := range tree.Filter(u.bound.Settings, d.Method.HasQuery) {
		field := document.Path{}.Field(name)
		if slices.ContainsFunc(u.Paths, func(path document.Path) bool { return tree.Overlaps(path, field) }) {
			d.SetQuery(name, u.Body[name])
		} else if !d.Method.Parameters[name].Required && !u.field.Child(name).Restated() {
			d.Query.Del(name)
		}
	}
}

// inDesired reports whether a mapping's result is a part of the declared body. Such a one must not run on an
// update, where it would undo the merge with the live resource.
func (p *Planner) inDesired(given *mapping.Mapping) bool {
	create := p.bound.Primary()
	spec := given.Spec()
	if !definition.IsAt(spec, mapping.Body) || given.ReadsSelf() {
		return false
	}
	field := strings.TrimPrefix(spec.FieldName, p.bound.Verbs[binding.Update].Wrapper+".")
	return slices.ContainsFunc(p.bound.Rules.Mappings, func(other *mapping.Mapping) bool {
		return definition.IsAt(other.Spec(), mapping.Body) && !other.ReadsSelf() && create.Takes(other) &&
			strings.TrimPrefix(other.Spec().FieldName, create.Wrapper+".") == field
	})
}

// dropStale removes the undeclared fields that are true only of the old state, such as a revision's name.
func (u update) dropStale(ctx context.Context, body map[string]any) (map[string]any, []document.Path, error) {
	paths := u.Paths
	for _, field := range slices.Sorted(maps.Keys(u.bound.Rules.DropOnChange)) {
		stale, scope := tree.PathOf(field), tree.PathOf(u.bound.Rules.DropOnChange[field])
		changed := u.WithoutEchoes || slices.ContainsFunc(paths, func(p document.Path) bool { return tree.Overlaps(p, scope) })
		written := slices.ContainsFunc(paths, func(p document.Path) bool { return tree.Overlaps(p, stale) })
		if !changed || written || tree.ValueAt(body, stale) == nil {
			continue
		}
		desired, err := u.desired(ctx, u.subject)
		if err != nil {
			return nil, nil, err
		}
		if tree.ValueAt(desired, stale) == nil {
			body, paths = tree.Without(body, stale), append(slices.Clone(paths), stale)
		}
	}
	return body, paths, nil
}

// writable leaves in the body what the method takes: no output-only or create-only fields, and for a merge
// patch only what changes. The identity and the precondition always stay.
func (p *Planner) writable(m *binding.Method, body map[string]any, paths []document.Path, live map[string]any) map[string]any {
	body = p.field.Prune(body, func(f *schema.Field) bool {
		return f.OutputOnly() || f.CreateOnly() || f.InputOnly() && f.Immutable()
	}).(map[string]any)
	if m.MergesPatch() {
		body = mergePatch(body, paths, live)
	}
	kept := p.bound.Naming.Paths()
	if !m.InPath(address.IDKey) && p.bound.Naming.Server {
		kept = append(kept, "id")
	}
	if p.bound.Precondition.InBody() {
		kept = append(kept, p.bound.Precondition.Field)
	}
	for _, field := range kept {
		if value := tree.ValueAt(live, tree.PathOf(field)); value != nil {
			body = tree.With(body, tree.PathOf(field), value)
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
		path = tree.KeysOnly(path)
		for depth := 1; depth <= len(path); depth++ {
			if gone := path[:depth]; tree.ValueAt(body, gone) == nil {
				patch = tree.With(patch, gone, removal(tree.ValueAt(live, gone)))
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
func (p *Planner) maskOf(paths []document.Path, body map[string]any) []string {
	var names []string
	for _, path := range paths {
		names = append(names, p.maskName(path, body))
	}
	if len(paths) == 0 {
		names = tree.Filter(slices.Collect(maps.Keys(p.bound.Naming.WithoutIdentity(body))), func(name string) bool {
			return name != p.bound.Precondition.Field && !p.field.Child(name).Immutable()
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// maskName is how a mask names a changed path.
func (p *Planner) maskName(path document.Path, body map[string]any) string {
	path = tree.KeysOnly(path)
	depth, field := 1, p.field.Child(path[0].Key)
	for definition.OrZero(p.bound.Rules.NestedMasks) && depth < len(path) && field.Has(path[depth].Key) && tree.ValueAt(body, path[:depth]) != nil {
		depth, field = depth+1, field.Child(path[depth].Key)
	}
	return path[:depth].String()
}
