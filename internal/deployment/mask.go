package deployment

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// redacted is how Deployment Manager showed a password.
const redacted = "(redacted)"

// passwordLike reports whether a name ends as those of passwords and keys do.
func passwordLike(name string) bool {
	name = strings.ToLower(name)
	endsIn := func(text string, endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
	}
	if kind, isKey := strings.CutSuffix(strings.TrimSuffix(name, "data"), "key"); isKey {
		if endsIn(kind, "-", "_") {
			kind = kind[:len(kind)-1]
		}
		return endsIn(kind, "private") || !endsIn(name, "data") && endsIn(kind, "api", "secret", "access", "client", "raw", "rsaencrypted")
	}
	return endsIn(name, "password", "passwd", "passphrase", "-pass", "_pass", "pwd",
		"sharedsecret", "clientsecret", "-secret", "_secret", "token", "authorization")
}

// masker hides literal passwords and input-only values, and remembers what it hid.
type masker struct{ hidden map[string]bool }

// mask copies a value for display. The field, if there is one, is its schema.
func (m *masker) mask(v any, field *provider.Field, sensitive bool) any {
	sensitive = sensitive || field.InputOnly()
	switch v := v.(type) {
	case map[string]any:
		if v == nil {
			return v
		}
		masked := make(map[string]any, len(v))
		for key, value := range v {
			masked[key] = m.mask(value, field.Child(key), sensitive || holdsPassword(v, key))
		}
		return masked
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = m.mask(item, field.Items(), sensitive)
		}
		return masked
	case json.Number:
		if sensitive {
			return redacted
		}
	case string:
		if strings.HasPrefix(v, digestPrefix) {
			return secretMask
		}
		if sensitive && v != "" && !isPlaceholder(v) {
			if m.hidden == nil {
				m.hidden = map[string]bool{}
			}
			m.hidden[v] = true
			return redacted
		}
	}
	return v
}

func (m *masker) maskBody(body map[string]any, field *provider.Field) map[string]any {
	return m.mask(body, field, false).(map[string]any)
}

// scrub hides, within any text, the values that mask has hidden.
func (m *masker) scrub(text string) string {
	for _, value := range slices.SortedFunc(maps.Keys(m.hidden), upstream.LongestFirst) {
		text = hideSpellings(text, value, redacted)
	}
	return text
}

// holdsPassword also knows pairs such as {name: DB_PASSWORD, value: …}.
func holdsPassword(object map[string]any, key string) bool {
	if key != "value" {
		return passwordLike(key)
	}
	for _, label := range []string{"name", "key", "fieldName"} {
		if name, ok := object[label].(string); ok && passwordLike(name) {
			return true
		}
	}
	return false
}

func isPlaceholder(text string) bool {
	return (strings.HasPrefix(text, secretPrefix) || strings.HasPrefix(text, referencePrefix)) &&
		strings.IndexByte(text, ')') == len(text)-1
}

// maskAt masks a value that sits at a path in one of the bodies.
func maskAt(v any, path document.Path, field *provider.Field, bodies ...map[string]any) any {
	sensitive := false
	for i, step := range path {
		if step.Kind != document.Field {
			field = field.Items()
			continue
		}
		field = field.Child(step.Key)
		sensitive = sensitive || field.InputOnly() || holdsPassword(nil, step.Key)
		if step.Key != "value" {
			continue
		}
		for _, body := range bodies {
			for _, parent := range path[:i].Lookup(body) {
				object, _ := parent.(map[string]any)
				sensitive = sensitive || holdsPassword(object, step.Key)
			}
		}
	}
	return new(masker).mask(v, field, sensitive)
}
