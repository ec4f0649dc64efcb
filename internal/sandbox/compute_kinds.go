package sandbox

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
)

const defaultNetwork = "global/networks/default"

// defaults returns a kind that only fills in what the caller left out.
func defaults(values func(c *call, body object) object, immutable ...string) *kind {
	return &kind{immutable: immutable, complete: func(c *call, body, _ object) error {
		fill(body, values(c, body))
		return nil
	}}
}

func computeKinds() map[string]*kind {
	kinds := map[string]*kind{
		"networks":    defaults(func(c *call, _ object) object { return networkDefaults(c.path) }, "description", "IPv4Range"),
		"firewalls":   {complete: completeFirewall, immutable: []string{"network", "direction"}},
		"subnetworks": {complete: completeSubnetwork, immutable: []string{"network", "ipCidrRange"}, grantedUnseen: true},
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
	share := func(k *kind, collections ...string) {
		for _, collection := range collections {
			kinds[collection] = k
		}
	}
	share(&kind{complete: completeAddress}, "addresses", "globalAddresses")
	share(defaults(diskDefaults), "disks", "regionDisks")
	share(defaults(forwardingRuleDefaults, "IPAddress", "IPProtocol", "loadBalancingScheme"), "forwardingRules", "globalForwardingRules")
	share(defaults(healthCheckDefaults), "healthChecks", "regionHealthChecks", "httpHealthChecks", "httpsHealthChecks")
	share(defaults(backendServiceDefaults), "backendServices", "regionBackendServices")
	share(defaults(func(*call, object) object { return object{"size": number(0)} }),
		"instanceGroups", "networkEndpointGroups", "regionNetworkEndpointGroups", "globalNetworkEndpointGroups")
	share(&kind{complete: completeGroupManager, created: createManagedGroup, removed: deleteManagedGroup},
		"instanceGroupManagers", "regionInstanceGroupManagers")
	share(&kind{complete: func(_ *call, body, _ object) error {
		delete(body, "privateKey")
		assign(body, nil, "selfManaged", "privateKey")
		return nil
	}}, "sslCertificates", "regionSslCertificates")
	return kinds
}

func networkDefaults(path string) object {
	return object{
		"autoCreateSubnetworks": true, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
		"routingConfig":  object{"routingMode": "REGIONAL", "bgpBestPathSelectionMode": "LEGACY"},
		"selfLinkWithId": computeRoot + parentPath(path) + "/" + digits(digest(path), 19),
	}
}

func completeFirewall(_ *call, body, _ object) error {
	if (body["allowed"] == nil) == (body["denied"] == nil) {
		return invalid("Invalid value for field 'resource.allowed': Exactly one of allowed and denied must be specified.")
	}
	fill(body, object{
		"network": defaultNetwork, "priority": number(1000), "direction": "INGRESS", "disabled": false, "description": "",
		"logConfig": object{"enable": false},
	})
	switch {
	case body["direction"] == "EGRESS":
		fill(body, object{"destinationRanges": []any{"0.0.0.0/0"}})
	case body["sourceTags"] == nil && body["sourceServiceAccounts"] == nil:
		fill(body, object{"sourceRanges": []any{"0.0.0.0/0"}})
	}
	return nil
}

// requireFingerprint refuses an update that does not say which state it is based on.
func (c *call) requireFingerprint() error {
	if (c.route.Name == "patch" || c.route.Name == "update") && text(c.body, "fingerprint") == "" {
		return invalid("Required field 'resource.fingerprint' not specified").withReason("required")
	}
	return nil
}

func completeSubnetwork(c *call, body, _ object) error {
	cidr, err := netip.ParsePrefix(text(body, "ipCidrRange"))
	if err != nil || body["network"] == nil {
		return invalid("Invalid value for field 'resource.ipCidrRange': '%s'. A subnetwork needs a network and an IP CIDR range.", text(body, "ipCidrRange"))
	}
	fill(body, object{"gatewayAddress": cidr.Addr().Next().String(), "privateIpGoogleAccess": false, "purpose": "PRIVATE", "stackType": "IPV4_ONLY"})
	return c.requireFingerprint()
}

func completeTunnel(_ *call, body, _ object) error {
	if body["sharedSecretHash"] == nil {
		body["sharedSecretHash"] = tag(digest(body["sharedSecret"]))
	}
	body["sharedSecret"] = "*************"
	fill(body, object{"ikeVersion": number(2), "status": "ESTABLISHED"})
	return nil
}

func completeAddress(c *call, body, old object) error {
	if old == nil { // only setLabels gives an address labels
		delete(body, "labels")
	}
	prefix := "34.120"
	if body["addressType"] == "INTERNAL" {
		prefix = "10.128"
	}
	fill(body, object{"address": address(prefix, c.path), "addressType": "EXTERNAL", "networkTier": "PREMIUM", "status": "RESERVED", "description": ""})
	return nil
}

func diskDefaults(c *call, body object) object {
	size := "500"
	if body["sourceImage"] != nil {
		size = "10"
	}
	return object{"sizeGb": size, "type": ownerPath(c.path) + "/diskTypes/pd-standard", "physicalBlockSizeBytes": "4096"}
}

func forwardingRuleDefaults(c *call, body object) object {
	// A link to an address reads back as the address itself, and a single port as a range.
	if r := c.lookup(c.linkPath(text(body, "IPAddress"))); r != nil {
		body["IPAddress"] = r.Body["address"]
	}
	if port := text(body, "portRange"); isNumeric(port) {
		body["portRange"] = port + "-" + port
	}
	return object{"IPAddress": address("34.117", c.path), "IPProtocol": "TCP", "loadBalancingScheme": "EXTERNAL", "networkTier": "PREMIUM", "description": ""}
}

func healthCheckDefaults(*call, object) object {
	return object{"checkIntervalSec": number(5), "timeoutSec": number(5), "healthyThreshold": number(2), "unhealthyThreshold": number(2)}
}

func backendServiceDefaults(*call, object) object {
	return object{"timeoutSec": number(30), "protocol": "HTTP", "sessionAffinity": "NONE", "loadBalancingScheme": "EXTERNAL", "description": ""}
}

func managedGroupPath(c *call) string {
	return ownerPath(c.path) + "/instanceGroups/" + lastSegment(c.path)
}

func completeGroupManager(c *call, body, _ object) error {
	fill(body, object{"baseInstanceName": lastSegment(c.path), "instanceGroup": managedGroupPath(c), "status": object{"isStable": true}})
	return nil
}

func createManagedGroup(c *call, manager object) {
	c.store.put(c.key(managedGroupPath(c)), &record{Implied: true, Body: with(pick(manager, "name", "zone", "region", "namedPorts", "creationTimestamp"), object{
		"kind": "compute#instanceGroup", "id": newDigits(19), "selfLink": manager["instanceGroup"], "size": manager["targetSize"], "fingerprint": newTag(),
	})})
}

func deleteManagedGroup(c *call, _ object) { c.store.put(c.key(managedGroupPath(c)), nil) }

// applyTemplate fills an instance from its template. One that the sandbox never saw describes a small machine.
func applyTemplate(c *call, body object, link string) error {
	path := c.linkPath(link)
	if path == "" || c.store.deleted(c.key(path)) {
		return c.api.missing(c, link)
	}
	properties := object{"machineType": "e2-small", "disks": []any{object{"boot": true}}, "networkInterfaces": []any{object{}}}
	if r := c.lookup(path); r != nil {
		properties = clone(child(r.Body, "properties"))
	}
	properties["machineType"] = ownerPath(c.path) + "/machineTypes/" + text(properties, "machineType")
	fill(body, properties)
	return nil
}

func completeInstance(c *call, body, old object) error {
	if link := c.query.Get("sourceInstanceTemplate"); link != "" {
		if err := applyTemplate(c, body, link); err != nil {
			return err
		}
	}
	if body["machineType"] == nil || body["disks"] == nil || body["networkInterfaces"] == nil {
		return invalid("Invalid value for field 'resource': an instance needs a machine type, a disk and a network interface.")
	}
	fill(body, object{
		"canIpForward": false, "deletionProtection": false, "cpuPlatform": "Intel Broadwell", "startRestricted": false,
		"scheduling": object{"automaticRestart": true, "onHostMaintenance": "MIGRATE", "preemptible": false},
		"metadata":   object{"kind": "compute#metadata"}, "lastStartTimestamp": timestamp(c.now),
	})
	for _, field := range [...]string{"metadata", "tags"} {
		assign(body, tag(digest(at(body, field, "items"))), field, "fingerprint")
	}
	for i, disk := range children(body, "disks") {
		completeAttachedDisk(c, disk, i)
	}
	previous := children(old, "networkInterfaces")
	for i, nic := range children(body, "networkInterfaces") {
		completeInterface(c, nic, i)
		if old != nil && (i >= len(previous) || c.linkPath(text(nic, "subnetwork")) != c.linkPath(text(previous[i], "subnetwork")) ||
			c.linkPath(text(nic, "network")) != c.linkPath(text(previous[i], "network"))) {
			return invalid("Invalid value for field 'resource.networkInterfaces[%d]': the network of an interface cannot be changed by an update.", i)
		}
	}
	return c.requireFingerprint()
}

func completeAttachedDisk(c *call, disk object, index int) {
	if parameters := child(disk, "initializeParams"); parameters != nil && disk["type"] != "SCRATCH" {
		name := lastSegment(c.path)
		if index > 0 {
			name += fmt.Sprint("-", index)
		}
		fill(disk, object{"source": ownerPath(c.path) + "/disks/" + cmp.Or(text(parameters, "diskName"), name), "diskSizeGb": parameters["diskSizeGb"]})
	}
	delete(disk, "initializeParams")
	fill(disk, object{
		"kind": "compute#attachedDisk", "index": number(index), "deviceName": fmt.Sprint("persistent-disk-", index), "diskSizeGb": "10",
		"autoDelete": false, "boot": false, "interface": "SCSI", "mode": "READ_WRITE", "type": "PERSISTENT",
	})
}

func completeInterface(c *call, nic object, index int) {
	if subnetwork := c.lookup(c.linkPath(text(nic, "subnetwork"))); subnetwork != nil {
		fill(nic, pick(subnetwork.Body, "network"))
	}
	fill(nic, object{"network": defaultNetwork})
	seed := fmt.Sprint(c.path, index)
	fill(nic, object{
		"kind": "compute#networkInterface", "name": fmt.Sprint("nic", index), "networkIP": address("10.128", seed), "stackType": "IPV4_ONLY",
		"subnetwork":  "regions/" + regionOfZone(segmentAfter(c.path, "zones")) + "/subnetworks/" + lastSegment(text(nic, "network")),
		"fingerprint": tag(digest(seed)),
	})
	for _, access := range children(nic, "accessConfigs") {
		fill(access, object{"kind": "compute#accessConfig", "name": "external-nat", "type": "ONE_TO_ONE_NAT", "networkTier": "PREMIUM", "natIP": address("34.68", seed)})
	}
}

func diskKey(c *call, attached object) string {
	return c.key(strings.TrimPrefix(text(attached, "source"), computeRoot))
}

func createBootDisks(c *call, instance object) {
	for _, disk := range children(instance, "disks") {
		if disk["source"] != nil && c.store.resource(diskKey(c, disk)) == nil {
			c.store.put(diskKey(c, disk), &record{Implied: true, Body: with(pick(instance, "zone", "creationTimestamp"), object{
				"kind": "compute#disk", "id": newDigits(19), "name": lastSegment(text(disk, "source")), "selfLink": disk["source"],
				"sizeGb": disk["diskSizeGb"], "status": "READY",
			})})
		}
	}
}

func deleteBootDisks(c *call, instance object) {
	for _, disk := range children(instance, "disks") {
		if disk["autoDelete"] == true && disk["source"] != nil {
			c.store.put(diskKey(c, disk), nil)
		}
	}
}
