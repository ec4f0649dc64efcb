package compute

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func networkDefaults(path string) obj.Map {
	return obj.Map{
		"autoCreateSubnetworks": true, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
		"routingConfig":  obj.Map{"routingMode": "REGIONAL", "bgpBestPathSelectionMode": "LEGACY"},
		"selfLinkWithId": computeRoot + respath.Parent(path) + "/" + fake.Digits(fake.Digest(path), 19),
	}
}

func completeNetwork(c *api.Call, body, _ obj.Map) error {
	obj.Fill(body, networkDefaults(c.Path))
	return nil
}

func defaultRoutePath(c *api.Call) string {
	return fmt.Sprintf("projects/%s/global/routes/default-route-%016x", c.Project(), fake.Digest(c.Path))
}

// createDefaultRoute gives a network its route to the internet, which may be deleted and does not hold the network back.
func createDefaultRoute(c *api.Call, network obj.Map) {
	path := defaultRoutePath(c)
	c.Store.Put(path, &store.Record{Implied: true, Body: obj.With(obj.Pick(network, "creationTimestamp"), obj.Map{
		"kind": "compute#route", "id": fake.NewDigits(19), "name": respath.Last(path), "selfLink": computeRoot + path,
		"description": "Default route to the Internet.", "network": computeRoot + c.Path, "destRange": "0.0.0.0/0", "priority": obj.Number(1000),
		"nextHopGateway": computeRoot + "projects/" + c.Project() + "/global/gateways/default-internet-gateway",
	})})
}

func deleteDefaultRoute(c *api.Call, _ obj.Map) { c.Store.Put(defaultRoutePath(c), nil) }

// defaultFirewall returns one of the rules that come with the default network, or nil for another name.
func defaultFirewall(name string) obj.Map {
	on := func(protocol, ports string) obj.Map { return obj.Map{"IPProtocol": protocol, "ports": []any{ports}} }
	icmp, source := obj.Map{"IPProtocol": "icmp"}, "0.0.0.0/0"
	var allowed []any
	switch name {
	case "default-allow-internal":
		allowed, source = []any{on("tcp", "0-65535"), on("udp", "0-65535"), icmp}, "10.128.0.0/9"
	case "default-allow-ssh":
		allowed = []any{on("tcp", "22")}
	case "default-allow-rdp":
		allowed = []any{on("tcp", "3389")}
	case "default-allow-icmp":
		allowed = []any{icmp}
	default:
		return nil
	}
	return obj.Map{
		"kind": "compute#firewall", "allowed": allowed, "sourceRanges": []any{source}, "priority": obj.Number(65534),
		"direction": "INGRESS", "disabled": false, "logConfig": obj.Map{"enable": false},
	}
}

func completeFirewall(_ *api.Call, body, _ obj.Map) error {
	if (body["allowed"] == nil) == (body["denied"] == nil) {
		return apierr.Invalid("Invalid value for field 'resource.allowed': Exactly one of allowed and denied must be specified.")
	}
	obj.Fill(body, obj.Map{
		"network": defaultNetwork, "priority": obj.Number(1000), "direction": "INGRESS", "disabled": false, "description": "",
		"logConfig": obj.Map{"enable": false},
	})
	switch {
	case body["direction"] == "EGRESS":
		obj.Fill(body, obj.Map{"destinationRanges": []any{"0.0.0.0/0"}})
	case body["sourceTags"] == nil && body["sourceServiceAccounts"] == nil:
		obj.Fill(body, obj.Map{"sourceRanges": []any{"0.0.0.0/0"}})
	}
	return nil
}

func completeSubnetwork(c *api.Call, body, old obj.Map) error {
	cidr, err := netip.ParsePrefix(obj.Text(body, "ipCidrRange"))
	if err != nil || body["network"] == nil {
		return apierr.Invalid("Invalid value for field 'resource.ipCidrRange': '%s'. A subnetwork needs a network and an IP CIDR range.", obj.Text(body, "ipCidrRange"))
	}
	obj.Fill(body, obj.Map{"gatewayAddress": cidr.Addr().Next().String(), "privateIpGoogleAccess": false, "purpose": "PRIVATE", "stackType": "IPV4_ONLY"})
	if err := checkSecondaryRanges(body, old); err != nil {
		return err
	}
	if err := checkRangesFree(c, body); err != nil {
		return err
	}
	return requireFingerprint(c)
}

