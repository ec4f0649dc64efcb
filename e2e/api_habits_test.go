package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

func TestMachineTypeNeedsAStopOrConsent(t *testing.T) {
	const vm = "providers/compute-v1/instances/vm"
	config := func(size int, more string) string {
		return fmt.Sprintf(`resources: [{name: vm, type: compute.v1.instance, properties: {zone: us-east1-b, labels: {size: s%d},
			machineType: zones/us-east1-b/machineTypes/e2-standard-%[1]d, networkInterfaces: [{network: global/networks/default}],
			disks: [{boot: true, initializeParams: {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]%s}}]`, size, more)
	}
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("app", config(2, ""))

	g.Sandbox.ResetCalls()
	op := g.Apply("app", model.Request{Source: &template.Source{Config: config(4, "")}})
	if !strings.Contains(op.Errors.Error(), "mostDisruptiveAllowedAction: RESTART") || len(g.Writes()) > 0 {
		t.Fatalf("while it runs: %v, with writes %v", op.Errors, g.Writes())
	}
	g.Call(http.MethodPatch, vm+"?location=us-east1-b", `{"machineType": "zones/us-east1-b/machineTypes/e2-micro"}`).Want(http.StatusBadRequest, "must be stopped")

	g.Deploy("app", config(4, ", mostDisruptiveAllowedAction: RESTART"))
	g.OK(http.MethodGet, vm+"?location=us-east1-b", nil).Want(http.StatusOK, "e2-standard-4").Has("properties.status", "RUNNING")

	g.OK(http.MethodPost, vm+":stop?location=us-east1-b", `{}`)
	g.Deploy("app", config(8, ""))
	g.OK(http.MethodGet, vm+"?location=us-east1-b", nil).Want(http.StatusOK, "e2-standard-8").Has("properties.status", "TERMINATED")
}

func TestServerMayIgnoreTheNameThatItIsSent(t *testing.T) {
	const queues = "projects/" + gatewaytest.Project + "/locations/us-east1/queues/"
	config := func(rate int) string {
		return fmt.Sprintf(`resources: [{name: mine, type: "gcp-types/cloudtasks-v2:queues", properties: {location: us-east1, rateLimits: {maxConcurrentDispatches: %d}}}]`, rate)
	}
	g := gatewaytest.Start(t, gatewaytest.Options{})
	made := g.OK(http.MethodPost, "providers/cloudtasks-v2/queues?location=us-east1", `{"name": "q7", "properties": {"rateLimits": {"maxConcurrentDispatches": 1}}}`)
	made.Has("id", queues+"q7")
	g.Sandbox.Inject(sandbox.Fault{MethodID: `queues\.create`, Status: http.StatusOK, Body: `{"name": "` + queues + `q7", "rateLimits": {"maxConcurrentDispatches": 1}}`})
	g.Sandbox.ResetCalls()

	for _, rate := range []int{1, 1, 2} {
		g.Deploy("app", config(rate))
	}
	g.Destroy("app")
	const method = "cloudtasks.projects.locations.queues."
	if want := []string{method + "create", method + "patch", method + "delete"}; !slices.Equal(g.Writes(), want) {
		t.Errorf("the writes are %v, want %v", g.Writes(), want)
	}
	g.Call(http.MethodGet, "providers/cloudtasks-v2/queues/q7?location=us-east1", nil).Want(http.StatusNotFound)
}

func TestMaskLeavesOutUnchangedHiddenFields(t *testing.T) {
	g := gatewaytest.Start(t, gatewaytest.Options{})
	for _, team := range []string{"a", "b"} {
		g.Sandbox.ResetCalls()
		g.Deploy("app", `resources: [{name: key, type: "gcp-types/secretmanager-v1:projects.secrets",
			properties: {replication: {automatic: {}}, ttl: 86400s, labels: {team: `+team+`}}}]`)
	}
	var masks []string
	for _, call := range g.Sandbox.Calls() {
		if call.Write {
			masks = append(masks, call.Query.Get("updateMask"))
		}
	}
	if !slices.Equal(masks, []string{"labels"}) {
		t.Errorf("the masks are %q: naming ttl would put off the secret's expiry", masks)
	}
}
