package deployapi_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const topic = "\n- {name: events, type: 'gcp-types/pubsub-v1:projects.topics'}"

func TestManifestsTellWhatBecameOfThem(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("shop", config)
	g.Destroy("shop")
	first := g.Deploy("shop", config)
	g.Apply("shop", model.Request{Policy: model.Policy{FixDrift: true}})
	refused := g.Apply("shop", model.Request{Source: replacing("containers", "containerz")})
	g.Apply("shop", model.Request{Source: replacing("nginx", "caddy"), Preview: true})
	two := &template.Source{Config: config + topic}
	g.Apply("shop", model.Request{Source: replacing("nginx}]}}", "httpd}]}}"+topic), Policy: model.Policy{Selection: model.Selection{Targets: []string{"web"}}}})
	g.Apply("shop", model.Request{Source: two, Preview: true})
	applied := g.Apply("shop", model.Request{})
	g.Apply("shop", model.Request{Source: two, Policy: model.Policy{Selection: model.Selection{Targets: []string{"web", "events"}}}})
	g.Deploy("shop", config+topic)

	list := g.OK("GET", shop+"/manifests", nil).Has("manifests[*].outcome", "APPLIED,APPLIED,APPLIED,PARTLY_APPLIED,PREVIEWED,FAILED,APPLIED")
	list.Has("manifests[2].operation", applied.Name).Has("manifests[5].operation", refused.Name).Has("manifests[6].operation", first.Name)
	token := g.OK("GET", shop+"/manifests?pageSize=5", nil).Text("nextPageToken")
	g.OK("GET", shop+"/manifests?pageToken="+token, nil).Has("manifests[*].outcome", "FAILED,APPLIED").Has("manifests[*].applied", "true")
}

func TestOperationsTellTheirPurpose(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	var nouns []string
	apply := func(r model.Request) *model.Operation {
		op := g.Apply("shop", r)
		nouns = append(nouns, op.Noun())
		return op
	}
	apply(model.Request{Source: replacing("", ""), Preview: true})
	first := apply(model.Request{})
	second := apply(model.Request{Source: replacing("nginx", "httpd")})
	apply(model.Request{Manifest: first.Manifest})
	apply(model.Request{Manifest: second.Manifest, Preview: true})
	apply(model.Request{})
	apply(model.Request{Plan: g.OK("POST", shop+"/plans", model.Request{Manifest: first.Manifest}).Text("id")})
	if got, want := strings.Join(nouns, " "), "preview create update rollback preview rollback rollback"; got != want || first.Type != model.OpUpdate {
		t.Errorf("the operations are %q, want %q; the first apply has the type %s", got, want, first.Type)
	}
}

func TestAPreviewWithNoPlanIsNotAnEmptyPlan(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("shop", config)
	g.Sandbox.Inject(sandbox.Fault{MethodID: "services.get$", Hang: true})
	running := g.OK("POST", shop+":apply", model.Request{Source: replacing("nginx", "httpd"), Preview: true}).Text("name")
	g.Call("GET", shop+":plan", nil).Want(409, "still being worked out")
	g.OK("POST", shop+":stop", nil)
	g.Wait(running)
	g.Call("GET", shop+":plan", nil).Want(400, model.CodeStopped)

	failed := g.Apply("shop", model.Request{Source: &template.Source{Config: "resources: ["}, Preview: true})
	g.Apply("shop", model.Request{MetadataOnly: true, Description: new("The shop")})
	g.OK("GET", shop, nil).Has("status", "FAILED").Has("cause.name", failed.Name)
	g.Call("GET", shop+":plan", nil).Want(400, failed.Errors[0].Code)
	g.OK("POST", shop+":cancelPreview", nil)
	g.OK("GET", shop, nil).Has("status", "READY")
}

func TestAFailedWriteShowsAfterLaterOperations(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	broken := model.Request{Source: replacing("nginx", "'app:missing'")}
	for range 2 { // a create, and then an update
		g.Apply("shop", broken)
		g.Apply("shop", model.Request{Source: replacing("containers", "containerz")})
		g.OK("GET", shop+"/resources", nil).Has("resources[0].unfinished", "true")
		g.Deploy("shop", config)
		g.OK("GET", shop+"/resources", nil).Has("resources[0].unfinished", "")
	}
}

func TestAPreviewShowsItsNewDependencies(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("shop", config+topic)
	g.Apply("shop", model.Request{Source: &template.Source{Config: config + "\n  metadata: {dependsOn: [events]}" + topic}, Preview: true})
	g.OK("GET", shop+"/resources", nil).Has("resources[1].newDependsOn[*]", "events").Has("resources[1].dependsOn[*]", "")
	g.Apply("shop", model.Request{})
	g.OK("GET", shop+"/resources", nil).Has("resources[1].newDependsOn[*]", "").Has("resources[1].dependsOn[*]", "events")
}
