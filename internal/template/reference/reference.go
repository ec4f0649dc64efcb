// Package reference reads the syntax of $(ref.…) and $(out.…) with their functions, and puts values in their place.
// It knows nothing of where the values come from.
package reference

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

var openings = []string{document.ResourceOpening, document.OutputOpening}

// Reference is one $(ref.RESOURCE.PATH) or $(out.…).
type Reference struct {
	// Output is set for a $(out.…), which has no Resource and no Path.
	Output   *OutputName
	Resource string
	// Path is empty for the whole resource.
	Path document.Path
	// Calls are for whoever looks the value up to apply.
	Calls Calls
	// Text is the reference as written.
	Text string
	// At is the field that holds it, within the value that was searched.
	At document.Path
}

// Find returns every reference to a resource in a JSON value, maps in key order. Malformed ones are document.Problems,
// whose paths are within v; the others are still returned.
func Find(v any) ([]Reference, error) {
	found, err := findAll(v)
	return slices.DeleteFunc(found, func(r Reference) bool { return r.Output != nil }), err
}

func findAll(v any) ([]Reference, error) {
	var found []Reference
	var problems document.Problems
	_, _ = mapStrings(v, nil, func(text string, at document.Path) (any, error) {
		_, err := replaceIn(text, openings, nil, func(written string) (any, bool, error) {
			reference, err := Parse(written)
			if err == nil {
				reference.At = at
				found = append(found, reference)
			}
			return nil, false, err
		})
		if err := cmp.Or(err, checkSecretsClosed(text)); err != nil {
			problems = append(problems, document.Problem{Path: at.String(), Message: err.Error()})
		}
		return text, nil
	})
	return found, problems.Err()
}

// Substitute returns v with each reference replaced by its value, or left in place where lookUp says
// false. A reference that is a whole string keeps its value's type; inside text, a list or map becomes YAML.
// Secret, if given, is asked for each $(secret.NAME) that v itself has, and never for one in a reference's value.
func Substitute(v any, lookUp func(Reference) (any, bool, error), secret func(value.SecretName) (any, error)) (any, error) {
	return mapStrings(v, nil, func(text string, at document.Path) (any, error) {
		return replaceIn(text, openings, secret, func(written string) (any, bool, error) {
			reference, err := Parse(written)
			if err != nil {
				return nil, false, err
			}
			reference.At = at
			return lookUp(reference)
		})
	})
}

// IsWhole reports whether a leaf, in a config, is one reference or secret and nothing more.
func IsWhole(leaf any) bool {
	text, _ := leaf.(string)
	if !document.Refers(text) || !strings.HasPrefix(text, "$(") {
		return false
	}
	whole, _ := cutReference(text)
	return whole == text
}

// mapStrings passes each string that may have a reference or secret through replace. It copies the parts of
// the JSON value that hold one, and shares the others.
func mapStrings(v any, at document.Path, replace func(string, document.Path) (any, error)) (_ any, err error) {
	if !value.Any(v, document.Refers) {
		return v, nil
	}
	switch v := v.(type) {
	case string:
		return replace(v, slices.Clone(at))
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			if items[i], err = mapStrings(item, append(at, document.Step{Kind: document.Item, Index: i}), replace); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := maps.Clone(v)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if fields[key], err = mapStrings(v[key], append(at, document.Step{Key: key}), replace); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return v, nil
}

// Replace is Substitute for one text and the references with one opening, which it hands over unparsed.
func Replace(text, opening string, lookUp func(written string) (any, bool, error)) (any, error) {
	return replaceIn(text, []string{opening}, nil, lookUp)
}

// textBefore returns text up to the first of the openings.
func textBefore(text string, openings []string) string {
	for at := 0; ; at += len("$(") {
		next := strings.Index(text[at:], "$(")
		if next < 0 {
			return text
		}
		at += next
		if slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(text[at:], opening) }) {
			return text[:at]
		}
	}
}

func replaceIn(text string, openings []string, secret func(value.SecretName) (any, error), lookUp func(written string) (any, bool, error)) (any, error) {
	var pieces []any
	size := 0
	for rest := text; rest != ""; {
		literal := textBefore(rest, openings)
		if literal != "" {
			replaced, err := replaceSecrets(literal, secret)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, replaced...)
			rest = rest[len(literal):]
			continue
		}
		written, err := cutReference(rest)
		if err != nil {
			return nil, err
		}
		replacement, known, err := lookUp(written)
		switch {
		case err != nil:
			return nil, err
		case !known:
			replacement = written
		case written == text:
			return replacement, nil
		}
		piece, err := value.Format(replacement, asText)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", written, err)
		}
		size += len(value.Spell(value.Plain(piece)))
		if size > document.MaxSize {
			return nil, fmt.Errorf("with its references replaced, this text is longer than the limit of %d MB", document.MaxSize>>20)
		}
		pieces = append(pieces, piece)
		rest = rest[len(written):]
	}
	return value.Join(pieces...), nil
}

func replaceSecrets(text string, secret func(value.SecretName) (any, error)) (pieces []any, err error) {
	if secret == nil {
		return []any{text}, nil
	}
	for _, piece := range value.SplitSecrets(text) {
		if name, ok := piece.(value.SecretName); ok {
			if piece, err = secret(name); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

// cutReference returns the reference that text starts with. It ends at the parenthesis that balances its first.
func cutReference(text string) (string, error) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[:i+1], nil
			}
		}
	}
	return "", fmt.Errorf("the reference %.80q has no closing parenthesis", text)
}

// Split returns the resource's name, and the rest from the first dot up to the closing parenthesis.
func Split(written string) (name, rest string) {
	inside := written[len(document.ResourceOpening) : len(written)-1]
	if dot := strings.IndexByte(inside, '.'); dot >= 0 {
		return inside[:dot], inside[dot:]
	}
	return inside, ""
}

// Join is the reverse of Split.
func Join(name, rest string) string { return document.ResourceOpening + name + rest + ")" }

// Parse reads one reference, as Replace hands it over.
func Parse(written string) (Reference, error) {
	if strings.HasPrefix(written, document.OutputOpening) {
		name, err := parseOutputName(written)
		return Reference{Output: &name, Text: written}, err
	}
	name, rest := Split(written)
	if name = strings.TrimSpace(name); name == "" {
		return Reference{}, fmt.Errorf("the reference %s names no resource", written)
	}
	path, calls, err := parseCalls(strings.TrimSpace(strings.TrimPrefix(rest, ".")))
	if err != nil {
		return Reference{}, fmt.Errorf("in the reference %s: %w", written, err)
	}
	return Reference{Resource: name, Path: path, Calls: calls, Text: written}, nil
}

// asText is how a value appears inside a longer string.
func asText(v any) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	n, err := document.FromValue(v)
	if err != nil {
		return "", err
	}
	if n.IsNull() {
		return "", errors.New("its value is null, which cannot be part of a longer text")
	}
	if text, ok := n.Text(); ok {
		return text, nil
	}
	text, err := document.MarshalYAML(n.Value())
	return string(text), err
}
