package template

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document/documenttest"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

const withOutputs = `
-- t.jinja --
resources: [{name: key, type: x}]
outputs: [{name: colour, value: blue}, {name: file, value: $(ref.key.data.base64Decode())}]`

func TestFunctionsTakeATemplatesOutputs(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: i, type: t.jinja}
- {name: user, type: x, properties: {now: $(ref.i.colour.base64Encode()), later: $(ref.i.file.load().email)}}`+withOutputs))
	documenttest.WantYAML(t, manifest.Resources[1].Properties, `{now: Ymx1ZQ==, later: $(ref.key.data.base64Decode().load().email)}`)
}

func TestAnOutputMayNameAWholeInstance(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources: [{name: i, type: t.jinja}]
outputs: [{name: all, value: $(ref.i)}, {name: resource, value: $(ref.key)}]`+withOutputs))
	documenttest.WantYAML(t, manifest.Layout.Outputs[0].FinalValue, `{colour: blue, file: $(ref.key.data.base64Decode())}`)
	documenttest.WantYAML(t, manifest.Layout.Outputs[1].FinalValue, `$(ref.key)`)
}

func FuzzExpandingKeepsReferences(f *testing.F) {
	for _, seed := range []string{
		"$(ref.a.b)", "$(ref.a)", "$(ref.)", "$(ref.a.b", "x$(ref.a.b[0] )y$(ref.c.d)", "$(ref.a.f(x))", "$(ref.$(ref.a.b).c)", `$(ref.a.b["c.d"])`, "$(ref.é.%)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := reference.Find(text); err != nil || strings.Contains(text, scopeMark) {
			return
		}
		config, _ := json.Marshal(map[string]any{"resources": []Resource{{Name: "a", Type: "x", Properties: map[string]any{"v": text}}}})
		manifest, err := sharedExpander.Expand(t.Context(), Source{Config: string(config)}, testEnv)
		if err == nil && manifest.Resources[0].Properties["v"] != string([]rune(text)) {
			t.Errorf("expanding changed %q to %q", text, manifest.Resources[0].Properties["v"])
		}
	})
}
