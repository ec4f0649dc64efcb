package live

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Protection names the field by which the API itself protects a live resource from deletion, if one is on.
func (b *Bodies) Protection(live map[string]any) (field string, protected bool) {
	if b.bound.Kind != binding.Resource {
		return "", false
	}
	for _, field := range definition.InForce(slices.Concat(protectionFields(b.field, live, nil), b.bound.Rules.Protection)) {
		if slices.ContainsFunc(tree.PathOf(field).Lookup(live), isOn) {
			return field, true
		}
	}
	return "", false
}

var protectionName = document.LazyPattern(`(?i)^(enable)?(delete|deletion|drop)Protection(Enabled|State)?$`)

// protectionFields finds the fields of a body that are named as protection. It passes over the blocks that
// describe another resource, such as a template's `properties` or a backup's output-only copy of its source.
func protectionFields(described *schema.Field, body map[string]any, at document.Path) (fields []string) {
	for _, name := range slices.Sorted(maps.Keys(body)) {
		block, isBlock := body[name].(map[string]any)
		switch {
		case !described.Has(name):
		case protectionName().MatchString(name):
			fields = append(fields, at.Field(name).String())
		case isBlock && !described.Child(name).OutputOnly() && !strings.HasSuffix(strings.ToLower(name), "properties"):
			fields = append(fields, protectionFields(described.Child(name), block, at.Field(name))...)
		}
	}
	return fields
}

var offValue = document.LazyPattern(`(?i)^$|(^|_)(false|disabled|unspecified|none|off|unprotected)$`)

// isOn reads a switch that is a boolean or an enum.
func isOn(value any) bool { return !offValue().MatchString(tree.ScalarText(value)) }
