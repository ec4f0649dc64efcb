// Package grants plans and applies what one record wants of one IAM policy.
package grants

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Changes is what a record needs of a policy.
type Changes struct {
	// Add is claimed, and written where it is missing.
	Add []state.Grant
	// Take is a part of Add that becomes the deployment's own although it is there already.
	Take []state.Grant
	// Release is no longer claimed, and is removed where that was the last claim.
	Release []state.Grant
	// Seize is a part of Release that is removed although this deployment did not add it.
	Seize []state.Grant
	// Handover is no longer wanted, but stays claimed until the resource of the config that now wants it has done so.
	Handover []state.Grant

	policy        *iam.Policy
	fields, drift []model.Field
	revokes       []string
	warnings      []model.Warning
}

// AddTo shows the changes in a step.
func (c Changes) AddTo(step *engine.Step) {
	step.Fields = slices.Concat(step.Fields, c.fields)
	step.Drift = slices.Concat(step.Drift, c.drift)
	step.Revokes = c.revokes
	step.Policy = c.policy
	for _, grant := range c.Add {
		step.Grants = append(step.Grants, grant.Binding)
	}
	step.Warnings = slices.Concat(step.Warnings, c.warnings)
	if len(c.fields) > 0 && (step.Action == "" || step.Action == model.Move) {
		step.Action = model.Update
	}
	if len(c.Take) > 0 && step.Action == "" {
		step.Action = model.Acquire
	}
}

// Field shows a binding that is granted, or else revoked.
func Field(b iam.Binding, granted bool, reason model.Reason) model.Field {
	field := model.Field{Path: document.Path{}.Field("accessControl").Field(value.Untag(b.Role)).String(), Reason: reason}
	member := b.Member
	if b.Condition != nil {
		member += " if " + b.Condition.Expression
	}
	if granted {
		field.To = value.Untag(member)
		field.Unknown = value.IsPlaceholder(member)
	} else {
		field.From = member
	}
	return field
}

// All plans every wanted binding, for a policy that does not exist yet.
func All(want *engine.Want, have *state.Record) Changes {
	c := Changes{Add: want.Grants, Release: unwanted(want, have)}
	for _, g := range want.Grants {
		c.fields = append(c.fields, Field(g.Binding, true, model.ByTemplate))
	}
	return c
}

func unwanted(want *engine.Want, have *state.Record) []state.Grant {
	if have == nil {
		return nil
	}
	wanted := byBinding(want.Grants)
	return slices.DeleteFunc(slices.Clone(have.Grants), func(g state.Grant) bool {
		_, stays := wanted[g.Binding.Key()]
		return stays
	})
}

func byBinding(grants []state.Grant) map[string]state.Grant {
	found := make(map[string]state.Grant, len(grants))
	for _, g := range grants {
		found[g.Binding.Key()] = g
	}
	return found
}

// Comparison is what Plan goes by.
type Comparison struct {
	Want *engine.Want
	Have *state.Record
	// Policy is the live one.
	Policy *iam.Policy
	// Standalone is set for a binding that is a resource of its own, and so is made again if someone removes it.
	Standalone bool
	// Foreign is set if the policy is not the one that the record's grants were made in.
	Foreign bool
}

// Plan compares the wanted bindings, the claimed ones and the policy.
func Plan(ctx context.Context, reader *cloud.Reader, in Comparison) (c Changes, err error) {
	c.policy = in.Policy
	var held map[string]state.Grant
	if in.Have != nil {
		held = byBinding(in.Have.Grants)
	}
	for _, g := range in.Want.Grants {
		claimed, isHeld := held[g.Binding.Key()]
		takes, err := in.takes(ctx, reader, g)
		if err != nil {
			return c, err
		}
		if takes {
			c.Take = append(c.Take, g)
		}
		c.planGrant(in, g, isHeld, claimed.Confirmed && !takes)
	}
	if in.Want.Recalled {
		return c, nil
	}
	for _, g := range unwanted(in.Want, in.Have) {
		// A member that is not known yet may well turn out to be this one.
		if in.Want.Unknown && !in.Want.Follows.New || in.Foreign || !in.Policy.Has(g.Binding) {
			c.Release = append(c.Release, g)
			continue
		}
		fate, err := FateOf(ctx, reader, in.Want.Context, g.Key, in.Have.ID)
		if err != nil {
			return c, err
		}
		if fate == Preexisting && isExact(in.Want, g.Binding) {
			c.evict(g, model.ByTemplate)
			continue
		}
		c.planRelease(in.Want.Node.Name, g, fate)
	}
	return c, nil
}

