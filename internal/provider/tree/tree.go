// Package tree reads JSON bodies by path, and makes changed copies of them. It never changes one in place.
package tree

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// Decode reads a JSON value into a Go value by its json tags. Unknown fields and wrong types are
// document.Problems, with paths but no positions.
func Decode(given, into any) error {
	err := document.Unmarshal("", value.Encode(given), into)
	problems, _ := errors.AsType[document.Problems](err)
	for i := range problems {
		problems[i].Position = document.Position{} // a place in our own JSON, not in the user's file
	}
	return err
}

// ScalarText gives a string, number or boolean as text, and "" for anything else.
func ScalarText(v any) string {
	text, _ := document.ScalarText(v)
	return text
}

// ValueAt returns nil if nothing is at the path.
func ValueAt(v any, path document.Path) any {
	found, _ := value.At(v, path)
	return found
}

// TextAt is the ScalarText at a path, or at a top-level key that only looks like one.
func TextAt(body map[string]any, path string) string {
	if value, ok := body[path]; ok || len(body) == 0 || !strings.ContainsAny(path, ".[*") {
		return ScalarText(value)
	}
	return ScalarText(ValueAt(body, PathOf(path)))
}

// With returns a copy of body that has value at a path of keys.
func With(body map[string]any, path document.Path, value any) map[string]any {
	copied := Union(body, nil)
	if len(path) > 1 {
		child, _ := body[path[0].Key].(map[string]any)
		value = With(child, path[1:], value)
	}
	if len(path) > 0 {
		copied[path[0].Key] = value
	}
	return copied
}

// Without returns a copy of body that lacks a path, and the parents that this leaves empty. A step into a list
// stands for all its items.
func Without(body map[string]any, path document.Path) map[string]any {
	if len(path) == 0 || len(path.Lookup(body)) == 0 {
		return body
	}
	copied := maps.Clone(body)
	delete(copied, path[0].Key)
	if items, ok := body[path[0].Key].([]any); ok && len(path) > 2 {
		items = slices.Clone(items)
		for i, item := range items {
			if object, ok := item.(map[string]any); ok {
				items[i] = Without(object, path[2:])
			}
		}
		copied[path[0].Key] = items
	}
	if child, ok := body[path[0].Key].(map[string]any); ok && len(path) > 1 {
		if rest := Without(child, path[1:]); len(rest) > 0 {
			copied[path[0].Key] = rest
		}
	}
	return copied
}

// WithOrWithout returns a copy of body that has a value at a path of keys, or lacks the path if the value is nil.
func WithOrWithout(body map[string]any, path document.Path, value any) map[string]any {
	if value == nil {
		return Without(body, path)
	}
	return With(body, path, value)
}

// Union returns a new map with the entries of both; later wins.
func Union[V any](earlier, later map[string]V) map[string]V {
	both := make(map[string]V, len(earlier)+len(later))
	maps.Copy(both, earlier)
	maps.Copy(both, later)
	return both
}

// Filter returns a new list of the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Same reports whether two values have the same JSON text.
func Same(a, b any) bool { return string(value.Encode(a)) == string(value.Encode(b)) }

// UnknownText stands for a value that is decided once the references are.
func UnknownText() string { return value.Spell(value.Placeholders[any](value.NewUnknown("…"))) }

// HoldsUnknown reports whether any string in a JSON value awaits a reference or secret.
func HoldsUnknown(v any) bool { return value.IsPlaceholder(string(value.Encode(v))) }
