package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestRefusedUpdates(t *testing.T) {
	const connector, filters = `{"network": "default", "ipCidrRange": "10.8.0.0/28"}`, `{"eventFilters": [{"attribute": "type", "value": %q}]}`
	for _, test := range []struct{ collection, created, mask, patch, words string }{
		{global + "/networks", `{"name": "abc"}`, "", `{"description": "new"}`, "immutable"},
		{global + "/networks", `{"name": "abc"}`, "", `{"mtu": 1500, "routingConfig": {"routingMode": "GLOBAL"}}`, "together"},
		{region + "/routers", `{"name": "abc", "network": "global/networks/a"}`, "", `{"network": "global/networks/b"}`, "immutable"},
		{region + "/forwardingRules", `{"name": "abc", "ports": ["80"]}`, "", `{"ports": ["81"]}`, "immutable"},
		{region + "/forwardingRules", `{"name": "abc", "loadBalancingScheme": "INTERNAL_MANAGED"}`, "", `{"allowGlobalAccess": true}`, "immutable"},
		{"redis/instances?instanceId=abc", `{"tier": "BASIC"}`, "tier", `{"tier": "STANDARD_HA"}`, "only these fields"},
		{"vpcaccess/connectors?connectorId=abc", connector, "", `{"network": "inner"}`, "immutable"},
		{"vpcaccess/connectors?connectorId=abc", connector, "maxInstances", `{"maxInstances": 5}`, "both"},
		{"file/instances?instanceId=abc", `{"tier": "BASIC_HDD"}`, "tier", `{"tier": "BASIC_SSD"}`, "only these fields"},
		{"eventarc/triggers?triggerId=abc", fmt.Sprintf(filters, "a"), "eventFilters", fmt.Sprintf(filters, "b"), "event type"},
		{"artifactregistry/repositories?repositoryId=abc", `{"format": "DOCKER"}`, "kmsKeyName", `{"kmsKeyName": "k"}`, "immutable"},
		{"cloudfunctions/functions", `{"name": "` + location + `/functions/abc", "httpsTrigger": {}}`, "eventTrigger", `{"eventTrigger": {"eventType": "e"}}`, "trigger type"},
	} {
		collection := test.collection
		if api, rest, _ := strings.Cut(collection, "/"); !strings.Contains(api, ".") {
			collection = api + ".googleapis.com/v1/" + location + "/" + rest
		}
		c := newCloud(t, sandbox.Options{})
		c.ok("POST", collection, test.created)
		collection, _, _ = strings.Cut(collection, "?")
		c.refuses("PATCH", collection+"/abc?updateMask="+test.mask, test.patch, 400, test.words)
	}
}

func TestCannedACLReplacesTheList(t *testing.T) {
	const buckets, bucket = "storage.googleapis.com/storage/v1/b", "storage.googleapis.com/storage/v1/b/files"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", buckets+"?project=demo&predefinedAcl=publicRead", `{"name": "files"}`)
	c.ok("PATCH", bucket, `{"labels": {"a": "b"}}`).has("acl 1 entity", "allUsers")
	c.ok("PATCH", bucket+"?predefinedAcl=private", `{}`).has("acl 0 role", "OWNER", "acl 1", "")
	c.refuses("PATCH", bucket+"?predefinedAcl=secret", `{}`, 400, "Invalid string value")
	c.refuses("PATCH", bucket+"?predefinedAcl=private", `{"acl": [{"entity": "allUsers", "role": "READER"}]}`, 409, "both")
	c.refuses("PATCH", bucket+"?predefinedAcl=private", `{"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": true}}}`, 400, "uniform")
}

func TestSchedulerStoresTheDefaultAudience(t *testing.T) {
	const jobs, audience = "cloudscheduler.googleapis.com/v1/" + location + "/jobs", "httpTarget oidcToken audience"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", jobs, `{"name": "`+location+`/jobs/j", "httpTarget": {"uri": "https://old/", "oidcToken": {}}}`).has(audience, "https://old/")
	c.ok("PATCH", jobs+"/j?updateMask=httpTarget.uri", `{"httpTarget": {"uri": "https://new/"}}`).has(audience, "https://old/")
	c.ok("PATCH", jobs+"/j?updateMask=httpTarget", `{"httpTarget": {"uri": "https://new/", "oidcToken": {}}}`).has(audience, "https://new/")
}

