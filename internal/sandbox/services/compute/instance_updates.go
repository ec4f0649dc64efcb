package compute

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

func instanceMethods() map[string]api.Handler {
	methods := map[string]api.Handler{
		"instances.getGuestAttributes":     getGuestAttributes,
		"instances.setScheduling":          generic.Editing(setScheduling),
		"instances.attachDisk":             generic.Editing(attachDisk),
		"instances.detachDisk":             generic.Editing(detachDisk),
		"instances.setDiskAutoDelete":      generic.Editing(setDiskAutoDelete),
		"instances.addAccessConfig":        editingInterface(addAccessConfig),
		"instances.updateAccessConfig":     editingInterface(updateAccessConfig),
		"instances.deleteAccessConfig":     editingInterface(deleteAccessConfig),
		"instances.updateNetworkInterface": editingInterface(updateInterface),
	}
	ident.Share(methods, whileStopped, "instances.setMachineType", "instances.setServiceAccount", "instances.setMinCpuPlatform", "instances.setMachineResources")
	return methods
}

// requireStopped refuses a change to the instance at c.Path while it runs.
func requireStopped(c *api.Call) error {
	if r := c.Lookup(c.Path); r != nil && r.Body["status"] != "TERMINATED" {
		return apierr.Invalid("The resource '%s' is not ready: the instance must be stopped first.", c.Path).WithReason("resourceNotReady")
	}
	return nil
}

func whileStopped(c *api.Call) (any, error) {
	if err := requireStopped(c.At(c.Target())); err != nil {
		return nil, err
	}
	return generic.CustomVerb(c)
}

// changedAmong returns the first of the dotted paths at which two bodies differ, however their links are spelt, or "".
func changedAmong(c *api.Call, a, b obj.Map, paths ...string) string {
	for _, path := range paths {
		valueIn := func(body obj.Map) any {
			return eachLink(obj.CloneValue(obj.At(body, strings.Split(path, ".")...)), "", func(_, link string) string { return cmp.Or(linkPath(c, link), link) })
		}
		if fields.Differences(valueIn(a), valueIn(b), path) != nil {
			return path
		}
	}
	return ""
}

// checkInstanceUpdate holds the general update to what it can do: nothing to interfaces, and some things only by a restart.
func checkInstanceUpdate(c *api.Call, body, old obj.Map) error {
	same := func(a, b obj.Map) bool { return changedAmong(c, a, b, "network", "subnetwork", "accessConfigs") == "" }
	if !slices.EqualFunc(obj.Children(body, "networkInterfaces"), obj.Children(old, "networkInterfaces"), same) {
		return apierr.Invalid("Invalid value for field 'resource.networkInterfaces': the network and access configs of an interface cannot be changed by an update.")
	}
	disruptive := changedAmong(c, body, old, "machineType", "minCpuPlatform", "serviceAccounts", "guestAccelerators", "shieldedInstanceConfig", "displayDevice")
	if disruptive != "" && old["status"] != "TERMINATED" && c.Query.Get("mostDisruptiveAllowedAction") != "RESTART" {
		return apierr.Invalid("Changing '%s' takes the action RESTART, which is more disruptive than the request allows.", disruptive)
	}
	return nil
}

// setScheduling takes a running instance for what to do on a failure or maintenance, as gcloud and Terraform rely on.
func setScheduling(c *api.Call, instance obj.Map) error {
	next := fields.MergePatch(obj.Child(instance, "scheduling"), c.Body)
	if changedAmong(c, next, obj.Child(instance, "scheduling"), "preemptible", "nodeAffinities", "minNodeCpus") != "" {
		if err := requireStopped(c); err != nil {
			return err
		}
	}
	instance["scheduling"] = next
	return nil
}

func attachDisk(c *api.Call, instance obj.Map) error {
	source := computeRoot + linkPath(c, obj.Text(c.Body, "source"))
	switch {
	case source == computeRoot:
		return apierr.Invalid("Invalid value for field 'resource.source': ''. A disk must exist before it is attached.")
	case obj.IndexBy(instance, "disks", "source", source) >= 0:
		return inUseBy("disk", strings.TrimPrefix(source, computeRoot), c.Path)
	}
	instance["disks"] = append(obj.List(instance, "disks"), c.Body)
	return nil
}

func attachedDisk(c *api.Call, instance obj.Map) (obj.Map, error) {
	i := obj.IndexBy(instance, "disks", "deviceName", c.Query.Get("deviceName"))
	if i < 0 {
		return nil, apierr.Invalid("Invalid value for field 'disk': '%s'. No attached disk found with that device name.", c.Query.Get("deviceName"))
	}
	return obj.Children(instance, "disks")[i], nil
}

func detachDisk(c *api.Call, instance obj.Map) error {
	disk, err := attachedDisk(c, instance)
	if err != nil {
		return err
	}
	if disk["boot"] == true {
		if err := requireStopped(c); err != nil {
			return err
		}
	}
	obj.RemoveBy(instance, "disks", "deviceName", obj.Text(disk, "deviceName"))
	return nil
}

func setDiskAutoDelete(c *api.Call, instance obj.Map) error {
	disk, err := attachedDisk(c, instance)
	if err == nil {
		disk["autoDelete"] = c.Query.Get("autoDelete") == "true"
	}
	return err
}

// editingInterface edits the network interface that the query names.
func editingInterface(edit generic.Editor) api.Handler {
	return generic.Editing(func(c *api.Call, instance obj.Map) error {
		i := obj.IndexBy(instance, "networkInterfaces", "name", c.Query.Get("networkInterface"))
		if i < 0 {
			return apierr.Invalid("Invalid value for field 'networkInterface': '%s'. The instance has no such interface.", c.Query.Get("networkInterface"))
		}
		return edit(c, obj.Children(instance, "networkInterfaces")[i])
	})
}

func addAccessConfig(c *api.Call, nic obj.Map) error {
	if nic["accessConfigs"] != nil {
		return apierr.Invalid("Invalid value for field 'resource': at most one access config is currently supported.")
	}
	nic["accessConfigs"] = []any{c.Body}
	return nil
}

func updateAccessConfig(c *api.Call, nic obj.Map) error {
	current := obj.Children(nic, "accessConfigs")
	if current == nil {
		return apierr.Invalid("Invalid value for field 'resource': the interface has no access config.")
	}
	next := fields.MergePatch(current[0], c.Body)
	if field := changedAmong(c, next, current[0], "name", "natIP"); field != "" {
		return apierr.Invalid("Invalid value for field 'resource.%s': it cannot be changed. Delete the access config and add another.", field)
	}
	nic["accessConfigs"] = []any{next}
	return nil
}

func deleteAccessConfig(c *api.Call, nic obj.Map) error {
	if !obj.RemoveBy(nic, "accessConfigs", "name", c.Query.Get("accessConfig")) {
		return apierr.Invalid("Invalid value for field 'accessConfig': '%s'. The interface has no such access config.", c.Query.Get("accessConfig"))
	}
	return nil
}

func updateInterface(c *api.Call, nic obj.Map) error {
	if obj.Text(c.Body, "fingerprint") != nic["fingerprint"] {
		return apierr.ConditionNotMet("Supplied fingerprint does not match current network interface fingerprint.")
	}
	changes := obj.Pick(c.Body, "network", "subnetwork", "networkIP", "aliasIpRanges", "stackType")
	if changedAmong(c, obj.With(nic, changes), nic, "network", "subnetwork", "networkIP") != "" {
		if err := requireStopped(c); err != nil {
			return err
		}
	}
	maps.Copy(nic, changes)
	return nil
}
