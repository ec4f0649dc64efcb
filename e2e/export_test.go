package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const exportSecret = "s3cret-value"

// exportConfig is what the exports in testdata were made from. Its provider transforms a secret.
var exportConfig = importText(`resources:
- name: queues
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: https://pubsub.googleapis.com/$discovery/rest?version=v1
    options:
      virtualProperties: "{type: object, properties: {hint: {type: string}}}"
      inputMappings: [{fieldName: labels.hint, location: BODY, methodMatch: ^create$, value: '.resource.properties.hint[:3]'}]
- {name: orders, type: "PROJECT/queues:projects.topics", properties: {hint: $(secret.db)}}
- name: announce
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.orders.name), messages: [{data: aGk=}]}
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template: {containers: [{image: gcr.io/shop/web:1, env: [{name: DB, value: $(secret.db)}]}]}
- name: ours
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: PROJECT, role: roles/browser, member: "user:dev@example.com"}
- name: theirs
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: PROJECT, role: roles/viewer, member: "user:auditor@example.com"}
`)

func newExportWorld(t *testing.T) importWorld {
	w := newImportWorld(t)
	const secrets = "secretmanager.googleapis.com/v1/projects/PROJECT/secrets"
	w.google("POST", secrets+"?secretId=db", `{"replication": {"automatic": {}}}`)
	w.google("POST", secrets+"/db:addVersion", `{"payload": {"data": "czNjcmV0LXZhbHVl"}}`)
	w.grant("roles/viewer", "user:auditor@example.com")
	w.Deploy("shop", exportConfig)
	return w
}

// carriesOn checks that a gateway has the shop as the one that made it had.
func (w importWorld) carriesOn() {
	w.Helper()
	w.Sandbox.ResetCalls()
	w.plans("shop", &template.Source{Config: exportConfig})
	w.OK("GET", "deployments/shop:drift", nil).Has("changes[*].resource", "")
	w.wrote()

	w.google("POST", "secretmanager.googleapis.com/v1/projects/PROJECT/secrets/db:addVersion", `{"payload": {"data": "czNjLXJvdGF0ZWQ="}}`)
	plan := w.OK("POST", "deployments/shop:plan", model.Request{}).Has("changes[*].resource", "web")
	if bytes.Contains(plan.Body, []byte(exportSecret)) {
		w.Errorf("the plan shows the old secret: %s", plan.Body)
	}

	w.Destroy("shop")
	if left := strings.Join(w.Sandbox.Resources(), " "); strings.Contains(left, "orders") || strings.Contains(left, "web") {
		w.Errorf("left: %s", left)
	}
	if policy := w.projectPolicy(); strings.Contains(policy, "dev@") || !strings.Contains(policy, "auditor@") {
		w.Errorf("only the grant that the deployment made must go: %s", policy)
	}
}

func TestExportMovesADeploymentToAnotherStore(t *testing.T) {
	for name, state := range map[string]func(testing.TB) string{"SQLite": func(testing.TB) string { return "" }, "PostgreSQL": testenv.Postgres} {
		t.Run(name, func(t *testing.T) {
			w := newExportWorld(t)
			w.Deploy("shop", exportConfig+"# again\n")
			file := filepath.Join(t.TempDir(), "shop.json")
			if err := os.WriteFile(file, []byte("an older export"), 0o644); err != nil {
				t.Fatal(err)
			}
			w.run(0, "export", "shop", "--file", file)
			text, err := os.ReadFile(file)
			if info, _ := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || bytes.Contains(text, []byte(exportSecret)) {
				t.Fatalf("the file must be private and hold no secret: %v, %v\n%s", err, info, text)
			}

			there := w.gateway(app.Options{State: state(t)})
			there.run(0, "import", "--file", file, "--dry-run")
			there.Call("GET", "deployments/shop", nil).Want(http.StatusNotFound)
			there.run(0, "import", "--file", file)
			out, _ := there.run(0, "import", "--file", file)
			w.says(out, "imported before")
			there.OK("GET", "deployments/shop/manifests", nil).Has("manifests[*].name", w.OK("GET", "deployments/shop/manifests", nil).Text("manifests[*].name"))
			_, errs := w.run(1, "import", "--file", file)
			w.says(errs, "never overwrites")
			there.carriesOn()
		})
	}
}

func TestExportOfEachReleasedFormatIsRead(t *testing.T) {
	for _, export := range []string{"export-v1.json", "export-v2.json"} {
		t.Run(export, func(t *testing.T) {
			w := newExportWorld(t).gateway(app.Options{})
			w.run(0, "import", "--file", filepath.Join("testdata", export))
			// The file was made against another sandbox, so this one's service has another UID and must first be taken over.
			w.OK("GET", "deployments/shop:drift", nil).Has("changes[*].resource", "web")
			w.Sandbox.ResetCalls()
			file := tempFile(t, "shop.yaml", exportConfig)
			w.run(0, "apply", file, "-d", "shop", "--yes", "--create-policy=ACQUIRE", "--target=web")
			w.wrote()
			w.carriesOn()
		})
	}
}

