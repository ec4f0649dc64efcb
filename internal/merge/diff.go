package merge

import (
	"cmp"

	"github.com/dm-gateway/gateway/internal/document"
)

// Diff returns the leaves in which two values differ, in order of path. Objects in lists are compared by position;
// an empty object and any other list are leaves.
func Diff(from, to any) []Change { return appendDiff(nil, nil, from, to) }

func appendDiff(changes []Change, way *trail, from, to any) []Change {
	before, after := asList(from), asList(to)
	keys := keysOf(nil, from, to)
	switch {
	case len(keys) > 0 && (from == nil || isObject(from)) && (to == nil || isObject(to)):
		for _, key := range keys {
			step := document.Step{Key: key}
			changes = appendDiff(changes, &trail{way, step, step}, asObject(from)[key], asObject(to)[key])
		}
	case len(before)+len(after) > 0 && (from == nil || isList(from)) && (to == nil || isList(to)) && allObjects(before) && allObjects(after):
		for i := range max(len(before), len(after)) {
			name := cmp.Or(keyOf(at(after, i), "name"), keyOf(at(before, i), "name"))
			changes = appendDiff(changes, &trail{way, item(i), keyStep("name", name)}, at(before, i), at(after, i))
		}
	case !equal(from, to):
		changes = append(changes, Change{Path: way.path(), From: from, To: to, Cleared: to == nil, trail: way})
	}
	return changes
}
