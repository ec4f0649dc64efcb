package template

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document/documenttest"
)

func TestSlipsAreWhatMayHaveLostSomething(t *testing.T) {
	const a, b = "- {name: a, type: t}\n", "- {name: b, type: t}\n"
	const user = "resources: [{name: i, type: t.jinja}]\n-- t.jinja --\n"
	for source, want := range map[string]string{
		"resources:\n" + a + "resources:\n" + b:                                   `c.yaml:3: the key "resources" is already at c.yaml:1, and the value there is lost`,
		"resources:\n- name: a\n  type: t\n  name: b\n  type: t\n":                `c.yaml:4: the key "name" is already at c.yaml:2, and`,
		`{"resources": [{"name": "a", "type": "t"}],` + "\n" + `"resources": []}`: `c.yaml:2: the key "resources" is already at c.yaml:1`,
		"resources:\n": "c.yaml:1: resources has no value",
		user + "resources:\n" + a + "resources:\n" + b: `t.jinja:3: the key "resources" is already at t.jinja:1`,
		user + "resources:\n":                          "t.jinja:1: resources has no value",
	} {
		manifest := expand(t, sourceOf(source))
		if len(manifest.Slips) != 1 || !strings.HasPrefix(manifest.Slips.Error(), want) || !strings.Contains(manifest.Warnings.Error(), want) {
			t.Errorf("%q has the slips %q and the warnings %q, want %q", source, manifest.Slips, manifest.Warnings, want)
		}
	}
	for source, warnings := range map[string]int{
		"resources: []\n":                                            0,
		"resources:\nresources:\n" + a:                               1,
		"resources:\n" + a + "resources:\n" + a:                      1,
		"resources:\n- &a {name: a, type: t}\n- {<<: *a, name: b}\n": 0,
	} {
		if manifest := expand(t, sourceOf(source)); manifest.Slips != nil || len(manifest.Warnings) != warnings {
			t.Errorf("%q has the slips %q and the warnings %q", source, manifest.Slips, manifest.Warnings)
		}
	}
}

func TestResourcesInheritTheMetadataOfTheirInstances(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: plain, type: t}
- {name: outer, type: outer.jinja, metadata: {deletePolicy: PREVENT, protect: true, dependsOn: [plain]}}
-- outer.jinja --
resources:
- {name: near, type: t, metadata: {deletePolicy: DELETE}}
- {name: inner, type: inner.jinja, metadata: {deletePolicy: ABANDON}}
-- inner.jinja --
resources: [{name: far, type: t}]
`))
	inherited := map[string]any{}
	for _, r := range manifest.Resources {
		inherited[r.Name] = r.Inherited
	}
	documenttest.WantYAML(t, inherited, `{plain: null, near: {deletePolicy: PREVENT, protect: true}, far: {deletePolicy: ABANDON, protect: true}}`)
	documenttest.WantYAML(t, manifest.Expanded(), `resources: [{name: plain, type: t}, {name: near, type: t, metadata: {deletePolicy: DELETE}}, {name: far, type: t}]`)
}
