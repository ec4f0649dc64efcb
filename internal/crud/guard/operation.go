package guard

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// subjectKeys are the fields in which an operation names what it works on.
var subjectKeys = []string{"name", "target", "resourcenames"}

// AdmitPoll is Admit for the read of an operation on r. Some APIs name operations operations/ID, which tells nothing
// of their project, and one that this process did not begin could be anyone's. The answer must then go through Screen.
func (g *Guard) AdmitPoll(ctx context.Context, r crud.Resource, request *wire.Request, begunHere bool) (screen bool, err error) {
	builtin := r.Type.Provider().Builtin()
	if g.limits.Reach.Unlimited() || builtin && begunHere {
		return false, nil
	}
	name := scope.ReachOf(request.URL).Name
	if !request.Sign || !strings.HasPrefix(name, "operations/") || !builtin && request.Method != http.MethodGet {
		return false, g.Admit(ctx, r, request)
	}
	return true, g.admitReach(ctx, scope.Reach{Name: name, Project: cmp.Or(r.Identity.Project, r.Project)}, false)
}

// Screen leaves an operation whole only if it says that it works on something within the caller's reach.
func (g *Guard) Screen(ctx context.Context, operation map[string]any) map[string]any {
	if g.reachesSubject(ctx, operation) {
		return operation
	}
	return bareOperation(operation)
}

// reachesSubject reports whether an operation names its subject, and that lies within the caller's reach.
func (g *Guard) reachesSubject(ctx context.Context, operation map[string]any) bool {
	subjects := slices.DeleteFunc(mentionsIn(operation), func(m mention) bool {
		return !slices.Contains(subjectKeys, m.key) || len(m.path) > 3
	})
	return len(subjects) > 0 && !slices.ContainsFunc(subjects, func(m mention) bool {
		return g.admitReach(ctx, scope.Reach{Project: m.project}, false) != nil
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