func TestExportThatIsDamagedChangesNothing(t *testing.T) {
	w := newExportWorld(t)
	good, _ := w.run(0, "export", "shop", "--file", "-")
	w = w.gateway(app.Options{})
	for text, cause := range map[string]string{
		"":                     "not a file from gateway export",
		good[:len(good)/2]:     "cut off",
		"resources: []":        "not a file from gateway export",
		`{"version": 4}`:       "not a file from gateway export",
		"[1]":                  "not a file from gateway export",
		"\x1f\x8b\x08\x00\xff": "not UTF-8",
		strings.Replace(good, `"version": 2`, `"version": 3`, 1):   "upgrade the gateway",
		strings.Replace(good, "web:1", "web:2", 1):                 "checksum",
		strings.Replace(good, `"name": "shop"`, `"name": "ab"`, 1): "checksum",
		exportEdited(t, good, `"kind": "action"`, `"kind": "new"`): "damaged",
		exportEdited(t, good, `"exists": true`, `"exists": "yes"`): "damaged",
	} {
		w.Call("POST", "deployments/shop:restore", text).Want(http.StatusBadRequest, cause)
	}
	w.Call("POST", "deployments/other:restore", good).Want(http.StatusBadRequest, "under another name")
	w.Call("POST", "deployments/shop:restore", good, "Content-Encoding", "gzip").Want(http.StatusBadRequest, "cannot be read")
	w.OK("GET", "deployments", nil).Has("deployments[*].name", "")
	w.OK("POST", "deployments/shop:restore", "\ufeff"+strings.ReplaceAll(good, "\n", "\r\n"))
}

// exportEdited replaces texts in an export, and gives it the checksum that it then needs.
func exportEdited(t *testing.T, export string, pairs ...string) string {
	t.Helper()
	edited := strings.NewReplacer(pairs...).Replace(export)
	var file map[string]any
	if err := document.DecodeJSON([]byte(edited), &file); err != nil || edited == export {
		t.Fatalf("the edit %q does not apply: %v", pairs, err)
	}
	summed, _ := json.Marshal([]any{file["project"], file["name"], file["content"]})
	file["checksum"] = fmt.Sprintf("sha256:%x", sha256.Sum256(summed))
	text, _ := json.Marshal(file)
	return string(text)
}

func TestExportGivesAnEditorNoMoreThanTheyHave(t *testing.T) {
	w := newExportWorld(t)
	const editor, viewer = "editor-token-0123456789", "viewer-token-0123456789"
	access := filepath.Join(t.TempDir(), "access.yaml")
	if err := os.WriteFile(access, []byte(importText(`tokens: [{name: editor, token: `+editor+`}, {name: viewer, token: `+viewer+`}]
grants:
- {role: editor, projects: [PROJECT], members: ["token:editor"]}
- {role: viewer, projects: [PROJECT], members: ["token:viewer"]}`)), 0o600); err != nil {
		t.Fatal(err)
	}
	exported := func(name, resource string) string {
		w.Deploy(name, importText("resources:\n"+resource))
		text, _ := w.run(0, "export", name, "--file", "-")
		return text
	}
	shop, _ := w.run(0, "export", "shop", "--file", "-")
	abroad := exported("abroad", "- {name: t, type: pubsub.v1.topic, properties: {name: projects/other-project/topics/far}}")
	poke := exported("poke", `- {name: t, action: "gcp-types/pubsub-v1:pubsub.projects.topics.delete", metadata: {runtimePolicy: [DELETE]}, properties: {topic: projects/other-project/topics/far}}`)
	mine := exported("mine", importTopic("near"))

	admin := w.gateway(app.Options{AccessFile: access})
	admin.Deploy("victim", "resources:\n"+importTopic("taken"))
	as := admin.As(t, editor)
	as.Call("POST", "deployments/abroad:restore", abroad).Want(http.StatusBadRequest, "not an editor")
	as.Call("POST", "deployments/poke:restore", poke).Want(http.StatusBadRequest, "not an editor")
	as.Call("POST", "deployments/mine:adopt", model.Adoption{Type: "pubsub.v1.topic", ID: "projects/other-project/topics/far"}).Want(http.StatusForbidden)
	for _, edit := range []struct {
		cause string
		pairs []string
	}{
		{"belongs to deployment victim", []string{"near", "taken"}},
		{"belongs to deployment victim", []string{`"id": "near"`, `"id": "taken"`}},
		{"its properties name", []string{"near", "taken", `"collection": "topics"`, `"collection": "other"`}},
		{"only an admin", []string{`"exists": true`, `"intent": {"action": "CREATE"}`}},
	} {
		as.Call("POST", "deployments/mine:restore", exportEdited(t, mine, edit.pairs...)).Want(http.StatusBadRequest, edit.cause)
	}
	admin.OK("GET", "deployments", nil).Has("deployments[*].name", "victim")

	// A manifest that says more than the records is not applied again unseen.
	as.OK("POST", "deployments/mine:restore", exportEdited(t, mine, `"type": "pubsub.v1.topic",`+"\n                \"properties\": {",
		`"type": "pubsub.v1.topic", "properties": {"name": "projects/other-project/topics/far",`)).Want(http.StatusOK, "does not count as applied")
	admin.Call("POST", "deployments/mine:apply", model.Request{Policy: model.Policy{FixDrift: true}}).Want(http.StatusBadRequest)

	for _, call := range []string{"GET importable", "GET deployments/victim:export", "POST deployments/x:import", "POST deployments/x:adopt", "POST deployments/shop:restore"} {
		method, path, _ := strings.Cut(call, " ")
		admin.As(t, viewer).Call(method, path, nil).Want(http.StatusForbidden)
	}
	as.OK("POST", "deployments/shop:restore", shop).Has("warnings", "")
	admin.carriesOn()
}
