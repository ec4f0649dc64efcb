package sandbox

import (
	"slices"
)

// A deleted custom role keeps its id, and can still be read and undeleted.

// roleIsDeleted reports whether a name is that of a custom role that was deleted.
func (c *call) roleIsDeleted(name string) bool {
	r := c.store.of(iamService).resource(name)
	return r != nil && r.Body["deleted"] == true
}

func createRole(c *call) (any, error) {
	if id := text(c.body, "roleId"); c.roleIsDeleted(c.path + "/" + id) {
		return nil, failure(codePrecondition, "You can't create a role with role_id (%s) where there is an existing role with that role_id in a deleted state.", id)
	}
	return createResource(c)
}

func patchRole(c *call) (any, error) {
	if c.roleIsDeleted(c.path) {
		return nil, failure(codePrecondition, "You can't update the role %s, which is in a deleted state.", c.path)
	}
	return updateResource(c)
}

// markRole serves delete and undelete.
func markRole(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if err := c.checkVersion(c.body, r.Body); err != nil {
		return nil, err
	}
	deleting := c.route.Name == "delete"
	if deleting == c.roleIsDeleted(c.path) {
		return nil, failure(codePrecondition, "You can't %s the role %s: it is in that state already.", c.route.Name, c.path)
	}
	body := c.withFlag(with(r.Body, object{"etag": newTag()}), "deleted", deleting)
	c.store.put(c.path, &record{Body: body, Implied: deleting})
	return body, nil
}

func listRoles(c *call) (any, error) {
	roles := slices.DeleteFunc(c.store.members(c.path), func(role entry) bool {
		return role.Body["deleted"] == true && c.query.Get("showDeleted") != "true"
	})
	return c.page(roles, func(r *record) object {
		if c.query.Get("view") == "FULL" {
			return r.Body
		}
		return with(r.Body, object{"includedPermissions": nil})
	})
}

// checkRoleLives refuses a new member for a deleted role. The members that it has may stay.
func (c *call) checkRoleLives(binding, current object) error {
	if !c.roleIsDeleted(text(binding, "role")) {
		return nil
	}
	for _, granted := range grantsOf(object{"bindings": []any{binding}}) {
		if !slices.Contains(grantsOf(current), granted) {
			return invalid("Role (%s) does not exist in the resource's hierarchy.", text(binding, "role"))
		}
	}
	return nil
}
