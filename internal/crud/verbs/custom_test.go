package verbs_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// custom declares a resource of a provider that a caller defined.
func (w *world) custom(body map[string]any, collection, name, properties string) crud.Resource {
	w.t.Helper()
	def, err := definition.Parse(body)
	w.ok(err)
	def.Name = "custom"
	p, err := w.catalog.Compile(w.t.Context(), project, def)
	w.ok(err)
	typ, err := p.Type(w.t.Context(), collection)
	w.ok(err)
	return crud.Resource{Type: typ, Project: project, Deployment: "dep", Name: name, Properties: object(properties)}
}

func TestThreadsTemplatesProviders(t *testing.T) {
	testenv.Require(t, "python3")
	for _, file := range []string{"cloudrun.jinja", "cloudrun-local.jinja"} {
		t.Run(file, func(t *testing.T) {
			source := template.Source{
				Config:  "{imports: [{path: t.jinja}], resources: [{name: t, type: t.jinja}]}",
				Imports: []template.Import{{Name: "t.jinja", Content: string(must(os.ReadFile(filepath.Join(testenv.Shared(t, "templates"), file))))}},
			}
			expander := template.NewExpander(template.Options{})
			defer expander.Close()
			manifest := must(expander.Expand(t.Context(), source, template.Env{Project: project, Deployment: "dep"}))

			w := newWorld(t, sandbox.Options{RequireToken: true})
			r := w.custom(manifest.Resources[0].Properties, "projects.locations.services", "web", `{spec: {containers: [{image: app:1}], timeoutSeconds: 10}}`)
			equal(t, "warnings", len(r.Type.Warnings()), 1)
			declared := must(r.Declare(t.Context()))
			equal(t, "identity", declared.Identity.Key(), must(w.resource(runV2, "web", serviceV2).Declare(t.Context())).Identity.Key())
			equal(t, "desired", at(declared.Body, ""),
				`{"apiVersion":"serving.knative.dev/v1","kind":"Service","spec":{"template":{"spec":{"containers":[{"image":"app:1"}],"timeoutSeconds":10}}}}`)
			r = w.create(r)
			w.ok(w.modifyPolicy(r, grant("roles/run.invoker", "allUsers")))

			// What someone else deploys meanwhile outlasts an update of another field.
			outside := w.resource(runV2, "web", serviceV2)
			w.await(outside)(w.Stateless.Patch(t.Context(), outside, stateless.JSONPatch, []byte(`[{"op":"replace","path":"/template/containers/0/image","value":"ci:7"}]`), ""))
			r, updated := w.update(r, `{spec: {containers: [{image: app:1}], timeoutSeconds: 20}}`)
			equal(t, "timeout", at(updated.Body, "spec.template.spec.timeoutSeconds"), "20")
			equal(t, "image", at(updated.Body, "spec.template.spec.containers[0].image"), `"ci:7"`)
			w.remove(r)
		})
	}
}

func TestProviderWithNoMappings(t *testing.T) {
	w := newWorld(t, sandbox.Options{RequireToken: true})
	r := w.create(w.custom(object(`descriptorUrl: https://run.googleapis.com/$discovery/rest?version=v1`), "projects.locations.services", "web", serviceV1))
	r, updated := w.update(r, strings.Replace(serviceV1, "app:1", "app:2", 1))
	equal(t, "image", at(updated.Body, "spec.template.spec.containers[0].image"), `"app:2"`)
	w.remove(r)
}

const petDescription = `{swagger: "2.0", info: {title: Pets, version: "1"}, basePath: /api,
  definitions: {Pet: {type: object, properties: {id: {type: integer}, name: {type: string}}}},
  paths: {
    /pets: {post: {parameters: [{in: body, name: b, schema: {$ref: "#/definitions/Pet"}}], responses: {"202": {description: task}}}},
    "/pets/{petId}": {parameters: [{in: path, name: petId, type: string, required: true}],
      get: {responses: {"200": {description: pet, schema: {$ref: "#/definitions/Pet"}}}}}}}`

func TestAsyncOptions(t *testing.T) {
	answers := map[string]string{
		"/description": petDescription,
		"/api/tasks/1": `{"phase": "over", "made": "pets/7"}`,
		"/api/tasks/2": `{"phase": "over", "problem": "no room"}`,
		"/api/pets/7":  `{"id": 7, "name": "Rex"}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Key abc" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	w := newWorld(t, sandbox.Options{}, server.URL)
	r := w.custom(object(`{descriptorUrl: "`+server.URL+`/description", options: {
		inputMappings: [{fieldName: Authorization, location: HEADER, value: '"Key abc"'}],
		asyncOptions: [{methodMatch: ^post$, pollingOptions: {pollingLink: $.link, finishCondition: '$.phase == "over"',
			failCondition: $.problem, targetLink: $.made, diagnostics: [{field: $.problem, level: ERROR}]}}]}}`), "/pets", "rex", `{name: Rex}`)
	create := func(link string) (*crud.Object, error) {
		answers["/api/pets"] = `{"phase": "running", "link": "` + link + `"}`
		return w.Writer.Await(t.Context(), r, must(w.Writer.Create(t.Context(), r, crud.WriteOptions{})))
	}
	equal(t, "id", must(create(server.URL+"/api/tasks/1")).Identity.ID, "7")
	if _, err := create("/api/tasks/2"); !errors.Is(err, crud.ErrFailed) || !strings.Contains(err.Error(), "no room") {
		t.Errorf("a failed task: %v", err)
	}
	if _, err := create(server.URL + "/elsewhere"); err == nil || !strings.Contains(err.Error(), "is not below") {
		t.Errorf("a link that leaves the API: %v", err)
	}
}
