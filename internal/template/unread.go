package template

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// maxSuspects bounds the properties that are looked into, since each costs two more runs of its template.
const maxSuspects = 16

var wordPattern = document.LazyPattern(`[\pL\pN_-]+`)

// warnOfUnread finds the properties that the config gives to a template in vain. It runs last, so that a template
// which keeps state from one run to the next has given its result.
func (r *renderer) warnOfUnread(ctx context.Context, root *instance) {
	mentioned := map[string]bool{}
	suspects := 0
	for _, in := range root.children {
		written := in.entry.Get("properties")
		if in.given == nil || !written.Is(document.Map) {
			continue
		}
		for _, property := range written.Entries {
			if r.stopped(ctx) != nil {
				return
			}
			if _, known := mentioned[property.Key]; !known {
				mentioned[property.Key] = r.mentions(property.Key)
			}
			if mentioned[property.Key] {
				continue
			}
			suspects++
			if suspects > maxSuspects {
				return
			}
			if r.makesNoDifference(in, property.Key) {
				r.checker.warnings.Addf(property.Value.Position, "%s never reads the property %q%s", in.template, property.Key, r.suggestProperty(in, property.Key))
			}
		}
	}
}

// suggestProperty takes only a close match, since it has all the words of a template to choose from.
func (r *renderer) suggestProperty(in *instance, key string) string {
	words := wordPattern().FindAllString(r.files[in.template]+"\n"+r.files[in.template+SchemaSuffix], -1)
	if !document.IsTypo(key, words) {
		return ""
	}
	return document.Suggest(key, words)
}

// mentions reports whether any import has a key as a whole word. Such a key may be read in a branch that did not run.
func (r *renderer) mentions(key string) bool {
	for _, text := range r.files {
		if hasWord(text, key) {
			return true
		}
	}
	return false
}

func hasWord(text, word string) bool {
	isLetter := func(at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for from := 0; word != ""; from++ {
		next := strings.Index(text[from:], word)
		if next < 0 {
			break
		}
		from += next
		if !isLetter(from-1) && !isLetter(from+len(word)) {
			return true
		}
	}
	return false
}

// makesNoDifference runs a template with and without a property, since it may work out its keys or pass them all on.
func (r *renderer) makesNoDifference(in *instance, key string) bool {
	result := func(properties *document.Node) []byte {
		reply, err := r.worker.Render(r.requestFor(in, properties))
		if err != nil || reply.Problem != nil {
			return nil
		}
		return value.Encode([]any{reply.Text, reply.Value})
	}
	others := slices.DeleteFunc(slices.Clone(in.given.Entries), func(e document.Entry) bool { return e.Key == key })
	with := result(in.given)
	return with != nil && bytes.Equal(with, result(document.NewMap(in.given.Position, others)))
}
