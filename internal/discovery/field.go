package discovery

import (
	"maps"
	"slices"
	"strings"

	api "google.golang.org/api/discovery/v1"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

// maxAliases bounds a chain of schemas that only refer to each other, which may be a circle.
const maxAliases = 8

// Field is a node of a schema, with $ref followed. Every method accepts a nil Field, of which nothing is known.
type Field struct {
	document   *Document
	ref        string
	schemaName string
	facts      packed.Facts
	kind       string
	format     string
	enum       []string
	properties map[string]*Field
	items      *Field
	values     *Field
	oneOf      [][]string
	unordered  bool
}

func (d *Document) newNamedField(name string, schema *api.JsonSchema) *Field {
	f := d.newField(schema)
	f.schemaName = name
	known := packed.FindHints(hints, packed.MemberName(d.Name, d.Version), name)
	f.oneOf = known.OneOf
	for _, list := range known.Unordered {
		if f.properties[list] != nil {
			f.properties[list].unordered = true
		}
	}
	return f
}

func (d *Document) newField(schema *api.JsonSchema) *Field {
	if schema == nil {
		return nil
	}
	f := &Field{
		document: d,
		ref:      schema.Ref,
		facts:    packed.ReadFacts(schema.Description),
		kind:     schema.Type,
		format:   schema.Format,
		enum:     schema.Enum,
		items:    d.newField(schema.Items),
		values:   d.newField(schema.AdditionalProperties),
	}
	if schema.ReadOnly {
		f.facts |= packed.OutputOnly
	}
	if schema.Required || schema.Annotations != nil && slices.ContainsFunc(schema.Annotations.Required, creates) {
		f.facts |= packed.Required
	}
	if len(schema.Properties) > 0 {
		f.properties = make(map[string]*Field, len(schema.Properties))
	}
	for name, property := range schema.Properties {
		f.properties[name] = d.newField(&property)
	}
	return f
}

// creates goes by a method's id. A field that only an update asks for is not required of a config.
func creates(method string) bool {
	return strings.HasSuffix(method, ".insert") || strings.HasSuffix(method, ".create")
}

var unknownField Field

// shape returns the node that says what f holds. Facts stay with f: they belong to a use of a schema.
func (f *Field) shape() *Field {
	for range maxAliases {
		if f == nil {
			break
		}
		if f.ref == "" {
			return f
		}
		f = f.document.Schema(f.ref)
	}
	return &unknownField
}

// Child returns the property with that name, else the schema of a map's values, else nil.
func (f *Field) Child(key string) *Field {
	shape := f.shape()
	if property := shape.properties[key]; property != nil {
		return property
	}
	return shape.values
}

// Has reports whether the schema declares a property by that name.
func (f *Field) Has(key string) bool { return f.shape().properties[key] != nil }

// Names returns the declared properties, sorted.
func (f *Field) Names() []string { return slices.Sorted(maps.Keys(f.shape().properties)) }

// Open reports whether any key fits: the field is a map or free-form.
func (f *Field) Open() bool {
	shape := f.shape()
	return shape.values != nil || shape.kind == "any"
}

// Items returns the schema of a list's elements.
func (f *Field) Items() *Field { return f.shape().items }

// SchemaName returns the name of the schema that the field is or refers to, or "".
func (f *Field) SchemaName() string { return f.shape().schemaName }

// Type is object, array, string, integer, number, boolean or any; "" if unknown.
func (f *Field) Type() string { return f.shape().kind }

// Format refines Type, as in int64 or google-duration.
func (f *Field) Format() string { return f.shape().format }

// Enum returns the allowed values, if they are listed.
func (f *Field) Enum() []string { return f.shape().enum }

// OutputOnly reports whether only the server sets the field.
func (f *Field) OutputOnly() bool { return f.is(packed.OutputOnly) }

// InputOnly reports whether the server never returns the field.
func (f *Field) InputOnly() bool { return f.is(packed.InputOnly) }

// Immutable reports whether the field cannot change after creation.
func (f *Field) Immutable() bool { return f.is(packed.Immutable) }

// Required reports whether the description calls the field required.
func (f *Field) Required() bool { return f.is(packed.Required) }

// Unordered reports whether the order of a list's elements means nothing.
func (f *Field) Unordered() bool { return f != nil && f.unordered }

// OneOf returns the groups of properties of which an object takes only one.
func (f *Field) OneOf() [][]string { return f.shape().oneOf }

func (f *Field) is(fact packed.Facts) bool { return f != nil && f.facts&fact != 0 }
