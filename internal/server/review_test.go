package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	dmRoot       = "/deploymentmanager/v2beta/projects/" + gatewaytest.Project + "/global/"
	webPath      = "providers/run-v2/services/web"
	runDiscovery = "https://run.googleapis.com/$discovery/rest?version=v2"
)

// team is a gateway whose project takes some approvals. Its own client is an admin.
type team struct {
	*gatewaytest.Gateway
	t                   *testing.T
	ann, bob, cat, robo *gatewaytest.Client
}

func newTeam(t *testing.T, approvals int, opts app.Options) team {
	t.Parallel()
	opts.AccessFile = filepath.Join(t.TempDir(), "access.yaml")
	err := os.WriteFile(opts.AccessFile, fmt.Appendf(nil, `
tokens:
- {name: ann, token: the-token-of-ann}
- {name: bob, token: the-token-of-bob}
- {name: cat, token: the-token-of-cat}
- {name: robo, token: the-token-of-robo}
grants:
- {role: editor, projects: ["*"], members: ["token:ann", "token:bob", "token:cat"]}
- {role: planner, projects: [test-project], members: ["token:robo"]}
projects:
  test-project: {approvals: %d}
`, approvals), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, gatewaytest.Options{App: opts})
	as := func(name string) *gatewaytest.Client { return g.As(t, "the-token-of-"+name) }
	return team{Gateway: g, t: t, ann: as("ann"), bob: as("bob"), cat: as("cat"), robo: as("robo")}
}

func declaring(resources ...string) model.Request {
	return model.Request{Source: &template.Source{ConfigName: "config.yaml", Config: "resources:\n" + strings.Join(resources, "\n") + "\n"}}
}

func webRunning(image string) string {
	return `- {name: web, type: "gcp-types/run-v2:projects.locations.services", properties: {location: us-central1, template: {containers: [{image: ` + image + `}]}}}`
}

func save(c *gatewaytest.Client, request any) string {
	return c.OK("POST", "deployments/shop/plans", request).Text("id")
}

func applyPlan(c *gatewaytest.Client, id string) gatewaytest.Reply {
	return c.Call("POST", "deployments/shop:apply", model.Request{Plan: id})
}

func approve(c *gatewaytest.Client, id string) gatewaytest.Reply {
	return c.Call("POST", "deployments/shop/plans/"+id+":approve", nil)
}

func (w team) succeeds(reply gatewaytest.Reply) *model.Operation {
	w.t.Helper()
	op := w.Wait(reply.Want(200).Text("name"))
	if len(op.Errors) > 0 {
		w.t.Fatal(op.Errors)
	}
	return op
}

func (w team) deploy(resources ...string) *model.Operation {
	w.t.Helper()
	defer w.Sandbox.ResetCalls()
	return w.succeeds(w.Call("POST", "deployments/shop:apply", declaring(resources...)))
}

func (w team) runs(image string) {
	w.t.Helper()
	w.OK("GET", webPath+at, nil).Has("properties.template.containers[0].image", image)
}

func (w team) wroteNothing() {
	w.t.Helper()
	if writes := w.Writes(); len(writes) > 0 {
		w.t.Fatalf("wrote %v", writes)
	}
}

func TestEachSavedPlanRunsItsOwnConfigOnce(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	first := save(w.robo, declaring(webRunning("one")))
	second := save(w.robo, declaring(webRunning("two")))
	w.Call("GET", "deployments/shop", nil).Want(404)
	w.wroteNothing()

	w.succeeds(applyPlan(w.ann, first))
	w.runs("one")
	applyPlan(w.ann, second).Want(412, model.CodeStalePlan, "has changed since")
	applyPlan(w.ann, first).Want(412, model.CodeStalePlan, "runs once")
	applyPlan(w.ann, "plan-unknown").Want(404, "gateway plans shop")
	w.robo.OK("GET", "deployments/shop/plans", nil).Has("plans[*].state", "OUT_OF_DATE,USED")

	third := save(w.robo, declaring(webRunning("three")))
	w.ann.Call("POST", "deployments/shop:apply", model.Request{Plan: third, Policy: model.Policy{FixDrift: true}}).Want(400, "exactly as it was saved")
	w.OK("PATCH", webPath+at, `{"template": {"containers": [{"image": "hotfix"}]}}`)
	if op := w.Wait(applyPlan(w.ann, third).Text("name")); len(op.Errors) == 0 || op.Errors[0].Code != model.CodeStalePlan {
		t.Errorf("got %v", op.Errors)
	}
	w.runs("hotfix")
}

