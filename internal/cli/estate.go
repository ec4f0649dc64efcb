package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/template"
)

// estate is several deployments, sorted so that each comes after all that it waits for.
type estate struct {
	members []*member
	waits   parallel.Graph
}

func (m *member) id() string { return m.Project + "/" + m.Name }

// newEstate is told whether one deployment waits for another.
func newEstate(members []*member, waitsFor func(m, other *member) bool) (*estate, error) {
	graphOf := func(members []*member) parallel.Graph {
		graph := make(parallel.Graph, len(members))
		for i, m := range members {
			for j, other := range members {
				if i != j && waitsFor(m, other) {
					graph[i] = append(graph[i], j)
				}
			}
		}
		return graph
	}
	graph := graphOf(members)
	if cycles := graph.BreakCycles(); len(cycles) > 0 {
		var names []string
		for _, i := range append(cycles[0], cycles[0][0]) {
			names = append(names, members[i].Name)
		}
		return nil, model.Faults{{Code: model.CodeCycle, Message: "these deployments use each other's outputs: " + strings.Join(names, " -> ")}}
	}
	e := &estate{}
	var add func(i int)
	add = func(i int) {
		if !slices.Contains(e.members, members[i]) {
			for _, earlier := range graph[i] {
				add(earlier)
			}
			e.members = append(e.members, members[i])
		}
	}
	for i := range members {
		add(i)
	}
	e.waits = graphOf(e.members)
	return e, nil
}

// inProject gives the configs that name no project the command's, and refuses two for one deployment.
func (s *configSet) inProject(project string) error {
	paths := map[string]string{}
	for _, m := range s.members {
		m.Project = cmp.Or(m.Project, project)
		if err := model.ValidateName("deployment", m.Name); err != nil {
			return fmt.Errorf("%s: %w", m.path, err)
		}
		if first, taken := paths[m.id()]; taken {
			return fmt.Errorf("both %s and %s are for deployment %s of project %s", first, m.path, m.Name, m.Project)
		}
		paths[m.id()] = m.path
	}
	return nil
}

// forApplying puts each config after those whose outputs it uses.
func (s *configSet) forApplying(api *client) (*estate, error) {
	if err := s.inProject(api.project); err != nil {
		return nil, err
	}
	return newEstate(s.members, func(m, other *member) bool {
		return slices.ContainsFunc(m.Uses, func(use template.OutputName) bool {
			return use.Deployment == other.Name && use.In(m.Project).Project == other.Project
		})
	})
}

// forDestroying puts each deployment that exists after its consumers. It goes by what is recorded, since the configs
// may have changed.
func (s *configSet) forDestroying(ctx context.Context, api *client, absent func(*member)) (*estate, error) {
	var existing []*member
	uses := map[*member][]model.OutputUse{}
	for _, m := range s.members {
		switch d, err := api.in(m.Project).deployment(ctx, m.Name); {
		case isNotFound(err):
			absent(m)
		case err != nil:
			return nil, err
		default:
			existing = append(existing, m)
			uses[m] = d.Uses
		}
	}
	return newEstate(existing, func(m, other *member) bool {
		return slices.ContainsFunc(uses[other], func(use model.OutputUse) bool { return use.Project == m.Project && use.Deployment == m.Name })
	})
}

// in returns a client for another project of the same gateway.
func (c *client) in(project string) *client {
	return &client{base: c.base, project: project, transport: c.transport}
}

// forecast is what the plans made so far expect to change.
type forecast struct {
	mu      sync.Mutex
	changed []template.OutputName
	changes bool
}

func (f *forecast) add(m *member, plan *model.Plan) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changes = f.changes || len(plan.Changes) > 0
	for _, output := range plan.ChangedOutputs {
		f.changed = append(f.changed, template.OutputName{Project: m.Project, Deployment: m.Name, Output: output})
	}
}

// before returns the outputs that will have changed in the deployments that one waits for.
func (f *forecast) before(e *estate, m *member) (changed []template.OutputName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, i := range e.waits[slices.Index(e.members, m)] {
		for _, name := range f.changed {
			if name.Project == e.members[i].Project && name.Deployment == e.members[i].Name {
				changed = append(changed, name)
			}
		}
	}
	return changed
}

