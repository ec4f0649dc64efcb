package discovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
	"github.com/dm-gateway/gateway/internal/document"
)

// Parse reads a Google discovery document, or Swagger 2 or OpenAPI 3 in JSON or YAML. An OpenAPI
// description that names no host has an empty RootUrl.
func Parse(data []byte) (*Document, error) { return ParseFrom("", data) }

// ParseFrom is Parse for a description that was fetched from source, which stands in for a missing host.
func ParseFrom(source string, data []byte) (*Document, error) {
	base, err := url.Parse(source)
	if err != nil {
		return nil, err
	}
	if data, err = asJSON(data); err != nil {
		return nil, err
	}
	var marks struct{ Swagger, OpenAPI, SwaggerVersion any }
	if json.Unmarshal(data, &marks) != nil {
		return nil, errNotADescription
	}
	var d *Document
	switch {
	case marks.SwaggerVersion != nil:
		err = errors.New("the description is in Swagger 1, which is not supported; convert it to Swagger 2 or OpenAPI 3")
	case marks.Swagger != nil:
		d, err = parseOpenAPI(loadSwagger, data, base)
	case marks.OpenAPI != nil:
		d, err = parseOpenAPI(loadOpenAPI, data, base)
	default:
		d, err = parseDiscovery(data)
	}
	if err == nil && len(d.collections) == 0 {
		return nil, errNotADescription
	}
	return d, err
}

var errNotADescription = errors.New("expected a Google discovery document, Swagger 2 or OpenAPI 3, with at least one method")

func asJSON(data []byte) ([]byte, error) {
	if json.Valid(data) {
		return data, nil
	}
	var value any
	if err := document.Unmarshal("description", data, &value); err != nil {
		return nil, fmt.Errorf("neither JSON nor YAML: %w", err)
	}
	// In YAML, an unquoted version such as 2.0 is a number.
	top, _ := value.(map[string]any)
	info, _ := top["info"].(map[string]any)
	for key, object := range map[string]map[string]any{"swagger": top, "openapi": top, "version": info} {
		if number, ok := object[key].(json.Number); ok {
			object[key] = number.String()
		}
	}
	return json.Marshal(value)
}

func parseDiscovery(data []byte) (*Document, error) {
	description, err := packed.ReadDescription(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid discovery document: %w", err)
	}
	return newDocument(description), nil
}
