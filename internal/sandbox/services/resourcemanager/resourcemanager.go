// Package resourcemanager emulates projects, folders and tags. Projects are kept in the shape of v3, and
// shown in that of the version called.
package resourcemanager

import (
	"cmp"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Resource Manager.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Implied: impliedContainer,
		View:    viewContainer,
		Kinds: map[string]*api.Kind{
			"folders":   {ID: generic.ServerNumbered, Complete: completeFolder},
			"tagKeys":   {ID: generic.ServerNumbered, Complete: completeTag, InUse: refuseUsedTag, ReturnsDeleted: true},
			"tagValues": {ID: generic.ServerNumbered, Complete: completeTag, InUse: refuseUsedTag, ReturnsDeleted: true},
		},
		Methods: map[string]api.Handler{
			"projects.create":         createProject,
			"projects.update":         updateProject,
			"projects.patch":          updateProject,
			"projects.move":           updateProject,
			"projects.delete":         changeState("DELETE_REQUESTED"),
			"projects.undelete":       changeState("ACTIVE"),
			"projects.getAncestry":    getAncestry,
			"folders.delete":          changeState("DELETE_REQUESTED"),
			"folders.undelete":        changeState("ACTIVE"),
			"folders.move":            moveFolder,
			"tagKeys.getNamespaced":   getNamespacedTag,
			"tagValues.getNamespaced": getNamespacedTag,
			"tagBindings.create":      createTagBinding,
			"tagBindings.list":        listTagBindings,
			"tagBindings.delete":      deleteTagBinding,
		},
	}
}

func impliedContainer(c *api.Call, path string) obj.Map {
	collection, id, _ := strings.Cut(path, "/")
	body := obj.Map{"name": path, "displayName": id, "state": "ACTIVE", "parent": fake.Organisation, "createTime": "2020-01-01T00:00:00Z"}
	switch {
	case id == "" || strings.Contains(id, "/"):
		return nil
	case collection == "projects":
		return obj.With(body, obj.Map{"name": "projects/" + c.Store.ProjectNumber(id), "projectId": id})
	case collection == "folders":
		return body
	case collection == "organizations":
		return obj.With(body, obj.Map{"parent": nil, "displayName": "example.com"})
	}
	return nil
}

func viewContainer(c *api.Call, body obj.Map) obj.Map {
	schema := c.ResourceSchema()
	if !schema.Has("lifecycleState") {
		return body
	}
	body = obj.With(body, obj.Map{"lifecycleState": cmp.Or(body["state"], body["lifecycleState"])})
	if schema.Has("projectNumber") {
		kind, id, _ := strings.Cut(obj.Text(body, "parent"), "s/")
		body["projectNumber"] = respath.Last(obj.Text(body, "name"))
		obj.Assign(body, body["displayName"], "name")
		if id != "" {
			body["parent"] = obj.Map{"type": kind, "id": id}
		}
	}
	return obj.Pick(body, schema.Names()...)
}

// sentProject returns a request's project in the shape of v3.
func sentProject(c *api.Call) obj.Map {
	if !c.RequestSchema().Has("projectNumber") {
		return obj.With(obj.Pick(c.Body, "displayName", "labels", "parent"), obj.Map{"parent": cmp.Or(c.Body["destinationParent"], c.Body["parent"])})
	}
	project := obj.With(obj.Pick(c.Body, "labels"), obj.Map{"displayName": c.Body["name"]})
	if parent := obj.Child(c.Body, "parent"); parent != nil {
		project["parent"] = obj.Text(parent, "type") + "s/" + obj.Text(parent, "id")
	}
	return project
}

func createProject(c *api.Call) (any, error) {
	id := obj.Text(c.Body, "projectId")
	if len(id) < 6 || !ident.IsLabel(id, 30) {
		return nil, apierr.Invalid("The project id %q must have 6 to 30 lower-case letters, digits or hyphens, and start with a letter.", id)
	}
	c = c.At("projects/" + id)
	old := c.Store.Resource(c.Path)
	if old != nil && (!old.Implied || old.Body["state"] != "ACTIVE") {
		return nil, apierr.New(apierr.Exists, "Requested entity already exists")
	}
	body := obj.With(sentProject(c), obj.Map{
		"name": "projects/" + c.Store.ProjectNumber(id), "projectId": id, "state": "ACTIVE", "createTime": fake.Timestamp(c.Now), "etag": fake.NewTag(),
	})
	owner := obj.Map{"role": "roles/owner", "members": []any{"user:" + fake.Caller}}
	c.Save(&store.Record{Policy: obj.Map{"etag": fake.NewTag(), "version": obj.Number(1), "bindings": []any{owner}}}, body)
	return lro.Conclude(c, store.Effect{}, body)
}

func updateProject(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	sent := sentProject(c)
	body := obj.With(r.Body, sent)
	switch {
	case c.Route.Name == "update":
		body = obj.With(body, obj.Map{"labels": sent["labels"], "displayName": sent["displayName"]})
	case c.Mask() != "":
		if body, err = fields.Masked(r.Body, sent, c.Mask(), c.ResourceSchema()); err != nil {
			return nil, err
		}
	}
	body["etag"] = fake.NewTag()
	c.Save(r, body)
	return lro.Conclude(c, store.Effect{}, body)
}

// changeState serves delete and undelete: a deleted project or folder can still be read, and keeps its id.
func changeState(state string) api.Handler {
	return func(c *api.Call) (any, error) {
		r, err := c.Find(c.Path)
		if err != nil {
			return nil, err
		}
		if r.Body["state"] == state {
			return nil, apierr.New(apierr.Precondition, "%s is in the state %s already.", c.Path, state)
		}
		body := obj.With(r.Body, obj.Map{"state": state})
		c.Save(r.Edited(func(r *store.Record) { r.Implied = state != "ACTIVE" }), body)
		return lro.Conclude(c, store.Effect{}, body)
	}
}

func getAncestry(c *api.Call) (any, error) {
	var ancestors []any
	for path := c.Path; path != "" && len(ancestors) < 12; {
		kind, id, _ := strings.Cut(path, "s/")
		ancestors = append(ancestors, obj.Map{"resourceId": obj.Map{"type": kind, "id": id}})
		r, err := c.Find(path)
		if err != nil {
			return nil, err
		}
		path = obj.Text(r.Body, "parent")
	}
	return obj.Map{"ancestor": ancestors}, nil
}

func completeFolder(c *api.Call, body, old obj.Map) error {
	delete(body, "lifecycleState")
	obj.Assign(body, old["parent"], "parent")
	obj.Fill(body, obj.Map{"state": "ACTIVE", "parent": c.Parameter("parent")})
	if !ident.HasAnyPrefix(obj.Text(body, "parent"), "folders/", "organizations/") || body["displayName"] == nil {
		return apierr.Invalid("A folder needs a display name, and a parent of the form folders/ID or organizations/ID.")
	}
	for _, other := range c.Store.Bodies("folders") {
		if other["name"] != body["name"] && other["state"] == "ACTIVE" && other["parent"] == body["parent"] && other["displayName"] == body["displayName"] {
			return apierr.New(apierr.Precondition, "The folder operation violates display name uniqueness within the parent.")
		}
	}
	return nil
}

func moveFolder(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	body := obj.With(r.Body, obj.Map{"parent": c.Body["destinationParent"]})
	c.Save(r, body)
	return lro.Conclude(c, store.Effect{}, body)
}
