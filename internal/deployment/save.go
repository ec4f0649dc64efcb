package deployment

import (
	"context"
	"errors"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/gates"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/plans"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// SavePlan stores what a request would do, and changes nothing else. The deployment need not exist.
func (s *Service) SavePlan(ctx context.Context, t model.Target, r model.PlanRequest) (*model.SavedPlan, error) {
	saved, err := s.savePlan(ctx, t, r)
	if err != nil {
		return nil, err
	}
	return saved.Shown(saved.Content.Revision, t.Actor.Approvals), nil
}

func (s *Service) savePlan(ctx context.Context, t model.Target, r model.PlanRequest) (*plans.Plan, error) {
	life, err := r.Life()
	if err := errors.Join(err, r.Validate()); err != nil {
		return nil, err
	}
	q, err := s.readQuestion(ctx, t, r)
	if err != nil {
		return nil, err
	}
	if err := s.requireIdle(ctx, q.deployment, r.Fingerprint); err != nil {
		return nil, err
	}
	answer, err := s.answer(ctx, t, q)
	if err != nil {
		return nil, err
	}
	if drawn := answer.expansion.Draws; drawn != nil && drawn.Provisional {
		return nil, model.Refuse(model.Forbidden, "this config uses the deployment's random values in a way that a planner's cannot be given them; "+
			"an editor has to save this plan")
	}
	content := gates.Save(answer.plan, *answer.shown, answer.secrets)
	content.Kind = q.command.planKind()
	content.Revision = q.data.Revision
	content.Manifest = q.command.manifest
	content.Policy = q.command.policy
	content.Description = r.Description
	content.Labels = r.Labels
	content.Account = r.Account
	content.Note = r.Note

	now := time.Now().UTC().Truncate(time.Microsecond)
	saved := &plans.Plan{Content: content, Row: store.Plan{
		Project: t.Project, Deployment: t.Name, Name: plans.NewID(), Author: t.Actor.Name, Created: now, Expires: now.Add(life),
	}}
	if !r.Destroy {
		saved.Row.Source = q.manifest.Source
		saved.Row.Expansion = value.Encode(answer.expansion)
	}
	return saved, s.store.Write(ctx, func(tx *store.Tx) error { return plans.Insert(tx, saved) })
}

// saveForApproval saves a change that may not run unapproved, and returns the refusal that names the plan.
func (s *Service) saveForApproval(ctx context.Context, t model.Target, r model.PlanRequest) error {
	saved, err := s.savePlan(ctx, t, r)
	if err != nil {
		return err
	}
	if refusals := saved.Content.Refusals(); refusals != nil {
		return refusals // no approval would help
	}
	return saved.RequireApproved(t.Actor)
}
