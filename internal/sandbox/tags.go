package sandbox

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

func completeTag(c *call, body, old object) error {
	fill(body, pick(old, "parent", "shortName"))
	parent := text(body, "parent")
	namespace := c.store.projectID(lastSegment(parent))
	if collectionOf(c.path) == "tagValues" {
		key, err := c.find(parent)
		if err != nil {
			return err
		}
		namespace = text(key.Body, "namespacedName")
	}
	if parent == "" || body["shortName"] == nil {
		return invalid("A tag needs a parent and a short name.")
	}
	body["parent"], body["namespacedName"] = c.store.withProjectNumber(parent), namespace+"/"+text(body, "shortName")
	if old == nil && c.namespacedTag(collectionOf(c.path), text(body, "namespacedName")) != nil {
		return failure(codeExists, "A tag with the short name '%s' already exists under its parent.", body["shortName"])
	}
	return nil
}

func (c *call) namespacedTag(collection, name string) object {
	for _, body := range c.store.bodies(collection) {
		if body["namespacedName"] == name {
			return body
		}
	}
	return nil
}

func getNamespacedTag(c *call) (any, error) {
	if body := c.namespacedTag(parentPath(c.path), c.query.Get("name")); body != nil {
		return body, nil
	}
	return nil, failure(codeDenied, "Permission denied on resource '%s' (or it may not exist).", c.query.Get("name"))
}

func refuseUsedTag(c *call, _ object) error {
	for _, user := range slices.Concat(c.store.bodies("tagValues"), c.store.bodies("tagBindings")) {
		if user["parent"] == c.path || user["tagValue"] == c.path {
			return failure(codePrecondition, "Cannot delete %s: it is still used by %s.", c.path, user["name"])
		}
	}
	return nil
}

// taggedResource checks that a resource's bindings are asked for on the host of its location, and returns
// its full name as Google spells it.
func (c *call) taggedResource(name string) (string, error) {
	service, path, _ := strings.Cut(strings.TrimPrefix(name, "//"), "/")
	if !strings.HasPrefix(name, "//") || path == "" {
		return "", invalid("The parent %q must be a full resource name, such as //%s/projects/123.", name, c.api.service)
	}
	location := cmp.Or(segmentAfter(path, "locations"), segmentAfter(path, "regions"), segmentAfter(path, "zones"))
	tagged, stored := c.store.of(service), c.store.withProjectID(path)
	if service == storageService {
		stored = "b/" + lastSegment(path)
	}
	if r := tagged.resource(stored); r != nil && location == "" {
		location = strings.ToLower(cmp.Or(text(r.Body, "location"), text(r.Body, "region")))
	}
	switch {
	case tagged.deleted(stored) && c.route.Name == "create":
		return "", failure(codeDenied, "Permission denied on resource '%s' (or it may not exist).", name)
	case service == c.api.service:
		location, name = "global", c.store.withProjectNumber(name)
	case location == "" && service == storageService: // every bucket has a location, although this one's is not known
		location = cmp.Or(c.region, "a location")
	}
	if location != "" && location != cmp.Or(c.region, "global") {
		return "", invalid("The resource %s is in %s, so its tag bindings are not served by %s.", name, location, c.host)
	}
	return name, nil
}

func bindingName(parent, value string) string { return url.QueryEscape(parent) + "/" + value }

func bindingPath(parent, value string) string { return "tagBindings/" + oneSegment(parent+"/"+value) }

// finished returns a nameless operation that is done already.
func finished(response object) object { return object{"done": true, "response": response} }

func createTagBinding(c *call) (any, error) {
	parent, err := c.taggedResource(text(c.body, "parent"))
	if err != nil {
		return nil, err
	}
	// A value that the sandbox never saw is taken to exist, but only its id can name it.
	value := cmp.Or(text(c.body, "tagValue"), text(c.namespacedTag("tagValues", text(c.body, "tagValueNamespacedName")), "name"))
	if collectionOf(value) != "tagValues" || c.store.deleted(value) {
		return nil, invalid("The binding needs a tag value that exists.")
	}
	if c.store.resource(bindingPath(parent, value)) != nil {
		return nil, failure(codeExists, "A binding of %s to the resource already exists.", value)
	}
	body := object{"name": "tagBindings/" + bindingName(parent, value), "parent": parent, "tagValue": value}
	if !c.validateOnly() {
		c.store.put(bindingPath(parent, value), &record{Body: body})
	}
	answer := with(body, c.typeURL("TagBinding"))
	if r := c.lookup(value); r != nil {
		answer["tagValueNamespacedName"] = r.Body["namespacedName"]
	}
	return finished(answer), nil
}

func listTagBindings(c *call) (any, error) {
	parent, err := c.taggedResource(c.query.Get("parent"))
	if err != nil {
		return nil, err
	}
	bindings := slices.DeleteFunc(c.store.members(c.path), func(binding entry) bool { return binding.Body["parent"] != parent })
	return c.page(bindings, asStored)
}

// deleteTagBinding takes the parent in the name escaped once or twice.
func deleteTagBinding(c *call) (any, error) {
	_, escaped, _ := strings.Cut(c.urlPath, "/tagBindings/")
	once, _ := url.PathUnescape(escaped) // net/url has checked the escapes
	name, err := url.PathUnescape(once)
	if err != nil {
		return nil, invalid("The binding's name %q is not valid.", once)
	}
	parent, err := c.taggedResource(ownerPath(name))
	if err != nil {
		return nil, err
	}
	path := bindingPath(parent, "tagValues/"+lastSegment(name))
	if c.store.resource(path) == nil {
		return nil, failure(codeNotFound, "The tag binding %s was not found.", name)
	}
	c.store.remove(path)
	return finished(emptyMessage()), nil
}
