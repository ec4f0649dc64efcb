package sensitive

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/value"
)

// shortestScrubbed is the length below which scrubbing a value would garble ordinary words.
const shortestScrubbed = 4

// Scrubber maps sensitive values to what a message shows in their place.
type Scrubber map[string]string

// AddLeaves adds the Sensitive leaves of a value.
func (s Scrubber) AddLeaves(v any) {
	value.Each(v, func(leaf any) {
		if hidden, ok := leaf.(value.Sensitive); ok {
			s[value.Spell(hidden.Leaf)] = value.Redacted
		}
	})
}

// Scrub takes the values out of a message, however it spells them.
func (s Scrubber) Scrub(message string) string { return s.Func()(message) }

// Func is Scrub for many messages.
func (s Scrubber) Func() func(message string) string {
	shown := map[string]string{}
	for secret, replacement := range s {
		if len(strings.TrimSpace(secret)) < shortestScrubbed {
			continue
		}
		shown[replacement] = replacement // a message may be scrubbed twice
		for _, spelling := range spellings(secret) {
			shown[spelling] = replacement
		}
	}
	// One value may contain another, so the longest go first.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, spelling := range slices.SortedFunc(maps.Keys(shown), longestFirst) {
		pairs = append(pairs, spelling, shown[spelling])
	}
	replacer := strings.NewReplacer(pairs...)
	return func(message string) string { return replacer.Replace(value.Untag(message)) }
}

// spellings lists the ways in which a message may quote a value: as it is, without the line break that often
// ends one, escaped for JSON, Go or a URL, and in base64.
func spellings(secret string) (all []string) {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, text := range []string{secret, strings.TrimSpace(secret)} {
		all = append(all, text, unquote(string(value.Encode(text))), unquote(strconv.Quote(text)),
			url.QueryEscape(text), url.PathEscape(text), base64.RawStdEncoding.EncodeToString([]byte(text)))
	}
	return all
}