// takes reports whether a binding that is there already becomes the deployment's, along with its resource.
func (in Comparison) takes(ctx context.Context, reader *cloud.Reader, g state.Grant) (bool, error) {
	adopted := in.Have != nil && in.Have.Undeclared && !in.Foreign
	if in.Want.Recalled || in.Want.Policy.Create != model.AcquireOnly && !adopted || !in.Policy.Has(g.Binding) {
		return false, nil
	}
	if in.Have == nil || in.Foreign {
		return true, nil
	}
	claims, err := reader.Claims(ctx, g.Key)
	return !slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID == in.Have.ID && !c.Preexisting }), err
}

func (c *Changes) planGrant(in Comparison, g state.Grant, held, confirmed bool) {
	b := g.Binding
	// An account that is made again inherits nothing, and the policy may have been read before that.
	recreated := slices.ContainsFunc(in.Want.Follows.Recreated, func(id address.Identity) bool {
		return in.Standalone || strings.HasPrefix(b.Member, "serviceAccount:") && strings.Contains(b.Member, id.ID)
	})
	reason := model.ByTemplate
	switch {
	case held && recreated, held && !in.Policy.Has(b) && len(in.Policy.DeletedTwins(b)) > 0:
		reason = model.ByDependency
	case in.Policy.Has(b):
		if !confirmed {
			c.Add = append(c.Add, g)
		}
		return
	case !confirmed:
	case in.Want.Policy.FixDrift || in.Standalone || isExact(in.Want, b):
		reason = model.ByDrift
	default:
		c.drift = append(c.drift, Field(b, true, model.ByDrift))
		return
	}
	c.Add = append(c.Add, g)
	c.fields = append(c.fields, Field(b, true, reason))
}

func (c *Changes) planRelease(resource string, g state.Grant, fate Fate) {
	if fate == Moves {
		c.Handover = append(c.Handover, g)
		return
	}
	c.Release = append(c.Release, g)
	switch fate {
	case Goes:
		c.fields = append(c.fields, Field(g.Binding, false, model.ByTemplate))
		c.revokes = append(c.revokes, g.Key)
	case Preexisting, Shared:
		c.warnings = append(c.warnings, model.Warnf(model.WarnNotDeleted, resource, "%s keeps %s: %s", g.Binding.Member, g.Binding.Role, fate))
	}
}

// Fate is what happens to a grant or a service when a record gives up its claim. It reads as the reason why it stays.
type Fate string

// The fates.
const (
	Goes        Fate = ""
	Preexisting Fate = "it was there before this deployment asked for it"
	Shared      Fate = "another deployment still wants it"
	Moves       Fate = "another resource of the config now wants it"
	Moved       Fate = "another resource of the config has it"
)

// FateOf looks at the claims on a key.
func FateOf(ctx context.Context, reader *cloud.Reader, plan engine.Context, key, recordID string) (Fate, error) {
	claims, err := reader.Claims(ctx, key)
	return fateOf(claims, recordID, plan.Declared.Has(key), plan.Records.Has), err
}

// fateOf is told whether the config wants the thing still, and which records are the deployment's. Their claims
// go too if it does not.
func fateOf(claims []store.Claim, recordID string, declared bool, isOurs func(recordID string) bool) Fate {
	has := func(test func(store.Claim) bool) bool { return slices.ContainsFunc(claims, test) }
	byOthers := func(c store.Claim) bool { return c.RecordID != recordID && !c.Releasing }
	switch {
	case declared && has(byOthers):
		return Moved
	case declared:
		return Moves
	case !has(func(c store.Claim) bool { return c.RecordID == recordID && !c.Preexisting }):
		return Preexisting
	case has(func(c store.Claim) bool { return byOthers(c) && !isOurs(c.RecordID) }):
		return Shared
	}
	return Goes
}
