package sandbox

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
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
	if len(c.store.members(c.key(c.path+"/rrsets"))) > 0 {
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
	keys := slices.DeleteFunc(c.store.members(c.key(c.path)), func(key string) bool {
		differs := func(field string) bool {
			return c.query.Has(field) && c.store.records[key].Body[field] != c.query.Get(field)
		}
		return differs("name") || differs("type")
	})
	return c.page(keys, func(r *record) object { return r.Body })
}

// createChange applies all of a change's deletions and additions, or none.
func createChange(c *call) (any, error) {
	zone := parentPath(c.path)
	if _, err := c.find(zone); err != nil {
		return nil, err
	}
	edits := map[string]*record{}
	for _, set := range children(c.body, "deletions") {
		path := zone + "/rrsets/" + oneSegment(recordSetID(set))
		r, err := c.find(path)
		if err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(pick(r.Body, "ttl", "rrdatas"), pick(set, "ttl", "rrdatas")) {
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
	for path, r := range edits {
		c.store.put(c.key(path), r)
	}
	id := strconv.Itoa(len(c.store.members(c.key(c.path))) + 1)
	change := with(pick(c.body, "additions", "deletions"), object{"kind": "dns#change", "id": id, "status": "pending", "startTime": timestamp(c.now)})
	c.store.put(c.key(c.path+"/"+id), &record{Body: change, Implied: true})
	c.later(c.path+"/"+id, object{"status": "done"})
	return change, nil
}
