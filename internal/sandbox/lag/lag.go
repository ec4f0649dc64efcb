// Package lag makes new resources slow to show, as Google's eventual consistency does.
package lag

import (
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// flappingTime is how long after its creation a resource may still be reported missing.
const flappingTime = 10 * time.Second

// StartFlapping notes when the resource at c.Path was made. It fits a kind's Created hook.
func StartFlapping(c *api.Call, _ obj.Map) {
	c.Store.Edit(c.Path, func(r *store.Record) { r.Notes = obj.Map{"created": fake.Timestamp(c.Now)} })
}

// YoungerThan reports whether a resource that notes its creation was made less than that long ago.
func YoungerThan(c *api.Call, age time.Duration, service, path string) bool {
	if age == 0 {
		return false
	}
	r := c.Store.Of(service).Resource(path)
	if r == nil {
		return false
	}
	created, err := time.Parse(time.RFC3339Nano, obj.Text(r.Notes, "created"))
	return err == nil && c.Now.Sub(created) < age
}

// Flap counts one use of something new, and returns how many such uses there have been.
// It returns zero once the news has spread.
func Flap(c *api.Call, service, path, use string) int {
	if !c.Timing.Flapping || !YoungerThan(c, flappingTime, service, path) {
		return 0
	}
	return c.Store.Of(service).CountUse(path, use)
}
