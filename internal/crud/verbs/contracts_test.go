package verbs_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// answer makes the next calls of a method answer 200 with a body, and do nothing.
func (w *world) answer(methodID string, times int, body string) {
	w.sandbox.Inject(sandbox.Fault{MethodID: methodID, Times: times, Status: http.StatusOK, Body: body})
}

func TestOperationThatMetABusyResourceIsSentAgain(t *testing.T) {
	const busy = `{"name": "op", "status": "DONE", "error": {"errors": [{"code": "RESOURCE_NOT_READY", "message": "The resource 'n' is not ready"}]}}`
	w := newWorld(t, sandbox.Options{})
	r := w.resource("compute.v1.firewall", "ssh", `{allowed: [{IPProtocol: tcp}]}`)
	w.answer(`firewalls\.insert`, 1, `{"name": "op", "status": "RUNNING"}`)
	w.answer(`Operations\.wait`, 1, busy)
	w.answer(`firewalls\.insert`, 1, busy)
	created := w.await(r)(w.Writer.Create(t.Context(), r, crud.WriteOptions{RequestID: "3b1f0c5e-8a55-4a3c-9d52-0c1f6f1f7a11"}))
	equal(t, "name", at(created.Body, "name"), `"ssh"`)
	ids := map[string]bool{}
	for _, write := range w.writes() {
		ids[write.Query.Get("requestId")] = true
	}
	equal(t, "request ids", len(ids), 3)

	w.answer(`firewalls\.delete`, 1, strings.Replace(busy, "RESOURCE_NOT_READY", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", 1))
	if _, err := w.Writer.Await(t.Context(), r, must(w.Writer.Delete(t.Context(), r, crud.WriteOptions{}))); !errors.Is(err, crud.ErrFailed) {
		t.Errorf("another failure gave %v", err)
	}
}

func TestPollSeesLabelsThatACreateIgnores(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.addressed("compute.v1.address", "ip", "us-east1", `{labels: {a: b}}`)
	pending := roundTrip(must(w.Stateless.Insert(t.Context(), r)))
	r.Properties = nil
	created, done, err := w.anotherProcess().Waiter.Poll(t.Context(), r, pending)
	if w.ok(err); !done || at(created.Body, "labels.a") != `"b"` {
		t.Errorf("done is %v, with %v", done, created)
	}
}

func TestOperationOfAnOrganizationIsPolledWithItsParent(t *testing.T) {
	const root = "https://www.googleapis.com/compute/v1/locations/global/"
	operation := `{"name": "org-1", "selfLink": "` + root + `operations/org-1", "targetLink": "` + root + `firewallPolicies/77", "status": "RUNNING"}`
	w := newWorld(t, sandbox.Options{})
	r := w.resource("gcp-types/compute-v1:firewallPolicies", "edge", `{parentId: organizations/5, shortName: edge}`)
	w.answer(`firewallPolicies\.insert`, 1, operation)
	w.answer(`OrganizationOperations\.get`, 2, operation)
	pending := roundTrip(must(w.Writer.Create(t.Context(), r, crud.WriteOptions{})))
	equal(t, "id", pending.Identity.ID, "77")
	r.Properties = nil
	for range 2 {
		_, _, err := w.Waiter.Poll(t.Context(), r, pending)
		w.ok(err)
	}
	equal(t, "calls", len(w.sandbox.Calls()), 3)
	for _, call := range w.sandbox.Calls() {
		equal(t, call.MethodID, call.Query.Get("parentId"), "organizations/5")
	}
}

func TestNewOperationMayBeSlowToShow(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.sandbox.Inject(sandbox.Fault{MethodID: `operations\.get`, Times: 2, Status: http.StatusNotFound})
	r := w.create(w.resource("gcp-types/cloudresourcemanager-v3:tagKeys", "env", `{parent: organizations/5, shortName: env}`))
	equal(t, "short name", at(w.get(r).Body, "shortName"), `"env"`)
}

func TestResultOfAnOperationIsNotTakenForTheResource(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.answer(`operations\.get`, 1, `{"done": true, "response": {"name": "x", "description": "d"}}`)
	w.create(w.resource("gcp-types/networkconnectivity-v1:projects.locations.global.hubs", "hub", `{description: d, labels: {a: b}}`))
	equal(t, "labels", at(w.written["hub"], "labels.a"), `"b"`)
}

func TestIncompleteAnswersNeverMeanGone(t *testing.T) {
	const binding = `{parent: //cloudresourcemanager.googleapis.com/projects/1, tagValue: tagValues/2}`
	for answer, want := range map[string]upstream.Kind{
		`{}`:                            upstream.NotFound,
		`{"nextPageToken": "again"}`:    upstream.Unavailable,
		`{"unreachable": ["us-east1"]}`: upstream.Unavailable,
	} {
		w := newWorld(t, sandbox.Options{})
		w.answer(`tagBindings\.list`, 0, answer)
		_, err := w.Reader.Get(t.Context(), w.resource("gcp-types/cloudresourcemanager-v3:tagBindings", "b", binding))
		equal(t, answer, upstream.KindOf(err), want)
	}

	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource("pubsub.v1.topic", "events", `{}`))
	w.sandbox.ResetCalls()
	w.answer(`getIamPolicy`, 0, " ")
	if err := w.modifyPolicy(r, grant("roles/viewer", "allUsers")); err == nil || len(w.writes()) > 0 {
		t.Errorf("after an empty answer for the policy: %v, with writes %v", err, w.writes())
	}
}

func TestClustersAndNodePoolsTakeOneFieldACall(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	bodies := func() (sent []string) {
		for _, write := range w.writes() {
			sent = append(sent, write.Method+" "+at(object(string(write.Body)), ""))
		}
		return sent
	}
	cluster := w.create(w.resource("gcp-types/container-v1:clusters", "main", `{location: us-east1, initialNodeCount: 1}`))
	pool := w.create(w.resource("gcp-types/container-v1:projects.locations.clusters.nodePools", "pool", `{location: us-east1, cluster: main, config: {diskSizeGb: 50}}`))
	w.sandbox.ResetCalls()
	w.update(cluster, `{location: us-east1, initialNodeCount: 1, releaseChannel: {channel: STABLE}, autoscaling: {enableNodeAutoprovisioning: true}}`)
	w.update(pool, `{location: us-east1, cluster: main, config: {diskSizeGb: 60, labels: {a: b}}}`)
	equal(t, "bodies", bodies(), []string{
		`PUT {"update":{"desiredClusterAutoscaling":{"enableNodeAutoprovisioning":true}}}`,
		`PUT {"update":{"desiredReleaseChannel":{"channel":"STABLE"}}}`,
		`PUT {"diskSizeGb":"60"}`,
		`PUT {"labels":{"labels":{"a":"b"}}}`,
	})
}

func TestMaskTakesOnePathACallWhereItMust(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource("gcp-types/composer-v1:environments", "flow", `{location: us-east1, config: {nodeCount: 3}}`))
	w.sandbox.ResetCalls()
	w.update(r, `{location: us-east1, labels: {a: b}, config: {nodeCount: 4, softwareConfig: {envVariables: {A: b, C: d}}}}`)
	var masks []string
	for _, write := range w.writes() {
		masks = append(masks, write.Query.Get("updateMask"))
	}
	equal(t, "masks", masks, []string{"config.nodeCount", "config.softwareConfig.envVariables", "labels"})
}

func TestNameOfAFolderMayEndInASlash(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.answer(`managedFolders`, 0, `{"name": "logs/old/"}`)
	w.get(w.create(w.resource("gcp-types/storage-v1:managedFolders", "logs", `{bucket: b1, name: logs/old}`)))
	equal(t, "path", w.sandbox.Calls()[1].Path, "/storage/v1/b/b1/managedFolders/logs%2Fold%2F")
}
