package discover_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/deployment/discover"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

var (
	//go:embed testdata/estate.yaml
	estate string
	//go:embed testdata/discovered.yaml
	discovered string
)

type world struct {
	*testing.T
	*gatewaytest.Gateway
}

// newWorld has the resources, and no deployment.
func newWorld(t *testing.T, resources string) world {
	t.Parallel()
	w := world{t, gatewaytest.Start(t, gatewaytest.Options{})}
	w.Deploy("first", "resources:\n"+resources)
	w.Wait(w.OK(http.MethodDelete, "deployments/first?deletePolicy=ABANDON", nil).Text("name"))
	return w
}

func (w world) discover(types ...string) (found model.Discovery) {
	w.Helper()
	w.Sandbox.ResetCalls()
	w.OK(http.MethodGet, "deployments:discover?types="+strings.Join(types, ","), nil).Into(&found)
	return found
}

func (w world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func names(found model.Discovery) (names []string) {
	for _, r := range found.Resources {
		names = append(names, r.Name)
	}
	slices.Sort(names)
	return names
}

// acquire expects no write since the search, and then an empty plan.
func (w world) acquire(found model.Discovery) {
	w.Helper()
	request := model.Request{Source: &template.Source{Config: found.Config}, Policy: model.Policy{Create: model.AcquireOnly}}
	if op := w.Apply("found", request); len(op.Errors) > 0 {
		w.Fatalf("%v\n%s", op.Errors, found.Config)
	}
	for _, call := range w.Sandbox.Calls() {
		if call.Write {
			w.Fatalf("it called %s:\n%s", call.MethodID, found.Config)
		}
	}
	w.OK(http.MethodPost, "deployments/found:plan", model.Request{Source: request.Source}).Has("changes", "[]")
}

func (w world) outside(method, url, body string) {
	w.Helper()
	answer := httptest.NewRecorder()
	w.Sandbox.ServeHTTP(answer, httptest.NewRequest(method, "/"+url, strings.NewReader(body)))
	if answer.Code != http.StatusOK {
		w.Fatalf("%s: %s", url, answer.Body)
	}
}

func TestAnEstateBecomesTheConfigThatAPersonWouldWrite(t *testing.T) {
	w := newWorld(t, estate)
	found := w.discover()
	w.equal("unread", fmt.Sprint(found.Unread), "[]")
	w.equal("config", found.Config, discovered)
	w.acquire(found)

	again := w.discover()
	w.equal("what is left to find", names(again), []string(nil))
	w.equal("owned", again.Owned, len(found.Resources)-1) // one is a grant
	w.Destroy("found")
	w.equal("what exists", w.Sandbox.Resources(), []string(nil))
}

const topics = `- {name: events, type: pubsub.v1.topic}
- {name: reader, type: pubsub.v1.subscription, properties: {topic: $(ref.events.name)}}
- {name: files, type: storage.v1.bucket}
`

func TestOnlyEnabledAPIsAndNamedTypesAreAsked(t *testing.T) {
	w := newWorld(t, topics)
	asked := func() (apis []string) {
		for _, call := range w.Sandbox.Calls() {
			api, _, _ := strings.Cut(call.MethodID, ".")
			apis = append(apis, api)
		}
		return slices.Compact(slices.Sorted(slices.Values(apis)))
	}
	w.equal("all", names(w.discover()), []string{"events", "files", "reader"})
	w.equal("asked", asked(), []string{"cloudresourcemanager", "pubsub", "serviceusage", "storage"})
	w.equal("one type", names(w.discover("pubsub.v1.topic")), []string{"events"})
	w.equal("asked", asked(), []string{"pubsub"})
}

func TestWhatDeploymentsOwnOrClaimIsLeftOut(t *testing.T) {
	w := newWorld(t, topics+"- {name: zone, type: dns.v1.managedZone, properties: {dnsName: example.com., description: ours}}")
	w.Deploy("other", `resources:
- {name: theirs, type: pubsub.v1.subscription, properties: {topic: projects/test-project/topics/events}}
- {name: grant, type: "gcp-types/storage-v1:virtual.buckets.iamMemberBinding", properties: {bucket: files, role: roles/storage.objectViewer, member: allUsers}}
- {name: records, type: "gcp-types/dns-v1:resourceRecordSets", properties: {managedZone: zone, records: [{name: a.example.com., type: A, ttl: 60, rrdatas: [10.0.0.1]}]}}`)
	found := w.discover()
	w.equal("found", names(found), []string{"events", "files", "reader", "zone"})
	w.equal("owned", found.Owned, 2)
	w.equal("has their grant", strings.Contains(found.Config, "allUsers"), false)
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	w := newWorld(t, topics)
	w.Sandbox.Inject(sandbox.Fault{MethodID: `subscriptions\.list$|buckets\.getIamPolicy`, Status: http.StatusForbidden})
	found := w.discover()
	w.equal("found", names(found), []string{"events", "files"})
	var unread []string
	for _, item := range found.Unread {
		unread = append(unread, item.Type+" "+item.Place)
	}
	w.equal("unread", unread, []string{"gcp-types/pubsub-v1:projects.subscriptions ", "gcp-types/storage-v1:buckets b/files"})
	w.equal("the config says so", strings.Contains(found.Config, "may not be all"), true)

	w.Call(http.MethodGet, "deployments:discover?types=pubsub.v1.subscription", nil).Want(http.StatusForbidden, "nothing in project")
	w.Sandbox.Inject(sandbox.Fault{MethodID: `serviceusage`, Status: http.StatusForbidden})
	w.Call(http.MethodGet, "deployments:discover", nil).Want(http.StatusForbidden, "name the types")
}

func TestAnAPIThatRefusesTheWildcardIsAskedInEachLocation(t *testing.T) {
	t.Parallel()
	cloud := gatewaytest.NewSandbox(t, sandbox.Options{})
	options := gatewaytest.Options{}
	options.App.Sandbox = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/locations"):
			fmt.Fprint(w, `{"locations": [{"name": "projects/test-project/locations/us-east1"}, {"name": "projects/test-project/locations/us-west1"}]}`)
		case strings.Contains(r.URL.Path, "/locations/-/"), strings.Contains(r.URL.Path, "/locations/global/"):
			http.Error(w, `{"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "no such location"}}`, http.StatusBadRequest)
		case strings.Contains(r.URL.Path, "/locations/us-west1/"):
			http.Error(w, `{"error": {"code": 403, "status": "PERMISSION_DENIED", "message": "not here"}}`, http.StatusForbidden)
		default:
			cloud.ServeHTTP(w, r)
		}
	})
	w := world{t, gatewaytest.Start(t, options)}
	w.Sandbox = cloud
	w.outside(http.MethodPost, "cloudtasks.googleapis.com/v2/projects/test-project/locations/us-east1/queues", `{"name": "projects/test-project/locations/us-east1/queues/mail"}`)
	found := w.discover("gcp-types/cloudtasks-v2:queues")
	w.equal("found", names(found), []string{"mail"})
	w.equal("unread", len(found.Unread), 1)
	w.equal("where", found.Unread[0].Place, "us-west1")
}

