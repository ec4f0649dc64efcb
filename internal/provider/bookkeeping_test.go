package provider

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func builtinType(t *testing.T, api, collection string) *Type {
	t.Helper()
	catalog, err := NewCatalog(Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := catalog.Builtin(t.Context(), api)
	if err != nil {
		t.Fatal(err)
	}
	typ, err := p.Type(t.Context(), collection)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func TestBookkeepingIsNotDeclarable(t *testing.T) {
	got := builtinType(t, "run-v2", "services").Bodies().Declarable(map[string]any{
		"client": "gcloud", "etag": "1", "uri": "https://web", "ingress": "INGRESS_TRAFFIC_ALL",
		"template": map[string]any{"revision": "web-1", "labels": map[string]any{"client.knative.dev/nonce": "x", "team": "a"}},
	})
	want := map[string]any{"ingress": "INGRESS_TRAFFIC_ALL", "template": map[string]any{"labels": map[string]any{"team": "a"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyGooglesOwnGrantsAreBookkeeping(t *testing.T) {
	projects := builtinType(t, "cloudresourcemanager-v1", "projects")
	const agent = "serviceAccount:service-12@serverless-robot-prod.iam.gserviceaccount.com"
	for grant, want := range map[[2]string]bool{
		{"roles/run.serviceAgent", agent}:                  true,
		{"roles/owner", agent}:                             false,
		{"roles/run.serviceAgent", "user:eve@example.com"}: false,
	} {
		if got := projects.Traits().IsBookkeepingGrant(grant[0], grant[1]); got != want {
			t.Errorf("%v: got %t", grant, got)
		}
	}
}
