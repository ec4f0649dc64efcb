package provider

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

// Method is one method of an API, bound to a type's identity.
type Method struct {
	*discovery.Method
	owner             *Type
	request, response *discovery.Field

	// paths gives each path parameter that the identity can fill as a template over slots' keys.
	paths map[string]string
	// queries gives the slot's key for each query parameter that carries a part of the identity.
	queries map[string]string
	// wrapper is the request's field that holds the resource, when the request is not the resource itself.
	wrapper string

	requestIDParameter string
	patterns           func() map[string]*regexp.Regexp
	mappings           func() ([]*mapping.Mapping, error)
}

func (t *Type) bind(described *discovery.Method) *Method {
	if known, ok := t.methods.Load(described); ok {
		return known.(*Method)
	}
	m := &Method{Method: described, owner: t}
	m.request, m.response = t.edition.RequestSchema(described), t.edition.ResponseSchema(described)
	m.bindPath()
	m.bindQuery()
	if resource := t.resource.SchemaName(); resource != "" && m.request.SchemaName() != resource {
		for _, name := range m.request.Names() {
			if m.request.Child(name).SchemaName() == resource {
				m.wrapper = name
				break
			}
		}
	}
	m.requestIDParameter = m.firstQuery("requestId", "clientOperationId")
	m.patterns = sync.OnceValue(m.compilePatterns)
	m.mappings = sync.OnceValues(m.compileMappings)
	known, _ := t.methods.LoadOrStore(described, m)
	return known.(*Method)
}

func (m *Method) bindPath() {
	flat := flatPath(m.Method)
	keys := m.owner.address.bind(flat)
	m.paths = map[string]string{}
	for parameter, template := range matchTemplate(strings.TrimPrefix(m.Path, "/"), flat) {
		bound := true
		template = fill(template, func(name string) string {
			bound = bound && keys[name] != ""
			return "{" + keys[name] + "}"
		})
		if bound {
			m.paths[parameter] = template
		}
	}
}

// bindQuery finds the parts of the identity that the path lacks and the query takes.
func (m *Method) bindQuery() {
	m.queries = map[string]string{}
	for _, s := range m.owner.address.slots {
		names := []string{s.name, s.key}
		if s.key == idKey && m.HttpMethod != http.MethodGet && m.HttpMethod != http.MethodPost {
			names = []string{s.name, "name"}
		} else if s.key == idKey || s.key == locationKey {
			continue
		}
		if name := m.firstQuery(names...); name != "" && !m.inPath(s.key) && (m.Name != string(List) || s.name != "") {
			m.queries[name] = s.key
		}
	}
}

func (m *Method) inPath(key string) bool {
	for _, template := range m.paths {
		if strings.Contains(template, "{"+key+"}") {
			return true
		}
	}
	return false
}

// parametersFor names the path parameters that end with a part of the identity, and so can give it.
func (m *Method) parametersFor(key string) []string {
	return filter(slices.Sorted(maps.Keys(m.paths)), func(name string) bool {
		return name != "parent" && name != "name" && strings.HasSuffix(m.paths[name], "{"+key+"}")
	})
}

// deletes reports whether the method destroys what it addresses.
func (m *Method) deletes() bool { return m.Name == string(Delete) || m.HttpMethod == http.MethodDelete }

func (m *Method) hasQuery(name string) bool { return m.Parameters[name].Location == "query" }

func (m *Method) firstQuery(names ...string) string {
	if at := slices.IndexFunc(names, m.hasQuery); at >= 0 {
		return names[at]
	}
	return ""
}

// addressesOne reports whether a call says which resource it means.
func (m *Method) addressesOne() bool {
	if m.inPath(idKey) || slices.Contains(slices.Collect(maps.Values(m.queries)), idKey) {
		return true
	}
	return m.HttpMethod != http.MethodDelete && m.carriesResource()
}

func (m *Method) carriesResource() bool {
	return m.request != nil && (m.wrapper != "" || m.request.SchemaName() == m.owner.resource.SchemaName())
}

// takesField reports whether the method's body has a place for a field of the resource.
func (m *Method) takesField(path string) bool {
	head, _, _ := strings.Cut(path, ".")
	return m.carriesResource() && m.owner.resource.Open() || cmp.Or(m.request.Child(m.wrapper), m.request).Has(head)
}

// Writes reports whether the method may change something. Some reads are POSTs.
func (m *Method) Writes() bool {
	return m.HttpMethod != http.MethodGet && m.HttpMethod != http.MethodHead && !readingPost().MatchString(m.Name)
}

var readingPost = document.LazyPattern(`^(getIamPolicy|testIamPermissions|getAncestry|getOrgPolicy|getEffectiveOrgPolicy|list[A-Z]\w*|list|watch)$`)

// CanValidate reports whether the method can check a write without making it.
func (m *Method) CanValidate() bool { return m.firstQuery("validateOnly", "dryRun") != "" }

