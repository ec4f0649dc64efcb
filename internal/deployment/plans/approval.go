package plans

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// Approve records the actor's consent to a plan. Names are all that they go by. A second time changes nothing.
func (s *Shelf) Approve(ctx context.Context, t model.Target, id string, names []string) (shown *model.SavedPlan, err error) {
	revision, err := s.revision(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := state.ReservePlan(ctx, s.Store, t.Project, t.Name, id); err != nil {
		return nil, err
	}
	err = s.Store.Write(ctx, func(tx *store.Tx) error {
		p, err := Lock(tx, t, id)
		if err != nil {
			return err
		}
		if err := p.approve(t.Actor.Name, names, revision); err != nil {
			return err
		}
		shown = p.Shown(revision, t.Actor.Approvals)
		shown.Caller = p.reviewer(t.Actor, names, shown.State)
		return p.update(tx)
	})
	return shown, err
}

func (p *Plan) approve(approver string, names []string, revision string) error {
	if err := p.RequireCurrent(revision); err != nil {
		return err
	}
	switch part := p.partOf(names); {
	case part == model.PartAuthor:
		return model.Refuse(model.Forbidden, "%s is the author of plan %s, and so cannot approve it; ask another editor", approver, p.Row.Name)
	case p.stateAt(revision, 0) == model.PlanRefused:
		return p.refused()
	case part == model.PartEditor:
		p.Review.Approvals = append(p.Review.Approvals, model.Approval{By: approver, Time: time.Now().UTC()})
	}
	return nil
}

// partOf is the part of an editor who goes by those names.
func (p *Plan) partOf(names []string) model.ReviewPart {
	isOwn := func(name string) bool {
		return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
	}
	switch {
	case len(names) == 0:
		return model.PartUnnamed
	case isOwn(p.Row.Author):
		return model.PartAuthor
	case slices.ContainsFunc(p.Review.Approvals, func(a model.Approval) bool { return isOwn(a.By) }):
		return model.PartApprover
	}
	return model.PartEditor
}

// reviewer tells a caller beforehand what approving or applying the plan would come to.
func (p *Plan) reviewer(actor model.Actor, names []string, state model.PlanState) model.Reviewer {
	if actor.Untrusted {
		return model.Reviewer{Part: model.PartReader}
	}
	part := p.partOf(names)
	runnable := state == model.PlanReady || state == model.PlanNeedsApproval
	return model.Reviewer{Part: part, MayApprove: runnable && part == model.PartEditor, MayApply: runnable && p.RequireApproved(actor) == nil}
}

func (p *Plan) refused() error {
	return model.Invalidf("plan %s has a change that is refused, which no approval allows; mend that, and save a new plan", p.Row.Name)
}

// RequireApproved refuses a plan that lacks approvals which the actor needs.
func (p *Plan) RequireApproved(actor model.Actor) error {
	if !actor.NeedsApproval() || len(p.Review.Approvals) >= actor.Approvals {
		return nil
	}
	if p.stateAt(p.Content.Revision, 0) == model.PlanRefused {
		return p.refused()
	}
	return model.RefuseWith(model.Forbidden, model.CodeApprovalRequired,
		`the change is saved as %[1]s, and has %[2]d of the %[3]d approvals that project %[4]s takes. An editor other than %[5]s runs `+
			`"gateway approve %[1]s -d %[6]s --project %[4]s"; then run "gateway apply --plan %[1]s -d %[6]s --project %[4]s"`,
		p.Row.Name, len(p.Review.Approvals), actor.Approvals, p.Row.Project, p.Row.Author, p.Row.Deployment)
}
