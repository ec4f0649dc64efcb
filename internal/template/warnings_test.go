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

func TestPython2IsNamed(t *testing.T) {
	requirePython(t)
	for code, old := range map[string]bool{
		"{}.iteritems()": true, "{}.has_key(1)": true, "xrange(3)": true, "basestring": true, "print 'hello'": true, "{}.keys()[0]": true,
		"import StringIO": true, "raise ValueError, 'x'": true, "import hashlib; hashlib.md5('x')": true, "x = 0755": true,
		"try: pass\nexcept ValueError, e: pass": true,
		"{}['absent']":                          false, "undefined": false, "print('a'": false, "import numpy": false,
	} {
		_, err := sharedExpander.Expand(t.Context(), sourceOf("resources: [{name: a, type: t.py}]\n-- t.py --\n"+code), testEnv)
		if err == nil || strings.Contains(err.Error(), "Python 2") != old {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestAHandlerThatReadsMessageDoesNotHideTheError(t *testing.T) {
	requirePython(t)
	const archive = `resources: [{name: a, type: t.py}]
-- t.py --
def generate_config(context):
    try:
        raise ValueError("the zones differ")
    except Exception as e:
        raise RuntimeError(%s)
`
	for argument, want := range map[string]string{
		"e.message":       "t.py:3: ValueError: the zones differ",
		"context.message": "t.py:5: AttributeError",
		"'no zone'":       "t.py:5: RuntimeError: no zone",
	} {
		_, err := sharedExpander.Expand(t.Context(), sourceOf(fmt.Sprintf(archive, argument)), testEnv)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", argument, err, want)
		}
	}
}
