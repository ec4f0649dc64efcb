package sandbox

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// These are a project's default quotas for one change.
const (
	maxSetsPerChange   = 1000
	maxRrdataPerChange = 100000
)

func dnsBehaviour() *behaviour {
	return &behaviour{
		legacy: true, envelope: withReasons,
		// A record set is named by two segments, which the store keeps as one.
		admit: func(c *call) error {
			if zone, id, ok := strings.Cut(c.path, "/rrsets/"); ok {
				c.path = zone + "/rrsets/" + oneSegment(id)
			}
			return nil
		},
		kinds: map[string]*kind{
			"managedZones": {id: nameField, complete: completeZone, inUse: refuseFullZone},
			"resourceRecordSets": {
				id: func(_ *call, sent object) (string, error) { return recordSetID(sent), nil },
				complete: func(c *call, body, _ object) error {
					body["name"], body["type"], _ = strings.Cut(plainPath(lastSegment(c.path)), "/")
					return c.checkRecordSet(ownerPath(c.path), body)
				},
			},
		},
		methods: map[string]handler{"changes.create": createChange, "changes.get": getStored, "resourceRecordSets.list": listRecordSets},
	}
}

func completeZone(c *call, body, _ object) error {
	if !isLabel(lastSegment(c.path), 63) || !strings.HasSuffix(text(body, "dnsName"), ".") {
		return invalid("Invalid value for 'entity.managedZone': it needs a lower-case name, and a dnsName that ends in a dot.")
	}
	fill(body, object{"visibility": "public", "nameServers": []any{"ns-cloud-a1.googledomains.com.", "ns-cloud-a2.googledomains.com."}})
	return nil
}

func refuseFullZone(c *call, _ object) error {
	if len(c.store.members(c.path+"/rrsets")) > 0 {
		return invalid("The resource named '%s' cannot be deleted because it is not empty", lastSegment(c.path)).withReason("containerNotEmpty")
	}
	return nil
}

func recordSetID(set object) string { return text(set, "name") + "/" + text(set, "type") }

func (c *call) checkRecordSet(zone string, set object) error {
	if domain := text(c.lookup(zone).Body, "dnsName"); !strings.HasSuffix("."+text(set, "name"), "."+domain) || text(set, "type") == "" {
		return invalid("Invalid value for 'entity.rrset': '%s' needs a type, and a name in %s", text(set, "name"), domain)
	}
	return nil
}

func listRecordSets(c *call) (any, error) {
	if _, err := c.find(parentPath(c.path)); err != nil {
		return nil, err
	}
	sets := slices.DeleteFunc(c.store.members(c.path), func(set entry) bool {
		differs := func(field string) bool {
			return c.query.Has(field) && set.Body[field] != c.query.Get(field)
		}
		return differs("name") || differs("type")
	})
	return c.page(sets, asStored)
}

func checkChangeSize(change object) error {
	additions, deletions := children(change, "additions"), children(change, "deletions")
	size := 0
	for _, set := range slices.Concat(additions, deletions) {
		for _, rrdata := range list(set, "rrdatas") {
			size += len(text(rrdata))
		}
	}
	exceeds := func(quota string) error {
		return failure(codeDenied, "The change would exceed quota for %s per change.", quota).withReason("quotaExceeded")
	}
	switch {
	case len(additions) > maxSetsPerChange:
		return exceeds("additions")
	case len(deletions) > maxSetsPerChange:
		return exceeds("deletions")
	case size > maxRrdataPerChange:
		return exceeds("total rrdata size")
	}
	return nil
}

// checkAliases refuses edits that would leave a CNAME beside another record set of its name. A nil edit deletes.
func (c *call) checkAliases(zone string, edits map[string]*record) error {
	types := map[string][]string{}
	note := func(set object) { types[text(set, "name")] = append(types[text(set, "name")], text(set, "type")) }
	for _, r := range edits {
		if r != nil {
			note(r.Body)
		}
	}
	for _, member := range c.store.members(zone + "/rrsets") {
		set := member.Body
		if types[text(set, "name")] == nil {
			continue
		}
		if _, edited := edits[zone+"/rrsets/"+lastSegment(member.path)]; !edited {
			note(set)
		}
	}
	for name, held := range types {
		if len(held) > 1 && slices.Contains(held, "CNAME") {
			return invalid("The DNS name '%s' may have either one CNAME resource record set or resource record sets of other types, but not both.",
				name).withReason("cnameResourceRecordSetConflict")
		}
	}
	return nil
}

// createChange applies all of a change's deletions and additions, or none.
func createChange(c *call) (any, error) {
	zone := parentPath(c.path)
	if _, err := c.find(zone); err != nil {
		return nil, err
	}
	if err := checkChangeSize(c.body); err != nil {
		return nil, err
	}
	edits := map[string]*record{}
	for _, set := range children(c.body, "deletions") {
		path := zone + "/rrsets/" + oneSegment(recordSetID(set))
		r, err := c.find(path)
		if err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(pick(r.Body, "ttl", "rrdatas", "routingPolicy"), pick(set, "ttl", "rrdatas", "routingPolicy")) {
			return nil, conditionNotMet("Precondition not met for 'entity.change.deletions': the record set differs.")
		}
		edits[path] = nil
	}
	for _, set := range children(c.body, "additions") {
		path := zone + "/rrsets/" + oneSegment(recordSetID(set))
		if added, deleted := edits[path]; added != nil || !deleted && c.lookup(path) != nil {
			return nil, c.alreadyExists(path)
		}
		if err := c.checkRecordSet(zone, set); err != nil {
			return nil, err
		}
		edits[path] = &record{Body: with(set, object{"kind": "dns#resourceRecordSet"})}
	}
	if len(edits) == 0 {
		return nil, invalid("The 'entity.change' parameter is required but was missing.").withReason("required")
	}
	if err := c.checkAliases(zone, edits); err != nil {
		return nil, err
	}
	for path, r := range edits {
		c.store.put(path, r)
	}
	id := strconv.Itoa(len(c.store.members(c.path)) + 1)
	change := with(pick(c.body, "additions", "deletions"), object{"kind": "dns#change", "id": id, "status": "pending", "startTime": timestamp(c.now)})
	c.store.put(c.path+"/"+id, &record{Body: change, Implied: true})
	c.later(c.path+"/"+id, object{"status": "done"})
	return change, nil
}
