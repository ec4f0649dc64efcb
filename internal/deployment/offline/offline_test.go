package offline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/template"
)

func open(t *testing.T, opts Options) *Checker {
	t.Helper()
	checker, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := checker.Close(); err != nil {
			t.Error(err)
		}
	})
	return checker
}

func check(t *testing.T, checker *Checker, config string) Report {
	t.Helper()
	env := template.Env{Project: "shop-prod", Deployment: "shop", Username: "dev"}
	report, err := checker.Check(t.Context(), template.Source{ConfigName: "shop.yaml", Config: config}, env)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wantEach wants one finding for each text, and no other.
func wantEach[T any](t *testing.T, findings []T, texts ...string) {
	t.Helper()
	all := fmt.Sprintf("%+v", findings)
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Errorf("nothing says %q in %s", text, all)
		}
	}
	if len(findings) != len(texts) {
		t.Errorf("got %d findings, want %d: %s", len(findings), len(texts), all)
	}
}

func folderWith(t *testing.T, name, text string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	report := check(t, open(t, Options{}), `resources:
- name: misspelt
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    lables: {}
- {name: unknown, type: "gcp-types/pubsub-v1:projects.topcs"}
- {name: a, type: pubsub.v1.topic, metadata: {dependsOn: [b], deletePolicy: KEEP}}
- {name: b, type: pubsub.v1.topic, properties: {labels: {of: $(ref.a.name), and: $(ref.nobody.name)}}}
- {name: value, type: "gcp-types/secretmanager-v1:projects.secrets.versions", properties: {parent: secrets/s, generate: {length: 1}}}
- name: web
  type: gcp-types/run-v2:services
  properties:
    location: us-central1
    ingress: PUBLIC
    template:
      containers:
      - name: main
- {name: disk, type: compute.v1.disk, properties: {zone: ZONE}}
`)
	wantEach(t, report.Errors, "shop.yaml:5", `did you mean "projects.topics"`, "a -> b -> a", "must be PREVENT", `no resource named "nobody"`, "generate.length", "shop.yaml:18: disk")
	wantEach(t, report.Warnings, "(INGRESS_TRAFFIC_ALL, INGRESS_TRAFFIC_INTERNAL_ONLY,", "shop.yaml:17: properties.template.containers[0].image: is missing")
}

func TestWhatOnlyAProjectCanTellIsNoFault(t *testing.T) {
	providers := folderWith(t, "gadgets.yaml", "descriptorUrl: https://gadgets.example.com/openapi.json\n")
	report := check(t, open(t, Options{Providers: providers}), `resources:
- {name: zone, action: "gcp-types/compute-v1:compute.zones.get", properties: {zone: us-central1-a}}
- name: events
  type: pubsub.v1.topic
  properties: {labels: {a: $(secret.word), b: $(out.network.name), c: $(ref.zone.name), d: $(ref.size.name), e: $(ref.widget.id)}}
- {name: size, type: "gcp-types/compute-v1:machineTypes", properties: {zone: us-central1-a}}
- {name: registered, type: "shop-prod/k8s:/api/v1/namespaces"}
- {name: widgets, type: deploymentmanager.v2beta.typeProvider, properties: {descriptorUrl: "https://widgets.example.com/openapi.json"}}
- {name: widget, type: "shop-prod/widgets:/widgets"}
- {name: gadget, type: "gcp-types/gadgets:/gadgets"}
`)
	wantEach(t, report.Errors)
	wantEach(t, report.Warnings, "must exist already", "shop-prod/k8s", "shop-prod/widgets", "gcp-types/gadgets")
}

func TestRulesAreAppliedBesideOtherFaults(t *testing.T) {
	rules := folderWith(t, "rules.yaml", `rules:
- {name: private, projects: ["*-prod"], match: grant, require: 'grant.member != "allUsers"', message: Nothing is public.}
- {name: labelled, match: "pubsub-v1:projects.topics", require: "has(resource.labels)", message: Label it., enforce: warn}
`)
	report := check(t, open(t, Options{Policy: rules}), `resources:
- {name: broken, type: pubsub.v1.topic, properties: {lables: {}}}
- name: events
  type: pubsub.v1.topic
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/pubsub.publisher, members: [allUsers]}]}}
- name: open
  type: gcp-types/storage-v1:virtual.buckets.iamMemberBinding
  properties: {bucket: assets, role: roles/storage.objectViewer, member: allUsers}
`)
	wantEach(t, report.Errors, "lables", "shop.yaml:5", "shop.yaml:8")
	wantEach(t, report.Warnings, "Label it.")
}

func TestTheCommonSnippetsHaveNothingToReport(t *testing.T) {
	checker := open(t, Options{})
	for _, example := range snippet.Examples() {
		report := check(t, checker, example.Config)
		wantEach(t, report.Errors)
		wantEach(t, report.Warnings)
	}
}
