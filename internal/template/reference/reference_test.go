package reference

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFind(t *testing.T) {
	found, err := Find(map[string]any{
		"a": []any{"x $(ref.vm.nics[0].ip ) y $(ref.whole)", true},
		"b": "$(ref.broken.a[)",
		"c": "$(ref.open.a",
		"d": "$(date) $(secret.s)",
	})
	var got []string
	for _, reference := range found {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", reference.At, reference.Resource, reference.Path, reference.Text))
	}
	if diff := cmp.Diff([]string{"a[0]|vm|nics[0].ip|$(ref.vm.nics[0].ip )", "a[0]|whole||$(ref.whole)"}, got); diff != "" {
		t.Error(diff)
	}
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
	want := map[string]any{"v": []any{json.Number("8"), []any{"a"}, nil, "8:$(ref.later.a)", "($(ref.n))", "l: - a\n"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if input["v"].([]any)[0] != "$(ref.n)" {
		t.Error("the input was changed")
	}
	if _, err := Substitute("id-$(ref.null)", value, nil); !strings.Contains(fmt.Sprint(err), "null") {
		t.Errorf("null inside text: got %v", err)
	}
}

func TestUnclosedSecretsAndOutputsAreMistakes(t *testing.T) {
	for _, text := range []string{"$(secret.db", "$(secret.a) $(secret.b", "$(secret.db $(ref.a.b)", "$(out.net.name"} {
		if _, err := Find(text); !strings.Contains(fmt.Sprint(err), "no closing parenthesis") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzReferences(f *testing.F) {
	for _, seed := range []string{
		"$(ref.a.b)", "$(ref.a)", "$(ref.)", "$(ref.a.b", "x$(ref.a.b[0] )y$(ref.c.d)", "$(ref.a.f(x))", "$(ref.$(ref.a.b).c)", `$(ref.a.b["c.d"])`, "$(ref.é.%)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, findErr := Find(text)
		asked := 0
		kept, err := Substitute(text, func(Reference) (any, bool, error) { asked++; return nil, false, nil }, nil)
		if (err == nil) != (findErr == nil) || asked != len(found) || err == nil && kept != text {
			t.Errorf("Find gave %v, %v; Substitute asked %d times and gave %q, %v", found, findErr, asked, kept, err)
		}
	})
}
