package binding_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
)

func TestHowANewResourceGetsItsID(t *testing.T) {
	for typ, want := range map[string]binding.Naming{
		"run-v2:services":                      {Parameter: "serviceId", FullName: true},
		"run-v1:services":                      {Field: "metadata.name"},
		"compute-v1:disks":                     {Field: "name"},
		"bigquery-v2:datasets":                 {Field: "datasetReference.datasetId"},
		"cloudscheduler-v1:jobs":               {Field: "name", FullName: true},
		"monitoring-v3:projects.alertPolicies": {Server: true, FullName: true},
	} {
		got := providertest.Builtin(t, "gcp-types/"+typ).Binding().Naming
		got.Fields = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", typ, diff)
		}
	}
}

// The create takes `parent`, the update `name` and IAM `resource`, and IAM is in another path family.
func TestOneIdentityFillsEveryMethod(t *testing.T) {
	verbs := providertest.Builtin(t, "gcp-types/run-v1:namespaces.services").Binding().Verbs
	for verb, want := range map[binding.Verb]map[string]string{
		binding.Create:    {"parent": "namespaces/{project}"},
		binding.Update:    {"name": "namespaces/{project}/services/{id}"},
		binding.SetPolicy: {"resource": "projects/{project}/locations/{location}/services/{id}"},
	} {
		if diff := cmp.Diff(want, verbs[verb].Paths); diff != "" {
			t.Errorf("%s: %s", verb, diff)
		}
	}
}

func TestAMethodMapTakesAVerbAway(t *testing.T) {
	_, err := providertest.WithFile(t, "run-v2", "services", `{collection: "*", methodMap: {delete: none}}`).Binding().Method(binding.Delete)
	if unsupported, ok := errors.AsType[*binding.UnsupportedError](err); !ok || unsupported.Verb != binding.Delete {
		t.Errorf("got %v", err)
	}
}

func TestARequestsOwnFieldsStayBesideTheResource(t *testing.T) {
	create := providertest.Builtin(t, "iam.v1.serviceAccount").Binding().Verbs[binding.Create]
	flat := providertest.YAML(t, `{accountId: a, displayName: A}`)
	wrapped := providertest.YAML(t, `{accountId: a, serviceAccount: {displayName: A}}`)
	if got := create.Wrap(flat); !cmp.Equal(got, wrapped) {
		t.Errorf("wrapped, it is %v", got)
	}
	if got := create.Unwrap(wrapped); !cmp.Equal(got, flat) {
		t.Errorf("unwrapped, it is %v", got)
	}
}
