package value

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Mappings and names are worked out on plain JSON, so a typed leaf goes through them as a placeholder: its text
// behind a tag. The tags are drawn when the process starts, and are never stored or shown, so no text from a user
// or an API has one.
var (
	tag          = strings.ToLower(rand.Text())
	unknownTag   = tag + "u"
	secretTag    = tag + "s"
	sensitiveTag = tag + "p"
	withheldTag  = tag + "w"
	// standInTag takes the place of unknownTag, to show which leaves a mapping derives from an Unknown.
	standInTag = tag + "x"
)

// IsPlaceholder reports whether text stands, in whole or in part, for a typed leaf.
func IsPlaceholder(text string) bool { return strings.Contains(text, tag) }

// HoldsSecret reports whether text has the placeholder of a Secret or a Sensitive.
func HoldsSecret(text string) bool {
	return strings.Contains(text, secretTag) || strings.Contains(text, sensitiveTag)
}

// Untag makes text that may hold placeholders fit to show.
func Untag(text string) string {
	if !IsPlaceholder(text) {
		return text
	}
	return strings.NewReplacer(unknownTag, "", secretTag, "", sensitiveTag, "", withheldTag, "", standInTag, "").Replace(text)
}

// Placeholders turns each typed leaf into its placeholder.
func Placeholders[T any](v T) T {
	if !Any(v, IsTyped) {
		return v
	}
	return Map(v, func(leaf any) any {
		switch leaf := leaf.(type) {
		case Unknown:
			return leaf.placeholder
		case Secret:
			return strings.ReplaceAll(leaf.form, document.SecretOpening, secretTag+document.SecretOpening)
		case Sensitive:
			return sensitiveTag + Redacted
		case Withheld:
			return withheldTag + leaf.Text
		}
		return leaf
	})
}

// StandIn is a placeholder for an Unknown that differs from the one that Placeholders gives.
func (u Unknown) StandIn() string { return strings.ReplaceAll(u.placeholder, unknownTag, standInTag) }

// FromPlaceholder gives text the type of the placeholders in it. A Sensitive comes back without its leaf.
func FromPlaceholder(text string) (leaf any, ok bool) {
	switch {
	case strings.Contains(text, withheldTag):
		return Withheld{Untag(text)}, true
	case strings.Contains(text, unknownTag), strings.Contains(text, standInTag):
		text = strings.ReplaceAll(text, standInTag, unknownTag)
		whole := strings.HasPrefix(text, unknownTag) && strings.IndexByte(text, ')') == len(text)-1
		return Unknown{placeholder: text, whole: whole}, true
	case strings.Contains(text, sensitiveTag):
		return Sensitive{}, true
	case strings.Contains(text, secretTag):
		return Secret{Untag(text)}, true
	}
	return text, false
}

// Format writes a value as text with a function that takes only plain JSON. The text has the type that the
// value's leaves call for.
func Format(v any, format func(any) (string, error)) (any, error) {
	var leaves []any
	text, err := format(Map(v, func(leaf any) any {
		if !IsTyped(leaf) {
			return leaf
		}
		leaves = append(leaves, leaf)
		return tag + strconv.Itoa(len(leaves)-1) + tag
	}))
	var pieces []any
	for i, piece := range strings.Split(text, tag) {
		if index, err := strconv.Atoi(piece); i%2 == 1 && err == nil {
			pieces = append(pieces, leaves[index])
		} else {
			pieces = append(pieces, piece)
		}
	}
	return Join(pieces...), err
}
