package plans

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// Projects lists the projects that may have open plans. They need not have a deployment yet.
func (s *Shelf) Projects(ctx context.Context) ([]string, error) { return s.Store.PlanProjects(ctx) }

// Open lists the plans that are not used, expired or out of date, in a project that takes so many approvals. They
// come newest first and without their changes' fields. A page may be short although another follows.
func (s *Shelf) Open(ctx context.Context, project string, approvals int, page model.Page) ([]*model.SavedPlan, string, error) {
	rows, next, err := s.Store.UnexpiredPlans(ctx, project, store.Page(page))
	unexpired, next, err := state.ConvertPage(rows, next, err, open)
	if err != nil {
		return nil, "", err
	}
	var listed []*model.SavedPlan
	for _, p := range unexpired {
		if p.Review.Operation != "" {
			continue
		}
		data, err := s.Store.PlanData(ctx, p.Row.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue // it was discarded meanwhile
		} else if err != nil {
			return nil, "", err
		}
		if err := budget.Take(ctx, budget.Decoded(len(data))); err != nil {
			return nil, "", err
		}
		content, err := state.Decode[state.SavedPlan](data)
		if err != nil {
			return nil, "", err
		}
		revision, err := s.revision(ctx, model.Target{Project: project, Name: p.Row.Deployment})
		if err != nil {
			return nil, "", err
		}
		whole := Plan{Row: p.Row, Content: content, Review: p.Review}
		var kept budget.Bytes
		if whole.RequireCurrent(revision) == nil {
			listed = append(listed, whole.listed(revision, approvals))
			kept = budget.Listed(len(content.Changes), 0)
		}
		budget.Return(ctx, budget.Decoded(len(data))-kept)
	}
	return listed, next, nil
}
