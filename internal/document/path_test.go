package document

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLookup(t *testing.T) {
	value := fromJSON(t, `{"a": [{"b": 1}, {"b": null}, {}], "x.y/z": {"q": 3, "p": 2}}`)
	for text, want := range map[string]string{
		`a[0].b`:       `[1]`,
		`a.[0].b`:      `[1]`,
		`a[*].b`:       `[1, null]`,
		`["x.y/z"].p`:  `[2]`,
		`['x.y/z'].*`:  `[2, 3]`,
		`a[3]`:         `null`,
		`a.b`:          `null`,
		`["x.y/z"][0]`: `null`,
	} {
		path, err := ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		matches, _ := fromJSON(t, want).([]any)
		if diff := cmp.Diff(matches, path.Lookup(value)); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestMalformedPathsAreRefused(t *testing.T) {
	for _, text := range []string{".a", "a.", "a..b", "a[", "a[-1]", "a[b]", "a]", `a["b"`, "a[0]b", "a[99999999999]"} {
		if _, err := ParsePath(text); err == nil || !strings.Contains(err.Error(), "invalid field path") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestExtendingAPathLeavesItsSiblingsAlone(t *testing.T) {
	parent := append(make(Path, 0, 8), Step{Key: "a"})
	first, second := parent.Field("b"), parent.Item(1)
	if first.String() != "a.b" || second.String() != "a[1]" {
		t.Errorf("got %s and %s", first, second)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"", "a.b[0].c", "a[*].b", `a["x.y/z"]`, `['*']`, `[""]`, `["\"]"]`, "é.ü", "a b", "\xff", "a[", "a.*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		paths := []Path{{{Key: text}, {Key: text}}}
		if parsed, err := ParsePath(text); err == nil {
			paths = append(paths, parsed)
		}
		for _, path := range paths {
			if again, err := ParsePath(path.String()); err != nil || !cmp.Equal(path, again) {
				t.Errorf("%#v is written %s and read back as %#v, %v", path, path, again, err)
			}
		}
	})
}