func TestAnAPIsTextStaysText(t *testing.T) {
	w := newWorld(t, "- {name: files, type: storage.v1.bucket}")
	env, _ := json.Marshal([]map[string]string{
		{"name": "A", "value": "$(secret.db)"}, {"name": "B", "value": "x $(ref.files.name)"}, {"name": "C", "value": "$(out.other.key)"},
		{"name": "DSN", "value": "postgres://app:hunter2@host/db"}, {"name": "API_TOKEN", "value": "hunter2"}, {"name": "D", "value": "yes\n- name: x"},
	})
	w.outside(http.MethodPost, "run.googleapis.com/v2/projects/test-project/locations/us-east1/services?serviceId=web",
		`{"annotations": {"a\n- name: evil\nb-token": "hunter2"}, "template": {"containers": [{"image": "app", "args": ["-p", "$(secret.db)"], "env": `+string(env)+`}]}}`)
	found := w.discover()
	w.equal("unread", fmt.Sprint(found.Unread), "[]")
	w.equal("found", names(found), []string{"files", "web"})
	for _, text := range []string{"hunter2", "$(", "\n- name: evil"} {
		w.equal("has "+text, strings.Contains(found.Config, text), false)
	}
	w.equal("comments", strings.Count(found.Config, "# Left out"), 7)
	w.acquire(found)
}

