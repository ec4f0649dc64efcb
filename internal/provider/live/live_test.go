package live_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
)

func TestBookkeepingIsNotDeclarable(t *testing.T) {
	got := providertest.Builtin(t, "gcp-types/run-v2:services").Bodies().Declarable(map[string]any{
		"client": "gcloud", "etag": "1", "uri": "https://web", "ingress": "INGRESS_TRAFFIC_ALL",
		"template": map[string]any{"revision": "web-1", "labels": map[string]any{"client.knative.dev/nonce": "x", "team": "a"}},
	})
	want := map[string]any{"ingress": "INGRESS_TRAFFIC_ALL", "template": map[string]any{"labels": map[string]any{"team": "a"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestProtection(t *testing.T) {
	for _, row := range []struct{ provider, collection, overrides, live, want string }{
		{"compute-v1", "instances", "", `{deletionProtection: true}`, "deletionProtection"},
		{"compute-v1", "instances", "", `{deletionProtection: false, labels: {deletionProtection: "true"}}`, ""},
		{"compute-v1", "instances", `{collection: instances, protection: [-deletionProtection]}`, `{deletionProtection: true}`, ""},
		{"compute-beta", "instanceTemplates", "", `{properties: {deletionProtection: true}}`, ""},
		{"metastore-v1", "projects.locations.services.backups", "", `{serviceRevision: {deletionProtection: true}}`, ""},
		{"sqladmin-v1", "instances", "", `{settings: {deletionProtectionEnabled: true}}`, "settings.deletionProtectionEnabled"},
		{"spanner-v1", "databases", "", `{enableDropProtection: true}`, "enableDropProtection"},
		{"firestore-v1", "projects.databases", "", `{deleteProtectionState: DELETE_PROTECTION_ENABLED}`, "deleteProtectionState"},
		{"firestore-v1", "projects.databases", "", `{deleteProtectionState: DELETE_PROTECTION_DISABLED}`, ""},
		{"storage-v1", "objects", `{collection: objects, protection: [temporaryHold]}`, `{temporaryHold: true}`, "temporaryHold"},
	} {
		field, protected := providertest.WithFile(t, row.provider, row.collection, row.overrides).Bodies().Protection(providertest.YAML(t, row.live))
		if field != row.want || protected != (row.want != "") {
			t.Errorf("%s %s: %q, %v; want %q", row.collection, row.live, field, protected, row.want)
		}
	}
}
