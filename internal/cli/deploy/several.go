package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/estate"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// planJob returns the job that plans one config of the estate, and saves the plan if the flags say so.
func planJob(e *estate.Estate, choices model.Request, only planning, seen *estate.Forecast) estate.Job {
	return func(ctx context.Context, p *session.Session, api *client.Client, m *configfile.Config) error {
		only := only
		only.assume.Changed = seen.Before(e, m)
		request := m.Request(choices)
		if only.save {
			for _, use := range m.Uses {
				if slices.Contains(only.assume.Changed, use.In(m.Project)) {
					return client.WithHint(fmt.Errorf("its plan cannot be saved yet, since the output %s is still to change", use), "Apply %s first.", use.Deployment)
				}
			}
			request.Note = note.Annotate(ctx, request.Note, m.Path)
		}
		plan, err := showPlan(ctx, p, api, model.PlanRequest{Request: request}, only)
		if err == nil {
			seen.Add(m, plan)
		}
		return err
	}
}

// planAll reports whether any plan has changes.
func planAll(ctx context.Context, p *session.Session, api *client.Client, set *configfile.Set, choices model.Request, only planning) (bool, error) {
	e, err := estate.ForApplying(set, api)
	if err != nil {
		return false, err
	}
	var seen estate.Forecast
	err = estate.ShowAll(p, e.RunQuietly(ctx, p, api, planJob(e, choices, only, &seen)), "planned")
	return seen.Changes, err
}

// awaitAll waits for the operations that an earlier command left unfinished. No plan would hold before they end.
func awaitAll(ctx context.Context, p *session.Session, api *client.Client, members []*configfile.Config) error {
	for _, m := range members {
		own := *p
		own.Deployment = m.Name
		if err := awaitIdleOrAbsent(ctx, &own, api.In(m.Project)); err != nil {
			return err
		}
	}
	return nil
}

// applyAll begins only once every config has a plan that can be applied.
func (u *update) applyAll(ctx context.Context, api *client.Client, set *configfile.Set) error {
	e, err := estate.ForApplying(set, api)
	if err != nil {
		return err
	}
	if err := u.CanAsk(u.yes); err != nil {
		return err
	}
	if err := awaitAll(ctx, u.Session, api, e.Configs); err != nil {
		return err
	}
	if err := estate.RequireAll(u.Session, e.RunQuietly(ctx, u.Session, api, planJob(e, u.request, planning{dryRun: true}, &estate.Forecast{}))); err != nil {
		return err
	}
	return estate.ConcludeAll(u.Session, e.RunAloud(ctx, u.Session, api, !u.yes, func(ctx context.Context, p *session.Session, api *client.Client, m *configfile.Config) error {
		one := *u
		one.Session = p
		return one.apply(ctx, api, m)
	}), "applied")
}

// destroyAll passes over the deployments that do not exist, so that it can be run again.
func destroyAll(ctx context.Context, p *session.Session, api *client.Client, set *configfile.Set, request model.Request, only planning, yes bool) error {
	if err := set.InProject(api.Project); err != nil {
		return err
	}
	if err := p.CanAsk(yes || only.onlyPlans()); err != nil {
		return err
	}
	if !only.dryRun {
		if err := awaitAll(ctx, p, api, set.Configs); err != nil {
			return err
		}
	}
	e, err := estate.ForDestroying(ctx, set, api, func(m *configfile.Config) {
		p.Narration().Printf("There is no deployment %s in project %s.", m.Name, m.Project)
	})
	if err != nil {
		return err
	}
	for _, m := range e.Configs {
		only.assume.Deleted = append(only.assume.Deleted, m.ID())
	}
	plan := func(ctx context.Context, p *session.Session, api *client.Client, _ *configfile.Config) error {
		_, err := showPlan(ctx, p, api, model.PlanRequest{Request: request, Destroy: true}, only)
		return err
	}
	if only.onlyPlans() {
		return estate.ShowAll(p, e.RunQuietly(ctx, p, api, plan), "planned")
	}
	if err := estate.RequireAll(p, e.RunQuietly(ctx, p, api, plan)); err != nil {
		return err
	}
	return estate.ConcludeAll(p, e.RunAloud(ctx, p, api, !yes, func(ctx context.Context, p *session.Session, api *client.Client, _ *configfile.Config) error {
		return destroy(ctx, p, api, request, yes)
	}), "destroyed")
}
