package uniform

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/dm-gateway/gateway/internal/authoring/search"
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server/openapi"
)

// These types only describe bodies that the handlers read or pass on as plain JSON.
type (
	resourceBody struct {
		Name       string         `json:"name,omitempty"`
		ETag       string         `json:"etag,omitempty"`
		Properties map[string]any `json:"properties,omitempty"`
	}
	patchOperation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		From  string `json:"from,omitempty"`
		Value any    `json:"value,omitempty"`
	}
	policyView struct {
		Version  int           `json:"version,omitempty"`
		ETag     string        `json:"etag,omitempty"`
		Bindings []bindingView `json:"bindings,omitempty"`
	}
	bindingView struct {
		Role      string         `json:"role"`
		Members   []string       `json:"members"`
		Condition *iam.Condition `json:"condition,omitempty"`
	}
	policyBody struct {
		Policy policyView `json:"policy"`
	}
	policyPatch struct {
		Add    []bindingView `json:"add,omitempty"`
		Remove []bindingView `json:"remove,omitempty"`
	}
	dryRunView struct {
		Requests []transport.PlannedRequest `json:"requests"`
	}
)

// Describe returns the API's part of /openapi.json.
func Describe() openapi.API {
	return openapi.API{
		Tag:        "resources",
		Operations: slices.Concat(describeCatalog(projectPath, ""), describeCatalog("/v1", "WithoutProject"), describeVerbs()),
		Paths: map[string]string{
			"project": "A project's id.", "provider": "A built-in provider such as run-v2, or one that the project registered.",
			"collection": "A collection's dotted name, or its last part where that is unique.",
			"name":       "The resource's name, or the id that an answer gave.", "verb": "A method's name, such as run.",
		},
		Names: map[reflect.Type]string{
			reflect.TypeFor[listView](): "ResourceList", reflect.TypeFor[search.Results](): "FoundTypes",
			reflect.TypeFor[provider.Description](): "TypeDescription",
		},
		Enums: []any{crud.Ready, crud.NotReady, crud.Failed},
	}
}

func describeCatalog(root, suffix string) []openapi.Operation {
	get := func(path, id, summary string, answer any, parameters ...*openapi3.Parameter) openapi.Operation {
		return openapi.Operation{Method: http.MethodGet, Pattern: root + path, ID: id + suffix, Summary: summary, Answer: answer, Parameters: parameters}
	}
	return []openapi.Operation{
		get("/types", "searchTypes", "List the types that some words most likely mean, the best first.", search.Results{},
			openapi.Text("query", "Words such as cloud run job."), openapi.Paging()[0]),
		get("/providers", "listProviders", "List the providers; a project's own come first.", openapi.List[providerView]("providers")),
		get("/providers/{provider}", "getProvider", "List a provider's collections.", providerView{}),
		get("/providers/{provider}/{collection}:describe", "describe", "Show a type's verbs, methods, schema, mappings and snippet.", provider.Description{},
			openapi.Flag("wait", "Wait for the fields' descriptions to be fetched.")),
	}
}

func describeVerbs() []openapi.Operation {
	addressed := openapi.With(
		openapi.Text("location", "The region or zone."), openapi.Text("parent", "A deeper parent, such as services/web."),
		openapi.Flag("dryRun", "Write nothing, and return the requests that would be sent."))
	read := func(pattern, id, summary string, answer any, parameters ...*openapi3.Parameter) openapi.Operation {
		return openapi.Operation{
			Method: http.MethodGet, Pattern: pattern, ID: id, Summary: summary,
			Parameters: slices.Concat(addressed, parameters), Answer: openapi.AnyOf{answer, dryRunView{}},
		}
	}
	write := func(method, pattern, id, summary string, body, answer any, parameters ...*openapi3.Parameter) openapi.Operation {
		o := read(pattern, id, summary, answer, append(parameters, openapi.Flag("wait", "False answers 202 once the API has accepted the write."))...)
		o.Method = method
		o.Body = body
		o.Accepted = resourceView{}
		return o
	}
	ifMatch := openapi3.NewHeaderParameter("If-Match").WithDescription("Write only if the resource has this etag.").WithSchema(openapi3.NewStringSchema())
	passed := openapi.Text("parameters", "The parameters of the API's own list method, such as filter, labelSelector or prefix.").
		WithSchema(openapi3.NewObjectSchema().WithAdditionalProperties(openapi3.NewStringSchema()))
	patches := openapi.Media{"application/json": resourceBody{}, "application/merge-patch+json": resourceBody{}, "application/json-patch+json": []patchOperation{}}
	return []openapi.Operation{
		read(many, "list", "List resources: with no location or parent, in every location.", listView{}, append(openapi.Paging(), passed)...),
		read(one, "get", "Read a resource.", resourceView{}, openapi.Text("wait", "Wait while it is PENDING: true, or a duration such as 30s.")),
		read(one+":getIamPolicy", "getIamPolicy", "Read the IAM policy.", policyView{}),
		write(http.MethodPost, many, "create", "Create a resource; 409 if it exists.", resourceBody{}, resourceView{}),
		write(http.MethodPut, one, "put", "Create or replace a resource.", resourceBody{}, resourceView{}, ifMatch),
		write(http.MethodPatch, one, "patch", "Patch the live resource, under its etag.", patches, resourceView{}, ifMatch),
		write(http.MethodDelete, one, "delete", "Delete a resource.", nil, struct{}{}, ifMatch, openapi.Flag("allowMissing", "Succeed if it is not there.")),
		write(http.MethodPost, one+":setIamPolicy", "setIamPolicy", "Replace the IAM policy.", policyBody{}, policyView{}),
		write(http.MethodPost, one+":modifyIamPolicy", "modifyIamPolicy", "Add and remove members, and leave the others.", policyPatch{}, policyView{}),
		write(http.MethodPost, one+":{verb}", "call", "Call any other method of the collection. The answer's properties are the method's response.",
			map[string]any{}, resourceView{}),
		{
			Method: http.MethodGet, Pattern: many + pollSuffix, ID: "poll", Summary: "Follow a write that answered 202.",
			Answer: openapi.AnyOf{resourceView{}, struct{}{}}, Accepted: resourceView{},
			Parameters: openapi.With(openapi.Text("token", "From the Location header of a 202.").WithRequired(true), openapi.Flag("wait", "Wait for the write's end.")),
		},
	}
}
