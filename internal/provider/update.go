package provider

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

// Change is one update of a live resource.
type Change struct {
	// Live is the resource as it was read, and Body the same with the changes merged in.
	Live, Body map[string]any
	// Paths are the leaves that are written or cleared.
	Paths []document.Path
}

// Unchangeable returns the paths that no method of the type can update.
func (t *Type) Unchangeable(paths []document.Path) []document.Path {
	t = t.current()
	return filter(paths, func(path document.Path) bool {
		if len(path) == 0 || path[0].Key == t.Each() {
			return !t.Can(Update)
		}
		if _, ok := t.setterFor(path); !ok && t.verbs[Update] == nil {
			return true
		}
		return t.field.anyAlong(path, (*Field).Immutable)
	})
}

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
	if m == nil {
		return false
	}
	mask, _ := m.mask()
	return mask == "" && !m.mergesPatch()
}

// CheckChange refuses a change that a provider file says the resource cannot take as it now is.
func (t *Type) CheckChange(ctx context.Context, s Subject, change Change) error {
	for _, rule := range t.rules.refusals {
		at := slices.IndexFunc(change.Paths, func(path document.Path) bool {
			return slices.ContainsFunc(rule.Fields, func(field string) bool { return overlaps(path, pathOf(field)) })
		})
		if at < 0 {
			continue
		}
		holds, err := evaluate(ctx, rule.when, t.input(s, t.valuesOf(s.Identity), change.Live))
		if err != nil {
			return Invalid("refuseUpdates of %s: %v", t.Name(), err)
		}
		if holds == true {
			return Invalid("%s of %s cannot be changed now: %s", change.Paths[at], s.Identity, rule.Reason)
		}
	}
	return nil
}

