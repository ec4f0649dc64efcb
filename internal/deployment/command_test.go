package deployment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

func TestParse(t *testing.T) {
	type standing struct {
		store.Deployment
		data state.DeploymentData
	}
	ready := standing{store.Deployment{Manifest: "applied"}, state.DeploymentData{Attempted: "applied"}}
	previewed := standing{store.Deployment{Manifest: "applied", PendingManifest: "next"}, state.DeploymentData{Preview: &model.Preview{Plan: "shown"}}}
	failed := standing{store.Deployment{Manifest: "applied", PendingManifest: "next"}, state.DeploymentData{Attempted: "next"}}
	fixDrift := model.Policy{FixDrift: true}
	for name, c := range map[string]struct {
		standing
		request           model.Request
		verb              verb
		manifest, refusal string
	}{
		"a config":                     {ready, model.Request{Source: &template.Source{}}, applyConfig, "", ""},
		"a config outranks a preview":  {previewed, model.Request{Source: &template.Source{}, Policy: fixDrift}, applyConfig, "", ""},
		"a manifest":                   {failed, model.Request{Manifest: "old"}, rollBack, "old", ""},
		"a saved plan":                 {previewed, model.Request{Plan: "other"}, applyPlan, "", ""},
		"the preview's own plan":       {previewed, model.Request{Plan: "shown"}, applyPreview, "next", ""},
		"nothing":                      {ready, model.Request{}, setMetadata, "", ""},
		"nothing, after a failure":     {failed, model.Request{}, setMetadata, "", ""},
		"nothing, with a preview":      {previewed, model.Request{}, applyPreview, "next", ""},
		"metadata, with a preview":     {previewed, model.Request{MetadataOnly: true}, setMetadata, "", ""},
		"metadata and a preview":       {ready, model.Request{MetadataOnly: true, Preview: true}, "", "", "goes with neither"},
		"metadata and drift":           {ready, model.Request{MetadataOnly: true, Policy: fixDrift}, "", "", "goes with neither"},
		"a preview of what is applied": {ready, model.Request{Preview: true}, applyAgain, "applied", ""},
		"a preview, again":             {previewed, model.Request{Preview: true}, applyAgain, "next", ""},
		"a preview, after a failure":   {failed, model.Request{Preview: true}, applyAgain, "applied", ""},
		"drift":                        {ready, model.Request{Policy: fixDrift}, applyAgain, "applied", ""},
		"drift, with a preview":        {previewed, model.Request{Policy: fixDrift}, "", "", "pending preview"},
		"drift, after a failure":       {failed, model.Request{Policy: fixDrift}, "", "", "did not finish"},
		"drift, with no manifest":      {standing{}, model.Request{Policy: fixDrift}, "", "", "send its config"},
	} {
		got, err := parse(c.request, &c.Deployment, c.data)
		if c.refusal != "" && !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want a refusal with %q", name, err, c.refusal)
		}
		if c.refusal == "" && (err != nil || got.verb != c.verb || got.manifest != c.manifest || got.preview != c.request.Preview) {
			t.Errorf("%s: got %+v and %v, want to %s %s", name, got, err, c.verb, c.manifest)
		}
	}
}

func TestApplyingAPreviewTakesOnlyWhatDiffersFromTheDefaults(t *testing.T) {
	shown := model.Policy{Create: model.AcquireOnly, Delete: model.DeleteResources}
	data := state.DeploymentData{Description: "old", Preview: &model.Preview{Description: "shown", Policy: shown}}
	for name, c := range map[string]struct {
		request     model.Request
		description string
		policy      model.Policy
		amended     bool
	}{
		"what gcloud always sends": {model.Request{Description: new("old"), Policy: model.Policy{Create: model.CreateOrAcquire, Delete: model.DeleteResources}}, "shown", shown, false},
		"another description":      {model.Request{Description: new("new")}, "new", shown, true},
		"no deletions":             {model.Request{Policy: model.Policy{Delete: model.AbandonResources}}, "shown", model.Policy{Create: model.AcquireOnly, Delete: model.AbandonResources}, true},
	} {
		got, err := parse(c.request, &store.Deployment{}, data)
		if err != nil || got.description != c.description || got.policy.Create != c.policy.Create || got.policy.Delete != c.policy.Delete || got.amended != c.amended {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
