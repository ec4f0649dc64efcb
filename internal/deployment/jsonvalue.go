package deployment

import (
	"reflect"
	"strings"
)

// eachString visits the strings of a JSON value, but not its keys.
func eachString(v any, visit func(string)) {
	switch v := v.(type) {
	case string:
		visit(v)
	case []any:
		for _, item := range v {
			eachString(item, visit)
		}
	case map[string]any:
		for _, item := range v {
			eachString(item, visit)
		}
	}
}

// mentions reports whether any string of a JSON value contains the text.
func mentions(v any, text string) (found bool) {
	eachString(v, func(s string) { found = found || strings.Contains(s, text) })
	return found
}

// rewrite copies a JSON value with each string replaced.
func rewrite(v any, replace func(string) any) any {
	switch v := v.(type) {
	case string:
		return replace(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = rewrite(item, replace)
		}
		return items
	case map[string]any:
		if v == nil {
			return v
		}
		fields := make(map[string]any, len(v))
		for key, item := range v {
			fields[key] = rewrite(item, replace)
		}
		return fields
	}
	return v
}

func rewriteStrings[T any](v T, replace func(string) string) T {
	rewritten, _ := rewrite(v, func(text string) any { return replace(text) }).(T)
	return rewritten
}

func sameJSON(a, b any) bool { return reflect.DeepEqual(a, b) }

// sameBody counts an absent body as an empty one.
func sameBody(a, b map[string]any) bool { return len(a)+len(b) == 0 || sameJSON(a, b) }
