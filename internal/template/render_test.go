package template

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
)

// evaluate runs Python statements as a template, and returns what they leave in the variable "result".
func evaluate(ctx context.Context, e *Expander, statements string) (any, error) {
	template := "import os, sys\n" + statements + `
def generate_config(context):
    return {"resources": [], "outputs": [{"name": "result", "value": globals().get("result")}]}`
	manifest, err := e.Expand(ctx, sourceOf("resources: [{name: a, type: t.py}]\n-- t.py --\n"+template), testEnv)
	if err != nil {
		return nil, err
	}
	return manifest.Layout.Resources[0].Outputs[0].FinalValue, nil
}

func renderJinja(ctx context.Context, e *Expander, text string) error {
	_, err := e.Expand(ctx, sourceOf("resources: [{name: a, type: t.jinja}]\n-- t.jinja --\nresources: [] # "+text), testEnv)
	return err
}

func TestExpansionsShareNoState(t *testing.T) {
	requirePython(t)
	var seen []any
	for range 2 {
		result, err := evaluate(t.Context(), sharedExpander, `
import random
assert not hasattr(sys, "left"), "an earlier expansion shows"
sys.left = result = random.getrandbits(128)`)
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, result)
	}
	if seen[0] == seen[1] {
		t.Error("two expansions drew the same random number")
	}
}

func TestAWorkerThatDiesIsTheTemplatesMistake(t *testing.T) {
	requirePython(t)
	if _, err := evaluate(t.Context(), sharedExpander, "os._exit(3)"); !strings.HasPrefix(fmt.Sprint(err), "t.py: Python ended") {
		t.Errorf("got %v", err)
	}
}

func TestWithoutSeccomp(t *testing.T) {
	requirePython(t)
	limits := python.DefaultLimits()
	limits.Filter = nil
	e := &Expander{pool: python.NewPool(limits)}
	defer e.Close()
	if err := renderJinja(t.Context(), e, "{{ env.name | upper }}"); err != nil {
		t.Error(err)
	}
	if err := renderJinja(t.Context(), e, "{{ cycler.__init__.__globals__ }}"); !strings.Contains(fmt.Sprint(err), "is unsafe") {
		t.Errorf("Jinja is not sandboxed: %v", err)
	}
	if _, err := evaluate(t.Context(), e, ""); !strings.Contains(fmt.Sprint(err), "--trust-templates") {
		t.Errorf("untrusted Python: got %v", err)
	}
	_, err := e.Expand(t.Context(), sourceOf("resources: [{name: a, type: t.py}, {name: b, type: t.jinja}]\n-- t.py --\n-- t.jinja --\nresources: []"), testEnv)
	if problems, _ := errors.AsType[document.Problems](err); len(problems) != 1 || !strings.Contains(problems.Error(), "--trust-templates") {
		t.Errorf("Jinja after untrusted Python: got %v", err)
	}
	e.trustTemplates = true
	if result, err := evaluate(t.Context(), e, "result = 'ran'"); result != "ran" {
		t.Errorf("trusted Python: got %v, %v", result, err)
	}
}

func TestOnlyTemplatesNeedPython(t *testing.T) {
	program := filepath.Join(t.TempDir(), "python3")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho '{\"missing\": [\"Jinja2\"]}'"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GATEWAY_PYTHON", program)
	e := NewExpander(Options{KeepWarm: true})
	defer e.Close()
	if _, err := e.Expand(t.Context(), Source{Config: "resources: [{name: a, type: x}]"}, testEnv); err != nil {
		t.Error(err)
	}
	if got := fmt.Sprint(renderJinja(t.Context(), e, "")); !strings.Contains(got, program+" lacks Jinja2") || !strings.Contains(got, "pip install jinja2 pyyaml six") {
		t.Errorf("got %s", got)
	}
}
