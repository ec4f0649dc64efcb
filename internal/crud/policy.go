package crud

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// Binding gives one member one role.
type Binding struct {
	Role      string     `json:"role"`
	Member    string     `json:"member"`
	Condition *Condition `json:"condition,omitempty"`
}

// Condition limits a binding. It is a part of the binding's identity.
type Condition struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Expression  string `json:"expression,omitempty"`
	Location    string `json:"location,omitempty"`
}

// Key is equal for bindings that Google takes for the same.
func (b Binding) Key() string {
	key, _ := json.Marshal([]any{b.Role, b.Condition, foldMember(b.Member)})
	return string(key)
}

// foldMember lowers an address's case. The type before it is case-sensitive, and so is all of a principal.
func foldMember(member string) string {
	kind, address, _ := strings.Cut(member, ":")
	if address == "" || strings.HasPrefix(kind, "principal") {
		return member
	}
	return kind + ":" + strings.ToLower(address)
}

// group is a binding as Google writes it.
type group struct {
	Role      string     `json:"role"`
	Members   []string   `json:"members"`
	Condition *Condition `json:"condition,omitempty"`
}

// ParseBindings reads Google's [{role, members, condition}]. Mistakes are document.Problems, with paths that
// start at the list.
func ParseBindings(bindings any) ([]Binding, error) {
	var groups []group
	if err := tree.Decode(bindings, &groups); err != nil {
		return nil, err
	}
	var parsed []Binding
	var problems document.Problems
	for i, g := range groups {
		if g.Role == "" {
			problems = append(problems, document.Problem{Path: fmt.Sprintf("[%d].role", i), Message: "is required"})
		}
		for j, member := range g.Members {
			if message := checkMember(member); message != "" {
				problems = append(problems, document.Problem{Path: fmt.Sprintf("[%d].members[%d]", i, j), Message: message})
			}
			parsed = append(parsed, Binding{Role: g.Role, Member: member, Condition: g.Condition})
		}
	}
	if len(parsed) > maxMembers {
		return nil, fault.Invalid("the bindings have more than the limit of %d members", maxMembers)
	}
	return parsed, problems.Err()
}

// maxMembers is twice what Google allows in a policy. Each is looked for among the others.
const maxMembers = 3000

func checkMember(member string) string {
	everyone := []string{"allUsers", "allAuthenticatedUsers"}
	if kind, address, _ := strings.Cut(member, ":"); kind != "" && address != "" ||
		slices.Contains(everyone, member) || value.IsPlaceholder(member) {
		return ""
	}
	return fmt.Sprintf("%q is not a member, such as user:EMAIL, serviceAccount:EMAIL or allUsers%s", member, document.Suggest(member, everyone))
}

func parseGrant(properties map[string]any) (*Binding, error) {
	var b Binding
	fields := map[string]any{"role": properties["role"], "member": properties["member"], "condition": properties["condition"]}
	if err := tree.Decode(fields, &b); err != nil {
		return nil, err
	}
	if message := checkMember(b.Member); message != "" {
		return nil, document.Problems{{Path: "member", Message: message}}
	}
	return &b, nil
}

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

func parsePolicy(body map[string]any) (*Policy, error) {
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

func (p *Policy) clone() *Policy { return &Policy{fields: p.fields, groups: slices.Clone(p.groups)} }

func (g *policyGroup) isFor(b Binding) bool {
	return g.Role == b.Role && (g.Condition == b.Condition || g.Condition != nil && b.Condition != nil && *g.Condition == *b.Condition)
}

func (b Binding) isMember(member string) bool {
	return strings.EqualFold(member, b.Member) && foldMember(member) == foldMember(b.Member)
}

// BeforeWrite makes an edit of ModifyPolicy depend on prepare, which runs before the policy is written and
// beside those of the other edits that share the write.
func (p *Policy) BeforeWrite(prepare func() error) { p.preparation = prepare }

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

func (p *Policy) sameBindings(other *Policy) bool {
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

// Undeleted returns the binding as it was before its member was deleted, if it was.
func (b Binding) Undeleted() Binding {
	if was, deleted := strings.CutPrefix(b.Member, "deleted:"); deleted {
		b.Member, _, _ = strings.Cut(was, "?uid=")
	}
	return b
}

var exemptedMembers, _ = document.ParsePath("auditConfigs[*].auditLogConfigs[*].exemptedMembers[*]")

// AuditExemptions counts the members that the policy exempts from audit logs, once for each log.
func (p *Policy) AuditExemptions() int { return len(exemptedMembers.Lookup(p.fields)) }

// JSON returns the policy in Google's form.
func (p *Policy) JSON() map[string]any {
	body := map[string]any{}
	maps.Copy(body, p.fields)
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
