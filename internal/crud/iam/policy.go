package iam

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Policy is an IAM policy. Whatever an edit does not touch goes back to the API as it came.
type Policy struct {
	// fields is the policy but for its bindings: its etag, audit configs and so on.
	fields map[string]any
	groups []policyGroup
	// preparation belongs to the edit that was given this copy.
	preparation func() error
}

// A policyGroup is a binding of a live policy. Its members are never changed in place, so copies share them.
type policyGroup struct {
	group
	fields map[string]any
}

// ParsePolicy reads a policy as an API returns it.
func ParsePolicy(body map[string]any) (*Policy, error) {
	p := &Policy{fields: maps.Clone(body)}
	delete(p.fields, "bindings")
	items, _ := body["bindings"].([]any)
	for _, item := range items {
		g := policyGroup{}
		g.fields, _ = item.(map[string]any)
		text, err := json.Marshal(item)
		if err == nil {
			err = json.Unmarshal(text, &g.group)
		}
		if err != nil {
			return nil, fmt.Errorf("the API's policy has a binding that cannot be read: %w", err)
		}
		p.groups = append(p.groups, g)
	}
	return p, nil
}

// Clone returns a copy to edit, with no preparation.
func (p *Policy) Clone() *Policy { return &Policy{fields: p.fields, groups: slices.Clone(p.groups)} }

func (g *policyGroup) isFor(b Binding) bool {
	return g.Role == b.Role && (g.Condition == b.Condition || g.Condition != nil && b.Condition != nil && *g.Condition == *b.Condition)
}

// BeforeWrite makes the edit that was given this copy depend on prepare, which runs before the policy is
// written and beside those of the other edits that share the write.
func (p *Policy) BeforeWrite(prepare func() error) { p.preparation = prepare }

// Preparation returns what BeforeWrite was given, or nil.
func (p *Policy) Preparation() func() error { return p.preparation }

// Has reports whether the member has the role, under the same condition.
func (p *Policy) Has(b Binding) bool {
	return slices.ContainsFunc(p.groups, func(g policyGroup) bool { return g.isFor(b) && slices.ContainsFunc(g.Members, b.isMember) })
}

// Add gives the member the role, unless it has it.
func (p *Policy) Add(b Binding) {
	if p.Has(b) {
		return
	}
	at := slices.IndexFunc(p.groups, func(g policyGroup) bool { return g.isFor(b) })
	if at < 0 {
		at, p.groups = len(p.groups), append(p.groups, policyGroup{group: group{Role: b.Role, Condition: b.Condition}})
	}
	p.groups[at].Members = append(slices.Clip(p.groups[at].Members), b.Member)
}

// Remove takes the role from the member.
func (p *Policy) Remove(b Binding) {
	for i, g := range p.groups {
		if g.isFor(b) {
			p.groups[i].Members = slices.DeleteFunc(slices.Clone(g.Members), b.isMember)
		}
	}
}

// Bindings lists every member's roles.
func (p *Policy) Bindings() []Binding {
	var bindings []Binding
	for _, g := range p.groups {
		for _, member := range g.Members {
			bindings = append(bindings, Binding{Role: g.Role, Member: member, Condition: g.Condition})
		}
	}
	return bindings
}

// SameBindings reports whether two policies give the same members the same roles.
func (p *Policy) SameBindings(other *Policy) bool {
	keys := func(p *Policy) map[string]bool {
		set := map[string]bool{}
		for _, b := range p.Bindings() {
			set[b.Key()] = true
		}
		return set
	}
	return maps.Equal(keys(p), keys(other))
}

// DeletedTwins finds what a binding has become since its member was deleted.
func (p *Policy) DeletedTwins(b Binding) (twins []Binding) {
	for _, g := range p.groups {
		if !g.isFor(b) {
			continue
		}
		for _, member := range g.Members {
			twin := Binding{Role: g.Role, Member: member, Condition: g.Condition}
			if alive := twin.Undeleted().Member; alive != member && b.isMember(alive) {
				twins = append(twins, twin)
			}
		}
	}
	return twins
}

var exemptedMembers, _ = document.ParsePath("auditConfigs[*].auditLogConfigs[*].exemptedMembers[*]")

// AuditExemptions counts the members that the policy exempts from audit logs, once for each log.
func (p *Policy) AuditExemptions() int { return len(exemptedMembers.Lookup(p.fields)) }

// JSON returns the policy in Google's form.
func (p *Policy) JSON() map[string]any {
	body := tree.Union(p.fields, nil)
	var bindings []any
	for _, g := range p.groups {
		if len(g.Members) == 0 {
			continue // Google refuses an empty binding
		}
		var binding map[string]any
		text, _ := json.Marshal(g.group)
		_ = document.DecodeJSON(text, &binding) // our own JSON
		for name, value := range g.fields {
			if name != "members" {
				binding[name] = value
			}
		}
		bindings = append(bindings, binding)
	}
	if bindings != nil {
		body["bindings"] = bindings
	}
	return body
}
