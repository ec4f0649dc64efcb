package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func instanceMethods() map[string]handler {
	methods := map[string]handler{
		"instances.getGuestAttributes":     getGuestAttributes,
		"instances.setScheduling":          editing(setScheduling),
		"instances.attachDisk":             editing(attachDisk),
		"instances.detachDisk":             editing(detachDisk),
		"instances.setDiskAutoDelete":      editing(setDiskAutoDelete),
		"instances.addAccessConfig":        editingInterface(addAccessConfig),
		"instances.updateAccessConfig":     editingInterface(updateAccessConfig),
		"instances.deleteAccessConfig":     editingInterface(deleteAccessConfig),
		"instances.updateNetworkInterface": editingInterface(updateInterface),
	}
	share(methods, whileStopped, "instances.setMachineType", "instances.setServiceAccount", "instances.setMinCpuPlatform", "instances.setMachineResources")
	return methods
}

// requireStopped refuses a change to the instance at c.path while it runs.
func (c *call) requireStopped() error {
	if r := c.lookup(c.path); r != nil && r.Body["status"] != "TERMINATED" {
		return invalid("The resource '%s' is not ready: the instance must be stopped first.", c.path).withReason("resourceNotReady")
	}
	return nil
}

func whileStopped(c *call) (any, error) {
	if err := c.at(c.target()).requireStopped(); err != nil {
		return nil, err
	}
	return customVerb(c)
}

// changedAmong returns the first of the dotted paths at which two bodies differ, however their links are spelt, or "".
func (c *call) changedAmong(a, b object, paths ...string) string {
	for _, path := range paths {
		valueIn := func(body object) any {
			return eachLink(cloneValue(at(body, strings.Split(path, ".")...)), "", func(_, link string) string { return cmp.Or(c.linkPath(link), link) })
		}
		if differences(valueIn(a), valueIn(b), path) != nil {
			return path
		}
	}
	return ""
}

// checkInstanceUpdate holds the general update to what it can do: nothing to interfaces, and some things only by a restart.
func (c *call) checkInstanceUpdate(body, old object) error {
	same := func(a, b object) bool { return c.changedAmong(a, b, "network", "subnetwork", "accessConfigs") == "" }
	if !slices.EqualFunc(children(body, "networkInterfaces"), children(old, "networkInterfaces"), same) {
		return invalid("Invalid value for field 'resource.networkInterfaces': the network and access configs of an interface cannot be changed by an update.")
	}
	disruptive := c.changedAmong(body, old, "machineType", "minCpuPlatform", "serviceAccounts", "guestAccelerators", "shieldedInstanceConfig", "displayDevice")
	if disruptive != "" && old["status"] != "TERMINATED" && c.query.Get("mostDisruptiveAllowedAction") != "RESTART" {
		return invalid("Changing '%s' takes the action RESTART, which is more disruptive than the request allows.", disruptive)
	}
	return nil
}

// setScheduling takes a running instance for what to do on a failure or maintenance, as gcloud and Terraform rely on.
func setScheduling(c *call, instance object) error {
	next := mergePatch(child(instance, "scheduling"), c.body)
	if c.changedAmong(next, child(instance, "scheduling"), "preemptible", "nodeAffinities", "minNodeCpus") != "" {
		if err := c.requireStopped(); err != nil {
			return err
		}
	}
	instance["scheduling"] = next
	return nil
}

func attachDisk(c *call, instance object) error {
	source := computeRoot + c.linkPath(text(c.body, "source"))
	switch {
	case source == computeRoot:
		return invalid("Invalid value for field 'resource.source': ''. A disk must exist before it is attached.")
	case indexBy(instance, "disks", "source", source) >= 0:
		return inUseBy("disk", strings.TrimPrefix(source, computeRoot), c.path)
	}
	instance["disks"] = append(list(instance, "disks"), c.body)
	return nil
}

func (c *call) attachedDisk(instance object) (object, error) {
	i := indexBy(instance, "disks", "deviceName", c.query.Get("deviceName"))
	if i < 0 {
		return nil, invalid("Invalid value for field 'disk': '%s'. No attached disk found with that device name.", c.query.Get("deviceName"))
	}
	return children(instance, "disks")[i], nil
}

func detachDisk(c *call, instance object) error {
	disk, err := c.attachedDisk(instance)
	if err != nil {
		return err
	}
	if disk["boot"] == true {
		if err := c.requireStopped(); err != nil {
			return err
		}
	}
	removeBy(instance, "disks", "deviceName", text(disk, "deviceName"))
	return nil
}

func setDiskAutoDelete(c *call, instance object) error {
	disk, err := c.attachedDisk(instance)
	if err == nil {
		disk["autoDelete"] = c.query.Get("autoDelete") == "true"
	}
	return err
}

// editingInterface edits the network interface that the query names.
func editingInterface(edit editor) handler {
	return editing(func(c *call, instance object) error {
		i := indexBy(instance, "networkInterfaces", "name", c.query.Get("networkInterface"))
		if i < 0 {
			return invalid("Invalid value for field 'networkInterface': '%s'. The instance has no such interface.", c.query.Get("networkInterface"))
		}
		return edit(c, children(instance, "networkInterfaces")[i])
	})
}

func addAccessConfig(c *call, nic object) error {
	if nic["accessConfigs"] != nil {
		return invalid("Invalid value for field 'resource': at most one access config is currently supported.")
	}
	nic["accessConfigs"] = []any{c.body}
	return nil
}

func updateAccessConfig(c *call, nic object) error {
	current := children(nic, "accessConfigs")
	if current == nil {
		return invalid("Invalid value for field 'resource': the interface has no access config.")
	}
	next := mergePatch(current[0], c.body)
	if field := c.changedAmong(next, current[0], "name", "natIP"); field != "" {
		return invalid("Invalid value for field 'resource.%s': it cannot be changed. Delete the access config and add another.", field)
	}
	nic["accessConfigs"] = []any{next}
	return nil
}

func deleteAccessConfig(c *call, nic object) error {
	if !removeBy(nic, "accessConfigs", "name", c.query.Get("accessConfig")) {
		return invalid("Invalid value for field 'accessConfig': '%s'. The interface has no such access config.", c.query.Get("accessConfig"))
	}
	return nil
}

func updateInterface(c *call, nic object) error {
	if text(c.body, "fingerprint") != nic["fingerprint"] {
		return conditionNotMet("Supplied fingerprint does not match current network interface fingerprint.")
	}
	changes := pick(c.body, "network", "subnetwork", "networkIP", "aliasIpRanges", "stackType")
	if c.changedAmong(with(nic, changes), nic, "network", "subnetwork", "networkIP") != "" {
		if err := c.requireStopped(); err != nil {
			return err
		}
	}
	maps.Copy(nic, changes)
	return nil
}
