package editor

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// asText matches the text that the gateway takes for a value of each type.
var asText = map[string]string{"integer": `^-?[0-9]+$`, "number": `^-?[0-9.]+$`, "boolean": `^(true|false|True|False|TRUE|FALSE)$`}

// fromType gives a type's properties: its body's fields, flat or wrapped, and its parameters.
func (b builder) fromType(d *provider.Description) *Schema {
	c := typeConverter{b.newDefinitions(), d.Schema.Index()}
	body := &Schema{Properties: map[string]*Schema{}}
	if d.Kind != binding.Grant.String() && d.Schema != nil {
		body = c.shape(d.Schema)
	}
	if body.Properties == nil || d.Schema == nil && d.Kind == binding.Resource.String() {
		return &Schema{} // the description does not say
	}
	for _, name := range d.Parameters {
		if body.Properties[name] == nil || body.Properties[name].DoNotSuggest {
			body.Properties[name] = &Schema{Description: "Says which resource is meant, or steers a call."}
		}
	}
	body.AdditionalProperties = false
	if d.Wrapper == "" {
		return body
	}
	flat := *body
	flat.Properties = maps.Clone(body.Properties)
	flat.Properties[d.Wrapper] = &Schema{Description: "The resource's fields may also stand here.", Properties: body.Properties, AdditionalProperties: false}
	return &flat
}

type typeConverter struct {
	definitions
	named schema.Index
}

// field gives one use of a schema.
func (c typeConverter) field(f *schema.Description) (s *Schema) {
	switch whole := c.named.Resolve(f); {
	case f == nil:
		return &Schema{}
	case f.ReadOnly:
		s = &Schema{DoNotSuggest: true}
	case whole.ID != "" && c.named[whole.ID] == whole:
		s = c.refer(whole.ID, func() *Schema { return c.shape(whole) })
	default:
		s = c.shape(whole)
	}
	s.Description = f.Description
	return s
}

func (c typeConverter) shape(f *schema.Description) *Schema {
	s := &Schema{}
	switch f.Type {
	case "", "any":
	case "string":
		s.Type = []string{"string", "number", "boolean"}
	default:
		s.Type = []string{f.Type}
	}
	for _, choice := range f.Choices() {
		s.Enum = append(s.Enum, choice)
	}
	if f.Items != nil {
		s.Items = c.field(f.Items)
	}
	if len(f.Properties) > 0 {
		s.Properties = map[string]*Schema{}
		s.AdditionalProperties = false
	}
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		s.Properties[name] = c.field(f.Properties[name])
	}
	if f.AdditionalProperties != nil {
		s.AdditionalProperties = c.field(f.AdditionalProperties)
	}
	return orReference(s, asText[f.Type])
}
