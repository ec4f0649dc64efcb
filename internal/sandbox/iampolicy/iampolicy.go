// Package iampolicy serves the IAM policy of any resource, and tells when a grant has spread.
package iampolicy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const (
	emptyPolicyTag = "ACAB"
	maxPrincipals  = 1500
	maxGroups      = 250
)

// Handler returns the handler for one of the three methods on policies, or nil for any other.
func Handler(r *api.Route) api.Handler {
	switch r.Name {
	case "getIamPolicy":
		return getPolicy
	case "setIamPolicy":
		return setPolicy
	case "testIamPermissions":
		return testPermissions
	}
	return nil
}

// policyHolder returns the path and record of the resource whose policy a call is about.
func policyHolder(c *api.Call) (string, *store.Record, error) {
	path := c.Target()
	r, err := c.Find(path)
	if err != nil && c.Route.Kind.GrantedUnseen && !c.Store.Deleted(path) {
		return path, cmp.Or(c.Store.Get(path), &store.Record{}), nil
	}
	// Things that no method makes, such as billing accounts, have policies too.
	if err != nil && c.Route.Sibling("create", "insert") == nil && c.API.Missing == nil {
		if _, err := c.FindOwned(path); err == nil {
			return path, &store.Record{Body: obj.Map{}, Implied: true}, nil
		}
	}
	return path, r, err
}

func getPolicy(c *api.Call) (any, error) {
	path, r, err := policyHolder(c)
	if err != nil {
		return nil, err
	}
	version := cmp.Or(c.Query.Get("options.requestedPolicyVersion"), c.Query.Get("optionsRequestedPolicyVersion"),
		obj.Text(c.Body, "options", "requestedPolicyVersion"), "0")
	if version != "0" && version != "1" && version != "3" {
		return nil, apierr.Invalid("Invalid policy version %s: it must be 0, 1 or 3.", version)
	}
	policy := currentPolicy(c, r)
	if version != "3" && hasConditions(policy) {
		policy = asVersion1(policy)
	}
	return policyAnswer(c, path, policy), nil
}

// currentPolicy returns a resource's policy, in which accounts deleted since are marked so.
func currentPolicy(c *api.Call, r *store.Record) obj.Map {
	if r.Policy == nil {
		return obj.Map{"etag": emptyPolicyTag}
	}
	policy := obj.Clone(r.Policy)
	accounts := obj.Child(policy, "accounts")
	delete(policy, "accounts")
	for _, binding := range obj.Children(policy, "bindings") {
		members := obj.List(binding, "members")
		for i, member := range members {
			if id := obj.Text(accounts, obj.Text(member)); id != "" && id != principal.AccountID(c, obj.Text(member)) {
				members[i] = "deleted:" + obj.Text(member) + "?uid=" + id
				policy["etag"] = fake.Tag(fake.Digest([]any{policy["etag"], id}))
			}
		}
	}
	return policy
}

func policyAnswer(c *api.Call, path string, policy obj.Map) obj.Map {
	if c.ResponseSchema().Has("resourceId") {
		return obj.With(policy, obj.Map{"kind": "storage#policy", "resourceId": "projects/_/buckets/" + respath.Last(path)})
	}
	return policy
}

func hasConditions(policy obj.Map) bool {
	return slices.ContainsFunc(obj.Children(policy, "bindings"), func(b obj.Map) bool { return b["condition"] != nil })
}

// asVersion1 hides conditions behind made-up roles, as Google does for a caller that did not ask for version 3.
func asVersion1(policy obj.Map) obj.Map {
	for _, binding := range obj.Children(policy, "bindings") {
		if condition := binding["condition"]; condition != nil {
			binding["role"] = fmt.Sprintf("%s_withcond_%020x", binding["role"], fake.Digest(condition))
			delete(binding, "condition")
		}
	}
	return obj.With(policy, obj.Map{"version": obj.Number(1)})
}

