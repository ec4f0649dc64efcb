// Package generic serves any described collection by convention: create, get, list, update, delete and custom
// methods. It calls the hooks of the API's Behaviour, and services build their own handlers from its parts.
package generic

import (
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Handler returns the handler that a method's name and path call for.
func Handler(r *api.Route) api.Handler {
	plain := r.Verb == ""
	switch {
	case r.Name == "list" && r.Collection.Name == "projects.locations":
		return listLocations
	case r.Name == "aggregatedList":
		return listAggregated
	case plain && r.Name == "list":
		return listResources
	case plain && (r.Name == "create" || r.Name == "insert"):
		return Create
	case plain && r.OnItem() && r.HttpMethod == http.MethodGet:
		return Get
	case plain && r.OnItem() && r.HttpMethod == http.MethodDelete:
		return Delete
	case r.Name == "delete" && r.HttpMethod == http.MethodPost:
		return func(c *api.Call) (any, error) { return Delete(c.At(c.Target())) }
	case plain && r.OnItem() && (r.HttpMethod != http.MethodPost || r.Name == "update" || r.Name == "patch"):
		return Update
	case plain && (r.Name == "update" || r.Name == "patch") && r.Sibling("insert") != nil && r.Sibling("insert").Path == r.Path:
		return updateInCollection
	}
	return CustomVerb
}

// Get serves a read of the resource at c.Path.
func Get(c *api.Call) (any, error) {
	r, err := c.FindOwned(c.Path)
	switch {
	case err != nil:
		return nil, err
	case r != nil:
		return c.View(r.Body), nil
	case strings.Count(c.Path, "/") > 3 || c.Store.Deleted(c.Path):
		return c.Find(c.Path)
	}
	// Nobody makes locations and the like, so each of them exists.
	body := obj.Map{"locationId": respath.Last(c.Path)}
	identify(c, body, c.ResponseSchema())
	return obj.Pick(body, c.ResponseSchema().Names()...), nil
}

// GetStored reads a resource that exists only if the sandbox made it.
func GetStored(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	return c.View(r.Body), nil
}

// Delete serves a delete of the resource at c.Path.
func Delete(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if err := CheckVersion(c, obj.Map{}, r.Body); err != nil {
		return nil, err
	}
	for _, inUse := range [...]func(*api.Call, obj.Map) error{c.API.InUse, c.Route.Kind.InUse, refuseOrphaning} {
		if inUse == nil {
			continue
		}
		if err := inUse(c, r.Body); err != nil {
			return nil, err
		}
	}
	if c.Route.Kind.Removed != nil && !c.ValidateOnly() {
		c.Route.Kind.Removed(c, r.Body)
	}
	if c.Route.Kind.ReturnsDeleted || c.ResponseSchema().SchemaName() == c.ResourceSchema().SchemaName() {
		return lro.Conclude(c, store.Effect{Remove: true}, r.Body)
	}
	return lro.Conclude(c, store.Effect{Remove: true}, nil)
}

// refuseOrphaning keeps a resource that has others below it, where the method has a flag to delete those too.
func refuseOrphaning(c *api.Call, _ obj.Map) (err error) {
	if c.Route.Takes("force") && c.Query.Get("force") != "true" {
		c.Store.Walk(c.Path, func(_ string, r *store.Record) {
			if !r.Implied {
				err = apierr.New(apierr.Precondition, "Resource '%s' has nested resources. Set force to delete them too.", c.Path)
			}
		})
	}
	return err
}