func (m *Method) isCreate() bool { return m == m.owner.verbs[Create] }

// takes reports whether a provider's mapping applies to the method. One that writes to the body of every
// method means the resource's body, not a policy's.
func (m *Method) takes(given *mapping.Mapping) bool {
	if matches := given.Matches(m.Name, m.HttpMethod) || m.owner.edition.OpenAPI && m.matchesAsVerb(given); !matches {
		return false
	}
	spec := given.Spec()
	switch {
	case isAt(spec, mapping.Path):
		return m.Parameters[spec.FieldName].Location == "path"
	case isAt(spec, mapping.Body):
		if m.HttpMethod == http.MethodGet || m.HttpMethod == http.MethodDelete && spec.MethodMatch == "" {
			return false
		}
		return spec.MethodMatch != "" || m.isCreate() || m.carriesResource() || m == m.owner.action
	}
	return true
}

func (m *Method) matchesAsVerb(given *mapping.Mapping) bool {
	for verb, method := range m.owner.verbs {
		if method == m && given.Matches(string(verb), m.HttpMethod) {
			return true
		}
	}
	return false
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

// compileMappings puts the generated mappings first, so that a provider's own win.
func (m *Method) compileMappings() ([]*mapping.Mapping, error) {
	var all []*mapping.Mapping
	for _, spec := range m.generate() {
		compiled, err := mapping.Compile(spec, mapping.Operator)
		if err != nil {
			return nil, Invalid("%s cannot be called: %v", m.Id, err)
		}
		all = append(all, compiled)
	}
	return append(all, filter(m.owner.rules.mappings, m.takes)...), nil
}

// generate writes the mappings that fill the method's parameters from the one identity.
func (m *Method) generate() []mapping.Spec {
	t := m.owner
	var specs []mapping.Spec
	add := func(location, field, value string) {
		specs = append(specs, mapping.Spec{FieldName: field, Location: location, Value: value})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Parameters)) {
		parameter := m.Parameters[name]
		switch {
		case m.paths[name] != "":
			add(mapping.Path, name, jqTemplate(m.paths[name]))
		case parameter.Location == "path":
			add(mapping.Path, name, ".resource.properties"+jqField(name))
		case m.queries[name] != "":
			add(mapping.Query, name, ".identity"+jqField(m.queries[name]))
		case name == t.naming.parameter && m.isCreate():
			add(mapping.Query, name, ".identity.id")
		case parameter.Required && (name == "project" || name == "projectId"):
			add(mapping.Query, name, ".resource.properties"+jqField(name)+" // .project")
		}
	}
	for _, field := range slices.Sorted(maps.Keys(m.bodyIdentity())) {
		add(mapping.Body, field, jqTemplate(m.bodyIdentity()[field]))
	}
	if t.isGoogle() && t.provider.basicAuth() == nil {
		add(mapping.Header, "Authorization", `$.concat("Bearer ", $.googleOauth2AccessToken())`)
	}
	return specs
}

// bodyIdentity gives the template for each field of the request that carries the identity. An update takes
// them from the live resource instead.
func (m *Method) bodyIdentity() map[string]string {
	t, fields := m.owner, map[string]string{}
	if !m.isCreate() && m != t.verbs[Delete] || m.request == nil {
		return fields
	}
	prefix := ""
	if m.wrapper != "" {
		prefix = m.wrapper + "."
	}
	for path, key := range t.naming.fields {
		if m.takesField(path) {
			fields[prefix+path] = "{" + key + "}"
		}
	}
	if m.isCreate() && t.naming.field != "" && t.naming.fullName {
		fields[prefix+t.naming.field] = t.address.template
	}
	if name := t.naming.parameter; m.isCreate() && name != "" && !m.hasQuery(name) {
		fields[name] = "{" + idKey + "}"
	}
	return fields
}

var jqIdentifier = document.LazyPattern(`^[A-Za-z_]\w*$`)

// jqField selects a key. A description's text is quoted, so that it never runs as jq.
func jqField(key string) string {
	if jqIdentifier().MatchString(key) {
		return "." + key
	}
	return "[" + string(encode(key)) + "]"
}

// jqTemplate turns "projects/{project}" into jq over `.identity`.
func jqTemplate(template string) string {
	if match := placeholder().FindStringSubmatch(template); match != nil && match[0] == template {
		return ".identity" + jqField(match[2])
	}
	var text strings.Builder
	literal := func(part string) { quoted := encode(part); text.Write(quoted[1 : len(quoted)-1]) }
	end := 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(template, -1) {
		literal(template[end:at[0]])
		text.WriteString(`\(.identity` + jqField(template[at[4]:at[5]]) + ")")
		end = at[1]
	}
	literal(template[end:])
	return `"` + text.String() + `"`
}
