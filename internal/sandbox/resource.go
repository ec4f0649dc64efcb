package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// lookup returns the resource at path, made by a caller or existing beforehand, or nil.
func (c *call) lookup(path string) *record {
	if r := c.store.resource(path); r != nil || c.store.deleted(path) || c.api.implied == nil {
		return r
	}
	if body := c.api.implied(c.at(path), path); body != nil {
		return &record{Body: body, Implied: true}
	}
	return nil
}

// find is lookup for a resource that must exist.
func (c *call) find(path string) (*record, error) {
	if r := c.lookup(path); r != nil {
		return r, nil
	}
	return nil, c.missing(path)
}

// missing says in the API's words that there is nothing at path.
func (c *call) missing(path string) error {
	if c.api.missing != nil {
		return c.api.missing(c, path)
	}
	return failure(codeNotFound, "Resource '%s' was not found", plainPath(path))
}

// findOwned returns the resource at path if it is of a kind that callers make. Projects, locations and the
// like always exist, and give nil.
func (c *call) findOwned(path string) (*record, error) {
	if r := c.lookup(path); r != nil {
		return r, nil
	}
	reader := c.reader(path)
	if reader == nil || !reader.onItem() || reader.sibling("create", "insert") == nil || strings.Contains(path+"/", "/-/") {
		return nil, nil
	}
	return c.find(path)
}

func (c *call) alreadyExists(path string) error {
	if c.api.exists != nil {
		return c.api.exists(c, path)
	}
	return failure(codeExists, "Resource '%s' already exists", plainPath(path))
}

// resourceSchema returns the schema of the collection's resources.
func (c *call) resourceSchema() *discovery.Field {
	if get := c.route.sibling("get"); get != nil {
		return c.api.doc.ResponseSchema(get)
	}
	if create := c.route.sibling("create", "insert"); create != nil {
		return c.api.doc.RequestSchema(create)
	}
	return c.requestSchema()
}

// sentResource returns the resource in a request's body, which may wrap it.
func (c *call) sentResource() object {
	request, resource := c.requestSchema(), c.resourceSchema()
	if request.SchemaName() == resource.SchemaName() {
		return c.body
	}
	for _, name := range request.Names() {
		if request.Child(name).SchemaName() == resource.SchemaName() {
			return child(c.body, name)
		}
	}
	return pick(c.body, resource.Names()...)
}

// view turns a stored body into an answer.
func (c *call) view(body object) object {
	if c.api.view != nil {
		return c.api.view(c, body)
	}
	return body
}

func getResource(c *call) (any, error) {
	r, err := c.findOwned(c.path)
	switch {
	case err != nil:
		return nil, err
	case r != nil:
		return c.view(r.Body), nil
	case strings.Count(c.path, "/") > 3 || c.store.deleted(c.path):
		return c.find(c.path)
	}
	// Nobody makes locations and the like, so each of them exists.
	body := object{"locationId": lastSegment(c.path)}
	c.identify(body, c.responseSchema())
	return pick(body, c.responseSchema().Names()...), nil
}

func createResource(c *call) (any, error) {
	sent := c.sentResource()
	if c.route.onItem() {
		return c.create(sent)
	}
	newID := c.newID
	if c.route.kind.id != nil {
		newID = func(sent object) (string, error) { return c.route.kind.id(c, sent) }
	}
	id, err := newID(sent)
	if err != nil {
		return nil, err
	}
	return c.at(c.path + "/" + oneSegment(id)).create(sent)
}

// newID finds the id that a create asks for: in the query, beside the resource or in it. Else it makes one.
func (c *call) newID(sent object) (string, error) {
	schema := c.resourceSchema()
	if name := c.idParameter(); name != "" && c.parameter(name) != "" {
		if strings.Contains(c.parameter(name), "/") {
			return "", invalid("Invalid value for %s: %q.", name, c.parameter(name))
		}
		return c.parameter(name), nil
	}
	if field := c.idField(schema); field != "name" && text(sent, field) != "" {
		return text(sent, field), nil
	}
	name := c.store.withProjectID(text(sent, "name"))
	if id, ok := strings.CutPrefix(name, c.path+"/"); ok && id != "" {
		return id, nil
	}
	switch {
	case c.serverSets("name") && !c.serverSets("id") && text(sent, "id") != "":
		return text(sent, "id"), nil
	case name == "" || c.serverSets("name"):
		return newDigits(18), nil
	case strings.Contains(name, "/") && c.namesArePaths():
		return "", invalid("The name %q must begin with %q.", name, c.path+"/")
	}
	return name, nil
}

