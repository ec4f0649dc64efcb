package sandbox

const defaultNetwork = "global/networks/default"

// defaults returns a kind that only fills in what the caller left out.
func defaults(values func(c *call, body object) object) *kind {
	return &kind{complete: func(c *call, body, _ object) error {
		fill(body, values(c, body))
		return nil
	}}
}

func computeKinds() map[string]*kind {
	kinds := map[string]*kind{
		"networks":    defaults(func(c *call, _ object) object { return networkDefaults(c.path) }),
		"firewalls":   {complete: completeFirewall},
		"subnetworks": {complete: completeSubnetwork, grantedUnseen: true},
		"instances":   {complete: completeInstance, created: createBootDisks, removed: deleteBootDisks},
		"routes": defaults(func(*call, object) object {
			return object{"network": defaultNetwork, "priority": number(1000), "description": ""}
		}),
		"vpnTunnels":  {complete: completeTunnel},
		"targetPools": defaults(func(*call, object) object { return object{"sessionAffinity": "NONE"} }),
		"vpnGateways": defaults(func(c *call, _ object) object {
			return object{"vpnInterfaces": []any{
				object{"id": number(0), "ipAddress": address("35.242", c.path)}, object{"id": number(1), "ipAddress": address("35.220", c.path)},
			}}
		}),
	}
	share(kinds, &kind{complete: completeAddress, inUse: refuseAssignedAddress}, "addresses", "globalAddresses")
	share(kinds, &kind{complete: completeSecurityPolicy}, "securityPolicies", "regionSecurityPolicies")
	share(kinds, &kind{complete: completeDisk}, "disks", "regionDisks")
	share(kinds, &kind{complete: completeForwardingRule}, "forwardingRules", "globalForwardingRules")
	share(kinds, defaults(healthCheckDefaults), "healthChecks", "regionHealthChecks", "httpHealthChecks", "httpsHealthChecks")
	share(kinds, defaults(backendServiceDefaults), "backendServices", "regionBackendServices")
	share(kinds, defaults(func(*call, object) object { return object{"size": number(0)} }),
		"instanceGroups", "networkEndpointGroups", "regionNetworkEndpointGroups", "globalNetworkEndpointGroups")
	share(kinds, &kind{complete: completeGroupManager, created: createManagedGroup, removed: deleteManagedGroup},
		"instanceGroupManagers", "regionInstanceGroupManagers")
	return kinds
}

// requireFingerprint refuses an update that does not say which state it is based on.
func (c *call) requireFingerprint() error {
	if (c.route.Name == "patch" || c.route.Name == "update") && text(c.body, "fingerprint") == "" {
		return invalid("Required field 'resource.fingerprint' not specified").withReason("required")
	}
	return nil
}

func completeTunnel(_ *call, body, _ object) error {
	if body["sharedSecretHash"] == nil {
		body["sharedSecretHash"] = tag(digest(body["sharedSecret"]))
	}
	body["sharedSecret"] = "*************"
	fill(body, object{"ikeVersion": number(2), "status": "ESTABLISHED"})
	return nil
}

func completeAddress(c *call, body, _ object) error {
	prefix := "34.120"
	if body["addressType"] == "INTERNAL" {
		prefix = "10.128"
	}
	fill(body, object{"address": address(prefix, c.path), "addressType": "EXTERNAL", "networkTier": "PREMIUM", "status": "RESERVED", "description": ""})
	return nil
}

func completeDisk(c *call, body, old object) error {
	if integer(body, "sizeGb") != 0 && integer(body, "sizeGb") < integer(old, "sizeGb") {
		return diskTooSmall(body["sizeGb"], old["sizeGb"])
	}
	size := "500"
	if body["sourceImage"] != nil {
		size = "10"
	}
	fill(body, object{"sizeGb": size, "type": ownerPath(c.path) + "/diskTypes/pd-standard", "physicalBlockSizeBytes": "4096"})
	return nil
}

func resizeDisk(c *call, disk object) error {
	if integer(c.body, "sizeGb") <= integer(disk, "sizeGb") {
		return diskTooSmall(c.body["sizeGb"], disk["sizeGb"])
	}
	disk["sizeGb"] = c.body["sizeGb"]
	return nil
}

func diskTooSmall(size, existing any) error {
	return invalid("Invalid value for field 'sizeGb': '%v'. New disk size '%[1]v' GiB must be larger than existing size '%v' GiB.", size, existing)
}

func completeForwardingRule(c *call, body, old object) error {
	// A link to an address reads back as the address itself, and a single port as a range.
	if r := c.lookup(c.linkPath(text(body, "IPAddress"))); r != nil {
		body["IPAddress"] = r.Body["address"]
	}
	if port := text(body, "portRange"); isNumeric(port) {
		body["portRange"] = port + "-" + port
	}
	fill(body, object{"IPAddress": address("34.117", c.path), "IPProtocol": "TCP", "loadBalancingScheme": "EXTERNAL", "networkTier": "PREMIUM", "description": ""})
	if old["loadBalancingScheme"] == "INTERNAL_MANAGED" {
		return keepImmutable(body, old, []string{"allowGlobalAccess"})
	}
	return nil
}

// setTarget also takes a backend service, which has a field of its own.
func setTarget(c *call, rule object) error {
	if collectionOf(text(rule, "target")) == "serviceAttachments" {
		return invalid("Invalid value for field 'target': the target is not mutable once set as a service attachment.")
	}
	field := "target"
	if collectionOf(text(c.body, "target")) == "backendServices" {
		field = "backendService"
	}
	assign(rule, c.body["target"], field)
	return nil
}

func healthCheckDefaults(*call, object) object {
	return object{"checkIntervalSec": number(5), "timeoutSec": number(5), "healthyThreshold": number(2), "unhealthyThreshold": number(2)}
}

func backendServiceDefaults(*call, object) object {
	return object{"timeoutSec": number(30), "protocol": "HTTP", "sessionAffinity": "NONE", "loadBalancingScheme": "EXTERNAL", "description": ""}
}
