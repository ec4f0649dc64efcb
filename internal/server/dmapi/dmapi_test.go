package dmapi_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/server/dmapi"
)

const (
	root        = "/deploymentmanager/v2/projects/test-project/global/"
	deployments = root + "deployments"
	shop        = deployments + "/shop"
	web         = "providers/run-v2/services/web?location=us-central1"
	image       = "properties.template.containers[0].image"
)

type body = map[string]any

func target(image string) body {
	return body{"config": body{"content": `resources:
- name: app/web
  type: gcp-types/run-v2:projects.locations.services
  properties: {serviceId: web, location: us-central1, template: {containers: [{image: ` + image + `}]}}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}`}}
}

func labels(value string) []body { return []body{{"key": "stage", "value": value}} }

type gateway struct{ *gatewaytest.Gateway }

func start(t *testing.T, box sandbox.Options) gateway {
	t.Parallel()
	return gateway{gatewaytest.Start(t, gatewaytest.Options{Sandbox: box})}
}

// change sends a write, and returns its operation when that is done.
func (g gateway) change(method, path string, request body, headers ...string) gatewaytest.Reply {
	return g.OK("GET", root+"operations/"+g.Wait(g.OK(method, path, request, headers...).Text("name")).Name, nil)
}

func (g gateway) fingerprint() string { return g.OK("GET", shop, nil).Text("fingerprint") }

func describe(t *testing.T, version string) *discovery.Document {
	doc, err := discovery.Embedded("deploymentmanager", version)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestEveryDescribedMethodHasARoute(t *testing.T) {
	parameter := regexp.MustCompile(`\{\w+\}`)
	routed := map[string]bool{}
	for _, route := range dmapi.Routes(nil, nil) {
		routed[route.Method+" "+parameter.ReplaceAllString(route.Pattern, "*")] = true
	}
	for _, version := range []string{"v2", "v2beta", "alpha"} {
		for _, collection := range describe(t, version).Collections() {
			for _, method := range collection.Methods {
				if !routed[method.HttpMethod+" /"+parameter.ReplaceAllString(method.Path, "*")] {
					t.Errorf("%s has no route in %s", method.Id, version)
				}
			}
		}
	}
}

// misfits lists the places where a value departs from its schema.
func misfits(path string, value any, field *discovery.Field) (found []string) {
	kind := "string"
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, child := range value {
			found = append(found, misfits(path+"."+key, child, field.Child(key))...)
		}
	case []any:
		kind = "array"
		for _, item := range value {
			found = append(found, misfits(path+"[]", item, field.Items())...)
		}
	case json.Number:
		kind = "integer"
	case string:
		if enum := field.Enum(); len(enum) > 0 && !slices.Contains(enum, value) {
			found = append(found, path+" is outside its enum")
		}
	default:
		kind = fmt.Sprintf("%T", value)
	}
	if field.Type() != kind {
		found = append(found, fmt.Sprintf("%s is %s, and described as %q", path, kind, field.Type()))
	}
	return found
}

func TestAnswersFitTheDiscoveryDocuments(t *testing.T) {
	g := start(t, sandbox.Options{})
	const beta = "/deploymentmanager/v2beta/projects/test-project/global/"
	g.OK("POST", beta+"typeProviders", body{"name": "mine", "descriptorUrl": "https://run.googleapis.com/$discovery/rest?version=v2"})
	g.change("POST", deployments, body{"name": "shop", "description": "Shop", "labels": labels("dev"), "target": target("nginx")})
	g.change("POST", deployments, body{"name": "rival", "target": body{"config": body{"content": "resources: ["}}})
	g.OK("PATCH", web, `{"template": {"containers": [{"image": "drifted"}]}}`)
	g.change("PATCH", shop, body{"target": target("nginx")}).Has("warnings[0].data[1].value", "app/web")
	g.change("PATCH", shop, body{"target": target("gcr.io/p/missing")})
	manifest := g.OK("GET", shop+"/manifests", nil).Text("manifests[0].name")

	for version, base := range map[string]string{"v2": root, "v2beta": beta, "alpha": strings.Replace(beta, "v2beta", "alpha", 1)} {
		schemas := map[string]string{
			"deployments": "DeploymentsListResponse", "deployments/shop": "Deployment", "operations": "OperationsListResponse",
			"deployments/shop/manifests": "ManifestsListResponse", "deployments/shop/manifests/" + manifest: "Manifest",
			"deployments/shop/resources": "ResourcesListResponse", "deployments/shop/resources/app%2Fweb": "Resource",
		}
		if version == "v2beta" {
			schemas["typeProviders"], schemas["types?maxResults=1"] = "TypeProvidersListResponse", "TypesListResponse"
			schemas["typeProviders/mine/types"], schemas["typeProviders/mine/types/jobs"] = "TypeProvidersListTypesResponse", "TypeInfo"
		}
		for path, schema := range schemas {
			var answer any
			g.OK("GET", base+path, nil).Into(&answer)
			if found := misfits(schema, answer, describe(t, version).Schema(schema)); len(found) > 0 {
				t.Errorf("%s%s: %q", base, path, found)
			}
		}
	}
}

