package updates

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// elementCalls turns the live list into the new one.
func elementCalls(e *routing.ElementMethods, u update) []Call {
	writable := func(body map[string]any) []any {
		list, _ := u.field.Child(e.List).Prune(body[e.List], (*schema.Field).OutputOnly).([]any)
		return list
	}
	if e.Key == "" {
		return batchCalls(e, u, writable(u.Live), writable(u.Body))
	}
	return keyedCalls(e, u, writable(u.Live), writable(u.Body))
}

// batchCalls removes first, since some lists take only one element.
func batchCalls(e *routing.ElementMethods, u update, before, after []any) (calls []Call) {
	send := func(m *binding.Method, these, notThose []any) {
		var items []any
		for _, item := range these {
			if !slices.ContainsFunc(notThose, func(other any) bool { return sameReference(item, other) }) {
				items = append(items, asElement(m.RequestSchema.Child(e.List).Items(), item))
			}
		}
		if len(items) > 0 {
			calls = append(calls, u.call(m, nil, map[string]any{e.List: items}))
		}
	}
	send(e.Remove, before, after)
	send(e.Add, after, before)
	return calls
}

// sameReference allows for the server's habit of answering a link in full.
func sameReference(a, b any) bool {
	short, full := address.FromProject(tree.ScalarText(a)), address.FromProject(tree.ScalarText(b))
	if len(short) > len(full) {
		short, full = full, short
	}
	return tree.Same(a, b) || short != "" && (short == full || strings.HasSuffix(full, "/"+short))
}

// asElement wraps a link where the request takes objects of one field, as in {instance: LINK}.
func asElement(schema *discovery.Field, item any) any {
	if names := schema.Names(); len(names) == 1 && tree.ScalarText(item) != "" {
		return map[string]any{names[0]: item}
	}
	return item
}

// keyedCalls removes last, so that a rule which moves to another priority is never absent.
func keyedCalls(e *routing.ElementMethods, u update, before, after []any) (calls []Call) {
	byKey := func(list []any) map[string]map[string]any {
		elements := map[string]map[string]any{}
		for _, item := range list {
			element, _ := item.(map[string]any)
			elements[tree.ScalarText(element[e.Key])] = element
		}
		return elements
	}
	live, wanted := byKey(before), byKey(after)
	for _, item := range after {
		element, _ := item.(map[string]any)
		key := tree.ScalarText(element[e.Key])
		switch old, exists := live[key]; {
		case !exists:
			calls = append(calls, u.call(e.Add, nil, element))
		case tree.Same(old, element):
		case e.Patch == nil:
			calls = append(calls, u.call(e.Remove, map[string]any{e.Key: key}, nil), u.call(e.Add, nil, element))
		default:
			calls = append(calls, patchCall(e, u, old, element))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if _, stays := wanted[key]; !stays {
			calls = append(calls, u.call(e.Remove, map[string]any{e.Key: key}, nil))
		}
	}
	return calls
}

// patchCall sends a whole element. What it no longer has is cleared by the mask, or by null where there is no mask.
func patchCall(e *routing.ElementMethods, u update, old, element map[string]any) Call {
	parameters := map[string]any{e.Key: element[e.Key]}
	cleared := missingFrom(element, old, nil)
	mask, _ := e.Patch.Mask()
	if mask == "" {
		for _, path := range cleared {
			element = tree.With(element, path, removal(tree.ValueAt(old, path)))
		}
		return u.call(e.Patch, parameters, element)
	}
	names := tree.Filter(slices.Sorted(maps.Keys(element)), func(name string) bool { return !tree.Same(old[name], element[name]) })
	for _, path := range cleared {
		names = append(names, path.String())
	}
	parameters[mask] = strings.Join(names, ",")
	return u.call(e.Patch, parameters, element)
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
