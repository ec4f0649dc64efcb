package uniform_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	services = "providers/run-v2/services"
	at       = "?location=us-central1"
	web      = services + "/web" + at
	bucket   = "providers/storage-v1/buckets/files"
	records  = "providers/dns-v1/resourceRecordSets"
	record   = records + "/projects/test-project/managedZones/z/rrsets/a.example.com./A"
	image    = "properties.template.containers[0].image"
)

func service(name, image string) string {
	return `{"name": "` + name + `", "properties": {"template": {"containers": [{"image": "` + image + `"}]}}}`
}

// start runs a gateway with no store, which the whole uniform API must do without.
func start(t *testing.T, box sandbox.Options) *gatewaytest.Gateway {
	t.Parallel()
	return gatewaytest.Start(t, gatewaytest.Options{Sandbox: box, App: app.Options{UniformOnly: true}})
}

func withService(t *testing.T) *gatewaytest.Gateway {
	g := start(t, sandbox.Options{})
	g.OK("POST", services+at, service("web", "nginx"))
	g.Sandbox.ResetCalls()
	return g
}

func TestMistakesAreNamedBeforeAnyCall(t *testing.T) {
	g := start(t, sandbox.Options{})
	for _, c := range []struct {
		method, path, body string
		status             int
		message            string
	}{
		{"GET", "providers/runn-v2/services" + at, "", 404, `did you mean "run-v2"`},
		{"GET", "providers/run-v2/servces" + at, "", 404, `did you mean "services"`},
		{"GET", services + "/web", "", 400, "location"},
		{"GET", services + "/web?location=example.com/", "", 400, "location"},
		{"GET", "providers/run-v1/services/web?location=example.com%23", "", 400, "location"},
		{"GET", services + "/%2E%2E" + at, "", 400, ".."},
		{"DELETE", services + "/web%2Frevisions%2Fx" + at, "", 400, "web/revisions/x"},
		{"GET", "/v1/projects/-/" + services + at, "", 400, "not a project id"},
		{"GET", "/v1/projects/a%2Fb/" + services + at, "", 400, "not a project id"},
		{"GET", services + at + "&pageSize=many", "", 400, "pageSize"},
		{"DELETE", web + "&dryrun=true", "", 400, `did you mean "dryRun"`},
		{"DELETE", web + "&dryRun=yes", "", 400, "true or false"},
		{"DELETE", web + "&dryRun=false&dryRun=true", "", 400, "2 times"},
		{"DELETE", web + ";dryRun=true", "", 400, "query"},
		{"POST", services + at, `{"name": "web",`, 400, "not JSON"},
		{"POST", services + at, `{"name": "web", "propertys": {}}`, 400, `did you mean "properties"`},
		{"POST", services + at, `{"name": "web", "properties": {"templat": {}}}`, 400, `did you mean "template"`},
		{"POST", services + at, `{"properties": {"template": {}}}`, 400, "name"},
		{"PUT", web, `{}`, 400, "properties"},
		{"PUT", web, service("other", "nginx"), 400, "renamed"},
		{"PATCH", web, `[]`, 400, "json-patch"},
		{"POST", services + "/web:setIamPolicy" + at, `{}`, 400, "policy"},
		{"POST", services + "/web:modifyIamPolicy" + at, `{}`, 400, "add"},
		{"POST", services + "/web:modifyIamPolicy" + at, `{"remove": [{"role": "roles/run.invoker"}]}`, 400, "remove: [0].members: is required"},
		{"PUT", record, `{"properties": {"type": "TXT"}}`, 400, `the type "TXT", but the request is for`},
		{"PUT", record, `{"properties": {"name": "b.example.com."}}`, 400, `"b.example.com.", but the request is for`},
		{"GET", records + "/a.example.com.?parent=managedZones/z", "", 400, `give the property "type", or the whole id`},
		{"POST", "providers/run-v2/jobs/j:runn" + at, `{}`, 404, `did you mean "run"`},
		{"POST", "providers/run-v2/revisions" + at, `{"name": "r"}`, 405, "no create"},
		{"GET", "providers/run-v2/run.projects.locations.jobs.run/j" + at, "", 400, "only deployments"},
		{"GET", services + ":poll?token=e30", "", 400, "token"},
		{"PUT", services + at, "", 405, "GET, POST"},
		{"GET", "deployments", "", 501, "only the uniform API"},
	} {
		t.Run(c.method+" "+c.path, func(t *testing.T) {
			reply := g.As(t, g.Token).Call(c.method, c.path, c.body).Want(c.status)
			if message := reply.Text("error.message"); !strings.Contains(message, c.message) || reply.Text("error.status") == "" {
				t.Errorf("want an envelope that says %q: %s", c.message, reply.Body)
			}
		})
	}
	for _, call := range g.Sandbox.Calls() {
		if call.MethodID != "" { // a description may be fetched again
			t.Errorf("%s was called", call.MethodID)
		}
	}
}

