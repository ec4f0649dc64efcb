package provider

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func TestWhatCannotBeUpdated(t *testing.T) {
	c := newCatalog(t, "")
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
		for _, path := range resolve(t, c, "gcp-types/"+row.typ).Routes().Unchangeable(paths) {
			fixed = append(fixed, path.String())
		}
		if got := strings.Join(fixed, " "); got != row.fixed {
			t.Errorf("%s cannot change %q; want %q", row.typ, got, row.fixed)
		}
	}
}

func TestWhatHoldsDataAndWhatIsKeptWhileUsed(t *testing.T) {
	c := newCatalog(t, "")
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
			typ := resolve(t, c, "gcp-types/"+name)
			if typ.Traits().HoldsData() != row.holdsData || typ.Traits().KeptWhileUsed() != row.keptWhileUsed {
				t.Errorf("%s: holdsData is %v and keptWhileUsed is %v", name, typ.Traits().HoldsData(), typ.Traits().KeptWhileUsed())
			}
		}
	}
}

// A misspelt path would hide nothing, and nobody would be told.
func TestSensitivePathsExist(t *testing.T) {
	c := newCatalog(t, "")
	files, _ := filepath.Glob("builtin/*.yaml")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		if strings.HasSuffix(name, ".names") {
			continue
		}
		for _, o := range builtin.File(name).CollectionOverrides {
			if len(o.Sensitive) == 0 {
				continue
			}
			var bodies []*discovery.Field
			for _, typ := range typesMatching(t, c, name, o) {
				for _, method := range typ.bound.Collection.Methods {
					bodies = append(bodies, typ.edition.RequestSchema(method), typ.edition.ResponseSchema(method))
				}
			}
			for _, path := range o.Sensitive {
				if !slices.ContainsFunc(bodies, func(body *discovery.Field) bool { return leadsToField(body, tree.PathOf(path)) }) {
					t.Errorf("%s: no method of %s takes or gives %s", name, o.Collection, path)
				}
			}
		}
	}
}

func leadsToField(schema *discovery.Field, path document.Path) bool {
	switch {
	case schema == nil || len(path) == 0:
		return schema != nil
	case path[0].Kind == document.Field:
		return leadsToField(schema.Child(path[0].Key), path[1:])
	}
	return leadsToField(schema.Items(), path[1:]) ||
		slices.ContainsFunc(schema.Names(), func(name string) bool { return leadsToField(schema.Child(name), path[1:]) })
}
