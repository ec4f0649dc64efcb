package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

// computeRoot begins every stored link. Other versions respell it in their answers.
const computeRoot = "https://" + sharedHost + "/compute/v1/"

func computeBehaviour() *behaviour {
	return &behaviour{
		legacy: true, envelope: withReasons, linkHost: sharedHost,
		missing: func(_ *call, path string) error {
			return failure(codeNotFound, "The resource '%s' was not found", path)
		},
		exists:   func(_ *call, path string) error { return failure(codeExists, "The resource '%s' already exists", path) },
		stale:    func(*call, string) error { return conditionNotMet("Invalid fingerprint.") },
		implied:  impliedCompute,
		complete: completeCompute,
		inUse:    refuseLinked,
		view:     viewCompute,
		kinds:    computeKinds(),
		methods: map[string]handler{
			"instances.setMachineType":           whileStopped,
			"instances.setServiceAccount":        whileStopped,
			"instances.setMinCpuPlatform":        whileStopped,
			"disks.resize":                       setResourceFields,
			"regionDisks.resize":                 setResourceFields,
			"subnetworks.expandIpCidrRange":      setResourceFields,
			"instanceGroupManagers.resize":       resizeGroup,
			"regionInstanceGroupManagers.resize": resizeGroup,
			"networks.addPeering":                changePeering,
			"networks.removePeering":             changePeering,
		},
	}
}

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

func completeCompute(c *call, body, old object) (err error) {
	name, schema := lastSegment(c.path), c.resourceSchema()
	if old == nil && !isLabel(name, 63) && c.project() != "" {
		return invalid("Invalid value for field 'resource.name': '%s'. Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'", plainPath(name))
	}
	if old == nil && c.lookup(c.path) != nil {
		return c.alreadyExists(c.path)
	}
	for _, field := range [...]string{"zone", "region"} {
		if location := segmentAfter(c.path, field+"s"); location != "" && schema.Has(field) {
			body[field] = field + "s/" + location
		}
	}
	eachLink(body, "", func(field, link string) string {
		if path := c.linkPath(link); path != "" {
			return computeRoot + path
		}
		if link != "" && (field == "network" || field == "subnetwork" || field == "machineType" && collectionOf(c.path) == "instances") {
			err = invalid("Invalid value for field 'resource.%s': '%s'. The URL is malformed.", field, link)
		}
		return link
	})
	return cmp.Or(err, c.claimLinks(body, old))
}

func usersKey(path string) string { return "users:" + oneSegment(path) }

// claimLinks checks what a body newly links to, and notes that it does.
func (c *call) claimLinks(body, old object) error {
	before := linksOf(old)
	for _, path := range linksOf(with(body, object{"peerings": nil})) {
		if slices.Contains(before, path) && c.route.Name == "patch" {
			continue
		}
		if c.store.deleted(c.key(path)) {
			return c.api.missing(c, path)
		}
		if r := c.store.resource(c.key(path)); r != nil && r.BusyUntil.After(c.now) && strings.HasSuffix(collectionOf(path), "networks") {
			return invalid("The resource '%s' is not ready", path).withReason("resourceNotReady")
		}
		if claim := usersKey(path) + "/" + oneSegment(c.path); c.store.records[claim] == nil {
			c.store.put(claim, &record{})
		}
	}
	return nil
}

func refuseLinked(c *call, body object) error {
	if body["deletionProtection"] == true {
		return invalid("Invalid resource usage: 'Resource cannot be deleted if it's protected against deletion.'.").withReason("invalidResourceUsage")
	}
	for _, claim := range c.store.keysIn(usersKey(c.path)) {
		user := plainPath(lastSegment(claim))
		if r := c.store.resource(c.key(user)); r != nil && slices.Contains(linksOf(with(r.Body, object{"peerings": nil})), c.path) {
			return invalid("The %s resource '%s' is already being used by '%s'", uncapitalised(c.resourceSchema().SchemaName()), c.path, user).
				withReason("resourceInUseByAnotherResource")
		}
	}
	return nil
}

