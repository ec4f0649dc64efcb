package compute

import (
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

const defaultNetwork = "global/networks/default"

func computeKinds() map[string]*api.Kind {
	kinds := map[string]*api.Kind{
		"networks":    {Complete: completeNetwork, Created: createDefaultRoute, Removed: deleteDefaultRoute},
		"firewalls":   {Complete: completeFirewall},
		"subnetworks": {Complete: completeSubnetwork, GrantedUnseen: true},
		"instances":   {Complete: completeInstance, Created: createBootDisks, Removed: deleteBootDisks},
		"routes": generic.Defaults(func(*api.Call, obj.Map) obj.Map {
			return obj.Map{"network": defaultNetwork, "priority": obj.Number(1000), "description": ""}
		}),
		"vpnTunnels":  {Complete: completeTunnel},
		"targetPools": generic.Defaults(func(*api.Call, obj.Map) obj.Map { return obj.Map{"sessionAffinity": "NONE"} }),
		"vpnGateways": generic.Defaults(func(c *api.Call, _ obj.Map) obj.Map {
			return obj.Map{"vpnInterfaces": []any{
				obj.Map{"id": obj.Number(0), "ipAddress": fake.Address("35.242", c.Path)}, obj.Map{"id": obj.Number(1), "ipAddress": fake.Address("35.220", c.Path)},
			}}
		}),
	}
	ident.Share(kinds, &api.Kind{Complete: completeAddress, InUse: refuseAssignedAddress}, "addresses", "globalAddresses")
	ident.Share(kinds, &api.Kind{Complete: completeSecurityPolicy}, "securityPolicies", "regionSecurityPolicies")
	ident.Share(kinds, &api.Kind{Complete: completeDisk}, "disks", "regionDisks")
	ident.Share(kinds, &api.Kind{Complete: completeForwardingRule}, "forwardingRules", "globalForwardingRules")
	ident.Share(kinds, generic.Defaults(healthCheckDefaults), "healthChecks", "regionHealthChecks", "httpHealthChecks", "httpsHealthChecks")
	ident.Share(kinds, generic.Defaults(backendServiceDefaults), "backendServices", "regionBackendServices")
	ident.Share(kinds, generic.Defaults(func(*api.Call, obj.Map) obj.Map { return obj.Map{"size": obj.Number(0)} }),
		"instanceGroups", "networkEndpointGroups", "regionNetworkEndpointGroups", "globalNetworkEndpointGroups")
	ident.Share(kinds, &api.Kind{Complete: completeGroupManager, Created: createManagedGroup, Removed: deleteManagedGroup},
		"instanceGroupManagers", "regionInstanceGroupManagers")
	return kinds
}

// requireFingerprint refuses an update that does not say which state it is based on.
func requireFingerprint(c *api.Call) error {
	if (c.Route.Name == "patch" || c.Route.Name == "update") && obj.Text(c.Body, "fingerprint") == "" {
		return apierr.Invalid("Required field 'resource.fingerprint' not specified").WithReason("required")
	}
	return nil
}

func completeTunnel(_ *api.Call, body, _ obj.Map) error {
	if body["sharedSecretHash"] == nil {
		body["sharedSecretHash"] = fake.Tag(fake.Digest(body["sharedSecret"]))
	}
	body["sharedSecret"] = "*************"
	obj.Fill(body, obj.Map{"ikeVersion": obj.Number(2), "status": "ESTABLISHED"})
	return nil
}

func completeAddress(c *api.Call, body, _ obj.Map) error {
	prefix := "34.120"
	if body["addressType"] == "INTERNAL" {
		prefix = "10.128"
	}
	obj.Fill(body, obj.Map{"address": fake.Address(prefix, c.Path), "addressType": "EXTERNAL", "networkTier": "PREMIUM", "status": "RESERVED", "description": ""})
	return nil
}

func completeDisk(c *api.Call, body, old obj.Map) error {
	if obj.Int(body, "sizeGb") != 0 && obj.Int(body, "sizeGb") < obj.Int(old, "sizeGb") {
		return diskTooSmall(body["sizeGb"], old["sizeGb"])
	}
	size := "500"
	if body["sourceImage"] != nil {
		size = "10"
	}
	obj.Fill(body, obj.Map{"sizeGb": size, "type": respath.Owner(c.Path) + "/diskTypes/pd-standard", "physicalBlockSizeBytes": "4096"})
	return nil
}

func resizeDisk(c *api.Call, disk obj.Map) error {
	if obj.Int(c.Body, "sizeGb") <= obj.Int(disk, "sizeGb") {
		return diskTooSmall(c.Body["sizeGb"], disk["sizeGb"])
	}
	disk["sizeGb"] = c.Body["sizeGb"]
	return nil
}

func diskTooSmall(size, existing any) error {
	return apierr.Invalid("Invalid value for field 'sizeGb': '%v'. New disk size '%[1]v' GiB must be larger than existing size '%v' GiB.", size, existing)
}

func completeForwardingRule(c *api.Call, body, old obj.Map) error {
	// A link to an address reads back as the address itself, and a single port as a range.
	if r := c.Lookup(linkPath(c, obj.Text(body, "IPAddress"))); r != nil {
		body["IPAddress"] = r.Body["address"]
	}
	if port := obj.Text(body, "portRange"); ident.IsNumeric(port) {
		body["portRange"] = port + "-" + port
	}
	obj.Fill(body, obj.Map{"IPAddress": fake.Address("34.117", c.Path), "IPProtocol": "TCP", "loadBalancingScheme": "EXTERNAL", "networkTier": "PREMIUM", "description": ""})
	if old["loadBalancingScheme"] == "INTERNAL_MANAGED" {
		return fields.KeepImmutable(body, old, []string{"allowGlobalAccess"})
	}
	return nil
}

// setTarget also takes a backend service, which has a field of its own.
func setTarget(c *api.Call, rule obj.Map) error {
	if respath.Collection(obj.Text(rule, "target")) == "serviceAttachments" {
		return apierr.Invalid("Invalid value for field 'target': the target is not mutable once set as a service attachment.")
	}
	field := "target"
	if respath.Collection(obj.Text(c.Body, "target")) == "backendServices" {
		field = "backendService"
	}
	obj.Assign(rule, c.Body["target"], field)
	return nil
}

func healthCheckDefaults(*api.Call, obj.Map) obj.Map {
	return obj.Map{"checkIntervalSec": obj.Number(5), "timeoutSec": obj.Number(5), "healthyThreshold": obj.Number(2), "unhealthyThreshold": obj.Number(2)}
}

func backendServiceDefaults(*api.Call, obj.Map) obj.Map {
	return obj.Map{"timeoutSec": obj.Number(30), "protocol": "HTTP", "sessionAffinity": "NONE", "loadBalancingScheme": "EXTERNAL", "description": ""}
}
