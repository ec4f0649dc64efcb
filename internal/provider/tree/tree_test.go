package tree_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func TestEditsLeaveTheOriginalAlone(t *testing.T) {
	const original = `{a: {b: {c: 1}}, list: [{x: 1, z: 2}, {z: 3}]}`
	for _, row := range []struct {
		path  string
		value any
		want  string
	}{
		{"a.b.d", "new", `{a: {b: {c: 1, d: new}}, list: [{x: 1, z: 2}, {z: 3}]}`},
		{"a.b.c", nil, `{list: [{x: 1, z: 2}, {z: 3}]}`},
		{"list[*].z", nil, `{a: {b: {c: 1}}, list: [{x: 1}, {}]}`},
		{"a.absent", nil, original},
	} {
		body := providertest.YAML(t, original)
		if diff := cmp.Diff(providertest.YAML(t, row.want), tree.WithOrWithout(body, tree.PathOf(row.path), row.value)); diff != "" {
			t.Errorf("%s: %s", row.path, diff)
		}
		if !cmp.Equal(body, providertest.YAML(t, original)) {
			t.Errorf("%s: the original became %v", row.path, body)
		}
	}
}

func TestAKeyWithDotsWinsOverAPath(t *testing.T) {
	body := providertest.YAML(t, `{a.b: key, a: {b: path, c: 7}}`)
	for path, want := range map[string]string{"a.b": "key", "a.c": "7", "a": "", "a.d": ""} {
		if got := tree.TextAt(body, path); got != want {
			t.Errorf("%s is %q; want %q", path, got, want)
		}
	}
}

func TestFitsPattern(t *testing.T) {
	for _, row := range []struct {
		pattern, text string
		fits          bool
	}{
		{"*", "", true},
		{"a", "ab", false},
		{"*.services", "projects.locations.services", true},
		{"*.services", "services", false},
		{"a*b*c", "a/b/c", true},
		{"a*b*c", "acb", false},
		{"ab*ba", "aba", false}, // the two ends may not share a letter
	} {
		if tree.FitsPattern(row.pattern, row.text) != row.fits {
			t.Errorf("%q against %q is not %v", row.pattern, row.text, row.fits)
		}
	}
}
