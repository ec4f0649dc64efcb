package model

import (
	"cmp"
	"slices"
)

// JoinReplacements shows a resource whose name stays while its identity changes as one change. The engine has two
// steps for it: the create, and after that the removal.
func JoinReplacements(changes []Change) []Change {
	joined := make([]Change, 0, len(changes))
	created := map[string]int{}
	for _, change := range changes {
		if at, succeeded := created[change.Resource]; succeeded && change.Action == Delete {
			joined[at] = replacement(joined[at], change)
			delete(created, change.Resource)
			continue
		}
		if change.Action == Create {
			created[change.Resource] = len(joined)
		}
		joined = append(joined, change)
	}
	return joined
}

func replacement(create, removal Change) Change {
	create.Action = Replace
	create.Fields = removal.Fields
	create.Note = cmp.Or(create.Note, removal.Note)
	create.DataLoss = removal.DataLoss
	create.Refusals = slices.Concat(create.Refusals, removal.Refusals)
	if removal.Refusal != "" {
		create.Refusal = removal.Refusal
		create.RefusalCode = removal.RefusalCode
	}
	return create
}
