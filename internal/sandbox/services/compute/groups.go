package compute

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func managedGroupPath(c *api.Call) string {
	return respath.Owner(c.Path) + "/instanceGroups/" + respath.Last(c.Path)
}

func completeGroupManager(c *api.Call, body, old obj.Map) error {
	if err := settleTemplate(c, body, old); err != nil {
		return err
	}
	if len(obj.Child(body, "resourcePolicies")) == 0 {
		delete(body, "resourcePolicies")
	}
	obj.Fill(body, obj.Map{
		"baseInstanceName": respath.Last(c.Path), "instanceGroup": managedGroupPath(c),
		"status": obj.Map{
			"isStable": true, "versionTarget": obj.Map{"isReached": true}, "allInstancesConfig": obj.Map{"effective": true},
			"stateful": obj.Map{"hasStatefulConfig": false, "perInstanceConfigs": obj.Map{"allEffective": true}},
		},
	})
	return nil
}

// settleTemplate keeps instanceTemplate and versions in step. Where a request has both, versions wins.
func settleTemplate(c *api.Call, body, old obj.Map) error {
	versions := obj.Children(body, "versions")
	alone := len(obj.List(c.Body, "versions")) == 0 && obj.Text(c.Body, "instanceTemplate") != ""
	if versions == nil || alone && linkPath(c, obj.Text(body, "instanceTemplate")) != linkPath(c, obj.Text(old, "instanceTemplate")) {
		if body["instanceTemplate"] != nil {
			body["versions"] = []any{obj.Pick(body, "instanceTemplate")}
		}
		return nil
	}
	main := slices.IndexFunc(versions, func(version obj.Map) bool {
		return obj.At(version, "targetSize", "fixed") == nil && obj.At(version, "targetSize", "percent") == nil
	})
	if main < 0 {
		return apierr.Invalid("Invalid value for field 'resource.versions': exactly one version must leave targetSize unset.")
	}
	obj.Assign(body, versions[main]["instanceTemplate"], "instanceTemplate")
	return nil
}

func createManagedGroup(c *api.Call, manager obj.Map) {
	c.Store.Put(managedGroupPath(c), &store.Record{Implied: true, Body: obj.With(obj.Pick(manager, "name", "zone", "region", "namedPorts", "creationTimestamp"), obj.Map{
		"kind": "compute#instanceGroup", "id": fake.NewDigits(19), "selfLink": manager["instanceGroup"], "size": manager["targetSize"], "fingerprint": fake.NewTag(),
	})})
}

func deleteManagedGroup(c *api.Call, _ obj.Map) { c.Store.Put(managedGroupPath(c), nil) }

func resizeGroup(c *api.Call, manager obj.Map) error {
	manager["targetSize"] = obj.Number(obj.Int(c.Query.Get("size")))
	return nil
}

func setGroupTemplate(c *api.Call, manager obj.Map) error {
	obj.Assign(manager, c.Body["instanceTemplate"], "instanceTemplate")
	delete(manager, "versions")
	return nil
}

// setNamedPorts is a method of the group. Its manager, if it has one, only shows the ports.
func setNamedPorts(c *api.Call, group obj.Map) error {
	if given := obj.Text(c.Body, "fingerprint"); given != "" && given != group["fingerprint"] {
		return apierr.ConditionNotMet("Supplied fingerprint does not match current named ports fingerprint.")
	}
	ports := obj.NilIfNone(obj.List(c.Body, "namedPorts"))
	obj.Assign(group, ports, "namedPorts")
	c.Store.Amend(respath.Owner(c.Path)+"/instanceGroupManagers/"+respath.Last(c.Path), obj.Map{"namedPorts": ports})
	return nil
}
