package verbs_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// An edit takes a resource from some properties to others. Both have the fields of base.
type edit struct {
	typ, base, before, after string
	// filled are the top-level fields as Google answered the create, and since those that others have changed later.
	filled, since string
	// want has a line for each request, or is the start of why there is none.
	want string
}

// requests gives the last segment, query and body of each write that the edit makes.
func (e edit) requests(w *world) string {
	ctx := w.t.Context()
	r := w.resource(e.typ, "thing", "{"+e.base+"}")
	maps.Copy(r.Properties, object("{"+e.before+"}"))
	declared := must(r.Declare(ctx))
	made := r.Type.Field().Prune(declared.Body, (*schema.Field).InputOnly).(map[string]any)
	maps.Copy(made, object("{"+e.filled+"}"))
	in := merge.Input{Desired: declared.Body, Schema: crud.SchemaOf(r.Type.Field())}
	in.Observed, _ = merge.Observe(in, merge.Merge(in), made)

	in.Applied, in.Live = declared.Body, maps.Clone(made)
	maps.Copy(in.Live, object("{"+e.since+"}"))
	r.Applied, r.Properties = declared.Body, object("{"+e.base+"}")
	maps.Copy(r.Properties, object("{"+e.after+"}"))
	in.Desired = must(r.Declare(ctx)).Body
	merged := merge.Merge(in)
	paths := slices.DeleteFunc(merged.Paths, func(path document.Path) bool {
		return !r.Type.Updates().Restates(path) && !slices.ContainsFunc(merged.Changes, func(c merge.Change) bool { return c.Path[0] == path[0] })
	})
	if len(merged.Changes) == 0 {
		return "no change"
	}
	if fixed := r.Type.Routes().Unchangeable(paths); len(fixed) > 0 {
		return "replace: " + fixed[0].String()
	}
	planned, err := transport.DryRun(ctx, false, func(ctx context.Context) error {
		live := &crud.Object{Identity: declared.Identity, Body: in.Live}
		_, err := w.Writer.Update(ctx, r, live, crud.Write{Body: merged.Body, Paths: paths}, crud.WriteOptions{})
		return err
	})
	if replacement, ok := errors.AsType[*updates.ReplacementError](err); ok {
		return "replace: " + replacement.Path.String()
	} else if err != nil {
		return "refused: " + err.Error()
	}
	return describeRequests(planned)
}

func describeRequests(planned []transport.PlannedRequest) string {
	var lines []string
	for _, request := range planned {
		target := must(url.QueryUnescape(request.URL[strings.LastIndex(strings.Split(request.URL, "?")[0], "/")+1:]))
		lines = append(lines, strings.TrimSpace(fmt.Sprint(request.Method, " ", target, " ", strings.ReplaceAll(string(request.Body), `"`, ""))))
	}
	return strings.Join(lines, "\n")
}

func runEdits(t *testing.T, edits []edit) {
	t.Helper()
	w := newWorld(t, sandbox.Options{})
	for _, e := range edits {
		want := strings.ReplaceAll(strings.TrimSpace(e.want), "\t", "")
		if got := e.requests(w); got != want && (!strings.HasPrefix(want, "refused") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s from {%s} to {%s}:\n got %s\nwant %s", e.typ, e.before, e.after, got, want)
		}
	}
}

const (
	here  = "location: us-east1"
	links = "https://www.googleapis.com/compute/v1/projects/my-project/"
)

