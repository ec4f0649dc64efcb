package resourcemanager

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const storageService = "storage" + api.Domain

func completeTag(c *api.Call, body, old obj.Map) error {
	obj.Fill(body, obj.Pick(old, "parent", "shortName"))
	parent := obj.Text(body, "parent")
	namespace := c.Store.ProjectID(respath.Last(parent))
	if respath.Collection(c.Path) == "tagValues" {
		key, err := c.Find(parent)
		if err != nil {
			return err
		}
		namespace = obj.Text(key.Body, "namespacedName")
	}
	if parent == "" || body["shortName"] == nil {
		return apierr.Invalid("A tag needs a parent and a short name.")
	}
	body["parent"], body["namespacedName"] = c.Store.WithProjectNumber(parent), namespace+"/"+obj.Text(body, "shortName")
	if old == nil && namespacedTag(c, respath.Collection(c.Path), obj.Text(body, "namespacedName")) != nil {
		return apierr.New(apierr.Exists, "A tag with the short name '%s' already exists under its parent.", body["shortName"])
	}
	return nil
}

func namespacedTag(c *api.Call, collection, name string) obj.Map {
	for _, body := range c.Store.Bodies(collection) {
		if body["namespacedName"] == name {
			return body
		}
	}
	return nil
}

func getNamespacedTag(c *api.Call) (any, error) {
	if body := namespacedTag(c, respath.Parent(c.Path), c.Query.Get("name")); body != nil {
		return body, nil
	}
	return nil, apierr.New(apierr.Denied, "Permission denied on resource '%s' (or it may not exist).", c.Query.Get("name"))
}

func refuseUsedTag(c *api.Call, _ obj.Map) error {
	for _, user := range slices.Concat(c.Store.Bodies("tagValues"), c.Store.Bodies("tagBindings")) {
		if user["parent"] == c.Path || user["tagValue"] == c.Path {
			return apierr.New(apierr.Precondition, "Cannot delete %s: it is still used by %s.", c.Path, user["name"])
		}
	}
	return nil
}

// taggedResource checks that a resource's bindings are asked for on the host of its location, and returns
// its full name as Google spells it.
func taggedResource(c *api.Call, name string) (string, error) {
	service, path, _ := strings.Cut(strings.TrimPrefix(name, "//"), "/")
	if !strings.HasPrefix(name, "//") || path == "" {
		return "", apierr.Invalid("The parent %q must be a full resource name, such as //%s/projects/123.", name, c.API.Service)
	}
	location := cmp.Or(respath.After(path, "locations"), respath.After(path, "regions"), respath.After(path, "zones"))
	tagged, stored := c.Store.Of(service), c.Store.WithProjectID(path)
	if service == storageService {
		stored = "b/" + respath.Last(path)
	}
	if r := tagged.Resource(stored); r != nil && location == "" {
		location = strings.ToLower(cmp.Or(obj.Text(r.Body, "location"), obj.Text(r.Body, "region")))
	}
	switch {
	case tagged.Deleted(stored) && c.Route.Name == "create":
		return "", apierr.New(apierr.Denied, "Permission denied on resource '%s' (or it may not exist).", name)
	case service == c.API.Service:
		location, name = "global", c.Store.WithProjectNumber(name)
	case location == "" && service == storageService: // every bucket has a location, although this one's is not known
		location = cmp.Or(c.Region, "a location")
	}
	if location != "" && location != cmp.Or(c.Region, "global") {
		return "", apierr.Invalid("The resource %s is in %s, so its tag bindings are not served by %s.", name, location, c.Host)
	}
	return name, nil
}

func bindingName(parent, value string) string { return url.QueryEscape(parent) + "/" + value }

func bindingPath(parent, value string) string {
	return "tagBindings/" + respath.Escape(parent+"/"+value)
}

func createTagBinding(c *api.Call) (any, error) {
	parent, err := taggedResource(c, obj.Text(c.Body, "parent"))
	if err != nil {
		return nil, err
	}
	// A value that the sandbox never saw is taken to exist, but only its id can name it.
	value := cmp.Or(obj.Text(c.Body, "tagValue"), obj.Text(namespacedTag(c, "tagValues", obj.Text(c.Body, "tagValueNamespacedName")), "name"))
	if respath.Collection(value) != "tagValues" || c.Store.Deleted(value) {
		return nil, apierr.Invalid("The binding needs a tag value that exists.")
	}
	if c.Store.Resource(bindingPath(parent, value)) != nil {
		return nil, apierr.New(apierr.Exists, "A binding of %s to the resource already exists.", value)
	}
	body := obj.Map{"name": "tagBindings/" + bindingName(parent, value), "parent": parent, "tagValue": value}
	if !c.ValidateOnly() {
		c.Store.Put(bindingPath(parent, value), &store.Record{Body: body})
	}
	answer := obj.With(body, c.TypeURL("TagBinding"))
	if r := c.Lookup(value); r != nil {
		answer["tagValueNamespacedName"] = r.Body["namespacedName"]
	}
	return lro.Finished(answer), nil
}

func listTagBindings(c *api.Call) (any, error) {
	parent, err := taggedResource(c, c.Query.Get("parent"))
	if err != nil {
		return nil, err
	}
	bindings := slices.DeleteFunc(c.Store.Members(c.Path), func(binding store.Entry) bool { return binding.Body["parent"] != parent })
	return c.Page(bindings, store.AsStored)
}

// deleteTagBinding takes the parent in the name escaped once or twice.
func deleteTagBinding(c *api.Call) (any, error) {
	_, escaped, _ := strings.Cut(c.URLPath, "/tagBindings/")
	once, _ := url.PathUnescape(escaped) // net/url has checked the escapes
	name, err := url.PathUnescape(once)
	if err != nil {
		return nil, apierr.Invalid("The binding's name %q is not valid.", once)
	}
	parent, err := taggedResource(c, respath.Owner(name))
	if err != nil {
		return nil, err
	}
	path := bindingPath(parent, "tagValues/"+respath.Last(name))
	if c.Store.Resource(path) == nil {
		return nil, apierr.New(apierr.NotFound, "The tag binding %s was not found.", name)
	}
	c.Store.Remove(path)
	return lro.Finished(lro.EmptyMessage()), nil
}
