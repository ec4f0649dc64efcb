package provider_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestOperatorsFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("run-v1.yaml", "collectionOverrides: [{collection: '*.services', holdsData: true}]")
	write("queues.yaml", "descriptorUrl: https://cloudtasks.googleapis.com/$discovery/rest?version=v2")
	c := providertest.Catalog(t, dir)
	if service := providertest.Resolve(t, c, "gcp-types/run-v1:services"); !service.Traits().HoldsData() || service.Describe().Host != "{location}-run.googleapis.com" {
		t.Error("a file named after a built-in provider does not add to it")
	}
	if !slices.Contains(c.Names(), "queues") || !providertest.Resolve(t, c, "gcp-types/queues:queues").Can(binding.IAM) {
		t.Error("the operator's own provider is missing")
	}
	write("broken.yaml", "descriptorUrl: x\noptins: {}")
	_, err := provider.NewCatalog(provider.Options{Dir: dir})
	testenv.WantError(t, err, "broken.yaml:2")
}

func TestARepeatedKeyInAProviderFileIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "run-v2.yaml")
	if err := os.WriteFile(file, []byte("collectionOverrides: []\n\ncollectionOverrides: []\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := provider.NewCatalog(provider.Options{Dir: filepath.Dir(file)})
	testenv.WantError(t, err, file+`:3: the key "collectionOverrides" is already at `+file+":1")
}

func TestAFileWithdrawsFacts(t *testing.T) {
	fixed := func(field string) func(*provider.Type) bool {
		return func(typ *provider.Type) bool {
			return len(typ.Routes().Unchangeable([]document.Path{tree.PathOf(field)})) > 0
		}
	}
	for _, row := range []struct {
		provider, collection, keys string
		fact                       func(*provider.Type) bool
		stays                      bool
	}{
		{"storage-v1", "buckets", "holdsData: false", func(typ *provider.Type) bool { return typ.Traits().HoldsData() }, false},
		{"storage-v1", "buckets", "immutable: []", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [rpo]", fixed("location"), true},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("location"), false},
		{"storage-v1", "buckets", "immutable: [-location]", fixed("customPlacementConfig"), true},
		{"storage-v1", "buckets", "immutable: [-location, location]", fixed("location"), true},
		{"storage-v1", "buckets", "precondition: {}", func(typ *provider.Type) bool { return typ.Binding().HasPrecondition() }, false},
		{"secretmanager-v1", "secrets", "immutable: [-replication]", fixed("replication"), false},
		{"run-v2", "services", "outputOnly: [-uri]", func(typ *provider.Type) bool { return typ.Bodies().IsOutputOnly(tree.PathOf("uri")) }, false},
		{"run-v2", "services", "restate: [-launchStage]", func(typ *provider.Type) bool { return len(typ.Updates().Restated()) > 0 }, false},
		{"run-v2", "services", "readiness: {}", func(typ *provider.Type) bool { return typ.Binding().Rules.StateExpr != nil }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *provider.Type) bool { return len(typ.Field().Alternatives("grpc")) > 0 }, false},
		{"run-v2", "services", "alternatives: [[-grpc]]", func(typ *provider.Type) bool { return len(typ.Field().Alternatives("httpGet")) > 0 }, true},
		{"run-v2", "services", `secondKeys: {containers: ""}`, func(typ *provider.Type) bool { return typ.Field().SecondKey("containers") != "" }, false},
		{"run-v1", "services", "options: {inputMappings: []}", func(typ *provider.Type) bool { return len(typ.Binding().Rules.Mappings) > 0 }, false},
		{"pubsub-v1", "topics", "settleSeconds: 0", func(typ *provider.Type) bool { return typ.Traits().SettleTime() > 0 }, false},
		{"monitoring-v3", "projects.alertPolicies", "serverId: false", func(typ *provider.Type) bool { return typ.Binding().Naming.Server }, false},
	} {
		if !row.fact(providertest.WithFile(t, row.provider, row.collection, "")) {
			t.Errorf("%s %s: the fact that %s speaks of is not built in", row.provider, row.collection, row.keys)
		}
		if got := row.fact(providertest.WithFile(t, row.provider, row.collection, `{collection: "*", `+row.keys+"}")); got != row.stays {
			t.Errorf("%s %s: after %s the fact is %v", row.provider, row.collection, row.keys, got)
		}
	}
}

func TestCallersMistakesAreReportedAtOnce(t *testing.T) {
	def, err := definition.Parse(providertest.YAML(t, `{descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2",
		options: {inputMappings: [{fieldName: a, location: QUERY, value: "[range(1e9)]"}]},
		collectionOverrides: [{collection: a, methodMap: {crate: x}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	_, err = providertest.Catalog(t, "").Compile(t.Context(), "p", def)
	testenv.WantError(t, err, "options.inputMappings[0]")
	testenv.WantError(t, err, "collectionOverrides[0].methodMap")
	_, err = definition.Parse(providertest.YAML(t, `{descriptorURL: x}`))
	testenv.WantError(t, err, `did you mean "descriptorUrl"`)
}

func TestSecretsAreRedacted(t *testing.T) {
	def, _ := definition.Parse(providertest.YAML(t, `{descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2",
		credential: {basicAuth: {user: u, password: hunter2}},
		options: {inputMappings: [{fieldName: X-Api-Key, location: HEADER, value: '"hunter2"'}, {fieldName: key, location: QUERY, value: '"hunter2"'}]}}`))
	p, err := providertest.Catalog(t, "").Compile(t.Context(), "p", def)
	if err != nil {
		t.Fatal(err)
	}
	typ, _ := p.Type(t.Context(), "services")
	request, _ := typ.Requests().Get(t.Context(), address.Subject{Identity: address.Identity{Project: "p", Location: "l", ID: "web"}})
	url, headers := request.Redacted()
	if shown, _ := json.Marshal([]any{def.Redacted(), typ.Describe(), url, headers}); strings.Contains(string(shown), "hunter2") {
		t.Error("a secret is shown")
	}
	if request.Header.Get("X-Api-Key") != "hunter2" || def.Credential.BasicAuth.Password != "hunter2" {
		t.Error("redaction changed what is sent")
	}
}
