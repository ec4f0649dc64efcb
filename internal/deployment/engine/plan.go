package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

// Input is what a plan is made from.
type Input struct {
	Config  *config.Config
	Records []*state.Record
	Policy  model.Policy
	// Links may be nil, and then no other deployment's output is known.
	Links Links
	// Offline is set when nothing can be read. Secrets, and the types of registered providers, are then unknown.
	Offline bool
	// Destroy is set when the whole deployment goes.
	Destroy bool
	// Operation is the one that is running, if any.
	Operation string
	// Unrecovered says, by record id, why a write that an earlier attempt began is still in doubt.
	Unrecovered map[string]error
	// Remembered is set for an import. It has, by resource and path, the values that references had in
	// Deployment Manager. A reference that nothing tells the value of is then withheld, and no mistake.
	Remembered map[string]map[string]any
}

// Plan has a step for each resource of the config, in the config's order, and then one for each other record.
// It never changes.
type Plan struct {
	Steps []*Step
	// Mistakes are all that is wrong with the config. With any, the plan cannot be applied.
	Mistakes model.Faults

	planner *planner
}

// Plan works out, from reads alone, what it takes to make a deployment match a config.
func (e *Engine) Plan(ctx context.Context, in Input) *Plan {
	p := e.newPlanner(in)
	e.Cloud.Widen(p.in.Links.Permit)
	steps := make([]*Step, len(in.Config.Nodes))
	p.walkAfterReads(ctx, func(n *config.Node) {
		step := p.planNode(ctx, n, nil)
		p.shed(step)
		p.offer(ctx, step, step.Result)
		steps[n.Index] = step
	})
	plan := &Plan{Mistakes: slices.Concat(in.Config.Mistakes, p.in.Links.Mistakes(), p.selection.mistakes), planner: p}
	if ctx.Err() != nil {
		return plan
	}
	for i, step := range steps {
		// A grant may be moving to a resource that was planned later.
		if slices.ContainsFunc(step.Revokes, p.Declared.Has) {
			steps[i] = p.planNode(ctx, step.Node, nil)
		}
		plan.Mistakes = append(plan.Mistakes, step.Node.Mistakes...)
		if step.InConfig || step.OutOfReach {
			isTold := func(fault model.Fault) bool { return slices.Contains(step.Node.Mistakes, fault) }
			plan.Mistakes = append(plan.Mistakes, slices.DeleteFunc(slices.Clone(step.Faults), isTold)...)
		}
		steps[i] = p.selection.filter(steps[i])
	}
	if in.Config.Manifest.LacksResources && len(in.Records) > 0 {
		plan.Mistakes = model.Faults{{Code: model.CodeConditionNotMet, Message: `the key resources is missing; to remove every resource, write "resources: []"`}}
	}
	plan.Steps = steps
	if len(plan.Mistakes) == 0 {
		plan.Steps = append(steps, p.planRemovals(ctx, steps, func(step *Step) bool { return len(step.Faults) == 0 && !step.leftOut })...)
		plan.Mistakes = refuseSlips(in.Config, plan.Steps)
	}
	return plan
}

// Outputs returns the config's layout with the outputs that the plan leads to.
func (p *Plan) Outputs() (template.Layout, []model.Warning) { return p.planner.resolver.outputs() }

// planner makes the steps of one plan. While that is applied, a copy makes some of them again.
type planner struct {
	engine *Engine
	in     Input
	Context
	resolver  *resolver
	pairs     *pairing
	selection *selection
	// referenced has the nodes that a reference or an output reads from.
	referenced map[*config.Node]bool
}

func (e *Engine) newPlanner(in Input) *planner {
	if in.Links == nil {
		in.Links = unlinked{}
	}
	records := state.NewIndex(in.Records, func(name string) bool { return in.Config.Node(name) != nil })
	return &planner{
		engine: e, in: in, resolver: newResolver(in, e.Cloud), pairs: newPairing(), selection: newSelection(in), referenced: referencedIn(in.Config),
		Context: Context{Policy: in.Policy, Operation: in.Operation, Final: in.Remembered != nil, Records: records, Declared: newDeclarations()},
	}
}

// final returns the planner for the time when the plan is applied.
func (p *planner) final() *planner {
	final := *p
	final.Final = true
	final.Declared = p.Declared.clone()
	final.pairs = p.pairs.clone()
	final.resolver = newResolver(p.in, p.engine.Cloud)
	return &final
}