func TestFieldsWithAMethodOfTheirOwn(t *testing.T) {
	runEdits(t, []edit{
		{typ: "compute.v1.backendBucket", after: "edgeSecurityPolicy: edge", want: "POST setEdgeSecurityPolicy {securityPolicy:edge}"},
		{typ: "compute.v1.targetInstance", base: "zone: us-east1-b", before: "securityPolicy: edge", want: "POST setSecurityPolicy {}"},
		{typ: "compute.v1.regionInstanceGroupManager", base: here, before: "namedPorts: [{name: a, port: 1}]",
			after: "namedPorts: [{name: a, port: 2}], targetSize: 2", since: "namedPorts: [{name: a, port: 1}, {name: b, port: 3}]", want: `
			PATCH thing {targetSize:2}
			POST setNamedPorts {namedPorts:[{name:a,port:2},{name:b,port:3}]}`},
		{typ: "compute.v1.instanceGroupManager", base: "zone: us-east1-b", before: "instanceTemplate: a", after: "instanceTemplate: b",
			filled: "versions: [{instanceTemplate: a}]", want: "PATCH thing {instanceTemplate:b,versions:[]}"},
		{typ: "compute.v1.forwardingRule", base: here, before: "target: a", after: "backendService: b", want: "POST setTarget {target:b}"},
		{typ: "compute.v1.forwardingRule", base: here, before: "backendService: a", after: "backendService: b", want: "replace: backendService"},
		{typ: "compute.v1.globalForwardingRule", before: "target: all-apis", after: "target: vpc-sc", want: "replace: target"},
		{typ: "compute.v1.forwardingRule", base: here + ", loadBalancingScheme: INTERNAL_MANAGED", after: "allowGlobalAccess: true", want: "replace: allowGlobalAccess"},
		{typ: "compute.v1.targetPool", base: here, after: "backupPool: b, failoverRatio: 0.5", want: "POST setBackup?failoverRatio=0.5 {target:b}"},
		{typ: "gcp-types/memcache-v1:instances", base: here, before: "memcacheVersion: MEMCACHE_1_5", after: "memcacheVersion: MEMCACHE_1_6_15",
			want: "POST thing:upgrade {memcacheVersion:MEMCACHE_1_6_15}"},
		{typ: "gcp-types/alloydb-v1:clusters", base: here, before: "databaseVersion: POSTGRES_15", after: "databaseVersion: POSTGRES_16",
			want: "PATCH thing:upgrade {version:POSTGRES_16}"},
		{typ: "sqladmin.v1beta4.instance", base: "databaseVersion: MYSQL_8_0", before: "rootPassword: a", after: "rootPassword: b",
			want: "PUT users?host=%&name=root {host:%,name:root,password:b}"},
		{typ: "sqladmin.v1beta4.instance", base: "databaseVersion: MYSQL_8_0", before: "rootPassword: a", want: ""},
		{typ: "bigtableadmin.v2.instance", before: "clusters: {a: {serveNodes: 1}, b: {serveNodes: 1}}",
			after: "clusters: {a: {serveNodes: 1}, b: {serveNodes: 3}}", want: "PATCH b?updateMask=serveNodes {serveNodes:3}"},
		{typ: "gcp-types/container-v1:clusters", base: here, before: "initialClusterVersion: '1.30'", after: "initialClusterVersion: '1.31'",
			filled: "initialClusterVersion: 1.30.1-gke.1, currentMasterVersion: 1.30.1-gke.1", want: "PUT thing {update:{desiredMasterVersion:1.31}}"},
		{typ: "container.v1.cluster", base: "zone: us-east1-b", before: "initialClusterVersion: '1.30'", after: "initialClusterVersion: '1.31'",
			since: "currentMasterVersion: 1.31.4-gke.1", want: ""},
		{typ: "container.v1.cluster", base: "zone: us-east1-b", before: "nodePools: [{name: a}, {name: b}]",
			after: "nodePools: [{name: a}, {name: b, autoscaling: {enabled: true}}]",
			want:  "PUT thing {update:{desiredNodePoolAutoscaling:{enabled:true},desiredNodePoolId:b}}"},
		{typ: account, after: "disabled: true", want: "POST thing@my-project.iam.gserviceaccount.com:disable {}"},
		{typ: "gcp-types/pubsub-v1:schemas", before: "definition: a", after: "definition: b", want: "POST thing:commit {schema:{definition:b}}"},
		{typ: "gcp-types/monitoring-v3:metricDescriptors", base: "type: custom.googleapis.com/a", before: "unit: s", after: "unit: ms",
			filled: "type: custom.googleapis.com/a", want: "POST metricDescriptors {type:custom.googleapis.com/a,unit:ms}"},
	})
}

