package value

import (
	"encoding/json"
	"strings"
)

// Redacted is shown in place of a sensitive value, as Deployment Manager did.
const Redacted = "(redacted)"

// A typed leaf says something about a value that its text cannot, since a user or an API may send any text.
// Each is comparable, and is stored as its text, with Marks to say which leaves were typed.
type typed interface {
	// text is what is stored, and what is shown unless the leaf is Sensitive or a Digest.
	text() any
}

// Unknown stands for a value that comes only at apply time.
type Unknown struct {
	// placeholder is the value as far as it is known, with a tag before each reference that is still to come.
	placeholder string
	// whole is set if it is one reference and nothing more.
	whole bool
}

// NewUnknown stands for the value of a reference.
func NewUnknown(reference string) Unknown {
	return Unknown{placeholder: unknownTag + reference, whole: true}
}

// IsWhole reports whether none of the value is known.
func (u Unknown) IsWhole() bool { return u.whole }

// Sensitive is a leaf that is stored and sent, and never shown.
type Sensitive struct{ Leaf any }

// Withheld stands for a value that an import was not told. It is never sent.
type Withheld struct{ Text string }

// Digest is the keyed hash of a value that may not be stored.
type Digest struct{ Text string }

func (u Unknown) text() any   { return Untag(u.placeholder) }
func (s Sensitive) text() any { return textOf(s.Leaf) }
func (w Withheld) text() any  { return w.Text }
func (d Digest) text() any    { return d.Text }

func (u Unknown) String() string { return Untag(u.placeholder) }
func (Sensitive) String() string { return Redacted }

// MarshalJSON implements json.Marshaler.
func (u Unknown) MarshalJSON() ([]byte, error) { return json.Marshal(u.text()) }

// MarshalJSON implements json.Marshaler. What is to be shown must go through Show first.
func (s Sensitive) MarshalJSON() ([]byte, error) { return json.Marshal(s.text()) }

// MarshalJSON implements json.Marshaler.
func (w Withheld) MarshalJSON() ([]byte, error) { return json.Marshal(w.Text) }

// MarshalJSON implements json.Marshaler.
func (d Digest) MarshalJSON() ([]byte, error) { return json.Marshal(d.Text) }

func textOf(leaf any) any {
	if t, ok := leaf.(typed); ok {
		return t.text()
	}
	return leaf
}

// IsTyped reports whether a leaf is one of this package's types.
func IsTyped(leaf any) bool {
	_, ok := leaf.(typed)
	return ok
}

// Is reports whether a leaf has the type, be it inside a Sensitive.
func Is[T any](leaf any) bool {
	_, direct := leaf.(T)
	_, inside := bare(leaf).(T)
	return direct || inside
}

// Has reports whether any leaf of a value has the type.
func Has[T any](v any) bool { return Any(v, Is[T]) }

func bare(leaf any) any {
	if s, ok := leaf.(Sensitive); ok {
		return s.Leaf
	}
	return leaf
}

// Bare takes the leaves out of their Sensitive, so that they can be compared with what an API returns.
func Bare[T any](v T) T {
	if !Has[Sensitive](v) {
		return v
	}
	return Map(v, bare)
}

// Hide makes a leaf Sensitive.
func Hide(leaf any) Sensitive { return Sensitive{bare(leaf)} }

// HideWhere makes Sensitive the plain leaves that pass a test.
func HideWhere[T any](v T, test func(leaf any) bool) T {
	return Map(v, func(leaf any) any {
		if !IsTyped(leaf) && test(leaf) {
			return Hide(leaf)
		}
		return leaf
	})
}

// Plain gives a value as it is stored, with no typed leaf.
func Plain[T any](v T) T {
	if !Any(v, IsTyped) {
		return v
	}
	return Map(v, textOf)
}

// Show gives a value as people may see it.
func Show[T any](v T) T {
	return Map(v, func(leaf any) any {
		switch leaf.(type) {
		case Sensitive:
			return Redacted
		case Digest:
			return "(secret)"
		}
		return textOf(leaf)
	})
}

// Join concatenates strings and typed leaves. The result has the type that its pieces call for.
func Join(pieces ...any) any {
	switch {
	case len(pieces) == 1 && IsTyped(pieces[0]):
		return pieces[0]
	case Has[Withheld](pieces):
		return Withheld{joinText(Show(pieces))}
	case Has[Unknown](pieces):
		return Unknown{placeholder: joinText(Overlay(Show(pieces), pieces, func(shown, piece any) any {
			if u, ok := piece.(Unknown); ok {
				return u.placeholder
			}
			return shown
		}))}
	case Has[Sensitive](pieces):
		return Sensitive{Join(Bare(pieces)...)}
	case Has[Secret](pieces):
		return joinSecret(pieces)
	}
	return joinText(pieces)
}

func joinText(pieces []any) string {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(Spell(piece))
	}
	return text.String()
}
