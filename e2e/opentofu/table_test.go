package opentofu_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

// subject is one resource, as each tool declares it. In every text, $project and $number stand for its project.
type subject struct {
	Type       string // the gateway's
	Properties string // YAML
	Resource   string // OpenTofu's type
	Arguments  string // OpenTofu's JSON syntax, written as YAML
	// Needs is what exists beforehand: requests to the sandbox, each "METHOD HOST/PATH BODY".
	Needs []string
	Edits []edit
}

// edit changes a subject's texts.
type edit struct {
	Name string
	// Both applies to both texts, where the tools spell the edit alike.
	Both, Properties, Arguments replacement
	// Differs is set where the tools are meant to disagree.
	Differs *difference
}

// replacement is an old text and a new one. With an empty old text, the new one is added as a line.
type replacement []string

func (r replacement) apply(t *testing.T, text string) string {
	t.Helper()
	switch {
	case r == nil:
		return text
	case r[0] == "":
		return text + r[1] + "\n"
	case !strings.Contains(text, r[0]):
		t.Fatalf("%q is not in\n%s", r[0], text)
	}
	return strings.ReplaceAll(text, r[0], r[1])
}

type difference struct{ Tofu, Gateway, Why string }

// trial is one edit of one subject. It has a project to itself, which tells its calls from the others'.
type trial struct {
	subject
	edit
	project string
}

func readTrials(t *testing.T) []trial {
	files, err := filepath.Glob("testdata/edits/*.yaml")
	check(t, err)
	var trials []trial
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		var subjects []subject
		if err := decoder.Decode(&subjects); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, s := range subjects {
			for _, e := range s.Edits {
				trials = append(trials, trial{s, e, fmt.Sprintf("trial-%03d", len(trials))})
			}
		}
	}
	return trials
}

func (r trial) String() string { return strings.TrimPrefix(r.Resource, "google_") + "/" + r.Name }

func (r trial) expand(text string) string {
	return strings.NewReplacer("$project", r.project, "$number", sandbox.ProjectNumber(r.project)).Replace(text)
}

// stage says whether a declaration has the edit in it.
type stage int

const (
	before stage = iota
	after
)

func (r trial) properties(t *testing.T, when stage) map[string]any {
	return r.declaration(t, when, r.subject.Properties, r.edit.Properties)
}

func (r trial) arguments(t *testing.T, when stage) map[string]any {
	return r.declaration(t, when, r.subject.Arguments, r.edit.Arguments)
}

func (r trial) declaration(t *testing.T, when stage, text string, own replacement) map[string]any {
	t.Helper()
	if when == after {
		text = own.apply(t, r.Both.apply(t, text))
	}
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(r.expand(text)), &fields); err != nil {
		t.Fatalf("%s: %v", r, err)
	}
	return fields
}

// prepare makes what the subject needs.
func (r trial) prepare(t *testing.T, box *sandbox.Sandbox) {
	t.Helper()
	for _, need := range r.Needs {
		parts := strings.SplitN(r.expand(need), " ", 3)
		answer := httptest.NewRecorder()
		box.ServeHTTP(answer, httptest.NewRequest(parts[0], "/"+parts[1], strings.NewReader(parts[2])))
		if answer.Code != http.StatusOK {
			t.Fatalf("%s: %s: %s", r, need, answer.Body)
		}
	}
}
