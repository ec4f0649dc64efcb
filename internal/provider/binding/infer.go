package binding

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/traits"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Target is what a type's name stands for in a description.
type Target struct {
	// TypeName is the full name, for messages. Name is its part after the provider.
	TypeName, Name string
	Collection     *discovery.Collection
	Kind           Kind
	// Action is the method that an action calls.
	Action *discovery.Method
}

// An inference fills in a Binding, each step from what the earlier ones have found.
type inference struct{ *Binding }

// Infer works out how a type is called. What the layers say of it wins over the description.
func Infer(api *API, layers []rules.Layer, target Target) (*Binding, error) {
	i := inference{&Binding{API: api, Collection: target.Collection, TypeName: target.TypeName, Name: target.Name, Kind: target.Kind}}
	if err := i.compileRules(layers); err != nil {
		return nil, err
	}
	chosen, err := i.chooseMethods()
	if err != nil {
		return nil, err
	}
	i.inferAddress(chosen, target.Action)
	i.Resource = i.inferResource(chosen)
	i.inferNaming(chosen[Create])
	i.bindVerbs(chosen)
	if target.Action != nil {
		i.Action = i.Bind(target.Action)
	}
	i.inferSources()
	i.Precondition = i.inferPrecondition()
	i.Settings = i.settingParameters()
	return i.Binding, nil
}

// compileRules also settles the kind, which a file may give a collection.
func (i inference) compileRules(layers []rules.Layer) (err error) {
	names := []string{i.Name}
	if i.Kind != Resource || i.API.OpenAPI {
		names = append(names, i.family()...)
	}
	i.Rules, err = rules.Compile(layers, names...)
	if err != nil {
		return err
	}
	if i.Kind == Resource {
		i.Kind = map[string]Kind{"switch": Switch, "typeProvider": TypeProvider}[definition.OrZero(i.Rules.Kind)]
	}
	i.Traits = traits.New(&i.Rules.Override, i.Kind == Resource)
	return nil
}

// noMethod, in a methodMap, takes a verb away.
const noMethod = "none"

type methodsByVerb = map[Verb]*discovery.Method

// family returns the names of the collections that hold the type's methods. OpenAPI has one path for the
// set and another for its members.
func (i inference) family() []string {
	name := i.Collection.Name
	if !i.API.OpenAPI {
		return []string{name}
	}
	if strings.HasSuffix(name, "}") {
		return []string{name[:max(0, strings.LastIndex(name, "/"))], name}
	}
	for _, other := range i.API.Collections() {
		rest, under := strings.CutPrefix(other.Name, strings.TrimSuffix(name, "/")+"/{")
		if under && !strings.Contains(rest, "/") && strings.HasSuffix(rest, "}") {
			return []string{name, other.Name}
		}
	}
	return []string{name, ""}
}

// chooseMethods picks the method for each verb: by convention, unless a methodMap says otherwise.
func (i inference) chooseMethods() (methodsByVerb, error) {
	chosen := i.googleMethods()
	if i.API.OpenAPI {
		chosen = i.openAPIMethods()
	}
	for verb, name := range i.Rules.MethodMap {
		m := i.FindMethod(name)
		if m == nil && name != noMethod {
			return nil, fault.Invalid("methodMap.%s of %s names %q, which the API's description does not have", verb, i.TypeName, name)
		}
		chosen[Verb(verb)] = m
	}
	maps.DeleteFunc(chosen, func(_ Verb, m *discovery.Method) bool { return m == nil })
	return chosen, nil
}

