// Package listing says how a type's resources are listed, and takes the answers apart.
package listing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A Lister knows the lists of one type.
type Lister struct{ bound *binding.Binding }

// New returns the lister of a type.
func New(bound *binding.Binding) Lister { return Lister{bound: bound} }

// keptParameter matches what a caller cannot pass to a list: what says where to look or whom to bill, which the
// gateway must know; the paging, which it does itself; and what turns the answer into a stream.
var keptParameter = document.LazyPattern(`(?i)project|parent|^(location|pageToken|continue|pageSize|maxResults|limit|watch)$`)

// Parameters returns the API's own parameters that a list in a location takes, and those of them that may be repeated.
func (l Lister) Parameters(location string) (names, repeated []string) {
	m := l.bound.ListMethod(location)
	if m == nil {
		return nil, nil
	}
	for name, parameter := range m.Parameters {
		if parameter.Location != "query" || m.Queries[name] != "" || keptParameter().MatchString(name) {
			continue
		}
		names = append(names, name)
		if parameter.Repeated {
			repeated = append(repeated, name)
		}
	}
	slices.Sort(names)
	return names, repeated
}

// ListsEverywhere reports whether a list that names no location is to ask for all of them.
func (l Lister) ListsEverywhere() bool {
	return l.bound.Address.Slot(address.LocationKey) != nil && l.bound.Rules.LocationExpr == nil && definition.OrZero(l.bound.Rules.LocationsFrom) == ""
}

// ListsWhole reports whether a list has all that a read of each of its resources would show.
func (l Lister) ListsWhole() bool {
	list := l.bound.Verbs[binding.List]
	if l.bound.Verbs[binding.Get] == nil {
		return true
	}
	return !list.HasQuery("view") && slices.ContainsFunc(list.ResponseSchema.Names(), func(name string) bool {
		return list.ResponseSchema.Child(name).Items().SchemaName() == l.bound.Resource.SchemaName()
	})
}

// ListHolding returns the identity of the list that has a resource: its own, without the parts that the list's path lacks.
func (l Lister) ListHolding(id address.Identity) address.Identity {
	v := l.bound.Address.ValuesOf(id)
	for _, s := range l.bound.Address.Slots {
		if (s.IsPart() || s.Key == address.IDKey) && !l.bound.Verbs[binding.List].InPath(s.Key) {
			delete(v, s.Key)
		}
	}
	return l.bound.Address.IdentityOf(v)
}

// Items takes apart the answer to a list.
func (l Lister) Items(answer map[string]any) (items []map[string]any, nextToken string) {
	schema := l.bound.Verbs[binding.List].ResponseSchema
	lists := tree.Filter(schema.Names(), func(name string) bool { return schema.Child(name).Items().Type() == "object" })
	ours := tree.Filter(lists, func(name string) bool {
		return schema.Child(name).Items().SchemaName() == l.bound.Resource.SchemaName()
	})
	list, _ := answer[cmp.Or(append(slices.Concat(ours, lists), "items")...)].([]any)
	if scopes, isAggregated := answer["items"].(map[string]any); isAggregated {
		list = l.aggregatedItems(scopes)
	}
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			items = append(items, object)
		}
	}
	return items, cmp.Or(tree.TextAt(answer, "nextPageToken"), tree.TextAt(answer, "metadata.continue"))
}

// aggregatedItems takes the type's own resources out of such a list, which is by scope, as in "zones/us-east1-b".
func (l Lister) aggregatedItems(scopes map[string]any) (items []any) {
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		if strings.HasPrefix(scope, l.bound.Address.Shape().Locations+"/") {
			group, _ := scopes[scope].(map[string]any)
			for _, field := range group { // beside the list there is only a warning
				listed, _ := field.([]any)
				items = append(items, listed...)
			}
		}
	}
	return items
}
