package deployment

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/draws"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/gates"
	"github.com/dm-gateway/gateway/internal/deployment/kinds"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Plan says what a request would do, and stores nothing. The deployment need not exist.
func (s *Service) Plan(ctx context.Context, t model.Target, r model.Request) (*model.Plan, error) {
	if r.Plan != "" {
		return nil, model.Invalidf("a saved plan is not planned again; get it by its id")
	}
	return s.show(ctx, t, model.PlanRequest{Request: r})
}

// PlanDelete says what deleting a deployment would do.
func (s *Service) PlanDelete(ctx context.Context, t model.Target, deletePolicy model.DeletePolicy) (*model.Plan, error) {
	return s.show(ctx, t, model.PlanRequest{Request: model.Request{Policy: model.Policy{Delete: deletePolicy}}, Destroy: true})
}

func (s *Service) show(ctx context.Context, t model.Target, r model.PlanRequest) (*model.Plan, error) {
	if err := r.Request.Validate(); err != nil {
		return nil, err
	}
	q, err := s.readQuestion(ctx, t, r)
	if err != nil {
		return nil, err
	}
	answer, err := s.answer(ctx, t, q)
	return answer.shown, err
}

// question is a request for a plan, with what the store has on it.
type question struct {
	command command
	// deployment is empty if there is none yet.
	deployment *store.Deployment
	data       state.DeploymentData
	// manifest is nil for a deletion, and not stored if the config is new.
	manifest *store.Manifest
}

func (s *Service) readQuestion(ctx context.Context, t model.Target, r model.PlanRequest) (q question, err error) {
	if err := model.ValidateName("deployment", t.Name); err != nil {
		return q, err
	}
	q.deployment, err = s.store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) && r.Source != nil {
		q.deployment = &store.Deployment{}
	} else if err != nil {
		return q, state.OrMissing(err, t.Project, "deployments/"+t.Name)
	}
	if q.data, err = state.Decode[state.DeploymentData](q.deployment.Data); err != nil {
		return q, err
	}
	if r.Destroy {
		q.command = command{verb: destroy, policy: r.Policy}
		return q, state.Workload{DeploymentID: q.deployment.ID}.Reserve(ctx, s.store)
	}
	r.Preview = true
	if q.command, err = parse(r.Request, q.deployment, q.data); err != nil {
		return q, err
	}
	if err := q.command.workload(q.deployment).Reserve(ctx, s.store); err != nil {
		return q, err
	}
	if q.command.verb == applyConfig {
		q.manifest = &store.Manifest{Source: value.Encode(r.Source), Created: time.Now()}
		return q, nil
	}
	q.manifest, err = state.FindManifest(ctx, s.store, q.deployment, q.command.manifest)
	return q, err
}

// requireIdle refuses to save a plan while an operation is changing what it would rest on.
func (s *Service) requireIdle(ctx context.Context, d *store.Deployment, fingerprint string) error {
	if err := state.RequireFingerprint(d, fingerprint); err != nil || d.Operation == "" {
		return err
	}
	op, err := s.store.Operation(ctx, d.Project, d.Operation)
	if err != nil {
		return err
	}
	return state.RequireDone(op)
}

// answer is a plan, with what it takes to save it.
type answer struct {
	plan      *engine.Plan
	shown     *model.Plan
	expansion state.Expansion
	secrets   *secret.Vault
}

func (s *Service) answer(ctx context.Context, t model.Target, q question) (a answer, err error) {
	if t, err = t.As(q.command.accountIn(q.data)); err != nil {
		return a, err
	}
	e, err := kinds.NewEngine(ctx, t, s.pool.For(t.Actor), s.store, s.catalog)
	if err != nil {
		return a, err
	}
	a.secrets = e.Cloud.Secrets
	in := engine.Input{Config: config.Empty(), Policy: q.command.policy, Destroy: q.command.verb == destroy}
	a.expansion, err = s.loadInput(ctx, e, q.deployment.ID, &in, func() (state.Expansion, error) { return s.expandStored(ctx, t, q.manifest) })
	if err != nil {
		return a, err
	}
	if in.Links, err = s.outputs.Link(ctx, t, in.Config); err != nil {
		return a, err
	}
	a.plan, a.shown, err = s.preview(ctx, e, in)
	return a, err
}

// loadInput fills in the records and, at the same time, the config. A destroy has none.
func (s *Service) loadInput(ctx context.Context, e *engine.Engine, deploymentID int64, in *engine.Input,
	expand func() (state.Expansion, error),
) (expansion state.Expansion, err error) {
	var unloaded error
	parallel.Together(
		func() { in.Records, unloaded = state.Load(ctx, s.store, deploymentID) },
		func() {
			if in.Destroy {
				return
			}
			if expansion, err = expand(); err == nil {
				in.Config = e.Load(ctx, expansion)
			}
		})
	return expansion, cmp.Or(err, unloaded)
}

// preview plans, has the APIs check what they can, and gives the plan as users get it.
func (s *Service) preview(ctx context.Context, e *engine.Engine, in engine.Input) (*engine.Plan, *model.Plan, error) {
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
	rules := gates.NewPolicy(s.rules, e.Cloud)
	shown := plan.Show(ctx, append(standingGates(ctx, e, plan), rules)...)
	shown.Warnings = append(shown.Warnings, rules.Warnings()...)
	return plan, &shown, nil
}

// standingGates are those that no consent opens, so a preview shows what they refuse.
func standingGates(ctx context.Context, e *engine.Engine, plan *engine.Plan) []engine.Gate {
	return []engine.Gate{gates.Protection{}, gates.Replacement{}, gates.Guarded{Actor: e.Cloud.Target.Actor}, gates.NewMembers(ctx, plan, e.Cloud)}
}

// Drift reports what was changed outside since the last update, as the changes that would undo it. It never writes.
// If some resources cannot be read, it returns their Faults along with the drift of the others.
func (s *Service) Drift(ctx context.Context, t model.Target) (drift *model.Plan, err error) {
	err = s.budget.Run(ctx, budget.Claim{Caller: t.Actor.Name}, func(ctx context.Context) (err error) {
		drift, err = s.findDrift(ctx, t)
		return err
	})
	return drift, err
}

func (s *Service) findDrift(ctx context.Context, t model.Target) (*model.Plan, error) {
	d, err := state.FindDeployment(ctx, s.store, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	if t, err = state.Acting(t, d); err != nil {
		return nil, err
	}
	if err := (state.Workload{DeploymentID: d.ID}).Reserve(ctx, s.store); err != nil {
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

func (s *Service) expandStored(ctx context.Context, t model.Target, stored *store.Manifest) (state.Expansion, error) {
	if len(stored.Expansion) > 0 {
		return state.Decode[state.Expansion](stored.Expansion)
	}
	source, err := state.Decode[template.Source](stored.Source)
	if err != nil {
		return state.Expansion{}, err
	}
	history := func() ([]draws.Earlier, error) { return draws.Archive{Store: s.store, Views: s.Views}.History(ctx, t) }
	return draws.Expand(ctx, s.expander, draws.Request{Target: t, Source: source, Time: stored.Created, History: history})
}