func TestFunctionReadsBackItsOwnCopyOfTheSource(t *testing.T) {
	const functions, stored = "cloudfunctions.googleapis.com/v2/" + location + "/functions", "buildConfig source storageSource "
	const source = `{"buildConfig": {"source": {"storageSource": {"bucket": "code", "object": "one.zip"}}}}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", functions+"?functionId=hook", source)
	first := c.get(functions+"/hook").has(stored+"bucket", "gcf-v2-sources-"+sandbox.ProjectNumber("demo")+"-us-central1", stored+"object", "hook/function-source.zip")
	c.ok("PATCH", functions+"/hook?updateMask=buildConfig", first.text)
	c.get(functions+"/hook").has(stored+"generation", first.at(stored+"generation"))
	c.refuses("PATCH", functions+"/hook?updateMask=buildConfig.source.storageSource.object", source, 400, "No such object")
	c.ok("PATCH", functions+"/hook?updateMask=buildConfig", source)
	equal(t, c.get(functions+"/hook").at(stored+"generation") > first.at(stored+"generation"), true)
}

func TestPrivateServicesConnection(t *testing.T) {
	const connections, network = "servicenetworking.googleapis.com/v1/services/servicenetworking.googleapis.com/connections", "projects/demo/global/networks/net"
	ranges := func(names string) string {
		return `{"network": "` + network + `", "reservedPeeringRanges": [` + names + `]}`
	}
	c := newCloud(t, sandbox.Options{})
	c.refuses("GET", connections, "", 400, "must have the form")
	c.get("servicenetworking.googleapis.com/v1/"+c.ok("POST", connections, ranges(`"a"`)).at("name")).has("done", "true")
	c.ok("POST", connections, ranges(`"a"`))
	c.refuses("POST", connections, ranges(`"a", "b"`), 400, "Cannot modify allocated ranges")
	c.ok("PATCH", connections+"/-", ranges(`"a", "b"`))
	c.refuses("PATCH", connections+"/-", ranges(`"b"`), 400, "force")
	c.ok("PATCH", connections+"/-?force=true", ranges(`"b"`))
	c.get(connections+"?network="+network).has("connections 0 reservedPeeringRanges", "[b]",
		"connections 0 network", strings.Replace(network, "demo", sandbox.ProjectNumber("demo"), 1))

	c.ok("POST", sql, `{"name": "db", "settings": {"tier": "t", "ipConfiguration": {"privateNetwork": "`+network+`"}}}`)
	c.refuses("POST", connections+"/-", `{"consumerNetwork": "`+network+`"}`, 400, "still using")
	c.ok("DELETE", sql+"/db", "")
	c.ok("POST", connections+"/-", `{"consumerNetwork": "`+network+`"}`)
	c.get(connections+"?network="+network).has("connections", "")
}

func TestDeletedRoleKeepsItsID(t *testing.T) {
	const roles, auditor = "iam.googleapis.com/v1/projects/demo/roles", `{"roleId": "auditor", "role": {"title": "Auditor"}}`
	const grant = `{"policy": {"bindings": [{"role": "projects/demo/roles/auditor", "members": ["user:a@example.com"]}]}}`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", roles, auditor)
	c.ok("DELETE", roles+"/auditor", "")
	c.get(roles+"/auditor").has("deleted", "true")
	c.get(roles).has("roles", "")
	c.get(roles+"?showDeleted=true").has("roles 0 title", "Auditor")
	equal(t, len(c.Resources()), 0)
	c.refuses("POST", roles, auditor, 400, "deleted state")
	c.refuses("PATCH", roles+"/auditor", `{"title": "New"}`, 400, "deleted state")
	c.refuses("POST", "cloudresourcemanager.googleapis.com/v1/projects/demo:setIamPolicy", grant, 400, "does not exist")
	c.ok("POST", roles+"/auditor:undelete", "{}").has("deleted", "", "title", "Auditor")
	equal(t, len(c.Resources()), 1)
}

func TestFractionOfACPUTakesOneRequestAtATime(t *testing.T) {
	const small = `"containers": [{"image": "app", "resources": {"cpuIdle": true, "limits": {"cpu": "0.5"}}}]`
	c := withWeb(t, sandbox.Options{})
	c.refuses("PATCH", web+"?updateMask=template.containers", `{"template": {`+small+`}}`, 400, "concurrency")
	c.ok("PATCH", web, `{"template": {`+small+`}}`)
	c.get(web).has("template maxInstanceRequestConcurrency", "1")
}

func TestGrantOnASecretSpreadsSlowly(t *testing.T) {
	const secrets = "secretmanager.googleapis.com/v1/projects/demo/secrets"
	const reader = `{"template": {"serviceAccount": "runner@demo.iam.gserviceaccount.com",
		"containers": [{"image": "app", "env": [{"name": "KEY", "valueSource": {"secretKeyRef": {"secret": "key", "version": "1"}}}]}]}}`
	const grant = `{"policy": {"bindings": [{"role": "roles/secretmanager.secretAccessor", "members": ["serviceAccount:runner@demo.iam.gserviceaccount.com"]}]}}`
	for _, holder := range []string{secrets + "/key", "cloudresourcemanager.googleapis.com/v1/projects/demo"} {
		synctest.Test(t, func(t *testing.T) {
			c := newCloud(t, sandbox.Options{GrantDelay: time.Minute})
			c.ok("POST", secrets+"?secretId=key", `{"replication": {"automatic": {}}}`)
			c.ok("POST", holder+":setIamPolicy", grant)
			c.ok("POST", runV2+"/services?serviceId=web", reader)
			c.get(web).has("terminalCondition reason", "SECRETS_ACCESS_CHECK_FAILED")
			time.Sleep(time.Minute)
			c.ok("PATCH", web, reader)
			c.get(web).has("terminalCondition state", "CONDITION_FAILED")
			c.ok("PATCH", web+"?forceNewRevision=true", reader)
			c.get(web).has("terminalCondition state", "CONDITION_SUCCEEDED")
		})
	}
}

const monitoring = "monitoring.googleapis.com/v3/"

func TestMonitoringAbortsAnOverlappingWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const policies = monitoring + "projects/demo/alertPolicies"
		c := newCloud(t, sandbox.Options{MonitoringWrite: time.Second})
		first := make(chan reply)
		go func() { first <- c.send("POST", policies, `{}`) }()
		synctest.Wait()
		c.refuses("POST", policies, `{}`, 409, "ABORTED")
		c.get(policies).has("alertPolicies", "")
		c.ok("POST", monitoring+"projects/other/alertPolicies", `{}`)
		equal(t, (<-first).status, 200)
		c.ok("POST", policies, `{}`)
	})
}

func TestChannelOfAnAlertNeedsForce(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	channel := c.ok("POST", monitoring+"projects/demo/notificationChannels", `{"type": "email"}`).at("name")
	c.ok("POST", monitoring+"projects/demo/alertPolicies", `{"notificationChannels": ["`+channel+`"]}`)
	c.refuses("DELETE", monitoring+channel, "", 400, "referenced")
	c.ok("DELETE", monitoring+channel+"?force=true", "")
}
