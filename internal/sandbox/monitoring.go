package sandbox

import (
	"slices"
)

func monitoringBehaviour() *behaviour {
	kinds := map[string]*kind{
		"notificationChannels": {id: serverNumbered, inUse: refuseUsedChannel},
		"metricDescriptors":    {id: func(c *call, sent object) (string, error) { return nameField(c, object{"name": sent["type"]}) }},
	}
	share(kinds, &kind{id: serverNumbered}, "groups", "alertPolicies", "uptimeCheckConfigs")
	return &behaviour{kinds: kinds, optional: []string{"enabled"}, admit: admitOneWrite}
}

// admitOneWrite holds a write for Options.MonitoringWrite, and aborts the project's other writes meanwhile.
func admitOneWrite(c *call) error {
	duration := c.sandbox.options.MonitoringWrite
	if duration == 0 || !c.route.writes || !c.waitUntil.IsZero() {
		return nil
	}
	if c.now.Before(c.sandbox.monitoringBusy[c.project()]) {
		return failure(codeAborted, "Too many concurrent edits to the project configuration. Please try again.")
	}
	c.waitUntil = c.now.Add(duration)
	c.sandbox.monitoringBusy[c.project()] = c.waitUntil
	return &notYet{c.waitUntil}
}

func refuseUsedChannel(c *call, _ object) error {
	for _, policy := range c.store.bodies(c.key(ownerPath(c.path) + "/alertPolicies")) {
		if c.query.Get("force") != "true" && slices.Contains(list(policy, "notificationChannels"), any(c.path)) {
			return failure(codePrecondition, "Cannot delete the notification channel: it is still being referenced by %s.", policy["name"])
		}
	}
	return nil
}
