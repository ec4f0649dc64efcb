package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

// The rules of Cloud Armor's policies and of firewall policies have methods of their own, which find them by priority.

const defaultRulePriority = "2147483647"

func completeSecurityPolicy(c *call, body, old object) error {
	if c.route.Name == "patch" && body["rules"] == nil {
		body["rules"] = cloneValue(old["rules"])
	}
	if old == nil && body["rules"] == nil {
		body["rules"] = []any{object{
			"priority": number(integer(defaultRulePriority)), "action": "allow", "description": "default rule",
			"match": object{"versionedExpr": "SRC_IPS_V1", "config": object{"srcIpRanges": []any{"*"}}},
		}}
	}
	for _, rule := range children(body, "rules") {
		fill(rule, object{"kind": "compute#securityPolicyRule", "description": "", "preview": false})
	}
	sortRules(body)
	fill(body, object{"type": "CLOUD_ARMOR"})
	switch {
	case c.route.Name == "patch" && differences(old["rules"], body["rules"], "rules") != nil:
		return invalid("Invalid value for field 'resource.rules': rules cannot be updated with patch. Use addRule, patchRule and removeRule.")
	case indexBy(body, "rules", "priority", defaultRulePriority) < 0:
		return invalid("Invalid value for field 'resource.rules': every security policy must have a default rule at priority %s.", defaultRulePriority)
	}
	return nil
}

func sortRules(policy object) {
	slices.SortStableFunc(list(policy, "rules"), func(a, b any) int { return cmp.Compare(integer(a, "priority"), integer(b, "priority")) })
}

// ruleIndex finds the rule whose priority is in the query.
func (c *call) ruleIndex(policy object) (int, error) {
	priority := cmp.Or(c.query.Get("priority"), "0")
	i := indexBy(policy, "rules", "priority", priority)
	if i < 0 {
		return i, invalid("Invalid value for field 'priority': '%s'. The policy does not contain a rule at that priority.", priority)
	}
	return i, nil
}

func getRule(c *call) (any, error) {
	r, err := c.find(c.target())
	if err != nil {
		return nil, err
	}
	i, err := c.ruleIndex(r.Body)
	if err != nil {
		return nil, err
	}
	return list(r.Body, "rules")[i], nil
}

func addRule(c *call, policy object) error { return insertRule(policy, c.body) }

func insertRule(policy, rule object) error {
	priority := cmp.Or(text(rule, "priority"), "0")
	if indexBy(policy, "rules", "priority", priority) >= 0 {
		return invalid("Invalid value for field 'resource.priority': '%s'. Cannot have rules with the same priorities.", priority)
	}
	policy["rules"] = append(list(policy, "rules"), with(rule, object{"priority": number(integer(priority))}))
	sortRules(policy)
	return nil
}

// patchRule merges the request into the rule. Its mask names the fields to clear, where the request lacks them.
func patchRule(c *call, policy object) error {
	i, err := c.ruleIndex(policy)
	if err != nil {
		return err
	}
	rule := mergePatch(children(policy, "rules")[i], c.body)
	for path := range strings.SplitSeq(c.mask(), ",") {
		if keys, ok := maskKeys(path, c.requestSchema()); ok {
			assign(rule, at(c.body, keys...), keys...)
		}
	}
	policy["rules"] = slices.Delete(list(policy, "rules"), i, i+1)
	return insertRule(policy, rule)
}

func removeRule(c *call, policy object) error {
	i, err := c.ruleIndex(policy)
	if err == nil {
		policy["rules"] = slices.Delete(list(policy, "rules"), i, i+1)
	}
	return err
}
