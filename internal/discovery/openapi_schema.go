package discovery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	api "google.golang.org/api/discovery/v1"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

// schema converts a schema, and each that it refers to, once.
func (c *converter) schema(ref *openapi3.SchemaRef) *api.JsonSchema {
	if ref == nil || ref.Value == nil {
		return &api.JsonSchema{Type: "any"}
	}
	if ref.Ref == "" {
		return c.inline(ref.Value)
	}
	name := strings.TrimPrefix(ref.Ref, "#/components/schemas/")
	if _, begun := c.schemas[name]; !begun {
		c.schemas[name] = api.JsonSchema{} // ends the recursion of a schema that holds itself
		c.schemas[name] = *c.inline(ref.Value)
	}
	return &api.JsonSchema{Ref: name, ReadOnly: ref.Value.ReadOnly}
}

func (c *converter) inline(schema *openapi3.Schema) *api.JsonSchema {
	if c.converting[schema] {
		return c.schema(nil) // it holds itself through allOf, where there is no name to refer to
	}
	c.converting[schema] = true
	defer delete(c.converting, schema)
	converted := &api.JsonSchema{Type: typeOf(schema), Format: schema.Format, Enum: enumOf(schema)}
	switch {
	case len(schema.AllOf) == 1 && len(schema.Properties) == 0:
		converted = c.schema(schema.AllOf[0]) // how OpenAPI 3.0 gives a reference a description
	case converted.Type == "array":
		converted.Items = c.schema(schema.Items)
	case converted.Type == "object":
		converted.Properties = map[string]api.JsonSchema{}
		c.addProperties(converted, schema, map[*openapi3.Schema]bool{})
		if len(converted.Properties) == 0 {
			converted.AdditionalProperties = cmp.Or(converted.AdditionalProperties, c.schema(nil))
		}
	}
	converted.ReadOnly = converted.ReadOnly || schema.ReadOnly
	facts := packed.ReadFacts(schema.Description)
	if schema.WriteOnly {
		facts |= packed.InputOnly
	}
	converted.Description = facts.String()
	return converted
}

// addProperties gathers an object's own properties and those of the schemas that it is made of.
func (c *converter) addProperties(object *api.JsonSchema, schema *openapi3.Schema, seen map[*openapi3.Schema]bool) {
	if schema == nil || seen[schema] {
		return
	}
	seen[schema] = true
	for _, part := range schema.AllOf {
		c.addProperties(object, part.Value, seen)
	}
	for name, property := range schema.Properties {
		converted := c.schema(property)
		converted.Required = slices.Contains(schema.Required, name)
		object.Properties[name] = *converted
	}
	extra := schema.AdditionalProperties
	if extra.Schema != nil || extra.Has != nil && *extra.Has || len(schema.OneOf)+len(schema.AnyOf) > 0 ||
		schema.Extensions["x-kubernetes-preserve-unknown-fields"] == true {
		object.AdditionalProperties = c.schema(extra.Schema)
	}
}

// typeOf returns "any" wherever more than one type fits.
func typeOf(schema *openapi3.Schema) string {
	if schema == nil || schema.Format == "int-or-string" {
		return "any"
	}
	types := slices.DeleteFunc(slices.Clone(schema.Type.Slice()), func(name string) bool { return name == "null" })
	switch {
	case len(types) == 1:
		return types[0]
	case len(types) == 0 && len(schema.Properties)+len(schema.AllOf) > 0:
		return "object"
	}
	return "any"
}

// enumOf returns nothing unless every value is a string, as in discovery documents.
func enumOf(schema *openapi3.Schema) []string {
	if schema == nil {
		return nil
	}
	var values []string
	for _, value := range schema.Enum {
		text, ok := value.(string)
		if !ok {
			return nil
		}
		values = append(values, text)
	}
	return values
}
