package server

import (
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// maxLogged bounds text in the log that a caller chose.
const maxLogged = 1024

// record counts and logs a request. Queries, bodies and headers stay out of the log, and so do the
// messages of refusals, which may quote them.
func (s *server) record(route rest.Route, c *rest.Call, status int, failure *rest.Error, took time.Duration) {
	s.durations.WithLabelValues(route.Method, route.Pattern, strconv.Itoa(status)).Observe(took.Seconds())
	caller := ""
	if c.Caller != nil {
		caller = c.Caller.Name
	}
	who, method, path := zap.String("caller", caller), clipped("method", c.Method), clipped("path", c.URL.Path)
	s.Log.Info("request", who, method, path, zap.Int("status", status), zap.Duration("took", took))

	outcome := "OK"
	switch {
	case failure != nil:
		outcome = failure.Status
	case status == http.StatusAccepted || c.Audit.Operation != "":
		outcome = "ACCEPTED"
	}
	if failure != nil && len(failure.Details) == 0 && status >= http.StatusInternalServerError {
		s.Log.Error("a request failed", path, zap.Error(failure))
	}
	if route.Role >= access.Planner && c.Method != http.MethodGet && !c.Audit.ReadOnly {
		s.Log.Named("audit").Info("audit", who, method, path, clipped("project", c.Project), clipped("target", c.Audit.Target),
			zap.String("operation", c.Audit.Operation), zap.String("outcome", outcome), zap.Int("status", status), exemption(c.Audit))
	}
}

func exemption(audit rest.Audit) zap.Field {
	if !audit.Exempt {
		return zap.Skip()
	}
	return zap.Bool("exemptFromApprovals", true)
}

func clipped(key, text string) zap.Field { return zap.String(key, text[:min(len(text), maxLogged)]) }
