package provider

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// HoldsData reports whether deleting a resource of the type destroys users' data.
func (t *Type) HoldsData() bool { return t.kind == Resource && orZero(t.rules.HoldsData) }

// KeptWhileUsed reports whether the API refuses to delete a resource of the type while another refers to it.
func (t *Type) KeptWhileUsed() bool { return t.kind == Resource && orZero(t.rules.KeptWhileUsed) }

// Sensitive returns the paths that provider files call secret, wherever they can appear: in the type's properties
// and bodies and, for an action, in its request and answer. They may have wildcards.
func (t *Type) Sensitive() []document.Path {
	prefixes := []document.Path{nil}
	if m := t.primary(); m != nil && m.wrapper != "" {
		prefixes = append(prefixes, document.Path{{Key: m.wrapper}})
	}
	if t.Each() != "" {
		prefixes = append(prefixes, document.Path{{Key: t.Each()}, {Kind: document.Any}})
	}
	var paths []document.Path
	for _, prefix := range prefixes {
		for _, field := range t.rules.Sensitive {
			paths = append(paths, slices.Concat(prefix, pathOf(field)))
		}
	}
	return paths
}

// Protection names the field by which the API itself protects a live resource from deletion, if one is on.
func (t *Type) Protection(live map[string]any) (field string, protected bool) {
	if t.kind != Resource {
		return "", false
	}
	for _, field := range inForce(slices.Concat(protectionFields(t.Field(), live, nil), t.rules.Protection)) {
		if slices.ContainsFunc(pathOf(field).Lookup(live), isOn) {
			return field, true
		}
	}
	return "", false
}

var protectionName = document.LazyPattern(`(?i)^(enable)?(delete|deletion|drop)Protection(Enabled|State)?$`)

// protectionFields finds the fields of a body that are named as protection. It passes over the blocks that
// describe another resource, such as a template's `properties` or a backup's output-only copy of its source.
func protectionFields(schema *Field, body map[string]any, at document.Path) (fields []string) {
	for _, name := range slices.Sorted(maps.Keys(body)) {
		block, isBlock := body[name].(map[string]any)
		switch {
		case !schema.Has(name):
		case protectionName().MatchString(name):
			fields = append(fields, at.Field(name).String())
		case isBlock && !schema.Child(name).OutputOnly() && !strings.HasSuffix(strings.ToLower(name), "properties"):
			fields = append(fields, protectionFields(schema.Child(name), block, at.Field(name))...)
		}
	}
	return fields
}

var offValue = document.LazyPattern(`(?i)^$|(^|_)(false|disabled|unspecified|none|off|unprotected)$`)

// isOn reads a switch that is a boolean or an enum.
func isOn(value any) bool { return !offValue().MatchString(scalarText(value)) }

// Deletes reports whether the type is an action that deletes the resource that it addresses.
func (t *Type) Deletes() bool { return t.Action() != nil && t.Action().HttpMethod == http.MethodDelete }
