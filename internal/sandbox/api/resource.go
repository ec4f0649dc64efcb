package api

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Lookup returns the resource at path, made by a caller or existing beforehand, or nil.
func (c *Call) Lookup(path string) *store.Record {
	if r := c.Store.Resource(path); r != nil || c.Store.Deleted(path) || c.API.Implied == nil {
		return r
	}
	if body := c.API.Implied(c.At(path), path); body != nil {
		return &store.Record{Body: body, Implied: true}
	}
	return nil
}

// Find is Lookup for a resource that must exist.
func (c *Call) Find(path string) (*store.Record, error) {
	if r := c.Lookup(path); r != nil {
		return r, nil
	}
	return nil, c.Missing(path)
}

// FindOwned returns the resource at path if it is of a kind that callers make. Projects, locations and the
// like always exist, and give nil.
func (c *Call) FindOwned(path string) (*store.Record, error) {
	if r := c.Lookup(path); r != nil {
		return r, nil
	}
	reader := c.Reader(path)
	if reader == nil || !reader.OnItem() || reader.Sibling("create", "insert") == nil || strings.Contains(path+"/", "/-/") {
		return nil, nil
	}
	return c.Find(path)
}

// Missing says in the API's words that there is nothing at path.
func (c *Call) Missing(path string) error {
	if c.API.Missing != nil {
		return c.API.Missing(c, path)
	}
	return apierr.New(apierr.NotFound, "Resource '%s' was not found", respath.Unescape(path))
}

// AlreadyExists says in the API's words that path is taken.
func (c *Call) AlreadyExists(path string) error {
	if c.API.Exists != nil {
		return c.API.Exists(c, path)
	}
	return apierr.New(apierr.Exists, "Resource '%s' already exists", respath.Unescape(path))
}

// Save stores a finished body for the resource at c.Path.
func (c *Call) Save(r *store.Record, body obj.Map) {
	if !c.ValidateOnly() {
		c.Store.Put(c.Path, r.Edited(func(r *store.Record) { r.Body = body }))
	}
}

// ResourceSchema returns the schema of the collection's resources.
func (c *Call) ResourceSchema() *discovery.Field {
	if get := c.Route.Sibling("get"); get != nil {
		return c.API.Doc.ResponseSchema(get)
	}
	if create := c.Route.Sibling("create", "insert"); create != nil {
		return c.API.Doc.RequestSchema(create)
	}
	return c.RequestSchema()
}

// SentResource returns the resource in a request's body, which may wrap it.
func (c *Call) SentResource() obj.Map {
	request, resource := c.RequestSchema(), c.ResourceSchema()
	if request.SchemaName() == resource.SchemaName() {
		return c.Body
	}
	for _, name := range request.Names() {
		if request.Child(name).SchemaName() == resource.SchemaName() {
			return obj.Child(c.Body, name)
		}
	}
	return obj.Pick(c.Body, resource.Names()...)
}
