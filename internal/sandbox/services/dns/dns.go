// Package dns emulates managed zones, record sets and changes.
package dns

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// These are a project's default quotas for one change.
const (
	maxSetsPerChange   = 1000
	maxRrdataPerChange = 100000
)

// Behaviour is that of Cloud DNS.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Legacy: true, Envelope: apierr.ReasonsOnly,
		// A record set is named by two segments, which the store keeps as one.
		Admit: func(c *api.Call) error {
			if zone, id, ok := strings.Cut(c.Path, "/rrsets/"); ok {
				c.Path = zone + "/rrsets/" + respath.Escape(id)
			}
			return nil
		},
		Kinds: map[string]*api.Kind{
			"managedZones": {ID: generic.NameField, Complete: completeZone, InUse: refuseFullZone},
			"resourceRecordSets": {
				ID: func(_ *api.Call, sent obj.Map) (string, error) { return recordSetID(sent), nil },
				Complete: func(c *api.Call, body, _ obj.Map) error {
					body["name"], body["type"], _ = strings.Cut(respath.Unescape(respath.Last(c.Path)), "/")
					return checkRecordSet(c, respath.Owner(c.Path), body)
				},
			},
		},
		Methods: map[string]api.Handler{"changes.create": createChange, "changes.get": generic.GetStored, "resourceRecordSets.list": listRecordSets},
	}
}

func completeZone(c *api.Call, body, _ obj.Map) error {
	if !ident.IsLabel(respath.Last(c.Path), 63) || !strings.HasSuffix(obj.Text(body, "dnsName"), ".") {
		return apierr.Invalid("Invalid value for 'entity.managedZone': it needs a lower-case name, and a dnsName that ends in a dot.")
	}
	obj.Fill(body, obj.Map{"visibility": "public", "nameServers": []any{"ns-cloud-a1.googledomains.com.", "ns-cloud-a2.googledomains.com."}})
	return nil
}

func refuseFullZone(c *api.Call, _ obj.Map) error {
	if len(c.Store.Members(c.Path+"/rrsets")) > 0 {
		return apierr.Invalid("The resource named '%s' cannot be deleted because it is not empty", respath.Last(c.Path)).WithReason("containerNotEmpty")
	}
	return nil
}

func recordSetID(set obj.Map) string { return obj.Text(set, "name") + "/" + obj.Text(set, "type") }

func checkRecordSet(c *api.Call, zone string, set obj.Map) error {
	if domain := obj.Text(c.Lookup(zone).Body, "dnsName"); !strings.HasSuffix("."+obj.Text(set, "name"), "."+domain) || obj.Text(set, "type") == "" {
		return apierr.Invalid("Invalid value for 'entity.rrset': '%s' needs a type, and a name in %s", obj.Text(set, "name"), domain)
	}
	return nil
}

func listRecordSets(c *api.Call) (any, error) {
	if _, err := c.Find(respath.Parent(c.Path)); err != nil {
		return nil, err
	}
	sets := slices.DeleteFunc(c.Store.Members(c.Path), func(set store.Entry) bool {
		differs := func(field string) bool {
			return c.Query.Has(field) && set.Body[field] != c.Query.Get(field)
		}
		return differs("name") || differs("type")
	})
	return c.Page(sets, store.AsStored)
}

func checkChangeSize(change obj.Map) error {
	additions, deletions := obj.Children(change, "additions"), obj.Children(change, "deletions")
	size := 0
	for _, set := range slices.Concat(additions, deletions) {
		for _, rrdata := range obj.List(set, "rrdatas") {
			size += len(obj.Text(rrdata))
		}
	}
	exceeds := func(quota string) error {
		return apierr.New(apierr.Denied, "The change would exceed quota for %s per change.", quota).WithReason("quotaExceeded")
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
func checkAliases(c *api.Call, zone string, edits map[string]*store.Record) error {
	types := map[string][]string{}
	note := func(set obj.Map) {
		types[obj.Text(set, "name")] = append(types[obj.Text(set, "name")], obj.Text(set, "type"))
	}
	for _, r := range edits {
		if r != nil {
			note(r.Body)
		}
	}
	for _, member := range c.Store.Members(zone + "/rrsets") {
		set := member.Body
		if types[obj.Text(set, "name")] == nil {
			continue
		}
		if _, edited := edits[zone+"/rrsets/"+respath.Last(member.Path)]; !edited {
			note(set)
		}
	}
	for name, held := range types {
		if len(held) > 1 && slices.Contains(held, "CNAME") {
			return apierr.Invalid("The DNS name '%s' may have either one CNAME resource record set or resource record sets of other types, but not both.",
				name).WithReason("cnameResourceRecordSetConflict")
		}
	}
	return nil
}

// createChange applies all of a change's deletions and additions, or none.
func createChange(c *api.Call) (any, error) {
	zone := respath.Parent(c.Path)
	if _, err := c.Find(zone); err != nil {
		return nil, err
	}
	if err := checkChangeSize(c.Body); err != nil {
		return nil, err
	}
	edits := map[string]*store.Record{}
	for _, set := range obj.Children(c.Body, "deletions") {
		path := zone + "/rrsets/" + respath.Escape(recordSetID(set))
		r, err := c.Find(path)
		if err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(obj.Pick(r.Body, "ttl", "rrdatas", "routingPolicy"), obj.Pick(set, "ttl", "rrdatas", "routingPolicy")) {
			return nil, apierr.ConditionNotMet("Precondition not met for 'entity.change.deletions': the record set differs.")
		}
		edits[path] = nil
	}
	for _, set := range obj.Children(c.Body, "additions") {
		path := zone + "/rrsets/" + respath.Escape(recordSetID(set))
		if added, deleted := edits[path]; added != nil || !deleted && c.Lookup(path) != nil {
			return nil, c.AlreadyExists(path)
		}
		if err := checkRecordSet(c, zone, set); err != nil {
			return nil, err
		}
		edits[path] = &store.Record{Body: obj.With(set, obj.Map{"kind": "dns#resourceRecordSet"})}
	}
	if len(edits) == 0 {
		return nil, apierr.Invalid("The 'entity.change' parameter is required but was missing.").WithReason("required")
	}
	if err := checkAliases(c, zone, edits); err != nil {
		return nil, err
	}
	for path, r := range edits {
		c.Store.Put(path, r)
	}
	id := strconv.Itoa(len(c.Store.Members(c.Path)) + 1)
	change := obj.With(obj.Pick(c.Body, "additions", "deletions"), obj.Map{"kind": "dns#change", "id": id, "status": "pending", "startTime": fake.Timestamp(c.Now)})
	c.Store.Put(c.Path+"/"+id, &store.Record{Body: change, Implied: true})
	lro.Later(c, c.Path+"/"+id, obj.Map{"status": "done"})
	return change, nil
}
