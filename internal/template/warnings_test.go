package template

import (
	"fmt"
	"strings"
	"testing"
)

// wantWarning expects one warning that has the text, or none if that is empty.
func wantWarning(t *testing.T, archive, want string) {
	t.Helper()
	warnings := expand(t, sourceOf(archive)).Warnings
	if want == "" && warnings != nil || want != "" && (len(warnings) != 1 || !strings.Contains(warnings.Error(), want)) {
		t.Errorf("%s\nhas the warnings %q, want %q", archive, warnings, want)
	}
}

func TestAPropertyThatIsNeverReadWarns(t *testing.T) {
	const config = "resources: [{name: i, type: t.jinja, properties: {%s: true}}]\n-- t.jinja --\nresources: [{name: a, type: x, properties: %s}]"
	const reads = "{on: {{ properties.protect | default(false) }} }"
	for _, row := range []struct{ key, template, want string }{
		{"protcet", reads, `c.yaml:1: t.jinja never reads the property "protcet"; did you mean "protect"?`},
		{"prot", reads, `"prot"`},
		{"protcet", reads + "}]\n-- t.jinja.schema --\nproperties: {protect: {default: false}}\n#", `"protcet"`},
		{"protect", reads, ""},
		{"passed", "{{ properties }}", ""},
		{"disk1", "{on: {{ properties['disk' ~ 1] | default(false) }} }", ""},
		{"unused", "{ {% if false %}{{ properties.unused }}{% endif %} }", ""},
	} {
		wantWarning(t, fmt.Sprintf(config, row.key, row.template), row.want)
	}
}

func TestAnUndefinedValueThatEmptiesAFieldWarns(t *testing.T) {
	const config = "resources: [{name: i, type: t.jinja, properties: {protect: true}}]\n-- t.jinja --\n" +
		"# {{ properties.protect }}\nresources:\n- name: a\n  type: x\n  properties:\n    "
	for field, want := range map[string]string{
		"guard: {{ properties.protcet }}":                 `t.jinja:6: "protcet" is undefined, which leaves guard with no value; did you mean "protect"?`,
		"labels: {team: {{ team }} }":                     `"team" is undefined, which leaves team`,
		"tags:\n    - {{ env['zone'] }}":                  `t.jinja:7: "zone" is undefined, which leaves an item of tags`,
		"guard: {{ properties.absent | default(false) }}": "",
		"guard:": "",
		"guard: {{ 'yes' if properties.absent }}":          "",
		"name: web{{ properties.suffix }}":                 "",
		"guard: {{ spare }}\n" + optionalSchema:            `"spare" is undefined`,
		"guard: {{ properties.spare }}\n" + optionalSchema: "",
	} {
		wantWarning(t, config+field, want)
	}
}

const optionalSchema = "-- t.jinja.schema --\nproperties: {spare: {type: string}}"

func TestTextThatLooksLikeAReferenceWarns(t *testing.T) {
	for text, want := range map[string]string{
		"$(secrets.db)":                   "$(secrets.db) is sent as plain text; did you mean $(secret.…)?",
		"user:$(Secret.db)@host":          "$(secret.…)",
		"$(secret:db)":                    "$(secret.…)",
		"${secret.db}":                    "$(secret.…)",
		"$( ref.a.name )":                 "$(ref.…)",
		"$(outputs.net.name)":             "$(out.…)",
		"$(secret.$(ref.a.name))":         "no space or reference",
		"$(secret.db) $(ref.a.b )":        "",
		"$(out.net.name)":                 "",
		"$(date) $(run.sh) $(setup.sh)":   "",
		"return: ${secret.payload.data}.": "",
	} {
		wantWarning(t, fmt.Sprintf("resources: [{name: a, type: x, properties: {v: %q}}]", text), want)
	}
}
