package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	viewer   = "the-viewer-of-test-project"
	planner  = "the-planner-of-test-project"
	editor   = "the-editor-of-test-project"
	outsider = "the-editor-of-other-project"
	auditor  = "the-viewer-of-every-project"

	at      = "?location=us-central1"
	service = `{"name": "web", "properties": {"template": {"containers": [{"image": "nginx"}]}}}`
	config  = `resources: [{name: topic, type: "gcp-types/pubsub-v1:projects.topics"}]`
)

func withRoles(t *testing.T, opts app.Options) *gatewaytest.Gateway {
	t.Parallel()
	opts.AccessFile = filepath.Join(t.TempDir(), "access.yaml")
	err := os.WriteFile(opts.AccessFile, []byte(`
tokens:
- {name: viewer, token: `+viewer+`}
- {name: planner, token: `+planner+`}
- {name: editor, token: `+editor+`}
- {name: outsider, token: `+outsider+`}
- {name: auditor, token: `+auditor+`}
grants:
- {role: viewer, projects: [test-project], members: ["token:viewer"]}
- {role: planner, projects: [test-project], members: ["token:planner"]}
- {role: editor, projects: [test-project], members: ["token:editor"]}
- {role: editor, projects: [other-project], members: ["token:outsider"]}
- {role: viewer, projects: ["*"], members: ["token:auditor"]}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return gatewaytest.Start(t, gatewaytest.Options{App: opts})
}

// everyRoute walks the router itself, so that a new route cannot go untested.
func everyRoute(t *testing.T) (routes [][2]string) {
	gateway, err := app.Open(t.Context(), app.Options{
		Sandbox: gatewaytest.NewSandbox(t, sandbox.Options{}), State: filepath.Join(t.TempDir(), "state.db"), InProcess: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer gateway.Close(t.Context())
	err = chi.Walk(gateway.Handler.(chi.Routes), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		routes = append(routes, [2]string{method, pattern})
		return nil
	})
	if err != nil || len(routes) < 80 {
		t.Fatalf("the walk found %d routes, and %v", len(routes), err)
	}
	return routes
}

// admitted says which tokens a route must let through. It states the rule afresh, and reads no route's Role.
func admitted(method, pattern string) []string {
	editorsOnly := regexp.MustCompile(`:poll$|:export$|:discover$|/importable$`)
	switch {
	case pattern == "/metrics":
		return []string{auditor}
	case !strings.Contains(pattern, "{project}"):
		return []string{viewer, planner, editor, outsider, auditor}
	case method == http.MethodGet && !editorsOnly.MatchString(pattern):
		return []string{viewer, planner, editor, auditor}
	case regexp.MustCompile(`:plan$|:planDelete$|/plans$|/plans/\{plan\}$`).MatchString(pattern):
		return []string{planner, editor}
	}
	return []string{editor}
}

func TestEveryRouteChecksItsCaller(t *testing.T) {
	g := withRoles(t, app.Options{})
	fill := strings.NewReplacer("{project}", g.Project, "{provider}", "run-v2", "{collection}", "services")
	parameter := regexp.MustCompile(`\{\w+\}`)
	for _, route := range everyRoute(t) {
		method, pattern := route[0], route[1]
		path := parameter.ReplaceAllString(fill.Replace(pattern), "thing")
		refusals := map[string]int{"": 401, "a-token-that-nobody-has": 401, viewer: 403, planner: 403, editor: 403, outsider: 403, auditor: 403}
		for _, token := range admitted(method, pattern) {
			refusals[token] = 0
		}
		for token, refusal := range refusals {
			if pattern == "/health" {
				refusal = 0
			}
			g.Sandbox.ResetCalls()
			switch reply := g.As(t, token).Call(method, path, nil); {
			case refusal == 0 && (reply.Status == 401 || reply.Status == 403 || reply.Status == 500):
				t.Errorf("%s %s with %q: %d %s", method, path, token, reply.Status, reply.Body)
			case refusal != 0 && (reply.Status != refusal || len(g.Sandbox.Calls()) > 0):
				t.Errorf("%s %s with %q: %d after %d calls, want %d after none", method, path, token, reply.Status, len(g.Sandbox.Calls()), refusal)
			}
		}
	}
}

func TestCallersSeeOnlyTheirProjects(t *testing.T) {
	g := withRoles(t, app.Options{})
	op := g.As(t, editor).Deploy("shop", config)
	g.As(t, viewer).OK("GET", "/v1/projects", nil).Has("projects[*]", g.Project)
	g.As(t, viewer).OK("GET", "deployments/shop:drift", nil).Want(200, `"changes":[]`)
	other := g.As(t, outsider)
	other.Project = "other-project"
	other.OK("GET", "/v1/projects", nil).Want(200, `"projects":[]`)
	other.OK("GET", "/v1/whoami", nil).Has("name", "token:outsider")
	other.Call("GET", "deployments/shop", nil).Want(404)
	other.Call("GET", "operations/"+op.Name, nil).Want(404)
}

func TestAnEditorReachesOnlyTheirProjects(t *testing.T) {
	g := withRoles(t, app.Options{})
	g.OK("POST", "providers/run-v2/services"+at, service)
	g.Sandbox.ResetCalls()
	other := g.As(t, outsider)
	other.Project = "other-project"

	const foreign = "?parent=projects/test-project/locations/us-central1"
	for _, call := range [][3]string{
		{"GET", "providers/run-v2/services" + foreign},
		{"GET", "providers/run-v2/services/web" + foreign},
		{"GET", "providers/run-v2/services/web:getIamPolicy" + foreign},
		{"DELETE", "providers/run-v2/services/web" + foreign},
		{"DELETE", "providers/run-v2/services/web" + foreign + "&dryRun=true"},
		{"POST", "providers/run-v2/services/web:modifyIamPolicy" + foreign, `{"add": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}`},
		{"POST", "providers/pubsub-v1/topics?parent=projects/test-project", `{"name": "t"}`},
		{"GET", "providers/cloudresourcemanager-v3/folders/123"},
	} {
		other.Call(call[0], call[1], call[2]).Want(403)
	}
	op := other.Apply("stray", model.Request{Source: &template.Source{
		Config: `resources: [{name: topic, type: "gcp-types/pubsub-v1:projects.topics", properties: {name: projects/test-project/topics/t}}]`,
	}})
	if !strings.Contains(op.Errors.Error(), "not an editor") {
		t.Errorf("a config that names another project ended with %q", op.Errors)
	}
	if calls := g.Sandbox.Calls(); len(calls) > 0 {
		t.Errorf("calls were made all the same: %+v", calls)
	}

	location := g.Call("DELETE", "providers/run-v2/services/web"+at+"&wait=false", nil).Want(202).Header.Get("Location")
	other.Call("GET", strings.Replace(location, g.Project, other.Project, 1), nil).Want(403)
}

func TestAProviderCannotTurnAReadIntoAWrite(t *testing.T) {
	g := withRoles(t, app.Options{})
	g.OK("POST", "providers/run-v2/services"+at, service)
	g.As(t, editor).OK("POST", "/deploymentmanager/v2beta/projects/test-project/global/typeProviders", `{
		"name": "odd", "descriptorUrl": "https://run.googleapis.com/$discovery/rest?version=v2",
		"collectionOverrides": [{"collection": "projects.locations.services", "methodMap": {"get": "run.projects.locations.services.delete"}}]}`)
	for _, token := range []string{viewer, g.Token} {
		g.As(t, token).Call("GET", "providers/odd/services/web"+at, nil).Want(403)
	}
	g.OK("GET", "providers/run-v2/services/web"+at, nil)
}

func TestAnOpenSandboxRefusesOtherSites(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{Open: true, App: app.Options{UniformOnly: true}})
	const services = "providers/run-v2/services" + at
	g.Call("POST", services, service, "Origin", "https://site.example").Want(403)
	g.Call("POST", services, service, "Sec-Fetch-Site", "same-site").Want(403)
	g.Call("GET", services, nil, "Host", "site.example:8080").Want(403, "GATEWAY_TOKEN")
	if calls := g.Sandbox.Calls(); len(calls) > 0 {
		t.Errorf("calls were made all the same: %+v", calls)
	}
	for _, host := range []string{"localhost:8080", "[::1]:8080", "gateway", "gateway.localhost"} {
		g.OK("GET", services, nil, "Host", host)
	}
	g.OK("GET", "/health", nil, "Host", "site.example")
	reply := g.OK("POST", services, service, "Origin", g.URL, "Sec-Fetch-Site", "same-origin")
	if allowed := reply.Header.Get("Access-Control-Allow-Origin"); allowed != "" {
		t.Errorf("other origins may read answers: %s", allowed)
	}
}

func TestRealCredentialsNeedAToken(t *testing.T) {
	if _, err := app.Open(t.Context(), app.Options{UniformOnly: true}); err == nil || !strings.Contains(err.Error(), "needs a token") {
		t.Errorf("Open gave %v", err)
	}
}
