package deployment

import (
	"slices"
	"sync"

	"github.com/dm-gateway/gateway/internal/provider"
)

// ledger pairs the manifest's resources with the records as they were when the run began.
// Those records are never modified.
type ledger struct {
	records  []*record
	byKey    map[string][]*record
	byName   map[string][]*record
	byFamily map[string][]*record
	// byPlace has the records with a birthmark, by placeInProject.
	byPlace map[string][]*record

	mu       sync.Mutex
	takenBy  map[*record]*node
	taken    map[*node]*record
	declarer map[string]*node
}

func newLedger(records []*record) *ledger {
	l := &ledger{
		records: records, byPlace: map[string][]*record{},
		byKey: map[string][]*record{}, byName: map[string][]*record{}, byFamily: map[string][]*record{},
		takenBy: map[*record]*node{}, taken: map[*node]*record{}, declarer: map[string]*node{},
	}
	for _, r := range records {
		l.byKey[r.Key] = append(l.byKey[r.Key], r)
		l.byName[r.Name] = append(l.byName[r.Name], r)
		l.byFamily[r.Family] = append(l.byFamily[r.Family], r)
		if r.Birthmark != "" {
			place := placeInProject(r.Identity)
			l.byPlace[place] = append(l.byPlace[place], r)
		}
	}
	return l
}

func placeInProject(id provider.Identity) string { return id.InProject("-").Key() }

// take gives the node the first free candidate that fits, in place of what it had.
func (l *ledger) take(n *node, candidates []*record, fits func(*record) bool) *record {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.takenBy, l.taken[n])
	delete(l.taken, n)
	for _, r := range candidates {
		if l.takenBy[r] == nil && fits(r) {
			l.takenBy[r], l.taken[n] = n, r
			return r
		}
	}
	return nil
}

// declare notes that the node stands for the key, and returns another that already does.
func (l *ledger) declare(n *node, key string) *node {
	l.mu.Lock()
	defer l.mu.Unlock()
	if other := l.declarer[key]; other != nil && other != n {
		return other
	}
	l.declarer[key] = n
	return nil
}

func (l *ledger) isDeclared(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.declarer[key] != nil
}

// isBundled reports whether a bundle of the manifest lists the resource. No node may be under way.
func (l *ledger) isBundled(key string) bool {
	n := l.declarer[key]
	return n != nil && slices.ContainsFunc(n.change.members, func(member provider.Identity) bool { return member.Key() == key })
}

// untaken returns the records that no resource of the manifest stands for.
func (l *ledger) untaken() []*record {
	return slices.DeleteFunc(slices.Clone(l.records), func(r *record) bool { return l.takenBy[r] != nil })
}