func regionOfZone(zone string) string { return zone[:max(strings.LastIndexByte(zone, '-'), 0)] }

// impliedCompute gives projects, zones, regions, machine and disk types, default networks and public images.
func impliedCompute(c *call, path string) object {
	name, project := lastSegment(path), "projects/"+c.project()
	body := object{"name": name, "id": digits(digest(path), 19), "selfLink": computeRoot + path, "creationTimestamp": "2020-01-01T00:00:00.000-08:00"}
	public := strings.HasSuffix(c.project(), "-cloud") || strings.HasSuffix(c.project(), "-containers") || strings.HasSuffix(c.project(), "-images")
	switch collection := collectionOf(path); {
	case path == project:
		return with(body, object{"kind": "compute#project", "defaultServiceAccount": c.defaultAccount()})
	case collection == "zones":
		return with(body, object{"kind": "compute#zone", "status": "UP", "description": name, "region": computeRoot + project + "/regions/" + regionOfZone(name)})
	case collection == "regions":
		return with(body, object{"kind": "compute#region", "status": "UP", "description": name})
	case collection == "machineTypes" || collection == "diskTypes":
		return with(body, object{"kind": "compute#" + strings.TrimSuffix(collection, "s")})
	case collection == "networks" && name == "default":
		return with(with(body, networkDefaults(path)), object{"kind": "compute#network", "description": "", "mtu": number(1460)})
	case collection == "subnetworks" && name == "default":
		return with(body, object{
			"kind": "compute#subnetwork", "network": computeRoot + project + "/global/networks/default", "region": computeRoot + ownerPath(path),
			"ipCidrRange": "10.128.0.0/20", "gatewayAddress": "10.128.0.1", "fingerprint": tag(digest(path)),
		})
	case public && collection == "family":
		return with(impliedCompute(c, ownerPath(path)+"/"+name+"-v20260101"), object{"family": name})
	case public && collection == "images" && strings.Contains(name, "-v2"):
		return with(body, object{"kind": "compute#image", "status": "READY", "diskSizeGb": "10", "sourceType": "RAW"})
	}
	return nil
}

func (c *call) defaultAccount() string {
	return c.store.projectNumber(c.project()) + "-compute@developer.gserviceaccount.com"
}

func setResourceFields(c *call) (any, error) {
	c = c.at(c.target())
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	return c.setFields(r)
}

func whileStopped(c *call) (any, error) {
	if r := c.lookup(c.target()); r != nil && r.Body["status"] != "TERMINATED" {
		return nil, invalid("The resource '%s' is not ready: the instance must be stopped first.", c.target()).withReason("resourceNotReady")
	}
	return setResourceFields(c)
}

func resizeGroup(c *call) (any, error) {
	c.body = object{"targetSize": number(integer(c.query.Get("size")))}
	return setResourceFields(c)
}

func changePeering(c *call) (any, error) {
	c = c.at(c.target())
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	peering := with(child(c.body, "networkPeering"), object{"state": "ACTIVE"})
	fill(peering, object{"name": c.body["name"], "network": c.body["peerNetwork"]})
	peering["network"] = computeRoot + c.linkPath(text(peering, "network"))
	before := list(r.Body, "peerings")
	others := slices.DeleteFunc(slices.Clone(before), func(p any) bool { return at(p, "name") == peering["name"] })
	switch adding, found := c.route.Name == "addPeering", len(others) < len(before); {
	case adding && found:
		return nil, invalid("There is already a peering %s on the network.", peering["name"])
	case !adding && !found:
		return nil, invalid("There is no peering %s on the network.", peering["name"])
	case adding:
		others = append(others, peering)
	}
	body := with(r.Body, object{"peerings": nilIfNone(others)})
	c.save(r, body)
	return c.conclude(effect{}, body)
}
