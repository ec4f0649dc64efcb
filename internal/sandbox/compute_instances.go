package sandbox

import (
	"cmp"
	"fmt"
	"strings"
)

// applyTemplate fills an instance from its template. One that the sandbox never saw describes a small machine.
func applyTemplate(c *call, body object, link string) error {
	path := c.linkPath(link)
	if path == "" || c.store.deleted(path) {
		return c.missing(link)
	}
	properties := object{"machineType": "e2-small", "disks": []any{object{"boot": true}}, "networkInterfaces": []any{object{}}}
	if r := c.lookup(path); r != nil {
		properties = clone(child(r.Body, "properties"))
	}
	properties["machineType"] = ownerPath(c.path) + "/machineTypes/" + text(properties, "machineType")
	fill(body, properties)
	return nil
}

func completeInstance(c *call, body, old object) error {
	if link := c.query.Get("sourceInstanceTemplate"); link != "" {
		if err := applyTemplate(c, body, link); err != nil {
			return err
		}
	}
	if body["machineType"] == nil || body["disks"] == nil || body["networkInterfaces"] == nil {
		return invalid("Invalid value for field 'resource': an instance needs a machine type, a disk and a network interface.")
	}
	fill(body, object{
		"canIpForward": false, "deletionProtection": false, "cpuPlatform": "Intel Broadwell", "startRestricted": false,
		"scheduling": object{"automaticRestart": true, "onHostMaintenance": "MIGRATE", "preemptible": false},
		"metadata":   object{"kind": "compute#metadata"}, "lastStartTimestamp": timestamp(c.now),
	})
	for _, field := range [...]string{"metadata", "tags"} {
		assign(body, tag(digest(at(body, field, "items"))), field, "fingerprint")
	}
	for i, disk := range children(body, "disks") {
		if disk["source"] != nil && len(child(disk, "initializeParams")) > 0 {
			return invalid("Invalid value for field 'resource.disks[%d]': ''. Cannot specify both 'source' and 'initializeParams'.", i)
		}
		completeAttachedDisk(c, disk, i)
	}
	for i, nic := range children(body, "networkInterfaces") {
		completeInterface(c, nic, i)
	}
	if c.route.Name != "update" {
		return nil
	}
	return cmp.Or(c.requireFingerprint(), c.checkInstanceUpdate(body, old))
}

func completeAttachedDisk(c *call, disk object, index int) {
	if parameters := child(disk, "initializeParams"); parameters != nil && disk["type"] != "SCRATCH" {
		name := lastSegment(c.path)
		if index > 0 {
			name += fmt.Sprint("-", index)
		}
		fill(disk, object{"source": ownerPath(c.path) + "/disks/" + cmp.Or(text(parameters, "diskName"), name), "diskSizeGb": parameters["diskSizeGb"]})
	}
	fill(disk, object{
		"kind": "compute#attachedDisk", "index": number(index), "deviceName": fmt.Sprint("persistent-disk-", index), "diskSizeGb": "10",
		"autoDelete": false, "boot": false, "interface": "SCSI", "mode": "READ_WRITE", "type": "PERSISTENT",
	})
}

func completeInterface(c *call, nic object, index int) {
	if subnetwork := c.lookup(c.linkPath(text(nic, "subnetwork"))); subnetwork != nil {
		fill(nic, pick(subnetwork.Body, "network"))
	}
	fill(nic, object{"network": defaultNetwork})
	seed := fmt.Sprint(c.path, index)
	fill(nic, object{
		"kind": "compute#networkInterface", "name": fmt.Sprint("nic", index), "networkIP": address("10.128", seed), "stackType": "IPV4_ONLY",
		"subnetwork": "regions/" + regionOfZone(segmentAfter(c.path, "zones")) + "/subnetworks/" + lastSegment(text(nic, "network")),
	})
	for _, access := range children(nic, "accessConfigs") {
		fill(access, object{"kind": "compute#accessConfig", "name": "external-nat", "type": "ONE_TO_ONE_NAT", "networkTier": "PREMIUM", "natIP": address("34.68", seed)})
	}
	nic["fingerprint"] = tag(digest([]any{seed, nic["networkIP"], nic["aliasIpRanges"]}))
}

func diskPath(attached object) string {
	return strings.TrimPrefix(text(attached, "source"), computeRoot)
}

func createBootDisks(c *call, instance object) {
	sent := list(c.body, "disks")
	for i, disk := range children(instance, "disks") {
		var parameters object
		if i < len(sent) {
			parameters = child(sent[i], "initializeParams")
		}
		if disk["source"] != nil && c.store.resource(diskPath(disk)) == nil {
			c.store.put(diskPath(disk), &record{Implied: true, Body: with(pick(instance, "zone", "creationTimestamp"), object{
				"kind": "compute#disk", "id": newDigits(19), "name": lastSegment(text(disk, "source")), "selfLink": disk["source"],
				"sizeGb": disk["diskSizeGb"], "status": "READY", "sourceImage": c.imageLink(text(parameters, "sourceImage")),
				"type": computeRoot + ownerPath(c.path) + "/diskTypes/" + cmp.Or(lastSegment(text(parameters, "diskType")), "pd-standard"),
			})})
		}
	}
}

// imageLink returns the link of the image that a link to an image or a family stands for, or nil.
func (c *call) imageLink(link string) any {
	if r := c.lookup(c.linkPath(link)); r != nil {
		return r.Body["selfLink"]
	}
	return nilIfEmpty(link)
}

func deleteBootDisks(c *call, instance object) {
	for _, disk := range children(instance, "disks") {
		if disk["autoDelete"] == true && disk["source"] != nil {
			c.store.put(diskPath(disk), nil)
		}
	}
}
