package policy

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider/declare"
)

// Grant gives one member one role.
type Grant struct {
	Role, Member string
	// Condition is the expression that limits the grant, if it has one.
	Condition string
}

func (g Grant) fields() map[string]any {
	return map[string]any{"role": g.Role, "member": g.Member, "condition": g.Condition}
}

// memberFields are where IAM policies and the older access lists name who is given a role.
var memberFields = []string{"members", "member", "iamMember", "entity", "specialGroup", "userByEmail", "groupByEmail", "domain"}

// addedGrants finds grants wherever a body has them, so that no method or provider is a way round the rules.
func addedGrants(w *Write) []Grant {
	seen := map[Grant]bool{}
	for _, grant := range grantsIn(w.Old, w) {
		seen[grant] = true
	}
	inBody := slices.DeleteFunc(grantsIn(w.Resource, w), func(grant Grant) bool { return seen[grant] })
	clear(seen)
	var added []Grant
	for _, grant := range slices.Concat(w.Grants, inBody) {
		if !seen[grant] {
			added = append(added, grant)
		}
		seen[grant] = true
	}
	return added
}

func grantsIn(value any, w *Write) (grants []Grant) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			grants = append(grants, grantsIn(item, w)...)
		}
	case map[string]any:
		grants = grantsOf(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			child := value[key]
			if patch, ok := child.(map[string]any); ok && key == declare.PolicyPatch {
				child = patch["add"]
			}
			if text, ok := child.(string); ok && (key == "policy" || key == "bindings") && w.isUnknown(text) {
				grants = append(grants, Grant{Role: text, Member: text, Condition: text})
			}
			if key != "labels" {
				grants = append(grants, grantsIn(child, w)...)
			}
		}
	}
	return grants
}

// grantsOf reads one binding, or one entry of an access list.
func grantsOf(binding map[string]any) (grants []Grant) {
	role, ok := binding["role"].(string)
	if !ok {
		return nil
	}
	condition, _ := binding["condition"].(map[string]any)
	expression, _ := condition["expression"].(string)
	for _, field := range memberFields {
		members, isList := binding[field].([]any)
		if !isList {
			members = []any{binding[field]}
		}
		for _, member := range members {
			if text, ok := member.(string); ok {
				grants = append(grants, Grant{Role: role, Member: text, Condition: expression})
			}
		}
	}
	return grants
}
