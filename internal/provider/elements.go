package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// elementMethods change a top-level list by adding and removing its elements.
type elementMethods struct {
	list               string
	add, patch, remove *Method
	// key is the field, and the parameter, that names one element. Without one, a call takes a list of them.
	key string
}

// elementsRoute gives the route of a list that has methods such as addRule and removeRule, or nil. Newer APIs,
// whose `name` is a path, have such methods only as a convenience.
func (t *Type) elementsRoute(name string) *route {
	if t.naming.fullName {
		return nil
	}
	named := func(verb string) *Method {
		methods := t.collection.Methods
		if described := cmp.Or(methods[verb+capitalized(name)], methods[verb+capitalized(singular(name))]); described != nil {
			return t.bind(described)
		}
		return nil
	}
	r := t.inferredRoute(name)
	e := &elementMethods{list: name, add: named("add"), patch: named("patch"), remove: named("remove")}
	if r == nil || e.add == nil || e.remove == nil || t.resource.Child(name).Type() != "array" {
		return nil
	}
	items := t.resource.Child(name).Items()
	if items.SchemaName() != "" && e.add.request.SchemaName() == items.SchemaName() {
		e.key = e.remove.firstQuery(items.Names()...)
	}
	if e.key == "" && (!e.add.request.Has(name) || !e.remove.request.Has(name)) {
		return nil
	}
	r.elements = e
	return r
}

// calls turns the live list into the new one.
func (e *elementMethods) calls(u update) []Call {
	writable := func(body map[string]any) []any {
		list, _ := u.typ.field.Child(e.list).Prune(body[e.list], (*Field).OutputOnly).([]any)
		return list
	}
	if e.key == "" {
		return e.batchCalls(u, writable(u.Live), writable(u.Body))
	}
	return e.keyedCalls(u, writable(u.Live), writable(u.Body))
}

// batchCalls removes first, since some lists take only one element.
func (e *elementMethods) batchCalls(u update, before, after []any) (calls []Call) {
	send := func(m *Method, these, notThose []any) {
		var items []any
		for _, item := range these {
			if !slices.ContainsFunc(notThose, func(other any) bool { return sameReference(item, other) }) {
				items = append(items, asElement(m.request.Child(e.list).Items(), item))
			}
		}
		if len(items) > 0 {
			calls = append(calls, u.call(m, nil, map[string]any{e.list: items}))
		}
	}
	send(e.remove, before, after)
	send(e.add, after, before)
	return calls
}

// sameReference allows for the server's habit of answering a link in full.
func sameReference(a, b any) bool {
	short, full := fromProject(scalarText(a)), fromProject(scalarText(b))
	if len(short) > len(full) {
		short, full = full, short
	}
	return sameJSON(a, b) || short != "" && (short == full || strings.HasSuffix(full, "/"+short))
}

// fromProject cuts the host and version off a link.
func fromProject(link string) string { return link[strings.Index(link, "/projects/")+1:] }

// asElement wraps a link where the request takes objects of one field, as in {instance: LINK}.
func asElement(schema *discovery.Field, item any) any {
	if names := schema.Names(); len(names) == 1 && scalarText(item) != "" {
		return map[string]any{names[0]: item}
	}
	return item
}

// keyedCalls removes last, so that a rule which moves to another priority is never absent.
func (e *elementMethods) keyedCalls(u update, before, after []any) (calls []Call) {
	byKey := func(list []any) map[string]map[string]any {
		elements := map[string]map[string]any{}
		for _, item := range list {
			element, _ := item.(map[string]any)
			elements[scalarText(element[e.key])] = element
		}
		return elements
	}
	live, wanted := byKey(before), byKey(after)
	for _, item := range after {
		element, _ := item.(map[string]any)
		key := scalarText(element[e.key])
		switch old, exists := live[key]; {
		case !exists:
			calls = append(calls, u.call(e.add, nil, element))
		case sameJSON(old, element):
		case e.patch == nil:
			calls = append(calls, u.call(e.remove, map[string]any{e.key: key}, nil), u.call(e.add, nil, element))
		default:
			calls = append(calls, e.patchCall(u, old, element))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if _, stays := wanted[key]; !stays {
			calls = append(calls, u.call(e.remove, map[string]any{e.key: key}, nil))
		}
	}
	return calls
}

// patchCall sends a whole element. What it no longer has is cleared by the mask, or by null where there is no mask.
func (e *elementMethods) patchCall(u update, old, element map[string]any) Call {
	parameters := map[string]any{e.key: element[e.key]}
	cleared := missingFrom(element, old, nil)
	mask, _ := e.patch.mask()
	if mask == "" {
		for _, path := range cleared {
			element = with(element, path, removal(valueAt(old, path)))
		}
		return u.call(e.patch, parameters, element)
	}
	names := filter(slices.Sorted(maps.Keys(element)), func(name string) bool { return !sameJSON(old[name], element[name]) })
	for _, path := range cleared {
		names = append(names, path.String())
	}
	parameters[mask] = strings.Join(names, ",")
	return u.call(e.patch, parameters, element)
}

// missingFrom lists the outermost fields that old has and body lacks.
func missingFrom(body, old map[string]any, at document.Path) (paths []document.Path) {
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if body[name] == nil {
			paths = append(paths, at.Field(name))
		} else if block, isBlock := body[name].(map[string]any); isBlock {
			oldBlock, _ := old[name].(map[string]any)
			paths = append(paths, missingFrom(block, oldBlock, at.Field(name))...)
		}
	}
	return paths
}
