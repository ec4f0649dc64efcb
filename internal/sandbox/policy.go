package sandbox

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	emptyPolicyTag = "ACAB"
	maxPrincipals  = 1500
	maxGroups      = 250
)

// policyHandler returns the handler for one of the three methods on policies, or nil for any other.
func policyHandler(r *route) handler {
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
func (c *call) policyHolder() (string, *record, error) {
	path := c.target()
	r, err := c.find(path)
	if err != nil && c.route.kind.grantedUnseen && !c.store.deleted(path) {
		return path, cmp.Or(c.store.get(path), &record{}), nil
	}
	// Things that no method makes, such as billing accounts, have policies too.
	if err != nil && c.route.sibling("create", "insert") == nil && c.api.missing == nil {
		if _, err := c.findOwned(path); err == nil {
			return path, &record{Body: object{}, Implied: true}, nil
		}
	}
	return path, r, err
}

func getPolicy(c *call) (any, error) {
	path, r, err := c.policyHolder()
	if err != nil {
		return nil, err
	}
	version := cmp.Or(c.query.Get("options.requestedPolicyVersion"), c.query.Get("optionsRequestedPolicyVersion"),
		text(c.body, "options", "requestedPolicyVersion"), "0")
	if version != "0" && version != "1" && version != "3" {
		return nil, invalid("Invalid policy version %s: it must be 0, 1 or 3.", version)
	}
	policy := c.currentPolicy(r)
	if version != "3" && hasConditions(policy) {
		policy = asVersion1(policy)
	}
	return c.policyAnswer(path, policy), nil
}

// currentPolicy returns a resource's policy, in which accounts deleted since are marked so.
func (c *call) currentPolicy(r *record) object {
	if r.Policy == nil {
		return object{"etag": emptyPolicyTag}
	}
	policy := clone(r.Policy)
	accounts := child(policy, "accounts")
	delete(policy, "accounts")
	for _, binding := range children(policy, "bindings") {
		members := list(binding, "members")
		for i, member := range members {
			if id := text(accounts, text(member)); id != "" && id != c.accountID(text(member)) {
				members[i] = "deleted:" + text(member) + "?uid=" + id
				policy["etag"] = tag(digest([]any{policy["etag"], id}))
			}
		}
	}
	return policy
}

func (c *call) policyAnswer(path string, policy object) object {
	if c.responseSchema().Has("resourceId") {
		return with(policy, object{"kind": "storage#policy", "resourceId": "projects/_/buckets/" + lastSegment(path)})
	}
	return policy
}

func hasConditions(policy object) bool {
	return slices.ContainsFunc(children(policy, "bindings"), func(b object) bool { return b["condition"] != nil })
}

// asVersion1 hides conditions behind made-up roles, as Google does for a caller that did not ask for version 3.
func asVersion1(policy object) object {
	for _, binding := range children(policy, "bindings") {
		if condition := binding["condition"]; condition != nil {
			binding["role"] = fmt.Sprintf("%s_withcond_%020x", binding["role"], digest(condition))
			delete(binding, "condition")
		}
	}
	return with(policy, object{"version": number(1)})
}

func setPolicy(c *call) (any, error) {
	path, r, err := c.policyHolder()
	if err != nil {
		return nil, err
	}
	sent := child(c.body, "policy")
	if sent == nil && !c.requestSchema().Has("bindings") {
		return nil, invalid("The request has no policy.")
	}
	if sent == nil {
		sent = c.body
	}
	current := c.currentPolicy(r)
	if err := c.checkPolicyWrite(sent, current); err != nil {
		return nil, err
	}
	policy := with(current, object{"etag": newTag(), "version": number(1)})
	mask := cmp.Or(text(c.body, "updateMask"), "bindings")
	if strings.Contains(mask, "bindings") {
		bindings, err := c.checkedBindings(children(sent, "bindings"), current)
		if err != nil {
			return nil, err
		}
		assign(policy, bindings, "bindings")
	}
	if strings.Contains(camelCase(mask), "auditConfigs") {
		assign(policy, sent["auditConfigs"], "auditConfigs")
	}
	if err := checkPolicySize(policy); err != nil {
		return nil, err
	}
	if hasConditions(policy) {
		policy["version"] = number(3)
	}
	c.noteNewGrants(path, current, policy)
	stored := with(policy, object{"accounts": c.accountIDs(policy)})
	c.store.put(path, r.edited(func(r *record) { r.Policy = stored }))
	return c.policyAnswer(path, policy), nil
}

// checkPolicySize counts every appearance of a principal or a domain, and against the lower limit each group once.
func checkPolicySize(policy object) error {
	var members []any
	for _, binding := range children(policy, "bindings") {
		members = append(members, list(binding, "members")...)
	}
	principals, domains, groups := len(members), 0, map[string]bool{}
	for _, member := range members {
		if strings.HasPrefix(text(member), "domain:") {
			domains++
		} else if strings.HasPrefix(text(member), "group:") {
			groups[foldMember(text(member))] = true
		}
	}
	for _, service := range children(policy, "auditConfigs") {
		for _, log := range children(service, "auditLogConfigs") {
			principals += len(list(log, "exemptedMembers"))
		}
	}
	switch {
	case principals > maxPrincipals:
		return invalid("The number of members in the policy (%d) is larger than the maximum allowed size 1,500.", principals)
	case domains+len(groups) > maxGroups:
		return invalid("The number of groups and domains in the policy (%d) is larger than the maximum allowed size 250.", domains+len(groups))
	}
	return nil
}

func (c *call) checkPolicyWrite(sent, current object) error {
	etag, version := text(sent, "etag"), integer(sent, "version")
	switch {
	case etag != "" && etag != current["etag"] && c.api.legacy:
		return conditionNotMet("At least one of the pre-conditions you specified did not hold.")
	case etag != "" && etag != current["etag"]:
		return failure(codeAborted, "There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.")
	case version != 0 && version != 1 && version != 3:
		return invalid("Invalid policy version %d: it must be 0, 1 or 3.", version)
	case version < 3 && hasConditions(sent):
		return invalid("Specified policy version (%d) must be at least 3 based on the policy's contents.", version)
	case version < 3 && etag != "" && hasConditions(current):
		return invalid("Specified policy version (%d) cannot be less than the existing policy version (3).", version)
	}
	return nil
}

// checkedBindings returns bindings as Google keeps them: one for each role and condition, sorted, and none
// empty. It returns nil if none is left.
func (c *call) checkedBindings(sent []object, current object) (any, error) {
	spellings := map[string]string{}
	for _, binding := range children(current, "bindings") {
		for _, member := range list(binding, "members") {
			spellings[foldMember(text(member))] = text(member)
		}
	}
	var bindings []any
	for _, binding := range sent {
		if err := cmp.Or(checkRole(binding), c.checkRoleLives(binding, current)); err != nil {
			return nil, err
		}
		for _, member := range list(binding, "members") {
			spelling, known := spellings[foldMember(text(member))]
			if !known {
				var err error
				if spelling, err = c.newMember(text(member)); err != nil {
					return nil, err
				}
				spellings[foldMember(spelling)] = spelling
			}
			bindings = grant(bindings, binding, spelling)
		}
	}
	slices.SortStableFunc(bindings, func(a, b any) int { return strings.Compare(text(a, "role"), text(b, "role")) })
	return nilIfNone(bindings), nil
}

func grant(bindings []any, like object, member string) []any {
	i := slices.IndexFunc(bindings, func(b any) bool {
		return at(b, "role") == like["role"] && reflect.DeepEqual(at(b, "condition"), like["condition"])
	})
	if i < 0 {
		i, bindings = len(bindings), append(bindings, pick(like, "role", "condition"))
	}
	members := list(bindings[i], "members")
	if place, found := slices.BinarySearchFunc(members, member, func(m any, target string) int { return strings.Compare(text(m), target) }); !found {
		child(bindings[i])["members"] = slices.Insert(members, place, any(member))
	}
	return bindings
}

func checkRole(binding object) error {
	role := text(binding, "role")
	if !strings.HasPrefix(role, "roles/") && !strings.Contains(role, "/roles/") || strings.Contains(role, "_withcond_") {
		return invalid("Role %s is not supported for this resource.", role)
	}
	if binding["condition"] != nil && text(binding, "condition", "expression") == "" {
		return invalid("The condition of a binding of %s has no expression.", role)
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
func (c *call) newMember(member string) (string, error) {
	kind, address, _ := strings.Cut(member, ":")
	switch kind {
	case "allUsers", "allAuthenticatedUsers":
		if address == "" {
			return member, nil
		}
	case "serviceAccount":
		if !c.accountUsable(strings.ToLower(address), "grant") {
			return "", invalid("Service account %s does not exist.", address)
		}
		if address != "" {
			return foldMember(member), nil
		}
	case "user", "group", "domain", "deleted", "principal", "principalSet", "principalHierarchy", "projectOwner", "projectEditor", "projectViewer":
		if address != "" {
			return member, nil
		}
	}
	return "", invalid("The member %s is of an unknown type. Please set a valid type prefix for the member.", member)
}

// testPermissions grants everything: the sandbox has one caller, who owns it all.
func testPermissions(c *call) (any, error) {
	if c.query.Has("permissions") {
		return object{"permissions": c.query["permissions"]}, nil
	}
	return pick(c.body, "permissions"), nil
}
