// Package discovery holds API descriptions: Google's own, embedded or fetched, and OpenAPI converted to
// the same model.
package discovery

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	api "google.golang.org/api/discovery/v1"
)

// Document is an indexed API description. It is shared, so nothing in it may be changed.
type Document struct {
	*api.RestDescription
	// OpenAPI is set for a converted description, whose collections are named by path.
	OpenAPI bool

	collections []*Collection
	byName      map[string]*Collection
	methods     map[string]*Method
	schemas     map[string]*namedSchema
}

// Collection is a group of methods, such as projects.locations.services.
type Collection struct {
	Name    string
	Methods map[string]*Method
}

// Method is one call of an API. Name is the last part of its id, such as "create".
type Method struct {
	*api.RestMethod
	Name       string
	Collection *Collection
	// MediaTypes are those that an OpenAPI method accepts for its body, sorted.
	MediaTypes []string
}

// namedSchema is decoded on first use: a deployment touches few of a large API's schemas.
type namedSchema struct {
	once  sync.Once
	text  []byte
	field *Field
}

func newDocument(description *api.RestDescription) *Document {
	d := &Document{
		RestDescription: description,
		byName:          map[string]*Collection{},
		methods:         map[string]*Method{},
		schemas:         map[string]*namedSchema{},
	}
	d.index("", api.RestResource{Methods: description.Methods, Resources: description.Resources})
	for name, schema := range description.Schemas {
		d.schemas[name] = &namedSchema{field: d.newNamedField(name, &schema)}
	}
	description.Schemas = nil
	return d
}

func (d *Document) index(name string, resource api.RestResource) {
	if len(resource.Methods) > 0 {
		collection := &Collection{Name: name, Methods: make(map[string]*Method, len(resource.Methods))}
		for methodName, described := range resource.Methods {
			method := &Method{RestMethod: &described, Name: methodName, Collection: collection}
			collection.Methods[methodName] = method
			d.methods[method.Id] = method
		}
		d.byName[name] = collection
		d.collections = append(d.collections, collection)
	}
	for _, child := range slices.Sorted(maps.Keys(resource.Resources)) {
		d.index(strings.TrimPrefix(name+"."+child, "."), resource.Resources[child])
	}
}

// Collections returns every collection that has methods, parents first. An API's top-level methods are in
// the collection named "".
func (d *Document) Collections() []*Collection { return d.collections }

// Collection returns the collection with a dotted name (an OpenAPI path), or nil.
func (d *Document) Collection(name string) *Collection { return d.byName[name] }

// Method returns the method with a full id, such as run.projects.locations.services.create, or nil.
func (d *Document) Method(id string) *Method { return d.methods[id] }

// Schemas returns the names that Schema knows, sorted.
func (d *Document) Schemas() []string { return slices.Sorted(maps.Keys(d.schemas)) }

// Schema returns a named schema, or nil.
func (d *Document) Schema(name string) *Field {
	named := d.schemas[name]
	if named == nil {
		return nil
	}
	named.once.Do(func() {
		var schema api.JsonSchema
		if named.field == nil && json.Unmarshal(named.text, &schema) == nil {
			named.field = d.newNamedField(name, &schema)
		}
	})
	return named.field
}

// RequestSchema returns the schema of a method's body, or nil if it takes none.
func (d *Document) RequestSchema(m *Method) *Field {
	if m == nil || m.Request == nil {
		return nil
	}
	return d.Schema(m.Request.Ref)
}

// ParameterSchema returns the schema of one of a method's parameters. A repeated one is a list.
func (d *Document) ParameterSchema(m *Method, name string) *Field {
	parameter := m.Parameters[name]
	if parameter.Repeated {
		return d.newField(&api.JsonSchema{Type: "array", Items: &parameter})
	}
	return d.newField(&parameter)
}

// ResponseSchema returns the schema of a method's answer, or nil if it gives none.
func (d *Document) ResponseSchema(m *Method) *Field {
	if m == nil || m.Response == nil {
		return nil
	}
	return d.Schema(m.Response.Ref)
}