func TestNamesakesAndCirclesStillApply(t *testing.T) {
	w := newWorld(t, `- {name: a, type: pubsub.v1.topic, properties: {topic: shop}}
- {name: shop, type: storage.v1.bucket}
- {name: east, type: compute.v1.address, properties: {name: shop, region: us-east1}}
- {name: west, type: compute.v1.address, properties: {name: shop, region: us-west1}}
- name: one
  type: iam.v1.serviceAccount
  properties: {accountId: first-one}
  metadata: {dependsOn: [two]}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/iam.serviceAccountUser, members: ["serviceAccount:$(ref.two.email)"]}]}}
- {name: two, type: iam.v1.serviceAccount, properties: {accountId: second-one}}
- name: back
  type: gcp-types/iam-v1:virtual.projects.serviceAccounts.iamMemberBinding
  properties: {resource: $(ref.two.name), role: roles/iam.serviceAccountUser, member: "serviceAccount:$(ref.one.email)"}`)
	found := w.discover()
	w.equal("found", names(found), []string{"first-one", "second-one", "shop-address", "shop-address-us-west1", "shop-bucket", "shop-topic"})
	w.equal("references", strings.Count(found.Config, "$(ref."), 1)
	w.acquire(found)
}

func TestWhatAnotherResourceMadeIsLeftOutOfANamedTypeToo(t *testing.T) {
	w := newWorld(t, `- {name: data, type: compute.v1.disk, properties: {zone: us-east1-b}}
- name: vm
  type: compute.v1.instance
  properties:
    zone: us-east1-b
    machineType: zones/us-east1-b/machineTypes/e2-small
    disks: [{boot: true, autoDelete: true, initializeParams: {diskSizeGb: 10}}]
    networkInterfaces: [{network: global/networks/default}]`)
	found := w.discover("compute.v1.disk")
	w.equal("found", names(found), []string{"data"})
	w.equal("automatic", found.Automatic, 1)
}

func TestMistakesAreRefusedBeforeAnyCall(t *testing.T) {
	w := newWorld(t, "  []")
	w.Sandbox.ResetCalls()
	for query, phrase := range map[string]string{
		"types=pubsub.v1.topik":                                    "pubsub.v1.topic",
		"types=pubsub.v1.topic,":                                   "type",
		"types=gcp-types/run-v2:revisions":                         "cannot be discovered",
		"types=gcp-types/iam-v1:organizations.roles":               "cannot be discovered",
		"types=gcp-types/pubsub-v1:pubsub.projects.topics.publish": "cannot be discovered",
		"types=test-project/own:things":                            "not a built-in type",
		"type=pubsub.v1.topic":                                     "types",
		"types=" + strings.Repeat("a,", 2000):                      "at most 2000",
	} {
		w.Call(http.MethodGet, "deployments:discover?"+query, nil).Want(http.StatusBadRequest, phrase)
	}
	w.equal("calls", len(w.Sandbox.Calls()), 0)
	w.equal("an empty project", strings.HasSuffix(w.discover().Config, "resources: []\n"), true)
}

// TestEveryTypeCanBeListed also counts them: -v prints the figure.
func TestEveryTypeCanBeListed(t *testing.T) {
	catalog, err := provider.NewCatalog(provider.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var services []string
	for _, entry := range discovery.List() {
		services = append(services, entry.Host)
	}
	apis := map[string]bool{}
	types := discover.Types(t.Context(), catalog, slices.Compact(slices.Sorted(slices.Values(services))))
	for _, typ := range types {
		apis[typ.Survey().Service()] = true
		if _, isChild := typ.Address().Shape().Parent(); isChild {
			continue
		}
		subject := address.Subject{Project: "some-project", Location: "us-east1"}
		if subject.Identity, err = typ.Locator().Locate(t.Context(), subject, address.ForList); err == nil {
			_, err = typ.Requests().List(t.Context(), subject, wire.ListOptions{})
		}
		if err != nil {
			t.Errorf("%s: %v", typ.Name(), err)
		}
	}
	t.Logf("%d types of %d APIs", len(types), len(apis))
	if len(types) < 500 {
		t.Errorf("only %d types are listed", len(types))
	}
}
