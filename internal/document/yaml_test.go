package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func fromJSON(t testing.TB, text string) (value any) {
	t.Helper()
	if err := DecodeJSON([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func mustParse(t testing.TB, text string) *Node {
	t.Helper()
	n, problems := Parse("f.yaml", []byte(text))
	if problems != nil {
		t.Fatal(problems)
	}
	return n
}

func trickyScalars() []string {
	return []string{
		"yes", "No", "ON", "y", "n", "yEs", "~", "null", "None", "", "0", "-0", "+1", "010", "089", "0o17", "0x1F", "0b11", "1_000",
		"1:30", "-1:30", "1:60", "0:30", "1:30.5", "1e3", "1.0e3", "1.5e+3", "1.", ".5", "-.5", "1.10", "1.0e+21", "0.00001", "1.2.3",
		"123456789012345678901234567890", "10.0.0.0/8", "80:80", "é", "a b", "a: b", "a #b", "- a", " a", "a ", "a\n", "a\n\n", "\n",
		" a\nb", "a \nb", "a\n b", "a\tb", "a\u0085b", "a\u2028b", "\ufeffa", "\x00", "😀", "$(ref.a.b[0])", "*", "'", `"`, "---", "a\n---\n",
	}
}

// TestAgreesWithPyYAML reads the same texts as PyYAML does, and has it read what MarshalYAML writes.
func TestAgreesWithPyYAML(t *testing.T) {
	texts := []string{
		"a: 1\nb: 2\na: 3", "a: &x {p: 1, q: 2}\nb: &y {q: 3, r: 4}\nc: {z: 0, <<: [*x, *y], p: 9}", "on: 1\n80: a\n~: b",
		"a: !!str 1\nb: !!int '2'\nc: !!float 3\nd: !!bool Yes\ne: !!null ''", "a: [http://x/y, a:b, {c: d:e}]", "a: {b:1}", `é: "x\ud83d\ude00y"`,
		"a:\n  b: [1,\n2]", "a:\n  b: 'x\ny'", "a:\n  b: {\n  c: 1\n}", "a: \"x\"#c", "a: [1]#c", "é: [é, -, -1, -]", `a: "\/\x41\u00e9"`,
		"a: |\n  x\n \n  y\n# c\nb: >-\n  x\n  y", "a: |\n  x\n  \ty", "a: |\n  \tx", "a: |#c\n  x", "---\na: 1\n...\n", "a: [b, c, ]", "a: {b, c: }",
		"a: {'b': True, 'c': None, 'd': [u'e']}", "a: {\"b\":1}", "a: &x 1\nb: *x\nc: [*x]\n*x : 2", "%YAML 1.1\n---\na: 1", "a:\n- b\n-\n- c",
	}
	values := trickyScalars()
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		scalar := make([]byte, 1+random.IntN(5))
		for i := range scalar {
			const alphabet = "0011789+-._:exb"
			scalar[i] = alphabet[random.IntN(len(alphabet))]
		}
		values = append(values, string(scalar))
	}
	for _, scalar := range values {
		texts = append(texts, "a: "+scalar)
	}
	firstWritten := len(texts)
	for _, scalar := range append(values, "2024-01-02", "2024-01-02T03:04:05Z", "=", "<<") {
		written, err := MarshalYAML(map[string]any{scalar: []any{scalar, json.Number("1e21"), nil}})
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(written))
	}
	for i, want := range readWithPyYAML(t, texts) {
		if want == "" && i < firstWritten {
			continue // We may accept what PyYAML refuses.
		}
		n, problems := Parse("f.yaml", []byte(texts[i]))
		if problems != nil || want == "" || !cmp.Equal(describeTyped(n), describeTyped(mustParse(t, want))) {
			t.Errorf("%q: PyYAML reads %s, and we read %v %v", texts[i], want, n.Value(), problems)
		}
	}
}

// describeTyped spells a value so that key order, and integer against float, count.
func describeTyped(n *Node) string {
	written, _ := MarshalYAML(n)
	return string(written)
}

func readWithPyYAML(t *testing.T, texts []string) (values []string) {
	const script = `
import json, sys, yaml
def read(text):
    try:
        return json.dumps(yaml.safe_load(text))
    except Exception:
        return ""
json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)`
	input, _ := json.Marshal(texts)
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		command := exec.CommandContext(t.Context(), python, "-c", script)
		command.Stdin = bytes.NewReader(input)
		if output, err := command.Output(); err == nil && json.Unmarshal(output, &values) == nil {
			return values
		}
	}
	testenv.Missing(t, "python3 with PyYAML")
	return nil
}

