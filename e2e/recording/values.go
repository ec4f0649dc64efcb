package recording

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

var underscore = regexp.MustCompile(`_[a-z0-9]`)

func camelCase(name string) string {
	return underscore.ReplaceAllStringFunc(name, func(s string) string { return strings.ToUpper(s[1:]) })
}

// respell writes a value as the description does. Some clients send snake_case keys, nulls in lists, and
// numbers for enums; a number's name is taken from its position, which is at least the same throughout a log.
func respell(schema *discovery.Field, value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, child := range value {
			if !schema.Has(key) && schema.Has(camelCase(key)) {
				key = camelCase(key)
			}
			object[key] = respell(schema.Child(key), child)
		}
		return object
	case []any:
		list := []any{}
		for _, item := range value {
			if item != nil {
				list = append(list, respell(schema.Items(), item))
			}
		}
		return list
	case json.Number:
		if position, err := strconv.Atoi(value.String()); err == nil && position >= 0 && len(schema.Enum()) > 0 {
			return schema.Enum()[min(position, len(schema.Enum())-1)]
		}
	}
	return value
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func lastSegment(path string) string { return path[strings.LastIndex(path, "/")+1:] }

// leaves holds the text of a body's values by their paths.
type leaves map[string]string

var linkRoot = regexp.MustCompile(`^https://\w+\.googleapis\.com/\w+/\w+/projects/`)

// leavesOf leaves out what means nothing to an API: zero values, the JSON type of a scalar, and how a link or
// a project is spelled.
func leavesOf(value any) leaves {
	found := leaves{}
	found.add("", value)
	return found
}

func (l leaves) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			l.add(path+"."+key, child)
		}
	case []any:
		for i, item := range value {
			l.add(path+"."+strconv.Itoa(i), item)
		}
	default:
		if s := text(value); s != "" && s != "0" && s != "false" {
			l[strings.TrimPrefix(path, ".")] = linkRoot.ReplaceAllString(strings.ReplaceAll(s, projectNumber, Project), "projects/")
		}
	}
}

func (l leaves) holds(value string) bool {
	return slices.Contains(slices.Collect(maps.Values(l)), value)
}

// beyond lists the paths whose values none of the others has.
func (l leaves) beyond(others ...leaves) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(path string) bool {
		return slices.ContainsFunc(others, func(other leaves) bool { return other[path] == l[path] })
	})
}

func same(a, b any) bool { return maps.Equal(leavesOf(a), leavesOf(b)) }

// within reports whether a dotted path is another, or lies below it.
func within(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

func valueAt(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// with returns a copy of body that has a value at a dotted path; nil removes it.
func with(body map[string]any, path string, value any) map[string]any {
	copied := map[string]any{}
	maps.Copy(copied, body)
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		child, _ := body[key].(map[string]any)
		value = with(child, rest, value)
	}
	if copied[key] = value; value == nil {
		delete(copied, key)
	}
	return copied
}
