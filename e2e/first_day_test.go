package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

// firstDayGateway is a running gateway that has used Cloud Run as it is built in. Google then publishes a
// description in which services have a `mascot`, and `gadgets` are a collection like jobs.
func firstDayGateway(t *testing.T) *gatewaytest.Gateway {
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("app", "resources: ["+firstDayService("")+"]")

	text, err := discovery.EmbeddedJSON("run", "v2")
	if err != nil {
		t.Fatal(err)
	}
	var description, gadgets map[string]any
	at := func(keys ...string) map[string]any {
		object := description
		for _, key := range keys {
			object = object[key].(map[string]any)
		}
		return object
	}
	if err := json.Unmarshal(text, &description); err != nil {
		t.Fatal(err)
	}
	collections := at("resources", "projects", "resources", "locations", "resources")
	jobs, _ := json.Marshal(map[string]any{"methods": collections["jobs"].(map[string]any)["methods"]})
	_ = json.Unmarshal([]byte(strings.NewReplacer("GoogleCloudRunV2Job", "Gadget", "job", "gadget").Replace(string(jobs))), &gadgets)
	word := map[string]any{"type": "string"}
	collections["gadgets"], description["revision"] = gadgets, "29991231"
	at("schemas")["Gadget"] = map[string]any{"id": "Gadget", "type": "object", "properties": map[string]any{"name": word, "colour": word}}
	at("schemas", "GoogleCloudRunV2Service", "properties")["mascot"] = word
	text, _ = json.Marshal(description)
	if err := g.Sandbox.Describe(text); err != nil {
		t.Fatal(err)
	}
	return g
}

func firstDayService(more string) string {
	return `{name: web, type: "gcp-types/run-v2:services", properties: {location: us-east1, template: {containers: [{image: app}]}` + more + `}}`
}

const (
	firstDayWeb    = "providers/run-v2/services/web?location=us-east1"
	firstDayGadget = "providers/run-v2/gadgets/knob?location=us-east1"
)

// Each case has a gateway of its own, so that each must find the new description by itself.
func TestFirstDay(t *testing.T) {
	t.Run("a field in a deployment", func(t *testing.T) {
		g := firstDayGateway(t)
		for _, mascot := range []string{"owl", "fox"} {
			g.Deploy("app", "resources: ["+firstDayService(", mascot: "+mascot)+"]")
			g.OK(http.MethodGet, firstDayWeb, nil).Has("properties.mascot", mascot)
		}
		g.OK(http.MethodGet, "deployments/app:drift", nil).Has("changes[*].resource", "")
	})
	t.Run("a collection in a deployment", func(t *testing.T) {
		g := firstDayGateway(t)
		for _, colour := range []string{"red", "blue"} {
			g.Deploy("new", `resources: [{name: knob, type: "gcp-types/run-v2:gadgets", properties: {location: us-east1, colour: `+colour+`}}]`)
			g.OK(http.MethodGet, firstDayGadget, nil).Has("properties.colour", colour)
		}
		g.Destroy("new")
		g.Call(http.MethodGet, firstDayGadget, nil).Want(http.StatusNotFound, "knob")
	})
	t.Run("a field in the uniform API", func(t *testing.T) {
		g := firstDayGateway(t)
		g.OK(http.MethodPatch, firstDayWeb, `{"mascot": "owl"}`).Has("properties.mascot", "owl")
		g.Call(http.MethodPatch, firstDayWeb, `{"mascott": "owl"}`).Want(http.StatusBadRequest, "unknown field")
	})
	t.Run("a collection in the uniform API", func(t *testing.T) {
		g := firstDayGateway(t)
		g.OK(http.MethodPut, firstDayGadget, `{"properties": {"colour": "red"}}`).Has("properties.colour", "red")
		g.OK(http.MethodPatch, firstDayGadget, `{"colour": "blue"}`).Has("properties.colour", "blue")
		g.OK(http.MethodDelete, firstDayGadget, nil)
		g.Call(http.MethodGet, firstDayGadget, nil).Want(http.StatusNotFound, "knob")
	})
}
