package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// Each folder in testdata/formats is a state as one released format kept it. It is never edited.
const (
	formatState   = "state.sql"
	formatCloud   = "sandbox.jsonl" // what existed at the time
	formatAnswers = "answers.json"  // what the API said of it, by path
)

const (
	formatViewer = "the-viewer-of-test-project"
	formatAccess = `{tokens: [{name: viewer, token: ` + formatViewer + `}], grants: [{role: viewer, projects: [test-project], members: ["token:viewer"]}]}`
)

var formatDeployments = []string{"shop", "previewed", "failed", "unfinished"}

func TestEachReleasedFormatOpensWhole(t *testing.T) {
	t.Parallel()
	migrations, err := os.ReadDir(filepath.Join(testenv.Root(t), "internal", "store", "migrations"))
	mustSucceed(t, err)
	for i := range migrations {
		t.Run(fmt.Sprint("format ", i+1), func(t *testing.T) {
			read := func(name string) []byte {
				data, err := os.ReadFile(filepath.Join("testdata", "formats", fmt.Sprint(i+1), name))
				if err != nil {
					t.Fatalf("%v; TestWriteFormatFixture makes it for a new format", err)
				}
				return data
			}
			state, cloud := filepath.Join(t.TempDir(), "state.db"), filepath.Join(t.TempDir(), "cloud")
			runSQL(t, state, string(read(formatState)))
			runSQL(t, state, "DELETE FROM settings WHERE name = 'cloud'") // it was written through --upstream
			mustSucceed(t, os.WriteFile(cloud, read(formatCloud), 0o600))
			access := tempFile(t, "access.yaml", formatAccess)
			g := gatewaytest.Start(t, gatewaytest.Options{Sandbox: sandbox.Options{StateFile: cloud}, App: app.Options{State: state, AccessFile: access}})
			const web, secret = "providers/run-v2/services/web?location=us-central1", "properties.template.containers[0].env[0].value"
			g.OK(http.MethodGet, web, nil).Has(secret, "example")
			g.As(t, formatViewer).OK(http.MethodGet, web, nil).Has(secret, "(redacted)")

			var answers map[string]any
			mustSucceed(t, json.Unmarshal(read(formatAnswers), &answers))
			for path, then := range answers {
				var now any
				mustSucceed(t, json.Unmarshal(g.OK(http.MethodGet, path, nil).Body, &now))
				if diff := cmp.Diff(then, withoutNewFields(then, now)); diff != "" {
					t.Errorf("GET %s (-then +now):\n%s", path, diff)
				}
			}
			carryOnFromFormat(t, g, i+1)
		})
	}
}

// withoutNewFields lets the API gain fields, and a type gain verbs.
func withoutNewFields(then, now any) any {
	switch now := now.(type) {
	case map[string]any:
		old, _ := then.(map[string]any)
		if verbs, ok := now["verbs"].([]any); ok {
			had, _ := old["verbs"].([]any)
			now["verbs"] = slices.DeleteFunc(verbs, func(verb any) bool { return !slices.Contains(had, verb) })
		}
		for key, value := range now {
			if now[key] = withoutNewFields(old[key], value); old[key] == nil && value != nil {
				delete(now, key)
			}
		}
	case []any:
		old, _ := then.([]any)
		for i := range min(len(old), len(now)) {
			now[i] = withoutNewFields(old[i], now[i])
		}
	}
	return now
}

func carryOnFromFormat(t *testing.T, g *gatewaytest.Gateway, format int) {
	wantSuccess(t, g.Wait(g.OK(http.MethodGet, "deployments/unfinished", nil).Text("operation.name")))
	if writes := g.Writes(); !slices.Equal(writes, []string{"run.projects.locations.services.setIamPolicy"}) {
		t.Errorf("only the invoker was left to do, but the writes were %v", writes)
	}
	wantSuccess(t, g.Apply("previewed", model.Request{}))
	g.OK(http.MethodGet, "providers/run-v2/services/next?location=us-central1", nil).Has("properties.template.containers[0].image", "app:2")
	g.Deploy("failed", "resources:"+restoreService("broken", "app:2"))
	for _, name := range formatDeployments {
		current := model.Request{Manifest: g.OK(http.MethodGet, "deployments/"+name, nil).Text("manifest")}
		g.OK(http.MethodPost, "deployments/"+name+":plan", current).Has("changes", "[]").Has("drift", "")
	}

	if format >= 2 {
		carryOnWithEstate(t, g)
	}

	g.Sandbox.ResetCalls()
	for _, name := range formatDeployments {
		g.Destroy(name)
	}
	policy := callDirectly(t, g.Sandbox, http.MethodPost, "cloudresourcemanager.googleapis.com/v1/projects/test-project:getIamPolicy", "")
	if text := fmt.Sprint(policy); strings.Contains(text, "logWriter") || !strings.Contains(text, "user:first@example.com") {
		t.Errorf("the policy should keep only the grant that was there first: %s", text)
	}
	if left := strings.Join(g.Sandbox.Resources(), " "); left != "//secretmanager.googleapis.com/projects/test-project/secrets/db //storage.googleapis.com/b/theirs" {
		t.Errorf("only what was never owned should be left, got %s", left)
	}
	if !slices.Contains(g.Writes(), "pubsub.projects.topics.publish") {
		t.Error("the action that waited for the delete did not run")
	}
}

const formatConsumer = `resources: [{name: reader, type: "gcp-types/pubsub-v1:projects.subscriptions", properties: {topic: $(out.producer.feed)}}]`

func formatProducer(t *testing.T) string {
	return string(readFile(t, filepath.Join("testdata", "formats", "producer.yaml")))
}

// carryOnWithEstate uses what format 2 added: saved plans, outputs in use, protection and generated secrets.
func carryOnWithEstate(t *testing.T, g *gatewaytest.Gateway) {
	g.OK(http.MethodGet, "deployments/consumer/plans", nil).Has("plans[*].message", "Nothing new")
	g.OK(http.MethodPost, "deployments/producer:plan", requestOf(formatProducer(t))).Has("changes", "[]")
	g.Call(http.MethodDelete, "providers/pubsub-v1/projects.topics/feed", nil).Want(http.StatusBadRequest, model.CodeProtected)
	g.Deploy("producer", strings.Replace(formatProducer(t), "PREVENT", "DELETE", 1))
	g.Call(http.MethodPost, "deployments/producer:planDelete", `{}`).Want(http.StatusBadRequest, "consumer")
	g.Destroy("consumer")
	g.Destroy("producer")
}
