package sandbox_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	global = compute + "/global"
	region = compute + "/regions/us-central1"
	zone   = compute + "/zones/us-central1-a"
)

// withFingerprint adds the resource's current fingerprint to some fields.
func (c cloud) withFingerprint(resource, fields string) string {
	return fmt.Sprintf(`{"fingerprint": %q, %s}`, c.get(resource).at("fingerprint"), fields)
}

func TestArmorIsAttachedOnlyByItsSetter(t *testing.T) {
	const backend, policy = global + "/backendServices/shop", `{"securityPolicy": "global/securityPolicies/edge"}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", global+"/securityPolicies", `{"name": "edge"}`)
	c.ok("POST", global+"/backendServices", `{"name": "shop", "securityPolicy": "global/securityPolicies/edge"}`)
	c.ok("PATCH", backend, policy)
	c.get(backend).has("securityPolicy", "")
	c.ok("POST", backend+"/setEdgeSecurityPolicy", policy)
	c.get(backend).has("securityPolicy", "", "edgeSecurityPolicy", linkRoot+"/global/securityPolicies/edge")
	c.ok("POST", backend+"/setSecurityPolicy", policy)
	c.ok("POST", backend+"/setEdgeSecurityPolicy", `{}`)
	c.ok("PUT", backend, `{"timeoutSec": 5}`)
	c.get(backend).has("securityPolicy", linkRoot+"/global/securityPolicies/edge", "edgeSecurityPolicy", "")
	c.refuses("DELETE", global+"/securityPolicies/edge", "", 400, "resourceInUseByAnotherResource")
}

func TestArmorRulesChangeOneByOne(t *testing.T) {
	const policy, rule = global + "/securityPolicies/edge", `{"priority": 10, "action": "allow", "description": "office"}`
	c := newCloud(t, sandbox.Options{})
	c.refuses("POST", global+"/securityPolicies", `{"name": "edge", "rules": [`+rule+`]}`, 400, "default rule")
	c.ok("POST", global+"/securityPolicies", `{"name": "edge"}`)
	c.refuses("PATCH", policy, `{"rules": [`+rule+`]}`, 400, "addRule")
	c.ok("POST", policy+"/addRule", rule)
	c.refuses("POST", policy+"/addRule", rule, 400, "same priorities")
	c.ok("PATCH", policy, c.get(policy).text)
	c.ok("POST", policy+"/patchRule?priority=10&updateMask=description", `{"action": "deny(403)"}`)
	c.get(policy).has("rules 0 action", "deny(403)", "rules 0 description", "", "rules 1 description", "default rule")
	c.get(policy+"/getRule?priority=10").has("action", "deny(403)")
	c.ok("POST", policy+"/removeRule?priority=10", "")
	c.refuses("POST", policy+"/patchRule?priority=10", rule, 400, "does not contain")
	c.refuses("POST", policy+"/removeRule?priority=2147483647", "", 400, "default rule")
}

func TestNamedPortsBelongToTheGroup(t *testing.T) {
	const ports = `"namedPorts": [{"name": "http", "port": %d}]`
	for _, location := range []string{zone, region} {
		manager, group := location+"/instanceGroupManagers/fleet", location+"/instanceGroups/fleet"
		c := newCloud(t, sandbox.Options{})
		c.ok("POST", location+"/instanceGroupManagers", fmt.Sprintf(`{"name": "fleet", `+ports+`}`, 8080))
		c.ok("PATCH", manager, fmt.Sprintf(`{`+ports+`}`, 1))
		c.get(manager).has("namedPorts 0 port", "8080")
		c.get(group).has("namedPorts 0 port", "8080")
		c.refuses("POST", group+"/setNamedPorts", `{"fingerprint": "b2xk"}`, 412, "conditionNotMet")
		c.ok("POST", group+"/setNamedPorts", fmt.Sprintf(`{`+ports+`}`, 9090))
		c.get(manager).has("namedPorts 0 port", "9090")
	}
}

func TestVersionsOverrideTheGroupsTemplate(t *testing.T) {
	const manager, templates = zone + "/instanceGroupManagers/fleet", linkRoot + "/global/instanceTemplates/"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", zone+"/instanceGroupManagers", `{"name": "fleet", "instanceTemplate": "global/instanceTemplates/a"}`)
	c.ok("PATCH", manager, `{"instanceTemplate": "global/instanceTemplates/b"}`)
	c.get(manager).has("versions 0 instanceTemplate", templates+"b")
	c.ok("PATCH", manager, `{"instanceTemplate": "global/instanceTemplates/c", "versions": [{"instanceTemplate": "global/instanceTemplates/b"}]}`)
	c.get(manager).has("instanceTemplate", templates+"b")
	c.ok("POST", manager+"/setInstanceTemplate", `{"instanceTemplate": "global/instanceTemplates/c"}`)
	c.get(manager).has("versions 0 instanceTemplate", templates+"c")
}

func TestSubnetworkRanges(t *testing.T) {
	const subnetwork, secondary = region + "/subnetworks/a", `"secondaryIpRanges": [{"rangeName": %q, "ipCidrRange": %q}]`
	declare := func(name, network, cidr string) string {
		return fmt.Sprintf(`{"name": %q, "network": "global/networks/%s", "ipCidrRange": %q}`, name, network, cidr)
	}
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", region+"/subnetworks", declare("a", "net", "10.0.0.0/24"))
	c.refuses("POST", compute+"/regions/us-east1/subnetworks", declare("b", "net", "10.0.0.128/25"), 400, "conflicts with existing subnetwork 'a'")
	c.ok("POST", region+"/subnetworks", declare("b", "net", "10.0.2.0/24"))
	c.ok("POST", region+"/subnetworks", declare("c", "other", "10.0.0.0/24"))

	c.refuses("POST", subnetwork+"/expandIpCidrRange", `{"ipCidrRange": "10.0.0.0/25"}`, 400, "superset")
	c.refuses("POST", subnetwork+"/expandIpCidrRange", `{"ipCidrRange": "10.8.0.0/16"}`, 400, "superset")
	c.refuses("POST", subnetwork+"/expandIpCidrRange", `{"ipCidrRange": "10.0.0.0/22"}`, 400, "conflicts")
	c.ok("POST", subnetwork+"/expandIpCidrRange", `{"ipCidrRange": "10.0.0.0/23"}`)
	c.get(subnetwork).has("ipCidrRange", "10.0.0.0/23")

	pods := fmt.Sprintf(secondary, "pods", "10.1.0.0/16")
	c.refuses("PATCH", subnetwork, c.withFingerprint(subnetwork, pods+`, "logConfig": {"enable": true}`), 400, "together")
	c.ok("PATCH", subnetwork, c.withFingerprint(subnetwork, pods))
	c.refuses("PATCH", subnetwork, c.withFingerprint(subnetwork, fmt.Sprintf(secondary, "pods", "10.2.0.0/16")), 400, "cannot be modified")
	c.refuses("PATCH", subnetwork, c.withFingerprint(subnetwork, fmt.Sprintf(secondary, "other", "10.2.0.0/16")), 400, "add and remove")
}

func withInstance(t *testing.T) cloud {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", zone+"/instances", `{"name": "vm", "machineType": "zones/us-central1-a/machineTypes/e2-small", "networkInterfaces": [{}],
		"disks": [{"boot": true, "deviceName": "boot", "initializeParams": {"sourceImage": "projects/debian-cloud/global/images/family/debian-12"}}]}`)
	return c
}

func TestGeneralUpdateOfAnInstance(t *testing.T) {
	const vm = zone + "/instances/vm"
	c := withInstance(t)
	edited := func(old, new string) string { return strings.Replace(c.get(vm).text, old, new, 1) }
	c.refuses("PUT", vm, edited(`"boot":true`, `"boot":true,"initializeParams":{"diskSizeGb":"10"}`), 400, "both 'source' and 'initializeParams'")
	c.refuses("PUT", vm, edited(`"name":"nic0"`, `"name":"nic0","accessConfigs":[{}]`), 400, "access configs")
	c.refuses("PUT", vm, edited("e2-small", "e2-medium"), 400, "RESTART")
	c.ok("PUT", vm, edited(`"canIpForward":false`, `"canIpForward":true`))
	c.ok("PUT", vm+"?mostDisruptiveAllowedAction=RESTART", edited("e2-small", "e2-medium"))
	c.get(zone+"/instances/"+c.get(vm).at("id")).has("canIpForward", "true", "machineType", linkRoot+"/zones/us-central1-a/machineTypes/e2-medium")

	c.ok("POST", vm+"/setScheduling", `{"automaticRestart": false}`)
	c.refuses("POST", vm+"/setScheduling", `{"preemptible": true}`, 400, "stopped")
}

func TestInterfacesAndDisksHaveTheirOwnMethods(t *testing.T) {
	const vm, nic = zone + "/instances/vm", "?networkInterface=nic0"
	c := withInstance(t)
	c.ok("POST", region+"/addresses", `{"name": "ip", "address": "34.0.0.1"}`)
	c.refuses("POST", vm+"/addAccessConfig?networkInterface=nic1", `{}`, 400, "no such interface")
	c.ok("POST", vm+"/addAccessConfig"+nic, `{"name": "outside", "natIP": "34.0.0.1"}`)
	c.refuses("POST", vm+"/addAccessConfig"+nic, `{"name": "second"}`, 400, "at most one")
	c.refuses("POST", vm+"/updateAccessConfig"+nic, `{"natIP": "34.0.0.2"}`, 400, "natIP")
	c.ok("POST", vm+"/updateAccessConfig"+nic, `{"setPublicPtr": true}`)
	c.get(vm).has("networkInterfaces 0 accessConfigs 0 natIP", "34.0.0.1", "networkInterfaces 0 accessConfigs 0 setPublicPtr", "true")
	c.refuses("DELETE", region+"/addresses/ip", "", 400, "instances/vm")
	c.refuses("POST", vm+"/deleteAccessConfig"+nic+"&accessConfig=other", "", 400, "no such access config")
	c.ok("POST", vm+"/deleteAccessConfig"+nic+"&accessConfig=outside", "")
	c.ok("DELETE", region+"/addresses/ip", "")

	guarded := fmt.Sprintf(`{"fingerprint": %q, `, c.get(vm).at("networkInterfaces 0 fingerprint"))
	c.refuses("PATCH", vm+"/updateNetworkInterface"+nic, guarded+`"network": "global/networks/other"}`, 400, "stopped")
	c.ok("PATCH", vm+"/updateNetworkInterface"+nic, guarded+`"aliasIpRanges": [{"ipCidrRange": "10.1.0.0/24"}]}`)
	c.refuses("PATCH", vm+"/updateNetworkInterface"+nic, guarded+`"aliasIpRanges": []}`, 412, "conditionNotMet")

	c.ok("POST", zone+"/disks", `{"name": "data", "sizeGb": "20"}`)
	c.ok("POST", vm+"/attachDisk", `{"source": "zones/us-central1-a/disks/data", "deviceName": "data"}`)
	c.ok("POST", vm+"/setDiskAutoDelete?deviceName=data&autoDelete=true", "")
	c.get(vm).has("disks 1 autoDelete", "true", "disks 1 index", "1")
	c.refuses("DELETE", zone+"/disks/data", "", 400, "instances/vm")
	c.refuses("POST", vm+"/detachDisk?deviceName=boot", "", 400, "stopped")
	c.ok("POST", vm+"/detachDisk?deviceName=data", "")
	c.ok("DELETE", zone+"/disks/data", "")
}

func TestDisksOnlyGrowAndTakePoliciesByMethod(t *testing.T) {
	const disk, policies = zone + "/disks/data", `{"resourcePolicies": ["regions/us-central1/resourcePolicies/daily"]}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", zone+"/disks", `{"name": "data", "sizeGb": "20"}`)
	c.refuses("POST", disk+"/resize", `{"sizeGb": "10"}`, 400, "must be larger")
	c.ok("POST", disk+"/resize", `{"sizeGb": "30"}`)
	c.ok("PATCH", disk+"?updateMask=resourcePolicies", policies)
	c.get(disk).has("sizeGb", "30", "resourcePolicies", "")
	c.ok("POST", disk+"/addResourcePolicies", policies)
	c.get(disk).has("resourcePolicies 0", linkRoot+"/regions/us-central1/resourcePolicies/daily")
	c.ok("POST", disk+"/removeResourcePolicies", policies)
	c.get(disk).has("resourcePolicies", "")
}

