package sandbox_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	compute  = "compute.googleapis.com/compute/v1/projects/demo"
	linkRoot = "https://www.googleapis.com/compute/v1/projects/demo"
	sql      = "sqladmin.googleapis.com/sql/v1beta4/projects/demo/instances"
)

func TestComputeLinksAndRepeats(t *testing.T) {
	const insert, rule = compute + "/global/networks?requestId=6ba7b810-9dad-11d1-80b4-00c04fd430c8", compute + "/global/firewalls/ssh"
	const firewall = `{"name": "ssh", "network": "global/networks/net", "allowed": [{"IPProtocol": "tcp", "ports": [22]}]}`
	c := newCloud(t, sandbox.Options{})
	first := c.ok("POST", insert, `{"name": "net"}`).has("status", "RUNNING")
	c.ok("POST", insert, `{"name": "net"}`).has("name", first.at("name"))
	c.ok("POST", first.at("selfLink")+"/wait", "").has("status", "DONE")
	c.refuses("POST", compute+"/global/networks", `{"name": "net"}`, 409, "alreadyExists")
	c.refuses("POST", compute+"/global/networks", `{"name": "default"}`, 409, "alreadyExists")

	c.ok("POST", compute+"/global/firewalls", firewall)
	c.get(rule).has("network", linkRoot+"/global/networks/net", "priority", "1000", "sourceRanges 0", "0.0.0.0/0")
	c.ok("PATCH", rule, `{"priority": 0}`)
	c.get(strings.Replace(rule, "/v1/", "/beta/", 1)).has("priority", "0", "network", strings.Replace(linkRoot, "/v1/", "/beta/", 1)+"/global/networks/net")
	c.refuses("DELETE", compute+"/global/networks/net", "", 400, "resourceInUseByAnotherResource")
	c.ok("DELETE", rule, "")
	c.ok("DELETE", compute+"/global/networks/net", "")
	c.refuses("POST", compute+"/global/firewalls", firewall, 404, "networks/net' was not found")

	c = newCloud(t, sandbox.Options{Rollout: time.Hour})
	c.ok("POST", insert, `{"name": "net"}`)
	c.refuses("POST", compute+"/global/firewalls", firewall, 400, "resourceNotReady")
}