// UpdateRequests returns the calls that make a change, to be sent in order: the general update, then one for
// each field that has a method of its own.
func (t *Type) UpdateRequests(ctx context.Context, s Subject, change Change, opts WriteOptions) ([]*Request, error) {
	t = t.current()
	if !t.Can(Update) {
		return nil, &UnsupportedError{Type: t.Name(), Verb: Update}
	}
	if err := t.CheckChange(ctx, s, change); err != nil {
		return nil, err
	}
	general, bySetter, err := t.divide(s, change.Paths)
	if err != nil {
		return nil, err
	}
	var requests []*Request
	if len(general) > 0 || len(bySetter) == 0 && t.verbs[Update] != nil {
		body := change.Body
		for _, name := range bySetter { // their own calls change these, under their own fingerprints
			if body = without(body, pathOf(name)); valueAt(change.Live, pathOf(name)) != nil {
				body = with(body, pathOf(name), valueAt(change.Live, pathOf(name)))
			}
		}
		for _, paths := range t.batches(general, body) {
			request, err := t.generalUpdate(ctx, s, Change{Live: change.Live, Body: body, Paths: paths}, opts)
			if err != nil {
				return nil, err
			}
			requests, opts = append(requests, request), nextRequest(opts)
		}
	}
	for _, name := range bySetter {
		opts = nextRequest(opts)
		request, err := t.setters()[name].set(ctx, s, change, opts)
		if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// nextRequest derives another request id: the API would take a second call under one id for a repeat of the first.
func nextRequest(opts WriteOptions) WriteOptions {
	if opts.RequestID != "" {
		opts.RequestID = uuid.NewSHA1(uuid.NameSpaceOID, []byte(opts.RequestID)).String()
	}
	return opts
}

// batches groups the paths that one general update can take.
func (t *Type) batches(paths []document.Path, body map[string]any) [][]document.Path {
	if !orZero(t.rules.OneMaskPath) || len(paths) == 0 {
		return [][]document.Path{paths}
	}
	byName := map[string][]document.Path{}
	for _, path := range paths {
		name := t.maskName(path, body)
		byName[name] = append(byName[name], path)
	}
	var batches [][]document.Path
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		batches = append(batches, byName[name])
	}
	return batches
}

// divide sorts changed paths into those for the general update and the fields for setters.
func (t *Type) divide(s Subject, paths []document.Path) (general []document.Path, bySetter []string, err error) {
	for _, path := range paths {
		switch own, ok := t.setterFor(path); {
		case len(path) == 0:
		case ok && t.prefersSetter(s, own):
			bySetter = append(bySetter, own.field.String())
		case t.verbs[Update] == nil:
			return nil, nil, Invalid("no method of %s can update %s", t.Name(), path)
		default:
			general = append(general, path)
		}
	}
	slices.Sort(bySetter)
	return general, slices.Compact(bySetter), nil
}

// prefersSetter chooses a field's own method over replacing the whole resource, unless the properties steer
// the general update. A patch is as narrow as a setter, but leaves alone what has a fingerprint of its own.
func (t *Type) prefersSetter(s Subject, own setter) bool {
	update := t.verbs[Update]
	if update == nil || own.declared || t.resource.Has(singular(own.field.String())+"Fingerprint") {
		return true
	}
	for name := range s.Properties {
		if update.passes(name) {
			return false
		}
	}
	return update.HttpMethod == http.MethodPut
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

func (t *Type) generalUpdate(ctx context.Context, s Subject, change Change, opts WriteOptions) (*Request, error) {
	m := t.verbs[Update]
	d := m.draft(s, m.wrap(change.Body))
	d.setOptions(opts)
	etag := t.preconditionOf(change.Live)
	d.setPrecondition(etag)
	if err := d.apply(ctx, change.Live, func(given *mapping.Mapping) bool { return !t.inDesired(given) }); err != nil {
		return nil, err
	}
	body := m.unwrap(d.Body)
	for _, path := range change.Paths { // the changes go over whatever the mappings copied
		path = keysOnly(path)
		if found := path.Lookup(change.Body); len(found) == 0 {
			body = without(body, path)
		} else if !reflect.DeepEqual(path.Lookup(body), found) { // a copy for each path would be quadratic
			body = with(body, path, found[0])
		}
	}
	body, paths, err := t.dropStale(ctx, s, body, change.Paths)
	if err != nil {
		return nil, err
	}
	body = t.writable(m, body, paths, change.Live)
	d.Body = m.wrap(body)
	switch mask, viaQuery := m.mask(); {
	case viaQuery && !d.Query.Has(mask):
		d.Query.Set(mask, t.maskOf(paths, body))
	case mask != "" && !viaQuery && d.Body[mask] == nil:
		d.Body[mask] = t.maskOf(paths, body)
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
func (t *Type) dropStale(ctx context.Context, s Subject, body map[string]any, paths []document.Path) (map[string]any, []document.Path, error) {
	for _, field := range slices.Sorted(maps.Keys(t.rules.DropOnChange)) {
		stale, scope := pathOf(field), pathOf(t.rules.DropOnChange[field])
		changed := slices.ContainsFunc(paths, func(p document.Path) bool { return overlaps(p, scope) })
		written := slices.ContainsFunc(paths, func(p document.Path) bool { return overlaps(p, stale) })
		if !changed || written || valueAt(body, stale) == nil {
			continue
		}
		desired, err := t.Desired(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		if valueAt(desired, stale) == nil {
			body, paths = without(body, stale), append(slices.Clone(paths), stale)
		}
	}
	return body, paths, nil
}

// writable leaves in the body what the method takes: no output-only or create-only fields, and for a merge
// patch only what changes. The identity and the precondition always stay.
func (t *Type) writable(m *Method, body map[string]any, paths []document.Path, live map[string]any) map[string]any {
	body = t.field.Prune(body, func(f *Field) bool { return f.OutputOnly() || f.marked().added != nil }).(map[string]any)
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
	if p := t.precondition; p.Field != "" && p.Query == "" && p.Header == "" {
		kept = append(kept, p.Field)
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
func (t *Type) maskOf(paths []document.Path, body map[string]any) string {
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
	return strings.Join(slices.Compact(names), ",")
}

// maskName is how a mask names a changed path.
func (t *Type) maskName(path document.Path, body map[string]any) string {
	path = keysOnly(path)
	depth, field := 1, t.field.Child(path[0].Key)
	for depth < len(path) && field.Has(path[depth].Key) {
		nested := orZero(t.rules.NestedMasks) && valueAt(body, path[:depth]) != nil
		if !nested && !slices.Contains(t.rules.MaskInside, path[:depth].String()) {
			break
		}
		depth, field = depth+1, field.Child(path[depth].Key)
	}
	return path[:depth].String()
}