func TestUpstreamErrorsKeepTheirStatusAndNameTheCall(t *testing.T) {
	g := withService(t)
	g.Call("GET", services+"/absent"+at, nil).Want(404).
		Has("error.status", "NOT_FOUND").
		Has("error.details[0].metadata.method", "run.projects.locations.services.get").
		Has("error.details[0].metadata.url", "https://run.googleapis.com/v2/projects/test-project/locations/us-central1/services/absent")
	g.Call("POST", services+at, service("web", "nginx")).Want(409).Has("error.status", "ALREADY_EXISTS")
	if reply := g.Call("POST", services+at, service("broken", "gcr.io/p/missing")); reply.Status < 400 {
		t.Errorf("a failed rollout answered %d", reply.Status)
	}
	g.OK("GET", services+"/broken"+at, nil).Has("state", "FAILED").Want(200, `"reason"`)
}

func TestPutByIDTakesPropertiesThatAgreeWithIt(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.OK("PUT", "providers/dns-v1/managedZones/z", `{"properties": {"dnsName": "example.com.", "description": "d"}}`)
	g.OK("PUT", record, `{"properties": {"name": "a.example.com.", "type": "A", "ttl": 5, "rrdatas": ["10.0.0.1"]}}`)
	g.OK("PUT", record, `{"properties": {"ttl": 5, "rrdatas": ["10.0.0.2"]}}`).Has("properties.rrdatas[0]", "10.0.0.2")
}

func TestAMisspeltPolicyIsRefused(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.OK("PUT", bucket, `{"properties": {}}`)
	g.Sandbox.ResetCalls()
	g.Call("POST", bucket+":setIamPolicy", `{"policy": {"binding": []}}`).Want(400, "policy.binding: unknown field; did you mean")
	g.Call("POST", bucket+":setIamPolicy", `{"policy": {"role": "roles/owner"}}`).Want(400, "policy.role: unknown field")
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("wrote: %v", writes)
	}
}

func TestNoWriteReachesAnotherProjectsBucket(t *testing.T) {
	g := start(t, sandbox.Options{})
	const theirs = "/v1/projects/other-project/" + bucket
	g.OK("PUT", theirs, `{"properties": {}}`)
	writes := []struct{ method, suffix, body string }{
		{"PUT", "", `{"properties": {"labels": {"a": "b"}}}`},
		{"PATCH", "", `{"labels": {"a": "c"}}`},
		{"POST", ":setIamPolicy", `{"policy": {}}`},
		{"POST", ":modifyIamPolicy", `{"add": [{"role": "roles/storage.objectViewer", "members": ["allUsers"]}]}`},
		{"DELETE", "?dryRun=true", ""},
		{"DELETE", "", ""},
		{"DELETE", "?allowMissing=true", ""},
	}
	g.Sandbox.ResetCalls()
	for _, w := range writes {
		g.Call(w.method, bucket+w.suffix, w.body).Want(409, "is not in project test-project")
	}
	g.Call("POST", bucket+":lockRetentionPolicy", `{"ifMetagenerationMatch": "1"}`).Want(409, "is not in project test-project")
	if made := g.Writes(); len(made) > 0 {
		t.Errorf("wrote: %v", made)
	}
	g.OK("GET", bucket, nil)
	for _, w := range writes {
		g.OK(w.method, theirs+w.suffix, w.body)
	}
	g.Call("DELETE", bucket, nil).Want(404)
}

