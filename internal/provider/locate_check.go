package provider

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dm-gateway/gateway/internal/document"
)

const maxPartLength = 1024

func (t *Type) checkValues(v values, purpose Purpose) error {
	above := t.parentSlots()
	for _, s := range t.address.slots {
		optional := s.optional || t.action != nil ||
			purpose == ForList && s.key != locationKey && !slices.Contains(above, s) ||
			purpose == ForCreate && s.key == idKey && t.naming.server && t.kind != Grant ||
			purpose == ForList && t.verbs[List] != nil && !t.verbs[List].needs(s.key)
		if v[s.key] == "" && !optional {
			return t.missing(s)
		}
		if err := t.checkValue(s, v[s.key], purpose); err != nil {
			return err
		}
	}
	return nil
}

// missing says how to give a slot's value.
func (t *Type) missing(s *slot) error {
	switch {
	case s.key == locationKey:
		return Invalid("%s needs a location: give the property %q, or ?location= in a URL", t.Name(), cmp.Or(s.sources...))
	case s.key == projectKey:
		return Invalid("%s needs a project", t.Name())
	case s.key == idKey && len(s.sources) > 0 && t.kind != Resource:
		return Invalid("%s needs the property %q, to name its target", t.Name(), s.sources[0])
	case s.key == idKey:
		return Invalid("%s needs a name: its resources are named %s", t.Name(), t.address.template)
	}
	return Invalid("%s needs its %s: give `parent` (?parent= in a URL) or the property %q; its resources are named %s",
		t.Name(), singular(s.key), cmp.Or(append(slices.Clone(s.sources), "parent")[max(0, len(s.sources)-1):]...), t.address.template)
}

var hostLabel = document.LazyPattern(`^[a-z0-9]([a-z0-9-]{0,40}[a-z0-9])?$`)

// checkValue refuses a value that could change which URL is called.
func (t *Type) checkValue(s *slot, text string, purpose Purpose) error {
	if text == "" || isUnknown(text) {
		return nil
	}
	label, forbidden := singular(s.key), `/\?#%`
	switch {
	case s.key == idKey && t.address.wild:
		label, forbidden, text = "name", `\`, withoutFinalSlash(text)
	case s.key == idKey:
		label = "name"
	case s.kind == "" && s.name == "" && s.key != locationKey:
		forbidden = "" // never in a path
	}
	switch {
	case len(text) > maxPartLength:
		return Invalid("the %s is longer than %d characters", label, maxPartLength)
	case strings.ContainsAny(text, forbidden):
		return Invalid("the %s %q may not hold %q", label, text, string(text[strings.IndexAny(text, forbidden)]))
	case !isPlainPath(text) || strings.TrimSpace(text) != text:
		return Invalid("the %s %q is not one that a resource can have", label, text)
	case s.key == locationKey && strings.ContainsAny(text, ".@"):
		return badLocation(text)
	case text == AllLocations && (s.key == idKey || s.key == locationKey && purpose != ForList):
		return Invalid("the %s %q stands for all of them, and only a list takes it", label, text)
	}
	return nil
}

// withoutFinalSlash allows for the names of folders, which end in one.
func withoutFinalSlash(id string) string { return cmp.Or(strings.TrimSuffix(id, "/"), id) }

// isPlainPath reports whether text is printable, and none of its segments is empty or moves up a level.
func isPlainPath(text string) bool {
	for segment := range strings.SplitSeq(text, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return false
		}
	}
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func badLocation(text string) error {
	return Invalid("the location %q is not a region or zone, such as us-central1", text)
}