func TestFieldsAloneOrWithTheirPartners(t *testing.T) {
	runEdits(t, []edit{
		{typ: "gcp-types/vpcaccess-v1:connectors", base: here, before: "maxInstances: 3", after: "maxInstances: 5", filled: "minInstances: 2",
			want: "PATCH thing?updateMask=minInstances,maxInstances {maxInstances:5,minInstances:2}"},
		{typ: "container.v1.cluster", base: "zone: us-east1-b", after: "loggingService: none", filled: "monitoringService: none",
			want: "PUT thing {update:{desiredLoggingService:none,desiredMonitoringService:none}}"},
		{typ: "compute.v1.subnetwork", base: here, after: "logConfig: {enable: true}, secondaryIpRanges: [{rangeName: a}]", want: `
			PATCH thing {logConfig:{enable:true}}
			PATCH thing {secondaryIpRanges:[{rangeName:a}]}`},
		{typ: "sqladmin.v1beta4.instance", before: "settings: {tier: a, edition: ENTERPRISE}",
			after: "maintenanceVersion: m2, settings: {tier: b, edition: ENTERPRISE_PLUS, userLabels: {a: b}}", want: `
			PATCH thing {maintenanceVersion:m2}
			PATCH thing {settings:{edition:ENTERPRISE_PLUS,tier:b}}
			PATCH thing {settings:{edition:ENTERPRISE,tier:a,userLabels:{a:b}}}`},
		{typ: "sqladmin.v1beta4.instance", before: "settings: {tier: a}", after: "settings: {tier: b, userLabels: {a: b}}",
			want: "PATCH thing {settings:{tier:b,userLabels:{a:b}}}"},
		{typ: "gcp-types/cloudfunctions-v1:functions", base: here + ", vpcConnector: c", after: "vpcConnectorEgressSettings: ALL_TRAFFIC",
			want: "PATCH thing?updateMask=vpcConnector,vpcConnectorEgressSettings {vpcConnector:c,vpcConnectorEgressSettings:ALL_TRAFFIC}"},
		{typ: "spanner.v1.instance", before: "autoscalingConfig: {autoscalingLimits: {minNodes: 1}}", filled: "processingUnits: 1000",
			want: "PATCH thing {fieldMask:autoscalingConfig,processingUnits,instance:{processingUnits:1000}}"},
		{typ: "gcp-types/dns-v1:resourceRecordSets", base: "managedZone: z, name: a.b., type: A, rrdatas: [1.1.1.1]", before: "ttl: 1", after: "ttl: 2",
			want: "PATCH A {rrdatas:[1.1.1.1],ttl:2}"},
	})
}

func TestEachCallOfAnUpdateBuildsOnTheOneBefore(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource("sqladmin.v1beta4.instance", "db", `{region: us-east1, databaseVersion: POSTGRES_15, settings: {tier: a, edition: ENTERPRISE}}`))
	_, updated := w.update(r, `{region: us-east1, databaseVersion: POSTGRES_16, settings: {tier: b, edition: ENTERPRISE_PLUS, userLabels: {a: b}}}`)
	equal(t, "result", at(updated.Body, "databaseVersion")+at(updated.Body, "settings.tier")+at(updated.Body, "settings.userLabels.a"), `"POSTGRES_16""b""b"`)

	const subnet = `{region: us-east1, network: global/networks/default, ipCidrRange: 10.0.0.0/24, secondaryIpRanges: [{rangeName: a, ipCidrRange: 10.1.0.0/24}]}`
	r = w.create(w.resource("compute.v1.subnetwork", "nodes", subnet))
	w.sandbox.ResetCalls()
	_, updated = w.update(r, strings.Replace(subnet, "rangeName: a", "rangeName: b", 1))
	equal(t, "ranges", at(object(string(w.writes()[0].Body)), "secondaryIpRanges")+at(updated.Body, "secondaryIpRanges[*].rangeName"), `[]"b"`)
}

func TestListsWithMethodsForTheirElements(t *testing.T) {
	runEdits(t, []edit{
		{typ: "gcp-types/compute-v1:regionNetworkFirewallPolicies", base: here,
			before: "rules: [{priority: 1, action: allow, description: d}, {priority: 2, action: allow}]",
			after:  "rules: [{priority: 3, action: deny}, {priority: 1, action: deny}]",
			since:  "rules: [{priority: 1, action: allow, description: d}, {priority: 2, action: allow}, {priority: 9, action: deny}]", want: `
			POST addRule {action:deny,priority:3}
			POST patchRule?priority=1 {action:deny,description:null,priority:1}
			POST removeRule?priority=2`},
		{typ: "gcp-types/compute-v1:regionSecurityPolicies", base: here, before: "rules: [{priority: 0, action: allow, preview: true}]",
			after: "rules: [{priority: 0, action: deny}]", want: "POST patchRule?priority=0&updateMask=action,preview {action:deny,priority:0}"},
		{typ: "gcp-types/compute-v1:securityPolicies", before: "rules: [{priority: 1}, {priority: 2}]", after: "rules: [{priority: 2}, {priority: 1}]", want: "no change"},
		{typ: "compute.v1.targetPool", base: here, before: "instances: [zones/z/instances/a, zones/z/instances/b]",
			after:  "instances: [zones/z/instances/b, zones/z/instances/c]",
			filled: "instances: ['" + links + "zones/z/instances/a', '" + links + "zones/z/instances/b']", want: `
			POST removeInstance {instances:[{instance:` + links + `zones/z/instances/a}]}
			POST addInstance {instances:[{instance:zones/z/instances/c}]}`},
		{typ: "gcp-types/cloudidentity-v1:groups.memberships", base: "name: groups/g/memberships/m",
			before: "roles: [{name: MEMBER}, {name: OWNER}]", after: "roles: [{name: MEMBER}, {name: MANAGER}]",
			want: "POST m:modifyMembershipRoles {addRoles:[{name:MANAGER}],removeRoles:[OWNER]}"},
		{typ: "compute.v1.disk", base: "zone: us-east1-b", after: "resourcePolicies: [daily]", want: "POST addResourcePolicies {resourcePolicies:[daily]}"},
	})
}

