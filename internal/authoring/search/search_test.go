package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func newIndex(t testing.TB) *Index {
	t.Helper()
	catalog, err := provider.NewCatalog(provider.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return NewIndex(catalog)
}

func typesFor(t testing.TB, x *Index, query string, limit int) (types []string) {
	t.Helper()
	results, err := x.Search(t.Context(), query, limit, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results.Types {
		types = append(types, strings.TrimPrefix(result.Type, "gcp-types/"))
	}
	return types
}

func TestWhatPeopleMeanComesFirst(t *testing.T) {
	x := newIndex(t)
	for query, want := range map[string]string{
		"topic":            "pubsub-v1:projects.topics",
		"bucket":           "storage-v1:buckets",
		"Cloud Run job":    "run-v2:projects.locations.jobs",
		"cloud sql":        "sqladmin-v1:instances",
		"alert":            "monitoring-v3:projects.alertPolicies",
		"load balancer":    "compute-v1:globalForwardingRules",
		"iamMemberBinding": "cloudresourcemanager-v3:virtual.projects.iamMemberBinding",

		"bucket iamMemberBinding": "storage-v1:virtual.buckets.iamMemberBinding",
		"run v1 job":              "run-v1:namespaces.jobs",
		"compute beta instance":   "compute-beta:instances",
		"cloudrun services":       "run-v2:projects.locations.services",
		"function":                "cloudfunctions-v2:projects.locations.functions",
		"cloud run":               "run-v2:projects.locations.services",
		"gke":                     "container-v1:projects.locations.clusters",
		"vm":                      "compute-v1:instances",
		"projects":                "cloudresourcemanager-v3:projects",

		"dataflow job":           "dataflow-v1b3:projects.locations.jobs|dataflow-v1b3:projects.jobs",
		"uptime check":           "monitoring-v3:projects.uptimeCheckConfigs",
		"filestore":              "file-v1:projects.locations.instances",
		"vpn tunnel":             "compute-v1:vpnTunnels",
		"workload identity pool": "iam-v1:projects.locations.workloadIdentityPools",
		"build trigger":          "cloudbuild-v1:projects.triggers|cloudbuild-v1:projects.locations.triggers",
		"bigtable table":         "bigtableadmin-v2:projects.instances.tables",
		"firestore index":        "firestore-v1:projects.databases.collectionGroups.indexes",
		"dashboard":              "monitoring-v1:projects.dashboards",
		"budget":                 "billingbudgets-v1:billingAccounts.budgets",
		"folder":                 "cloudresourcemanager-v3:folders",
		"airflow":                "composer-v1:projects.locations.environments",
		"dns record":             "dns-v1:resourceRecordSets",
		"service account key":    "iam-v1:projects.serviceAccounts.keys",
		"log sink":               "logging-v2:projects.sinks",
		"workflow":               "workflows-v1:projects.locations.workflows",
		"org policy":             "orgpolicy-v2:projects.policies|orgpolicy-v2:organizations.policies",
		"memcached":              "memcache-v1:projects.locations.instances",
		"api gateway":            "apigateway-v1:projects.locations.gateways",
		"snapshot schedule":      "compute-v1:resourcePolicies",
	} {
		if got := typesFor(t, x, query, 3); len(got) == 0 || !slices.Contains(strings.Split(want, "|"), got[0]) {
			t.Errorf("%q finds %v; want %s first", query, got, want)
		}
	}
}

func TestPreviewsAndGrantsComeOnlyWhenAskedFor(t *testing.T) {
	for _, found := range typesFor(t, newIndex(t), "pubsub topic", 100) {
		if isPreview(found) || strings.HasSuffix(found, grantName) {
			t.Errorf("found %s", found)
		}
	}
}

func TestAProviderThatCannotBeReadIsNamed(t *testing.T) {
	results, err := newIndex(t).Search(t.Context(), "topic", 1, []string{"widgets"}, func(context.Context, string) (*provider.Provider, error) {
		return nil, errors.New("no answer")
	})
	if err != nil || len(results.Types) != 1 || results.Total < 2 || !slices.Equal(results.Unreachable, []string{"widgets"}) {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestQueriesThatAreRefused(t *testing.T) {
	for _, query := range []string{"", " -: ", strings.Repeat("a", MaxQuery+1)} {
		_, err := newIndex(t).Search(t.Context(), query, 1, nil, nil)
		testenv.WantError(t, err, "a query needs a word")
	}
}

func BenchmarkFirstSearch(b *testing.B) {
	for b.Loop() {
		typesFor(b, newIndex(b), "Cloud Run job", 20)
	}
}

func BenchmarkSearch(b *testing.B) {
	x := newIndex(b)
	typesFor(b, x, "Cloud Run job", 20)
	for b.Loop() {
		typesFor(b, x, "Cloud Run job", 20)
	}
}
