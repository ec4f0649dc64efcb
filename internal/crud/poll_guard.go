package crud

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// subjectKeys are the fields in which an operation names what it works on.
var subjectKeys = []string{"name", "target", "resourcenames"}

// readOperation sends a poll. Some APIs name operations operations/ID, which tells nothing of their project, and
// a Pending that came from elsewhere could hold anyone's. Such an operation is shown whole only if it says that
// it works on something within the caller's reach.
func (c *Client) readOperation(ctx context.Context, r Resource, p *Pending, request *wire.Request) (map[string]any, error) {
	builtin := r.Type.Provider().Builtin()
	if c.reach.Unlimited() || builtin && p.request != nil {
		return c.unguarded().call(ctx, r, request)
	}
	name := scope.ReachOf(request.URL).Name
	if !request.Sign || !strings.HasPrefix(name, "operations/") || !builtin && request.Method != http.MethodGet {
		return c.call(ctx, r, request)
	}
	if err := c.admitReach(ctx, scope.Reach{Name: name, Project: cmp.Or(p.Identity.Project, r.Project)}, false); err != nil {
		return nil, err
	}
	operation, err := c.unguarded().call(ctx, r, request)
	if err != nil || c.reachesSubject(ctx, operation) {
		return operation, err
	}
	return bareOperation(operation), nil
}

// reachesSubject reports whether an operation names its subject, and that lies within the caller's reach.
func (c *Client) reachesSubject(ctx context.Context, operation map[string]any) bool {
	subjects := slices.DeleteFunc(mentionsIn(operation), func(m mention) bool {
		return !slices.Contains(subjectKeys, m.key) || len(m.path) > 3
	})
	return len(subjects) > 0 && !slices.ContainsFunc(subjects, func(m mention) bool {
		return c.admitReach(ctx, scope.Reach{Project: m.project}, false) != nil
	})
}

// bareOperation keeps only whether an operation has ended, and whether it failed.
func bareOperation(operation map[string]any) map[string]any {
	bare := map[string]any{"name": operation["name"], "done": operation["done"]}
	if failure, _ := operation["error"].(map[string]any); len(failure) > 0 {
		bare["error"] = map[string]any{
			"code": failure["code"], "message": "only an admin is shown why, since the operation does not name a project of yours",
		}
	}
	return bare
}
