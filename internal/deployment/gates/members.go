package gates

import (
	"context"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// Google's limits on one IAM policy. It cannot raise them.
const (
	maxPrincipals       = 1500
	maxGroupsAndDomains = 250
)

// Members refuses a plan that would give a policy more members than Google allows. Many steps may share a policy, so
// it counts the whole plan at once, and has a fault for the last step that adds to each such policy.
type Members map[*engine.Step]model.Faults

// Check implements engine.Gate.
func (g Members) Check(_ context.Context, step *engine.Step, _ bool) model.Faults { return g[step] }

// policyPlan is what the config's resources do to one policy. Removals come after those, and so make no room.
type policyPlan struct {
	of      address.Identity
	live    *iam.Policy
	added   []iam.Binding
	lastAdd *engine.Step
}

// NewMembers returns the gate of a plan.
func NewMembers(ctx context.Context, plan *engine.Plan, reader *cloud.Reader) Members {
	policies := map[string]*policyPlan{}
	revoked := map[string]bool{}
	for _, step := range plan.Steps {
		if step.Want == nil || step.Action == "" {
			continue
		}
		for _, key := range step.Revokes {
			revoked[key] = true
		}
		if len(step.Grants) == 0 || !step.Want.Type.Provider().Builtin() || mayKeepItsMembers(step) {
			continue
		}
		of := reader.Canonical(ctx, step.Want.Resource.Identity)
		key := of.Key()
		if of.ID == "" { // the server will name it, so no other step has it
			key = step.Resource
		}
		if policies[key] == nil {
			policies[key] = &policyPlan{of: of, live: &iam.Policy{}}
		}
		policies[key].add(step)
	}
	g := Members{}
	for _, policy := range policies {
		if faults := policy.faults(revoked); faults != nil {
			g[policy.lastAdd] = faults
		}
	}
	return g
}

// mayKeepItsMembers reports a step whose members may turn out to be those that it had, or to take their places.
func mayKeepItsMembers(step *engine.Step) bool {
	follows := step.Want.Follows
	return step.Record != nil && (step.Want.Unknown && !follows.New || len(follows.Recreated) > 0)
}

func (p *policyPlan) add(step *engine.Step) {
	p.added = append(p.added, step.Grants...)
	p.lastAdd = step
	if step.Policy != nil {
		p.live = step.Policy
	}
}

func (p *policyPlan) faults(revoked map[string]bool) model.Faults {
	live := p.live.Bindings()
	exempted := p.live.AuditExemptions()
	if len(live)+len(p.added) <= maxGroupsAndDomains && exempted == 0 {
		return nil
	}
	before, after := headcountOf(live), headcountOf(p.outcome(revoked))
	refuse := func(count, limit int, what, how string) model.Faults {
		fault := p.lastAdd.Node.Fault(model.CodeConditionNotMet, "", "the IAM policy of %s would have %d %s, and Google allows %d; %s",
			p.lastAdd.Target(), count, what, limit, how)
		fault.Hint = "put members in a group and grant the role to that; grants that leave the config make room only for a later update"
		return model.Faults{fault}
	}
	switch {
	case after.principals+exempted > maxPrincipals && after.principals > before.principals:
		return refuse(after.principals+exempted, maxPrincipals, "principals", "each counts once for every role that it has")
	case after.groupsAndDomains > maxGroupsAndDomains && after.groupsAndDomains > before.groupsAndDomains:
		return refuse(after.groupsAndDomains, maxGroupsAndDomains, "groups and domains", "a domain counts once for every role that it has")
	}
	return nil
}

// outcome lists the policy's bindings, each once, after the steps.
func (p *policyPlan) outcome(revoked map[string]bool) (bindings []iam.Binding) {
	passed := map[string]bool{}
	for _, b := range p.added {
		if key := b.Key(); !passed[key] {
			passed[key] = true
			bindings = append(bindings, b)
		}
	}
	for _, b := range p.live.Bindings() {
		if !passed[b.Key()] && !passed[b.Undeleted().Key()] && !revoked[state.GrantKey(p.of, b)] {
			bindings = append(bindings, b)
		}
	}
	return bindings
}

type headcount struct{ principals, groupsAndDomains int }

// headcountOf counts as Google does: every appearance of a member, but against the lower limit each group only once.
func headcountOf(bindings []iam.Binding) headcount {
	groups := map[string]bool{}
	domains := 0
	for _, b := range bindings {
		switch kind, address, _ := strings.Cut(b.Member, ":"); kind {
		case "group":
			groups[strings.ToLower(address)] = true
		case "domain":
			domains++
		}
	}
	return headcount{principals: len(bindings), groupsAndDomains: len(groups) + domains}
}