func TestUpdatesOfAVM(t *testing.T) {
	const (
		vm, zone = "compute.v1.instance", "zone: us-east1-b"
		boot     = "{boot: true, deviceName: boot, initializeParams: {sourceImage: i}}"
		outside  = "networkInterfaces: [{network: n, accessConfigs: [{name: nat}]}]"
		answered = "networkInterfaces: [{name: nic0, network: n, fingerprint: f, accessConfigs: [{name: nat, natIP: 192.0.2.1}]}]"
	)
	runEdits(t, []edit{
		{typ: vm, base: zone, before: outside, after: "networkInterfaces: [{network: n}]", filled: answered,
			want: "POST deleteAccessConfig?accessConfig=nat&networkInterface=nic0"},
		{typ: vm, base: zone, before: outside, after: strings.Replace(outside, "nat", "nat, natIP: 192.0.2.2", 1), filled: answered, want: `
			POST deleteAccessConfig?accessConfig=nat&networkInterface=nic0
			POST addAccessConfig?networkInterface=nic0 {name:nat,natIP:192.0.2.2}`},
		{typ: vm, base: zone, before: outside, after: strings.Replace(outside, "nat", "nat, networkTier: STANDARD", 1), filled: answered, want: `
			POST deleteAccessConfig?accessConfig=nat&networkInterface=nic0
			POST addAccessConfig?networkInterface=nic0 {name:nat,networkTier:STANDARD}`},
		{typ: vm, base: zone, before: outside, after: strings.Replace(outside, "n,", "n, aliasIpRanges: [{ipCidrRange: /28}],", 1), filled: answered,
			want: "PATCH updateNetworkInterface?networkInterface=nic0 {aliasIpRanges:[{ipCidrRange:/28}],fingerprint:f}"},
		{typ: vm, base: zone, before: outside, after: strings.Replace(outside, "n,", "other,", 1), want: "replace: networkInterfaces[0].network"},
		{typ: vm, base: zone, before: "disks: [" + boot + ", {deviceName: a, source: a}]", after: "disks: [" + boot + ", {deviceName: b, source: b}]", want: `
			POST detachDisk?deviceName=a
			POST attachDisk {deviceName:b,source:b}`},
		{typ: vm, base: zone, before: "disks: [" + boot + "]", after: "disks: [" + strings.Replace(boot, "true", "true, autoDelete: true", 1) + "]",
			want: "POST setDiskAutoDelete?autoDelete=true&deviceName=boot"},
		{typ: vm, base: zone, before: "disks: [" + boot + "]", after: "disks: [" + boot + ", {deviceName: b, initializeParams: {diskSizeGb: 9}}]", want: "replace: disks[1]"},
		{typ: vm, base: zone, before: "disks: [" + boot + "]", after: "disks: [" + strings.Replace(boot, ": i}", ": j}", 1) + "]",
			want: "replace: disks[0].initializeParams.sourceImage"},
		{typ: vm, base: zone + ", disks: [" + boot + "]", after: "canIpForward: true", filled: "disks: [{boot: true, deviceName: boot, source: s}]",
			want: "PUT thing {canIpForward:true,disks:[{boot:true,deviceName:boot,source:s}]}"},
		{typ: vm, base: zone, after: "scheduling: {provisioningModel: SPOT}", filled: "status: RUNNING", want: "refused: scheduling.provisioningModel of"},
	})
}

