// Package compute emulates Compute Engine: its defaults, its custom methods and the links between its resources.
package compute

import (
	"cmp"
	"maps"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// computeRoot begins every stored link. Other versions respell it in their answers.
const computeRoot = "https://" + api.SharedHost + "/compute/v1/"

// Behaviour is that of Compute Engine.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Legacy: true, Envelope: apierr.ReasonsOnly, LinkHost: api.SharedHost,
		Admit: resolveNumericID,
		Missing: func(_ *api.Call, path string) error {
			return apierr.New(apierr.NotFound, "The resource '%s' was not found", path)
		},
		Exists: func(_ *api.Call, path string) error {
			return apierr.New(apierr.Exists, "The resource '%s' already exists", path)
		},
		Stale:    func(*api.Call, string) error { return apierr.ConditionNotMet("Invalid fingerprint.") },
		Implied:  impliedCompute,
		Complete: completeCompute,
		InUse:    refuseLinked,
		View:     viewCompute,
		Kinds:    computeKinds(),
		Methods:  computeMethods(),
	}
}

func computeMethods() map[string]api.Handler {
	methods := map[string]api.Handler{
		"subnetworks.expandIpCidrRange": generic.Editing(expandRange),
		"networks.addPeering":           generic.Editing(addPeering),
		"networks.removePeering":        generic.Editing(removePeering),
		"targetPools.addInstance":       addingLinks("instances"),
		"targetPools.removeInstance":    removingLinks("instances"),
		"targetPools.addHealthCheck":    addingLinks("healthChecks"),
		"targetPools.removeHealthCheck": removingLinks("healthChecks"),
		"addResourcePolicies":           addingLinks("resourcePolicies"),
		"removeResourcePolicies":        removingLinks("resourcePolicies"),
		"setEdgeSecurityPolicy":         generic.Editing(generic.Copying("securityPolicy", "edgeSecurityPolicy")),
		"setTarget":                     generic.Editing(setTarget),
		"setNamedPorts":                 generic.Editing(setNamedPorts),
		"regions.list":                  listPlaces(""),
		"zones.list":                    listPlaces("-a", "-b", "-c"),
		"getRule":                       getRule,
		"addRule":                       generic.Editing(addRule),
		"patchRule":                     generic.Editing(patchRule),
		"removeRule":                    generic.Editing(removeRule),
	}
	ident.Share(methods, generic.Editing(resizeDisk), "disks.resize", "regionDisks.resize")
	ident.Share(methods, generic.Editing(resizeGroup), "instanceGroupManagers.resize", "regionInstanceGroupManagers.resize")
	ident.Share(methods, generic.Editing(setGroupTemplate), "instanceGroupManagers.setInstanceTemplate", "regionInstanceGroupManagers.setInstanceTemplate")
	maps.Copy(methods, instanceMethods())
	maps.Copy(methods, sharedVPCMethods())
	return methods
}

// resolveNumericID lets a resource be read by its id as well as by its name.
func resolveNumericID(c *api.Call) error {
	if c.Route.OnItem() {
		c.Path = byName(c, c.Path)
	}
	return nil
}

// byName respells a path that ends in a resource's id.
func byName(c *api.Call, path string) string {
	id := respath.Last(path)
	if !ident.IsNumeric(id) {
		return path
	}
	for _, member := range c.Store.Members(respath.Parent(path)) {
		if member.Body["id"] == id {
			return respath.Parent(path) + "/" + respath.Last(member.Path)
		}
	}
	return path
}

func completeCompute(c *api.Call, body, old obj.Map) (err error) {
	name, schema := respath.Last(c.Path), c.ResourceSchema()
	if old == nil && !ident.IsLabel(name, 63) && c.Project() != "" {
		return apierr.Invalid("Invalid value for field 'resource.name': '%s'. Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'", respath.Unescape(name))
	}
	if old == nil && c.Lookup(c.Path) != nil {
		return c.AlreadyExists(c.Path)
	}
	for _, field := range [...]string{"zone", "region"} {
		if location := respath.After(c.Path, field+"s"); location != "" && schema.Has(field) {
			body[field] = field + "s/" + location
		}
	}
	eachLink(body, "", func(field, link string) string {
		if path := linkPath(c, link); path != "" {
			return computeRoot + path
		}
		if link != "" && (field == "network" || field == "subnetwork" || field == "machineType" && respath.Collection(c.Path) == "instances") {
			err = apierr.Invalid("Invalid value for field 'resource.%s': '%s'. The URL is malformed.", field, link)
		}
		return link
	})
	return cmp.Or(err, claimLinks(c, body, old))
}

func regionOfZone(zone string) string { return zone[:max(strings.LastIndexByte(zone, '-'), 0)] }

// impliedCompute gives projects, zones, regions, machine and disk types, default networks and public images.
func impliedCompute(c *api.Call, path string) obj.Map {
	name, project := respath.Last(path), "projects/"+c.Project()
	body := obj.Map{"name": name, "id": fake.Digits(fake.Digest(path), 19), "selfLink": computeRoot + path, "creationTimestamp": "2020-01-01T00:00:00.000-08:00"}
	public := strings.HasSuffix(c.Project(), "-cloud") || strings.HasSuffix(c.Project(), "-containers") || strings.HasSuffix(c.Project(), "-images")
	switch collection := respath.Collection(path); {
	case path == project:
		return obj.With(body, obj.Map{"kind": "compute#project", "defaultServiceAccount": principal.DefaultAccount(c)})
	case collection == "zones":
		return obj.With(body, obj.Map{"kind": "compute#zone", "status": "UP", "description": name, "region": computeRoot + project + "/regions/" + regionOfZone(name)})
	case collection == "regions":
		return obj.With(body, obj.Map{"kind": "compute#region", "status": "UP", "description": name})
	case collection == "machineTypes" || collection == "diskTypes":
		return obj.With(body, obj.Map{"kind": "compute#" + strings.TrimSuffix(collection, "s")})
	case collection == "networks" && name == "default":
		return obj.With(obj.With(body, networkDefaults(path)), obj.Map{"kind": "compute#network", "description": "", "mtu": obj.Number(1460)})
	case collection == "subnetworks" && name == "default":
		return obj.With(body, obj.Map{
			"kind": "compute#subnetwork", "network": computeRoot + project + "/global/networks/default", "region": computeRoot + respath.Owner(path),
			"ipCidrRange": "10.128.0.0/20", "gatewayAddress": "10.128.0.1", "fingerprint": fake.Tag(fake.Digest(path)),
		})
	case collection == "firewalls" && defaultFirewall(name) != nil:
		return obj.With(obj.With(body, defaultFirewall(name)), obj.Map{"network": computeRoot + project + "/" + defaultNetwork})
	case public && collection == "family":
		return obj.With(impliedCompute(c, respath.Owner(path)+"/"+name+"-v20260101"), obj.Map{"family": name})
	case public && collection == "images" && strings.Contains(name, "-v2"):
		return obj.With(body, obj.Map{"kind": "compute#image", "status": "READY", "diskSizeGb": "10", "sourceType": "RAW"})
	}
	return nil
}

// listPlaces lists Compute's regions or, given their suffixes, its zones.
func listPlaces(suffixes ...string) api.Handler {
	return func(c *api.Call) (any, error) {
		var items []any
		for _, region := range generic.ListedRegions {
			for _, suffix := range suffixes {
				items = append(items, c.View(impliedCompute(c, c.Path+"/"+region+suffix)))
			}
		}
		return obj.Map{"kind": c.KindName(c.ResponseSchema()), "items": items}, nil
	}
}