func secondaryRanges(subnetwork obj.Map) obj.Map {
	ranges := obj.Map{}
	for _, secondary := range obj.Children(subnetwork, "secondaryIpRanges") {
		ranges[obj.Text(secondary, "rangeName")] = obj.Text(secondary, "ipCidrRange")
	}
	return ranges
}

func checkSecondaryRanges(body, old obj.Map) error {
	before, after := secondaryRanges(old), secondaryRanges(body)
	for name, cidr := range after {
		if before[name] != nil && before[name] != cidr {
			return apierr.Invalid("Invalid value for field 'resource.secondaryIpRanges': '%s'. Existing secondary range cannot be modified: %[1]s.", cidr)
		}
	}
	if all := len(obj.With(before, after)); all > len(before) && all > len(after) {
		return apierr.Invalid("Invalid value for field 'resource.secondaryIpRanges': ''. Cannot add and remove secondary IP ranges in the same request.")
	}
	return nil
}

func rangesOf(subnetwork obj.Map) (ranges []netip.Prefix) {
	for _, holder := range append(obj.Children(subnetwork, "secondaryIpRanges"), subnetwork) {
		if cidr, err := netip.ParsePrefix(obj.Text(holder, "ipCidrRange")); err == nil {
			ranges = append(ranges, cidr)
		}
	}
	return ranges
}

// checkRangesFree refuses a range that another subnetwork of the network has a part of, in any region.
func checkRangesFree(c *api.Call, body obj.Map) error {
	network := computeRoot + linkPath(c, obj.Text(body, "network"))
	for _, member := range c.Store.Members("projects/" + c.Project() + "/regions/-/subnetworks") {
		other := member.Body
		if member.Path == c.Path || other["network"] != network {
			continue
		}
		for _, cidr := range rangesOf(body) {
			if slices.ContainsFunc(rangesOf(other), cidr.Overlaps) {
				return apierr.Invalid("Invalid IPCidrRange: %s conflicts with existing subnetwork '%s' in region '%s'.", cidr, other["name"], respath.After(member.Path, "regions"))
			}
		}
	}
	return nil
}

func expandRange(c *api.Call, subnetwork obj.Map) error {
	current, _ := netip.ParsePrefix(obj.Text(subnetwork, "ipCidrRange")) // it was checked when it was stored
	wanted, err := netip.ParsePrefix(obj.Text(c.Body, "ipCidrRange"))
	if err != nil || wanted.Bits() >= current.Bits() || !wanted.Contains(current.Addr()) {
		return apierr.Invalid("Invalid value for field 'resource.ipCidrRange': '%s'. The new range must be a superset of the original range, %s.", obj.Text(c.Body, "ipCidrRange"), current)
	}
	subnetwork["ipCidrRange"] = wanted.String()
	return nil
}

func addPeering(c *api.Call, network obj.Map) error {
	peering := obj.With(obj.Child(c.Body, "networkPeering"), obj.Map{"state": "ACTIVE"})
	obj.Fill(peering, obj.Map{"name": c.Body["name"], "network": c.Body["peerNetwork"]})
	if obj.IndexBy(network, "peerings", "name", obj.Text(peering, "name")) >= 0 {
		return apierr.Invalid("There is already a peering %s on the network.", peering["name"])
	}
	peering["network"] = computeRoot + linkPath(c, obj.Text(peering, "network"))
	network["peerings"] = append(obj.List(network, "peerings"), peering)
	return nil
}

func removePeering(c *api.Call, network obj.Map) error {
	if !obj.RemoveBy(network, "peerings", "name", obj.Text(c.Body, "name")) {
		return apierr.Invalid("There is no peering %s on the network.", obj.Text(c.Body, "name"))
	}
	return nil
}
