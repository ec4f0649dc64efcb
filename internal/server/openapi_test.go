package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func description(t *testing.T, g *gatewaytest.Gateway) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData(g.OK("GET", "/openapi.json", nil).Body)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	doc := description(t, withRoles(t, app.Options{}))
	for _, route := range everyRoute(t) {
		method, pattern := route[0], route[1]
		if item := doc.Paths.Map()[pattern]; strings.HasPrefix(pattern, "/v1/") && (item == nil || item.GetOperation(method) == nil) {
			t.Errorf("%s %s is missing from its package's describe.go", method, pattern)
		}
	}
	stateless := description(t, gatewaytest.Start(t, gatewaytest.Options{App: app.Options{UniformOnly: true}}))
	for pattern := range stateless.Paths.Map() {
		if strings.Contains(pattern, "deployments") {
			t.Errorf("a gateway with no state describes %s", pattern)
		}
	}
}

func TestOpenAPIHasEveryValueOfItsEnums(t *testing.T) {
	enums := map[string][]any{}
	for _, schema := range description(t, withRoles(t, app.Options{})).Components.Schemas {
		for _, property := range schema.Value.Properties {
			enums[property.Value.Title] = property.Value.Enum
		}
	}
	files, _ := filepath.Glob(filepath.Join(testenv.Root(t), "internal/deployment/model/*.go"))
	checked := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, constant := range regexp.MustCompile(`\w+ +(\w+) += "(\w+)"`).FindAllStringSubmatch(string(source), -1) {
			if values := enums[constant[1]]; values != nil {
				checked++
				if !slices.Contains(values, any(constant[2])) {
					t.Errorf("the enum lacks %s", constant[0])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no constant was found")
	}
}

// A describedClient makes calls by their operations' ids, and holds what it sends and gets to the description.
type describedClient struct {
	*gatewaytest.Client
	t   *testing.T
	doc *openapi3.T
	// values fill in the parameters, and answered has the operations that have succeeded.
	values   map[string]string
	answered map[string]bool
}

func (d describedClient) call(id, query string, body any) gatewaytest.Reply {
	d.t.Helper()
	for pattern, item := range d.doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.OperationID == id {
				return d.send(method, pattern, operation, query, body)
			}
		}
	}
	d.t.Fatalf("no operation is called %s", id)
	return gatewaytest.Reply{}
}

func (d describedClient) send(method, path string, operation *openapi3.Operation, query string, body any) gatewaytest.Reply {
	d.t.Helper()
	id := operation.OperationID
	for name, value := range d.values {
		path = strings.ReplaceAll(path, "{"+name+"}", value)
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(pair, "="); name != "" && operation.Parameters.GetByInAndName("query", name) == nil {
			d.t.Errorf("%s: the parameter %s is not described", id, name)
		}
	}
	if body != nil {
		text, isText := body.(string)
		if !isText {
			encoded, _ := json.Marshal(body)
			text = string(encoded)
		}
		d.fits(id+"'s body", operation.RequestBody.Value.Content, []byte(text))
	}
	reply := d.Call(method, path+"?"+query, body)
	response := operation.Responses.Status(reply.Status)
	if response == nil {
		d.t.Errorf("%s answered %d: %s", id, reply.Status, reply.Body)
		return reply
	}
	d.answered[id] = true
	d.fits(id+"'s answer", response.Value.Content, reply.Body)
	return reply
}

func (d describedClient) fits(what string, content openapi3.Content, text []byte) {
	d.t.Helper()
	var value any
	err := json.Unmarshal(text, &value)
	if err == nil {
		err = content.Get("application/json").Schema.Value.VisitJSON(value)
	}
	if err != nil {
		d.t.Errorf("%s: %.300v\n%.1000s", what, err, text)
	}
}

// closeObjects makes a field that is not described a mistake.
func closeObjects(schema *openapi3.Schema) {
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
}

func withDescribedClient(t *testing.T) (describedClient, *gatewaytest.Gateway) {
	box := gatewaytest.NewSandbox(t, sandbox.Options{})
	for method, answer := range map[string]string{
		"deployments.list": `{"deployments": [{"name": "old"}]}`,
		"deployments.get":  `{"name": "old", "manifest": "manifest-1", "operation": {"status": "DONE"}}`,
		"manifests.get":    `{"name": "manifest-1", "config": {"content": "resources: []"}, "expandedConfig": "resources: []"}`,
		"resources.list":   `{}`,
	} {
		box.Inject(sandbox.Fault{MethodID: "^deploymentmanager." + method + "$", Status: http.StatusOK, Body: answer})
	}
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Sandbox: box, AccessFile: allowing(t, "approvals: 0")}})
	doc := description(t, g)
	for _, schema := range doc.Components.Schemas {
		closeObjects(schema.Value)
	}
	for _, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			closeObjects(operation.Responses.Status(http.StatusOK).Value.Content.Get("application/json").Schema.Value)
		}
	}
	values := map[string]string{"project": g.Project, "provider": "run-v2", "collection": "jobs", "verb": "run"}
	return describedClient{Client: g.Client, t: t, doc: doc, values: values, answered: map[string]bool{}}, g
}