func TestChangesThatDependOnTheValue(t *testing.T) {
	const spanner, table = "gcp-types/spanner-v1:databases", "bigquery.v2.table"
	runEdits(t, []edit{
		{typ: "compute.v1.subnetwork", base: here, before: "ipCidrRange: 10.0.1.0/24", after: "ipCidrRange: 10.0.0.0/23", want: "POST expandIpCidrRange {ipCidrRange:10.0.0.0/23}"},
		{typ: "compute.v1.subnetwork", base: here, before: "ipCidrRange: 10.0.2.0/24", after: "ipCidrRange: 10.0.0.0/23", want: "replace: ipCidrRange"},
		{typ: "compute.v1.subnetwork", base: here, before: "ipCidrRange: 10.0.0.0/24", after: "ipCidrRange: 10.0.0.0/25", want: "replace: ipCidrRange"},
		{typ: "compute.v1.disk", base: "zone: us-east1-b", before: "sizeGb: 100", after: "sizeGb: 20", want: "replace: sizeGb"},
		{typ: "sqladmin.v1beta4.instance", before: "settings: {dataDiskSizeGb: 10}", after: "settings: {dataDiskSizeGb: 20}",
			since: "settings: {dataDiskSizeGb: '50'}", want: "refused: settings.dataDiskSizeGb of"},
		{typ: "sqladmin.v1beta4.instance", before: "settings: {dataDiskSizeGb: 100, storageAutoResize: false}",
			after: "settings: {dataDiskSizeGb: 90, storageAutoResize: false}", want: "POST performDiskShrink {targetSizeGb:90}"},
		{typ: "gcp-types/monitoring-v3:metricDescriptors", base: "type: custom.googleapis.com/a", before: "labels: [{key: a}]", want: "replace: labels[0]"},
		{typ: "logging.v2.metric", before: "metricDescriptor: {labels: [{key: a}]}", after: "metricDescriptor: {labels: [{key: b}]}", want: "replace: metricDescriptor.labels[0]"},
		{typ: table, base: "datasetId: d", before: "schema: {fields: [{name: a, fields: [{name: b, type: STRING}]}]}",
			after: "schema: {fields: [{name: a, fields: [{name: b, type: DATE}]}]}", want: "replace: schema.fields[0].fields[0].type"},
		{typ: spanner, base: "instance: i", before: "extraStatements: [a]", after: "extraStatements: [a, b, c]", want: "PATCH ddl {statements:[b,c]}"},
		{typ: spanner, base: "instance: i", after: "extraStatements: [a]", want: "PATCH ddl {statements:[a]}"},
		{typ: spanner, base: "instance: i", before: "extraStatements: [a, b]", after: "extraStatements: [b, c]", want: "refused: extraStatements of"},
		{typ: spanner, base: "instance: i", after: "versionRetentionPeriod: 3d",
			want: "PATCH ddl {statements:[ALTER DATABASE `thing` SET OPTIONS (version_retention_period = '3d')]}"},
		{typ: spanner, base: "instance: i", after: `versionRetentionPeriod: "3d') --"`, want: "refused: versionRetentionPeriod of"},
		{typ: spanner, base: "instance: i", after: "encryptionConfig: {kmsKeyName: k}", want: "replace: encryptionConfig.kmsKeyName"},
		{typ: table, base: "datasetId: d", before: "schema: {fields: [{name: a, fields: [{name: b}, {name: c}]}]}",
			after: "schema: {fields: [{name: a, fields: [{name: b}]}]}", want: "refused: schema.fields[0].fields[1] of"},
		{typ: table, base: "datasetId: d", before: "schema: {fields: [{name: a}]}", after: "schema: {fields: [{name: a}, {name: b, mode: REQUIRED}]}",
			want: "replace: schema.fields[1]"},
		{typ: table, base: "datasetId: d", before: "schema: {fields: [{name: a, mode: REQUIRED}]}",
			after: "schema: {fields: [{name: a}, {name: b, fields: [{name: c, mode: REQUIRED}]}]}",
			want:  "PATCH thing {schema:{fields:[{name:a},{fields:[{mode:REQUIRED,name:c}],name:b}]}}"},
		{typ: "gcp-types/eventarc-v1:triggers", base: here, before: "eventFilters: [{attribute: type, value: a}]",
			after: "eventFilters: [{attribute: type, value: b}]", want: "replace: eventFilters[0].value"},
		{typ: table, base: "datasetId: d", before: "schema: {fields: [{name: a, type: INTEGER}]}", after: "schema: {fields: [{name: a, type: int64}]}", want: "no change"},
	})
}

