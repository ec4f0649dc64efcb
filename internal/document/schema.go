package document

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Schema is a JSON Schema, draft 4, read as Deployment Manager reads it: unknown keywords and formats are
// ignored, and so is any mistake in a value that holds a reference. It is safe for concurrent use.
type Schema struct {
	// Root is the schema as written, with keys of its own such as imports and outputs.
	Root *Node

	compiled *jsonschema.Schema
	patterns map[string]jsonschema.Regexp // of patternProperties
	targets  map[string]*Node             // of $ref; nil if it leads nowhere
}

// CompileSchema reads a schema written in YAML or JSON. Its error is Problems.
func CompileSchema(file string, text []byte) (*Schema, error) {
	root, problems := Parse(file, text)
	if problems != nil {
		return nil, problems
	}
	if !root.IsNull() && root.Shape != Map {
		return nil, ProblemAt(root.Position, "a schema must be a map, not %s", root.Describe())
	}
	s := &Schema{Root: root, patterns: map[string]jsonschema.Regexp{}, targets: map[string]*Node{}}
	strict, problems := s.strictForm()
	if problems != nil {
		return nil, problems
	}
	const address = "urn:schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default would read files.
	compiler.UseRegexpEngine(compilePattern)
	err := compiler.AddResource(address, strict)
	if err == nil {
		s.compiled, err = compiler.Compile(address)
	}
	if err != nil {
		return nil, ProblemAt(Position{File: file}, "invalid schema: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return s, nil
}

// PropertyNames returns the names under the schema's top-level properties.
func (s *Schema) PropertyNames() []string { return s.Root.Get("properties").Keys() }

// Validate checks a JSON value as it is, without defaults. The problems have paths and no positions.
func (s *Schema) Validate(v any) Problems {
	n, err := FromValue(v)
	if err != nil {
		return Problems{{Message: err.Error()}}
	}
	_, problems := s.check(n, false)
	return problems
}

// Complete fills in the schema's defaults and checks the result.
func (s *Schema) Complete(n *Node) (*Node, Problems) { return s.check(n, true) }

func (s *Schema) check(n *Node, withDefaults bool) (checked *Node, problems Problems) {
	defer func() {
		// The validator gives a pattern no way to fail but this.
		switch cause := recover().(type) {
		case nil:
		case slowPattern:
			problems = ProblemAt(s.Root.Position, "the pattern %q takes longer than the limit of %v", string(cause), maxPatternTime)
		default:
			panic(cause)
		}
	}()
	walk := schemaWalk{schema: s, withDefaults: withDefaults}
	if checked = walk.visit(s.Root, n, 0); walk.problems != nil {
		return nil, walk.problems
	}
	if failure := new(jsonschema.ValidationError); errors.As(s.compiled.Validate(checked.Value()), &failure) {
		problems = s.explain(failure, checked)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return checked, problems
}

func (s *Schema) explain(failure *jsonschema.ValidationError, root *Node) (problems Problems) {
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			problems = append(problems, s.explain(cause, root)...)
		}
		return problems
	}
	n, path := follow(root, failure.InstanceLocation)
	if holdsUnknown(n) {
		return nil
	}
	extra, unknownKeys := failure.ErrorKind.(*kind.AdditionalProperties)
	if !unknownKeys {
		return Problems{{Position: n.Position, Path: path.String(), Message: describeFailure(failure)}}
	}
	for _, key := range extra.Properties {
		problem := Problem{Position: n.Get(key).Position, Path: path.Field(key).String(), Message: "unknown property"}
		if len(path) == 0 {
			problem.Message += Suggest(key, s.PropertyNames())
		}
		problems = append(problems, problem)
	}
	return problems
}

// describeFailure adds, to a failed oneOf or anyOf, why each choice failed.
func describeFailure(failure *jsonschema.ValidationError) string {
	if choices, ok := failure.ErrorKind.(*kind.OneOf); ok && len(choices.Subschemas) > 1 {
		return fmt.Sprintf("must fit only one of the schema's oneOf choices, but fits numbers %d and %d", choices.Subschemas[0]+1, choices.Subschemas[1]+1)
	}
	const mostReasons = 5
	var reasons []string
	for _, cause := range failure.Causes[:min(len(failure.Causes), mostReasons)] {
		for len(cause.Causes) > 0 {
			cause = cause.Causes[0]
		}
		reason := describeFailure(cause)
		if below := cause.InstanceLocation[len(failure.InstanceLocation):]; len(below) > 0 {
			reason = strings.Join(below, ".") + ": " + reason
		}
		reasons = append(reasons, reason)
	}
	if len(reasons) > 0 {
		return "fits none of the schema's choices: " + strings.Join(reasons, "; or ")
	}
	return fmt.Sprintf("%.1000s", failure.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
}

// follow walks the parts of a JSON pointer. The node is nil if they lead nowhere.
func follow(n *Node, pointer []string) (*Node, Path) {
	var path Path
	for _, part := range pointer {
		if i, err := strconv.Atoi(part); err == nil && n.Is(List) && i >= 0 && i < len(n.Items) {
			n, path = n.Items[i], path.Item(i)
		} else {
			n, path = n.Get(part), path.Field(part)
		}
	}
	return n, path
}

func holdsUnknown(n *Node) bool {
	text, _ := n.Text()
	return Refers(text) || slices.ContainsFunc(n.Items, holdsUnknown) ||
		slices.ContainsFunc(n.Entries, func(e Entry) bool { return holdsUnknown(e.Value) })
}
