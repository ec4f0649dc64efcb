package compute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// The rules of Cloud Armor's policies and of firewall policies have methods of their own, which find them by priority.

const defaultRulePriority = "2147483647"

func completeSecurityPolicy(c *api.Call, body, old obj.Map) error {
	if c.Route.Name == "patch" && body["rules"] == nil {
		body["rules"] = obj.CloneValue(old["rules"])
	}
	if old == nil && body["rules"] == nil {
		body["rules"] = []any{obj.Map{
			"priority": obj.Number(obj.Int(defaultRulePriority)), "action": "allow", "description": "default rule",
			"match": obj.Map{"versionedExpr": "SRC_IPS_V1", "config": obj.Map{"srcIpRanges": []any{"*"}}},
		}}
	}
	for _, rule := range obj.Children(body, "rules") {
		obj.Fill(rule, obj.Map{"kind": "compute#securityPolicyRule", "description": "", "preview": false})
	}
	sortRules(body)
	obj.Fill(body, obj.Map{"type": "CLOUD_ARMOR"})
	switch {
	case c.Route.Name == "patch" && fields.Differences(old["rules"], body["rules"], "rules") != nil:
		return apierr.Invalid("Invalid value for field 'resource.rules': rules cannot be updated with patch. Use addRule, patchRule and removeRule.")
	case obj.IndexBy(body, "rules", "priority", defaultRulePriority) < 0:
		return apierr.Invalid("Invalid value for field 'resource.rules': every security policy must have a default rule at priority %s.", defaultRulePriority)
	}
	return nil
}

func sortRules(policy obj.Map) {
	slices.SortStableFunc(obj.List(policy, "rules"), func(a, b any) int { return cmp.Compare(obj.Int(a, "priority"), obj.Int(b, "priority")) })
}

// ruleIndex finds the rule whose priority is in the query.
func ruleIndex(c *api.Call, policy obj.Map) (int, error) {
	priority := cmp.Or(c.Query.Get("priority"), "0")
	i := obj.IndexBy(policy, "rules", "priority", priority)
	if i < 0 {
		return i, apierr.Invalid("Invalid value for field 'priority': '%s'. The policy does not contain a rule at that priority.", priority)
	}
	return i, nil
}

func getRule(c *api.Call) (any, error) {
	r, err := c.Find(c.Target())
	if err != nil {
		return nil, err
	}
	i, err := ruleIndex(c, r.Body)
	if err != nil {
		return nil, err
	}
	return obj.List(r.Body, "rules")[i], nil
}

func addRule(c *api.Call, policy obj.Map) error { return insertRule(policy, c.Body) }

func insertRule(policy, rule obj.Map) error {
	priority := cmp.Or(obj.Text(rule, "priority"), "0")
	if obj.IndexBy(policy, "rules", "priority", priority) >= 0 {
		return apierr.Invalid("Invalid value for field 'resource.priority': '%s'. Cannot have rules with the same priorities.", priority)
	}
	policy["rules"] = append(obj.List(policy, "rules"), obj.With(rule, obj.Map{"priority": obj.Number(obj.Int(priority))}))
	sortRules(policy)
	return nil
}

// patchRule merges the request into the rule. Its mask names the fields to clear, where the request lacks them.
func patchRule(c *api.Call, policy obj.Map) error {
	i, err := ruleIndex(c, policy)
	if err != nil {
		return err
	}
	rule := fields.MergePatch(obj.Children(policy, "rules")[i], c.Body)
	for path := range strings.SplitSeq(c.Mask(), ",") {
		if keys, ok := fields.MaskKeys(path, c.RequestSchema()); ok {
			obj.Assign(rule, obj.At(c.Body, keys...), keys...)
		}
	}
	policy["rules"] = slices.Delete(obj.List(policy, "rules"), i, i+1)
	return insertRule(policy, rule)
}

func removeRule(c *api.Call, policy obj.Map) error {
	i, err := ruleIndex(c, policy)
	if err == nil {
		policy["rules"] = slices.Delete(obj.List(policy, "rules"), i, i+1)
	}
	return err
}