func TestOpenAPIFitsRealAnswers(t *testing.T) {
	d, g := withDescribedClient(t)
	d.useUniformAPI()
	d.useDeployments(g.As(t, editor))

	// The reads that the story has not made need nothing but their paths.
	for pattern, item := range d.doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if !d.answered[operation.OperationID] && method == http.MethodGet {
				d.send(method, pattern, operation, "", nil)
			}
		}
	}
	d.call("planDelete", "", `{"deletePolicy": "ABANDON"}`)
	d.call("move", "", model.MoveRequest{Resources: []string{"web"}, To: "other"})
	export := d.call("export", "", nil).Body
	d.Wait(d.call("deleteDeployment", "deletePolicy=ABANDON&message=done", nil).Text("name"))
	d.call("restore", "dryRun=true", string(export))
	d.values["name"] = "old"
	d.call("import", "", "{}")

	for _, item := range d.doc.Paths.Map() {
		for _, operation := range item.Operations() {
			if !d.answered[operation.OperationID] {
				t.Errorf("no answer of %s was checked; add a call to this test", operation.OperationID)
			}
			if operation.OperationID == "getDeployment" {
				d.fits("an error", operation.Responses.Default().Value.Content, d.Call("POST", "deployments/shop:plan", applying("resources: [")).Want(400).Body)
			}
		}
	}
}

func applying(config string) model.Request {
	return model.Request{Source: &template.Source{Config: config}}
}

func (d describedClient) useUniformAPI() {
	const here = "location=us-central1"
	const job = `"properties": {"template": {"template": {"containers": [{"image": "nginx"}]}}}`
	const binding = `[{"role": "roles/run.invoker", "members": ["allUsers"]}]`
	d.values["name"] = "report"
	d.call("create", here+"&dryRun=true", `{"name": "report", `+job+`}`)
	_, token, _ := strings.Cut(d.call("create", here+"&wait=false", `{"name": "report", `+job+`}`).Header.Get("Location"), "?")
	d.call("poll", token+"&wait=true", nil)
	d.call("put", here, "{"+job+"}")
	d.call("patch", here, `{"properties": {"labels": {"team": "web"}}}`)
	d.call("get", here+"&wait=1s", nil)
	d.call("list", here+"&pageSize=1", nil)
	d.call("setIamPolicy", here, `{"policy": {"bindings": `+binding+`}}`)
	d.call("getIamPolicy", here, nil)
	d.call("modifyIamPolicy", here, `{"remove": `+binding+`}`)
	d.call("call", here, "{}")
	d.call("discover", "types=gcp-types/run-v2:projects.locations.jobs", nil)
	d.call("adopt", "", model.Adoption{Type: "gcp-types/run-v2:projects.locations.jobs", ID: "report", Location: "us-central1"})
	d.call("delete", here+"&allowMissing=true", nil)
	d.call("searchTypes", "query=topic&pageSize=3", nil)
	d.call("searchTypesWithoutProject", "query=topic", nil)
}

// useDeployments leaves the deployment shop with two manifests, drift, a saved plan and a pending preview.
func (d describedClient) useDeployments(colleague *gatewaytest.Client) {
	version := func(image string) model.Request {
		return applying(fmt.Sprintf(`resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: %s}]}}
  metadata: {unheardOf: true}
outputs: [{name: url, value: $(ref.web.uri)}]`, image))
	}
	apply := func(request model.Request) {
		op := d.Wait(d.call("apply", "", request).Text("name"))
		d.values["operation"] = op.Name
		d.values["manifest"] = op.Manifest
		d.call("getOperation", "wait=1s&steps=true", nil)
		d.call("getDeployment", "", nil)
		d.call("listDeployedResources", "", nil)
	}
	d.values["name"] = "shop"
	d.call("plan", "", version("app:1"))
	for _, image := range []string{"app:missing", "app:1", "app:2"} {
		apply(version(image))
	}
	d.call("getManifest", "expanded=true", nil)
	d.OK("PATCH", "providers/run-v2/services/web"+at, `{"template": {"containers": [{"image": "drifted"}]}}`)
	d.call("checkDrift", "", nil)
	d.call("getOwner", "fullName=projects/test-project/locations/us-central1/services/web", nil)
	d.call("searchOwners", "query=web", nil)

	d.values["plan"] = d.call("savePlan", "", model.PlanRequest{Destroy: true}).Text("id")
	d.call("discardPlan", "", nil)
	d.values["plan"] = colleague.OK("POST", "deployments/shop/plans", version("app:3")).Text("id")
	d.call("approvePlan", "", nil)
	for _, id := range []string{"getPlan", "listPlans", "listOpenPlans", "getLastDrift", "getRollbackTarget"} {
		d.call(id, "", nil)
	}
	previewed := version("app:3")
	previewed.Preview = true
	apply(previewed)
	d.call("getPreview", "", nil)
	d.call("cancelPreview", "", "{}")

	d.values["name"] = "slow"
	op := d.call("apply", "", applying("resources: [{name: events, type: pubsub.v1.topic, metadata: {waitUntil: .resource.self.labels}}]"))
	d.call("stop", "", "{}")
	d.Wait(op.Text("name"))
	d.values["name"] = "shop"
}
