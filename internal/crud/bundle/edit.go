package bundle

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// An edit takes one member from its live body to the next. One of the two is nil for a create or a delete.
type edit struct {
	crud.Member
	live, next map[string]any
}

// editsBetween has the deletions first, since a new member may not be allowed beside an old one.
func editsBetween(ctx context.Context, live, wanted []crud.Member) (edits []edit, err error) {
	stays, was := crud.ByKey(wanted), crud.ByKey(live)
	for _, m := range live {
		if stays[m.Key] == nil && (m.Spared == nil || !m.Spared(m.Identity)) {
			edits = append(edits, edit{Member: m, live: m.Body})
		}
	}
	for _, m := range wanted {
		e := edit{Member: m}
		if old := was[m.Key]; old != nil {
			e.live = old.Body
		}
		if e.live != nil && reflect.DeepEqual(e.live, m.Body) {
			continue
		}
		if e.next, err = m.Declared(ctx); err != nil {
			return nil, err
		}
		if e.live == nil || len(e.paths()) > 0 {
			edits = append(edits, e)
		}
	}
	return edits, nil
}

// paths lists the fields that an update changes.
func (e edit) paths() (paths []document.Path) {
	isUnset := func(field any) bool {
		list, isList := field.([]any)
		return field == nil || isList && len(list) == 0
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Union(e.live, e.next))) {
		same := value.Equal(e.live[name], e.next[name]) || isUnset(e.live[name]) && isUnset(e.next[name])
		if field := e.Type.Field(); !same && field.Has(name) && !field.Child(name).OutputOnly() {
			paths = append(paths, document.Path{}.Field(name))
		}
	}
	return paths
}

func (e edit) proposal() crud.Proposal {
	p := crud.Proposal{Verb: binding.Update, Resource: e.Resource, Body: e.next, Live: e.live}
	switch {
	case e.live == nil:
		p.Verb = binding.Create
	case e.next == nil:
		p.Verb = binding.Delete
	}
	return p
}

// Proposals returns the writes of single members that a bundle's write comes to. There are none while its list is a
// value that is not known yet.
func Proposals(ctx context.Context, whole crud.Proposal) ([]crud.Proposal, error) {
	r := whole.Resource
	if _, isList := whole.Body[r.Type.Traits().Each()].([]any); !isList && whole.Verb != binding.Delete {
		return nil, nil
	}
	live, err := r.Members(ctx, whole.Live)
	if err != nil {
		return nil, err
	}
	wanted, err := r.Members(ctx, whole.Body)
	if err != nil {
		return nil, err
	}
	edits, err := editsBetween(ctx, live, wanted)
	proposals := make([]crud.Proposal, len(edits))
	for i, e := range edits {
		proposals[i] = e.proposal()
	}
	return proposals, err
}
