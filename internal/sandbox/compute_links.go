package sandbox

import (
	"slices"
	"strings"
)

func viewCompute(c *call, body object) object {
	if c.api.doc.Version == "v1" {
		return body
	}
	body = clone(body)
	eachLink(body, "", func(_, link string) string { return strings.Replace(link, computeRoot, c.url(""), 1) })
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
	case object:
		for key, value := range v {
			if key != "metadata" && key != "labels" && key != "description" && key != "name" {
				v[key] = eachLink(value, key, replace)
			}
		}
	}
	return v
}

// linkPath returns the path that a full or partial link names, or "".
func (c *call) linkPath(link string) string {
	if hasAnyPrefix(link, "https://"+sharedHost+"/compute/", "https://"+c.api.service+"/compute/") {
		link = link[strings.Index(link, "/projects/")+1:]
	}
	switch link = strings.TrimPrefix(link, "/"); {
	case hasAnyPrefix(link, "global/", "regions/", "zones/"):
		return "projects/" + c.project() + "/" + link
	case strings.HasPrefix(link, "projects/") && slices.ContainsFunc([]string{"/global/", "/regions/", "/zones/"}, func(s string) bool { return strings.Contains(link, s) }):
		return c.store.withProjectID(link)
	}
	return ""
}

// linksOf returns the paths that a stored body depends on. Images, peers and next hops may go first.
func linksOf(body object) (paths []string) {
	eachLink(clone(body), "", func(field, link string) string {
		loose := hasAnyPrefix(field, "selfLink", "nextHop", "sourceImage", "sourceSnapshot", "sourceDisk", "sourceInstance") ||
			slices.Contains([]string{"instance", "instances", "zone", "region", "subnetworks"}, field)
		if path, ok := strings.CutPrefix(link, computeRoot); ok && !loose {
			paths = append(paths, path)
		}
		return link
	})
	return paths
}

// claimLinks checks what a body newly links to, and notes that it does.
func (c *call) claimLinks(body, old object) error {
	before := linksOf(old)
	for _, path := range linksOf(with(body, object{"peerings": nil})) {
		if slices.Contains(before, path) && c.route.Name == "patch" {
			continue
		}
		if c.store.deleted(path) {
			return c.missing(path)
		}
		if r := c.store.resource(path); r != nil && r.BusyUntil.After(c.now) && strings.HasSuffix(collectionOf(path), "networks") {
			return invalid("The resource '%s' is not ready", path).withReason("resourceNotReady")
		}
		c.store.addUser(path, c.path)
	}
	return nil
}

func refuseLinked(c *call, body object) error {
	if body["deletionProtection"] == true {
		return invalid("Invalid resource usage: 'Resource cannot be deleted if it's protected against deletion.'.").withReason("invalidResourceUsage")
	}
	for _, user := range c.store.users(c.path) {
		if r := c.store.resource(user); r != nil && slices.Contains(linksOf(with(r.Body, object{"peerings": nil})), c.path) {
			return inUseBy(uncapitalised(c.resourceSchema().SchemaName()), c.path, user)
		}
	}
	return nil
}

// sentLinks returns the links that a request lists, bare or each in a reference such as {"instance": LINK}.
func (c *call) sentLinks(field string) (links []any) {
	for _, item := range list(c.body, field) {
		link := text(item) + text(item, strings.TrimSuffix(field, "s"))
		links = append(links, computeRoot+c.linkPath(link))
	}
	return links
}

func addingLinks(field string) handler {
	return editing(func(c *call, body object) error {
		for _, link := range c.sentLinks(field) {
			if link == computeRoot {
				return invalid("Invalid value for field 'resource.%s'. The URL is malformed.", field)
			}
			if !slices.Contains(list(body, field), link) {
				body[field] = append(list(body, field), link)
			}
		}
		return nil
	})
}

func removingLinks(field string) handler {
	return editing(func(c *call, body object) error {
		unwanted := c.sentLinks(field)
		body[field] = slices.DeleteFunc(list(body, field), func(link any) bool { return slices.Contains(unwanted, link) })
		return nil
	})
}

func inUseBy(noun, path, user string) error {
	return invalid("The %s resource '%s' is already being used by '%s'", noun, path, user).withReason("resourceInUseByAnotherResource")
}

// refuseAssignedAddress keeps an address that is in use. Its users hold its value, and no link to it.
func refuseAssignedAddress(c *call, reserved object) error {
	for _, rule := range c.store.members(ownerPath(c.path) + "/forwardingRules") {
		if rule.Body["IPAddress"] == reserved["address"] {
			return inUseBy("address", c.path, rule.path)
		}
	}
	for _, instance := range c.store.members("projects/" + c.project() + "/zones/-/instances") {
		for _, nic := range children(instance.Body, "networkInterfaces") {
			if slices.ContainsFunc(children(nic, "accessConfigs"), func(access object) bool { return access["natIP"] == reserved["address"] }) {
				return inUseBy("address", c.path, instance.path)
			}
		}
	}
	return nil
}
