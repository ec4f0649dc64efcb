package generic

import (
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// CustomVerb answers a method that no convention covers. Its resource must exist. A set method stores
// what it is given, a method named for a state moves the resource there, and any other changes nothing.
func CustomVerb(c *api.Call) (any, error) {
	if c.Route.Verb == "" && isSingleton(c) {
		return singleton(c)
	}
	c = c.At(c.Target())
	r, err := c.FindOwned(c.Path)
	if err != nil {
		return nil, err
	}
	schema := c.ResourceSchema()
	switch {
	case r == nil:
		return lro.Conclude(c, store.Effect{}, obj.Map{})
	case !c.Route.Writes && c.ResponseSchema().SchemaName() != schema.SchemaName():
		return obj.Pick(r.Body, c.ResponseSchema().Names()...), nil
	case c.Route.Writes && strings.HasPrefix(c.Route.Name, "set"):
		return setFields(c, r)
	}
	body := r.Body
	for _, name := range [...]string{"state", "status"} {
		if state := ident.FirstAmong(schema.Child(name).Enum(), statesAfter(c.Route.Name)...); state != "" {
			body = obj.With(body, obj.Map{name: state})
		}
	}
	if schema.Has("disabled") && (c.Route.Name == "disable" || c.Route.Name == "enable") {
		body = WithFlag(c, body, "disabled", c.Route.Name == "disable")
	}
	if c.Route.Writes {
		c.Save(r, body)
	}
	return lro.Conclude(c, store.Effect{}, body)
}

// WithFlag returns a body with a boolean field set. A proto3 API shows no false one.
func WithFlag(c *api.Call, body obj.Map, name string, on bool) obj.Map {
	if on || c.API.Legacy {
		return obj.With(body, obj.Map{name: on})
	}
	return obj.With(body, obj.Map{name: nil})
}

func statesAfter(verb string) []string {
	switch verb {
	case "stop":
		return []string{"TERMINATED", "STOPPED"}
	case "pause", "suspend":
		return []string{"PAUSED", "SUSPENDED"}
	case "disable":
		return []string{"DISABLED"}
	case "destroy":
		return []string{"DESTROYED"}
	case "start", "resume", "enable":
		return []string{"RUNNING", "ENABLED", "ACTIVE", "READY"}
	}
	return nil
}

// setFields serves setLabels, setMetadata, setUrlMap and the like. The body is either the value of the
// field that the method is named for, or holds some of the resource's fields.
func setFields(c *api.Call, r *store.Record) (any, error) {
	schema, request := c.ResourceSchema(), c.RequestSchema()
	field := ident.Uncapitalised(strings.TrimPrefix(c.Route.Name, "set"))
	changes, guarded := obj.Pick(c.Body, schema.Names()...), r.Body
	switch {
	case request != nil && schema.Child(field).SchemaName() == request.SchemaName():
		changes, guarded = obj.Map{field: c.Body}, obj.Child(r.Body, field)
	case schema.Has(field+"s") && schema.Child(field+"s").Items().Type() == "object" && !request.Has(field+"s"):
		changes = obj.Map{field + "s": []any{obj.Pick(c.Body, schema.Child(field+"s").Items().Names()...)}}
	case c.Query.Has(field):
		value, err := fields.Conformer{Lenient: true}.Value(c.Query.Get(field), schema.Child(field), field)
		if err != nil {
			return nil, err
		}
		changes[field] = value
	case request.Has(field):
		changes[field] = c.Body[field] // left out, it is cleared
	}
	for _, name := range [...]string{"labelFingerprint", "fingerprint"} {
		given := obj.Text(c.Body, name)
		optional := given == "" && field != "labels" && field != "metadata" && field != "tags"
		if request.Has(name) && guarded[name] != nil && given != guarded[name] && !optional {
			return nil, apierr.ConditionNotMet("Supplied fingerprint does not match current " + field + " fingerprint.")
		}
	}
	return overwrite(c, r, obj.With(r.Body, changes))
}

// overwrite stores what a custom method made of a resource. Such a method may write what an update may not.
func overwrite(c *api.Call, r *store.Record, next obj.Map) (any, error) {
	body, err := completed(c, next, next)
	if err != nil {
		return nil, err
	}
	c.Save(r, body)
	return lro.Conclude(c, store.Effect{}, body)
}

// Editor is what one custom method does to a copy of its resource, whose path is c.Path.
type Editor func(c *api.Call, body obj.Map) error

// Editing returns the handler of a custom method that changes its resource.
func Editing(edit Editor) api.Handler {
	return func(c *api.Call) (any, error) {
		c = c.At(c.Target())
		r, err := c.Find(c.Path)
		if err != nil {
			return nil, err
		}
		next := obj.Clone(r.Body)
		if err := edit(c, next); err != nil {
			return nil, err
		}
		return overwrite(c, r, next)
	}
}

// Copying puts one field of the request at a dotted path. Left out, it is cleared.
func Copying(requestField, path string) Editor {
	return func(c *api.Call, body obj.Map) error {
		obj.Assign(body, c.Body[requestField], strings.Split(path, ".")...)
		return nil
	}
}

// isSingleton recognises settings that always exist at a fixed path, where they are read and written.
func isSingleton(c *api.Call) bool {
	reader := c.Reader(c.Path)
	return !c.Route.OnItem() && c.Route.HttpMethod != http.MethodPost && c.Route.HttpMethod != http.MethodDelete &&
		reader != nil && !reader.OnItem() && strings.HasPrefix(reader.Name, "get") && !c.API.Legacy
}

func singleton(c *api.Call) (any, error) {
	if _, err := c.FindOwned(respath.Parent(c.Path)); err != nil {
		return nil, err
	}
	schema := c.API.Doc.ResponseSchema(c.Reader(c.Path).Method)
	body := obj.Pick(obj.Map{"name": c.Path}, schema.Names()...)
	if r := c.Lookup(c.Path); r != nil {
		body = r.Body
	}
	if !c.Route.Writes {
		return body, nil
	}
	next := c.Body
	if mask := c.Mask(); mask != "" && mask != "*" {
		var err error
		if next, err = fields.Masked(body, c.Body, mask, schema); err != nil {
			return nil, err
		}
	}
	body = obj.With(Settable(c, next, schema), obj.Pick(body, "name"))
	c.Save(&store.Record{Implied: true}, body)
	return lro.Conclude(c, store.Effect{}, body)
}
