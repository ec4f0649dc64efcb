package iampolicy

import (
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// noteNewGrants records when each binding that a policy gains will have spread.
func noteNewGrants(c *api.Call, path string, before, after obj.Map) {
	if c.Timing.GrantDelay == 0 {
		return
	}
	had := grantsOf(before)
	for _, granted := range grantsOf(after) {
		if !slices.Contains(had, granted) {
			c.Store.SetNote("grant", c.Store.Key(path)+" "+granted, c.Now.Add(c.Timing.GrantDelay).Format(time.RFC3339Nano))
		}
	}
}

// grantsOf lists a policy's bindings, each as "ROLE MEMBER".
func grantsOf(policy obj.Map) (grants []string) {
	for _, binding := range obj.Children(policy, "bindings") {
		for _, member := range obj.List(binding, "members") {
			grants = append(grants, obj.Text(binding, "role")+" "+obj.Text(member))
		}
	}
	return grants
}

// Holds reports whether a service's resource has a grant, "ROLE MEMBER", that has spread.
func Holds(c *api.Call, service, path, granted string) bool {
	holders := c.Store.Of(service)
	r := holders.Get(path)
	spread, _ := time.Parse(time.RFC3339Nano, obj.Text(c.Store.Note("grant", holders.Key(path)+" "+granted))) // with no note, it is long past
	return r != nil && slices.Contains(grantsOf(r.Policy), granted) && !c.Now.Before(spread)
}
