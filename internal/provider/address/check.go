package address

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/value"
)

const maxPartLength = 1024

// CheckValue refuses a value that could change which URL is called.
func (a *Address) CheckValue(s *Slot, text string, purpose Purpose) error {
	if text == "" || value.IsPlaceholder(text) {
		return nil
	}
	label, forbidden := Singular(s.Key), `/\?#%`
	switch {
	case s.Key == IDKey && a.Wild:
		label, forbidden, text = "name", `\`, WithoutFinalSlash(text)
	case s.Key == IDKey:
		label = "name"
	case s.Kind == "" && s.Name == "" && s.Key != LocationKey:
		forbidden = "" // never in a path
	}
	switch {
	case len(text) > maxPartLength:
		return fault.Invalid("the %s is longer than %d characters", label, maxPartLength)
	case strings.ContainsAny(text, forbidden):
		return fault.Invalid("the %s %q may not hold %q", label, text, string(text[strings.IndexAny(text, forbidden)]))
	case !IsPlainPath(text) || strings.TrimSpace(text) != text:
		return fault.Invalid("the %s %q is not one that a resource can have", label, text)
	case s.Key == LocationKey && strings.ContainsAny(text, ".@"):
		return BadLocation(text)
	case text == AllLocations && (s.Key == IDKey || s.Key == LocationKey && purpose != ForList):
		return fault.Invalid("the %s %q stands for all of them, and only a list takes it", label, text)
	}
	return nil
}

// WithoutFinalSlash allows for the names of folders, which end in one.
func WithoutFinalSlash(id string) string { return cmp.Or(strings.TrimSuffix(id, "/"), id) }

// IsPlainPath reports whether text is printable, and none of its segments is empty or moves up a level.
func IsPlainPath(text string) bool {
	for segment := range strings.SplitSeq(text, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return false
		}
	}
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// BadLocation is the error for text that cannot be a location.
func BadLocation(text string) error {
	return fault.Invalid("the location %q is not a region or zone, such as us-central1", text)
}
