package provider

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

func encode(v any) []byte { return value.Encode(v) }

// Decode reads a JSON value into a Go value by its json tags. Unknown fields and wrong types are
// document.Problems, with paths but no positions.
func Decode(value, into any) error {
	err := document.Unmarshal("", encode(value), into)
	problems, _ := errors.AsType[document.Problems](err)
	for i := range problems {
		problems[i].Position = document.Position{} // a place in our own JSON, not in the user's file
	}
	return err
}

// scalarText gives a string, number or boolean as text, and "" for anything else.
func scalarText(v any) string {
	text, _ := document.ScalarText(v)
	return text
}

// pathOf parses a path that is known to be well formed; any other text is one key.
func pathOf(text string) document.Path {
	if path, err := document.ParsePath(text); err == nil {
		return path
	}
	return document.Path{}.Field(text)
}

func valueAt(v any, path document.Path) any {
	found, _ := value.At(v, path)
	return found
}

func textAt(body map[string]any, path string) string {
	if value, ok := body[path]; ok || len(body) == 0 || !strings.ContainsAny(path, ".[*") {
		return scalarText(value)
	}
	return scalarText(valueAt(body, pathOf(path)))
}

// keysOnly cuts a path at its first list: masks and patches cannot reach inside one.
func keysOnly(path document.Path) document.Path {
	for i, step := range path {
		if step.Kind != document.Field {
			return path[:i]
		}
	}
	return path
}

// with returns a copy of body that has value at a path of keys.
func with(body map[string]any, path document.Path, value any) map[string]any {
	copied := union(body, nil)
	if len(path) > 1 {
		child, _ := body[path[0].Key].(map[string]any)
		value = with(child, path[1:], value)
	}
	if len(path) > 0 {
		copied[path[0].Key] = value
	}
	return copied
}

// without returns a copy of body that lacks a path, and the parents that this leaves empty. A step into a list
// stands for all its items.
func without(body map[string]any, path document.Path) map[string]any {
	if len(path) == 0 || len(path.Lookup(body)) == 0 {
		return body
	}
	copied := maps.Clone(body)
	delete(copied, path[0].Key)
	if items, ok := body[path[0].Key].([]any); ok && len(path) > 2 {
		items = slices.Clone(items)
		for i, item := range items {
			if object, ok := item.(map[string]any); ok {
				items[i] = without(object, path[2:])
			}
		}
		copied[path[0].Key] = items
	}
	if child, ok := body[path[0].Key].(map[string]any); ok && len(path) > 1 {
		if rest := without(child, path[1:]); len(rest) > 0 {
			copied[path[0].Key] = rest
		}
	}
	return copied
}

// overlaps reports whether one path leads to the other, or into it.
func overlaps(a, b document.Path) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}

// isUnknown reports whether text stands for a value that awaits a reference or secret.
func isUnknown(text string) bool { return value.IsPlaceholder(text) }

// unknownText stands for a value that is decided once the references are.
func unknownText() string { return value.Spell(value.Placeholders[any](value.NewUnknown("…"))) }

// holdsUnknown reports whether any string in a JSON value awaits a reference or secret.
func holdsUnknown(v any) bool { return isUnknown(string(encode(v))) }
