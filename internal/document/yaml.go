package document

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Locator says where a line and column of the text being parsed came from.
type Locator func(line, column int) Position

// Parse reads a saved file of YAML 1.1 or JSON. An empty file is null.
func Parse(file string, data []byte) (*Node, Problems) {
	text, problems := DecodeText(file, data)
	if problems != nil {
		return nil, problems
	}
	return ParseText(text, func(line, column int) Position { return Position{File: file, Line: line, Column: column} })
}

// ParseStrict is Parse, but refuses a repeated key.
func ParseStrict(file string, data []byte) (*Node, Problems) {
	n, problems := Parse(file, data)
	if problems != nil {
		return nil, problems
	}
	for _, repeat := range n.Repeats {
		problems = append(problems, repeat.Problem())
	}
	return n, problems
}

// ParseText reads YAML 1.1 or JSON that may have been generated from some other file.
func ParseText(text string, locate Locator) (*Node, Problems) {
	if separatorsIn(text) > maxSeparators {
		return nil, ProblemAt(locate(0, 0), "this has more than the limit of %d lines and values", maxSeparators)
	}
	if data := []byte(text); json.Valid(data) {
		return parseJSON(data, locate, MaxDepth)
	}
	root, problems := loadYAML(text, locate)
	if problems != nil {
		return nil, problems
	}
	if root == nil {
		return NewScalar(locate(1, 1), nil), nil
	}
	r := yamlReader{locate: locate, anchored: map[*yaml.Node]*Node{}}
	n := r.value(root)
	if r.problems != nil {
		return nil, r.problems
	}
	n.Repeats = r.keys.repeats
	return n, nil
}

func separatorsIn(text string) (count int) {
	for _, separator := range []string{"\n", ",", "[", "{", "- ", "? "} {
		count += strings.Count(text, separator)
	}
	return count
}

// SizeOfText estimates the Size of a text's value before it is parsed. Aliases may make that far larger.
// A text with too many values to be parsed costs only its length.
func SizeOfText(text string) int {
	if separators := separatorsIn(text); separators <= maxSeparators {
		return len(text) + separators*valueOverhead
	}
	return len(text)
}

// yamlReader gives a syntax tree the meaning that PyYAML gives it.
type yamlReader struct {
	locate   Locator
	anchored map[*yaml.Node]*Node
	merged   int
	keys     repeatFinder
	problems Problems
}

func (r *yamlReader) fail(at Position, format string, args ...any) *Node {
	r.problems = append(r.problems, ProblemAt(at, format, args...)...)
	return NewScalar(at, nil)
}

func (r *yamlReader) value(source *yaml.Node) *Node {
	at := r.locate(source.Line, source.Column)
	var n *Node
	switch source.Kind {
	case yaml.AliasNode:
		if target := r.anchored[source.Alias]; target != nil {
			return target.At(at)
		}
		return r.fail(at, "the alias *%s is inside the value that it names", source.Value)
	case yaml.SequenceNode:
		items := make([]*Node, len(source.Content))
		for i, item := range source.Content {
			items[i] = r.value(item)
		}
		n = NewList(at, items)
	case yaml.MappingNode:
		n = r.mapping(source, at)
	default:
		n = r.scalar(source, at)
	}
	if r.problems == nil {
		r.problems = n.CheckLimits()
	}
	if source.Anchor != "" {
		r.anchored[source] = n
	}
	return n
}

func (r *yamlReader) scalar(source *yaml.Node, at Position) *Node {
	var value any = source.Value
	var err error
	switch {
	case source.Style&yaml.TaggedStyle != 0:
		value, err = taggedScalar(source.Tag, source.Value)
	case source.Style == 0:
		value, err = plainScalar(source.Value)
	}
	if err != nil {
		return r.fail(at, "%v", err)
	}
	n := NewScalar(at, value)
	text, ok := n.Text()
	n.Respelt = ok && source.Style == 0 && !strings.EqualFold(text, source.Value)
	return n
}

func (r *yamlReader) mapping(source *yaml.Node, at Position) *Node {
	var inherited, own []Entry
	for pair := range slices.Chunk(source.Content, 2) {
		if pair[0].Kind == yaml.ScalarNode && pair[0].Style == 0 && pair[0].Value == "<<" {
			inherited = append(inherited, r.merge(r.value(pair[1]))...)
			continue
		}
		key, value := r.value(pair[0]), r.value(pair[1])
		name, ok := key.Text()
		if key.IsNull() {
			name = "null"
		} else if !ok {
			r.fail(key.Position, "a key must be text, not %s; {{ … }} works only in a Jinja template", key.Describe())
		}
		value.Position = key.Position
		own = append(own, Entry{Key: name, Value: value})
	}
	r.keys.check(own)
	return NewMap(at, append(inherited, own...))
}

// merge returns the entries that a << key brings in. In a list of maps the earlier ones win, so they come last.
func (r *yamlReader) merge(value *Node) []Entry {
	sources := []*Node{value}
	if value.Shape == List {
		sources = value.Items
	}
	var entries []Entry
	for _, source := range slices.Backward(sources) {
		r.merged += len(source.Entries)
		switch {
		case r.problems != nil:
			return nil
		case source.Shape != Map:
			r.fail(source.Position, "<< needs a map or a list of maps, not %s", source.Describe())
		case r.merged > maxSeparators:
			r.fail(source.Position, "<< copies more than the limit of %d values", maxSeparators)
		}
		entries = append(entries, source.Entries...)
	}
	return entries
}
