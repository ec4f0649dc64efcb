// Package monitoring emulates Monitoring's ids, and its one write at a time in each project.
package monitoring

import (
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// Behaviour is that of Monitoring, where each write takes writeTime.
func Behaviour(writeTime time.Duration) *api.Behaviour {
	writes := &writeGate{duration: writeTime, busyUntil: map[string]time.Time{}}
	kinds := map[string]*api.Kind{
		"notificationChannels": {ID: generic.ServerNumbered, InUse: refuseUsedChannel},
		"metricDescriptors": {ID: func(c *api.Call, sent obj.Map) (string, error) {
			return generic.NameField(c, obj.Map{"name": sent["type"]})
		}},
	}
	ident.Share(kinds, &api.Kind{ID: generic.ServerNumbered}, "groups", "alertPolicies", "uptimeCheckConfigs")
	return &api.Behaviour{Kinds: kinds, Optional: []string{"enabled"}, Admit: writes.admit}
}

// writeGate makes each write to Monitoring take time, and aborts the project's other writes meanwhile.
// The store's lock guards it.
type writeGate struct {
	duration  time.Duration
	busyUntil map[string]time.Time // by project
}

func (g *writeGate) admit(c *api.Call) error {
	if g.duration == 0 || !c.Route.Writes || !c.WaitUntil.IsZero() {
		return nil
	}
	if c.Now.Before(g.busyUntil[c.Project()]) {
		return apierr.New(apierr.Aborted, "Too many concurrent edits to the project configuration. Please try again.")
	}
	c.WaitUntil = c.Now.Add(g.duration)
	g.busyUntil[c.Project()] = c.WaitUntil
	return &api.NotYet{Until: c.WaitUntil}
}

func refuseUsedChannel(c *api.Call, _ obj.Map) error {
	for _, policy := range c.Store.Bodies(respath.Owner(c.Path) + "/alertPolicies") {
		if c.Query.Get("force") != "true" && slices.Contains(obj.List(policy, "notificationChannels"), any(c.Path)) {
			return apierr.New(apierr.Precondition, "Cannot delete the notification channel: it is still being referenced by %s.", policy["name"])
		}
	}
	return nil
}
