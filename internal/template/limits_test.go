package template

import (
	"fmt"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	requirePython(t)
	python := func(result string) Source {
		return sourceOf("resources: [{name: a, type: t.py}]\n-- t.py --\ndef generate_config(context):\n    return " + result)
	}
	doubling := "resources:\n- {name: t0, type: t.jinja, properties: {v: x}}\n"
	for i := range 60 {
		doubling += fmt.Sprintf("- {name: t%d, type: t.jinja, properties: {v: [$(ref.t%d.v), $(ref.t%[2]d.v)]}}\n", i+1, i)
	}
	for want, source := range map[string]Source{
		"larger than the limit of 10 MB":     {Config: strings.Repeat("#", MaxSourceSize+1)},
		"more resources than the limit":      python(`{"resources": [0] * 50001}`),
		"nested deeper than the limit of 32": python(`{"resources": [{"name": "a", "type": "t.py"}]}`),
		"larger than the limit of 32 MB":     python(`"#" * (33 << 20)`),
		"only the first 100":                 python(`{"resources": [{"name": str(i)} for i in range(500)]}`),
		"the key resources is missing":       {Config: "resource: []"},
		"larger than the limit of 64 MB":     sourceOf(doubling + "-- t.jinja --\n{resources: [], outputs: [{name: v, value: {{ properties.v }} }]}"),
		"limit of 1000000 dependencies": sourceOf(`
resources: [{name: a, type: t.py}, {name: b, type: t.py, metadata: {dependsOn: [a]}}]
-- t.py --
def generate_config(context):
    return {"resources": [{"name": context.env["name"] + str(i), "type": "x"} for i in range(1001)]}`),
	} {
		if _, err := sharedExpander.Expand(t.Context(), source, testEnv); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %.300v", want, err)
		}
	}
}

// manyInstances makes a chain of template instances, each of which uses the output of the one before.
func manyInstances(count int) Source {
	var config strings.Builder
	config.WriteString("resources:\n- {name: t0, type: t.jinja}\n")
	for i := 1; i < count; i++ {
		fmt.Fprintf(&config, "- {name: t%d, type: t.jinja, properties: {after: $(ref.t%d.name)}}\n", i, i-1)
	}
	return sourceOf(config.String() + `
-- t.jinja --
resources: [{name: {{ env.name }}, type: x, properties: {after: {{ properties.after }} }}]
outputs: [{name: name, value: $(ref.{{ env.name }}.name)}]
-- t.jinja.schema --
properties: {after: {type: string, default: nothing}}`)
}

func TestDeploymentManagersQuotaOfResourcesFits(t *testing.T) {
	resources := expand(t, sourceOf(`
resources: [{name: a, type: t.jinja}]
-- t.jinja --
resources:
{% for i in range(10001) %}
- {name: r{{ i }}, type: x, properties: {after: $(ref.r{{ i - 1 }}.name)}}
{% endfor %}`)).Resources
	if len(resources) != 10001 || resources[10000].Properties["after"] != "$(ref.r9999.name)" {
		t.Errorf("got %d resources, the last being %+v", len(resources), resources[len(resources)-1])
	}
}

func BenchmarkManyInstances(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		source := manyInstances(count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				expand(b, source)
			}
		})
	}
}
