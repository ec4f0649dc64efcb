package sandbox

import (
	"net/netip"
	"slices"
)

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

func completeSubnetwork(c *call, body, old object) error {
	cidr, err := netip.ParsePrefix(text(body, "ipCidrRange"))
	if err != nil || body["network"] == nil {
		return invalid("Invalid value for field 'resource.ipCidrRange': '%s'. A subnetwork needs a network and an IP CIDR range.", text(body, "ipCidrRange"))
	}
	fill(body, object{"gatewayAddress": cidr.Addr().Next().String(), "privateIpGoogleAccess": false, "purpose": "PRIVATE", "stackType": "IPV4_ONLY"})
	if err := checkSecondaryRanges(body, old); err != nil {
		return err
	}
	if err := c.checkRangesFree(body); err != nil {
		return err
	}
	return c.requireFingerprint()
}

func secondaryRanges(subnetwork object) object {
	ranges := object{}
	for _, secondary := range children(subnetwork, "secondaryIpRanges") {
		ranges[text(secondary, "rangeName")] = text(secondary, "ipCidrRange")
	}
	return ranges
}

func checkSecondaryRanges(body, old object) error {
	before, after := secondaryRanges(old), secondaryRanges(body)
	for name, cidr := range after {
		if before[name] != nil && before[name] != cidr {
			return invalid("Invalid value for field 'resource.secondaryIpRanges': '%s'. Existing secondary range cannot be modified: %[1]s.", cidr)
		}
	}
	if all := len(with(before, after)); all > len(before) && all > len(after) {
		return invalid("Invalid value for field 'resource.secondaryIpRanges': ''. Cannot add and remove secondary IP ranges in the same request.")
	}
	return nil
}

func rangesOf(subnetwork object) (ranges []netip.Prefix) {
	for _, holder := range append(children(subnetwork, "secondaryIpRanges"), subnetwork) {
		if cidr, err := netip.ParsePrefix(text(holder, "ipCidrRange")); err == nil {
			ranges = append(ranges, cidr)
		}
	}
	return ranges
}

// checkRangesFree refuses a range that another subnetwork of the network has a part of, in any region.
func (c *call) checkRangesFree(body object) error {
	network := computeRoot + c.linkPath(text(body, "network"))
	for _, member := range c.store.members("projects/" + c.project() + "/regions/-/subnetworks") {
		other := member.Body
		if member.path == c.path || other["network"] != network {
			continue
		}
		for _, cidr := range rangesOf(body) {
			if slices.ContainsFunc(rangesOf(other), cidr.Overlaps) {
				return invalid("Invalid IPCidrRange: %s conflicts with existing subnetwork '%s' in region '%s'.", cidr, other["name"], segmentAfter(member.path, "regions"))
			}
		}
	}
	return nil
}

func expandRange(c *call, subnetwork object) error {
	current, _ := netip.ParsePrefix(text(subnetwork, "ipCidrRange")) // it was checked when it was stored
	wanted, err := netip.ParsePrefix(text(c.body, "ipCidrRange"))
	if err != nil || wanted.Bits() >= current.Bits() || !wanted.Contains(current.Addr()) {
		return invalid("Invalid value for field 'resource.ipCidrRange': '%s'. The new range must be a superset of the original range, %s.", text(c.body, "ipCidrRange"), current)
	}
	subnetwork["ipCidrRange"] = wanted.String()
	return nil
}

func addPeering(c *call, network object) error {
	peering := with(child(c.body, "networkPeering"), object{"state": "ACTIVE"})
	fill(peering, object{"name": c.body["name"], "network": c.body["peerNetwork"]})
	if indexBy(network, "peerings", "name", text(peering, "name")) >= 0 {
		return invalid("There is already a peering %s on the network.", peering["name"])
	}
	peering["network"] = computeRoot + c.linkPath(text(peering, "network"))
	network["peerings"] = append(list(network, "peerings"), peering)
	return nil
}

func removePeering(c *call, network object) error {
	if !removeBy(network, "peerings", "name", text(c.body, "name")) {
		return invalid("There is no peering %s on the network.", text(c.body, "name"))
	}
	return nil
}
