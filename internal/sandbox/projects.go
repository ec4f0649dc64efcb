package sandbox

import (
	"cmp"
	"strings"
)

// organisation is the parent of whatever project or folder exists beforehand.
const organisation = "organizations/100000000001"

// numberOfProject returns the number that the sandbox gives a project id. It is the same in every run.
func numberOfProject(id string) string {
	if isNumeric(id) {
		return id
	}
	return digits(digest(id), 12)
}

func isNumeric(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// projectNumber returns a project's number and remembers it, so that it can name the project from now on.
func (s section) projectNumber(id string) string {
	number := numberOfProject(id)
	if number != id && s.note("project", number) == nil {
		s.setNote("project", number, id)
	}
	return number
}

func (v storeView) projectID(idOrNumber string) string {
	if !isNumeric(idOrNumber) {
		return idOrNumber
	}
	return cmp.Or(text(v.note("project", idOrNumber)), idOrNumber)
}

func respellProject(path string, spell func(string) string) string {
	project := segmentAfter(path, "projects")
	if project == "" {
		return path
	}
	if spelling := spell(project); spelling != project {
		return strings.Replace(path, "projects/"+project, "projects/"+spelling, 1)
	}
	return path
}

func (v storeView) withProjectID(path string) string { return respellProject(path, v.projectID) }

func (s section) withProjectNumber(path string) string { return respellProject(path, s.projectNumber) }

// Projects are kept in the shape of v3, and shown in that of the version called.
func resourceManagerBehaviour() *behaviour {
	return &behaviour{
		implied: impliedContainer,
		view:    viewContainer,
		kinds: map[string]*kind{
			"folders":   {id: serverNumbered, complete: completeFolder},
			"tagKeys":   {id: serverNumbered, complete: completeTag, inUse: refuseUsedTag, returnsDeleted: true},
			"tagValues": {id: serverNumbered, complete: completeTag, inUse: refuseUsedTag, returnsDeleted: true},
		},
		methods: map[string]handler{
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

func serverNumbered(*call, object) (string, error) { return newDigits(12), nil }

func impliedContainer(c *call, path string) object {
	collection, id, _ := strings.Cut(path, "/")
	body := object{"name": path, "displayName": id, "state": "ACTIVE", "parent": organisation, "createTime": "2020-01-01T00:00:00Z"}
	switch {
	case id == "" || strings.Contains(id, "/"):
		return nil
	case collection == "projects":
		return with(body, object{"name": "projects/" + c.store.projectNumber(id), "projectId": id})
	case collection == "folders":
		return body
	case collection == "organizations":
		return with(body, object{"parent": nil, "displayName": "example.com"})
	}
	return nil
}

func viewContainer(c *call, body object) object {
	schema := c.resourceSchema()
	if !schema.Has("lifecycleState") {
		return body
	}
	body = with(body, object{"lifecycleState": cmp.Or(body["state"], body["lifecycleState"])})
	if schema.Has("projectNumber") {
		kind, id, _ := strings.Cut(text(body, "parent"), "s/")
		body["projectNumber"] = lastSegment(text(body, "name"))
		assign(body, body["displayName"], "name")
		if id != "" {
			body["parent"] = object{"type": kind, "id": id}
		}
	}
	return pick(body, schema.Names()...)
}

// sentProject returns a request's project in the shape of v3.
func sentProject(c *call) object {
	if !c.requestSchema().Has("projectNumber") {
		return with(pick(c.body, "displayName", "labels", "parent"), object{"parent": cmp.Or(c.body["destinationParent"], c.body["parent"])})
	}
	project := with(pick(c.body, "labels"), object{"displayName": c.body["name"]})
	if parent := child(c.body, "parent"); parent != nil {
		project["parent"] = text(parent, "type") + "s/" + text(parent, "id")
	}
	return project
}

func createProject(c *call) (any, error) {
	id := text(c.body, "projectId")
	if len(id) < 6 || !isLabel(id, 30) {
		return nil, invalid("The project id %q must have 6 to 30 lower-case letters, digits or hyphens, and start with a letter.", id)
	}
	c = c.at("projects/" + id)
	old := c.store.resource(c.path)
	if old != nil && (!old.Implied || old.Body["state"] != "ACTIVE") {
		return nil, failure(codeExists, "Requested entity already exists")
	}
	body := with(sentProject(c), object{
		"name": "projects/" + c.store.projectNumber(id), "projectId": id, "state": "ACTIVE", "createTime": timestamp(c.now), "etag": newTag(),
	})
	owner := object{"role": "roles/owner", "members": []any{"user:" + caller}}
	c.save(&record{Policy: object{"etag": newTag(), "version": number(1), "bindings": []any{owner}}}, body)
	return c.conclude(effect{}, body)
}

func updateProject(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	sent := sentProject(c)
	body := with(r.Body, sent)
	switch {
	case c.route.Name == "update":
		body = with(body, object{"labels": sent["labels"], "displayName": sent["displayName"]})
	case c.mask() != "":
		if body, err = masked(r.Body, sent, c.mask(), c.resourceSchema()); err != nil {
			return nil, err
		}
	}
	body["etag"] = newTag()
	c.save(r, body)
	return c.conclude(effect{}, body)
}

// changeState serves delete and undelete: a deleted project or folder can still be read, and keeps its id.
func changeState(state string) handler {
	return func(c *call) (any, error) {
		r, err := c.find(c.path)
		if err != nil {
			return nil, err
		}
		if r.Body["state"] == state {
			return nil, failure(codePrecondition, "%s is in the state %s already.", c.path, state)
		}
		body := with(r.Body, object{"state": state})
		c.save(r.edited(func(r *record) { r.Implied = state != "ACTIVE" }), body)
		return c.conclude(effect{}, body)
	}
}

func getAncestry(c *call) (any, error) {
	var ancestors []any
	for path := c.path; path != "" && len(ancestors) < 12; {
		kind, id, _ := strings.Cut(path, "s/")
		ancestors = append(ancestors, object{"resourceId": object{"type": kind, "id": id}})
		r, err := c.find(path)
		if err != nil {
			return nil, err
		}
		path = text(r.Body, "parent")
	}
	return object{"ancestor": ancestors}, nil
}

func completeFolder(c *call, body, old object) error {
	delete(body, "lifecycleState")
	assign(body, old["parent"], "parent")
	fill(body, object{"state": "ACTIVE", "parent": c.parameter("parent")})
	if !hasAnyPrefix(text(body, "parent"), "folders/", "organizations/") || body["displayName"] == nil {
		return invalid("A folder needs a display name, and a parent of the form folders/ID or organizations/ID.")
	}
	for _, other := range c.store.bodies("folders") {
		if other["name"] != body["name"] && other["state"] == "ACTIVE" && other["parent"] == body["parent"] && other["displayName"] == body["displayName"] {
			return failure(codePrecondition, "The folder operation violates display name uniqueness within the parent.")
		}
	}
	return nil
}

func moveFolder(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	body := with(r.Body, object{"parent": c.body["destinationParent"]})
	c.save(r, body)
	return c.conclude(effect{}, body)
}
