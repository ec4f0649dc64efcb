package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	dm "google.golang.org/api/deploymentmanager/v2beta"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const typeProviderDescriptor = "https://run.googleapis.com/$discovery/rest?version=v2"

// typeProviderCall ends the test if a call of Google's client fails.
func typeProviderCall[T any](t *testing.T, do func(...googleapi.CallOption) (T, error)) T {
	t.Helper()
	result, err := do()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func typeProviderRefusal[T any](t *testing.T, do func(...googleapi.CallOption) (T, error), code int, message string) {
	t.Helper()
	_, err := do()
	if refusal, ok := errors.AsType[*googleapi.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, message) {
		t.Errorf("got %v, want %d and %q", err, code, message)
	}
}

func TestTypeProvidersThroughGooglesGoClient(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	signedIn := oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: g.Token}))
	client, err := dm.NewService(t.Context(), option.WithEndpoint(g.URL+"/"), option.WithHTTPClient(signedIn))
	if err != nil {
		t.Fatal(err)
	}
	providers, project := client.TypeProviders, g.Project
	label := &dm.InputMapping{Location: "BODY", FieldName: "labels.via", MethodMatch: "^create$", Value: `$.concat("mine")`}
	mine := &dm.TypeProvider{Name: "mine", DescriptorUrl: typeProviderDescriptor, Options: &dm.Options{InputMappings: []*dm.InputMapping{label}}}

	op := typeProviderCall(t, providers.Insert(project, mine).Do)
	if op = typeProviderCall(t, client.Operations.Get(project, op.Name).Do); op.Status != "DONE" || op.Error != nil || !strings.HasSuffix(op.TargetLink, "/global/typeProviders/mine") {
		t.Errorf("the insert's operation is %+v", op)
	}
	typeProviderRefusal(t, providers.Insert(project, mine).Do, http.StatusConflict, "already exists")
	g.OK("POST", "providers/mine/services?location=us-central1", `{"name": "web", "properties": {"template": {"containers": [{"image": "nginx"}]}}}`).
		Has("type", project+"/mine:projects.locations.services").Has("properties.labels.via", "mine")
	g.OK("GET", "providers", nil).Has("providers[0].name", "mine").Has("providers[0].builtin", "false")
	g.Call("GET", "/v1/projects/another/providers/mine", nil).Want(http.StatusNotFound)

	typeProviderCall(t, providers.Patch(project, "mine", &dm.TypeProvider{Description: "Patched"}).Do)
	read := typeProviderCall(t, providers.Get(project, "mine").Do)
	if read.Description != "Patched" || read.Id == 0 || read.Options.InputMappings[0].Value != label.Value {
		t.Errorf("after a patch the provider is %+v", read)
	}
	read.Options, read.Credential = nil, &dm.Credential{BasicAuth: &dm.BasicAuth{User: "u", Password: "open sesame"}}
	typeProviderCall(t, providers.Update(project, "mine", read).Do)
	listed := typeProviderCall(t, providers.List(project).Do).TypeProviders
	if len(listed) != 1 || listed[0].Options != nil || listed[0].Credential.BasicAuth.Password != "(redacted)" {
		t.Fatalf("after an update the list is %+v", listed)
	}
	typeProviderRefusal(t, providers.Update(project, "mine", listed[0]).Do, http.StatusBadRequest, "Send the secret again")

	var types []string
	err = providers.ListTypes(project, "mine").MaxResults(3).Pages(t.Context(), func(page *dm.TypeProvidersListTypesResponse) error {
		for _, info := range page.Types {
			types = append(types, info.Name)
		}
		return nil
	})
	if err != nil || !slices.Contains(types, "projects.locations.workerPools") || !slices.IsSorted(types) {
		t.Errorf("the types are %v, with %v", types, err)
	}
	for owner, name := range map[string]string{project: "mine", "gcp-types": "run-v2"} {
		if info := typeProviderCall(t, providers.GetType(owner, name, "projects.locations.jobs").Do); !strings.Contains(info.Schema.Input, "taskCount") {
			t.Errorf("the schema of %s's jobs is %s", name, info.Schema.Input)
		}
	}

	label.Value, mine.Name = "$.concat(", "broken"
	typeProviderRefusal(t, providers.Insert(project, mine).Do, http.StatusBadRequest, "inputMappings")
	typeProviderRefusal(t, client.CompositeTypes.List(project).Do, http.StatusNotImplemented, "composite types")
	typeProviderCall(t, providers.Delete(project, "mine").Do)
	typeProviderRefusal(t, providers.Get(project, "mine").Do, http.StatusNotFound, "is not found")
}

func TestTypeProviderNamedLikeAnAPIIsNotLookedUpAtGoogle(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.OK("POST", "/deploymentmanager/v2beta/projects/test-project/global/typeProviders", dm.TypeProvider{Name: "shop-v1", DescriptorUrl: typeProviderDescriptor})
	g.OK("GET", "providers/shop-v1/services?location=us-central1", nil)
	if calls := g.Sandbox.Calls(); len(calls) != 1 {
		t.Errorf("a list made the calls %+v", calls)
	}
}

// Deployment Manager left a provider's mappings out when a type named a method, and Google answered 401.
func TestTypeProviderMappingsReachEveryCall(t *testing.T) {
	t.Parallel()
	const header = "X-Through-Provider"
	box := gatewaytest.NewSandbox(t, sandbox.Options{RequireToken: true})
	options := gatewaytest.Options{}
	options.App.Sandbox = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/run.googleapis.com/v2/") && (r.Header.Get(header) != "yes" || r.Header.Get("Authorization") == "") {
			t.Errorf("%s %s lacks a header that the provider maps", r.Method, r.URL.Path)
		}
		box.ServeHTTP(w, r)
	})
	g := gatewaytest.Start(t, options)
	config := `resources:
- name: mine
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: ` + typeProviderDescriptor + `
    options:
      inputMappings:
      - {location: HEADER, fieldName: Authorization, value: '$.concat("Bearer ", $.googleOauth2AccessToken())'}
      - {location: HEADER, fieldName: ` + header + `, value: '$.concat("yes")'}
- name: web
  type: test-project/mine:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: nginx}]}}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}
- name: report
  type: test-project/mine:run.projects.locations.jobs.create
  properties: {location: us-central1, template: {template: {containers: [{image: busybox}]}}}
- name: first-run
  action: test-project/mine:run.projects.locations.jobs.run
  properties: {name: $(ref.report.name)}
`
	created := g.Deploy("shop", config)
	if len(created.Warnings) == 0 || !strings.Contains(created.Warnings[0].Message, "write the collection projects.locations.jobs") {
		t.Errorf("a create given as a type should show the collection to write: %v", created.Warnings)
	}
	g.Deploy("shop", strings.Replace(config, "nginx", "httpd", 1))
	g.Destroy("shop")

	calls := box.Calls()
	for _, method := range []string{
		"services.create", "services.get", "services.patch", "services.delete", "services.getIamPolicy", "services.setIamPolicy",
		"jobs.create", "jobs.run", "operations.",
	} {
		if !slices.ContainsFunc(calls, func(call sandbox.Call) bool { return strings.Contains(call.MethodID, method) }) {
			t.Errorf("no call of %s was made, so none was checked", method)
		}
	}
}
