package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/value"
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
		return func(typ *Type) bool { return len(typ.Routes().Unchangeable([]document.Path{tree.PathOf(field)})) > 0 }
	}
	for _, row := range []struct {
		provider, collection, keys string
		fact                       func(*Type) bool
		stays                      bool
	}{
		{"storage-v1", "buckets", "holdsData: false", func(typ *Type) bool { return typ.Traits().HoldsData() }, false},
		{"storage-v1", "buckets", "immutable: []", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [rpo]", fixed("location"), true},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("customPlacementConfig"), true},
		{"storage-v1", "buckets", "immutable: [-location, location]", fixed("location"), true},
		{"storage-v1", "buckets", "precondition: {}", func(typ *Type) bool { return typ.Binding().HasPrecondition() }, false},
		{"secretmanager-v1", "secrets", "immutable: [-replication]", fixed("replication"), false},
		{"run-v2", "services", "outputOnly: [-uri]", func(typ *Type) bool { return typ.Bodies().IsOutputOnly(tree.PathOf("uri")) }, false},
		{"run-v2", "services", "restate: [-launchStage]", func(typ *Type) bool { return len(typ.Updates().Restated()) > 0 }, false},
		{"run-v2", "services", "readiness: {}", func(typ *Type) bool { return typ.bound.Rules.StateExpr != nil }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *Type) bool { return len(typ.Field().Alternatives("grpc")) > 0 }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *Type) bool { return len(typ.Field().Alternatives("httpGet")) > 0 }, true},
		{"run-v2", "services", `secondKeys: {containers: ""}`, func(typ *Type) bool { return typ.Field().SecondKey("containers") != "" }, false},
		{"run-v1", "services", "options: {inputMappings: []}", func(typ *Type) bool { return len(typ.bound.Rules.Mappings) > 0 }, false},
		{"pubsub-v1", "topics", "settleSeconds: 0", func(typ *Type) bool { return typ.Traits().SettleTime() > 0 }, false},
		{"monitoring-v3", "projects.alertPolicies", "serverId: false", func(typ *Type) bool { return typ.Binding().Naming.Server }, false},
	} {
		if !row.fact(withFile(t, row.provider, row.collection, "")) {
			t.Errorf("%s %s: the fact that %s speaks of is not built in", row.provider, row.collection, row.keys)
		}
		if got := row.fact(withFile(t, row.provider, row.collection, `{collection: "*", `+row.keys+"}")); got != row.stays {
			t.Errorf("%s %s: after %s the fact is %v", row.provider, row.collection, row.keys, got)
		}
	}
}

func TestStepsAndTheKeysThatTheyReplaced(t *testing.T) {
	change := updates.Change{Live: yaml(t, `{name: a, labels: {a: b}}`), Body: yaml(t, `{name: a, sizeGb: "9", labels: {a: c}}`),
		Paths: []document.Path{tree.PathOf("sizeGb"), tree.PathOf("labels.a")}}
	for keys, want := range map[string]string{
		"holdsData: true":                                       "[setLabels resize]",
		"updates: [{fields: [-sizeGb]}]":                        "[update setLabels]",
		"updates: [{fields: [-labels]}]":                        "[update resize]",
		"updates: []":                                           "[update setLabels]",
		`setters: {sizeGb: "", labels: ""}`:                     "[update]",
		"updates: [], setters: {sizeGb: resize}":                "[setLabels resize]",
		`updates: [], setters: {labels: ""}, oneMaskPath: true`: "[update update]",
		"updates: [], methodMappings: [{pathSelector: {fieldName: sizeGb}, behavior: {field: {set: resize}}}]": "[setLabels resize]",
		"refuseUpdates: [{fields: [labels], reason: no more}]":                                                 "no more",
		`updates: [{fields: [labels], calls: '[{method: "shrink"}]'}]`:                                         `name "shrink"`,
		`updates: [{fields: [labels], calls: '{method: "resize"}'}]`:                                           "must be a list",
		`updates: [{fields: [labels], calls: '[{method: "resize", parameters: {disk: "../x"}}]'}]`:             "cannot be the disk",
	} {
		typ := withFile(t, "compute-v1", "disks", "{collection: disks, "+keys+"}")
		calls, err := typ.Updates().Calls(t.Context(), address.Subject{Identity: address.Identity{Project: "p", Location: "z", ID: "a"}}, change)
		var methods []string
		for _, call := range calls {
			request, failure := call(t.Context(), nil, wire.WriteOptions{})
			if err = errors.Join(err, failure); failure == nil {
				methods = append(methods, request.Source.Name)
			}
		}
		if got := fmt.Sprint(methods, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s; want %s", keys, got, want)
		}
	}
}

func TestMistakesInSteps(t *testing.T) {
	for step, want := range map[string]string{
		`{method: resize}`:                      "updates[0].fields: is required",
		`{fields: [a]}`:                         "updates[0]: needs one of",
		`{fields: ["a["], alone: true}`:         "updates[0].fields: invalid field path",
		`{fields: [a], method: m, calls: "[]"}`: "updates[0].calls: cannot go with",
		`{fields: [a], calls: "[range(1e9)]"}`:  "updates[0].calls",
	} {
		problems := rules.CheckDefinition(yaml(t, `{descriptorUrl: x, collectionOverrides: [{collection: a, updates: [`+step+`]}]}`))
		if !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s: %v; want %s", step, problems, want)
		}
	}
}

// A project's provider is stored as JSON, and must still withdraw what it did when it is read back.
func TestEveryKeyTellsEmptyFromAbsent(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[definition.Override]()) {
		var written, read definition.Override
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
		if err := json.Unmarshal(value.Encode(written), &read); err != nil || !reflect.DeepEqual(written, read) {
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
		if got := fmt.Sprint(withFile(t, row.provider, row.collection, row.overrides).Properties().Sensitive()); got != row.want {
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
		field, protected := withFile(t, row.provider, row.collection, row.overrides).Bodies().Protection(yaml(t, row.live))
		if field != row.want || protected != (row.want != "") {
			t.Errorf("%s %s: %q, %v; want %q", row.collection, row.live, field, protected, row.want)
		}
	}
}
