package iam

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// A deleted custom role keeps its id, and can still be read and undeleted.

func createRole(c *api.Call) (any, error) {
	if id := obj.Text(c.Body, "roleId"); principal.RoleIsDeleted(c, c.Path+"/"+id) {
		return nil, apierr.New(apierr.Precondition, "You can't create a role with role_id (%s) where there is an existing role with that role_id in a deleted state.", id)
	}
	return generic.Create(c)
}

func patchRole(c *api.Call) (any, error) {
	if principal.RoleIsDeleted(c, c.Path) {
		return nil, apierr.New(apierr.Precondition, "You can't update the role %s, which is in a deleted state.", c.Path)
	}
	return generic.Update(c)
}

// markRole serves delete and undelete.
func markRole(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if err := generic.CheckVersion(c, c.Body, r.Body); err != nil {
		return nil, err
	}
	deleting := c.Route.Name == "delete"
	if deleting == principal.RoleIsDeleted(c, c.Path) {
		return nil, apierr.New(apierr.Precondition, "You can't %s the role %s: it is in that state already.", c.Route.Name, c.Path)
	}
	body := generic.WithFlag(c, obj.With(r.Body, obj.Map{"etag": fake.NewTag()}), "deleted", deleting)
	c.Store.Put(c.Path, &store.Record{Body: body, Implied: deleting})
	return body, nil
}

func listRoles(c *api.Call) (any, error) {
	roles := slices.DeleteFunc(c.Store.Members(c.Path), func(role store.Entry) bool {
		return role.Body["deleted"] == true && c.Query.Get("showDeleted") != "true"
	})
	return c.Page(roles, func(r *store.Record) obj.Map {
		if c.Query.Get("view") == "FULL" {
			return r.Body
		}
		return obj.With(r.Body, obj.Map{"includedPermissions": nil})
	})
}
