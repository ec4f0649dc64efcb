package document

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxPatternTime bounds one match: schemas use lookahead, which needs an engine that backtracks.
const maxPatternTime = time.Second

// strictWriter rewrites a schema as people write it (required: true, an empty list, a stray id) into one that the
// validator accepts: only well-formed draft-4 keywords, with each $ref's target moved under definitions.
type strictWriter struct {
	schema      *Schema
	definitions map[string]any
	names       map[string]string // $ref as written to its name in definitions
	written     int
	problems    Problems
}

func (s *Schema) strictForm() (map[string]any, Problems) {
	w := strictWriter{schema: s, definitions: map[string]any{}, names: map[string]string{}}
	root := w.subschema(s.Root)
	return map[string]any{"allOf": []any{root}, "definitions": w.definitions}, w.problems
}

func (w *strictWriter) subschema(n *Node) map[string]any {
	if w.written++; w.written > maxSubschemas {
		w.problems = ProblemAt(w.schema.Root.Position, "the schema has more than the limit of %d parts", maxSubschemas)
		return nil
	}
	if ref, ok := n.Get("$ref").Text(); ok {
		return map[string]any{"$ref": "#/definitions/" + w.define(ref)}
	}
	out := map[string]any{}
	for _, entry := range n.Entries {
		if value, ok := w.keyword(entry.Key, entry.Value); ok {
			out[entry.Key] = value
		}
	}
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if out[bound] == nil {
			delete(out, flag)
		}
	}
	return out
}

func (w *strictWriter) define(ref string) string {
	if name, defined := w.names[ref]; defined {
		return name
	}
	name := strconv.Itoa(len(w.names))
	w.names[ref] = name
	w.definitions[name] = map[string]any{}
	if target := resolvePointer(w.schema.Root, ref); target != nil {
		w.schema.targets[ref] = target
		w.definitions[name] = w.subschema(target)
	}
	return name
}

func resolvePointer(root *Node, ref string) *Node {
	pointer, err := url.PathUnescape(ref)
	parts := strings.Split(strings.TrimSuffix(pointer, "/"), "/")
	if err != nil || parts[0] != "#" {
		return nil
	}
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~")
	}
	target, _ := follow(root, parts[1:])
	return target
}

// keyword returns a keyword's strict value, or false to leave it out.
func (w *strictWriter) keyword(name string, n *Node) (any, bool) {
	_, isNumber := n.Scalar.(json.Number)
	_, isBool := n.Scalar.(bool)
	switch name {
	case "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return n.Scalar, isNumber
	case "uniqueItems", "exclusiveMinimum", "exclusiveMaximum":
		return n.Scalar, isBool
	case "type":
		types := distinct(asList(n))
		return types, unknownType(n) == nil && len(types) > 0
	case "enum":
		return distinct(n.Items), len(n.Items) > 0
	case "required":
		return propertyList(n), len(n.Items) > 0
	case "pattern":
		pattern, ok := n.Text()
		return pattern, ok && w.compile(pattern, n.Position) != nil
	case "properties", "patternProperties", "dependencies":
		return w.subschemasByName(name, n), true
	case "allOf", "anyOf", "oneOf":
		return w.subschemaList(n), len(n.Items) > 0
	case "items":
		if len(n.Items) > 0 {
			return w.subschemaList(n), true
		}
		return w.subschema(n), true
	case "additionalProperties", "additionalItems":
		if isBool {
			return n.Scalar, true
		}
		return w.subschema(n), true
	case "not":
		return w.subschema(n), n.Shape == Map
	}
	return nil, false
}

func (w *strictWriter) subschemaList(n *Node) []any {
	list := make([]any, len(n.Items))
	for i, item := range n.Items {
		list[i] = w.subschema(item)
	}
	return list
}

func (w *strictWriter) subschemasByName(keyword string, n *Node) map[string]any {
	byName := map[string]any{}
	for _, entry := range n.Entries {
		if keyword == "patternProperties" {
			w.schema.patterns[entry.Key] = w.compile(entry.Key, entry.Value.Position)
		}
		if keyword == "dependencies" && len(entry.Value.Items) > 0 {
			byName[entry.Key] = propertyList(entry.Value)
		} else {
			byName[entry.Key] = w.subschema(entry.Value)
		}
	}
	return byName
}

func (w *strictWriter) compile(pattern string, at Position) jsonschema.Regexp {
	compiled, err := compilePattern(pattern)
	if err != nil {
		w.problems = append(w.problems, ProblemAt(at, "invalid pattern: %v", err)...)
	}
	return compiled
}

func asList(n *Node) []*Node {
	switch {
	case n.IsNull():
		return nil
	case n.Shape == List:
		return n.Items
	}
	return []*Node{n}
}

func typeNames() []string {
	return []string{"array", "boolean", "integer", "null", "number", "object", "string"}
}

// unknownType returns the first name in a type keyword that draft 4 lacks, or nil.
func unknownType(n *Node) *Node {
	for _, item := range asList(n) {
		if name, _ := item.Text(); !slices.Contains(typeNames(), name) {
			return item
		}
	}
	return nil
}

func propertyList(n *Node) []any {
	names := make([]*Node, len(n.Items))
	for i, item := range n.Items {
		name, _ := item.Text()
		names[i] = NewScalar(item.Position, name)
	}
	return distinct(names)
}

func distinct(nodes []*Node) (values []any) {
	seen := map[string]bool{}
	for _, n := range nodes {
		if text := string(n.appendJSON(nil)); !seen[text] {
			seen[text] = true
			values = append(values, n.Value())
		}
	}
	return values
}

// pythonPattern is a regular expression in Python's dialect.
type pythonPattern struct {
	text     string
	compiled *regexp2.Regexp
}

// slowPattern is the panic of a match that ran out of time.
type slowPattern string

func compilePattern(text string) (jsonschema.Regexp, error) {
	dialect := strings.NewReplacer(`\\`, `\\`, `\_`, `_`, `\Z`, `\z`, `(?P<`, `(?<`, `{,`, `{0,`)
	compiled, err := regexp2.Compile(dialect.Replace(text))
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = maxPatternTime
	return pythonPattern{text: text, compiled: compiled}, nil
}

func (p pythonPattern) String() string { return p.text }

func (p pythonPattern) MatchString(text string) bool {
	matched, err := p.compiled.MatchString(text)
	if err != nil {
		panic(slowPattern(p.text))
	}
	return matched
}
