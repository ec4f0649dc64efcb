package bundle

import (
	"cmp"

	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// A load is what some edits count against a batch's limits.
type load struct{ deletions, additions, bytes int }

func (l load) with(batch *definition.Batch, edits []edit) load {
	for _, e := range edits {
		if e.live != nil {
			l.deletions++
		}
		if e.next != nil {
			l.additions++
		}
		l.bytes += batch.SizeOf(e.live) + batch.SizeOf(e.next)
	}
	return l
}

func (l load) fits(batch *definition.Batch) bool {
	return (batch.MaxItems == 0 || max(l.deletions, l.additions) <= batch.MaxItems) && (batch.MaxBytes == 0 || l.bytes <= batch.MaxBytes)
}

// inBatches gives each list's edits one call, or as many as the limits ask for. A group that is too large goes alone,
// for the API to judge.
func inBatches(batch *definition.Batch, edits []edit) (batches [][]edit) {
	listOf := func(e edit) string { return e.List().Identity.Key() }
	groupOf := func(e edit) string {
		return cmp.Or(batch.GroupOf(e.live), batch.GroupOf(e.next), e.Key)
	}
	for _, ofList := range gather(edits, listOf) {
		var calls [][]edit
		var last load
		for _, group := range gather(ofList, groupOf) {
			last = last.with(batch, group)
			if len(calls) == 0 || !last.fits(batch) {
				calls = append(calls, nil)
				last = load{}.with(batch, group)
			}
			calls[len(calls)-1] = append(calls[len(calls)-1], group...)
		}
		batches = append(batches, calls...)
	}
	return batches
}

// gather groups edits by a key, in the order in which the keys first come.
func gather(edits []edit, keyOf func(edit) string) (groups [][]edit) {
	places := map[string]int{}
	for _, e := range edits {
		key := keyOf(e)
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], e)
	}
	return groups
}
