package template

import (
	"fmt"
	"strings"
	"testing"
)

// drawsOf expands a config under a seed, and gives each resource's property v.
func drawsOf(t *testing.T, seed, archive string) (values map[string]string, drew bool) {
	t.Helper()
	requirePython(t)
	env := testEnv
	env.Key = func(s Stream) string { return seed + string(s) }
	manifest, err := sharedExpander.Expand(t.Context(), sourceOf(archive), env)
	if err != nil {
		t.Fatal(err)
	}
	values = map[string]string{}
	for _, r := range manifest.Resources {
		values[r.Name] = fmt.Sprint(r.Properties["v"])
	}
	return values, len(manifest.Streams) > 0
}

func drawing(top, expression string) string {
	return `
-- t.py --
import os, random, secrets, uuid
` + top + `
def generate_config(context):
    return {"resources": [{"name": context.env["name"], "type": "x", "properties": {"v": str(` + expression + `)}}]}
`
}

func TestEverySourceOfRandomnessFollowsTheKey(t *testing.T) {
	templates := []string{
		"\n-- t.jinja --\nresources: [{name: {{ name }}, type: x, properties: {v: {{ range(99999) | random }}-{{ range(99999) | random }} } }]",
		"\n-- t.jinja --\n{% import 'lib.jinja' as lib %}resources: [{name: {{ name }}, type: x, properties: {v: {{ lib.v }} } }]\n" +
			"-- lib.jinja --\n{% set v = range(99999) | random ~ range(99999) | random %}",
		drawing("rng = random.Random()", "rng.random()"),
		drawing("SUFFIX = random.getrandbits(64)", "SUFFIX"),
		drawing("from random import sample", "sample(range(999), 9)"),
	}
	for _, expression := range []string{
		"random.randint(0, 10**30)", "random.gauss(0, 1)", "random.SystemRandom().random()", "random.seed() or random.random()",
		"secrets.token_hex()", "secrets.randbelow(10**30)", "os.urandom(16)", "uuid.uuid1()", "uuid.uuid4()",
	} {
		templates = append(templates, drawing("", expression))
	}
	for _, files := range templates {
		file := strings.Fields(files)[1]
		alone := fmt.Sprintf("resources: [{name: a, type: %s}]", file) + files
		second := fmt.Sprintf("resources: [{name: new, type: %s}, {name: a, type: %[1]s}]", file) + files
		first, drew := drawsOf(t, "one", alone)
		same, _ := drawsOf(t, "one", second)
		other, _ := drawsOf(t, "two", alone)
		if !drew || first["a"] != same["a"] || first["a"] == other["a"] {
			t.Errorf("%s\ndrew %v: %v, then %v after another instance, and %v under another seed", files, drew, first, same, other)
		}
	}
}

func TestAKeyAlwaysGivesTheSameValues(t *testing.T) {
	values, _ := drawsOf(t, "one", "resources: [{name: a, type: t.py}]"+drawing("", "(uuid.uuid4().hex, random.choice('abcdefgh'), random.random())"))
	if want := "('5b42a9baac3f4f2486cb83d1ffc50a73', 'f', 0.4173820435257287)"; values["a"] != want {
		t.Errorf("got %s; stored deployments rely on %s", values["a"], want)
	}
}

func TestInstancesDrawApart(t *testing.T) {
	files := drawing("", "uuid.uuid4()") + "-- outer.jinja --\nresources: [{name: inner, type: t.py}]"
	config := "resources: [{name: a, type: t.py}, {name: b, type: t.py}, {name: c, type: outer.jinja, metadata: {draw: %d}}]"
	before, _ := drawsOf(t, "one", fmt.Sprintf(config, 1)+files)
	after, _ := drawsOf(t, "one", fmt.Sprintf(config, 2)+files)
	if before["a"] == before["b"] || before["a"] != after["a"] || before["inner"] == after["inner"] {
		t.Errorf("got %v, and %v with another metadata.draw", before, after)
	}
}

func TestATemplatesOwnSeedGivesPythonsValues(t *testing.T) {
	const config = "resources: [{name: a, type: t.py}]"
	for _, files := range []string{
		drawing("", "random.seed(42) or random.random()"), drawing("", "random.Random(42).random()"), drawing("random.seed(42)", "random.random()"),
	} {
		if values, drew := drawsOf(t, "one", config+files); drew || values["a"] != "0.6394267984578837" {
			t.Errorf("%s\ndrew %v: %v", files, drew, values)
		}
	}
	after := "resources: [{name: fixed, type: t.py}, {name: a, type: t.py}]" +
		drawing("", "random.seed(42) if context.env['name'] == 'fixed' else random.random()")
	if values, drew := drawsOf(t, "one", after); !drew {
		t.Errorf("one instance's seed made the next one's value guessable: %v", values)
	}
}