func TestAPlanHoldsACreateToTheValuesThatItShowed(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	offer := func(image string) { w.Deploy("base", "resources: []\noutputs: [{name: image, value: "+image+"}]") }
	offer("reviewed")
	id := save(w.robo, declaring(webRunning("$(out.base.image)")))
	offer("swapped")
	if op := w.Wait(applyPlan(w.ann, id).Text("name")); len(op.Errors) != 1 || op.Errors[0].Code != model.CodeStalePlan {
		t.Errorf("got %v", op.Errors)
	}
	w.wroteNothing()
}

func TestRollbacksAndDestroysAreSavedToo(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	first := w.deploy(webRunning("one")).Manifest
	w.deploy(webRunning("two"))
	back := w.robo.OK("POST", "deployments/shop/plans", model.Request{Manifest: first}).Has("kind", "ROLLBACK")
	w.succeeds(applyPlan(w.ann, back.Text("id")))
	w.runs("one")

	end := w.robo.OK("POST", "deployments/shop/plans", `{"destroy": true}`).Has("kind", "DESTROY").Has("changes[*].action", "DELETE")
	w.runs("one")
	w.succeeds(applyPlan(w.ann, end.Text("id")))
	w.Call("GET", webPath+at, nil).Want(404)
	w.OK("GET", "deployments/shop/plans", nil).Has("plans[*].id", "")
}

func TestAPlanExpires(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	request := model.PlanRequest{Request: declaring(webRunning("one")), ExpiresIn: "1ns"}
	id := save(w.robo, request)
	applyPlan(w.ann, id).Want(412, model.CodePlanExpired, "save a new one")
	approve(w.ann, id).Want(412, model.CodePlanExpired)
	w.Call("GET", "deployments/shop", nil).Want(404)
	request.ExpiresIn = "721h"
	w.robo.Call("POST", "deployments/shop/plans", request).Want(400, "at most 720h")
}

func TestAPreviewIsOneMoreSavedPlan(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	w.deploy(webRunning("one"))
	earlier := save(w.ann, declaring(webRunning("two")))
	previewed := declaring(webRunning("previewed"))
	previewed.Preview = true
	preview := w.bob.Apply("shop", previewed).Provenance.Plan
	later := save(w.robo, declaring(webRunning("three")))
	w.OK("GET", "deployments/shop/plans", nil).Has("plans[*].id", later+","+preview+","+earlier).Has("plans[*].state", "READY,READY,READY")

	w.robo.Call("DELETE", "deployments/shop/plans/"+earlier, nil).Want(403)
	w.robo.OK("DELETE", "deployments/shop/plans/"+later, nil)
	w.ann.Call("DELETE", "deployments/shop/plans/"+preview, nil).Want(400, "cancel the preview")
	w.succeeds(applyPlan(w.ann, preview))
	w.runs("previewed")
}

func TestOnlyOtherEditorsApproveAndEachCountsOnce(t *testing.T) {
	w := newTeam(t, 2, app.Options{})
	request := declaring(webRunning("one"))
	request.Note = model.Note{Message: "Open the shop", Commit: "abc123", Link: "https://ci.example.com/1"}
	id := save(w.ann, request)
	other := save(w.ann, declaring(webRunning("two")))
	approve(w.ann, id).Want(403, "ask another editor")
	approve(w.robo, id).Want(403, "needs the role editor")
	approve(w.bob, id).Want(200)
	approve(w.bob, id).Has("state", "NEEDS_APPROVAL")
	applyPlan(w.ann, id).Want(403, model.CodeApprovalRequired, "1 of the 2")
	approve(w.cat, id).Has("state", "READY")
	applyPlan(w.ann, other).Want(403, "0 of the 2")
	applyPlan(w.robo, id).Want(403, "needs the role editor")
	w.wroteNothing()

	op := w.succeeds(applyPlan(w.bob, id))
	for _, path := range []string{"operations/" + op.Name, "deployments/shop/manifests/" + op.Manifest} {
		w.robo.OK("GET", path, nil).Has("provenance.author", "token:ann").Has("provenance.message", "Open the shop").Has("provenance.commit", "abc123").
			Has("provenance.plan", id).Has("provenance.approvals[*].by", "token:bob,token:cat").Has("provenance.exempt", "")
	}
	if !w.deploy(webRunning("three")).Provenance.Exempt {
		t.Error("an admin's change is not marked as exempt")
	}
}