func TestInstanceChangesGoThroughSetMethods(t *testing.T) {
	const vm = zone + "/instances/vm"
	const larger = `{"machineType": "zones/us-central1-a/machineTypes/e2-medium"}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", zone+"/instances", `{"name": "vm", "machineType": "zones/us-central1-a/machineTypes/e2-small", "networkInterfaces": [{"accessConfigs": [{}]}],
		"disks": [{"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": "projects/debian-cloud/global/images/family/debian-12"}}]}`)
	read := c.get(vm).has("status", "RUNNING", "disks 0 source", linkRoot+"/zones/us-central1-a/disks/vm", "disks 0 initializeParams", "")
	equal(t, strings.HasPrefix(read.at("networkInterfaces 0 accessConfigs 0 natIP"), "34."), true)

	c.refuses("POST", vm+"/setLabels", `{"labels": {"a": "b"}}`, 412, "conditionNotMet")
	c.ok("POST", vm+"/setLabels", fmt.Sprintf(`{"labels": {"a": "b"}, "labelFingerprint": %q}`, read.at("labelFingerprint")))
	tags := fmt.Sprintf(`{"items": ["web"], "fingerprint": %q}`, read.at("tags fingerprint"))
	c.ok("POST", vm+"/setTags", tags)
	c.refuses("POST", vm+"/setTags", tags, 412, "conditionNotMet")
	c.refuses("PUT", vm, read.text, 412, "conditionNotMet")
	c.refuses("PUT", vm, strings.ReplaceAll(c.get(vm).text, "networks/default", "networks/other"), 400, "cannot be changed")
	c.refuses("POST", vm+"/setMachineType", larger, 400, "stopped")
	c.ok("POST", vm+"/stop", "")
	c.ok("POST", vm+"/setMachineType", larger)
	c.ok("POST", vm+"/setServiceAccount", `{"email": "a@b.c"}`)
	c.ok("POST", vm+"/setDeletionProtection?deletionProtection=true", "")
	c.get(vm).has("labels a", "b", "tags items 0", "web", "machineType", linkRoot+"/zones/us-central1-a/machineTypes/e2-medium",
		"serviceAccounts 0 email", "a@b.c", "status", "TERMINATED", "id", read.at("id"), "networkInterfaces", read.at("networkInterfaces"))
	c.refuses("DELETE", vm, "", 400, "protected")
	c.ok("POST", vm+"/setDeletionProtection?deletionProtection=false", "")
	c.ok("DELETE", vm, "")
	c.refuses("GET", zone+"/disks/vm", "", 404, "notFound")
}

func TestAutoscalerIsNamedInTheQuery(t *testing.T) {
	const autoscalers = compute + "/zones/us-central1-a/autoscalers"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", autoscalers, `{"name": "a", "autoscalingPolicy": {"maxNumReplicas": 2}}`)
	c.ok("PATCH", autoscalers+"?autoscaler=a", `{"autoscalingPolicy": {"maxNumReplicas": 3}}`)
	c.get(autoscalers+"/a").has("autoscalingPolicy maxNumReplicas", "3")
	c.refuses("PUT", autoscalers, `{"name": "b"}`, 404, "notFound")
}

func TestCloudSQL(t *testing.T) {
	const instance = `{"name": "db", "rootPassword": "hunter2", "settings": {"tier": "db-f1-micro", "ipConfiguration": {"authorizedNetworks": [{"value": "10.0.0.0/8"}]}}}`
	c := newCloud(t, sandbox.Options{DenyDeleted: true})
	c.refuses("GET", sql+"/db", "", 404, "instanceDoesNotExist")
	c.ok("POST", sql, instance)
	c.ok("PATCH", sql+"/db", `{"settings": {"ipConfiguration": {"authorizedNetworks": []}}}`)
	c.get(sql+"/db").has("settings ipConfiguration authorizedNetworks", "[]", "settings tier", "db-f1-micro", "rootPassword", "", "state", "RUNNABLE")
	c.refuses("PUT", sql+"/db", instance, 412, "staleData")
	c.ok("POST", sql+"/db/users", `{"name": "app", "host": "%", "password": "hunter2"}`).has("operationType", "CREATE_USER")
	c.ok("PUT", sql+"/db/users?name=app&host=%25", `{"password": "other"}`)
	c.get(sql+"/db/users/app").has("name", "app", "host", "%", "password", "")
	c.ok("DELETE", sql+"/db/users?name=app&host=%25", "")
	c.get(sql+"/db/users").has("items 0 name", "root", "items 1", "")
	c.get(sql + "/db/sslCerts/" + c.ok("POST", sql+"/db/sslCerts", `{"commonName": "app"}`).at("clientCert certInfo sha1Fingerprint"))
	c.ok("DELETE", sql+"/db", "")
	c.refuses("GET", sql+"/db", "", 403, "notAuthorized")

	c = newCloud(t, sandbox.Options{Rollout: time.Hour})
	c.ok("POST", sql, instance)
	c.refuses("POST", sql+"/db/databases", `{"name": "app"}`, 409, "operationInProgress")
}

func TestTagBindingsAreServedWhereTheirResourceIs(t *testing.T) {
	const bindings, service = "cloudresourcemanager.googleapis.com/v3/tagBindings", "//run.googleapis.com/" + location + "/services/web"
	c := withWeb(t, sandbox.Options{})
	regional := `{"parent": "` + service + `", "tagValue": "tagValues/1"}`
	c.refuses("POST", bindings, regional, 400, "is in us-central1")
	name := c.ok("POST", "us-central1-"+bindings, regional).has("done", "true", "name", "").at("response name")
	c.get("us-central1-"+bindings+"?parent="+url.QueryEscape(service)).has("tagBindings 0 name", name)
	c.ok("DELETE", "us-central1-cloudresourcemanager.googleapis.com/v3/"+name, "")
	c.refuses("POST", "us-central1-"+bindings, `{"parent": "//cloudresourcemanager.googleapis.com/projects/demo", "tagValue": "tagValues/1"}`, 400, "is in global")
}

func TestProjectsAndFolders(t *testing.T) {
	const root = "cloudresourcemanager.googleapis.com/"
	c := newCloud(t, sandbox.Options{})
	operation := c.ok("POST", root+"v2/folders?parent=organizations/7", `{"displayName": "team"}`).at("name")
	folder := c.get(root+"v1/"+operation).has("response lifecycleState", "ACTIVE").at("response name")
	c.ok("POST", root+"v1/projects", `{"projectId": "team-one", "name": "One", "parent": {"type": "folder", "id": "`+strings.TrimPrefix(folder, "folders/")+`"}}`)
	c.refuses("POST", root+"v3/projects", `{"projectId": "team-one"}`, 409, "ALREADY_EXISTS")
	c.get(root+"v3/projects/"+sandbox.ProjectNumber("team-one")).has("projectId", "team-one", "displayName", "One", "parent", folder)
	c.ok("POST", root+"v1/projects/team-one:getAncestry", "").has("ancestor 2 resourceId id", "7")
	c.ok("PUT", "cloudbilling.googleapis.com/v1/projects/team-one/billingInfo", `{"billingAccountName": "billingAccounts/1"}`).has("billingEnabled", "true")
	c.ok("DELETE", root+"v1/projects/team-one", "")
	c.ok("DELETE", root+"v2/"+folder, "")
	c.get(root+"v1/projects/team-one").has("lifecycleState", "DELETE_REQUESTED")
	equal(t, len(c.Resources()), 0)
}

func TestDNSChangesAreAtomic(t *testing.T) {
	const zone, set = "dns.googleapis.com/dns/v1/projects/demo/managedZones/z", `{"name": "www.example.com.", "type": "A", "ttl": 60, "rrdatas": ["10.0.0.1"]}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", strings.TrimSuffix(zone, "/z"), `{"name": "z", "dnsName": "example.com."}`)
	c.refuses("POST", zone+"/changes", `{"additions": [`+set+`, {"name": "elsewhere.", "type": "A"}]}`, 400, "elsewhere")
	id := c.ok("POST", zone+"/changes", `{"additions": [`+set+`]}`).has("status", "pending").at("id")
	c.get(zone+"/changes/"+id).has("status", "done")
	c.ok("PATCH", zone+"/rrsets/www.example.com./A", `{"ttl": 5}`).has("rrdatas 0", "10.0.0.1", "name", "www.example.com.")
	c.refuses("POST", zone+"/changes", `{"deletions": [`+set+`]}`, 412, "conditionNotMet")
	alias, changed := `{"name": "www.example.com.", "type": "CNAME", "rrdatas": ["example.org."]}`, strings.Replace(set, "60", "5", 1)
	c.refuses("POST", zone+"/changes", `{"additions": [`+alias+`]}`, 400, "cnameResourceRecordSetConflict")
	c.refuses("POST", zone+"/changes", `{"deletions": [`+changed+`, `+alias+`]}`, 404, "notFound")
	c.refuses("POST", zone+"/changes", `{"additions": [`+strings.Repeat(set+",", 1000)+set+`]}`, 403, "additions per change")
	c.refuses("POST", zone+"/changes", `{"deletions": [`+strings.Repeat(set+",", 1000)+set+`]}`, 403, "deletions per change")
	c.refuses("POST", zone+"/changes", `{"additions": [{"rrdatas": ["`+strings.Repeat("x", 100001)+`"]}]}`, 403, "rrdata size")
	c.ok("POST", zone+"/changes", `{"deletions": [`+changed+`], "additions": [`+alias+`]}`)
	c.refuses("DELETE", zone, "", 400, "containerNotEmpty")
	c.get(zone+"/operations/"+c.ok("PATCH", zone, `{"description": "d"}`).at("id")).has("status", "done")
}

