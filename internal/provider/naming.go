package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

// naming says how a new resource gets its id.
type naming struct {
	// parameter is the query parameter, or the field beside a wrapped resource, that takes the id.
	parameter string
	// field is the path in the resource that takes the id, or with fullName the whole name.
	field    string
	fullName bool
	server   bool
	// fields maps each path in the resource that only repeats a part of the identity to that part's key.
	fields map[string]string
}

func (t *Type) inferNaming(create *discovery.Method) {
	n := &t.naming
	n.fields = union(t.identityFields(), t.rules.IdentityFields)
	id := t.address.slot(idKey)
	if id == nil {
		return
	}
	n.fullName = t.resource.Has("name") && t.namedByPath()
	inPath := create != nil && slices.Contains(slices.Collect(maps.Values(t.address.bind(flatPath(create)))), idKey)
	if create != nil && !inPath && !orZero(t.rules.ServerID) {
		n.parameter = t.idParameter(create, id)
	}
	field := cmp.Or(t.rules.nameProperty, t.idField(id))
	switch {
	case orZero(t.rules.ServerID), field != "" && create != nil && !inPath && n.parameter == "" && !t.bind(create).takesField(field):
		n.server = true
	case field != "":
		n.field, n.fullName, n.fields[field] = field, false, idKey
	case create == nil || inPath || n.parameter != "" || t.rules.id != nil:
	case n.fullName && t.isWritable("name") && t.bind(create).carriesResource():
		n.field = "name"
	default:
		n.server = true
	}
}

// namedByPath reports whether the API follows the convention that `name` is the resource's whole path.
func (t *Type) namedByPath() bool {
	m := cmp.Or(t.collection.Methods["get"], t.collection.Methods["delete"], t.collection.Methods["patch"])
	return m != nil && m.FlatPath != "" && strings.Count(m.Path, "{") == 1 && strings.Contains(m.Path, "{+")
}

func (t *Type) isWritable(name string) bool {
	return t.resource.Has(name) && !listed(t.rules.OutputOnly, name, t.resource.Child(name).OutputOnly())
}

// idField finds the field of the resource that holds its short id.
func (t *Type) idField(id *slot) string {
	for _, path := range slices.Sorted(maps.Keys(t.naming.fields)) {
		if t.naming.fields[path] == idKey {
			return path
		}
	}
	switch {
	case t.resource.Child("metadata").Has("name") && t.resource.Has("apiVersion"):
		return "metadata.name"
	case t.naming.fullName && !t.isWritable("name") && t.isWritable("id") && t.resource.Child("id").Required():
		return "id"
	case t.naming.fullName || strings.HasSuffix(strings.ToLower(id.name), "id"):
		return ""
	case t.isWritable("name"):
		return "name"
	case t.isWritable(singular(id.kind) + "Name"):
		return singular(id.kind) + "Name"
	}
	return ""
}

// identityFields finds the resource's fields that are named after a path parameter, at the top, in its
// metadata or in a reference to itself, such as a dataset's datasetReference.
func (t *Type) identityFields() map[string]string {
	fields := map[string]string{}
	id := t.address.slot(idKey)
	if id == nil {
		return fields
	}
	reference := singular(id.kind) + "Reference"
	for _, s := range t.address.slots {
		if t.isWritable(s.name) && t.resource.Child(s.name).Type() == "string" && (s != id || t.holdsChosenID(s.name)) {
			fields[s.name] = s.key
		}
		if name := singular(s.kind) + "Id"; t.resource.Has(reference) && t.resource.Child(reference).Has(name) {
			fields[reference+"."+name] = s.key
		}
		if s != id && s.kind == "namespaces" && t.resource.Child("metadata").Has("namespace") {
			fields["metadata.namespace"] = s.key
		}
	}
	return fields
}

// holdsChosenID tells a field that takes the id from one that the server numbers, and from one that is named
// after the collection but means something else, such as an address's `address`.
func (t *Type) holdsChosenID(name string) bool {
	if name == "id" || t.resource.Child(name).Format() != "" {
		return false
	}
	return name == "name" || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "Name") || !t.isWritable("name")
}

