package provider

import "strings"

// Family says which resources a type can write, in the same way for every version of an API. An empty API or
// Collection stands for any.
type Family struct {
	API, Collection string
	// Method is an action's own, such as "run".
	Method string
}

// Family trusts nothing that a project's own provider says: its mappings could aim a call at any collection,
// and a description of its own at any of Google's APIs.
func (t *Type) Family() Family {
	family := Family{API: t.bound.Address.API, Collection: strings.ToLower(t.bound.Address.Collection)}
	if t.bound.Action != nil {
		family.Method = t.bound.Action.Name
	}
	if len(t.bound.Verbs) == 0 {
		family.Collection = "" // with no resources of its own, its methods work on others'
	}
	if t.provider.Builtin() || !t.OnGoogle() {
		return family
	}
	if t.provider.Published() && t.bound.Address.API == t.edition.Name {
		return Family{API: t.bound.Address.API, Method: family.Method}
	}
	return Family{}
}
