package provider

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// noMethod, in a methodMap, takes a verb away.
const noMethod = "none"

type methodsByVerb = map[Verb]*discovery.Method

// family returns the names of the collections that hold the type's methods. OpenAPI has one path for the
// set and another for its members.
func (t *Type) family() []string {
	name := t.collection.Name
	if !t.edition.OpenAPI {
		return []string{name}
	}
	if strings.HasSuffix(name, "}") {
		return []string{name[:max(0, strings.LastIndex(name, "/"))], name}
	}
	for _, other := range t.edition.Collections() {
		rest, under := strings.CutPrefix(other.Name, strings.TrimSuffix(name, "/")+"/{")
		if under && !strings.Contains(rest, "/") && strings.HasSuffix(rest, "}") {
			return []string{name, other.Name}
		}
	}
	return []string{name, ""}
}

// chooseMethods picks the method for each verb: by convention, unless a methodMap says otherwise.
func (t *Type) chooseMethods() (methodsByVerb, error) {
	chosen := t.googleMethods()
	if t.edition.OpenAPI {
		chosen = t.openAPIMethods()
	}
	for verb, name := range t.rules.MethodMap {
		m := t.findMethod(name)
		if m == nil && name != noMethod {
			return nil, Invalid("methodMap.%s of %s names %q, which the API's description does not have", verb, t.Name(), name)
		}
		chosen[Verb(verb)] = m
	}
	maps.DeleteFunc(chosen, func(_ Verb, m *discovery.Method) bool { return m == nil })
	return chosen, nil
}

func (t *Type) findMethod(nameOrID string) *discovery.Method {
	return cmp.Or(t.collection.Methods[nameOrID], t.edition.Method(nameOrID))
}

func (t *Type) googleMethods() methodsByVerb {
	noun := singular(lastPart(t.collection.Name, "."))
	first := func(names ...string) *discovery.Method {
		for _, name := range names {
			for _, m := range t.collection.Methods {
				if strings.EqualFold(m.Name, name) {
					return m
				}
			}
		}
		return nil
	}
	return methodsByVerb{
		Create:    first("create", "insert"),
		Get:       first("get"),
		List:      first("list"),
		Update:    first("patch", "partialUpdate"+noun, "update", "replace"+noun, "update"+noun),
		Delete:    first("delete", "drop"+noun),
		Undelete:  first(string(Undelete)),
		GetPolicy: first(string(GetPolicy)),
		SetPolicy: first(string(SetPolicy)),
	}
}

func (t *Type) openAPIMethods() methodsByVerb {
	family := t.family()
	at := func(path, httpMethod string) *discovery.Method {
		if collection := t.edition.Collection(path); collection != nil {
			for _, m := range collection.Methods {
				if m.HttpMethod == httpMethod {
					return m
				}
			}
		}
		return nil
	}
	set, member := family[0], family[1]
	return methodsByVerb{
		Create: cmp.Or(at(set, http.MethodPost), at(member, http.MethodPost), at(member, http.MethodPut)),
		Get:    at(member, http.MethodGet),
		List:   at(set, http.MethodGet),
		Update: cmp.Or(at(member, http.MethodPut), at(member, http.MethodPatch)),
		Delete: at(member, http.MethodDelete),
	}
}

// inferAddress takes the identity from the method that best shows one resource's path.
func (t *Type) inferAddress(chosen methodsByVerb, action *discovery.Method) {
	var flat string
	one := cmp.Or(chosen[Get], chosen[Delete], chosen[Update], chosen[GetPolicy])
	many := cmp.Or(chosen[Create], chosen[List])
	switch {
	case one != nil:
		flat = flatPath(one)
	case many != nil:
		flat = flatPath(many) + "/{id}"
	case action != nil:
		flat = flatPath(action)
	}
	a := newAddress(flat, t.provider.projectSegment)
	a.wild = orZero(t.rules.SlashInID)
	if one != nil {
		for _, parameter := range one.Parameters {
			a.wild = a.wild || parameter.Location == "path" && strings.HasSuffix(parameter.Pattern, ".*$")
		}
	}
	if orZero(t.rules.RegionalHost) != "" && a.slot(locationKey) == nil {
		a.slots = append(a.slots, &slot{key: locationKey, optional: t.rules.location != nil})
	}
	for _, key := range slices.Sorted(maps.Values(t.rules.IdentityFields)) {
		if a.slot(key) == nil {
			a.slots = append(a.slots, &slot{key: key, optional: true})
		}
	}
	t.address, t.api = a, t.apiOf(a.prefix)
}

func (t *Type) inferResource(chosen methodsByVerb) *discovery.Field {
	e := t.edition
	return cmp.Or(e.ResponseSchema(chosen[Get]), e.RequestSchema(chosen[Create]), e.RequestSchema(chosen[Update]))
}

// bindVerbs keeps the methods that can do their verb. A delete or update must be seen to address one
// resource: it is never sent on a guess.
func (t *Type) bindVerbs(chosen methodsByVerb) {
	if chosen[GetPolicy] == nil && t.rules.MethodMap[string(GetPolicy)] == "" && chosen[Get] != nil {
		t.borrowPolicyMethods(chosen)
	}
	t.verbs = map[Verb]*Method{}
	for verb, described := range chosen {
		m := t.bind(described)
		named := t.rules.MethodMap[string(verb)] != ""
		switch {
		case (verb == Delete || verb == Update) && !named && !m.addressesOne():
		case verb == Update && !named && !m.carriesResource():
		default:
			t.verbs[verb] = m
		}
	}
}

// borrowPolicyMethods finds IAM under another path family of the same collection.
func (t *Type) borrowPolicyMethods(chosen methodsByVerb) {
	last := lastPart(t.collection.Name, ".")
	for _, other := range t.edition.Collections() {
		get, set := other.Methods[string(GetPolicy)], other.Methods[string(SetPolicy)]
		if get == nil || set == nil || !strings.EqualFold(lastPart(other.Name, "."), last) {
			continue
		}
		bound := len(t.address.bind(flatPath(get)))
		if bound == len(t.address.slots) && bound == len(variablesOf(flatPath(get))) {
			chosen[GetPolicy], chosen[SetPolicy] = get, set
			return
		}
	}
}

func (t *Type) inferPrecondition() Precondition {
	if t.rules.Precondition != nil {
		return *t.rules.Precondition
	}
	if t.resource.Child("metadata").Has("resourceVersion") {
		return Precondition{Field: "metadata.resourceVersion"}
	}
	for _, name := range []string{"fingerprint", "etag"} {
		if t.resource.Has(name) {
			return Precondition{Field: name}
		}
	}
	return Precondition{}
}