// idParameter finds the create's parameter for the id: the one named after the collection, else the only
// one that can be an id.
func (t *Type) idParameter(create *discovery.Method, id *slot) string {
	names := queryParameters(create)
	if request := t.edition.RequestSchema(create); request.SchemaName() != t.resource.SchemaName() {
		names = append(names, request.Names()...)
	}
	others := []string{"request", "clientoperation", "project", "parent", "external"}
	for _, s := range t.address.slots {
		if s != id {
			others = append(others, strings.ToLower(singular(s.kind)))
		}
	}
	noun := strings.ToLower(singular(id.kind))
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
	if len(candidates) == 1 && t.naming.fullName && t.bind(create).carriesResource() {
		return candidates[0]
	}
	return ""
}

func queryParameters(m *discovery.Method) []string {
	return filter(slices.Sorted(maps.Keys(m.Parameters)), func(name string) bool { return m.Parameters[name].Location == "query" })
}

// reservedParameters are the gateway's to set. As properties they would make a write do something else.
var reservedParameters = [...]string{"validateOnly", "dryRun", "updateMask", "allowMissing", "requestId", "clientOperationId"}

// inferSources lists the properties that can give each slot, and all that are parameters.
func (t *Type) inferSources() {
	t.parameters = map[string]bool{"project": true, "projectId": true, "parent": true, "name": true}
	for _, s := range t.address.slots {
		s.sources = t.sourcesOf(s)
		for _, source := range s.sources {
			t.parameters[source] = true
		}
	}
	methods := []*Method{t.action}
	if t.action == nil || t.createsAsAction() {
		methods = []*Method{t.verbs[Create], t.verbs[Get], t.verbs[Update], t.verbs[Delete]}
	}
	for _, m := range methods {
		if m == nil {
			continue
		}
		for name := range m.Parameters {
			if t.action != nil || !slices.Contains(reservedParameters[:], name) {
				t.parameters[name] = true
			}
		}
	}
	for _, m := range t.rules.mappings {
		for _, match := range propertyRead().FindAllStringSubmatch(m.Spec().Value, -1) {
			t.parameters[match[1]] = true
		}
	}
}

var propertyRead = document.LazyPattern(`resource\.properties\.([A-Za-z_]\w*)`)

func (t *Type) sourcesOf(s *slot) []string {
	noun := singular(s.kind)
	aliases := []string{s.name, noun, noun + "Id"}
	switch s.key {
	case projectKey, parentIDKey:
		aliases = []string{"project", "projectId", noun}
	case locationKey:
		aliases = []string{noun, "location", "region", "zone"}
	case parentTypeKey:
		return nil
	}
	if t.action != nil {
		aliases = append(t.action.parametersFor(s.key), aliases...)
	}
	if t.kind == Grant {
		aliases = filter(aliases, func(name string) bool { return name != "role" })
		if s.key == idKey {
			aliases = append([]string{"resource"}, aliases...)
		}
		return filter(aliases, func(name string) bool { return name != "" })
	}
	// A property that is a field of the body means something else, such as a subscription's topic.
	body := t.bodySchema()
	sources := filter(aliases, func(name string) bool {
		return name != "" && name != "Id" && (name == "location" || !body.Has(name) || body.Child(name).OutputOnly())
	})
	if t.action == nil || t.createsAsAction() {
		for _, path := range slices.Sorted(maps.Keys(t.naming.fields)) {
			if t.naming.fields[path] == s.key {
				sources = append(sources, path)
			}
		}
		if s.key == idKey && t.naming.parameter != "" {
			sources = append([]string{t.naming.parameter}, sources...)
		}
	}
	return sources
}

// bodySchema is the schema that the type's properties follow.
func (t *Type) bodySchema() *discovery.Field {
	if t.action != nil && !t.createsAsAction() {
		return t.action.request
	}
	return t.resource
}

// authoredFor returns the user's own mappings that apply to a method and can run without a read.
func (t *Type) authoredFor(m *Method) []*mapping.Mapping {
	return filter(t.rules.authored, func(a *mapping.Mapping) bool {
		return !isAt(a.Spec(), mapping.Header) && !a.ReadsSelf() && m.takes(a)
	})
}