func TestTargetsOfPoolsAndForwardingRules(t *testing.T) {
	const pool, rule = region + "/targetPools/pool", region + "/forwardingRules/inner"
	const member = `{"instances": [{"instance": "zones/us-central1-a/instances/vm"}]}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", region+"/targetPools", `{"name": "pool"}`)
	c.ok("POST", pool+"/addInstance", member)
	c.get(pool).has("instances", "["+linkRoot+"/zones/us-central1-a/instances/vm]")
	c.ok("POST", pool+"/removeInstance", member)
	c.get(pool).has("instances", "")

	c.ok("POST", region+"/addresses", `{"name": "ip"}`)
	c.ok("POST", region+"/forwardingRules", `{"name": "inner", "labels": {"a": "b"},
		"IPAddress": "regions/us-central1/addresses/ip", "backendService": "regions/us-central1/backendServices/a"}`)
	c.ok("PATCH", rule, `{"backendService": "regions/us-central1/backendServices/b"}`)
	c.get(rule).has("backendService", linkRoot+"/regions/us-central1/backendServices/a", "labels", "")
	c.ok("POST", rule+"/setTarget", `{"target": "regions/us-central1/backendServices/b"}`)
	c.get(rule).has("backendService", linkRoot+"/regions/us-central1/backendServices/b", "target", "")
	c.refuses("DELETE", region+"/addresses/ip", "", 400, "forwardingRules/inner")

	c.ok("POST", region+"/forwardingRules", `{"name": "endpoint", "target": "regions/us-central1/serviceAttachments/a"}`)
	c.refuses("POST", region+"/forwardingRules/endpoint/setTarget", `{"target": "regions/us-central1/serviceAttachments/b"}`, 400, "not mutable")
}

func TestASetterWhosePathLacksGlobalFindsItsResource(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", global+"/targetHttpProxies", `{"name": "front", "urlMap": "global/urlMaps/old"}`)
	c.ok("POST", compute+"/targetHttpProxies/front/setUrlMap", `{"urlMap": "global/urlMaps/new"}`)
	c.get(global+"/targetHttpProxies/front").has("urlMap", linkRoot+"/global/urlMaps/new")
	c.refuses("POST", compute+"/targetHttpProxies/missing/setUrlMap", `{}`, 404, "notFound")
}

func TestANetworkComesWithARouteToTheInternet(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	routeOf := func(network string) string {
		return global + "/routes?filter=" + url.QueryEscape(`(destRange="0.0.0.0/0") AND (network="`+linkRoot+"/global/networks/"+network+`")`)
	}
	for _, name := range []string{"hub", "spoke"} {
		c.ok("POST", global+"/networks", `{"name": "`+name+`"}`)
	}
	c.ok("POST", global+"/routes", `{"name": "a-private", "network": "global/networks/spoke", "destRange": "10.0.0.0/8"}`)
	found := c.get(routeOf("spoke"))
	found.has("items 0 nextHopGateway", linkRoot+"/global/gateways/default-internet-gateway", "items 1 name", "")
	c.ok("DELETE", global+"/routes/"+found.at("items 0 name"), "")
	c.get(routeOf("spoke")).has("items 0 name", "")
	c.get(routeOf("hub")).has("items 0 priority", "1000")
	c.ok("DELETE", global+"/networks/hub", "")
	c.get(routeOf("hub")).has("items 0 name", "")
}

func TestTheDefaultNetworkHasItsFirewallRules(t *testing.T) {
	const ssh = global + "/firewalls/default-allow-ssh"
	c := newCloud(t, sandbox.Options{})
	c.get(ssh).has("allowed 0 ports 0", "22", "priority", "65534", "network", linkRoot+"/global/networks/default")
	c.get(global+"/firewalls/default-allow-internal").has("sourceRanges 0", "10.128.0.0/9")
	c.refuses("GET", global+"/firewalls/default-allow-http", "", 404, "not found")
	c.ok("DELETE", ssh, "")
	c.refuses("GET", ssh, "", 404, "not found")
}
