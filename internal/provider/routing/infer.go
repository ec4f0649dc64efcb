package routing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A finder looks through a collection's methods for those that change single fields.
type finder struct{ bound *binding.Binding }

// A Setter is a method that changes one field.
type Setter struct {
	*binding.Method
	// Place is where the request's body takes the value; empty if the value is the body, or goes in the query.
	Place   document.Path
	InQuery bool
}

// ElementMethods change a top-level list by adding and removing its elements.
type ElementMethods struct {
	List               string
	Add, Patch, Remove *binding.Method
	// Key is the field, and the parameter, that names one element. Without one, a call takes a list of them.
	Key string
}

func capitalized(name string) string {
	return strings.ToUpper(name[:min(1, len(name))]) + name[min(1, len(name)):]
}

// SchemaAt follows a path of keys through a description's schema.
func SchemaAt(schema *discovery.Field, path document.Path) *discovery.Field {
	for _, step := range path {
		schema = schema.Child(step.Key)
	}
	return schema
}

// inferredRoute begins a route that the description shows, or gives nil if a file has taken the field back.
func (f finder) inferredRoute(name string) *Route {
	if slices.Contains(f.bound.Rules.NotInferred, name) {
		return nil
	}
	return &Route{StepField: StepField{CompiledStep: &rules.CompiledStep{}, Field: document.Path{}.Field(name)}}
}

// setterRoute gives the route of a top-level field through a method, or nil if that cannot set it.
func (f finder) setterRoute(name, method string) *Route {
	r := f.inferredRoute(name)
	if r == nil {
		return nil
	}
	r.Setter = f.newSetter(r.Field, f.bound.Resource.Child(name), method)
	if r.Setter == nil || r.Setter.Method == f.bound.Verbs[binding.Update] {
		return nil
	}
	return r
}

// inferEssentialRoutes finds the fields that the general update does not take: an output-only one that has a
// setter, a version that has `upgrade`, and a list that has methods for its elements.
func (f finder) inferEssentialRoutes() (routes []*Route) {
	if f.bound.Kind != binding.Resource {
		return nil
	}
	upgraded := f.bound.API.RequestSchema(f.bound.Collection.Methods["upgrade"])
	for _, name := range f.bound.Resource.Names() {
		var r *Route
		switch field := f.bound.Resource.Child(name); {
		case field.OutputOnly():
			r = f.setterRoute(name, "set"+capitalized(name))
			if r != nil {
				r.AfterCreate = true
			}
		case upgraded.Has(name) && strings.HasSuffix(name, "Version"):
			r = f.setterRoute(name, "upgrade")
		default:
			r = f.elementsRoute(name)
		}
		if r != nil {
			routes = append(routes, r)
		}
	}
	return routes
}

// optionalRoutes finds the writable fields that have a method named after them, such as setLabels.
func (f finder) optionalRoutes() (routes []*Route) {
	for _, name := range f.bound.Resource.Names() {
		if r := f.setterRoute(name, "set"+capitalized(name)); r != nil && f.bound.Kind == binding.Resource && !f.bound.Resource.Child(name).OutputOnly() {
			r.Optional = true
			routes = append(routes, r)
		}
	}
	return routes
}

// newSetter reads METHOD or METHOD:PLACE, and gives nil if that method cannot set the field.
func (f finder) newSetter(field document.Path, schema *discovery.Field, how string) *Setter {
	key := field[len(field)-1].Key
	if strings.Contains(how, "{") {
		how = strings.NewReplacer("{field}", key, "{Field}", capitalized(key)).Replace(how)
	}
	name, place, placed := strings.Cut(how, ":")
	described := f.bound.FindMethod(name)
	if described == nil || schema == nil || field.String() == "name" || name == string(binding.SetPolicy) {
		return nil
	}
	s := &Setter{Method: f.bound.Bind(described)}
	names := s.RequestSchema.Names()
	fits := s.AddressesOne()
	switch {
	case placed:
		s.Place = tree.PathOf(place)
		taken := SchemaAt(s.RequestSchema, s.Place)
		isCount := schema.Type() == "integer" && taken.Format() == "int64"
		fits = fits && (isCount || taken.Type() == schema.Type() && taken.SchemaName() == schema.SchemaName())
	case s.RequestSchema != nil && s.RequestSchema.SchemaName() == schema.SchemaName():
	case s.RequestSchema.Has(key):
		s.Place = tree.PathOf(key)
	case len(names) == 1 && s.RequestSchema.Child(names[0]).Type() == schema.Type():
		s.Place = tree.PathOf(names[0])
	default:
		s.InQuery = true
		fits = fits && s.HasQuery(key)
	}
	if !fits {
		return nil
	}
	return s
}

// elementsRoute gives the route of a list that has methods such as addRule and removeRule, or nil. Newer APIs,
// whose `name` is a path, have such methods only as a convenience.
func (f finder) elementsRoute(name string) *Route {
	if f.bound.Naming.FullName {
		return nil
	}
	named := func(verb string) *binding.Method {
		methods := f.bound.Collection.Methods
		if described := cmp.Or(methods[verb+capitalized(name)], methods[verb+capitalized(address.Singular(name))]); described != nil {
			return f.bound.Bind(described)
		}
		return nil
	}
	r := f.inferredRoute(name)
	e := &ElementMethods{List: name, Add: named("add"), Patch: named("patch"), Remove: named("remove")}
	if r == nil || e.Add == nil || e.Remove == nil || f.bound.Resource.Child(name).Type() != "array" {
		return nil
	}
	items := f.bound.Resource.Child(name).Items()
	if items.SchemaName() != "" && e.Add.RequestSchema.SchemaName() == items.SchemaName() {
		e.Key = e.Remove.FirstQuery(items.Names()...)
	}
	if e.Key == "" && (!e.Add.RequestSchema.Has(name) || !e.Remove.RequestSchema.Has(name)) {
		return nil
	}
	r.Elements = e
	return r
}
