package sandbox

import "slices"

func managedGroupPath(c *call) string {
	return ownerPath(c.path) + "/instanceGroups/" + lastSegment(c.path)
}

func completeGroupManager(c *call, body, old object) error {
	if err := settleTemplate(c, body, old); err != nil {
		return err
	}
	if len(child(body, "resourcePolicies")) == 0 {
		delete(body, "resourcePolicies")
	}
	fill(body, object{
		"baseInstanceName": lastSegment(c.path), "instanceGroup": managedGroupPath(c),
		"status": object{
			"isStable": true, "versionTarget": object{"isReached": true}, "allInstancesConfig": object{"effective": true},
			"stateful": object{"hasStatefulConfig": false, "perInstanceConfigs": object{"allEffective": true}},
		},
	})
	return nil
}

// settleTemplate keeps instanceTemplate and versions in step. Where a request has both, versions wins.
func settleTemplate(c *call, body, old object) error {
	versions := children(body, "versions")
	alone := len(list(c.body, "versions")) == 0 && text(c.body, "instanceTemplate") != ""
	if versions == nil || alone && c.linkPath(text(body, "instanceTemplate")) != c.linkPath(text(old, "instanceTemplate")) {
		if body["instanceTemplate"] != nil {
			body["versions"] = []any{pick(body, "instanceTemplate")}
		}
		return nil
	}
	main := slices.IndexFunc(versions, func(version object) bool {
		return at(version, "targetSize", "fixed") == nil && at(version, "targetSize", "percent") == nil
	})
	if main < 0 {
		return invalid("Invalid value for field 'resource.versions': exactly one version must leave targetSize unset.")
	}
	assign(body, versions[main]["instanceTemplate"], "instanceTemplate")
	return nil
}

func createManagedGroup(c *call, manager object) {
	c.store.put(managedGroupPath(c), &record{Implied: true, Body: with(pick(manager, "name", "zone", "region", "namedPorts", "creationTimestamp"), object{
		"kind": "compute#instanceGroup", "id": newDigits(19), "selfLink": manager["instanceGroup"], "size": manager["targetSize"], "fingerprint": newTag(),
	})})
}

func deleteManagedGroup(c *call, _ object) { c.store.put(managedGroupPath(c), nil) }

func resizeGroup(c *call, manager object) error {
	manager["targetSize"] = number(integer(c.query.Get("size")))
	return nil
}

func setGroupTemplate(c *call, manager object) error {
	assign(manager, c.body["instanceTemplate"], "instanceTemplate")
	delete(manager, "versions")
	return nil
}

// setNamedPorts is a method of the group. Its manager, if it has one, only shows the ports.
func setNamedPorts(c *call, group object) error {
	if given := text(c.body, "fingerprint"); given != "" && given != group["fingerprint"] {
		return conditionNotMet("Supplied fingerprint does not match current named ports fingerprint.")
	}
	ports := nilIfNone(list(c.body, "namedPorts"))
	assign(group, ports, "namedPorts")
	c.store.amend(ownerPath(c.path)+"/instanceGroupManagers/"+lastSegment(c.path), object{"namedPorts": ports})
	return nil
}