func TestNoDoorGetsRoundAnApproval(t *testing.T) {
	w := newTeam(t, 1, app.Options{})
	first := w.deploy(webRunning("one")).Manifest
	w.deploy(webRunning("two"))
	w.OK("POST", dmRoot+"typeProviders", map[string]any{"name": "mine", "descriptorUrl": runDiscovery})
	target := map[string]any{"config": map[string]any{"content": declaring(webRunning("three")).Source.Config}}
	const patch = `{"template": {"containers": [{"image": "three"}]}}`
	for _, door := range []struct {
		method, path string
		body         any
	}{
		{"POST", "deployments/shop:apply", declaring(webRunning("three"))},
		{"POST", "deployments/shop:apply", model.Request{Manifest: first}},
		{"POST", "deployments/shop:apply", `{"fixDrift": true}`},
		{"POST", "deployments/shop:apply", `{"description": "mine"}`},
		{"POST", "deployments/new:apply", model.Request{Source: &template.Source{Config: config}}},
		{"DELETE", "deployments/shop", nil},
		{"DELETE", "deployments/shop?deletePolicy=ABANDON", nil},
		{"PATCH", dmRoot + "deployments/shop", map[string]any{"target": target}},
		{"POST", dmRoot + "deployments", map[string]any{"name": "new", "target": map[string]any{"config": map[string]any{"content": config}}}},
		{"DELETE", dmRoot + "deployments/shop", nil},
		{"POST", dmRoot + "typeProviders", map[string]any{"name": "more", "descriptorUrl": runDiscovery}},
		{"PATCH", dmRoot + "typeProviders/mine", map[string]any{"description": "changed"}},
		{"DELETE", dmRoot + "typeProviders/mine", nil},
		{"POST", "deployments/shop:move", `{"resources": ["web"], "to": "new"}`},
		{"POST", "deployments/new:import", nil},
		{"POST", "deployments/new:adopt", `{"type": "gcp-types/pubsub-v1:projects.topics", "id": "topic"}`},
		{"POST", "deployments/new:restore", nil},
		{"POST", "providers/run-v2/services" + at, service},
		{"PUT", webPath + at, service},
		{"PATCH", webPath + at, patch},
		{"DELETE", webPath + at, nil},
		{"POST", webPath + ":setIamPolicy" + at, `{"policy": {}}`},
		{"POST", webPath + ":modifyIamPolicy" + at, `{"add": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}`},
		{"POST", "providers/run-v2/jobs/job:run" + at, nil},
		{"DELETE", "providers/run-v1/namespaces.services/web" + at, nil},
		{"PATCH", "providers/mine/services/web" + at, patch},
		{"PATCH", "/v1/projects/other-project/providers/run-v2/services/web?parent=projects/test-project/locations/us-central1", patch},
	} {
		if reply := w.ann.Call(door.method, door.path, door.body); reply.Status != 403 || !strings.Contains(string(reply.Body), model.CodeApprovalRequired) {
			t.Errorf("%s %s: %d %s", door.method, door.path, reply.Status, reply.Body)
		}
	}
	w.ann.Call("DELETE", "/v1/projects/123456/providers/run-v2/services/web"+at, nil).Want(400, "by its id")

	elsewhere := w.As(t, w.ann.Token)
	elsewhere.Project = "other-project"
	op := elsewhere.Apply("side", declaring(
		`- {name: own, type: "gcp-types/pubsub-v1:projects.topics"}`,
		`- {name: theirs, type: "gcp-types/pubsub-v1:projects.topics", properties: {name: projects/test-project/topics/theirs}}`))
	if len(op.Errors) != 1 || op.Errors[0].Code != model.CodeApprovalRequired {
		t.Errorf("a deployment of another project got %v", op.Errors)
	}
	w.wroteNothing()
	w.Call("GET", "deployments/new", nil).Want(404)
	w.ann.OK("PATCH", webPath+at+"&dryRun", patch)

	// A refused update is saved, and the error names it.
	refusal := w.ann.Call("PATCH", dmRoot+"deployments/shop", map[string]any{"target": target})
	id := w.OK("GET", "deployments/shop/plans", nil).Text("plans[0].id")
	refusal.Want(403, "gateway approve "+id+" -d shop --project ")
	approve(w.bob, id).Want(200)
	w.succeeds(applyPlan(w.ann, id))
	w.runs("three")
}

func TestAnApprovedPreviewCannotBeAmendedOrSwapped(t *testing.T) {
	w := newTeam(t, 1, app.Options{})
	w.deploy(webRunning("one"))
	preview := func(image string) string {
		request := declaring(webRunning(image))
		request.Preview = true
		return w.ann.Apply("shop", request).Provenance.Plan
	}
	approve(w.bob, preview("two")).Want(200)
	id := preview("three")
	w.ann.Call("PATCH", dmRoot+"deployments/shop", nil).Want(403, model.CodeApprovalRequired, id)
	approve(w.bob, id).Want(200)
	w.ann.Call("PATCH", dmRoot+"deployments/shop?deletePolicy=ABANDON", nil).Want(403, model.CodeApprovalRequired)
	w.wroteNothing()
	w.succeeds(w.ann.Call("PATCH", dmRoot+"deployments/shop?deletePolicy=DELETE&createPolicy=CREATE_OR_ACQUIRE", nil))
	w.runs("three")
}

