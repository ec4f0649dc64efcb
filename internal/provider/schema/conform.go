package schema

import (
	"encoding/json"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Conform gives a value the JSON types that the API answers with, and drops nulls, so that what is declared
// compares equal to what is read.
func Conform(schema *discovery.Field, value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				object[key] = Conform(schema.Child(key), child)
			}
		}
		return object
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			if IsNestedList(schema, item) {
				list = append(list, Conform(schema, item).([]any)...)
			} else {
				list = append(list, Conform(schema.Items(), item))
			}
		}
		return list
	}
	converted, _ := ConvertScalar(schema.Type(), schema.Format(), value)
	return converted
}

// Choices returns the values of an enum that mean something.
func Choices(enum []string) []string {
	return tree.Filter(enum, func(value string) bool { return !strings.HasSuffix(value, "UNSPECIFIED") })
}

// IsNestedList reports whether an item of a list of strings is such a list itself. Published templates put brackets
// around a property that holds a list. An empty one is still a mistake, since a rule with no condition allows more.
func IsNestedList(list *discovery.Field, item any) bool {
	inner, _ := item.([]any)
	return len(inner) > 0 && list.Items().Type() == "string"
}

var (
	integerText = document.LazyPattern(`^-?(0|[1-9]\d*)$`)
	numberText  = document.LazyPattern(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
)

// ConvertScalar returns value as the wanted type and true, or as it is and false.
func ConvertScalar(want, format string, value any) (any, bool) {
	text := tree.ScalarText(value)
	switch {
	case value == nil || want == "" || want == "any" || format == "int-or-string":
		return value, true
	case want == "string" && (format == "int64" || format == "uint64"):
		return strings.TrimSuffix(text, ".0"), true
	case want == "string":
		return text, true
	case want == "integer" && integerText().MatchString(strings.TrimSuffix(text, ".0")):
		return json.Number(strings.TrimSuffix(text, ".0")), true
	case want == "number" && numberText().MatchString(text):
		return json.Number(text), true
	case want == "boolean" && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return strings.EqualFold(text, "true"), true
	}
	return value, false
}
