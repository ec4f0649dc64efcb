package builtin_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestWhatCannotBeUpdated(t *testing.T) {
	c := providertest.Catalog(t, "")
	for _, row := range []struct{ typ, fixed, changeable string }{
		{"vpcaccess-v1:connectors", "network ipCidrRange subnet.name", "machineType maxInstances"},
		{"redis-v1:instances", "tier authorizedNetwork connectMode", "memorySizeGb authEnabled"},
		{"eventarc-v1:triggers", "transport.pubsub.topic channel", "destination.cloudRun.service"},
		{"file-v1:instances", "tier networks[0].network", "fileShares[0].capacityGb"},
		{"artifactregistry-v1:repositories", "remoteRepositoryConfig.dockerRepository.publicRepository",
			"remoteRepositoryConfig.upstreamCredentials.usernamePasswordCredentials.username"},
		{"bigquery-v2:tables", "timePartitioning.field materializedView.query", "timePartitioning.expirationMs view.query"},
		{"logging-v2:projects.metrics", "metricDescriptor.valueType", "filter metricDescriptor.labels[0].description"},
		{"sqladmin-v1:instances", "settings.collation", "settings.tier"},
		{"compute-v1:firewalls", "params.resourceManagerTags", "priority"},
		{"compute-v1:forwardingRules", "allPorts loadBalancingScheme", "allowGlobalAccess"},
		{"compute-v1:globalForwardingRules", "ipVersion", "loadBalancingScheme"},
		{"compute-v1:regionBackendServices", "network loadBalancingScheme", "timeoutSec"},
	} {
		var paths []document.Path
		for field := range strings.FieldsSeq(row.fixed + " " + row.changeable) {
			paths = append(paths, tree.PathOf(field))
		}
		var fixed []string
		for _, path := range providertest.Resolve(t, c, "gcp-types/"+row.typ).Routes().Unchangeable(paths) {
			fixed = append(fixed, path.String())
		}
		if got := strings.Join(fixed, " "); got != row.fixed {
			t.Errorf("%s cannot change %q; want %q", row.typ, got, row.fixed)
		}
	}
}

func TestWhatHoldsDataAndWhatIsKeptWhileUsed(t *testing.T) {
	c := providertest.Catalog(t, "")
	for _, row := range []struct {
		types                    string
		holdsData, keptWhileUsed bool
	}{
		{"compute-v1:instances compute-v1:regionSnapshots container-v1:clusters container-v1:projects.zones.clusters " +
			"pubsub-v1:projects.subscriptions cloudtasks-v2:queues backupdr-v1:backupVaults composer-v1:environments " +
			"oracledatabase-v1:cloudVmClusters privateca-v1:certificateAuthorities notebooks-v2:instances", true, false},
		{"compute-v1:disks compute-v1:storagePools logging-v2:projects.metrics", true, true},
		{"compute-v1:instanceTemplates compute-v1:regionSslCertificates compute-v1:httpHealthChecks compute-v1:urlMaps " +
			"compute-v1:regionTargetHttpsProxies compute-v1:subnetworks certificatemanager-v1:certificates", false, true},
		{"compute-v1:firewalls compute-v1:forwardingRules run-v2:services pubsub-v1:projects.topics", false, false},
	} {
		for name := range strings.FieldsSeq(row.types) {
			typ := providertest.Resolve(t, c, "gcp-types/"+name)
			if typ.Traits().HoldsData() != row.holdsData || typ.Traits().KeptWhileUsed() != row.keptWhileUsed {
				t.Errorf("%s: holdsData is %v and keptWhileUsed is %v", name, typ.Traits().HoldsData(), typ.Traits().KeptWhileUsed())
			}
		}
	}
}

