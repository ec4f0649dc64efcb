package address

import "strings"

// LastPart returns what follows the last one-character separator, or all of a text that has none.
func LastPart(text, separator string) string { return text[strings.LastIndex(text, separator)+1:] }

// Singular undoes the plurals that collections are named with.
func Singular(plural string) string {
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return stem + "y"
	}
	for _, ending := range []string{"sses", "xes", "ches", "shes", "iases"} {
		if strings.HasSuffix(plural, ending) && !strings.HasSuffix(strings.ToLower(plural), "caches") {
			return strings.TrimSuffix(plural, "es")
		}
	}
	return strings.TrimSuffix(plural, "s")
}

// FromProject cuts the host and version off a link.
func FromProject(link string) string { return link[strings.Index(link, "/projects/")+1:] }
