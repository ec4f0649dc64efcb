package provider

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// AccessControl begins the paths that lead into a resource's IAM policy: first to a role, and then to a member.
const AccessControl = "accessControl"

// usualBookkeeping is what many APIs keep up themselves without calling it output-only.
var usualBookkeeping = []string{
	"etag", "*ingerprint", "updateTime", "metadata.fingerprint", "tags.fingerprint",
	"metadata.generation", "metadata.managedFields", "metadata.resourceVersion",
}

// markBookkeeping leaves each path's last step with the field that holds it, since that step may be a pattern.
func (t *Type) markBookkeeping(root *Field) {
	entries := slices.Concat(usualBookkeeping, []string{t.precondition.Field}, slices.Collect(maps.Keys(t.rules.DropOnChange)))
	if root.Has("spec") && root.Has("status") {
		entries = append(entries, "status") // as in Kubernetes
	}
	for _, entry := range inForce(append(entries, t.rules.Bookkeeping...)) {
		path := pathOf(entry)
		if len(path) == 0 || path[0].Key == AccessControl {
			continue
		}
		holder := root.marks.at(path[:len(path)-1])
		holder.bookkeeping = append(holder.bookkeeping, patternOf(path[len(path)-1]))
	}
}

// IsBookkeeping reports whether a key of the field is one that servers or deploy tools note down for themselves.
func (f *Field) IsBookkeeping(key string) bool {
	return slices.ContainsFunc(f.marked().bookkeeping, func(pattern string) bool { return fitsPattern(pattern, key) })
}

// IsBookkeepingGrant reports whether Google gives the role to the member for its own work.
func (t *Type) IsBookkeepingGrant(role, member string) bool {
	return slices.ContainsFunc(inForce(t.rules.Bookkeeping), func(entry string) bool { return CoversGrant(pathOf(entry), role, member) })
}

// CoversGrant reports whether a path such as accessControl["roles/run.*"] leads to a member's role.
func CoversGrant(path document.Path, role, member string) bool {
	names := []string{AccessControl, role, member}
	if len(path) == 0 || len(path) > len(names) || path[0].Key != AccessControl {
		return false
	}
	return slices.EqualFunc(path, names[:len(path)], func(step document.Step, name string) bool { return fitsPattern(patternOf(step), name) })
}

// HasInitialGrants reports whether a new resource's policy has bindings that the server has put there.
func (t *Type) HasInitialGrants() bool { return orZero(t.rules.InitialGrants) }

// AnswersInFull reports whether a create or an update is known to answer with just what a read would show.
func (t *Type) AnswersInFull() bool { return orZero(t.rules.AnswersInFull) }

// withoutBookkeeping returns a copy of a JSON value without what servers and tools note down in it.
func (f *Field) withoutBookkeeping(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if !f.IsBookkeeping(key) {
				object[key] = f.Child(key).withoutBookkeeping(child)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().withoutBookkeeping(item)
		}
		return list
	}
	return value
}

func patternOf(step document.Step) string {
	if step.Kind == document.Any {
		return "*"
	}
	return step.Key
}

// fitsPattern takes each "*" for any text.
func fitsPattern(pattern, text string) bool {
	start, rest, isPattern := strings.Cut(pattern, "*")
	if !isPattern {
		return pattern == text
	}
	text, fits := strings.CutPrefix(text, start)
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		_, after, found := strings.Cut(text, piece)
		text = after
		fits = fits && found
	}
	return fits && strings.HasSuffix(text, pieces[len(pieces)-1])
}
