package editor

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

const service = `resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
`

const site = `resources:
- name: site
  type: site.jinja
  properties:
`

var shop = &template.Source{
	Config: `resources:
- {type: "gcp-types/run-v2:projects.locations.services"}
- {type: site.jinja}
- {type: iam.v1.serviceAccount}
- {action: "gcp-types/compute-v1:compute.networks.addPeering"}
`,
	Imports: []template.Import{{Name: "site.jinja"}, {Name: "site.jinja.schema", Content: `
required: [domain, size]
additionalProperties: false
properties:
  domain: {type: string, description: Where the site is served.}
  size: {type: string, enum: [small, large], default: small}
  menu: {$ref: "#/definitions/menu"}
definitions:
  menu:
    type: object
    properties:
      width: {type: integer}
      submenu: {$ref: "#/definitions/menu"}
`}},
}

func build(t *testing.T, source *template.Source) *Schema {
	t.Helper()
	catalog, err := provider.NewCatalog(provider.Options{})
	if err != nil {
		t.Fatal(err)
	}
	schema, warnings, err := Build(source, func(name string) (*provider.Description, error) {
		typ, err := catalog.Resolve(t.Context(), name)
		if err != nil {
			return nil, err
		}
		described := typ.Describe()
		if field := described.Schema.Properties["template"]; field != nil {
			field.Description = "What each revision is made from." // as a fetch would give it
		}
		return &described, nil
	})
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	return schema
}

func TestAnEditorCompletesAndExplains(t *testing.T) {
	server := startLanguageServer(t, build(t, shop))
	for _, c := range []struct{ method, config, want, unwanted string }{
		{"completion", "resources:\n- name: x\n  type: |", `"label":"gcp-types/pubsub-v1:projects.topics"`, ""},
		{"completion", service + "    location: us-central1\n    |", `"label":"template"`, `"label":"latestReadyRevision"`},
		{"completion", service + "    template:\n      containers:\n      - name: main\n        im|", `"label":"image"`, ""},
		{"completion", service + "    ingress: |", `"label":"INGRESS_TRAFFIC_ALL"`, "UNSPECIFIED"},
		{"completion", service + "  metadata:\n    deletePolicy: |", `"label":"PREVENT"`, ""},
		{"completion", site + "    size: |", `"label":"large"`, ""},
		{"hover", service + "    temp|late: {}", "What each revision is made from", ""},
		{"hover", site + "    dom|ain: example.com", "Where the site is served", ""},
	} {
		got := server.ask(c.method, c.config)
		if !strings.Contains(got, c.want) || c.unwanted != "" && strings.Contains(got, c.unwanted) {
			t.Errorf("%s in\n%s\ngives %.2000s\nwant %s, and not %q", c.method, c.config, got, c.want, c.unwanted)
		}
	}
}

func TestAnEditorUnderlinesOnlyMistakes(t *testing.T) {
	server := startLanguageServer(t, build(t, shop))
	wanted := map[string]string{}
	for config, want := range map[string]string{
		service + "    templte: {}":                                        "5: Property templte is not allowed",
		service + "    template: {containers: [{imge: web}]}":              "5: Property imge is not allowed",
		service + "    ingress: PUBLIC":                                    "INGRESS_TRAFFIC_ALL",
		service + "    template: {scaling: {maxInstanceCount: many}}":      "5: Expected integer, or a reference",
		service + "    labels: [a]":                                        "5: Incorrect type",
		site + "    size: small":                                           `Missing property "domain"`,
		site + "    domain: a\n    menu: {submenu: {width: wide}}":         "6: Expected integer, or a reference",
		site + "    domain: a\n    size: $(ref.a.b)\n    menu: $(out.a.b)": "",
		service + `    ingress: $(ref.other.ingress)
    labels: $(ref.other.labels)
    iapEnabled: $(out.shared.iap)
    description: 12
    template:
      scaling: {maxInstanceCount: $(ref.other.count), minInstanceCount: "1"}
      containers: [$(ref.other.container), {image: web, args: $(ref.other.args)}]
  accessControl: {gcpIamPolicy: {bindings: [{role: r, members: $(ref.a.b)}]}}
- {name: wrapped, type: iam.v1.serviceAccount, properties: {accountId: a, serviceAccount: {displayName: A}}}
- {name: peering, action: "gcp-types/compute-v1:compute.networks.addPeering", properties: {network: a, peerNetwork: b}}
- {name: other, type: "my-project/widgets:/widgets", properties: {anything: 1}}`: "",
	} {
		wanted[server.open(config)] = want
	}
	for uri, want := range wanted {
		got := server.diagnosticsOf(uri)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEditorAcceptsTheCommonSnippets(t *testing.T) {
	server := startLanguageServer(t, build(t, nil))
	types := map[string]string{}
	for _, example := range snippet.Examples() {
		types[server.open(example.Config)] = example.Type
	}
	wrong := server.open(service + "    templte: {}")
	for uri, typ := range types {
		if got := server.diagnosticsOf(uri); len(got) > 0 {
			t.Errorf("%s: %q", typ, got)
		}
	}
	if len(server.diagnosticsOf(wrong)) == 0 {
		t.Error("the schema is not in force")
	}
}