func TestAnEtagForAResourceThatHasNone(t *testing.T) {
	g := start(t, sandbox.Options{})
	const topic = "providers/pubsub-v1/topics/events"
	g.OK("PUT", topic, `{"properties": {}}`)
	g.Call("PUT", topic, `{"etag": "1", "properties": {}}`).Want(412, "has no etag")
}

func TestDryRunWritesNothing(t *testing.T) {
	g := withService(t)
	const url = "https://run.googleapis.com/v2/projects/test-project/locations/us-central1/services"
	for _, c := range []struct{ method, path, body, sent, url string }{
		{"POST", services + at, service("new", "nginx"), "POST", url + "?serviceId=new"},
		{"GET", web, "", "GET", url + "/web"},
		{"PUT", web, service("web", "httpd"), "PATCH", url + "/web?"},
		{"PATCH", web, `{"properties": {"description": "d"}}`, "PATCH", url + "/web?updateMask=description"},
		{"DELETE", web, "", "DELETE", url + "/web"},
		{"POST", services + "/web:setIamPolicy" + at, `{"policy": {}}`, "POST", url + "/web:setIamPolicy"},
		{"POST", services + "/web:modifyIamPolicy" + at, `{"add": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}`, "POST", url + "/web:setIamPolicy"},
		{"POST", "providers/run-v2/jobs/j:run" + at, "", "POST", strings.TrimSuffix(url, "services") + "jobs/j:run"},
	} {
		reply := g.OK(c.method, c.path+"&dryRun=true", c.body).Has("requests[*].method", c.sent)
		if !strings.HasPrefix(reply.Text("requests[0].url"), c.url) || !strings.Contains(reply.Text("requests[0].headers.Authorization"), "redacted") {
			t.Errorf("%s %s: want %s with a masked token: %s", c.method, c.path, c.url, reply.Body)
		}
	}
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("dry runs wrote: %v", writes)
	}
}

func TestPatchTakesBothFormatsWithOrWithoutTheEnvelope(t *testing.T) {
	g := withService(t)
	const operations = "application/json-patch+json; charset=utf-8"
	g.OK("PATCH", web, `{"properties": {"labels": {"a": "1", "b": "2"}}}`).Has("properties.labels.a", "1").Has(image, "nginx")
	g.OK("PATCH", web, "\ufeff"+`{"labels": {"a": null}}`).Has("properties.labels.a", "").Has("properties.labels.b", "2")
	g.OK("PATCH", web, `[{"op": "replace", "path": "/properties/template/containers/0/image", "value": "httpd"}]`, "Content-Type", operations).Has(image, "httpd")
	g.OK("PATCH", web, `[{"op": "move", "from": "/labels/b", "path": "/labels/c"}]`, "Content-Type", operations).Has("properties.labels.c", "2")
	g.Call("PATCH", web, `{"properties": {}, "labels": {"d": "4"}}`).Want(400, "labels")
}

func TestWritesHonourTheETag(t *testing.T) {
	g := withService(t)
	read := g.OK("GET", web, nil)
	stale := read.Header.Get("ETag")
	fresh := g.OK("PATCH", web, `{"description": "one"}`, "If-Match", stale).Text("etag")
	g.Sandbox.ResetCalls()
	g.Call("PATCH", web, `{"description": "two"}`, "If-Match", stale).Want(412)
	g.Call("PUT", web, service("web", "httpd"), "If-Match", stale).Want(412)
	g.Call("PUT", web, string(read.Body)).Want(412)
	g.Call("DELETE", web, nil, "If-Match", stale).Want(412)
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("stale requests wrote: %v", writes)
	}
	g.OK("DELETE", web, nil, "If-Match", fresh)
}

func TestAResourceCanBePutBackAsItWasRead(t *testing.T) {
	g := withService(t)
	edited := strings.Replace(string(g.OK("GET", web, nil).Body), `"nginx"`, `"httpd"`, 1)
	g.OK("PUT", web, edited).Has(image, "httpd")
}