// offer lets the node's dependants read a result.
func (p *planner) offer(ctx context.Context, step *Step, result Result) *source {
	s := newSource(ctx, p.engine.Cloud.Secrets, step, result)
	if !p.referenced[step.Node] {
		s.shed()
	}
	if recognized := s.body; recognized != nil && p.engine.Cloud.Target.Actor.Untrusted {
		// A config may leave out a secret that the live resource still has, and then refer to it.
		s.body = sync.OnceValue(func() map[string]any { return hideEchoes(p.engine.Cloud, step, recognized()) })
	}
	p.resolver.sources[step.Node.Index] = s
	return s
}

// planNode returns a step even when it fails. For an attempt after the first, it is given the writer that has the
// newest record.
func (p *planner) planNode(ctx context.Context, n *config.Node, retry *Writer) *Step {
	want := &Want{Node: n, Context: p.Context, Follows: p.resolver.follows(n)}
	step, have, err := p.decide(ctx, want, retry)
	step.Resource = n.Name
	step.Type = n.TypeName
	step.Node = n
	step.Want = want
	step.Record = have
	if err != nil {
		step.Action = ""
		_, step.InConfig = errors.AsType[model.Faults](err)
		step.OutOfReach = cloud.IsOutOfReach(err)
		step.Faults = p.engine.explain(err, &step)
		return &step
	}
	if want.Kind != nil {
		step.showDeletePolicy(have)
		step.applyStandingConsent()
	}
	return &step
}

func (p *planner) decide(ctx context.Context, want *Want, retry *Writer) (step Step, have *state.Record, err error) {
	n := want.Node
	if n.Builtin == nil && n.Parsed.Project == "" {
		return Step{}, nil, nil // its type is unknown, which is reported already
	}
	if err := p.resolver.resolve(ctx, want); err != nil {
		return Step{}, nil, err
	}
	if err := p.findType(ctx, want); err != nil {
		return Step{}, nil, n.Invalidf("type", "%v", err)
	}
	if want.Type == nil {
		step, have = p.planUnseen(want)
		return step, have, nil
	}
	want.Properties = withhold(want, p.in.Config.Verbatim, p.Records.Named(n.Name))
	if err := p.engine.Declare(ctx, want); err != nil {
		return Step{}, nil, err
	}
	if err := p.Declared.add(want); err != nil {
		return Step{}, nil, err
	}
	want.Replace = p.selection.replaces(want, retry)
	if retry != nil {
		have = retry.record
	} else {
		have = p.match(ctx, want)
	}
	if have == nil {
		if err := p.engine.refuseMoved(ctx, want); err != nil {
			return Step{}, nil, err
		}
	}
	if have != nil && p.in.Unrecovered[have.ID] != nil {
		return Step{}, have, p.in.Unrecovered[have.ID]
	}
	if err := refuseMisplaced(want, have); err != nil {
		return Step{}, have, err
	}
	step, err = want.Kind.Plan(ctx, want, p.engine.inherit(ctx, want, have))
	if err == nil {
		err = p.selection.requireReplaced(want, step)
	}
	return step, have, err
}

// findType leaves the type nil in a plan while its provider is not known.
func (p *planner) findType(ctx context.Context, want *Want) (err error) {
	n := want.Node
	var custom registry.Compiled
	switch {
	case n.Builtin != nil:
		want.Type = n.Builtin
		return nil
	case n.Provider == nil && p.in.Offline:
		return nil
	case n.Provider == nil:
		custom, err = p.engine.Cloud.Types.Registered(ctx, n.Parsed)
	case n.Follows(n.Provider):
		custom = p.resolver.sources[n.Provider.Index].Provider
	}
	if err != nil || custom.Provider == nil {
		return err
	}
	want.Definition = custom.Definition
	want.Type, err = custom.Provider.Type(ctx, n.Parsed.Collection)
	return err
}

// planUnseen plans a resource whose provider cannot be read until its own references resolve.
func (p *planner) planUnseen(want *Want) (Step, *state.Record) {
	want.Unknown = true
	step := Step{Change: model.Change{Action: model.Create, Note: "its type is known only once its provider exists"}}
	for _, r := range p.Records.Named(want.Node.Name) {
		if r.Type == want.Node.TypeName && p.pairs.take(want.Node, r) {
			step.Action = model.Update
			return step, r
		}
	}
	return step, nil
}

// Load makes a config of an expanded manifest.
func (e *Engine) Load(ctx context.Context, expansion state.Expansion) *config.Config {
	return config.Load(expansion, e.Cloud.Target.Project, e.TypeFinder(ctx))
}

// TypeFinder finds the built-in types of a config's resources.
func (e *Engine) TypeFinder(ctx context.Context) config.TypeFinder {
	return func(name string) (provider.Name, *provider.Type, error) { return e.Cloud.Types.Find(ctx, name) }
}
