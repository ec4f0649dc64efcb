package discovery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	api "google.golang.org/api/discovery/v1"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

// loadOpenAPI uses the library's default loader, which refuses references to files and other URLs.
func loadOpenAPI(data []byte) (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(data) }

func loadSwagger(data []byte) (*openapi3.T, error) {
	var swagger openapi2.T
	if err := json.Unmarshal(data, &swagger); err != nil {
		return nil, err
	}
	spec, err := openapi2conv.ToV3(&swagger)
	if err != nil {
		return nil, err
	}
	// The library drops the base path when there is no host, and guesses a missing scheme.
	server := url.URL{Host: swagger.Host, Path: cmp.Or(swagger.BasePath, "/")}
	for _, scheme := range []string{"http", "https"} {
		if swagger.Host != "" && slices.Contains(swagger.Schemes, scheme) {
			server.Scheme = scheme
		}
	}
	spec.Servers = openapi3.Servers{{URL: server.String()}}
	restoreMediaTypes(&swagger, spec)
	return spec, nil
}

// restoreMediaTypes gives back what an operation consumes, which the library loses when its body is shared.
func restoreMediaTypes(swagger *openapi2.T, spec *openapi3.T) {
	for path, item := range swagger.Paths {
		for verb, original := range item.Operations() {
			operation := spec.Paths.Value(path).GetOperation(verb)
			if operation.RequestBody != nil && len(original.Consumes) > 0 {
				schema := jsonSchemaOf(operation.RequestBody.Value.Content)
				operation.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithSchemaRef(schema, original.Consumes)}
			}
		}
	}
}

// parseOpenAPI makes a collection of each path, with a method for each verb, named by the verb in lower case.
func parseOpenAPI(load func([]byte) (*openapi3.T, error), data []byte, source *url.URL) (d *Document, err error) {
	// The library leaves nil wherever a description says null, and does not always expect that itself.
	defer func() {
		if reason := recover(); reason != nil {
			d, err = nil, fmt.Errorf("not a valid OpenAPI description: a part is null or malformed (%v)", reason)
		}
	}()
	spec, err := load(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid OpenAPI description: %w", err)
	}
	description, err := describeService(spec, source)
	if err != nil {
		return nil, err
	}
	c := converter{schemas: description.Schemas, mediaTypes: map[string][]string{}, converting: map[*openapi3.Schema]bool{}}
	for _, path := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
		description.Resources[path] = c.resource(path, spec.Paths.Value(path))
	}
	packed.Strip(description)
	d = newDocument(description)
	d.OpenAPI = true
	for id, method := range d.methods {
		method.MediaTypes = c.mediaTypes[id]
	}
	return d, nil
}

func describeService(spec *openapi3.T, source *url.URL) (*api.RestDescription, error) {
	address := "/"
	if len(spec.Servers) > 0 {
		address = spec.Servers[0].URL
		for name, variable := range spec.Servers[0].Variables {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.Default)
		}
	}
	server, err := source.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("the description's server address is not a URL: %w", err)
	}
	info := cmp.Or(spec.Info, &openapi3.Info{})
	description := &api.RestDescription{
		Name: strings.ToLower(strings.Join(strings.Fields(info.Title), "-")), Title: info.Title, Version: info.Version,
		ServicePath: strings.TrimPrefix(strings.TrimRight(server.EscapedPath(), "/")+"/", "/"),
		Resources:   map[string]api.RestResource{}, Schemas: map[string]api.JsonSchema{},
	}
	if server.Host != "" {
		description.RootUrl = cmp.Or(server.Scheme, "https") + "://" + server.Host + "/"
	}
	return description, nil
}

// converter turns operations and schemas into the discovery model.
type converter struct {
	schemas    map[string]api.JsonSchema
	mediaTypes map[string][]string // by method id
	converting map[*openapi3.Schema]bool
}

func (c *converter) resource(path string, item *openapi3.PathItem) api.RestResource {
	methods := map[string]api.RestMethod{}
	operations := item.Operations()
	for _, verb := range slices.Sorted(maps.Keys(operations)) {
		operation := operations[verb]
		method := api.RestMethod{
			Id: operation.OperationID, HttpMethod: verb, Deprecated: operation.Deprecated,
			Path: strings.TrimPrefix(path, "/"), FlatPath: strings.TrimPrefix(path, "/"),
		}
		if _, taken := c.mediaTypes[method.Id]; taken || method.Id == "" {
			method.Id = verb + " " + path
		}
		c.addParameters(&method, slices.Concat(item.Parameters, operation.Parameters))
		c.addBodies(&method, operation)
		methods[strings.ToLower(verb)] = method
	}
	return api.RestResource{Methods: methods}
}

// addParameters takes path parameters from the path itself, since descriptions often leave some undeclared.
func (c *converter) addParameters(method *api.RestMethod, declared openapi3.Parameters) {
	method.Parameters = map[string]api.JsonSchema{}
	for _, ref := range declared {
		if parameter := ref.Value; parameter.In == openapi3.ParameterInQuery {
			method.Parameters[parameter.Name] = queryParameter(parameter)
		}
	}
	for _, part := range strings.Split(method.Path, "{")[1:] {
		name, _, _ := strings.Cut(part, "}")
		method.Parameters[name] = api.JsonSchema{Type: "string", Location: "path", Required: true}
		method.ParameterOrder = append(method.ParameterOrder, name)
	}
}

func queryParameter(parameter *openapi3.Parameter) api.JsonSchema {
	converted := api.JsonSchema{Type: "string", Location: "query", Required: parameter.Required}
	schema := parameter.Schema
	if schema != nil && typeOf(schema.Value) == "array" {
		converted.Repeated, schema = true, schema.Value.Items
	}
	if schema != nil {
		converted.Type, converted.Enum = typeOf(schema.Value), enumOf(schema.Value)
	}
	return converted
}

func (c *converter) addBodies(method *api.RestMethod, operation *openapi3.Operation) {
	c.mediaTypes[method.Id] = nil
	if body := operation.RequestBody; body != nil {
		c.mediaTypes[method.Id] = slices.Sorted(maps.Keys(body.Value.Content))
		method.Request = &api.RestMethodRequest{Ref: c.bodySchema(method.Id+" request", body.Value.Content)}
	}
	responses := operation.Responses.Map()
	for _, status := range slices.Sorted(maps.Keys(responses)) {
		if content := responses[status].Value.Content; strings.HasPrefix(status, "2") && len(content) > 0 {
			method.Response = &api.RestMethodResponse{Ref: c.bodySchema(method.Id+" response", content)}
			return
		}
	}
}

// bodySchema returns the name of a body's schema. One that is written in place gets the name given.
func (c *converter) bodySchema(name string, content openapi3.Content) string {
	schema := c.schema(jsonSchemaOf(content))
	if schema.Ref != "" {
		return schema.Ref
	}
	c.schemas[name] = *schema
	return name
}

func jsonSchemaOf(content openapi3.Content) *openapi3.SchemaRef {
	media := cmp.Or(content.Get("application/json"), content.Get("application/merge-patch+json"))
	if media == nil && len(content) > 0 {
		media = content[slices.Min(slices.Collect(maps.Keys(content)))]
	}
	return cmp.Or(media, &openapi3.MediaType{}).Schema
}
