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
	family := Family{API: t.api, Collection: strings.ToLower(t.address.collection)}
	if t.action != nil {
		family.Method = t.action.Name
	}
	if len(t.verbs) == 0 {
		family.Collection = "" // with no resources of its own, its methods work on others'
	}
	if t.provider.Builtin() || !t.OnGoogle() {
		return family
	}
	if _, googles := googleAPIAt(t.provider.descriptorURL); googles && t.api == t.edition.Name {
		return Family{API: t.api, Method: family.Method}
	}
	return Family{}
}
