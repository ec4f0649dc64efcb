// Package openapi writes the OpenAPI document of the gateway's own APIs. Its schemas come from the Go types that the
// routes read and write.
package openapi

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/dm-gateway/gateway/internal/server/rest"
)

// API describes the routes of one package.
type API struct {
	// Tag groups its operations.
	Tag        string
	Operations []Operation
	// Paths explains the parameters in its patterns, by name.
	Paths map[string]string
	// Names has the schemas' names for the types whose own would clash or mislead.
	Names map[reflect.Type]string
	// Enums has every value of each string type that has a fixed set.
	Enums []any
}

// Operation describes one route. Its bodies and answers are given as values of their Go types.
type Operation struct {
	Method, Pattern string
	ID, Summary     string
	Parameters      []*openapi3.Parameter
	// Body is nil if it takes none, and a Media if it is not only JSON. So is Answer.
	Body, Answer any
	// Accepted is what comes with a 202, if the route can answer so.
	Accepted any
}

// Media gives a body for each content type.
type Media map[string]any

// AnyOf is a body that has one of several types.
type AnyOf []any

// List is one page of a collection, as rest.List makes it.
func List[T any](collection string) any {
	return reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Items", Type: reflect.TypeFor[[]T](), Tag: reflect.StructTag(`json:"` + collection + `"`)},
		{Name: "Next", Type: reflect.TypeFor[string](), Tag: `json:"nextPageToken,omitempty"`},
	})).Elem().Interface()
}

// Text is a query parameter that takes any text.
func Text(name, description string) *openapi3.Parameter {
	return openapi3.NewQueryParameter(name).WithDescription(description).WithSchema(openapi3.NewStringSchema())
}

// Flag is a query parameter that is true or false.
func Flag(name, description string) *openapi3.Parameter {
	return Text(name, description).WithSchema(openapi3.NewBoolSchema())
}

// Paging returns the parameters of a list that has pages. The size comes first.
func Paging() []*openapi3.Parameter {
	return With(
		Text("pageSize", "The most items to return.").WithSchema(openapi3.NewIntegerSchema()),
		Text("pageToken", "The nextPageToken of the page before."))
}

// With lists an operation's parameters.
func With(parameters ...*openapi3.Parameter) []*openapi3.Parameter { return parameters }

// Document returns the description of the APIs, as JSON.
func Document(apis ...API) ([]byte, error) {
	s := newSchemas(apis)
	doc := &openapi3.T{
		OpenAPI:  "3.0.3",
		Info:     &openapi3.Info{Title: "DM Gateway", Version: "v1", Description: "The resources of every provider, and deployments of them."},
		Paths:    openapi3.NewPaths(),
		Security: openapi3.SecurityRequirements{{"bearer": {}}},
		Components: &openapi3.Components{
			Schemas:         s.components,
			SecuritySchemes: openapi3.SecuritySchemes{"bearer": {Value: openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")}},
		},
	}
	for _, api := range apis {
		for _, o := range api.Operations {
			doc.AddOperation(o.Pattern, o.Method, describe(api, o, s))
		}
	}
	if s.failure != nil {
		return nil, fmt.Errorf("describe the API: %w", s.failure)
	}
	return doc.MarshalJSON()
}

type errorEnvelope struct {
	Error rest.Error `json:"error"`
}

func describe(api API, o Operation, s *schemas) *openapi3.Operation {
	described := &openapi3.Operation{OperationID: o.ID, Summary: o.Summary, Tags: []string{api.Tag}}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(o.Pattern, -1) {
		described.AddParameter(openapi3.NewPathParameter(match[1]).WithDescription(api.Paths[match[1]]).WithSchema(openapi3.NewStringSchema()))
	}
	for _, parameter := range o.Parameters {
		described.AddParameter(parameter)
	}
	if o.Body != nil {
		described.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithContent(s.content(o.Body))}
	}
	response := func(description string, body any) *openapi3.Response {
		return openapi3.NewResponse().WithDescription(description).WithContent(s.content(body))
	}
	described.Responses = openapi3.NewResponses(openapi3.WithName("default", response("Google's error envelope.", errorEnvelope{})))
	described.AddResponse(http.StatusOK, response("Done.", o.Answer))
	if o.Accepted != nil {
		accepted := response("The write goes on.", o.Accepted)
		location := openapi3.Parameter{Description: "The path to poll.", Schema: openapi3.NewStringSchema().NewRef()}
		accepted.Headers = openapi3.Headers{"Location": {Value: &openapi3.Header{Parameter: location}}}
		described.AddResponse(http.StatusAccepted, accepted)
	}
	return described
}