// planning returns the job that plans one config of the estate, and saves the plan if the flags say so.
func (e *estate) planning(choices model.Request, only planning, seen *forecast) job {
	return func(ctx context.Context, p *program, api *client, m *member) error {
		only := only
		only.assume.Changed = seen.before(e, m)
		request := m.request(choices)
		if only.save {
			for _, use := range m.Uses {
				if slices.Contains(only.assume.Changed, use.In(m.Project)) {
					return withHint(fmt.Errorf("its plan cannot be saved yet, since the output %s is still to change", use), "Apply %s first.", use.Deployment)
				}
			}
			request.Note = annotate(ctx, request.Note, m.path)
		}
		plan, err := p.showPlan(ctx, api, model.PlanRequest{Request: request}, only)
		if err == nil {
			seen.add(m, plan)
		}
		return err
	}
}

// planAll reports whether any plan has changes.
func (p *program) planAll(ctx context.Context, api *client, set *configSet, choices model.Request, only planning) (bool, error) {
	e, err := set.forApplying(api)
	if err != nil {
		return false, err
	}
	var seen forecast
	err = p.showAll(e.runQuietly(ctx, p, api, e.planning(choices, only, &seen)), "planned")
	return seen.changes, err
}

// awaitAll waits for the operations that an earlier command left unfinished. No plan would hold before they end.
func (p *program) awaitAll(ctx context.Context, api *client, members []*member) error {
	for _, m := range members {
		own := *p
		own.deployment = m.Name
		if _, err := own.awaitIdle(ctx, api.in(m.Project)); err != nil && !isNotFound(err) {
			return err
		}
	}
	return nil
}

// applyAll begins only once every config has a plan that can be applied.
func (u *update) applyAll(ctx context.Context, api *client, set *configSet) error {
	e, err := set.forApplying(api)
	if err != nil {
		return err
	}
	if err := u.canAsk(u.yes); err != nil {
		return err
	}
	if err := u.awaitAll(ctx, api, e.members); err != nil {
		return err
	}
	if err := u.requireAll(e.runQuietly(ctx, u.program, api, e.planning(u.request, planning{dryRun: true}, &forecast{}))); err != nil {
		return err
	}
	return u.concludeAll(e.runAloud(ctx, u.program, api, !u.yes, func(ctx context.Context, p *program, api *client, m *member) error {
		one := *u
		one.program = p
		return one.apply(ctx, api, m)
	}), "applied")
}

// destroyAll passes over the deployments that do not exist, so that it can be run again.
func (p *program) destroyAll(ctx context.Context, api *client, set *configSet, request model.Request, only planning, yes bool) error {
	if err := set.inProject(api.project); err != nil {
		return err
	}
	if err := p.canAsk(yes || only.onlyPlans()); err != nil {
		return err
	}
	if !only.dryRun {
		if err := p.awaitAll(ctx, api, set.members); err != nil {
			return err
		}
	}
	e, err := set.forDestroying(ctx, api, func(m *member) { p.narration().printf("There is no deployment %s in project %s.", m.Name, m.Project) })
	if err != nil {
		return err
	}
	for _, m := range e.members {
		only.assume.Deleted = append(only.assume.Deleted, m.id())
	}
	plan := func(ctx context.Context, p *program, api *client, _ *member) error {
		_, err := p.showPlan(ctx, api, model.PlanRequest{Request: request, Destroy: true}, only)
		return err
	}
	if only.onlyPlans() {
		return p.showAll(e.runQuietly(ctx, p, api, plan), "planned")
	}
	if err := p.requireAll(e.runQuietly(ctx, p, api, plan)); err != nil {
		return err
	}
	return p.concludeAll(e.runAloud(ctx, p, api, !yes, func(ctx context.Context, p *program, api *client, _ *member) error {
		return p.destroy(ctx, api, request, yes)
	}), "destroyed")
}
