package compute

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// applyTemplate fills an instance from its template. One that the sandbox never saw describes a small machine.
func applyTemplate(c *api.Call, body obj.Map, link string) error {
	path := linkPath(c, link)
	if path == "" || c.Store.Deleted(path) {
		return c.Missing(link)
	}
	properties := obj.Map{"machineType": "e2-small", "disks": []any{obj.Map{"boot": true}}, "networkInterfaces": []any{obj.Map{}}}
	if r := c.Lookup(path); r != nil {
		properties = obj.Clone(obj.Child(r.Body, "properties"))
	}
	properties["machineType"] = respath.Owner(c.Path) + "/machineTypes/" + obj.Text(properties, "machineType")
	obj.Fill(body, properties)
	return nil
}

func completeInstance(c *api.Call, body, old obj.Map) error {
	if link := c.Query.Get("sourceInstanceTemplate"); link != "" {
		if err := applyTemplate(c, body, link); err != nil {
			return err
		}
	}
	if body["machineType"] == nil || body["disks"] == nil || body["networkInterfaces"] == nil {
		return apierr.Invalid("Invalid value for field 'resource': an instance needs a machine type, a disk and a network interface.")
	}
	obj.Fill(body, obj.Map{
		"canIpForward": false, "deletionProtection": false, "cpuPlatform": "Intel Broadwell", "startRestricted": false,
		"scheduling": obj.Map{"automaticRestart": true, "onHostMaintenance": "MIGRATE", "preemptible": false},
		"metadata":   obj.Map{"kind": "compute#metadata"}, "lastStartTimestamp": fake.Timestamp(c.Now),
	})
	for _, field := range [...]string{"metadata", "tags"} {
		obj.Assign(body, fake.Tag(fake.Digest(obj.At(body, field, "items"))), field, "fingerprint")
	}
	for i, disk := range obj.Children(body, "disks") {
		if disk["source"] != nil && len(obj.Child(disk, "initializeParams")) > 0 {
			return apierr.Invalid("Invalid value for field 'resource.disks[%d]': ''. Cannot specify both 'source' and 'initializeParams'.", i)
		}
		completeAttachedDisk(c, disk, i)
	}
	for i, nic := range obj.Children(body, "networkInterfaces") {
		completeInterface(c, nic, i)
	}
	if c.Route.Name != "update" {
		return nil
	}
	return cmp.Or(requireFingerprint(c), checkInstanceUpdate(c, body, old))
}

func completeAttachedDisk(c *api.Call, disk obj.Map, index int) {
	if parameters := obj.Child(disk, "initializeParams"); parameters != nil && disk["type"] != "SCRATCH" {
		name := respath.Last(c.Path)
		if index > 0 {
			name += fmt.Sprint("-", index)
		}
		obj.Fill(disk, obj.Map{"source": respath.Owner(c.Path) + "/disks/" + cmp.Or(obj.Text(parameters, "diskName"), name), "diskSizeGb": parameters["diskSizeGb"]})
	}
	obj.Fill(disk, obj.Map{
		"kind": "compute#attachedDisk", "index": obj.Number(index), "deviceName": fmt.Sprint("persistent-disk-", index), "diskSizeGb": "10",
		"autoDelete": false, "boot": false, "interface": "SCSI", "mode": "READ_WRITE", "type": "PERSISTENT",
	})
}

func completeInterface(c *api.Call, nic obj.Map, index int) {
	if subnetwork := c.Lookup(linkPath(c, obj.Text(nic, "subnetwork"))); subnetwork != nil {
		obj.Fill(nic, obj.Pick(subnetwork.Body, "network"))
	}
	obj.Fill(nic, obj.Map{"network": defaultNetwork})
	seed := fmt.Sprint(c.Path, index)
	obj.Fill(nic, obj.Map{
		"kind": "compute#networkInterface", "name": fmt.Sprint("nic", index), "networkIP": fake.Address("10.128", seed), "stackType": "IPV4_ONLY",
		"subnetwork": "regions/" + regionOfZone(respath.After(c.Path, "zones")) + "/subnetworks/" + respath.Last(obj.Text(nic, "network")),
	})
	for _, access := range obj.Children(nic, "accessConfigs") {
		obj.Fill(access, obj.Map{"kind": "compute#accessConfig", "name": "external-nat", "type": "ONE_TO_ONE_NAT", "networkTier": "PREMIUM", "natIP": fake.Address("34.68", seed)})
	}
	nic["fingerprint"] = fake.Tag(fake.Digest([]any{seed, nic["networkIP"], nic["aliasIpRanges"]}))
}

func diskPath(attached obj.Map) string {
	return strings.TrimPrefix(obj.Text(attached, "source"), computeRoot)
}

func createBootDisks(c *api.Call, instance obj.Map) {
	sent := obj.List(c.Body, "disks")
	for i, disk := range obj.Children(instance, "disks") {
		var parameters obj.Map
		if i < len(sent) {
			parameters = obj.Child(sent[i], "initializeParams")
		}
		if disk["source"] != nil && c.Store.Resource(diskPath(disk)) == nil {
			c.Store.Put(diskPath(disk), &store.Record{Implied: true, Body: obj.With(obj.Pick(instance, "zone", "creationTimestamp"), obj.Map{
				"kind": "compute#disk", "id": fake.NewDigits(19), "name": respath.Last(obj.Text(disk, "source")), "selfLink": disk["source"],
				"sizeGb": disk["diskSizeGb"], "status": "READY", "sourceImage": imageLink(c, obj.Text(parameters, "sourceImage")),
				"type": computeRoot + respath.Owner(c.Path) + "/diskTypes/" + cmp.Or(respath.Last(obj.Text(parameters, "diskType")), "pd-standard"),
			})})
		}
	}
}

// imageLink returns the link of the image that a link to an image or a family stands for, or nil.
func imageLink(c *api.Call, link string) any {
	if r := c.Lookup(linkPath(c, link)); r != nil {
		return r.Body["selfLink"]
	}
	return obj.NilIfEmpty(link)
}

func deleteBootDisks(c *api.Call, instance obj.Map) {
	for _, disk := range obj.Children(instance, "disks") {
		if disk["autoDelete"] == true && disk["source"] != nil {
			c.Store.Put(diskPath(disk), nil)
		}
	}
}
