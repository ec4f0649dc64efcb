package template

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	found, err := References(map[string]any{
		"a": []any{"x $(ref.vm.nics[0].ip ) y $(ref.whole)", true},
		"b": "$(ref.broken.a[)",
		"c": "$(ref.open.a",
		"d": "$(date) $(secret.s)",
	})
	var got []string
	for _, reference := range found {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", reference.At, reference.Resource, reference.Path, reference.Text))
	}
	wantYAML(t, got, `["a[0]|vm|nics[0].ip|$(ref.vm.nics[0].ip )", "a[0]|whole||$(ref.whole)"]`)
	if lines := strings.Split(fmt.Sprint(err), "\n"); len(lines) != 2 || !strings.HasPrefix(lines[0], "b: ") || !strings.HasPrefix(lines[1], "c: ") {
		t.Errorf("got %v", err)
	}
}

func TestSubstitute(t *testing.T) {
	values := map[string]any{"n": json.Number("8"), "list": []any{"a"}, "text": "$(ref.n)", "null": nil}
	value := func(r Reference) (any, bool, error) {
		v, known := values[r.Resource]
		return v, known, nil
	}
	input := map[string]any{"v": []any{"$(ref.n)", "$(ref.list)", "$(ref.null)", "$(ref.n):$(ref.later.a)", "($(ref.text))", "l: $(ref.list)"}}
	got, err := Substitute(input, value, nil)
	if err != nil {
		t.Fatal(err)
	}
	wantYAML(t, got, `v: [8, [a], null, "8:$(ref.later.a)", "($(ref.n))", "l: - a\n"]`)
	if input["v"].([]any)[0] != "$(ref.n)" {
		t.Error("the input was changed")
	}
	if _, err := Substitute("id-$(ref.null)", value, nil); !strings.Contains(fmt.Sprint(err), "null") {
		t.Errorf("null inside text: got %v", err)
	}
}

func FuzzReferences(f *testing.F) {
	for _, seed := range []string{
		"$(ref.a.b)", "$(ref.a)", "$(ref.)", "$(ref.a.b", "x$(ref.a.b[0] )y$(ref.c.d)", "$(ref.a.f(x))", "$(ref.$(ref.a.b).c)", `$(ref.a.b["c.d"])`, "$(ref.é.%)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, findErr := References(text)
		asked := 0
		kept, err := Substitute(text, func(Reference) (any, bool, error) { asked++; return nil, false, nil }, nil)
		if (err == nil) != (findErr == nil) || asked != len(found) || err == nil && kept != text {
			t.Errorf("References gave %v, %v; Substitute asked %d times and gave %q, %v", found, findErr, asked, kept, err)
		}
		if findErr != nil || strings.Contains(text, scopeMark) {
			return
		}
		config, _ := json.Marshal(map[string]any{"resources": []Resource{{Name: "a", Type: "x", Properties: map[string]any{"v": text}}}})
		manifest, err := sharedExpander.Expand(t.Context(), Source{Config: string(config)}, testEnv)
		if err == nil && manifest.Resources[0].Properties["v"] != string([]rune(text)) {
			t.Errorf("expanding changed %q to %q", text, manifest.Resources[0].Properties["v"])
		}
	})
}
