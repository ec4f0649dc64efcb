package definition

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// AccessControl begins the paths that lead into a resource's IAM policy: first to a role, and then to a member.
const AccessControl = "accessControl"

// CoversGrant reports whether a path such as accessControl["roles/run.*"] leads to a member's role.
func CoversGrant(path document.Path, role, member string) bool {
	names := []string{AccessControl, role, member}
	if len(path) == 0 || len(path) > len(names) || path[0].Key != AccessControl {
		return false
	}
	return slices.EqualFunc(path, names[:len(path)], func(step document.Step, name string) bool { return tree.FitsPattern(tree.PatternOf(step), name) })
}
