package deployapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const web = "providers/run-v2/services/web?location=us-central1"

func startWatched(t *testing.T, interval time.Duration, accept func(*http.Request) bool) (*gatewaytest.Gateway, *gatewaytest.Webhook) {
	hook := gatewaytest.NewWebhook(t, accept)
	options := app.Options{DriftInterval: interval, Webhook: hook.URL, WebhookSecret: gatewaytest.WebhookSecret}
	return gatewaytest.Start(t, gatewaytest.Options{App: options}), hook
}

func wantEvent(t *testing.T, event gatewaytest.Event, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(event.Body, text) {
			t.Errorf("%q is not in %s", text, event.Body)
		}
	}
	if strings.Contains(event.Body, "hunter2") {
		t.Errorf("a value shows in %s", event.Body)
	}
}

func TestTheScheduleFindsDriftAndRepairsNothing(t *testing.T) {
	t.Parallel()
	g, hook := startWatched(t, time.Second, nil)
	g.Deploy("shop", config)
	g.OK("PATCH", web, `{"properties": {"template": {"containers": [{"image": "hunter2"}]}}}`)
	writes := len(g.Writes())

	wantEvent(t, hook.Next("drift.detected"), `"resource":"web"`, ".image", g.URL+"/#/projects/test-project/deployments/shop/drift")
	g.OK("GET", "deployments", nil).Has("deployments[*].drift.state", "DRIFTED")
	g.OK("GET", "/metrics", nil).Want(200, `gateway_drift_deployments{project="test-project",state="DRIFTED"} 1`)
	if len(g.Writes()) != writes {
		t.Errorf("a check wrote: %v", g.Writes()[writes:])
	}

	g.Apply("shop", model.Request{Source: replacing("", ""), Policy: model.Policy{FixDrift: true}})
	wantEvent(t, hook.Next("drift.resolved"), `"deployment":"shop"`)
	g.OK("GET", shop, nil).Has("drift.state", "IN_SYNC")
}

func TestAWholeProjectIsCheckedDespiteWhatCannotBeRead(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	for name, kind := range map[string]string{"files": "storage.v1.bucket", "orders": "gcp-types/pubsub-v1:projects.topics"} {
		g.Deploy(name, fmt.Sprintf("resources: [{name: %s, type: %q}]", name, kind))
	}
	g.Deploy("shop", config)
	g.OK("GET", shop, nil).Has("drift.state", "UNKNOWN").Has("drift.checkTime", "")
	g.OK("DELETE", web, nil)
	g.Sandbox.Inject(sandbox.Fault{MethodID: "storage.buckets.get", Status: http.StatusForbidden})

	page := g.OK("GET", "deployments:drift?pageSize=2", nil).Has("deployments[*].state", "UNKNOWN,IN_SYNC").Has("deployments[0].errors[0].resource", "files")
	g.OK("GET", "deployments:drift?pageToken="+page.Text("nextPageToken"), nil).Has("deployments[*].name", "shop").Has("deployments[0].changes[*].resource", "web")
	g.OK("GET", "deployments", nil).Has("deployments[*].drift.state", "UNKNOWN,IN_SYNC,DRIFTED")
	g.Call("GET", "deployments:drift?pageToken=!", nil).Want(400, "page token")
}

func TestAWebhookThatHangsDelaysNoOperation(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	g, hook := startWatched(t, 0, func(r *http.Request) bool {
		select {
		case <-answer:
			return true
		case <-r.Context().Done():
			return false
		}
	})
	for range 10 { // more than are sent at once
		g.Deploy("shop", config)
	}
	g.Sandbox.Inject(sandbox.Fault{MethodID: "services.patch", Status: http.StatusBadRequest, Body: `{"error": {"message": "hunter2 is no image"}}`})
	failed := g.Wait(g.OK("POST", shop+":apply", model.Request{Source: replacing("nginx", "hunter2")}).Text("name"))

	// What one process has not delivered, the next does.
	g.Stop()
	close(answer)
	gatewaytest.Start(t, g.Options)
	wantEvent(t, hook.Next("operation.failed"), "web: RESOURCE_ERROR", "/#/projects/test-project/operations/"+failed.Name)
	for range 10 {
		wantEvent(t, hook.Next("operation.succeeded"), "of test-project/shop by")
	}
}

func TestASavedPlanIsAnnouncedWithoutItsValues(t *testing.T) {
	t.Parallel()
	g, hook := startWatched(t, 0, nil)
	id := g.OK("POST", shop+"/plans", model.Request{Source: replacing("nginx", "hunter2")}).Text("id")
	wantEvent(t, hook.Next("plan.saved"), `"plan":"`+id+`"`, `"deployment":"shop"`, `"changes":1`)
}

func TestWhatOpensADeploymentIsNamedToTheWebhook(t *testing.T) {
	t.Parallel()
	g, hook := startWatched(t, 0, nil)
	g.Deploy("shop", config+`
- name: db
  type: gcp-types/sqladmin-v1beta4:instances
  properties:
    region: us-central1
    databaseVersion: POSTGRES_16
    settings: {tier: db-f1-micro, ipConfiguration: {authorizedNetworks: [{value: 203.0.113.0/24}]}}`)
	g.OK("POST", strings.Replace(web, "?", ":setIamPolicy?", 1), `{"policy": {"bindings": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}}`)
	g.OK("PATCH", web, `{"properties": {"invokerIamDisabled": true,
		"template": {"containers": [{"image": "nginx", "env": [{"name": "DEBUG", "value": "hunter2"}]}]}}}`)
	g.OK("PATCH", "providers/sqladmin-v1beta4/instances/db",
		`{"properties": {"settings": {"ipConfiguration": {"authorizedNetworks": [{"value": "203.0.113.0/24"}, {"value": "0.0.0.0/0"}]}}}}`)
	g.OK("GET", shop+":drift", nil)

	event := hook.Next("drift.detected")
	wantEvent(t, event, `"member":"allUsers"`, `"reason":"undeclared"`)
	for _, name := range []string{"allUsers", "invokerIamDisabled", "authorizedNetworks[0.0.0.0/0]", "env[DEBUG]"} {
		if !strings.Contains(event.Text, name) {
			t.Errorf("%s is not named in: %s", name, event.Text)
		}
	}
}
