// Package iam has IAM policies and their bindings as values. It makes no calls.
package iam

import (
	"encoding/json"
	"fmt"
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

func (b Binding) isMember(member string) bool {
	return strings.EqualFold(member, b.Member) && foldMember(member) == foldMember(b.Member)
}

// Undeleted returns the binding as it was before its member was deleted, if it was.
func (b Binding) Undeleted() Binding {
	if was, deleted := strings.CutPrefix(b.Member, "deleted:"); deleted {
		b.Member, _, _ = strings.Cut(was, "?uid=")
	}
	return b
}

// Address is the member without its kind. It is empty for allUsers and the like.
func (b Binding) Address() string {
	_, address, _ := strings.Cut(foldMember(b.Member), ":")
	return address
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

// ParseGrant reads the properties of a resource that declares one binding.
func ParseGrant(properties map[string]any) (*Binding, error) {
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