func TestOperationErrorsHaveDeploymentManagersShape(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.Sandbox.Inject(sandbox.Fault{MethodID: "services.create", Status: 403})
	failed := g.change("POST", deployments, body{"name": "shop", "target": target("nginx")}).
		Has("error.errors[0].code", "RESOURCE_ERROR").Has("error.errors[0].location", "/deployments/shop/resources/app/web")
	var message struct {
		ResourceType, ResourceErrorCode string
		ResourceErrorMessage            struct{ Status, HTTPMethod, RequestPath string }
	}
	err := json.Unmarshal([]byte(failed.Text("error.errors[0].message")), &message)
	const want = "{gcp-types/run-v2:projects.locations.services 403 {PERMISSION_DENIED POST https://run.googleapis.com/v2/"
	if err != nil || !strings.HasPrefix(fmt.Sprint(message), want) {
		t.Errorf("the message reads as %v, with %v", message, err)
	}
	g.OK("GET", shop+"/resources", nil).Has("resources[0].update.state", "FAILED").Has("resources[0].update.error.errors[0].code", "RESOURCE_ERROR")

	g.change("PATCH", shop, body{"target": body{"config": body{"content": "resources: ["}}}).
		Has("error.errors[0].code", "MANIFEST_EXPANSION_USER_ERROR").
		Want(200, `"location":"/deployments/shop/manifests/manifest-`, "Manifest expansion encountered the following errors: config:")
}

func TestRefusals(t *testing.T) {
	g := start(t, sandbox.Options{Rollout: time.Hour})
	g.OK("POST", deployments, body{"name": "shop", "target": target("nginx")})
	now := g.fingerprint()
	for _, c := range []struct {
		method, path    string
		request         any
		status          int
		reason, message string
	}{
		{"POST", deployments, body{"name": "shop", "target": target("nginx")}, 409, "duplicate", "already exists"},
		{"POST", deployments, body{"name": "Shop", "target": target("nginx")}, 400, "invalid", "lower-case"},
		{"POST", deployments, body{"name": "new", "target": body{}}, 400, "invalid", "target.config"},
		{"POST", deployments + "?createPolicy=STEAL", body{"name": "new", "target": target("nginx")}, 400, "invalid", "createPolicy"},
		{"POST", deployments + "?previw=true", body{"name": "new", "target": target("nginx")}, 400, "invalid", "did you mean"},
		{"PUT", shop, body{"fingerprint": now, "taget": target("nginx")}, 400, "invalid", "did you mean"},
		{"PUT", shop, body{"fingerprint": now, "name": "other"}, 400, "invalid", "renamed"},
		{"PUT", shop, body{}, 400, "invalid", "fingerprint"},
		{"PUT", shop, body{"fingerprint": "c3RhbGU="}, 412, "conditionNotMet", "fingerprint"},
		{"PUT", shop, body{"fingerprint": now}, 409, "conflict", "ongoing conflicting operation"},
		{"POST", shop + "/stop", body{}, 400, "invalid", "fingerprint"},
		{"DELETE", shop, nil, 409, "conflict", "ongoing"},
		{"DELETE", shop, body{"deletePolicy": "ABANDON"}, 400, "invalid", "deletePolicy"},
		{"GET", shop + "/resources/none", nil, 404, "notFound", "deployments/shop/resources/none' is not found"},
		{"GET", shop + "/getIamPolicy", nil, 501, "notImplemented", "access file"},
		{"GET", deployments + "?orderBy=size", nil, 400, "invalid", "orderBy"},
		{"GET", deployments + "?filter=name", nil, 400, "invalid", "filter"},
		{"GET", deployments + "?pageToken=%21", nil, 400, "invalid", "page token"},
		{"GET", shop + "/resources?pageToken=-1", nil, 400, "invalid", "page token"},
	} {
		t.Run(c.method+" "+c.path, func(t *testing.T) {
			g.As(t, g.Token).Call(c.method, c.path, c.request).Want(c.status, c.message).Has("error.errors[0].reason", c.reason)
		})
	}
}