func setPolicy(c *api.Call) (any, error) {
	path, r, err := policyHolder(c)
	if err != nil {
		return nil, err
	}
	sent := obj.Child(c.Body, "policy")
	if sent == nil && !c.RequestSchema().Has("bindings") {
		return nil, apierr.Invalid("The request has no policy.")
	}
	if sent == nil {
		sent = c.Body
	}
	current := currentPolicy(c, r)
	if err := checkPolicyWrite(c, sent, current); err != nil {
		return nil, err
	}
	policy := obj.With(current, obj.Map{"etag": fake.NewTag(), "version": obj.Number(1)})
	mask := cmp.Or(obj.Text(c.Body, "updateMask"), "bindings")
	if strings.Contains(mask, "bindings") {
		bindings, err := checkedBindings(c, obj.Children(sent, "bindings"), current)
		if err != nil {
			return nil, err
		}
		obj.Assign(policy, bindings, "bindings")
	}
	if strings.Contains(ident.CamelCase(mask), "auditConfigs") {
		obj.Assign(policy, sent["auditConfigs"], "auditConfigs")
	}
	if err := checkPolicySize(policy); err != nil {
		return nil, err
	}
	if hasConditions(policy) {
		policy["version"] = obj.Number(3)
	}
	noteNewGrants(c, path, current, policy)
	stored := obj.With(policy, obj.Map{"accounts": accountIDs(c, policy)})
	c.Store.Put(path, r.Edited(func(r *store.Record) { r.Policy = stored }))
	return policyAnswer(c, path, policy), nil
}

// checkPolicySize counts every appearance of a principal or a domain, and against the lower limit each group once.
func checkPolicySize(policy obj.Map) error {
	var members []any
	for _, binding := range obj.Children(policy, "bindings") {
		members = append(members, obj.List(binding, "members")...)
	}
	principals, domains, groups := len(members), 0, map[string]bool{}
	for _, member := range members {
		if strings.HasPrefix(obj.Text(member), "domain:") {
			domains++
		} else if strings.HasPrefix(obj.Text(member), "group:") {
			groups[foldMember(obj.Text(member))] = true
		}
	}
	for _, service := range obj.Children(policy, "auditConfigs") {
		for _, log := range obj.Children(service, "auditLogConfigs") {
			principals += len(obj.List(log, "exemptedMembers"))
		}
	}
	switch {
	case principals > maxPrincipals:
		return apierr.Invalid("The number of members in the policy (%d) is larger than the maximum allowed size 1,500.", principals)
	case domains+len(groups) > maxGroups:
		return apierr.Invalid("The number of groups and domains in the policy (%d) is larger than the maximum allowed size 250.", domains+len(groups))
	}
	return nil
}

func checkPolicyWrite(c *api.Call, sent, current obj.Map) error {
	etag, version := obj.Text(sent, "etag"), obj.Int(sent, "version")
	switch {
	case etag != "" && etag != current["etag"] && c.API.Legacy:
		return apierr.ConditionNotMet("At least one of the pre-conditions you specified did not hold.")
	case etag != "" && etag != current["etag"]:
		return apierr.New(apierr.Aborted, "There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.")
	case version != 0 && version != 1 && version != 3:
		return apierr.Invalid("Invalid policy version %d: it must be 0, 1 or 3.", version)
	case version < 3 && hasConditions(sent):
		return apierr.Invalid("Specified policy version (%d) must be at least 3 based on the policy's contents.", version)
	case version < 3 && etag != "" && hasConditions(current):
		return apierr.Invalid("Specified policy version (%d) cannot be less than the existing policy version (3).", version)
	}
	return nil
}

// checkedBindings returns bindings as Google keeps them: one for each role and condition, sorted, and none
// empty. It returns nil if none is left.
func checkedBindings(c *api.Call, sent []obj.Map, current obj.Map) (any, error) {
	spellings := map[string]string{}
	for _, binding := range obj.Children(current, "bindings") {
		for _, member := range obj.List(binding, "members") {
			spellings[foldMember(obj.Text(member))] = obj.Text(member)
		}
	}
	var bindings []any
	for _, binding := range sent {
		if err := cmp.Or(checkRole(binding), checkRoleLives(c, binding, current)); err != nil {
			return nil, err
		}
		for _, member := range obj.List(binding, "members") {
			spelling, known := spellings[foldMember(obj.Text(member))]
			if !known {
				var err error
				if spelling, err = newMember(c, obj.Text(member)); err != nil {
					return nil, err
				}
				spellings[foldMember(spelling)] = spelling
			}
			bindings = grant(bindings, binding, spelling)
		}
	}
	slices.SortStableFunc(bindings, func(a, b any) int { return strings.Compare(obj.Text(a, "role"), obj.Text(b, "role")) })
	return obj.NilIfNone(bindings), nil
}

