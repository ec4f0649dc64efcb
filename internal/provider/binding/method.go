package binding

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Method is one method of an API, bound to a type's identity.
type Method struct {
	*discovery.Method
	Owner                         *Binding
	RequestSchema, ResponseSchema *discovery.Field

	// Paths gives each path parameter that the identity can fill as a template over slots' keys.
	Paths map[string]string
	// Queries gives the slot's key for each query parameter that carries a part of the identity.
	Queries map[string]string
	// Wrapper is the request's field that holds the resource, when the request is not the resource itself.
	Wrapper string

	// RequestIDParameter, if any, makes a repeated write harmless.
	RequestIDParameter string
	// Patterns are those of the path parameters, and Mappings all that a call runs. Both are compiled on first use.
	Patterns func() map[string]*regexp.Regexp
	Mappings func() ([]*mapping.Mapping, error)
}

// Bind fits a described method to the type's identity, and returns the same Method each time.
func (b *Binding) Bind(described *discovery.Method) *Method {
	if known, ok := b.methods.Load(described); ok {
		return known.(*Method)
	}
	m := &Method{Method: described, Owner: b}
	m.RequestSchema, m.ResponseSchema = b.API.RequestSchema(described), b.API.ResponseSchema(described)
	m.bindPath()
	m.bindQuery()
	if resource := b.Resource.SchemaName(); resource != "" && m.RequestSchema.SchemaName() != resource {
		for _, name := range m.RequestSchema.Names() {
			if m.RequestSchema.Child(name).SchemaName() == resource {
				m.Wrapper = name
				break
			}
		}
	}
	m.RequestIDParameter = m.FirstQuery("requestId", "clientOperationId")
	m.Patterns = sync.OnceValue(m.compilePatterns)
	m.Mappings = sync.OnceValues(m.compileMappings)
	known, _ := b.methods.LoadOrStore(described, m)
	return known.(*Method)
}

func (m *Method) bindPath() {
	flat := address.FlatPath(m.Method)
	keys := m.Owner.Address.Bind(flat)
	m.Paths = map[string]string{}
	for parameter, template := range address.MatchTemplate(strings.TrimPrefix(m.Path, "/"), flat) {
		bound := true
		template = address.Fill(template, func(name string) string {
			bound = bound && keys[name] != ""
			return "{" + keys[name] + "}"
		})
		if bound {
			m.Paths[parameter] = template
		}
	}
}

// bindQuery finds the parts of the identity that the path lacks and the query takes.
func (m *Method) bindQuery() {
	m.Queries = map[string]string{}
	for _, s := range m.Owner.Address.Slots {
		names := []string{s.Name, s.Key}
		if s.Key == address.IDKey && m.HttpMethod != http.MethodGet && m.HttpMethod != http.MethodPost {
			names = []string{s.Name, "name"}
		} else if s.Key == address.IDKey || s.Key == address.LocationKey {
			continue
		}
		if name := m.FirstQuery(names...); name != "" && !m.InPath(s.Key) && (m.Name != string(List) || s.Name != "") {
			m.Queries[name] = s.Key
		}
	}
}

// compilePatterns skips the patterns that use more than RE2 has; the API checks those itself.
func (m *Method) compilePatterns() map[string]*regexp.Regexp {
	patterns := map[string]*regexp.Regexp{}
	for name, parameter := range m.Parameters {
		if parameter.Location != "path" || parameter.Pattern == "" {
			continue
		}
		if compiled, err := regexp.Compile("^(?:" + parameter.Pattern + ")$"); err == nil {
			patterns[name] = compiled
		}
	}
	return patterns
}

// InPath reports whether the method's path takes that part of the identity.
func (m *Method) InPath(key string) bool {
	for _, template := range m.Paths {
		if strings.Contains(template, "{"+key+"}") {
			return true
		}
	}
	return false
}

// Needs reports whether a call cannot be made without that part of the identity.
func (m *Method) Needs(key string) bool {
	return m.InPath(key) || key == address.LocationKey && definition.OrZero(m.Owner.Rules.RegionalHost) != "" && m.Owner.Rules.LocationExpr == nil
}

// parametersFor names the path parameters that end with a part of the identity, and so can give it.
func (m *Method) parametersFor(key string) []string {
	return tree.Filter(slices.Sorted(maps.Keys(m.Paths)), func(name string) bool {
		return name != "parent" && name != "name" && strings.HasSuffix(m.Paths[name], "{"+key+"}")
	})
}

// HasQuery reports whether the method has a query parameter of that name.
func (m *Method) HasQuery(name string) bool { return m.Parameters[name].Location == "query" }

// FirstQuery returns the first of the names that is a query parameter, or "".
func (m *Method) FirstQuery(names ...string) string {
	if at := slices.IndexFunc(names, m.HasQuery); at >= 0 {
		return names[at]
	}
	return ""
}

// Passes reports whether a property of that name is sent as the method's query parameter.
func (m *Method) Passes(name string) bool {
	b := m.Owner
	gives := func(s *address.Slot) bool { return slices.Contains(s.Sources, name) }
	switch {
	case !m.HasQuery(name) || m.Queries[name] != "":
		return false
	case m.Parameters[name].Required:
		return true
	case name == "parent":
		return len(b.Address.ParentSlots()) == 0
	case m == b.Action && !m.IsCreate():
		return !slices.ContainsFunc(b.Address.Slots, func(s *address.Slot) bool { return gives(s) && m.InPath(s.Key) })
	case slices.ContainsFunc(b.Address.Slots, gives):
		return false
	}
	return name != "name" && !b.Resource.Has(name) && !slices.Contains(reservedParameters[:], name)
}

// AddressesOne reports whether a call says which resource it means.
func (m *Method) AddressesOne() bool {
	if m.InPath(address.IDKey) || slices.Contains(slices.Collect(maps.Values(m.Queries)), address.IDKey) {
		return true
	}
	return m.HttpMethod != http.MethodDelete && m.CarriesResource()
}

// Deletes reports whether the method destroys what it addresses.
func (m *Method) Deletes() bool { return m.Name == string(Delete) || m.HttpMethod == http.MethodDelete }

// Writes reports whether the method may change something. Some reads are POSTs.
func (m *Method) Writes() bool {
	return m.HttpMethod != http.MethodGet && m.HttpMethod != http.MethodHead && !readingPost().MatchString(m.Name)
}

var readingPost = document.LazyPattern(`^(getIamPolicy|testIamPermissions|getAncestry|getOrgPolicy|getEffectiveOrgPolicy|list[A-Z]\w*|list|watch)$`)

// CanValidate reports whether the method can check a write without making it.
func (m *Method) CanValidate() bool { return m.FirstQuery("validateOnly", "dryRun") != "" }

// IsCreate reports whether the method is its type's create.
func (m *Method) IsCreate() bool { return m == m.Owner.Verbs[Create] }