func TestParametersAreComparedLikeFields(t *testing.T) {
	const bucket = "storage.v1.bucket"
	runEdits(t, []edit{
		{typ: bucket, base: "predefinedAcl: private, userProject: payer", after: "predefinedDefaultObjectAcl: private",
			want: "PATCH thing?predefinedDefaultObjectAcl=private&userProject=payer {}"},
		{typ: bucket, before: "predefinedAcl: publicRead", want: "refused: predefinedAcl of"},
		{typ: bucket, after: "enableObjectRetention: true", want: "replace: enableObjectRetention"},
		{typ: bucket, after: "projection: full", want: "no change"},
		{typ: "compute.v1.instance", base: "zone: us-east1-b", before: "sourceInstanceTemplate: a", after: "sourceInstanceTemplate: b", want: "replace: sourceInstanceTemplate"},
		{typ: "compute.v1.image", after: "forceCreate: true", want: "no change"},
		{typ: "logging.v2.sink", base: "uniqueWriterIdentity: true", before: "filter: a", after: "filter: b",
			want: "PUT thing?uniqueWriterIdentity=true&updateMask=filter {filter:b}"},
	})
	typ := newWorld(t, sandbox.Options{}).resource(bucket, "b", "{}").Type
	stored := typ.Properties().CompleteApplied(object(`{location: EU}`), object(`{location: EU, predefinedAcl: private, enableObjectRetention: "true"}`))
	equal(t, "a body of format 1", at(stored, ""), `{"enableObjectRetention":true,"location":"EU"}`)
}

func TestValuesThatFollowOthers(t *testing.T) {
	const sql, pinned = "sqladmin.v1beta4.instance", "traffic: [{revision: a, percent: 100}]"
	runEdits(t, []edit{
		{typ: sql, base: "databaseVersion: SQLSERVER_2022_WEB", after: "settings: {ipConfiguration: {requireSsl: true}}",
			filled: "settings: {ipConfiguration: {sslMode: ALLOW_UNENCRYPTED_AND_ENCRYPTED}}",
			want:   "PATCH thing {settings:{ipConfiguration:{requireSsl:true,sslMode:ENCRYPTED_ONLY}}}"},
		{typ: sql, after: "settings: {ipConfiguration: {sslMode: ENCRYPTED_ONLY}}",
			filled: "settings: {ipConfiguration: {requireSsl: true, sslMode: TRUSTED_CLIENT_CERTIFICATE_REQUIRED}}",
			want:   "PATCH thing {settings:{ipConfiguration:{requireSsl:false,sslMode:ENCRYPTED_ONLY}}}"},
		{typ: "compute.v1.backendBucket", before: "cdnPolicy: {cacheMode: CACHE_ALL_STATIC}", after: "cdnPolicy: {cacheMode: USE_ORIGIN_HEADERS}",
			filled: "cdnPolicy: {cacheMode: CACHE_ALL_STATIC, maxTtl: 9}", want: "PATCH thing {cdnPolicy:{cacheMode:USE_ORIGIN_HEADERS,maxTtl:null}}"},
		{typ: "compute.v1.subnetwork", base: here, before: "logConfig: {enable: true}", want: "PATCH thing {logConfig:{enable:false}}"},
		{typ: "gcp-types/cloudscheduler-v1:jobs", base: here, before: "httpTarget: {uri: a, oidcToken: {serviceAccountEmail: e}}",
			after: "httpTarget: {uri: b, oidcToken: {serviceAccountEmail: e}}", filled: "httpTarget: {uri: a, oidcToken: {serviceAccountEmail: e, audience: a}}",
			want: "PATCH thing?updateMask=httpTarget {httpTarget:{oidcToken:{serviceAccountEmail:e},uri:b}}"},
		{typ: "gcp-types/cloudfunctions-v2:functions", base: here, before: "buildConfig: {runtime: a, source: {storageSource: {object: mine}}}",
			after:  "buildConfig: {runtime: b, source: {storageSource: {object: mine}}}",
			filled: "buildConfig: {runtime: a, source: {storageSource: {object: copy, generation: '7'}}}",
			want:   "PATCH thing?updateMask=buildConfig {buildConfig:{runtime:b,source:{storageSource:{object:mine}}}}"},
		{typ: runV1, base: here, before: "spec: {template: {spec: {containers: [{resources: {limits: {cpu: '1'}}}]}}}",
			after:  "spec: {template: {spec: {containers: [{resources: {limits: {cpu: 500m}}}]}}}",
			filled: "spec: {template: {spec: {containerConcurrency: 80, containers: [{resources: {limits: {cpu: '1'}}}]}}}",
			want:   "PUT thing {apiVersion:serving.knative.dev/v1,kind:Service,spec:{template:{spec:{containers:[{resources:{limits:{cpu:500m}}}]}}}}"},
		{typ: runV2, base: here, after: "description: d", since: "terminalCondition: {state: CONDITION_FAILED}",
			want: "PATCH thing?forceNewRevision=true&updateMask=description {description:d}"},
		{typ: runV2, base: here, before: pinned, after: "traffic: [{revision: a, percent: 50}, {revision: c, percent: 50}]",
			since: "traffic: [{revision: a, percent: 90}, {revision: b, percent: 10, tag: canary}]",
			want:  "PATCH thing?updateMask=traffic {traffic:[{percent:50,revision:a},{percent:50,revision:c},{revision:b,tag:canary}]}"},
		{typ: runV2, base: here, before: pinned, since: "traffic: [{revision: a, percent: 100, tag: live}]",
			want: "PATCH thing?updateMask=traffic {traffic:[{percent:100,type:TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST},{revision:a,tag:live}]}"},
		{typ: runV1, base: here, before: "spec: {traffic: [{revisionName: a, percent: 100}, {revisionName: a, tag: mine}]}",
			after: "spec: {traffic: [{revisionName: b, percent: 100}]}",
			since: "spec: {traffic: [{revisionName: a, percent: 100}, {revisionName: a, tag: mine}, {revisionName: a, tag: theirs}]}",
			want:  "PUT thing {apiVersion:serving.knative.dev/v1,kind:Service,spec:{traffic:[{revisionName:a,tag:theirs},{percent:100,revisionName:b}]}}"},
	})
}

