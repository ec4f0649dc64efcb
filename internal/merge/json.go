package merge

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/dm-gateway/gateway/internal/value"
)

func asObject(v any) map[string]any {
	object, _ := v.(map[string]any)
	return object
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}

func isObject(v any) bool {
	_, ok := v.(map[string]any)
	return ok
}

func isList(v any) bool {
	_, ok := v.([]any)
	return ok
}

func isNumber(v any) bool {
	_, ok := v.(json.Number)
	return ok
}

func allObjects(list []any) bool {
	return !slices.ContainsFunc(list, func(v any) bool { return !isObject(v) })
}

// at is list[i], or nil outside the list.
func at(list []any, i int) any {
	if i < 0 || i >= len(list) {
		return nil
	}
	return list[i]
}

// put sets a key, or removes it for nil.
func put(object map[string]any, key string, value any) {
	if value == nil {
		delete(object, key)
	} else {
		object[key] = value
	}
}

func cloneObject(v any) map[string]any {
	if object := asObject(v); object != nil {
		return maps.Clone(object)
	}
	return map[string]any{}
}

// keysOf returns the given keys and those that any of the objects has a value for, sorted.
func keysOf(keys []string, objects ...any) []string {
	for _, object := range objects {
		for key, value := range asObject(object) {
			if value != nil {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isZero reports whether a server that leaves out zero values might leave out v.
func isZero(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, value := range v {
			if !isZero(value) {
				return false
			}
		}
		return true
	case json.Number:
		return spell(v) == "0"
	}
	return v == false || v == ""
}

func equal(a, b any) bool   { return value.Equal(a, b) }
func spell(leaf any) string { return value.Spell(leaf) }

// canonical appends text that is the same for equal values.
func canonical(text []byte, v any) []byte {
	switch v := v.(type) {
	case map[string]any:
		text = append(text, '{')
		for _, key := range keysOf(nil, v) {
			text = canonical(canonical(text, key), v[key])
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for _, value := range v {
			text = canonical(text, value)
		}
		return append(text, ']')
	case string:
		return append(append(strconv.AppendInt(append(text, '"'), int64(len(v)), 10), ':'), v...)
	}
	return append(append(text, spell(v)...), ',')
}