func TestAPlannerLearnsNoSensitiveValue(t *testing.T) {
	const hidden, encoded = "kept-in-secret-manager", "a2VwdC1pbi1zZWNyZXQtbWFuYWdlcg=="
	w := newTeam(t, 0, app.Options{})
	w.OK("POST", "providers/secretmanager-v1/projects.secrets", `{"name": "db", "properties": {"replication": {"automatic": {}}}}`)
	w.OK("POST", "providers/secretmanager-v1/projects.secrets/db:addVersion", `{"payload": {"data": "`+encoded+`"}}`)
	serving := func(name, value, more string) string {
		return fmt.Sprintf(`- {name: %s, type: "gcp-types/run-v2:projects.locations.services", %s properties: {location: us-central1, `+
			`template: {containers: [{image: app, env: [{name: DATABASE, value: %q}]}]}}}`, name, more, value)
	}
	const field = "template.containers[0].env[0].value"
	web := serving("web", "$(secret.db)", "")
	w.deploy(web)
	for name, resources := range map[string][]string{
		"names the secret":     {web, serving("copy", "is $(secret.db)", "")},
		"refers to its echo":   {web, serving("copy", "$(ref.web."+field+")", "")},
		"overwrites it":        {serving("web", "plain", "")},
		"drops it, and refers": {serving("web", "plain", "metadata: {ignoreChanges: [template]},"), serving("copy", "$(ref.web."+field+")", "")},
		"makes it a name":      {web, `- {name: t, type: "gcp-types/pubsub-v1:projects.topics", properties: {topic: $(secret.db)}}`},
		"accesses the version": {web, serving("copy", "$(ref.read.payload.data)", ""),
			`- {name: read, action: "gcp-types/secretmanager-v1:secretmanager.projects.secrets.versions.access", properties: {name: projects/test-project/secrets/db/versions/1}}`},
		"reads the service": {web, serving("copy", "$(ref.read."+field+")", ""),
			`- {name: read, action: "gcp-types/run-v2:run.projects.locations.services.get", properties: {name: projects/test-project/locations/us-central1/services/web}}`},
		"declares a provider": {web, `- {name: mine, type: deploymentmanager.v2beta.typeProvider, properties: {descriptorUrl: "` + runDiscovery + `"}}`},
	} {
		w.Sandbox.ResetCalls()
		reply := w.robo.Call("POST", "deployments/shop/plans", declaring(resources...))
		if refused := slices.Contains([]string{"makes it a name", "declares a provider"}, name); refused != (reply.Status == 400) {
			t.Errorf("a config that %s: %d %s", name, reply.Status, reply.Body)
		}
		if text := string(reply.Body); strings.Contains(text, hidden) || strings.Contains(text, encoded) {
			t.Errorf("a config that %s shows the secret: %s", name, text)
		}
		for _, call := range w.Sandbox.Calls() {
			if !strings.HasSuffix(call.MethodID, ".get") && !strings.HasSuffix(call.MethodID, ".access") {
				t.Errorf("a config that %s calls %s", name, call.MethodID)
			}
		}
	}

	id := save(w.ann, declaring(strings.Replace(serving("web", "a-literal-password", ""), "DATABASE", "DB_PASSWORD", 1)))
	w.bob.OK("GET", "deployments/shop/plans/"+id, nil).Want(200, "a-literal-password")
	if body := w.robo.OK("GET", "deployments/shop/plans/"+id, nil).Body; strings.Contains(string(body), "a-literal-password") {
		t.Errorf("a planner reads an editor's config: %s", body)
	}
}

func TestAPlannersPlanWithAnUnaskedReadApplies(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	w.deploy(webRunning("one"))
	w.succeeds(applyPlan(w.ann, save(w.robo, declaring(webRunning("one"),
		`- {name: read, action: "gcp-types/run-v2:run.projects.locations.services.get", properties: {name: projects/test-project/locations/us-central1/services/web}}`,
		`- {name: topic, type: "gcp-types/pubsub-v1:projects.topics", properties: {labels: {image: "$(ref.read.template.containers[0].image)"}}}`))))
	w.OK("GET", "providers/pubsub-v1/topics/topic", nil).Has("properties.labels.image", "one")
}