func (i inference) googleMethods() methodsByVerb {
	noun := address.Singular(address.LastPart(i.Collection.Name, "."))
	first := func(names ...string) *discovery.Method {
		for _, name := range names {
			for _, m := range i.Collection.Methods {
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

func (i inference) openAPIMethods() methodsByVerb {
	family := i.family()
	at := func(path, httpMethod string) *discovery.Method {
		if collection := i.API.Collection(path); collection != nil {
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
func (i inference) inferAddress(chosen methodsByVerb, action *discovery.Method) {
	var flat string
	one := cmp.Or(chosen[Get], chosen[Delete], chosen[Update], chosen[GetPolicy])
	many := cmp.Or(chosen[Create], chosen[List])
	switch {
	case one != nil:
		flat = address.FlatPath(one)
	case many != nil:
		flat = address.FlatPath(many) + "/{id}"
	case action != nil:
		flat = address.FlatPath(action)
	}
	a := address.New(flat, i.API.ProjectSegment)
	a.Wild = definition.OrZero(i.Rules.SlashInID)
	if one != nil {
		for _, parameter := range one.Parameters {
			a.Wild = a.Wild || parameter.Location == "path" && strings.HasSuffix(parameter.Pattern, ".*$")
		}
	}
	if definition.OrZero(i.Rules.RegionalHost) != "" && a.Slot(address.LocationKey) == nil {
		a.Slots = append(a.Slots, &address.Slot{Key: address.LocationKey, Optional: i.Rules.LocationExpr != nil})
	}
	for _, key := range slices.Sorted(maps.Values(i.Rules.IdentityFields)) {
		if a.Slot(key) == nil {
			a.Slots = append(a.Slots, &address.Slot{Key: key, Optional: true})
		}
	}
	a.API = i.apiOf(a.Prefix)
	i.Address = a
}

// apiOf names the API in a way that all its versions share.
func (i inference) apiOf(prefix string) string {
	host := i.API.Root.Host
	if !i.API.IsGoogle() {
		segments := strings.Split(host+i.API.Root.Path+prefix, "/")
		return strings.Join(tree.Filter(segments, func(s string) bool { return s != "" && !address.VersionSegment().MatchString(s) }), "/")
	}
	if name := strings.TrimSuffix(host, directory.Domain); name != "www" {
		return name
	}
	return i.API.Name
}

func (i inference) inferResource(chosen methodsByVerb) *discovery.Field {
	e := i.API
	return cmp.Or(e.ResponseSchema(chosen[Get]), e.RequestSchema(chosen[Create]), e.RequestSchema(chosen[Update]))
}

// bindVerbs keeps the methods that can do their verb. A delete or update must be seen to address one
// resource: it is never sent on a guess.
func (i inference) bindVerbs(chosen methodsByVerb) {
	if chosen[GetPolicy] == nil && i.Rules.MethodMap[string(GetPolicy)] == "" && chosen[Get] != nil {
		i.borrowPolicyMethods(chosen)
	}
	i.Verbs = map[Verb]*Method{}
	for verb, described := range chosen {
		m := i.Bind(described)
		named := i.Rules.MethodMap[string(verb)] != ""
		switch {
		case (verb == Delete || verb == Update) && !named && !m.AddressesOne():
		case verb == Update && !named && !m.CarriesResource():
		default:
			i.Verbs[verb] = m
		}
	}
}

// borrowPolicyMethods finds IAM under another path family of the same collection.
func (i inference) borrowPolicyMethods(chosen methodsByVerb) {
	last := address.LastPart(i.Collection.Name, ".")
	for _, other := range i.API.Collections() {
		get, set := other.Methods[string(GetPolicy)], other.Methods[string(SetPolicy)]
		if get == nil || set == nil || !strings.EqualFold(address.LastPart(other.Name, "."), last) {
			continue
		}
		bound := len(i.Address.Bind(address.FlatPath(get)))
		if bound == len(i.Address.Slots) && bound == len(address.VariablesOf(address.FlatPath(get))) {
			chosen[GetPolicy], chosen[SetPolicy] = get, set
			return
		}
	}
}

func (i inference) inferPrecondition() definition.Precondition {
	if i.Rules.Precondition != nil {
		return *i.Rules.Precondition
	}
	if i.Resource.Child("metadata").Has("resourceVersion") {
		return definition.Precondition{Field: "metadata.resourceVersion"}
	}
	for _, name := range []string{"fingerprint", "etag"} {
		if i.Resource.Has(name) {
			return definition.Precondition{Field: name}
		}
	}
	return definition.Precondition{}
}
