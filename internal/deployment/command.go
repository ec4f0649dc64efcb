package deployment

import (
	"cmp"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// verb is what a request asks of a deployment.
type verb string

const (
	setMetadata  verb = "set the description and labels"
	applyConfig  verb = "apply a new config"
	rollBack     verb = "apply a copy of an earlier manifest"
	applyAgain   verb = "apply a manifest that the deployment has"
	applyPreview verb = "apply the pending preview"
)

// command is a request once it has been read in the light of its deployment.
type command struct {
	verb verb
	// preview is set to plan what the verb says, and no more.
	preview bool
	// source is for applyConfig. Manifest is for the verbs after it.
	source   *template.Source
	manifest string

	policy      model.Policy
	description string
	labels      []model.Label
}

// parse is the one place that decides what a request means.
func parse(r model.Request, d *store.Deployment, data state.DeploymentData) (command, error) {
	c := command{
		preview: r.Preview, policy: r.Policy,
		description: *cmp.Or(r.Description, &data.Description), labels: *cmp.Or(r.Labels, &data.Labels),
	}
	switch {
	case r.Source != nil:
		c.verb = applyConfig
		c.source = r.Source
	case r.Manifest != "":
		c.verb = rollBack
		c.manifest = r.Manifest
	case r.MetadataOnly && (r.Preview || r.FixDrift):
		return c, model.Invalidf("metadataOnly changes no resource, so it goes with neither preview nor fixDrift")
	case r.MetadataOnly, data.Preview == nil && !r.Preview && !r.FixDrift:
		c.verb = setMetadata
	case data.Preview != nil && r.Preview:
		c.verb = applyAgain
		c.manifest = d.PendingManifest
	case data.Preview != nil && r.FixDrift:
		return c, model.Invalidf("deployment %s has a pending preview, and fixing drift is no consent to that; apply or cancel it first", d.Name)
	case data.Preview != nil:
		return applyingPreview(r, d, data), nil
	case d.Manifest == "":
		return c, model.Invalidf("no manifest of deployment %s has been applied whole yet; send its config", d.Name)
	case !r.Preview && data.Unfinished(d):
		return c, model.Invalidf("the last update of deployment %s did not finish, and the manifest before it would undo what it made; "+
			"send the config, or roll back", d.Name)
	default:
		c.verb = applyAgain
		c.manifest = d.Manifest
	}
	return c, nil
}

// applyingPreview keeps what was previewed. With every request gcloud sends the default policies, and the
// deployment's present description and labels, so only what differs from those is taken from it.
func applyingPreview(r model.Request, d *store.Deployment, data state.DeploymentData) command {
	p := data.Preview
	c := command{verb: applyPreview, manifest: d.PendingManifest, policy: p.Policy, description: p.Description, labels: p.Labels}
	if r.Description != nil && *r.Description != data.Description {
		c.description = *r.Description
	}
	if r.Labels != nil && !equalLabels(*r.Labels, data.Labels) {
		c.labels = *r.Labels
	}
	if r.Delete == model.AbandonResources {
		c.policy.Delete = model.AbandonResources
	}
	if r.Create != "" && r.Create != model.CreateOrAcquire {
		c.policy.Create = r.Create
	}
	return c
}

func equalLabels(a, b []model.Label) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(label model.Label) bool { return !slices.Contains(b, label) })
}
