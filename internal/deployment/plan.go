package deployment

import (
	"context"
	"errors"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/gates"
	"github.com/dm-gateway/gateway/internal/deployment/kinds"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Plan says what a request would do, and stores nothing. The deployment need not exist.
func (s *Service) Plan(ctx context.Context, t model.Target, r model.Request) (*model.Plan, error) {
	if err := errors.Join(model.ValidateName("deployment", t.Name), r.Validate()); err != nil {
		return nil, err
	}
	d, err := s.store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) && r.Source != nil {
		d = &store.Deployment{}
	} else if err != nil {
		return nil, state.OrMissing(err, t.Project, "deployments/"+t.Name)
	}
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return nil, err
	}
	r.Preview = true
	c, err := parse(r, d, data)
	if err != nil {
		return nil, err
	}
	expansion, err := s.expansionOf(ctx, t, d, c)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, t, d, func(e *engine.Engine) engine.Input {
		return engine.Input{Config: e.Load(ctx, expansion), Policy: c.policy}
	})
}

// PlanDelete says what deleting a deployment would do.
func (s *Service) PlanDelete(ctx context.Context, t model.Target, deletePolicy model.DeletePolicy) (*model.Plan, error) {
	policy := model.Policy{Delete: deletePolicy}
	if err := policy.Validate(); err != nil {
		return nil, err
	}
	d, err := state.FindDeployment(ctx, s.store, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, t, d, func(*engine.Engine) engine.Input {
		return engine.Input{Config: config.Empty(), Policy: policy, Destroy: true}
	})
}

func (s *Service) show(ctx context.Context, t model.Target, d *store.Deployment, input func(*engine.Engine) engine.Input) (*model.Plan, error) {
	e, err := kinds.NewEngine(ctx, t, s.pool.For(t.Actor), s.store, s.catalog)
	if err != nil {
		return nil, err
	}
	in := input(e)
	if in.Records, err = state.Load(ctx, s.store, d.ID); err != nil {
		return nil, err
	}
	if in.Links, err = s.outputs.Link(ctx, t, in.Config); err != nil {
		return nil, err
	}
	_, shown, err := preview(ctx, e, in)
	return shown, err
}

// preview plans, has the APIs check what they can, and gives the plan as users get it.
func preview(ctx context.Context, e *engine.Engine, in engine.Input) (*engine.Plan, *model.Plan, error) {
	plan := e.Plan(ctx, in)
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	faults := e.Check(ctx, plan)
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	if len(faults) > 0 {
		return nil, nil, faults.Abridged()
	}
	shown := plan.Show(ctx, standingGates()...)
	return plan, &shown, nil
}

// standingGates are those that no consent opens, so a preview shows what they refuse.
func standingGates() []engine.Gate { return []engine.Gate{gates.Protection{}, gates.Replacement{}} }

// Drift reports what was changed outside since the last update, as the changes that would undo it. It never writes.
// If some resources cannot be read, it returns their Faults along with the drift of the others.
func (s *Service) Drift(ctx context.Context, t model.Target) (*model.Plan, error) {
	d, err := state.FindDeployment(ctx, s.store, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	e, err := kinds.NewEngine(ctx, t, s.pool.For(t.Actor).ReadsOnly(), s.store, s.catalog)
	if err != nil {
		return nil, err
	}
	records, err := state.Load(ctx, s.store, d.ID)
	if err != nil {
		return nil, err
	}
	drift, faults := e.Drift(ctx, records)
	if len(faults) > 0 {
		return &drift, faults.Abridged()
	}
	return &drift, nil
}

func (s *Service) expansionOf(ctx context.Context, t model.Target, d *store.Deployment, c command) (state.Expansion, error) {
	if c.verb == applyConfig {
		return s.expand(ctx, t, *c.source, time.Now())
	}
	stored, err := state.FindManifest(ctx, s.store, d, c.manifest)
	if err != nil {
		return state.Expansion{}, err
	}
	return s.expandStored(ctx, t, stored)
}

func (s *Service) expandStored(ctx context.Context, t model.Target, stored *store.Manifest) (state.Expansion, error) {
	if len(stored.Expansion) > 0 {
		return state.Decode[state.Expansion](stored.Expansion)
	}
	source, err := state.Decode[template.Source](stored.Source)
	if err != nil {
		return state.Expansion{}, err
	}
	return s.expand(ctx, t, source, stored.Created)
}

func (s *Service) expand(ctx context.Context, t model.Target, source template.Source, at time.Time) (state.Expansion, error) {
	manifest, err := s.expander.Expand(ctx, t, source, at)
	return state.Expansion{Manifest: manifest, Verbatim: true}, err
}
