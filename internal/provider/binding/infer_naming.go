package binding

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func (i inference) inferNaming(create *discovery.Method) {
	n := &i.Naming
	n.Fields = tree.Union(i.identityFields(), i.Rules.IdentityFields)
	id := i.Address.Slot(address.IDKey)
	if id == nil {
		return
	}
	n.FullName = i.Resource.Has("name") && i.namedByPath()
	inPath := create != nil && slices.Contains(slices.Collect(maps.Values(i.Address.Bind(address.FlatPath(create)))), address.IDKey)
	if create != nil && !inPath && !definition.OrZero(i.Rules.ServerID) {
		n.Parameter = i.idParameter(create, id)
	}
	field := cmp.Or(i.Rules.NameProperty, i.idField(id))
	switch {
	case definition.OrZero(i.Rules.ServerID), field != "" && create != nil && !inPath && n.Parameter == "" && !i.Bind(create).takesField(field):
		n.Server = true
	case field != "":
		n.Field, n.FullName, n.Fields[field] = field, false, address.IDKey
	case create == nil || inPath || n.Parameter != "" || i.Rules.IDExpr != nil:
	case n.FullName && i.IsWritable("name") && i.Bind(create).CarriesResource():
		n.Field = "name"
	default:
		n.Server = true
	}
}

// namedByPath reports whether the API follows the convention that `name` is the resource's whole path.
func (i inference) namedByPath() bool {
	m := cmp.Or(i.Collection.Methods["get"], i.Collection.Methods["delete"], i.Collection.Methods["patch"])
	return m != nil && m.FlatPath != "" && strings.Count(m.Path, "{") == 1 && strings.Contains(m.Path, "{+")
}

// idField finds the field of the resource that holds its short id.
func (i inference) idField(id *address.Slot) string {
	for _, path := range slices.Sorted(maps.Keys(i.Naming.Fields)) {
		if i.Naming.Fields[path] == address.IDKey {
			return path
		}
	}
	switch {
	case i.Resource.Child("metadata").Has("name") && i.Resource.Has("apiVersion"):
		return "metadata.name"
	case i.Naming.FullName && !i.IsWritable("name") && i.IsWritable("id") && i.Resource.Child("id").Required():
		return "id"
	case i.Naming.FullName || strings.HasSuffix(strings.ToLower(id.Name), "id"):
		return ""
	case i.IsWritable("name"):
		return "name"
	case i.IsWritable(address.Singular(id.Kind) + "Name"):
		return address.Singular(id.Kind) + "Name"
	}
	return ""
}

// identityFields finds the resource's fields that are named after a path parameter, at the top, in its
// metadata or in a reference to itself, such as a dataset's datasetReference.
func (i inference) identityFields() map[string]string {
	fields := map[string]string{}
	id := i.Address.Slot(address.IDKey)
	if id == nil {
		return fields
	}
	reference := address.Singular(id.Kind) + "Reference"
	for _, s := range i.Address.Slots {
		if i.IsWritable(s.Name) && i.Resource.Child(s.Name).Type() == "string" && (s != id || i.holdsChosenID(s.Name)) {
			fields[s.Name] = s.Key
		}
		if name := address.Singular(s.Kind) + "Id"; i.Resource.Has(reference) && i.Resource.Child(reference).Has(name) {
			fields[reference+"."+name] = s.Key
		}
		if s != id && s.Kind == "namespaces" && i.Resource.Child("metadata").Has("namespace") {
			fields["metadata.namespace"] = s.Key
		}
	}
	return fields
}

// holdsChosenID tells a field that takes the id from one that the server numbers, and from one that is named
// after the collection but means something else, such as an address's `address`.
func (i inference) holdsChosenID(name string) bool {
	if name == "id" || i.Resource.Child(name).Format() != "" {
		return false
	}
	return name == "name" || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "Name") || !i.IsWritable("name")
}

// idParameter finds the create's parameter for the id: the one named after the collection, else the only
// one that can be an id.
func (i inference) idParameter(create *discovery.Method, id *address.Slot) string {
	names := queryParameters(create)
	if request := i.API.RequestSchema(create); request.SchemaName() != i.Resource.SchemaName() {
		names = append(names, request.Names()...)
	}
	others := []string{"request", "clientoperation", "project", "parent", "external"}
	for _, s := range i.Address.Slots {
		if s != id {
			others = append(others, strings.ToLower(address.Singular(s.Kind)))
		}
	}
	noun := strings.ToLower(address.Singular(id.Kind))
	var candidates []string
	for _, name := range names {
		stem, isID := strings.CutSuffix(name, "Id")
		if stem = strings.ToLower(stem); !isID || stem == "" || slices.Contains(others, stem) && stem != noun {
			continue
		}
		if strings.HasSuffix(stem, noun) || strings.HasSuffix(noun, stem) {
			return name
		}
		candidates = append(candidates, name)
	}
	if len(candidates) == 1 && i.Naming.FullName && i.Bind(create).CarriesResource() {
		return candidates[0]
	}
	return ""
}
