package deployment

import (
	"cmp"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/plans"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// verb is what a request asks of a deployment.
type verb string

const (
	setMetadata   verb = "set the description and labels"
	applyConfig   verb = "apply a new config"
	rollBack      verb = "apply a copy of an earlier manifest"
	applyAgain    verb = "apply a manifest that the deployment has"
	applyPreview  verb = "apply the pending preview"
	applyPlan     verb = "apply the config of a saved plan"
	cancelPreview verb = "drop the pending preview"
	destroy       verb = "delete the deployment"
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
	note        model.Note
	// account is nil if the deployment keeps its own.
	account *string

	// planID names the saved plan that holds the command to what it showed. Saved is that plan, once it has been read.
	planID string
	saved  *plans.Plan
	// amended is set if the request asks for something else than the preview that it applies.
	amended bool
}

// parse is the one place that decides what a request means.
func parse(r model.Request, d *store.Deployment, data state.DeploymentData) (command, error) {
	c := command{
		preview: r.Preview, policy: r.Policy, note: r.Note, account: r.Account,
		description: *cmp.Or(r.Description, &data.Description), labels: *cmp.Or(r.Labels, &data.Labels),
	}
	switch {
	case data.Preview != nil && r.Plan == state.PlanID(data.Preview.Plan):
		return applyingPreview(r, d, data), nil
	case r.Plan != "":
		c.verb = applyPlan
		c.planID = r.Plan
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
	c := command{
		verb: applyPreview, planID: state.PlanID(p.Plan), manifest: d.PendingManifest,
		policy: p.Policy, description: p.Description, labels: p.Labels, note: r.Note, account: p.Account,
	}
	if r.Description != nil && *r.Description != data.Description {
		c.description = *r.Description
	}
	if r.Labels != nil && !equalLabels(*r.Labels, data.Labels) {
		c.labels = *r.Labels
	}
	if r.Account != nil && *r.Account != data.Account {
		c.account = r.Account
	}
	if r.Delete == model.AbandonResources {
		c.policy.Delete = model.AbandonResources
	}
	if r.Create != "" && r.Create != model.CreateOrAcquire {
		c.policy.Create = r.Create
	}
	c.amended = c.description != p.Description || !equalLabels(c.labels, p.Labels) || c.accountIn(data) != *cmp.Or(p.Account, &data.Account) ||
		c.policy.Create != p.Policy.Create || c.policy.Delete != p.Policy.Delete
	return c
}

// following returns the command that does what a saved plan says.
func (c command) following(saved *plans.Plan) command {
	c.saved = saved
	if c.verb == applyPreview {
		return c
	}
	content := saved.Content
	c.policy = content.Policy
	c.account = content.Account
	c.description = *cmp.Or(content.Description, &c.description)
	c.labels = *cmp.Or(content.Labels, &c.labels)
	if content.Kind == model.PlanDestroy {
		c.verb = destroy
	}
	return c
}

// accountIn returns the deployment's own account once the command has been given.
func (c command) accountIn(data state.DeploymentData) string {
	return *cmp.Or(c.account, &data.Account)
}

// workload is what planning the command loads.
func (c command) workload(d *store.Deployment) state.Workload {
	w := state.Workload{DeploymentID: d.ID, Manifest: c.manifest}
	if c.source != nil {
		w.Later = c.source.Memory()
	}
	return w
}

// planKind is the kind of the plan that the command is saved as.
func (c command) planKind() model.PlanKind {
	switch {
	case c.verb == destroy:
		return model.PlanDestroy
	case c.verb == rollBack, c.saved != nil && c.saved.Content.Kind == model.PlanRollback:
		return model.PlanRollback
	}
	return model.PlanUpdate
}

// provenance is what the command's operation records. What a saved plan says comes first, since that was reviewed.
func (c command) provenance(actor model.Actor) model.Provenance {
	p := model.Provenance{Author: actor.Name}
	if c.saved != nil {
		p = c.saved.Provenance()
	}
	p.Note = p.Or(c.note)
	p.Exempt = len(p.Approvals) < actor.Approvals && !c.preview && c.verb != cancelPreview
	return p
}

func equalLabels(a, b []model.Label) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(label model.Label) bool { return !slices.Contains(b, label) })
}
