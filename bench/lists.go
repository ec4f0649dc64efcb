package main

import (
	"fmt"
	"net/http"
)

// compareCosts measures the server's processor time on a fresh server at a size, and at a tenth of it.
func (l *lab) compareCosts(title string, size int, most ratio, measure func(gateway *server, size int, note func(string, usage))) {
	var small, large samples
	for range l.runs {
		l.scope(func() { measure(l.serve(l.sandbox(), l.newSQLite()), size/10, small.add) })
		l.scope(func() { measure(l.serve(l.sandbox(), l.newSQLite()), size, large.add) })
	}
	l.table(title+": processor time", size/10, size, "Ratio", "Target", fmt.Sprint("Time at ", size))
	for _, step := range large.steps[:min(len(small.steps), len(large.steps))] {
		few, many := small.median(step), large.median(step)
		growth := ratioOf(many.processor, few.processor)
		l.row(step, few.processor, many.processor, growth, growth.atMost(most), many.took)
	}
}

// zoneConfig is a zone with a list of records. Only the first follows the release.
func zoneConfig(records, release int) string {
	return `resources:
- name: zone
  type: dns.v1.managedZone
  properties: {dnsName: bench.example., description: bench}
- name: hosts
  type: gcp-types/dns-v1:resourceRecordSets
  properties:
    managedZone: $(ref.zone.name)
    records:
` + stacksIn("    - {name: h%d.bench.example., type: A, ttl: 60, rrdatas: [10.0.0.%d]}\n", records, release)
}

func measureRecords(l *lab) {
	l.compareCosts("DNS records in one list", l.shrunk(2000), 12, func(gateway *server, size int, note func(string, usage)) {
		first, second := zoneConfig(size, 1), zoneConfig(size, 2)
		l.check(gateway.plan("zone", requestFor(zoneConfig(1, 1)), 2)) // the description is parsed on first use
		note(create, gateway.cost(func() error { return gateway.apply("zone", first) }))
		note(noChange, gateway.cost(func() error { return gateway.plan("zone", requestFor(first), 0) }))
		note(updateOne, gateway.cost(func() error { return gateway.apply("zone", second) }))
		note(destroy, gateway.cost(func() error { return gateway.operate(http.MethodDelete, deploymentAt("zone"), nil) }))
	})
}

// Only the body tells which record one of these was before its new name. Each format takes a name and a number.
const (
	deleteAction = `- name: %s
  action: gcp-types/pubsub-v1:pubsub.projects.topics.delete
  metadata: {runtimePolicy: [DELETE]}
  properties: {topic: projects/` + project + `/topics/topic-%d}
`
	serverNamed = `- name: %s
  type: gcp-types/monitoring-v3:projects.notificationChannels
  properties: {type: email, displayName: channel-%d}
`
)

func measureRenames(l *lab) {
	for _, each := range []struct {
		title, format string
		alike         bool
	}{
		{"DELETE actions that differ", deleteAction, false},
		{"DELETE actions that are all alike", deleteAction, true},
		{"Server-named resources that differ", serverNamed, false},
		{"Server-named resources that are all alike", serverNamed, true},
	} {
		config := func(prefix string, size int) string {
			return "resources:\n" + repeat(size, func(i int) string {
				if each.alike {
					return fmt.Sprintf(each.format, fmt.Sprint(prefix, i), 0)
				}
				return fmt.Sprintf(each.format, fmt.Sprint(prefix, i), i)
			})
		}
		l.compareCosts(each.title, l.shrunk(4000), 12, func(gateway *server, size int, note func(string, usage)) {
			l.check(gateway.apply("renamed", config("old-", size)))
			renamed := config("new-", size)
			note("Plan the renames", gateway.cost(func() error { return gateway.plan("renamed", requestFor(renamed), size) }))
			note("Apply them", gateway.cost(func() error { return gateway.apply("renamed", renamed) }))
		})
	}
}
