// Package sensitive has the one rule that says which values are never shown, and the one scrubber that takes
// them out of text.
package sensitive

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// IsName reports whether a field's name ends as those of passwords and keys do.
func IsName(name string) bool {
	name = strings.ToLower(name)
	if kind, isKey := strings.CutSuffix(strings.TrimSuffix(name, "data"), "key"); isKey {
		if endsIn(kind, "-", "_") {
			kind = kind[:len(kind)-1]
		}
		return endsIn(kind, "private") || !endsIn(name, "data") && endsIn(kind, "api", "secret", "access", "client", "raw", "rsaencrypted")
	}
	return !endsIn(name, "pagetoken") && endsIn(name, "password", "passwd", "passphrase", "-pass", "_pass", "pwd",
		"sharedsecret", "clientsecret", "-secret", "_secret", "token", "authorization")
}

var credentialName = document.LazyPattern(`(?i)authorization|cookie|password|secret$|api[-_]?key|^key$|[-_](key|auth)$`)

// IsParameter is IsName for a header or a query parameter, where a bare "key" is a credential too.
func IsParameter(name string) bool { return IsName(name) || credentialName().MatchString(name) }

func endsIn(text string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}

// Rule holds the paths that a type's provider file calls sensitive. The zero Rule goes by names alone.
type Rule []document.Path

// Mark makes the leaves of a body Sensitive where their place says so: a listed path, a name such as
// "password", or the value of a pair such as {name: DB_PASSWORD, value: …}.
func (r Rule) Mark(body map[string]any) map[string]any {
	return place{paths: r}.mark(body).(map[string]any)
}

// MarkAt is Mark for a value that sits at a path in one of the bodies.
func (r Rule) MarkAt(v any, path document.Path, bodies ...map[string]any) any {
	at := place{paths: r}
	for i, step := range path {
		var parents []any
		if step.Key == "value" {
			for _, body := range bodies {
				parents = append(parents, path[:i].Lookup(body)...)
			}
		}
		at = at.enter(step, parents...)
	}
	return at.mark(v)
}

// place is what the way to a value says about it.
type place struct {
	// paths are what is left of the rule's paths that lead through here.
	paths []document.Path
	// listed is set at and below a path of the rule.
	listed bool
	// named is set under a sensitive name. It holds for leaves only: a block such as oidcToken has ordinary fields.
	named bool
}

func (p place) enter(step document.Step, parents ...any) place {
	next := place{listed: p.listed}
	switch {
	case step.Kind != document.Field:
		next.named = p.named
	case step.Key == "value":
		next.named = p.named || slices.ContainsFunc(parents, isSensitivePair)
	default:
		next.named = IsName(step.Key)
	}
	for _, path := range p.paths {
		switch head := path[0]; {
		case head != step && head.Kind != document.Any:
			if step.Kind != document.Field && head.Kind == document.Field {
				next.paths = append(next.paths, path) // a path need not spell out the lists on its way
			}
		case len(path) == 1:
			next.listed = true
		default:
			next.paths = append(next.paths, path[1:])
		}
	}
	return next
}

func isSensitivePair(v any) bool {
	pair, _ := v.(map[string]any)
	label := func(key string) string {
		text, _ := pair[key].(string)
		return text
	}
	return IsName(label("name")) || IsName(label("key")) || IsParameter(label("fieldName")) && label("location") != "PATH"
}

func (p place) mark(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if v == nil {
			return v
		}
		marked := make(map[string]any, len(v))
		for key, field := range v {
			marked[key] = p.enter(document.Step{Key: key}, v).mark(field)
		}
		return marked
	case []any:
		marked := make([]any, len(v))
		for i, item := range v {
			marked[i] = p.enter(document.Step{Kind: document.Item, Index: i}).mark(item)
		}
		return marked
	}
	if (p.listed || p.named) && tellsSomething(v) {
		return value.Hide(v)
	}
	return v
}

// tellsSomething is false for a leaf that only says where its value comes from, or has none to hide.
func tellsSomething(leaf any) bool {
	switch leaf := leaf.(type) {
	case nil, bool, value.Digest:
		return false
	case value.Secret:
		return len(leaf.Pieces()) > 1
	case value.Unknown:
		return !leaf.IsWhole()
	}
	return leaf != ""
}