func grant(bindings []any, like obj.Map, member string) []any {
	i := slices.IndexFunc(bindings, func(b any) bool {
		return obj.At(b, "role") == like["role"] && reflect.DeepEqual(obj.At(b, "condition"), like["condition"])
	})
	if i < 0 {
		i, bindings = len(bindings), append(bindings, obj.Pick(like, "role", "condition"))
	}
	members := obj.List(bindings[i], "members")
	if place, found := slices.BinarySearchFunc(members, member, func(m any, target string) int { return strings.Compare(obj.Text(m), target) }); !found {
		obj.Child(bindings[i])["members"] = slices.Insert(members, place, any(member))
	}
	return bindings
}

func checkRole(binding obj.Map) error {
	role := obj.Text(binding, "role")
	if !strings.HasPrefix(role, "roles/") && !strings.Contains(role, "/roles/") || strings.Contains(role, "_withcond_") {
		return apierr.Invalid("Role %s is not supported for this resource.", role)
	}
	if binding["condition"] != nil && obj.Text(binding, "condition", "expression") == "" {
		return apierr.Invalid("The condition of a binding of %s has no expression.", role)
	}
	return nil
}

// foldMember lowers the part of a member in which case does not matter: an e-mail address or a domain.
func foldMember(member string) string {
	if kind, address, _ := strings.Cut(member, ":"); slices.Contains([]string{"user", "group", "serviceAccount", "domain"}, kind) {
		return kind + ":" + strings.ToLower(address)
	}
	return member
}

// newMember checks a member that the policy does not have yet, and returns Google's spelling of it.
func newMember(c *api.Call, member string) (string, error) {
	kind, address, _ := strings.Cut(member, ":")
	switch kind {
	case "allUsers", "allAuthenticatedUsers":
		if address == "" {
			return member, nil
		}
	case "serviceAccount":
		if !principal.AccountUsable(c, strings.ToLower(address), "grant") {
			return "", apierr.Invalid("Service account %s does not exist.", address)
		}
		if address != "" {
			return foldMember(member), nil
		}
	case "user", "group", "domain", "deleted", "principal", "principalSet", "principalHierarchy", "projectOwner", "projectEditor", "projectViewer":
		if address != "" {
			return member, nil
		}
	}
	return "", apierr.Invalid("The member %s is of an unknown type. Please set a valid type prefix for the member.", member)
}

// testPermissions grants everything: the sandbox has one caller, who owns it all.
func testPermissions(c *api.Call) (any, error) {
	if c.Query.Has("permissions") {
		return obj.Map{"permissions": c.Query["permissions"]}, nil
	}
	return obj.Pick(c.Body, "permissions"), nil
}

// accountIDs returns the unique ids of a policy's members: a grant is to an account, not to its address.
func accountIDs(c *api.Call, policy obj.Map) obj.Map {
	ids := obj.Map{}
	for _, binding := range obj.Children(policy, "bindings") {
		for _, member := range obj.List(binding, "members") {
			if id := principal.AccountID(c, obj.Text(member)); id != "" {
				ids[obj.Text(member)] = id
			}
		}
	}
	return ids
}

// checkRoleLives refuses a new member for a deleted role. The members that it has may stay.
func checkRoleLives(c *api.Call, binding, current obj.Map) error {
	if !principal.RoleIsDeleted(c, obj.Text(binding, "role")) {
		return nil
	}
	for _, granted := range grantsOf(obj.Map{"bindings": []any{binding}}) {
		if !slices.Contains(grantsOf(current), granted) {
			return apierr.Invalid("Role (%s) does not exist in the resource's hierarchy.", obj.Text(binding, "role"))
		}
	}
	return nil
}
