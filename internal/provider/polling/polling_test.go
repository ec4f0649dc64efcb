package polling_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/polling"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

var subject = address.Subject{Project: "p", Identity: address.Identity{Project: "p", Location: "us-east1-b", ID: "a"}}

func createOf(t *testing.T, typ string) *binding.Method {
	t.Helper()
	return providertest.Builtin(t, "gcp-types/"+typ).Binding().Verbs[binding.Create]
}

func TestEachDialectSaysWhereToPoll(t *testing.T) {
	const zonal = "projects/p/zones/us-east1-b/operations/op"
	for _, row := range []struct{ typ, answer, want string }{
		{"run-v2:services", `{name: projects/p/locations/l/operations/op}`, "v2/projects/p/locations/l/operations/op"},
		{"compute-v1:disks", `{name: op, status: RUNNING, selfLink: "https://example.com/compute/v1/` + zonal + `"}`, zonal},
		{"compute-v1:disks", `{name: op, status: RUNNING, zone: zones/us-east1-b}`, zonal},
		{"compute-v1:networks", `{name: op, status: PENDING}`, "projects/p/global/operations/op"},
		{"sqladmin-v1:instances", `{name: op, status: PENDING}`, "v1/projects/p/operations/op"},
	} {
		op, err := polling.Read(t.Context(), createOf(t, row.typ), subject, providertest.YAML(t, row.answer))
		if err != nil || op == nil || op.Done || op.Path != row.want {
			t.Errorf("%s %s: %+v, %v; want the path %s", row.typ, row.answer, op, err, row.want)
		}
	}
}

func TestAFinishedOperationGivesItsOutcome(t *testing.T) {
	read := func(typ, answer string) *polling.Operation {
		op, err := polling.Read(t.Context(), createOf(t, typ), subject, providertest.YAML(t, answer))
		if err != nil {
			t.Fatal(err)
		}
		return op
	}
	made := read("run-v2:services", `{done: true, response: {"@type": Service, uri: u}}`)
	if diff := cmp.Diff(&polling.Operation{Done: true, Result: map[string]any{"uri": "u"}}, made); diff != "" {
		t.Error(diff)
	}
	failed := read("compute-v1:disks", `{status: DONE, targetLink: disk, error: {errors: [{code: QUOTA_EXCEEDED, message: no room}]}}`)
	if !failed.Done || failed.Target != "disk" || failed.Err == nil || !strings.Contains(failed.Err.Error(), "no room") {
		t.Errorf("a failure reads as %+v", failed)
	}
	if op := read("pubsub-v1:topics", `{name: a, done: true}`); op != nil {
		t.Errorf("a resource reads as the operation %+v", op)
	}
}

func TestAPollWaitsWhereTheAPICan(t *testing.T) {
	const path = "projects/p/zones/z/operations/op"
	for wait, want := range map[bool]string{false: "GET /compute/v1/" + path, true: "POST /compute/v1/" + path + "/wait"} {
		request, blocking, err := polling.Request(t.Context(), createOf(t, "compute-v1:disks"), subject, path, wait)
		if err != nil {
			t.Fatal(err)
		}
		got := request.Method + " " + strings.TrimPrefix(request.URL, "https://compute.googleapis.com")
		if got != want || blocking != wait || request.Writes() || !request.Sign {
			t.Errorf("got %s, blocking %v, writes %v, signed %v; want %s", got, blocking, request.Writes(), request.Sign, want)
		}
	}
}

// A path comes back in a caller's token, and is called with the gateway's credentials.
func TestOnlyOperationsArePolled(t *testing.T) {
	create := createOf(t, "run-v2:services")
	for _, path := range []string{
		"v2/projects/p/locations/l/services/web",
		"v2/projects/p/locations/l/operations/op:cancel",
		"v2/projects/p/locations/l/operations/../services/web",
	} {
		_, _, err := polling.Request(t.Context(), create, subject, path, false)
		testenv.WantError(t, err, "is not an operation of")
	}
}

func TestADescribedLinkStaysBelowTheRoot(t *testing.T) {
	create := providertest.WithFile(t, "pubsub-v1", "topics", `{collection: "*", options: {asyncOptions: [
		{methodMatch: create, pollingOptions: {pollingLink: .link, finishCondition: .over}}]}}`).Binding().Verbs[binding.Create]
	op, err := polling.Read(t.Context(), create, subject, map[string]any{"link": "https://pubsub.googleapis.com/v1/tasks/1?a=b"})
	if err != nil || op.Path != "v1/tasks/1?a=b" {
		t.Errorf("got %+v, %v", op, err)
	}
	_, err = polling.Read(t.Context(), create, subject, map[string]any{"link": "https://example.com/v1/tasks/1"})
	testenv.WantError(t, err, "is not below")
}