func TestEveryReadShowsWhatIsLive(t *testing.T) {
	g := withService(t)
	before := g.OK("GET", web, nil).Has("state", "READY").Text("etag")
	g.OK("GET", web, nil).Has("etag", before)
	g.Call("PUT", web, service("web", "gcr.io/p/missing"))
	if after := g.OK("GET", web, nil).Has("state", "FAILED").Text("etag"); after == before {
		t.Errorf("the etag is still %s", before)
	}
	g.OK("DELETE", web, nil)
	g.Call("GET", web, nil).Want(404)
}

func TestListsComeInPages(t *testing.T) {
	g := withService(t)
	g.OK("PUT", services+"/api"+at, service("api", "nginx"))
	first := g.OK("GET", services+at+"&pageSize=1", nil)
	second := g.OK("GET", services+at+"&pageSize=1&pageToken="+first.Text("nextPageToken"), nil).Has("nextPageToken", "")
	names := []string{first.Text("resources[*].name"), second.Text("resources[*].name")}
	if slices.Sort(names); !slices.Equal(names, []string{"api", "web"}) {
		t.Errorf("the pages hold %q", names)
	}
	g.OK("GET", services+"?location=europe-west1", nil).Want(200, `"resources":[]`)
}

func TestAnyReplicaFollowsAnAcceptedWrite(t *testing.T) {
	g := start(t, sandbox.Options{})
	replica := gatewaytest.Start(t, g.Options)
	follow := func(reply gatewaytest.Reply) gatewaytest.Reply {
		t.Helper()
		reply.Want(http.StatusAccepted).Has("state", "PENDING")
		return replica.Call("GET", reply.Header.Get("Location"), nil)
	}
	const later = at + "&wait=false"
	follow(g.Call("POST", services+later, service("web", "nginx"))).Want(200).Has("state", "READY").Has(image, "nginx")
	follow(g.Call("DELETE", services+"/web"+later, nil)).Want(200)
	g.Call("GET", web, nil).Want(404)

	const knative = `{"name": "old", "properties": {"spec": {"template": {"spec": {"containers": [{"image": "gcr.io/p/missing"}]}}}}}`
	follow(g.Call("POST", "providers/run-v1/services"+later, knative)).Want(400, "missing")

	g.OK("POST", "providers/run-v2/jobs"+at, `{"name": "j", "properties": {"template": {"template": {"containers": [{"image": "busybox"}]}}}}`)
	running := g.Call("POST", "providers/run-v2/jobs/j:run"+later, nil).Want(http.StatusAccepted)
	replica.OK("GET", running.Header.Get("Location")+"&wait=true", nil).Has("properties.succeededCount", "1")
}

func TestALongWaitEndsInAccepted(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{
		Sandbox: sandbox.Options{Rollout: time.Hour}, App: app.Options{UniformOnly: true, WaitLimit: 50 * time.Millisecond},
	})
	location := g.Call("POST", services+at, service("web", "nginx")).Want(http.StatusAccepted).Header.Get("Location")
	g.Call("GET", location+"&wait=true", nil).Want(http.StatusAccepted).Has("name", "web")
}

func TestShutdownAnswersWaitingWrites(t *testing.T) {
	g := start(t, sandbox.Options{Rollout: time.Hour})
	g.Sandbox.Before(func(call sandbox.Call) {
		if strings.Contains(call.MethodID, "operations") {
			go g.Stop()
		}
	})
	g.Call("POST", services+at, service("web", "nginx")).Want(http.StatusAccepted)
}

func TestTheCatalogue(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.OK("GET", "providers", nil).Want(200, `{"name":"run-v2","title":"Cloud Run Admin API","builtin":true}`)
	g.OK("GET", "providers/run-v2", nil).Want(200, `"type":"gcp-types/run-v2:projects.locations.services.revisions","verbs":["get","list","delete"]`)
	g.OK("GET", services+":describe", nil).Has("collection", "projects.locations.services").Want(200, "serviceId", "Authorization")
}
