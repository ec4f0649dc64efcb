package deployapi_test

import (
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	shop   = "deployments/shop"
	config = `resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: nginx}]}}`
)

func replacing(old, with string) *template.Source {
	return &template.Source{ConfigName: "shop.yaml", Config: strings.Replace(config, old, with, 1)}
}

func TestPreviewRollBackAndDelete(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	first := g.Deploy("shop", config)
	g.OK("GET", "operations/"+first.Name+"?steps=true", nil).Has("steps[*].resource", "web").Has("steps[*].state", "COMPLETED")
	g.OK("GET", shop+":plan", nil).Want(200, `"changes":[]`)

	g.Apply("shop", model.Request{Source: replacing("nginx", "httpd"), Preview: true})
	g.OK("GET", shop+":plan", nil).Has("changes[0].fields[0].from", "nginx").Has("changes[0].fields[0].to", "httpd")
	g.Call("POST", shop+":cancelPreview", `{"fingerprint": "c3RhbGU="}`).Want(412)
	g.OK("POST", shop+":cancelPreview", nil).Has("status", "DONE")

	g.Apply("shop", model.Request{Source: replacing("nginx", "httpd")})
	g.Apply("shop", model.Request{Manifest: first.Manifest})
	g.OK("GET", shop+"/resources", nil).Has("resources[0].finalProperties.template.containers[0].image", "nginx")
	g.OK("GET", shop+"/manifests/"+first.Manifest, nil).Has("config", config)
	page := g.OK("GET", shop+"/operations?pageSize=3", nil).Has("operations[*].type", "update,update,cancelPreview")
	g.OK("GET", shop+"/operations?pageToken="+page.Text("nextPageToken"), nil).Has("operations[*].type", "preview,insert")

	g.OK("POST", shop+":planDelete", `{"deletePolicy": "ABANDON"}`).Has("changes[*].action", "ABANDON")
	g.Call("DELETE", shop+"?deletepolicy=ABANDON", nil).Want(400, "deletePolicy")
	g.Call("DELETE", shop, `{"deletePolicy": "ABANDON"}`).Want(400, "deletePolicy")
	g.Call("POST", shop+":apply?preview=true", nil).Want(400, "preview")
	g.Wait(g.OK("DELETE", shop+"?deletePolicy=ABANDON", nil).Text("name"))
	g.OK("GET", "deployments", nil).Want(200, `"deployments":[]`)
	if left := g.Sandbox.Resources(); len(left) != 1 {
		t.Errorf("the abandoned service should be all that is left: %v", left)
	}
}

func TestAFailedPlanListsItsFaults(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Call("POST", shop+":plan", model.Request{Source: replacing("image", "imag")}).Want(400).
		Has(`error.details[0]["@type"]`, "gateway.Faults").Has("error.details[0].faults[0].position", "shop.yaml:4")
	g.Call("GET", shop, nil).Want(404)
}

func TestAWaitEndsOnTimeOrWithItsOperation(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{Sandbox: sandbox.Options{Rollout: time.Hour}})
	name := g.OK("POST", shop+":apply", model.Request{Source: replacing("", "")}).Text("name")
	g.OK("GET", "operations/"+name+"?wait=50ms", nil).Has("ended", "")
	g.Call("GET", "operations/"+name+"?wait=soon", nil).Want(400, "duration")
	g.OK("POST", shop+":stop", nil).Has("name", name)
	if op := g.Wait(name); len(op.Errors) == 0 || op.Errors[0].Code != model.CodeStopped {
		t.Errorf("the stopped operation ended with %v", op.Errors)
	}
}