// idParameter names the query parameter or wrapper field that carries a new resource's id, or is "".
func (c *call) idParameter() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.route.Parameters)) {
		if c.route.Parameters[name].Location == "query" {
			names = append(names, name)
		}
	}
	if request := c.requestSchema(); request.SchemaName() != c.resourceSchema().SchemaName() {
		names = append(names, request.Names()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, "Id") || strings.Contains(name, ".") ||
			slices.Contains([]string{"requestId", "projectId", "clientOperationId"}, name)
	})
	collection := strings.ToLower(lastSegment(c.path))
	for _, name := range names {
		if stem := strings.ToLower(strings.TrimSuffix(name, "Id")); strings.Contains(collection, strings.TrimSuffix(stem, "y")) {
			return name
		}
	}
	if i := slices.IndexFunc(names, c.route.takes); i >= 0 && c.namesArePaths() {
		return names[i]
	}
	return ""
}

// idField names the resource's field that holds its id.
func (c *call) idField(schema *discovery.Field) string {
	if get := c.route.sibling("get"); get != nil && strings.HasSuffix(get.Path, "}") {
		parameter := strings.Trim(lastSegment(get.Path), "{+}")
		// An address is named by its name, although it has a field called address too.
		if schema.Child(parameter).Type() == "string" && (!schema.Has("name") || strings.HasSuffix(parameter, "Id") || parameter == "id") {
			return parameter
		}
		for _, name := range schema.Names() {
			if stem, ok := strings.CutSuffix(name, "Name"); ok && !schema.Has("name") && strings.HasSuffix(capitalised(parameter), capitalised(stem)) {
				return name
			}
		}
		if schema.Has("id") && (strings.HasSuffix(parameter, "Id") && !schema.Has("name") || c.serverSets("name") && !c.namesArePaths()) {
			return "id"
		}
	}
	return "name"
}

// namesArePaths tells the APIs whose name field is a full resource name from those where it is an id.
func (c *call) namesArePaths() bool {
	m := cmp.Or(c.route.sibling("get", "delete"), c.route.Method)
	return strings.Contains(m.Path, "{+") && !c.api.legacy
}

// identify sets the fields that say which resource a body is.
func (c *call) identify(body object, schema *discovery.Field) {
	field, id := c.idField(schema), plainPath(lastSegment(c.path))
	if c.namesArePaths() && field == "name" {
		id = plainPath(c.path)
	}
	if schema.Child(field).Type() == "string" {
		body[field] = id
	}
	if schema.Has("selfLink") {
		body["selfLink"] = c.url(c.path)
	}
}

// create makes the resource at c.path.
func (c *call) create(sent object) (any, error) {
	if _, err := c.findOwned(ownerPath(c.path)); err != nil {
		return nil, err
	}
	if c.store.resource(c.path) != nil {
		return nil, c.alreadyExists(c.path)
	}
	body, err := c.completed(sent, nil)
	if err != nil {
		return nil, err
	}
	ready := c.readyState(body)
	if !c.validateOnly() {
		c.store.put(c.path, &record{Body: body})
		if c.route.kind.created != nil {
			c.route.kind.created(c, body)
		}
	}
	return c.conclude(effect{Changes: ready}, with(body, ready))
}

// completed returns what the server makes of a body that is to replace old, which is nil on a create.
func (c *call) completed(sent, old object) (object, error) {
	schema := c.resourceSchema()
	body := c.settable(sent, schema)
	c.route.facts.keepOutputs(body, old, schema, "")
	c.identify(body, schema)
	c.stamp(body, old, schema)
	for _, complete := range [...]func(*call, object, object) error{c.route.kind.complete, c.api.complete} {
		if complete == nil {
			continue
		}
		if err := complete(c, body, old); err != nil {
			return nil, err
		}
	}
	return c.readable(body, schema), nil
}

func deleteResource(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if err := c.checkVersion(object{}, r.Body); err != nil {
		return nil, err
	}
	for _, inUse := range [...]func(*call, object) error{c.api.inUse, c.route.kind.inUse, refuseOrphaning} {
		if inUse == nil {
			continue
		}
		if err := inUse(c, r.Body); err != nil {
			return nil, err
		}
	}
	if c.route.kind.removed != nil && !c.validateOnly() {
		c.route.kind.removed(c, r.Body)
	}
	if c.route.kind.returnsDeleted || c.responseSchema().SchemaName() == c.resourceSchema().SchemaName() {
		return c.conclude(effect{Remove: true}, r.Body)
	}
	return c.conclude(effect{Remove: true}, nil)
}

// refuseOrphaning keeps a resource that has others below it, where the method has a flag to delete those too.
func refuseOrphaning(c *call, _ object) (err error) {
	if c.route.takes("force") && c.query.Get("force") != "true" {
		c.store.walk(c.path, func(_ string, r *record) {
			if !r.Implied {
				err = failure(codePrecondition, "Resource '%s' has nested resources. Set force to delete them too.", c.path)
			}
		})
	}
	return err
}
