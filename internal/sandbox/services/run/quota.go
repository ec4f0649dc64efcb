package run

import (
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// quota limits the writes in each project and region. The store's lock guards it.
type quota struct {
	perMinute int
	windows   map[string]*quotaWindow
}

type quotaWindow struct {
	start  time.Time
	writes int
}

func (q *quota) charge(c *api.Call) error {
	if q.perMinute == 0 || !c.Route.Writes {
		return nil
	}
	key := c.Project() + "/" + c.Location()
	window := q.windows[key]
	if window == nil || c.Now.Sub(window.start) >= time.Minute {
		window = &quotaWindow{start: c.Now}
		q.windows[key] = window
	}
	window.writes++
	if window.writes <= q.perMinute {
		return nil
	}
	number := fake.ProjectNumber(c.Project())
	err := apierr.New(apierr.Exhausted, "Quota exceeded for quota metric 'Write requests' and limit 'Write requests per minute per region' "+
		"of service '%s' for consumer 'project_number:%s'.", c.API.Service, number)
	return err.WithInfo("RATE_LIMIT_EXCEEDED", obj.Map{
		"consumer": "projects/" + number, "service": c.API.Service, "quota_location": c.Location(),
		"quota_metric": c.API.Service + "/write_regional", "quota_limit_value": fmt.Sprint(q.perMinute),
	})
}
