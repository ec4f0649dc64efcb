package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3gen"
)

// schemas turns Go types into schemas. Each named struct becomes a component.
type schemas struct {
	components openapi3.Schemas
	names      map[reflect.Type]string
	named      map[string]reflect.Type
	enums      map[reflect.Type][]any
	failure    error
}

func newSchemas(apis []API) *schemas {
	s := &schemas{components: openapi3.Schemas{}, names: map[reflect.Type]string{}, named: map[string]reflect.Type{}, enums: map[reflect.Type][]any{}}
	for _, api := range apis {
		maps.Copy(s.names, api.Names)
		for _, value := range api.Enums {
			s.enums[reflect.TypeOf(value)] = append(s.enums[reflect.TypeOf(value)], fmt.Sprint(value))
		}
	}
	return s
}

func (s *schemas) content(body any) openapi3.Content {
	media, several := body.(Media)
	if !several {
		media = Media{"application/json": body}
	}
	content := openapi3.Content{}
	for contentType, value := range media {
		content[contentType] = openapi3.NewMediaType().WithSchemaRef(s.of(value))
	}
	return content
}

func (s *schemas) of(value any) *openapi3.SchemaRef {
	if choices, several := value.(AnyOf); several {
		schema := openapi3.NewSchema()
		for _, choice := range choices {
			schema.AnyOf = append(schema.AnyOf, s.of(choice))
		}
		return schema.NewRef()
	}
	schema, err := openapi3gen.NewSchemaRefForValue(value, s.components,
		openapi3gen.CreateComponentSchemas(openapi3gen.ExportComponentSchemasOptions{ExportComponentSchemas: true, ExportTopLevelSchema: true}),
		openapi3gen.CreateTypeNameGenerator(s.name), openapi3gen.SchemaCustomizer(s.refine))
	s.failure = errors.Join(s.failure, err)
	return schema
}

// name gives providerView as Provider.
func (s *schemas) name(t reflect.Type) string {
	name := cmp.Or(s.names[t], strings.TrimSuffix(t.Name(), "View"))
	if name == "" {
		return ""
	}
	name = strings.ToUpper(name[:1]) + name[1:]
	if other := s.named[name]; other != nil && other != t {
		s.failure = errors.Join(s.failure, fmt.Errorf("both %s and %s would be the schema %s", other, t, name))
	}
	s.named[name] = t
	return name
}

// refine adds what encoding/json does and the generator does not know of.
func (s *schemas) refine(_ string, t reflect.Type, tag reflect.StructTag, schema *openapi3.Schema) error {
	switch {
	case hasOption(tag, "string"):
		schema.Type = &openapi3.Types{openapi3.TypeString}
	case s.enums[t] != nil:
		schema.Title = t.Name()
		schema.Enum = s.enums[t]
	case t.Kind() == reflect.Struct && schema.Format == "":
		schema.Type = &openapi3.Types{openapi3.TypeObject}
		schema.Required = requiredFields(t, schema)
	case schema.Type == nil:
		schema.Nullable = true // it is any JSON value
	}
	return nil
}

func requiredFields(t reflect.Type, schema *openapi3.Schema) (required []string) {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if schema.Properties[name] != nil && !hasOption(field.Tag, "omitempty") && !hasOption(field.Tag, "omitzero") {
			required = append(required, name)
		}
	}
	slices.Sort(required)
	return slices.Compact(required)
}

func hasOption(tag reflect.StructTag, option string) bool {
	return slices.Contains(strings.Split(tag.Get("json"), ",")[1:], option)
}
