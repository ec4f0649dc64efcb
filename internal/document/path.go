package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// StepKind says how a Step moves into a value.
type StepKind int

// The kinds of step.
const (
	Field StepKind = iota // one key of a map
	Item                  // one index of a list
	Any                   // every item of a list, or every value of a map
)

// Step is one part of a Path.
type Step struct {
	Key   string
	Index int
	Kind  StepKind
}

// Path leads to fields inside a JSON value: a.b[0].c, a[*].b, a["x.y/z"]. The empty path is the value itself.
// In JSON it is its text.
type Path []Step

// ParsePath reads the form that Path.String writes. It also takes ['key'] and .* as JSONPath does.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != ""; {
		var step Step
		var err error
		if len(path) > 0 && rest[0] != '[' {
			if rest[0] != '.' {
				return nil, fmt.Errorf("invalid field path %q: expected . or [ before %q", text, rest)
			}
			rest = rest[1:]
		}
		if inside, bracketed := strings.CutPrefix(rest, "["); bracketed {
			step, rest, err = parseBracket(inside)
		} else {
			step, rest, err = parseName(rest)
		}
		if err != nil {
			return nil, fmt.Errorf("invalid field path %q: %w", text, err)
		}
		path = append(path, step)
	}
	return path, nil
}

func parseName(text string) (step Step, rest string, err error) {
	end := strings.IndexAny(text, ".[]")
	if end < 0 {
		end = len(text)
	}
	switch name := text[:end]; name {
	case "":
		return Step{}, "", errors.New("a field name is missing")
	case "*":
		return Step{Kind: Any}, text[end:], nil
	default:
		return Step{Key: name}, text[end:], nil
	}
}

// parseBracket reads what follows an opening bracket.
func parseBracket(text string) (step Step, rest string, err error) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' && strings.HasPrefix(text[len(quoted):], "]") {
		key, err := strconv.Unquote(quoted)
		return Step{Key: key}, text[len(quoted)+1:], err
	}
	if quoted, ok := strings.CutPrefix(text, "'"); ok {
		if key, rest, closed := strings.Cut(quoted, "']"); closed {
			return Step{Key: key}, rest, nil
		}
	}
	inside, rest, closed := strings.Cut(text, "]")
	if !closed {
		return Step{}, "", errors.New("[ is not closed")
	}
	if inside == "*" {
		return Step{Kind: Any}, rest, nil
	}
	index, err := strconv.ParseUint(inside, 10, 31)
	if err != nil {
		return Step{}, "", fmt.Errorf("[%s] is not an index, * or a quoted key", inside)
	}
	return Step{Kind: Item, Index: int(index)}, rest, nil
}

// String gives text that ParsePath reads back as the same path.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Kind == Any:
			text.WriteString("[*]")
		case step.Kind == Item:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsFunc(step.Key, needsQuoting):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$@", r)
}

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// Field returns a copy of the path that goes on to a key.
func (p Path) Field(key string) Path { return append(slices.Clip(p), Step{Key: key}) }

// Item returns a copy of the path that goes on to an index.
func (p Path) Item(i int) Path { return append(slices.Clip(p), Step{Kind: Item, Index: i}) }

// Lookup returns every value in v that the path leads to. A wildcard visits a map in the order of its keys.
func (p Path) Lookup(v any) []any {
	found := []any{v}
	for _, step := range p {
		var next []any
		for _, value := range found {
			next = step.appendMatches(next, value)
		}
		found = next
	}
	return found
}

func (s Step) appendMatches(matches []any, v any) []any {
	switch v := v.(type) {
	case map[string]any:
		if child, ok := v[s.Key]; ok && s.Kind == Field {
			return append(matches, child)
		}
		if s.Kind == Any {
			for _, key := range slices.Sorted(maps.Keys(v)) {
				matches = append(matches, v[key])
			}
		}
	case []any:
		if s.Kind == Any {
			return append(matches, v...)
		}
		if s.Kind == Item && s.Index >= 0 && s.Index < len(v) {
			return append(matches, v[s.Index])
		}
	}
	return matches
}