func TestWhatCannotChangeOrGo(t *testing.T) {
	c := providertest.Catalog(t, "")
	for name, fixed := range map[string]map[string]bool{
		"compute.v1.instance":             {"networkInterfaces[0].network": true, "metadata.items[0].value": false},
		"storage.v1.bucket":               {"location": true, "storageClass": false},
		"compute.v1.address":              {"description": true, "labels.a": false},
		"gcp-types/run-v1:domainmappings": {"spec.routeName": true},
		"bigtableadmin.v2.instance":       {"clusters.a.serveNodes": false, "clusters.a.location": true, "displayName": false},
	} {
		for path, want := range fixed {
			if got := len(providertest.Resolve(t, c, name).Routes().Unchangeable([]document.Path{tree.PathOf(path)})) > 0; got != want {
				t.Errorf("%s %s: unchangeable = %v", name, path, got)
			}
		}
	}
	key := providertest.Resolve(t, c, "gcp-types/cloudkms-v1:cryptoKeys")
	_, err := key.Requests().Delete(t.Context(), address.Subject{}, "", wire.WriteOptions{})
	if testenv.WantError(t, err, "methodMap.delete"); !key.Traits().HoldsData() {
		t.Error("a key holds no data")
	}
}

func TestRequestsOfIrregularTypes(t *testing.T) {
	c := providertest.Catalog(t, "")
	for _, row := range []struct{ typ, properties, create, delete string }{
		{"compute.beta.xpnHost", `{}`,
			"POST compute/beta/projects/p/enableXpnHost ", "POST compute/beta/projects/p/disableXpnHost "},
		{"compute.beta.xpnResource", `{project: host, xpnResource: {id: guest, type: PROJECT}}`,
			`POST compute/beta/projects/host/enableXpnResource {"xpnResource":{"id":"guest","type":"PROJECT"}}`,
			`POST compute/beta/projects/host/disableXpnResource {"xpnResource":{"id":"guest","type":"PROJECT"}}`},
		{"deploymentmanager.v2.virtual.projectBillingInfo", `{name: projects/other, billingAccountName: billingAccounts/1}`,
			`PUT v1/projects/other/billingInfo {"billingAccountName":"billingAccounts/1"}`, ""},
		{"gcp-types/spanner-v1:databases", `{parent: projects/p/instances/i, databaseId: orders}`,
			"POST v1/projects/p/instances/i/databases {\"createStatement\":\"CREATE DATABASE `orders`\"}", "DELETE v1/projects/p/instances/i/databases/orders "},
		{"bigtableadmin.v2.instance", `{instanceId: i, instance: {displayName: I}, clusters: {c: {serveNodes: 1}}}`,
			`POST v2/projects/p/instances {"clusters":{"c":{"serveNodes":1}},"instance":{"displayName":"I"},"instanceId":"i"}`, "DELETE v2/projects/p/instances/i "},
		{"sqladmin.v1beta4.user", `{instance: db, host: "%", name: ann}`,
			`POST sql/v1beta4/projects/p/instances/db/users {"host":"%","instance":"db","name":"ann","project":"p"}`,
			"DELETE sql/v1beta4/projects/p/instances/db/users?host=%25&name=ann "},
		{"runtimeconfig.v1beta1.variable", `{parent: projects/p/configs/c, variable: a/b, text: x}`,
			`POST v1beta1/projects/p/configs/c/variables {"name":"projects/p/configs/c/variables/a/b","text":"x"}`, "DELETE v1beta1/projects/p/configs/c/variables/a/b "},
		{"compute.v1.address", `{region: "https://www.googleapis.com/compute/v1/projects/p/regions/r1", address: 10.0.0.1}`,
			`POST compute/v1/projects/p/regions/r1/addresses {"address":"10.0.0.1","name":"thing"}`, "DELETE compute/v1/projects/p/regions/r1/addresses/thing "},
		{"bigquery.v2.table", `{datasetId: d, tableReference: {tableId: t}}`,
			`POST bigquery/v2/projects/p/datasets/d/tables {"tableReference":{"datasetId":"d","projectId":"p","tableId":"t"}}`,
			"DELETE bigquery/v2/projects/p/datasets/d/tables/t "},
		{"gcp-types/compute-v1:compute.instanceGroups.addInstances", `{zone: z1, instanceGroup: g, instances: [{instance: a}]}`,
			`POST compute/v1/projects/p/zones/z1/instanceGroups/g/addInstances {"instances":[{"instance":"a"}]}`, ""},
		{"gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.getIamPolicy", `{resource: other}`, `POST v1/projects/other:getIamPolicy {}`, ""},
		{"gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.delete", `{}`, "", ""},
		{"gcp-types/compute-v1:compute.subnetworks.getIamPolicy", `{region: r1, resource: s}`, "GET compute/v1/projects/p/regions/r1/subnetworks/s/getIamPolicy ", ""},
		{"gcp-types/pubsub-v1:pubsub.projects.topics.getIamPolicy", `{resource: events}`, "GET v1/projects/p/topics/events:getIamPolicy ", ""},
		{"gcp-types/sqladmin-v1beta4:sql.users.delete", `{instance: db, name: root, host: "%"}`,
			"DELETE sql/v1beta4/projects/p/instances/db/users?host=%25&name=root ", ""},
		{"gcp-types/sqladmin-v1beta4:sql.users.update", `{project: other, instance: db, name: root, host: "%"}`,
			`PUT sql/v1beta4/projects/other/instances/db/users?host=%25&name=root {"host":"%","instance":"db","name":"root","project":"other"}`, ""},
		{"gcp-types/storage-v1:storage.defaultObjectAccessControls.update", `{bucket: files, entity: allUsers, role: READER}`,
			`PUT storage/v1/b/files/defaultObjectAcl/allUsers {"bucket":"files","entity":"allUsers","role":"READER"}`, ""},
		{"gcp-types/logging-v2:logging.projects.locations.buckets.createAsync", `{parent: projects/p/locations/global, bucketId: audit}`,
			"POST v2/projects/p/locations/global/buckets:createAsync?bucketId=audit {}", ""},
		{"gcp-types/container-v1:container.projects.locations.clusters.delete", `{zone: z1, clusterId: c}`, "DELETE v1/projects/p/locations/z1/clusters/c ", ""},
		{"compute.v1.disk", `{zone: z1, sizeGb: 10.0, description: 1.0}`,
			`POST compute/v1/projects/p/zones/z1/disks {"description":"1.0","name":"thing","sizeGb":"10"}`, "DELETE compute/v1/projects/p/zones/z1/disks/thing "},
		{"gcp-types/cloudbuild-v1:cloudbuild.projects.builds.create", `{timeout: 9s}`, `POST v1/projects/p/builds {"timeout":"9s"}`, ""},
		{"gcp-types/runtimeconfig-v1beta1:runtimeconfig.projects.configs.variables.watch", `{name: projects/p/configs/c/variables/a/b}`,
			`POST v1beta1/projects/p/configs/c/variables/a/b:watch {}`, ""},
	} {
		typ, s := providertest.Resolve(t, c, row.typ), address.Subject{Project: "p", Deployment: "dep", Name: "thing", Properties: providertest.YAML(t, row.properties)}
		problems, _ := typ.Checker().Validate(t.Context(), s.Properties)
		identity, err := typ.Locator().Locate(t.Context(), s, address.ForCreate)
		if s.Identity = identity; err != nil || problems != nil {
			t.Errorf("%s: %v %v", row.typ, err, problems)
		}
		check := func(want string) func(*wire.Request, error) {
			return func(request *wire.Request, err error) {
				got := ""
				if err == nil {
					got = request.Method + " " + strings.SplitN(request.URL, "/", 4)[3] + " " + string(request.Body)
				}
				if got != want {
					t.Errorf("%s:\n got %s (%v)\nwant %s", row.typ, got, err, want)
				}
			}
		}
		check(row.create)(typ.Properties().CreateRequest(t.Context(), s, wire.WriteOptions{}))
		if typ.Kind() != binding.Action {
			check(row.delete)(typ.Requests().Delete(t.Context(), s, "", wire.WriteOptions{}))
		}
	}
}
