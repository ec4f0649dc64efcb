package live

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// usualStatus is what many APIs fill in at the top of a resource without calling it output-only.
var usualStatus = []string{"createTime", "creationTime", "creationTimestamp", "lastModifiedTime", "selfLink", "selfLinkWithId", "uid"}

// Chosen returns the part of a live resource that someone may have chosen: what is declarable, without its
// identity and the server's defaults.
func (b *Bodies) Chosen(live map[string]any) map[string]any {
	// Unlike Declarable, it keeps an input-only field that the read has shown, as one of a template's is.
	settable := b.field.WithoutBookkeeping(b.field.Prune(live, (*schema.Field).OutputOnly))
	body := b.bound.Naming.WithoutIdentity(b.WithoutPrecondition(b.field.WithoutUnknown(settable).(map[string]any)))
	for _, name := range usualStatus {
		body = tree.Without(body, tree.PathOf(name))
	}
	for _, path := range slices.Sorted(maps.Keys(b.bound.Rules.ServerDefaults)) {
		usual, _ := document.DecodeValue(b.bound.Rules.ServerDefaults[path]) // it was decoded as a part of its file
		body, _ = withoutMatches(body, tree.PathOf(path), func(v any) bool { return fitsValue(usual, v) }).(map[string]any)
	}
	body, _ = b.field.WithoutUnset(body).(map[string]any)
	return tree.Union(body, nil)
}

// WithoutEphemeral drops the values that the server picks unless it is given one, but for those that are known
// to have been given.
func (b *Bodies) WithoutEphemeral(body map[string]any, wasGiven func(any) bool) map[string]any {
	for _, path := range definition.InForce(b.bound.Rules.Ephemeral) {
		body, _ = withoutMatches(body, tree.PathOf(path), func(v any) bool { return !wasGiven(v) }).(map[string]any)
	}
	return tree.Union(body, nil)
}

// withoutMatches returns a copy of v without the values at a path that match, or nil if that leaves nothing.
func withoutMatches(v any, path document.Path, matches func(any) bool) any {
	if len(path) == 0 {
		if matches(v) {
			return nil
		}
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		kept := maps.Clone(v)
		for key, child := range v {
			if tree.FitsPattern(tree.PatternOf(path[0]), key) {
				kept[key] = withoutMatches(child, path[1:], matches)
			}
		}
		maps.DeleteFunc(kept, func(_ string, child any) bool { return child == nil })
		if len(kept) == 0 && len(v) > 0 {
			return nil
		}
		return kept
	case []any:
		if path[0].Kind != document.Field {
			path = path[1:]
		}
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = withoutMatches(item, path, matches)
			if _, isObject := item.(map[string]any); isObject && kept[i] == nil {
				kept[i] = map[string]any{} // that the element is there is a choice
			} else if kept[i] == nil {
				kept[i] = item
			}
		}
		return kept
	}
	return v
}

// fitsValue compares whole values. In the pattern's text, "*" stands for any text, and alone for any value.
func fitsValue(pattern, v any) bool {
	switch pattern := pattern.(type) {
	case string:
		text, isText := v.(string)
		return pattern == "*" || isText && tree.FitsPattern(pattern, text)
	case map[string]any:
		object, isObject := v.(map[string]any)
		return isObject && maps.EqualFunc(pattern, object, fitsValue)
	case []any:
		items, isList := v.([]any)
		return isList && slices.EqualFunc(pattern, items, fitsValue)
	}
	return value.Equal(pattern, v)
}
