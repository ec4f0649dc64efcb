package gates

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/bundle"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

// Policy holds each write to the operator's rules. A rule that waits for an unknown value needs nothing more:
// a step that has one is planned and judged again before it is applied.
type Policy struct {
	rules *policy.Set
	cloud *cloud.Reader

	mu       sync.Mutex
	warnings []model.Warning
}

// NewPolicy returns the gate of one plan or attempt. With no rules it allows everything.
func NewPolicy(rules *policy.Set, reader *cloud.Reader) *Policy {
	return &Policy{rules: rules, cloud: reader}
}

// Warnings returns what the rules that only warn have said so far.
func (g *Policy) Warnings() []model.Warning {
	g.mu.Lock()
	defer g.mu.Unlock()
	warnings := slices.Clone(g.warnings)
	slices.SortStableFunc(warnings, func(a, b model.Warning) int { return cmp.Compare(a.Resource, b.Resource) })
	return engine.Distinct(warnings)
}

// Check implements engine.Gate.
func (g *Policy) Check(ctx context.Context, step *engine.Step, _ bool) (faults model.Faults) {
	if g.rules == nil || len(step.Faults) > 0 {
		return nil
	}
	proposals, err := g.proposals(ctx, step)
	if err == nil {
		proposals, err = byMember(ctx, proposals)
	}
	if err != nil {
		return model.Faults{g.fault(step, "", "the rules cannot be checked: "+err.Error())}
	}
	for _, p := range proposals {
		w := policy.WriteOf(p, g.projectOf(ctx, step, p), g.cloud.Target.Actor.Name)
		w.Unknown = value.IsPlaceholder
		verdict := g.rules.Check(w, time.Now())
		for _, v := range verdict.Denials {
			faults = append(faults, g.violation(step, w, v))
		}
		for _, v := range verdict.Warnings {
			g.warn(g.violation(step, w, v))
		}
	}
	return faults
}

// projectOf takes the config's word while values are unknown, since no call can be built from those.
func (g *Policy) projectOf(ctx context.Context, step *engine.Step, p crud.Proposal) string {
	if step.Want != nil && step.Want.Unknown && p.Resource.Type.Provider().Builtin() {
		return cmp.Or(g.cloud.Canonical(ctx, p.Resource.Identity).Project, g.cloud.Target.Project)
	}
	return g.cloud.ProjectOf(ctx, p)
}

// proposals lists the writes of a step, with their real values.
func (g *Policy) proposals(ctx context.Context, step *engine.Step) ([]crud.Proposal, error) {
	want := step.Want
	switch {
	case step.Action == "" || step.Action == model.Move || step.Action == model.Abandon:
		return nil, nil
	case want == nil:
		return g.removal(ctx, step)
	case want.Type == nil || want.Type.Kind() == binding.TypeProvider:
		return nil, nil
	}
	p := crud.Proposal{Resource: want.Resource, Grants: step.Grants}
	var before []crud.Proposal
	var err error
	switch {
	case step.Action == model.Run:
		p.Body, err = g.cloud.Secrets.Reveal(ctx, crud.CallBody(want.Properties, want.Body))
		p.Live = g.policyBefore(ctx, want)
	case step.Action == model.Replace:
		if before, err = g.removal(ctx, step); err != nil {
			return nil, err
		}
		fallthrough
	case step.Action == model.Create:
		p.Verb = binding.Create
		p.Body, err = g.cloud.Secrets.Reveal(ctx, want.Body)
	case len(step.Diff) == 0:
		p.Verb = binding.SetPolicy
	default:
		p.Verb = binding.Update
		if p.Live, err = g.live(ctx, want.Resource, step.Record); err == nil {
			p.Body, err = g.cloud.Secrets.Reveal(ctx, step.Result.Body)
		}
	}
	return append(before, p), err
}

// byMember takes lists apart, since rules are written for one resource of a type.
func byMember(ctx context.Context, proposals []crud.Proposal) (singles []crud.Proposal, err error) {
	for _, p := range proposals {
		members := []crud.Proposal{p}
		if p.Resource.IsBundle() {
			if members, err = bundle.Proposals(ctx, p); err != nil {
				return nil, err
			}
		}
		singles = append(singles, members...)
	}
	return singles, nil
}

// removal is the write that takes a step's recorded resource away, if that takes one.
func (g *Policy) removal(ctx context.Context, step *engine.Step) ([]crud.Proposal, error) {
	r := step.Record
	if r == nil || !step.Removes() || step.Apply == nil || r.Kind == state.KindGrant || r.Kind == state.KindProvider {
		return nil, nil
	}
	resource, err := g.cloud.Recorded(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Kind == state.KindAction {
		declared, err := resource.Declare(ctx)
		return []crud.Proposal{{Resource: resource, Body: crud.CallBody(resource.Properties, declared.Body)}}, err
	}
	live, err := g.live(ctx, resource, r)
	return []crud.Proposal{{Verb: binding.Delete, Resource: resource, Live: live}}, err
}

func (g *Policy) live(ctx context.Context, resource crud.Resource, r *state.Record) (map[string]any, error) {
	live, err := g.cloud.Read(ctx, resource, r)
	if live == nil {
		return nil, err
	}
	return live.Body, nil
}

// policyBefore is the policy that a setIamPolicy action replaces. Where that cannot be had, every grant counts as new.
func (g *Policy) policyBefore(ctx context.Context, want *engine.Want) map[string]any {
	if want.Type.Family().Method != string(binding.SetPolicy) || !want.Type.Provider().Builtin() || !want.Resource.Identity.Known() {
		return nil
	}
	current, _ := g.cloud.Policy(ctx, want.Resource)
	if current == nil {
		return nil
	}
	return current.JSON()
}

// violation points at the part of the config's resource that breaks a rule.
func (g *Policy) violation(step *engine.Step, w policy.Write, v policy.Violation) model.Fault {
	switch want := step.Want; {
	case want != nil && want.Resource.IsBundle():
		return g.fault(step, "properties."+want.Type.Traits().Each(), w.Name+": "+v.String())
	case want != nil && want.AccessControl != nil && v.Grant != nil:
		return g.fault(step, "accessControl", v.String())
	}
	return g.fault(step, config.PathIn("properties", v.Field), v.String())
}

func (g *Policy) fault(step *engine.Step, place, message string) model.Fault {
	fault := step.Fault()
	if step.Want != nil {
		fault = step.Node.Fault("", place, "")
	}
	fault.Code = model.CodePolicyViolation
	fault.Message = engine.Scrubber(g.cloud, step.Want, step.Record).Scrub(message)
	return fault
}

func (g *Policy) warn(fault model.Fault) {
	resource := fault.Resource
	fault.Resource = ""
	g.mu.Lock()
	defer g.mu.Unlock()
	g.warnings = append(g.warnings, model.Warnf(fault.Code, resource, "%s", fault.Error()))
}
