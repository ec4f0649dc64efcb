package sandbox

import (
	"slices"
	"time"
)

func monitoringBehaviour(writes *writeGate) *behaviour {
	kinds := map[string]*kind{
		"notificationChannels": {id: serverNumbered, inUse: refuseUsedChannel},
		"metricDescriptors":    {id: func(c *call, sent object) (string, error) { return nameField(c, object{"name": sent["type"]}) }},
	}
	share(kinds, &kind{id: serverNumbered}, "groups", "alertPolicies", "uptimeCheckConfigs")
	return &behaviour{kinds: kinds, optional: []string{"enabled"}, admit: writes.admit}
}

// writeGate makes each write to Monitoring take time, and aborts the project's other writes meanwhile.
// The store's lock guards it.
type writeGate struct {
	duration  time.Duration
	busyUntil map[string]time.Time // by project
}

// newWriteGate returns a gate that holds a write for the duration. At zero it holds none.
func newWriteGate(duration time.Duration) *writeGate {
	return &writeGate{duration: duration, busyUntil: map[string]time.Time{}}
}

func (g *writeGate) admit(c *call) error {
	if g.duration == 0 || !c.route.writes || !c.waitUntil.IsZero() {
		return nil
	}
	if c.now.Before(g.busyUntil[c.project()]) {
		return failure(codeAborted, "Too many concurrent edits to the project configuration. Please try again.")
	}
	c.waitUntil = c.now.Add(g.duration)
	g.busyUntil[c.project()] = c.waitUntil
	return &notYet{until: c.waitUntil}
}

func refuseUsedChannel(c *call, _ object) error {
	for _, policy := range c.store.bodies(ownerPath(c.path) + "/alertPolicies") {
		if c.query.Get("force") != "true" && slices.Contains(list(policy, "notificationChannels"), any(c.path)) {
			return failure(codePrecondition, "Cannot delete the notification channel: it is still being referenced by %s.", policy["name"])
		}
	}
	return nil
}
