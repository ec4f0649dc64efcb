package plans

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Shelf answers requests about the plans that are saved. It is safe for concurrent use.
type Shelf struct{ Store *store.Store }

// revision is that of the target's deployment, and empty if there is none.
func (s *Shelf) revision(ctx context.Context, t model.Target) (string, error) {
	d, err := s.Store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	data, err := state.Decode[state.DeploymentData](d.Data)
	return data.Revision, err
}

// List returns a deployment's plans, newest first, without their changes' fields.
func (s *Shelf) List(ctx context.Context, t model.Target, page model.Page) ([]*model.SavedPlan, string, error) {
	revision, err := s.revision(ctx, t)
	if err != nil {
		return nil, "", err
	}
	if page, err = s.reservePage(ctx, t, page); err != nil {
		return nil, "", err
	}
	rows, next, err := s.Store.Plans(ctx, t.Project, t.Name, store.Page(page))
	return state.ConvertPage(rows, next, err, func(row *store.Plan) (*model.SavedPlan, error) {
		p, err := open(row)
		if err != nil {
			return nil, err
		}
		return p.listed(revision, t.Actor.Approvals), nil
	})
}

// pageBytes ends a page of large plans early.
const pageBytes = 2 << 20

// reservePage shortens a page to what it has taken memory for.
func (s *Shelf) reservePage(ctx context.Context, t model.Target, page model.Page) (model.Page, error) {
	sizes, err := s.Store.PlansSizes(ctx, t.Project, t.Name, store.Page(page))
	if err != nil {
		return page, state.OrInvalidToken(err)
	}
	total := 0
	for i, size := range sizes {
		if i > 0 && total+size > pageBytes {
			page.Size = i
			break
		}
		total += size
	}
	return page, budget.Take(ctx, budget.Decoded(total))
}

// Get returns one plan to an actor who goes by those names. Its source may hold passwords, so only editors get that.
func (s *Shelf) Get(ctx context.Context, t model.Target, id string, names []string) (*model.SavedPlan, error) {
	revision, err := s.revision(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := state.ReservePlan(ctx, s.Store, t.Project, t.Name, id); err != nil {
		return nil, err
	}
	row, err := s.Store.Plan(ctx, t.Project, t.Name, id)
	if err != nil {
		return nil, orUnknown(err, t, id)
	}
	p, err := open(row)
	if err != nil {
		return nil, err
	}
	shown := p.Shown(revision, t.Actor.Approvals)
	shown.Caller = p.reviewer(t.Actor, names, shown.State)
	if !t.Actor.Untrusted {
		shown.Source, err = state.Decode[*template.Source](row.Source)
	}
	return shown, err
}

// Discard removes a plan that has not been used. A planner may discard only their own.
func (s *Shelf) Discard(ctx context.Context, t model.Target, id string) error {
	if err := state.ReservePlan(ctx, s.Store, t.Project, t.Name, id); err != nil {
		return err
	}
	return s.Store.Write(ctx, func(tx *store.Tx) error {
		p, err := Lock(tx, t, id)
		switch {
		case err != nil:
			return err
		case t.Actor.Untrusted && p.Row.Author != t.Actor.Name:
			return model.Refuse(model.Forbidden, "plan %s is %s's; only they or an editor can discard it", id, p.Row.Author)
		case p.Review.Operation != "":
			return model.Invalidf("plan %s was used by %s, and is kept as a record of that", id, p.Review.Operation)
		case p.Row.Expires.IsZero():
			return model.Invalidf("plan %s is the pending preview of deployment %s; cancel the preview instead", id, t.Name)
		}
		return tx.DeletePlan(t.Project, t.Name, id)
	})
}