func TestDescriptorsTellAlternativesAndUnorderedLists(t *testing.T) {
	runEdits(t, []edit{
		{typ: "gcp-types/cloudfunctions-v1:functions", base: here, after: "sourceArchiveUrl: gs://b/o", since: "sourceUploadUrl: u",
			want: "PATCH thing?updateMask=sourceArchiveUrl,sourceUploadUrl {sourceArchiveUrl:gs://b/o}"},
		{typ: "gcp-types/eventarc-v1:triggers", base: here, before: "eventFilters: [{attribute: a}, {attribute: b}]",
			after: "eventFilters: [{attribute: b}, {attribute: a}]", want: "no change"},
	})
}

func TestWarningsAfterUpdate(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	for _, row := range []struct {
		typ, before, after string
		warns              bool
	}{
		{runV2, `{template: {timeout: 1s}}`, `{template: {}, latestCreatedRevision: s/b, traffic: [{revision: a, percent: 100}, {tag: next}]}`, true},
		{runV2, `{template: {timeout: 1s}}`, `{template: {}, latestCreatedRevision: s/b, traffic: [{revision: a, percent: 99}, {revision: b, percent: 1}]}`, false},
		{runV2, `{template: {}}`, `{template: {}, latestCreatedRevision: s/b, traffic: [{revision: a, percent: 100}]}`, false},
		{runV2, `{template: {timeout: 1s}}`, `{template: {}}`, false},
		{runV1, `{}`, `{spec: {template: {}, traffic: [{revisionName: a, percent: 100}]}, status: {latestCreatedRevisionName: b}}`, true},
		{runV1, `{}`, `{spec: {template: {}, traffic: [{latestRevision: true, percent: 100}]}}`, false},
	} {
		warnings := w.resource(row.typ, "web", "{}").Type.Updates().WarningsAfter(t.Context(), object(row.before), object(row.after))
		if len(warnings) > 0 != row.warns || row.warns && !strings.Contains(warnings[0], "no traffic") {
			t.Errorf("%s: %q", row.after, warnings)
		}
	}
}

func TestCreateIsFollowedByWhatItDoesNotTake(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	policy := w.create(w.resource("gcp-types/compute-v1:securityPolicies", "edge", `{type: CLOUD_ARMOR_EDGE}`))
	w.sandbox.ResetCalls()
	w.create(w.resource("compute.v1.backendBucket", "files", `{bucketName: b, edgeSecurityPolicy: `+policy.Identity.String()+`}`))
	writes := w.writes()
	equal(t, "in the create", at(object(string(writes[0].Body)), "edgeSecurityPolicy"), "")
	equal(t, "next call", writes[1].MethodID, "compute.backendBuckets.setEdgeSecurityPolicy")

	r := w.resource("gcp-types/spanner-v1:databases", "orders", `{instance: i, databaseDialect: POSTGRESQL, enableDropProtection: true, versionRetentionPeriod: 2d}`)
	planned := must(transport.DryRun(t.Context(), false, func(ctx context.Context) error {
		_, err := w.Writer.Create(ctx, r, crud.WriteOptions{})
		return err
	}))
	equal(t, "create", string(planned[0].Body), `{"createStatement":"CREATE DATABASE \"orders\"","databaseDialect":"POSTGRESQL"}`)
	equal(t, "later", r.Type.Routes().SetAfterCreate(), []string{"enableDropProtection", "versionRetentionPeriod"})
}

