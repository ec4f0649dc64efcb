// Package plans keeps saved plans and their approvals, and says whether one may be applied.
package plans

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/events"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// keptAfterExpiry is how long an id is answered with "expired" rather than "unknown".
const keptAfterExpiry = 7 * 24 * time.Hour

// Plan is a saved plan with its payloads decoded. Its content never changes, so what was approved is what runs.
type Plan struct {
	Row     store.Plan
	Content state.SavedPlan
	Review  state.PlanReview
}

// NewID returns an id that no other plan has had.
func NewID() string { return "plan-" + strings.ToLower(rand.Text()[:16]) }

// Insert stores a new plan.
func Insert(tx *store.Tx, p *Plan) error {
	if err := tx.DeleteExpiredPlans(p.Row.Project, time.Now().Add(-keptAfterExpiry)); err != nil {
		return err
	}
	p.Row.Data = value.Encode(p.Content)
	if err := tx.InsertPlan(&p.Row); err != nil {
		return err
	}
	return events.PlanSaved(tx, &p.Row, len(p.Content.Changes))
}

func open(row *store.Plan) (*Plan, error) {
	content, err := state.Decode[state.SavedPlan](row.Data)
	if err != nil {
		return nil, err
	}
	review, err := state.Decode[state.PlanReview](row.Review)
	return &Plan{Row: *row, Content: content, Review: review}, err
}

// Lock returns a plan, and keeps other writers from it until the commit.
func Lock(tx *store.Tx, t model.Target, id string) (*Plan, error) {
	row, err := tx.LockPlan(t.Project, t.Name, id)
	if err != nil {
		return nil, orUnknown(err, t, id)
	}
	return open(row)
}

func orUnknown(err error, t model.Target, id string) error {
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return model.Refuse(model.NotFound, "deployment %s of project %s has no plan %q; list its plans with \"gateway plans %s\", or save a new one",
		t.Name, t.Project, id, t.Name)
}

func (p *Plan) update(tx *store.Tx) error {
	p.Row.Review = value.Encode(p.Review)
	return tx.UpdatePlan(&p.Row)
}

// stateAt is the plan's state while its deployment is at a revision, and its project takes so many approvals.
func (p *Plan) stateAt(revision string, approvals int) model.PlanState {
	switch {
	case p.Review.Operation != "":
		return model.PlanUsed
	case !p.Row.Expires.IsZero() && !time.Now().Before(p.Row.Expires):
		return model.PlanExpired
	case p.Content.Revision != revision:
		return model.PlanOutOfDate
	case slices.ContainsFunc(p.Content.Changes, func(c model.Change) bool { return c.Refusal != "" }):
		return model.PlanRefused
	case len(p.Review.Approvals) < approvals:
		return model.PlanNeedsApproval
	}
	return model.PlanReady
}

// RequireCurrent refuses a plan that is used, expired, or older than its deployment's revision.
func (p *Plan) RequireCurrent(revision string) error {
	switch id := p.Row.Name; p.stateAt(revision, 0) {
	case model.PlanUsed:
		return model.RefuseWith(model.StaleFingerprint, model.CodeStalePlan,
			"plan %s was used by %s, and a plan runs once; save a new one", id, p.Review.Operation)
	case model.PlanExpired:
		return model.RefuseWith(model.StaleFingerprint, model.CodePlanExpired,
			"plan %s expired at %s; save a new one", id, p.Row.Expires.Format(time.RFC3339))
	case model.PlanOutOfDate:
		return model.RefuseWith(model.StaleFingerprint, model.CodeStalePlan,
			"deployment %s has changed since plan %s was made; save a new one", p.Row.Deployment, id)
	}
	return nil
}

// Use notes the operation that applies the plan.
func (p *Plan) Use(tx *store.Tx, operation string) error {
	p.Review.Operation = operation
	if p.Row.Expires.IsZero() {
		p.Row.Expires = time.Now()
	}
	return p.update(tx)
}

// Provenance is what an operation that applies the plan records.
func (p *Plan) Provenance() model.Provenance {
	return model.Provenance{Author: p.Row.Author, Note: p.Content.Note, Plan: p.Row.Name, Approvals: p.Review.Approvals}
}

// Shown is the plan as callers see it.
func (p *Plan) Shown(revision string, approvals int) *model.SavedPlan {
	c := p.Content
	shown := &model.SavedPlan{
		ID: p.Row.Name, Project: p.Row.Project, Deployment: p.Row.Deployment, Kind: cmp.Or(c.Kind, model.PlanUpdate),
		State: p.stateAt(revision, approvals), Author: p.Row.Author, Note: c.Note, Created: p.Row.Created, Expires: p.Row.Expires,
		Approvals: p.Review.Approvals, ApprovalsNeeded: approvals, Operation: p.Review.Operation,
		Manifest: c.Manifest, Policy: c.Policy, Description: c.Description, Labels: c.Labels, Plan: c.Plan,
	}
	if c.Account != nil {
		shown.Warnings = append(slices.Clip(c.Warnings), model.AccountWarning(*c.Account))
	}
	shown.Changes = append([]model.Change{}, c.Changes...)
	return shown
}

// listed is the plan as lists have it: without its drift, or its changes' fields.
func (p *Plan) listed(revision string, approvals int) *model.SavedPlan {
	shown := p.Shown(revision, approvals)
	shown.Drift = nil
	for i := range shown.Changes {
		shown.Changes[i].Fields = []model.Field{}
	}
	return shown
}