// Each case is another way to name a new resource, or a field that templates refer to.
func TestCreateStyles(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	for _, test := range []struct{ api, collection, body, id, field string }{
		{"logging/v2", "folders/1/sinks?uniqueWriterIdentity=true", `{"name": "all", "destination": "d"}`, "all", "writerIdentity"},
		{"compute/compute/v1", "projects/demo/regions/r/addresses", `{"name": "ip", "address": "10.0.0.1"}`, "ip", "address"},
		{"compute/compute/v1", "projects/demo/zones/z/instances?sourceInstanceTemplate=global/instanceTemplates/t", `{"name": "vm"}`, "vm", "machineType"},
		{"dataproc/v1", "projects/demo/regions/r/autoscalingPolicies", `{"id": "p"}`, "p", "name"},
		{"dns/dns/v1", "projects/demo/responsePolicies", `{"responsePolicyName": "p"}`, "p", "id"},
		{"dns/dns/v1", "projects/demo/responsePolicies/p/rules", `{"ruleName": "r"}`, "r", "ruleName"},
		{"container/v1", "projects/demo/zones/z/clusters", `{"cluster": {"name": "k"}}`, "k", "endpoint"},
		{"runtimeconfig/v1beta1", "projects/demo/configs", `{"name": "projects/demo/configs/c"}`, "c", "name"},
		{"runtimeconfig/v1beta1", "projects/demo/configs/c/variables", `{"name": "projects/demo/configs/c/variables/a/b", "text": "t"}`, "a/b", "text"},
		{"runtimeconfig/v1beta1", "projects/demo/configs/c/waiters", `{"name": "projects/demo/configs/c/waiters/w"}`, "w", "done"},
		{"cloudkms/v1", location + "/keyRings?keyRingId=r", `{}`, "r", "createTime"},
		{"cloudkms/v1", location + "/keyRings/r/cryptoKeys?cryptoKeyId=k", `{"purpose": "ENCRYPT_DECRYPT"}`, "k", "primary name"},
		{"cloudfunctions/v1", location + "/functions", `{"name": "` + location + `/functions/f", "httpsTrigger": {}}`, "f", "httpsTrigger url"},
		{"spanner/v1", "projects/demo/instances", `{"instanceId": "i", "instance": {"nodeCount": 1}}`, "i", "nodeCount"},
		{"spanner/v1", "projects/demo/instances/i/databases", `{"createStatement": "CREATE DATABASE d"}`, "d", "state"},
		{"bigtableadmin/v2", "projects/demo/instances", `{"instanceId": "i", "instance": {"displayName": "I"}}`, "i", "displayName"},
		{"dataproc/v1", "projects/demo/regions/r/clusters", `{"clusterName": "c"}`, "c", "status state"},
		{"iam/v1", "projects/demo/roles", `{"roleId": "r", "role": {"title": "R"}}`, "r", "title"},
		{"monitoring/v3", "projects/demo/metricDescriptors", `{"type": "custom.googleapis.com/a/b"}`, "custom.googleapis.com/a/b", "type"},
		{"accesscontextmanager/v1", "accessPolicies/1/accessLevels", `{"name": "accessPolicies/1/accessLevels/l"}`, "l", "name"},
		{"bigquery/bigquery/v2", "projects/demo/datasets", `{"datasetReference": {"datasetId": "d"}}`, "d", "access 0 role"},
	} {
		root := strings.Replace(test.api, "/", ".googleapis.com/", 1) + "/"
		c.ok("POST", root+test.collection, test.body)
		collection, _, _ := strings.Cut(test.collection, "?")
		if read := c.get(root + collection + "/" + test.id); read.at(test.field) == "" {
			t.Errorf("%s has no %s: %s", read.call, test.field, read.text)
		}
	}
	c.ok("POST", compute+"/global/addresses", `{"name": "ip"}`)
	equal(t, strings.HasPrefix(c.get(compute+"/global/addresses/ip").has("name", "ip").at("address"), "34.120."), true)
	c.refuses("POST", "cloudkms.googleapis.com/v1/"+location+"/keyRings/none/cryptoKeys?cryptoKeyId=k", `{}`, 404, "keyRings/none")
}
