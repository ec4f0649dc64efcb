package compute

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

func viewCompute(c *api.Call, body obj.Map) obj.Map {
	if c.API.Doc.Version == "v1" {
		return body
	}
	body = obj.Clone(body)
	eachLink(body, "", func(_, link string) string { return strings.Replace(link, computeRoot, c.URL(""), 1) })
	return body
}

// eachLink replaces every string that could be a link, given the name of the field that holds it.
func eachLink(v any, field string, replace func(field, link string) string) any {
	switch v := v.(type) {
	case string:
		return replace(field, v)
	case []any:
		for i, item := range v {
			v[i] = eachLink(item, field, replace)
		}
	case obj.Map:
		for key, value := range v {
			if key != "metadata" && key != "labels" && key != "description" && key != "name" {
				v[key] = eachLink(value, key, replace)
			}
		}
	}
	return v
}

// linkPath returns the path that a full or partial link names, or "".
func linkPath(c *api.Call, link string) string {
	if ident.HasAnyPrefix(link, "https://"+api.SharedHost+"/compute/", "https://"+c.API.Service+"/compute/") {
		link = link[strings.Index(link, "/projects/")+1:]
	}
	switch link = strings.TrimPrefix(link, "/"); {
	case ident.HasAnyPrefix(link, "global/", "regions/", "zones/"):
		return "projects/" + c.Project() + "/" + link
	case strings.HasPrefix(link, "projects/") && slices.ContainsFunc([]string{"/global/", "/regions/", "/zones/"}, func(s string) bool { return strings.Contains(link, s) }):
		return c.Store.WithProjectID(link)
	}
	return ""
}

// linksOf returns the paths that a stored body depends on. Images, peers and next hops may go first.
func linksOf(body obj.Map) (paths []string) {
	eachLink(obj.Clone(body), "", func(field, link string) string {
		loose := ident.HasAnyPrefix(field, "selfLink", "nextHop", "sourceImage", "sourceSnapshot", "sourceDisk", "sourceInstance") ||
			slices.Contains([]string{"instance", "instances", "zone", "region", "subnetworks"}, field)
		if path, ok := strings.CutPrefix(link, computeRoot); ok && !loose {
			paths = append(paths, path)
		}
		return link
	})
	return paths
}

// claimLinks checks what a body newly links to, and notes that it does.
func claimLinks(c *api.Call, body, old obj.Map) error {
	before := linksOf(old)
	for _, path := range linksOf(obj.With(body, obj.Map{"peerings": nil})) {
		if slices.Contains(before, path) && c.Route.Name == "patch" {
			continue
		}
		if c.Store.Deleted(path) {
			return c.Missing(path)
		}
		if r := c.Store.Resource(path); r != nil && r.BusyUntil.After(c.Now) && strings.HasSuffix(respath.Collection(path), "networks") {
			return apierr.Invalid("The resource '%s' is not ready", path).WithReason("resourceNotReady")
		}
		c.Store.AddUser(path, c.Path)
	}
	return nil
}

func refuseLinked(c *api.Call, body obj.Map) error {
	if body["deletionProtection"] == true {
		return apierr.Invalid("Invalid resource usage: 'Resource cannot be deleted if it's protected against deletion.'.").WithReason("invalidResourceUsage")
	}
	for _, user := range c.Store.Users(c.Path) {
		if r := c.Store.Resource(user); r != nil && slices.Contains(linksOf(obj.With(r.Body, obj.Map{"peerings": nil})), c.Path) {
			return inUseBy(ident.Uncapitalised(c.ResourceSchema().SchemaName()), c.Path, user)
		}
	}
	return nil
}

// sentLinks returns the links that a request lists, bare or each in a reference such as {"instance": LINK}.
func sentLinks(c *api.Call, field string) (links []any) {
	for _, item := range obj.List(c.Body, field) {
		link := obj.Text(item) + obj.Text(item, strings.TrimSuffix(field, "s"))
		links = append(links, computeRoot+linkPath(c, link))
	}
	return links
}

func addingLinks(field string) api.Handler {
	return generic.Editing(func(c *api.Call, body obj.Map) error {
		for _, link := range sentLinks(c, field) {
			if link == computeRoot {
				return apierr.Invalid("Invalid value for field 'resource.%s'. The URL is malformed.", field)
			}
			if !slices.Contains(obj.List(body, field), link) {
				body[field] = append(obj.List(body, field), link)
			}
		}
		return nil
	})
}

func removingLinks(field string) api.Handler {
	return generic.Editing(func(c *api.Call, body obj.Map) error {
		unwanted := sentLinks(c, field)
		body[field] = slices.DeleteFunc(obj.List(body, field), func(link any) bool { return slices.Contains(unwanted, link) })
		return nil
	})
}

func inUseBy(noun, path, user string) error {
	return apierr.Invalid("The %s resource '%s' is already being used by '%s'", noun, path, user).WithReason("resourceInUseByAnotherResource")
}

// refuseAssignedAddress keeps an address that is in use. Its users hold its value, and no link to it.
func refuseAssignedAddress(c *api.Call, reserved obj.Map) error {
	for _, rule := range c.Store.Members(respath.Owner(c.Path) + "/forwardingRules") {
		if rule.Body["IPAddress"] == reserved["address"] {
			return inUseBy("address", c.Path, rule.Path)
		}
	}
	for _, instance := range c.Store.Members("projects/" + c.Project() + "/zones/-/instances") {
		for _, nic := range obj.Children(instance.Body, "networkInterfaces") {
			if slices.ContainsFunc(obj.Children(nic, "accessConfigs"), func(access obj.Map) bool { return access["natIP"] == reserved["address"] }) {
				return inUseBy("address", c.Path, instance.Path)
			}
		}
	}
	return nil
}
