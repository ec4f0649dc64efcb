package search

import (
	"slices"
	"strings"
	"unicode"
)

// A phrase is a name as lower-case words.
type phrase []string

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// phraseOf also splits camel case, as in alertPolicies.
func phraseOf(name string) (words phrase) {
	for _, part := range strings.FieldsFunc(name, isSeparator) {
		start := 0
		var previous rune
		for i, r := range part {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				words = append(words, strings.ToLower(part[start:i]))
				start = i
			}
			previous = r
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

// isFiller reports whether a word is in so many names, or means so little, that a type need not have it.
func isFiller(word string) bool {
	return slices.Contains([]string{
		"a", "an", "the", "of", "for", "on", "in", "to", "google", "cloud", "gcp", "api", "admin", "types", "virtual", "projects", "locations",
	}, word)
}

// stem is the same for a noun and its plural.
func stem(word string) string {
	if len(word) <= 2 {
		return word
	}
	if !strings.HasSuffix(word, "ss") {
		word = strings.TrimSuffix(word, "s")
	}
	word = strings.TrimSuffix(word, "e")
	return strings.TrimSuffix(strings.TrimSuffix(word, "i"), "y")
}

const (
	// A term that only begins a word counts for this share of a whole one, if it has shortestPrefix letters.
	prefixShare    = 0.4
	shortestPrefix = 3
)

// match says how well the phrase holds a term, from 0 to 1, and which of its words the term spells, as bits.
// A term may spell several words in a row, as "nodepool" does.
func (p phrase) match(term string) (strength float64, spelt uint64) {
	for first := range p {
		rest := term
		var run uint64
		for i := first; i < len(p) && rest != "" && rest[0] == p[i][0]; i++ {
			run |= 1 << i
			if stem(rest) == stem(p[i]) {
				return 1, run
			}
			if len(term) >= shortestPrefix && strings.HasPrefix(p[i], rest) {
				strength = prefixShare
			}
			after, continues := strings.CutPrefix(rest, p[i])
			if !continues {
				break
			}
			rest = after
		}
	}
	return strength, 0
}

// share is the part of the phrase's telling words that are among the spelt ones.
func (p phrase) share(spelt uint64) float64 {
	var have, telling float64
	for i, word := range p {
		if isFiller(word) && len(p) > 1 {
			continue
		}
		telling++
		if spelt&(1<<i) != 0 {
			have++
		}
	}
	return have / max(telling, 1)
}
