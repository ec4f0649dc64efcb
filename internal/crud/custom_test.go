package crud_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// custom declares a resource of a provider that a caller defined.
func (w *world) custom(definition map[string]any, collection, name, properties string) crud.Resource {
	w.t.Helper()
	def, err := provider.ParseDefinition(definition)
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
			declared := must(w.Declare(t.Context(), r))
			equal(t, "identity", declared.Identity.Key(), must(w.Declare(t.Context(), w.resource(runV2, "web", serviceV2))).Identity.Key())
			equal(t, "desired", at(declared.Body, ""),
				`{"apiVersion":"serving.knative.dev/v1","kind":"Service","spec":{"template":{"spec":{"containers":[{"image":"app:1"}],"timeoutSeconds":10}}}}`)
			r = w.create(r)
			w.ok(w.ModifyPolicy(t.Context(), r, grant("roles/run.invoker", "allUsers")))

			// What someone else deploys meanwhile outlasts an update of another field.
			outside := w.resource(runV2, "web", serviceV2)
			w.await(outside)(w.Patch(t.Context(), outside, crud.JSONPatch, []byte(`[{"op":"replace","path":"/template/containers/0/image","value":"ci:7"}]`), ""))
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

// objectServer keeps JSON objects by path, under Kubernetes' rules for names and resource versions.
func objectServer(t *testing.T, description []byte) *httptest.Server {
	objects, version := map[string]map[string]any{}, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, stored := r.URL.Path, objects[r.URL.Path]
		var sent map[string]any
		_ = json.NewDecoder(r.Body).Decode(&sent)
		switch user, password, _ := r.BasicAuth(); {
		case user != "admin" || password != "secret" || r.Header.Get("X-Team") != "web":
			w.WriteHeader(http.StatusUnauthorized)
		case path == "/openapi/v2":
			_, _ = w.Write(description)
		case r.Method != http.MethodPost && stored == nil:
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"kind":"Status","reason":"NotFound","code":404}`)
		case r.Method == http.MethodPut && at(sent, "metadata.resourceVersion") != at(stored, "metadata.resourceVersion"):
			w.WriteHeader(http.StatusUnprocessableEntity)
		case r.Method == http.MethodDelete:
			delete(objects, path)
			_, _ = io.WriteString(w, `{"kind":"Status","status":"Success"}`)
		case r.Method == http.MethodGet:
			_ = json.NewEncoder(w).Encode(stored)
		default:
			if r.Method == http.MethodPost {
				path += "/" + child(sent, "metadata")["name"].(string)
			}
			version++
			child(sent, "metadata")["resourceVersion"], objects[path] = strings.Repeat("1", version), sent
			_ = json.NewEncoder(w).Encode(sent)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestKubernetes(t *testing.T) {
	dir := os.Getenv("KUBERNETES_OPENAPI_DIR")
	if dir == "" {
		t.Skip("KUBERNETES_OPENAPI_DIR does not name Kubernetes' api/openapi-spec folder")
	}
	driveKubernetesService(t, must(os.ReadFile(filepath.Join(dir, "swagger.json"))))
}

func TestOpenAPIInKubernetesStyle(t *testing.T) {
	const (
		answer    = `responses: {"200": {description: it, schema: {$ref: "#/definitions/Service"}}}`
		write     = `{parameters: [{in: body, name: b, schema: {$ref: "#/definitions/Service"}}], ` + answer + `}`
		namespace = `{in: path, name: namespace, type: string, required: true}`
	)
	driveKubernetesService(t, []byte(`{swagger: "2.0", info: {title: Objects, version: "1"},
	  definitions: {Service: {type: object, properties: {apiVersion: {type: string}, kind: {type: string}, spec: {type: object},
	    metadata: {type: object, properties: {name: {type: string}, resourceVersion: {type: string, readOnly: true}}}}}},
	  paths: {
	    "/api/v1/namespaces/{namespace}/services": {parameters: [`+namespace+`], post: `+write+`, delete: {`+answer+`}},
	    "/api/v1/namespaces/{namespace}/services/{name}": {parameters: [`+namespace+`, {in: path, name: name, type: string, required: true}],
	      get: {`+answer+`}, put: `+write+`, delete: {`+answer+`}}}}`))
}

func driveKubernetesService(t *testing.T, description []byte) {
	server := objectServer(t, description)
	w := newWorld(t, sandbox.Options{}, server.URL)
	definition := object(`{descriptorUrl: "` + server.URL + `/openapi/v2", credential: {basicAuth: {user: admin, password: secret}},
		options: {inputMappings: [{fieldName: X-Team, location: HEADER, value: '"web"'}]}}`)
	for _, collection := range []string{"/api/v1/namespaces/{namespace}/services/{name}", "/api/v1/namespaces/{namespace}/services"} {
		r := w.create(w.custom(definition, collection, "web", `{apiVersion: v1, kind: Service, namespace: default, spec: {ports: [{port: 80, targetPort: 80}]}}`))
		equal(t, "name", r.Identity.String(), "namespaces/default/services/web")
		r, updated := w.update(r, `{apiVersion: v1, kind: Service, namespace: default, spec: {ports: [{port: 80, targetPort: http}]}}`)
		equal(t, "port", at(updated.Body, "spec.ports[0].targetPort"), `"http"`)
		w.remove(r)
	}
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
		return w.Await(t.Context(), r, must(w.Create(t.Context(), r, crud.WriteOptions{})))
	}
	equal(t, "id", must(create(server.URL+"/api/tasks/1")).Identity.ID, "7")
	if _, err := create("/api/tasks/2"); !errors.Is(err, crud.ErrFailed) || !strings.Contains(err.Error(), "no room") {
		t.Errorf("a failed task: %v", err)
	}
	if _, err := create(server.URL + "/elsewhere"); err == nil || !strings.Contains(err.Error(), "is not below") {
		t.Errorf("a link that leaves the API: %v", err)
	}
}
