package uniform_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestListPassesTheAPIsParametersOn(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.OK("PUT", "providers/storage-v1/buckets/files", `{"properties": {}}`)
	for path, sent := range map[string]string{
		"compute-v1/networks?filter=name%3Da%26b":                                        "filter=name%3Da%26b",
		"compute-v1/instances?filter=status%3DRUNNING&pageSize=2":                        "filter=status%3DRUNNING&maxResults=2",
		"run-v1/namespaces.services" + at + "&labelSelector=team%3Dweb":                  "labelSelector=team%3Dweb",
		"storage-v1/buckets?prefix=fi":                                                   "prefix=fi&project=test-project",
		"storage-v1/objects?parent=files&prefix=logs/":                                   "prefix=logs%2F",
		"cloudscheduler-v1/projects.locations?extraLocationTypes=a&extraLocationTypes=b": "extraLocationTypes=a&extraLocationTypes=b",
	} {
		g.Sandbox.ResetCalls()
		g.OK("GET", "providers/"+path, nil)
		if calls := g.Sandbox.Calls(); calls[len(calls)-1].Query.Encode() != sent {
			t.Errorf("%s sent %s, want %s", path, calls[len(calls)-1].Query.Encode(), sent)
		}
	}
	g.Call("GET", "providers/compute-v1/networks?fitler=a", nil).Want(400, `did you mean \"filter\"`, "orderBy")
	g.Call("GET", services+at+"&filter=a", nil).Want(400, "showDeleted")
	g.Call("GET", "providers/compute-v1/networks?filter=a&filter=b", nil).Want(400, "2 times")
	for _, kept := range []string{"storage-v1/buckets?project=other", "storage-v1/buckets?userProject=other", "run-v1/namespaces.services?watch=true"} {
		g.Call("GET", "providers/"+kept, nil).Want(400, "unknown query parameter")
	}
}

func TestListSpansLocations(t *testing.T) {
	g := start(t, sandbox.Options{})
	for _, region := range []string{"europe-west1", "us-east1"} {
		g.OK("POST", services+"?location="+region, service("web", "nginx"))
		g.OK("PUT", "providers/compute-v1/addresses/web?location="+region, `{"properties": {}}`)
	}
	for _, collection := range []string{"providers/run-v1/projects.locations.services", "providers/compute-v1/addresses"} {
		for _, query := range []string{"", "?location=-"} {
			ids := strings.Split(g.OK("GET", collection+query, nil).Text("resources[*].id"), ",")
			if len(ids) != 2 || !strings.Contains(ids[0], "europe-west1") || !strings.Contains(ids[1], "us-east1") {
				t.Errorf("%s%s lists %v", collection, query, ids)
			}
		}
	}
	g.Call("GET", services, nil).Want(400, "give ?location=")
}

func TestAnIDIsEnoughToAddressAResource(t *testing.T) {
	g := start(t, sandbox.Options{})
	const image = `{"containers": [{"image": "nginx"}]}`
	g.OK("POST", "providers/dns-v1/managedZones", `{"name": "zone", "properties": {"dnsName": "example.com.", "description": "A zone"}}`)
	g.OK("POST", "providers/sqladmin-v1/instances", `{"name": "main", "properties": {"settings": {"tier": "db-f1-micro"}}}`)
	for _, c := range []struct{ collection, query, body string }{
		{"run-v2/services", at, service("web", "nginx")},
		{"run-v1/namespaces.services", at, `{"name": "old", "properties": {"spec": {"template": {"spec": ` + image + `}}}}`},
		{"compute-v1/networks", "", `{"name": "net"}`},
		{"compute-v1/disks", "?location=us-central1-a", `{"name": "data"}`},
		{"storage-v1/buckets", "", `{"name": "files"}`},
		{"pubsub-v1/topics", "", `{"name": "events"}`},
		{"iam-v1/serviceAccounts", "", `{"name": "web-runner"}`},
		{"secretmanager-v1/secrets", "", `{"name": "db", "properties": {"replication": {"automatic": {}}}}`},
		{"bigquery-v2/datasets", "", `{"name": "sales"}`},
		{"sqladmin-v1/databases", "?parent=main", `{"name": "shop"}`},
		{"sqladmin-v1/users", "?parent=main", `{"name": "app", "properties": {"host": "%"}}`},
		{"dns-v1/resourceRecordSets", "?parent=zone", `{"name": "www.example.com.", "properties": {"type": "A", "ttl": 60, "rrdatas": ["192.0.2.1"]}}`},
	} {
		t.Run(c.collection, func(t *testing.T) {
			g := g.As(t, g.Token)
			collection := "providers/" + c.collection
			id := g.OK("POST", collection+c.query, c.body).Text("id")
			escaped := collection + "/" + url.PathEscape(id)
			read := g.OK("GET", escaped, nil).Has("id", id)
			g.OK("GET", collection+"/"+strings.ReplaceAll(url.PathEscape(id), "%2F", "/"), nil).Has("id", id)
			g.OK("GET", collection+c.query, nil).Want(200, id)
			g.OK("PATCH", escaped, `{}`).Has("name", read.Text("name"))
			g.OK("DELETE", escaped, nil)
			g.Call("GET", escaped, nil).Want(404)
		})
	}
}

func TestAnIDAndTheRestOfTheRequestMustAgree(t *testing.T) {
	g := withService(t)
	const byID = services + "/projects/test-project/locations/us-central1/services/web"
	g.OK("GET", byID+":getIamPolicy"+at, nil)
	g.Call("DELETE", byID+"?location=europe-west1", nil).Want(400, "says otherwise")
	g.Call("DELETE", byID+"?parent=projects/other/locations/us-central1", nil).Want(400, "says otherwise")
	g.Call("DELETE", byID+"/revisions/web-1", nil).Want(400)
	g.Call("DELETE", strings.Replace(byID, "us-central1", "-", 1), nil).Want(400, "only a list")
	g.Call("PUT", byID, `{"properties": {"name": "projects/test-project/locations/us-central1/services/other"}}`).Want(400, "but the request is for")
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestDeleteMayAllowAMissingResource(t *testing.T) {
	g := withService(t)
	for range 2 {
		g.OK("DELETE", web+"&allowMissing=true", nil)
	}
	g.Call("DELETE", web, nil).Want(404)
	g.Sandbox.Inject(sandbox.Fault{Status: 404, Body: "<html>No such host</html>"})
	g.Call("DELETE", web+"&allowMissing=true", nil).Want(502)
}

func TestGetMayWaitForReadiness(t *testing.T) {
	g := start(t, sandbox.Options{Rollout: time.Hour})
	g.Call("POST", services+at+"&wait=false", service("web", "nginx")).Want(202)
	g.OK("GET", web+"&wait=10ms", nil).Has("state", "PENDING")
	g.Call("GET", web+"&wait=soon", nil).Want(400, "duration")
	g.Call("GET", services+"/other"+at+"&wait=true", nil).Want(404)

	g.Sandbox.Inject(sandbox.Fault{MethodID: "services.get", Skip: 2, Status: 200,
		Body: `{"terminalCondition": {"type": "Ready", "state": "CONDITION_SUCCEEDED"}}`})
	g.OK("GET", web+"&wait=true", nil).Has("state", "READY")
}