func TestPutReplacesAndPatchKeeps(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.change("POST", deployments, body{"name": "shop", "description": "Shop", "labels": labels("dev"), "target": target("nginx")})
	g.change("PATCH", shop, body{"target": target("httpd")})
	g.OK("GET", shop, nil).Has("description", "Shop").Has("labels[0].value", "dev")

	var read body
	g.OK("GET", shop, nil).Into(&read)
	read["description"] = "Read, changed and put"
	g.change("PUT", shop, read)
	g.OK("GET", shop, nil).Has("description", "Read, changed and put").Has("labels[0].value", "dev")

	g.change("PUT", shop, body{"fingerprint": g.fingerprint(), "target": target("httpd")})
	g.OK("GET", shop, nil).Has("description", "").Has("labels", "")
}

func TestLabelsAloneLeaveAPreviewPending(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.change("POST", deployments+"?preview=True", body{"name": "shop", "labels": labels("previewed"), "target": target("nginx")})
	g.change("PUT", shop, body{"fingerprint": g.fingerprint(), "labels": labels("put")}, "X-Cloud-DM-Patch", "True")
	g.change("PATCH", shop, body{"labels": labels("patched")})
	g.OK("GET", shop, nil).Has("labels[0].value", "patched").Has("update.labels[0].value", "previewed").Has("manifest", "")
	g.OK("GET", "deployments/shop:plan", nil).Has("changes[*].action", "CREATE")
	g.Call("GET", web, nil).Want(404)

	g.change("PUT", shop, body{"fingerprint": g.fingerprint()}, "X-Cloud-DM-Patch", "False").Has("error", "")
	g.OK("GET", shop, nil).Has("labels[0].value", "previewed").Has("update", "")
	g.OK("GET", web, nil)
}

func TestDriftIsKeptUnlessTheUpdateFixesIt(t *testing.T) {
	g := start(t, sandbox.Options{})
	g.change("POST", deployments, body{"name": "shop", "target": target("nginx")})
	g.OK("PATCH", web, `{"template": {"containers": [{"image": "from-ci"}]}}`)
	g.change("PUT", shop, body{"fingerprint": g.fingerprint(), "target": target("nginx")})
	g.OK("GET", web, nil).Has(image, "from-ci")
	g.change("PUT", shop+"?fixDrift=true", body{"fingerprint": g.fingerprint()})
	g.OK("GET", web, nil).Has(image, "nginx")
}

func TestListsPageFilterAndSort(t *testing.T) {
	g := start(t, sandbox.Options{})
	for _, name := range []string{"c", "a", "e", "b", "d"} {
		stage := map[bool]string{true: "prod", false: "dev"}[name == "a" || name == "e"]
		g.change("POST", deployments, body{"name": name, "labels": labels(stage), "target": body{"config": body{"content": "resources: []"}}})
		time.Sleep(2 * time.Millisecond) // times are kept to the millisecond
	}
	for query, want := range map[string]string{
		"maxResults=2": "a,b c,d e",
		"maxResults=2&filter=labels.stage%3Dprod":       "a e",
		"maxResults=3&orderBy=creationTimestamp%20desc": "d,b,e a,c",
		"filter=name%3Dnone":                            "",
	} {
		var pages []string
		for token := ""; len(pages) == 0 || token != ""; {
			page := g.OK("GET", deployments+"?"+query+"&pageToken="+url.QueryEscape(token), nil)
			pages, token = append(pages, page.Text("deployments[*].name")), page.Text("nextPageToken")
		}
		if got := strings.Join(pages, " "); got != want {
			t.Errorf("%s gives the pages %q, not %q", query, got, want)
		}
	}
}