func FuzzScalar(f *testing.F) {
	for _, seed := range trickyScalars() {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values := []any{}
		if utf8.ValidString(text) {
			values = append(values, map[string]any{text: []any{text}})
		}
		if n, problems := Parse("f.yaml", []byte("a: "+text)); problems == nil {
			values = append(values, n.Value())
		}
		written, err := MarshalYAML(values)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(values, mustParse(t, string(written)).Value()); diff != "" {
			t.Errorf("%q was written as %q: %s", text, written, diff)
		}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: café\nscript: |\n  a\n  b\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for how, text := range map[string]string{
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":            "\ufeff" + clean,
		"UTF-16":         utf16,
		"trailing ---":   "---\n" + clean + "---\n",
		"tab after key":  strings.Replace(clean, ": ", ":\t", 1),
		"JSON with tabs": "\ufeff{\r\n\t\"name\": \"caf\\u00e9\",\r\n\t\"script\": \"a\\nb\\n\"\r\n}",
	} {
		if diff := cmp.Diff(mustParse(t, clean).Value(), mustParse(t, text).Value()); diff != "" {
			t.Errorf("%s: %s", how, diff)
		}
	}
}

func TestMistakesNameTheLineAndCause(t *testing.T) {
	bomb, merges := "a0: &a0 [x, x]\n", "a: &a {"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for i := range 1100 {
		merges += fmt.Sprintf("k%d: 1, ", i)
	}
	merges += "}\nb: {<<: [" + strings.Repeat("*a, ", 1000) + "]}"
	for text, want := range map[string][]string{
		"```yaml\na: 1\n```":            {"f.yaml:1:", "Markdown"},
		"- a:\u00a01\n  b: 2":           {"f.yaml:2:", "non-breaking space"},
		"// note\n{\n\"a\": 1}":         {"f.yaml:3:", "// does not start a comment"},
		"a:\n\tb: 1":                    {"f.yaml:2:", "indented with a tab"},
		"a: 1\nb: caf\xe9":              {"f.yaml:2:", "save the file as UTF-8"},
		"a\x00:\x00":                    {"UTF-16"},
		"a: 1\nb: \x1b":                 {"f.yaml:2:", "control characters"},
		"a: 1\nb: 'x\nc: 2":             {"f.yaml:2", "quoted scalar"},
		"a: 1\n---\nb: 2":               {"f.yaml:2:", "second YAML document"},
		"a: 1\nb: {{ x }}":              {"f.yaml:2:", "Jinja"},
		"a: !Ref x\nb: .inf":            {"f.yaml:1: unknown YAML tag !Ref", "f.yaml:2: .inf is not a number"},
		"a: &x [*x]":                    {"f.yaml:1:", "inside the value"},
		"a: 1\nb: *x":                   {"f.yaml:2:", "unknown anchor"},
		bomb:                            {"limit of 64 MB"},
		merges:                          {"<< copies more than the limit"},
		strings.Repeat("- ", 101) + "a": {"limit of 100 levels"},
		strings.Repeat("[", 101) + strings.Repeat("]", 101): {"limit of 100 levels"},
		"[" + strings.Repeat("1,", 1<<20) + "1]":            {"lines and values"},
	} {
		_, problems := Parse("f.yaml", []byte(text))
		for _, part := range want {
			if !strings.Contains(problems.Error(), part) {
				t.Errorf("%.40q: got %q, want %q in it", text, problems, part)
			}
		}
	}
}

func TestUnmarshal(t *testing.T) {
	type rule struct {
		Path  Path `json:"path"`
		Count int  `json:"count"`
	}
	var into struct {
		Enabled bool            `json:"enabled"`
		Rules   map[string]rule `json:"rules"`
	}
	if err := Unmarshal("f.yaml", []byte("enabled: Yes\nrules: {a: {path: 'b[1]', count: 0x10}}"), &into); err != nil {
		t.Fatal(err)
	}
	if a := into.Rules["a"]; !into.Enabled || a.Count != 16 || a.Path.String() != "b[1]" {
		t.Errorf("got %+v", into)
	}
	err := Unmarshal("f.yaml", []byte("enabeld: true\nrules:\n  a:\n    count: many"), &into)
	want := "f.yaml:1: enabeld: unknown field; did you mean \"enabled\"?\nf.yaml:4: rules.a.count: expected a whole number but found text"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestDecodeJSONTakesOneValue(t *testing.T) {
	for _, text := range []string{"", "{} {}", "{}}", "1 x"} {
		if err := DecodeJSON([]byte(text), new(any)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
