package policy_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestMistakesAreNamedWithTheirLines(t *testing.T) {
	const onServices, onGrants = "rules:\n- name: r\n  match: " + services + "\n", "rules:\n- name: r\n  match: grant\n"
	const waiver = onGrants + "  require: 'true'\nwaivers:\n- "
	for text, message := range map[string]string{
		onServices + "  require: resource.template.containers.all(c, c.imag == '')": "rules.yaml:4: rules[0].require: undefined field 'imag'",
		onServices + "  require: has(old.tempate)":                                  ":4: rules[0].require: undefined field 'tempate'",
		onServices + "  require: resource.?tempate.hasValue()":                      "undefined field 'tempate'",
		onServices + "  require: resource.description > 3":                          "no matching overload",
		onServices + "  require: resource.description":                              "true or false, not string",
		onServices + "  require: grant.role == ''":                                  "undeclared reference to 'grant'",
		onServices + "  require: name.matches('(')":                                 "invalid matches argument",
		onGrants + "  require: grant.members == ''":                                 "undefined field 'members'",
		onGrants + "  require: grant.role ==":                                       ":4: rules[0].require: Syntax error",
		onGrants + "  require: !has(old.x)":                                         "rules.yaml:4",
		onGrants:                                                                    ":2: rules[0].require: is missing",
		onGrants + "  requires: 'true'":                                             `:4: rules[0].requires: unknown field; did you mean "require"`,
		onGrants + "  require: 'true'\n  enforce: Deny":                             ":5: rules[0].enforce: must be deny or warn",
		onGrants + "  require: 'true'\n  projects: []":                              "must list some projects",
		onGrants + "  require: 'true'\n  projects: [Shop]":                          "not a project id",
		onGrants + "  require: 'true'\n  require: 'false'":                          `:5: the key "require" is already at `,
		"rules: [{name: r, match: 'run-v2:servces', require: 'true'}]":              `did you mean "services"`,
		"rules:\n": "neither rules nor waivers",
		waiver + "{rule: s, resource: a, until: 2027-06-30, reason: x}":   `:6: waivers[0].rule: no rule is named "s"`,
		waiver + "{rule: r, resource: a, until: 30/06/2027, reason: x}":   "must be a date",
		waiver + "{rule: r, resource: '[', until: 2027-06-30, reason: x}": "full name",
		waiver + "{rule: r, resource: a, until: 2027-06-30}":              "reason: is missing",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q gave %v, want %q", text, err, message)
		}
	}
}

func TestOnlyNoFolderMeansNoRules(t *testing.T) {
	want(t, must(policy.Load(t.Context(), "", nil)), write(t, services, `{}`))
	_, err := policy.Load(t.Context(), t.TempDir(), catalog())
	testenv.WantError(t, err, "has no .yaml")
	_, err = policy.Load(t.Context(), t.TempDir()+"/absent", catalog())
	testenv.WantError(t, err, "no such file")
}
