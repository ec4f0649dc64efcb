// Package ident checks, respells and looks up the names of fields, methods and resources.
package ident

import (
	"slices"
	"strings"
)

// CamelCase turns snake_case into camelCase.
func CamelCase(name string) string {
	if !strings.Contains(name, "_") {
		return name
	}
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		words[i+1] = Capitalised(word)
	}
	return strings.Join(words, "")
}

// Capitalised raises a word's first letter.
func Capitalised(word string) string {
	first := min(1, len(word))
	return strings.ToUpper(word[:first]) + word[first:]
}

// Uncapitalised lowers a word's first letter.
func Uncapitalised(word string) string {
	first := min(1, len(word))
	return strings.ToLower(word[:first]) + word[first:]
}

// IsLabel reports whether an id has lower-case letters, digits and inner hyphens only, and starts with a letter.
func IsLabel(id string, longest int) bool {
	return id != "" && len(id) <= longest && 'a' <= id[0] && id[0] <= 'z' && !strings.HasSuffix(id, "-") &&
		strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// IsNumeric reports whether s has digits, and nothing else.
func IsNumeric(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// HasAnyPrefix reports whether s begins with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// FirstAmong returns the first of the wanted strings that is among the values, or "".
func FirstAmong(values []string, wanted ...string) string {
	for _, value := range wanted {
		if slices.Contains(values, value) {
			return value
		}
	}
	return ""
}

// Share files one value under several keys.
func Share[T any](table map[string]T, value T, keys ...string) {
	for _, key := range keys {
		table[key] = value
	}
}

// BySuffix looks a dotted name up by ever shorter endings.
func BySuffix[T any](table map[string]T, dotted string) (value T, found bool) {
	for more := true; more && !found; _, dotted, more = strings.Cut(dotted, ".") {
		value, found = table[dotted]
	}
	return value, found
}
