package document

import (
	"fmt"
	"strings"
	"testing"
)

func complete(t *testing.T, schema, value string) (*Node, Problems) {
	t.Helper()
	compiled, err := CompileSchema("t.schema", []byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Complete(mustParse(t, value))
}

func TestDefaults(t *testing.T) {
	const schema = `
properties:
  z: {default: 1}
  given: {default: 1}
  made: {default: {}, properties: {inner: {default: 2}}}
  absent: {properties: {inner: {default: 3}}}
  list: {items: {$ref: '#/definitions/item'}}
  linked: {$ref: '#/definitions/item', default: ignored}
allOf:
- properties: {fromAllOf: {default: 4}}
definitions:
  item: {default: {}, properties: {port: {default: 80}}}
`
	n, problems := complete(t, schema, "{given: null, list: [{}, {port: 1}]}")
	want := `{"given":null,"list":[{"port":80},{"port":1}],"z":1,"made":{"inner":2},"linked":{"port":80},"fromAllOf":4}`
	if problems != nil || string(n.appendJSON(nil)) != want {
		t.Errorf("got %v %v", n.Value(), problems)
	}
}

func TestValidation(t *testing.T) {
	doubling := "$ref: '#/definitions/d0'\ndefinitions:\n  d60: {}\n"
	for i := range 60 {
		doubling += fmt.Sprintf("  d%d: {allOf: [$ref: '#/definitions/d%d', $ref: '#/definitions/d%[2]d']}\n", i, i+1)
	}
	for _, c := range []struct{ reason, schema, value, want string }{
		{"an empty schema takes anything", "", "a: 1", ""},
		{"loose keywords are ignored", "{id: 5, required: [], properties: {a: {required: true, format: email}, b: null}}", "a: x", ""},
		{"lookahead works", "properties: {a: {pattern: '^(?!goog)[a-z\\_]{1,2000}$'}}", "a: google", "f.yaml:1: a: 'google' does not match"},
		{"a reference fits any type", "properties: {a: {type: integer}, b: {enum: [1]}}", "{a: $(ref.x.y), b: [$(secret.s)]}", ""},
		{"but does not hide its siblings", "properties: {a: {type: integer}}", "b: $(ref.x.y)\na: x", "f.yaml:2: a: got string, want integer"},
		{"unknown keys get a suggestion", "{additionalProperties: false, properties: {zone: {}}}", "zoen: a", `zoen: unknown property; did you mean "zone"?`},
		{"required", "required: [zone]", "a: 1", "missing property 'zone'"},
		{"choices say why they failed", "oneOf: [required: [a], required: [b]]", "c: 1", "missing property 'a'; or missing property 'b'"},
		{"an unknown type is the schema's mistake", "properties:\n  a: {type: int}", "a: 1", `t.schema:2: unknown type "int"`},
		{"no file is read", "$ref: file:///etc/passwd", "a: 1", "leads to nothing"},
		{"a loop is refused", "$ref: '#'", "a: 1", "without end"},
		{"endless defaults are refused", "{default: {}, properties: {a: {$ref: '#'}}}", "{}", "without end"},
		{"exponential work is refused", doubling, "1", "steps"},
		{"a slow pattern is stopped", "pattern: '^(a|a?)+(?=b)c$'", strings.Repeat("a", 80) + "bd", "takes longer than the limit"},
	} {
		_, problems := complete(t, c.schema, c.value)
		if got := problems.Error(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.reason, got, c.want)
		}
	}
}

func TestValidateFillsNoDefaults(t *testing.T) {
	schema, err := CompileSchema("t.schema", []byte("{required: [a], properties: {a: {default: 1}}}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := schema.Validate(map[string]any{}).Error(); got != "missing property 'a'" {
		t.Errorf("got %q", got)
	}
}
