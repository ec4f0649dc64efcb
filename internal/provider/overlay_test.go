package provider

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

// withFile resolves a type with an operator's file, which has these overrides, laid over its provider.
func withFile(t *testing.T, provider, collection, overrides string) *Type {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, provider+".yaml"), []byte("collectionOverrides: ["+overrides+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	return resolve(t, newCatalog(t, dir), "gcp-types/"+provider+":"+collection)
}

func TestAFileWithdrawsFacts(t *testing.T) {
	fixed := func(field string) func(*Type) bool {
		return func(typ *Type) bool { return len(typ.Unchangeable([]document.Path{pathOf(field)})) > 0 }
	}
	for _, row := range []struct {
		provider, collection, keys string
		fact                       func(*Type) bool
		stays                      bool
	}{
		{"storage-v1", "buckets", "holdsData: false", (*Type).HoldsData, false},
		{"storage-v1", "buckets", "immutable: []", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [rpo]", fixed("location"), true},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("customPlacementConfig"), true},
		{"storage-v1", "buckets", "immutable: [-location, location]", fixed("location"), true},
		{"storage-v1", "buckets", "precondition: {}", (*Type).HasPrecondition, false},
		{"secretmanager-v1", "secrets", "immutable: [-replication]", fixed("replication"), false},
		{"run-v2", "services", "outputOnly: [-uri]", func(typ *Type) bool { return typ.IsOutputOnly(pathOf("uri")) }, false},
		{"run-v2", "services", "restate: [-launchStage]", func(typ *Type) bool { return len(typ.Restated()) > 0 }, false},
		{"run-v2", "services", "readiness: {}", func(typ *Type) bool { return typ.rules.state != nil }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *Type) bool { return len(typ.field.Alternatives("grpc")) > 0 }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *Type) bool { return len(typ.field.Alternatives("httpGet")) > 0 }, true},
		{"run-v2", "services", `secondKeys: {containers: ""}`, func(typ *Type) bool { return typ.field.SecondKey("containers") != "" }, false},
		{"run-v1", "services", "options: {inputMappings: []}", func(typ *Type) bool { return len(typ.rules.mappings) > 0 }, false},
		{"pubsub-v1", "topics", "settleSeconds: 0", func(typ *Type) bool { return typ.SettleTime() > 0 }, false},
		{"monitoring-v3", "projects.alertPolicies", "serverId: false", (*Type).ServerNames, false},
	} {
		if !row.fact(withFile(t, row.provider, row.collection, "")) {
			t.Errorf("%s %s: the fact that %s speaks of is not built in", row.provider, row.collection, row.keys)
		}
		if got := row.fact(withFile(t, row.provider, row.collection, `{collection: "*", `+row.keys+"}")); got != row.stays {
			t.Errorf("%s %s: after %s the fact is %v", row.provider, row.collection, row.keys, got)
		}
	}
}

// A project's provider is stored as JSON, and must still withdraw what it did when it is read back.
func TestEveryKeyTellsEmptyFromAbsent(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Override]()) {
		var written, read Override
		switch key := reflect.ValueOf(&written).Elem().FieldByIndex(field.Index); key.Kind() {
		case reflect.Pointer:
			key.Set(reflect.New(field.Type.Elem()))
		case reflect.Slice:
			key.Set(reflect.MakeSlice(field.Type, 0, 0))
		case reflect.Map:
			key.Set(reflect.MakeMap(field.Type))
		default:
			if field.Name != "Collection" && field.Name != "Base" && !field.Anonymous {
				t.Errorf("%s cannot be withdrawn", field.Name)
			}
		}
		if err := json.Unmarshal(encode(written), &read); err != nil || !reflect.DeepEqual(written, read) {
			t.Errorf("an empty %s is lost in JSON: %v", field.Name, err)
		}
	}
}

func TestSensitivePaths(t *testing.T) {
	const secrets = `{collection: "*.secrets|*.versions", sensitive: []}, {collection: "*.secrets|*.versions", sensitive: [payload.data]}`
	for _, row := range []struct{ provider, collection, overrides, want string }{
		{"secretmanager-v1", "secretmanager.projects.secrets.addVersion", secrets, "[payload.data]"},
		{"secretmanager-v1", "secretmanager.projects.secrets.versions.access", secrets, "[payload.data]"},
		{"container-v1", "clusters", `{collection: "*", sensitive: []}, {collection: "*", sensitive: [masterAuth.*]}`, "[masterAuth[*] cluster.masterAuth[*]]"},
		{"pubsub-v1", "topics", `{collection: "*", sensitive: []}`, "[]"},
	} {
		if got := fmt.Sprint(withFile(t, row.provider, row.collection, row.overrides).Sensitive()); got != row.want {
			t.Errorf("%s: %s; want %s", row.collection, got, row.want)
		}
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
		field, protected := withFile(t, row.provider, row.collection, row.overrides).Protection(yaml(t, row.live))
		if field != row.want || protected != (row.want != "") {
			t.Errorf("%s %s: %q, %v; want %q", row.collection, row.live, field, protected, row.want)
		}
	}
}