func TestDeletedNamesakeIsUndeleted(t *testing.T) {
	const pools = "gcp-types/iam-v1:projects.locations.workloadIdentityPools"
	taken := sandbox.Fault{MethodID: `Pools\.create`, Times: 1, Status: http.StatusConflict, Body: `{"error": {"code": 409, "status": "ALREADY_EXISTS"}}`}
	w := newWorld(t, sandbox.Options{})
	w.create(w.resource(pools, "github", `{location: global, displayName: Old, description: Stale}`))
	w.sandbox.Inject(taken)
	w.answer(`Pools\.get`, 1, `{"state": "DELETED", "displayName": "Old"}`)
	w.answer(`Pools\.undelete`, 1, `{"done": true}`)
	r := w.create(w.resource(pools, "github", `{location: global, displayName: New}`))
	equal(t, "undeleted", slices.Contains(w.calls(), "iam.projects.locations.workloadIdentityPools.undelete"), true)
	equal(t, "settings", at(w.get(r).Body, "displayName")+at(w.get(r).Body, "description"), `"New"`)

	w.sandbox.Inject(taken)
	_, err := w.Writer.Create(t.Context(), r, crud.WriteOptions{})
	equal(t, "over one that is in use", statusOf(err), http.StatusConflict)
	equal(t, "a project is revived", w.resource("cloudresourcemanager.v1.project", "p", "{}").Type.Binding().Revives(), false)
}

func TestAnswerThatLacksWhatWasWrittenIsNotTheResource(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource("gcp-types/secretmanager-v1:secrets", "key", `{replication: {automatic: {}}, labels: {a: b}}`))
	w.answer(`secrets\.patch`, 1, `{"name": "projects/my-project/secrets/key"}`)
	_, updated := w.update(r, `{replication: {automatic: {}}, labels: {a: b, c: d}}`)
	equal(t, "labels", at(updated.Body, "labels.a"), `"b"`)
}

func TestTakenRevisionNameIsDroppedIfOnlyEchoed(t *testing.T) {
	const named = `{location: us-east1, template: {revision: web-a, containers: [{image: app:1}]}}`
	for declared, want := range map[string]string{serviceV2: "", named: `"web-a"`} {
		w := newWorld(t, sandbox.Options{})
		r := w.create(w.resource(runV2, "web", named))
		r.Properties = object(declared)
		w.sandbox.Inject(sandbox.Fault{MethodID: `services\.patch`, Times: 1, Status: http.StatusConflict,
			Body: `{"error": {"code": 409, "status": "ALREADY_EXISTS", "message": "Revision named 'web-a' with different configuration already exists."}}`})
		_, updated := w.update(r, strings.Replace(declared, "{", "{labels: {a: b}, ", 1))
		equal(t, "revision", at(updated.Body, "template.revision"), want)
	}
}

func TestPrivateConnectionIsFoundByItsNetwork(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.resource("gcp-types/servicenetworking-v1:services.connections", "peering", `{network: "`+links+`global/networks/inner", reservedPeeringRanges: [a]}`)
	w.answer(`connections\.list`, 0, `{"connections": [{"network": "projects/12/global/networks/inner", "reservedPeeringRanges": ["a"]}]}`)
	live := w.get(r)
	equal(t, "asked for", w.sandbox.Calls()[0].Query.Get("network"), "projects/my-project/global/networks/inner")
	planned := must(transport.DryRun(t.Context(), false, func(ctx context.Context) error {
		_, _ = w.Stateless.Patch(ctx, r, stateless.MergePatch, []byte(`{"reservedPeeringRanges": ["b"]}`), "")
		_, err := w.Writer.Delete(ctx, r, crud.WriteOptions{})
		return err
	}))
	equal(t, "writes", describeRequests(planned),
		"PATCH -?force=true&updateMask=reservedPeeringRanges {network:projects/12/global/networks/inner,reservedPeeringRanges:[b]}\n"+
			"POST servicenetworking-googleapis-com {consumerNetwork:projects/my-project/global/networks/inner}")
	equal(t, "identity", live.Identity.Project+" "+live.Identity.ID, "my-project inner")
}
