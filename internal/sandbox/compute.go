package sandbox

import (
	"cmp"
	"maps"
	"strings"
)

// computeRoot begins every stored link. Other versions respell it in their answers.
const computeRoot = "https://" + sharedHost + "/compute/v1/"

func computeBehaviour() *behaviour {
	return &behaviour{
		legacy: true, envelope: withReasons, linkHost: sharedHost,
		admit: resolveNumericID,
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
		methods:  computeMethods(),
	}
}

func computeMethods() map[string]handler {
	methods := map[string]handler{
		"subnetworks.expandIpCidrRange": editing(expandRange),
		"networks.addPeering":           editing(addPeering),
		"networks.removePeering":        editing(removePeering),
		"targetPools.addInstance":       addingLinks("instances"),
		"targetPools.removeInstance":    removingLinks("instances"),
		"targetPools.addHealthCheck":    addingLinks("healthChecks"),
		"targetPools.removeHealthCheck": removingLinks("healthChecks"),
		"addResourcePolicies":           addingLinks("resourcePolicies"),
		"removeResourcePolicies":        removingLinks("resourcePolicies"),
		"setEdgeSecurityPolicy":         editing(copying("securityPolicy", "edgeSecurityPolicy")),
		"setTarget":                     editing(setTarget),
		"setNamedPorts":                 editing(setNamedPorts),
		"regions.list":                  listPlaces(""),
		"zones.list":                    listPlaces("-a", "-b", "-c"),
		"getRule":                       getRule,
		"addRule":                       editing(addRule),
		"patchRule":                     editing(patchRule),
		"removeRule":                    editing(removeRule),
	}
	share(methods, editing(resizeDisk), "disks.resize", "regionDisks.resize")
	share(methods, editing(resizeGroup), "instanceGroupManagers.resize", "regionInstanceGroupManagers.resize")
	share(methods, editing(setGroupTemplate), "instanceGroupManagers.setInstanceTemplate", "regionInstanceGroupManagers.setInstanceTemplate")
	maps.Copy(methods, instanceMethods())
	maps.Copy(methods, sharedVPCMethods())
	return methods
}

// resolveNumericID lets a resource be read by its id as well as by its name.
func resolveNumericID(c *call) error {
	if c.route.onItem() {
		c.path = c.byName(c.path)
	}
	return nil
}

// byName respells a path that ends in a resource's id.
func (c *call) byName(path string) string {
	id := lastSegment(path)
	if !isNumeric(id) {
		return path
	}
	for _, member := range c.store.members(parentPath(path)) {
		if member.Body["id"] == id {
			return parentPath(path) + "/" + lastSegment(member.path)
		}
	}
	return path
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

// defaultAccount returns the account of workloads that name none.
func (c *call) defaultAccount() string {
	return c.store.projectNumber(c.project()) + "-compute@developer.gserviceaccount.com"
}
