package generic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Create serves a create or insert, and finds the new resource's id.
func Create(c *api.Call) (any, error) {
	sent := c.SentResource()
	if c.Route.OnItem() {
		return CreateAt(c, sent)
	}
	chooseID := c.Route.Kind.ID
	if chooseID == nil {
		chooseID = newID
	}
	id, err := chooseID(c, sent)
	if err != nil {
		return nil, err
	}
	return CreateAt(c.At(c.Path+"/"+respath.Escape(id)), sent)
}

// newID finds the id that a create asks for: in the query, beside the resource or in it. Else it makes one.
func newID(c *api.Call, sent obj.Map) (string, error) {
	schema := c.ResourceSchema()
	if name := idParameter(c); name != "" && c.Parameter(name) != "" {
		if strings.Contains(c.Parameter(name), "/") {
			return "", apierr.Invalid("Invalid value for %s: %q.", name, c.Parameter(name))
		}
		return c.Parameter(name), nil
	}
	if field := idField(c, schema); field != "name" && obj.Text(sent, field) != "" {
		return obj.Text(sent, field), nil
	}
	name := c.Store.WithProjectID(obj.Text(sent, "name"))
	if id, ok := strings.CutPrefix(name, c.Path+"/"); ok && id != "" {
		return id, nil
	}
	switch {
	case serverSets(c, "name") && !serverSets(c, "id") && obj.Text(sent, "id") != "":
		return obj.Text(sent, "id"), nil
	case name == "" || serverSets(c, "name"):
		return fake.NewDigits(18), nil
	case strings.Contains(name, "/") && namesArePaths(c):
		return "", apierr.Invalid("The name %q must begin with %q.", name, c.Path+"/")
	}
	return name, nil
}

// idParameter names the query parameter or wrapper field that carries a new resource's id, or is "".
func idParameter(c *api.Call) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.Route.Parameters)) {
		if c.Route.Parameters[name].Location == "query" {
			names = append(names, name)
		}
	}
	if request := c.RequestSchema(); request.SchemaName() != c.ResourceSchema().SchemaName() {
		names = append(names, request.Names()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, "Id") || strings.Contains(name, ".") ||
			slices.Contains([]string{"requestId", "projectId", "clientOperationId"}, name)
	})
	collection := strings.ToLower(respath.Last(c.Path))
	for _, name := range names {
		if stem := strings.ToLower(strings.TrimSuffix(name, "Id")); strings.Contains(collection, strings.TrimSuffix(stem, "y")) {
			return name
		}
	}
	if i := slices.IndexFunc(names, c.Route.Takes); i >= 0 && namesArePaths(c) {
		return names[i]
	}
	return ""
}

// idField names the resource's field that holds its id.
func idField(c *api.Call, schema *discovery.Field) string {
	if get := c.Route.Sibling("get"); get != nil && strings.HasSuffix(get.Path, "}") {
		parameter := strings.Trim(respath.Last(get.Path), "{+}")
		// An address is named by its name, although it has a field called address too.
		if schema.Child(parameter).Type() == "string" && (!schema.Has("name") || strings.HasSuffix(parameter, "Id") || parameter == "id") {
			return parameter
		}
		for _, name := range schema.Names() {
			if stem, ok := strings.CutSuffix(name, "Name"); ok && !schema.Has("name") && strings.HasSuffix(ident.Capitalised(parameter), ident.Capitalised(stem)) {
				return name
			}
		}
		if schema.Has("id") && (strings.HasSuffix(parameter, "Id") && !schema.Has("name") || serverSets(c, "name") && !namesArePaths(c)) {
			return "id"
		}
	}
	return "name"
}

// namesArePaths tells the APIs whose name field is a full resource name from those where it is an id.
func namesArePaths(c *api.Call) bool {
	m := cmp.Or(c.Route.Sibling("get", "delete"), c.Route.Method)
	return strings.Contains(m.Path, "{+") && !c.API.Legacy
}

// identify sets the fields that say which resource a body is.
func identify(c *api.Call, body obj.Map, schema *discovery.Field) {
	field, id := idField(c, schema), respath.Unescape(respath.Last(c.Path))
	if namesArePaths(c) && field == "name" {
		id = respath.Unescape(c.Path)
	}
	if schema.Child(field).Type() == "string" {
		body[field] = id
	}
	if schema.Has("selfLink") {
		body["selfLink"] = c.URL(c.Path)
	}
}

// CreateAt makes the resource at c.Path.
func CreateAt(c *api.Call, sent obj.Map) (any, error) {
	if _, err := c.FindOwned(respath.Owner(c.Path)); err != nil {
		return nil, err
	}
	if c.Store.Resource(c.Path) != nil {
		return nil, c.AlreadyExists(c.Path)
	}
	body, err := completed(c, sent, nil)
	if err != nil {
		return nil, err
	}
	ready := readyState(c, body)
	if !c.ValidateOnly() {
		c.Store.Put(c.Path, &store.Record{Body: body})
		if c.Route.Kind.Created != nil {
			c.Route.Kind.Created(c, body)
		}
	}
	return lro.Conclude(c, store.Effect{Changes: ready}, obj.With(body, ready))
}

// completed returns what the server makes of a body that is to replace old, which is nil on a create.
func completed(c *api.Call, sent, old obj.Map) (obj.Map, error) {
	schema := c.ResourceSchema()
	body := Settable(c, sent, schema)
	c.Route.Facts.KeepOutputs(body, old, schema, "")
	identify(c, body, schema)
	stamp(c, body, old, schema)
	for _, complete := range [...]func(*api.Call, obj.Map, obj.Map) error{c.Route.Kind.Complete, c.API.Complete} {
		if complete == nil {
			continue
		}
		if err := complete(c, body, old); err != nil {
			return nil, err
		}
	}
	return readable(c, body, schema), nil
}
