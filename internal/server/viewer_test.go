package server_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

// private begins every sensitive value of these tests.
const private = "private-"

func addSecretVersion(t *testing.T, g *gatewaytest.Gateway, text string) {
	secrets := "/secretmanager.googleapis.com/v1/projects/" + g.Project + "/secrets"
	post := func(url, body string) int {
		answer := httptest.NewRecorder()
		g.Sandbox.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, url, strings.NewReader(body)))
		return answer.Code
	}
	post(secrets+"?secretId=dsn", `{"replication": {"automatic": {}}}`) // it may exist
	if status := post(secrets+"/dsn:addVersion", fmt.Sprintf(`{"payload": {"data": %q}}`, base64.StdEncoding.EncodeToString([]byte(text)))); status != http.StatusOK {
		t.Fatalf("adding a version: status %d", status)
	}
}

// secretive has a secret whole and inside text, literal passwords, and copies of both under plain names.
func secretive(password string) string {
	return strings.ReplaceAll(`
resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      containers:
      - image: nginx
        args: ["--dsn=$(secret.dsn)"]
        env: [{name: DSN, value: $(secret.dsn)}, {name: SMTP_PASSWORD, value: PASSWORD}, {name: MODE, value: in-the-open}]
- name: copy
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    labels: {first: "$(ref.web.template.containers[0].env[0].value)", second: "$(ref.web.template.containers[0].env[1].value)"}
- name: mine
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: https://run.googleapis.com/$discovery/rest?version=v2
    options: {inputMappings: [{fieldName: X-Api-Key, location: HEADER, value: '"PASSWORD-header"'}]}
outputs:
- {name: mail, value: "$(ref.web.template.containers[0].env[1].value)"}
- {name: dsn, value: "$(ref.web.template.containers[0].env[0].value)"}
`, " PASSWORD}", " "+password+"}")
}

func TestAViewerSeesNoSensitiveValueOnAnyRoute(t *testing.T) {
	g := withRoles(t, app.Options{})
	source := func(password string) *template.Source {
		return &template.Source{Config: strings.ReplaceAll(secretive(password), "PASSWORD-header", password+"-header")}
	}
	addSecretVersion(t, g, private+"dsn-1")
	g.Deploy("shop", source(private+"applied").Config)
	addSecretVersion(t, g, private+"dsn-2")
	g.Sandbox.Inject(sandbox.Fault{MethodID: "topics.patch", Status: 400, Body: `{"error": {"message": "no ` + private + `dsn-2 or ` + private + `failed"}}`})
	if op := g.Apply("shop", model.Request{Source: source(private + "failed")}); len(op.Errors) != 1 {
		t.Fatalf("want the topic's update to fail, got %v", op.Errors)
	}
	g.Sandbox.ClearFaults()
	viewEverything(t, g)
	if op := g.Apply("shop", model.Request{Source: source(private + "previewed"), Preview: true}); len(op.Errors) > 0 {
		t.Fatal(op.Errors)
	}
	viewEverything(t, g)
}

// viewEverything reads every route that a viewer may, with every name that fits it.
func viewEverything(t *testing.T, g *gatewaytest.Gateway) {
	names := map[string][]string{"deployments": {"shop"}, "resources": {"web", "copy", "mine"}, "services": {"web"}}
	names["plans"] = strings.Split(g.OK("GET", "deployments/shop/plans", nil).Text("plans[*].id"), ",")
	for _, kind := range []string{"manifests", "operations"} {
		names[kind] = strings.Split(g.OK("GET", "deployments/shop/"+kind, nil).Text(kind+"[*].name"), ",")
	}
	parameter := regexp.MustCompile(`(\w+)/(\{\w+\})`)
	var read func(path string) (answered int)
	read = func(path string) (answered int) {
		if first := parameter.FindStringSubmatch(path); first != nil {
			fitting := names[first[1]]
			if fitting == nil {
				fitting = []string{"mine", "run-v2"}
			}
			for _, name := range fitting {
				answered += read(strings.Replace(path, first[2], name, 1))
			}
			return answered
		}
		reply := g.As(t, viewer).Call("GET", path, nil)
		if at := strings.Index(string(reply.Body), private); at >= 0 {
			t.Errorf("GET %s shows %.120s", path, reply.Body[max(0, at-80):])
		}
		if reply.Status == http.StatusOK {
			return 1
		}
		return 0
	}
	answered := 0
	for _, route := range everyRoute(t) {
		path := strings.NewReplacer("{project}", g.Project, "{collection}", "services").Replace(route[1])
		if strings.Contains(route[1], "{collection}") {
			path += at
		}
		if route[0] == http.MethodGet {
			answered += read(path)
		}
	}
	if answered < 40 {
		t.Errorf("only %d reads were answered", answered)
	}
}

func TestASecretStaysHiddenWhereverItsAPIReturnsIt(t *testing.T) {
	g := withRoles(t, app.Options{})
	for _, version := range []string{"old", "new"} {
		addSecretVersion(t, g, private+version)
		g.Deploy("shop", secretive(private+"password"))
	}
	g.Wait(g.OK("DELETE", "deployments/shop?deletePolicy=ABANDON", nil).Text("name"))
	for _, path := range []string{
		"run-v2/services/web" + at,
		"run-v2/services" + at,
		"run-v1/namespaces.services/web" + at,
		"run-v2/projects.locations.services.revisions" + at + "&parent=projects/" + g.Project + "/locations/us-central1/services/web",
		"pubsub-v1/projects.topics/copy",
	} {
		g.As(t, editor).OK("GET", "providers/"+path, nil).Want(http.StatusOK, private+"new", private+"password")
		if body := g.As(t, viewer).OK("GET", "providers/"+path, nil).Want(http.StatusOK, "(redacted)").Body; strings.Contains(string(body), private) {
			t.Errorf("GET %s shows a viewer %s", path, body)
		}
	}
	g.As(t, viewer).OK("GET", "providers/run-v2/services/web"+at, nil).
		Has("properties.template.containers[0].env[*].value", "(redacted),(redacted),in-the-open")
}

func TestAViewerSeesNoPasswordThatNoDeploymentSent(t *testing.T) {
	g := withRoles(t, app.Options{UniformOnly: true})
	g.OK("POST", "providers/run-v2/services"+at, `{"name": "web", "properties": {"template": {"containers": [
		{"image": "nginx", "args": ["--login=me:`+private+`word"], "env": [{"name": "API_KEY", "value": "`+private+`word"}]}]}}}`)
	g.As(t, viewer).OK("GET", "providers/run-v2/services/web"+at, nil).
		Has("properties.template.containers[0].env[0].value", "(redacted)").
		Has("properties.template.containers[0].args[0]", "--login=me:(redacted)")
}

func TestViewersFilterCannotProbeAValue(t *testing.T) {
	g := withRoles(t, app.Options{})
	const list = "providers/compute-v1/instances?filter="
	for _, plain := range []string{"name=web", `labels.team = "shop" AND status != RUNNING`, "(name eq web.*) (labels.env:prod)"} {
		g.As(t, viewer).OK("GET", list+url.QueryEscape(plain), nil)
	}
	for _, probe := range []string{"hunter", "metadata.items.value eq h.*", "name=web AND description:h", "name=web hunter"} {
		g.As(t, viewer).Call("GET", list+url.QueryEscape(probe), nil).Want(403, "may be sensitive")
		g.As(t, editor).OK("GET", list+url.QueryEscape(probe), nil)
	}
}
