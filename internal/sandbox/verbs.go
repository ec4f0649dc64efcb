package sandbox

import (
	"net/http"
	"strings"
)

// target returns the resource that a custom method acts on.
func (c *call) target() string {
	segments := c.route.template[c.route.prefix:]
	path := c.path
	for i := len(segments) - 1; c.route.verb == "" && i > 0 && !isVariable(segments[i]); i-- {
		path = parentPath(path)
	}
	// A few of Compute's setters, such as a proxy's setUrlMap, leave "global" out of their resource's path.
	if parts := strings.SplitN(path, "/", 3); len(parts) == 3 && c.reader(path) == nil {
		if global := parts[0] + "/" + parts[1] + "/global/" + parts[2]; c.reader(global) != nil {
			return global
		}
	}
	return path
}

// customVerb answers a method that no convention covers. Its resource must exist. A set method stores
// what it is given, a method named for a state moves the resource there, and any other changes nothing.
func customVerb(c *call) (any, error) {
	if c.route.verb == "" && c.isSingleton() {
		return singleton(c)
	}
	c = c.at(c.target())
	r, err := c.findOwned(c.path)
	if err != nil {
		return nil, err
	}
	schema := c.resourceSchema()
	switch {
	case r == nil:
		return c.conclude(effect{}, object{})
	case !c.route.writes && c.responseSchema().SchemaName() != schema.SchemaName():
		return pick(r.Body, c.responseSchema().Names()...), nil
	case c.route.writes && strings.HasPrefix(c.route.Name, "set"):
		return c.setFields(r)
	}
	body := r.Body
	for _, name := range [...]string{"state", "status"} {
		if state := firstAmong(schema.Child(name).Enum(), statesAfter(c.route.Name)...); state != "" {
			body = with(body, object{name: state})
		}
	}
	if schema.Has("disabled") && (c.route.Name == "disable" || c.route.Name == "enable") {
		body = c.withFlag(body, "disabled", c.route.Name == "disable")
	}
	if c.route.writes {
		c.save(r, body)
	}
	return c.conclude(effect{}, body)
}

func (c *call) withFlag(body object, name string, on bool) object {
	if on || c.api.legacy {
		return with(body, object{name: on})
	}
	return with(body, object{name: nil})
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
func (c *call) setFields(r *record) (any, error) {
	schema, request := c.resourceSchema(), c.requestSchema()
	field := uncapitalised(strings.TrimPrefix(c.route.Name, "set"))
	changes, guarded := pick(c.body, schema.Names()...), r.Body
	switch {
	case request != nil && schema.Child(field).SchemaName() == request.SchemaName():
		changes, guarded = object{field: c.body}, child(r.Body, field)
	case schema.Has(field+"s") && schema.Child(field+"s").Items().Type() == "object" && !request.Has(field+"s"):
		changes = object{field + "s": []any{pick(c.body, schema.Child(field+"s").Items().Names()...)}}
	case c.query.Has(field):
		value, err := conformer{lenient: true}.value(c.query.Get(field), schema.Child(field), field)
		if err != nil {
			return nil, err
		}
		changes[field] = value
	case request.Has(field):
		changes[field] = c.body[field] // left out, it is cleared
	}
	for _, name := range [...]string{"labelFingerprint", "fingerprint"} {
		given := text(c.body, name)
		optional := given == "" && field != "labels" && field != "metadata" && field != "tags"
		if request.Has(name) && guarded[name] != nil && given != guarded[name] && !optional {
			return nil, conditionNotMet("Supplied fingerprint does not match current " + field + " fingerprint.")
		}
	}
	return c.overwrite(r, with(r.Body, changes))
}

// overwrite stores what a custom method made of a resource. Such a method may write what an update may not.
func (c *call) overwrite(r *record, next object) (any, error) {
	body, err := c.completed(next, next)
	if err != nil {
		return nil, err
	}
	c.save(r, body)
	return c.conclude(effect{}, body)
}

// editor is what one custom method does to a copy of its resource, whose path is c.path.
type editor func(c *call, body object) error

func editing(edit editor) handler {
	return func(c *call) (any, error) {
		c = c.at(c.target())
		r, err := c.find(c.path)
		if err != nil {
			return nil, err
		}
		next := clone(r.Body)
		if err := edit(c, next); err != nil {
			return nil, err
		}
		return c.overwrite(r, next)
	}
}

// copying puts one field of the request at a dotted path. Left out, it is cleared.
func copying(requestField, path string) editor {
	return func(c *call, body object) error {
		assign(body, c.body[requestField], strings.Split(path, ".")...)
		return nil
	}
}

// isSingleton recognises settings that always exist at a fixed path, where they are read and written.
func (c *call) isSingleton() bool {
	reader := c.reader(c.path)
	return !c.route.onItem() && c.route.HttpMethod != http.MethodPost && c.route.HttpMethod != http.MethodDelete &&
		reader != nil && !reader.onItem() && strings.HasPrefix(reader.Name, "get") && !c.api.legacy
}

func singleton(c *call) (any, error) {
	if _, err := c.findOwned(parentPath(c.path)); err != nil {
		return nil, err
	}
	schema := c.api.doc.ResponseSchema(c.reader(c.path).Method)
	body := pick(object{"name": c.path}, schema.Names()...)
	if r := c.lookup(c.path); r != nil {
		body = r.Body
	}
	if !c.route.writes {
		return body, nil
	}
	next := c.body
	if mask := c.mask(); mask != "" && mask != "*" {
		var err error
		if next, err = masked(body, c.body, mask, schema); err != nil {
			return nil, err
		}
	}
	body = with(c.settable(next, schema), pick(body, "name"))
	c.save(&record{Implied: true}, body)
	return c.conclude(effect{}, body)
}
