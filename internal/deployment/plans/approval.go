package plans

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
)

// Approve records the actor's consent to a plan. Names are all that they go by. A second time changes nothing.
func (s *Shelf) Approve(ctx context.Context, t model.Target, id string, names []string) (shown *model.SavedPlan, err error) {
	revision, err := s.revision(ctx, t)
	if err != nil {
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
		return p.update(tx)
	})
	return shown, err
}

func (p *Plan) approve(approver string, names []string, revision string) error {
	if err := p.RequireCurrent(revision); err != nil {
		return err
	}
	isApprover := func(name string) bool {
		return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
	}
	switch {
	case isApprover(p.Row.Author):
		return model.Refuse(model.Forbidden, "%s is the author of plan %s, and so cannot approve it; ask another editor", approver, p.Row.Name)
	case p.stateAt(revision, 0) == model.PlanRefused:
		return p.refused()
	case !slices.ContainsFunc(p.Review.Approvals, func(a model.Approval) bool { return isApprover(a.By) }):
		p.Review.Approvals = append(p.Review.Approvals, model.Approval{By: approver, Time: time.Now().UTC()})
	}
	return nil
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
			`"gateway approve %[1]s -d %[6]s"; then run "gateway apply --plan %[1]s -d %[6]s"`,
		p.Row.Name, len(p.Review.Approvals), actor.Approvals, p.Row.Project, p.Row.Author, p.Row.Deployment)
}
