package binding

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// Takes reports whether a provider's mapping applies to the method. One that writes to the body of every
// method means the resource's body, not a policy's.
func (m *Method) Takes(given *mapping.Mapping) bool {
	if matches := given.Matches(m.Name, m.HttpMethod) || m.Owner.API.OpenAPI && m.MatchesAsVerb(given); !matches {
		return false
	}
	spec := given.Spec()
	switch {
	case definition.IsAt(spec, mapping.Path):
		return m.Parameters[spec.FieldName].Location == "path"
	case definition.IsAt(spec, mapping.Body):
		if m.HttpMethod == http.MethodGet || m.HttpMethod == http.MethodDelete && spec.MethodMatch == "" {
			return false
		}
		return spec.MethodMatch != "" || m.IsCreate() || m.CarriesResource() || m == m.Owner.Action
	}
	return true
}

// MatchesAsVerb reports whether a mapping's methodMatch names a verb that the method does.
func (m *Method) MatchesAsVerb(given *mapping.Mapping) bool {
	for verb, method := range m.Owner.Verbs {
		if method == m && given.Matches(string(verb), m.HttpMethod) {
			return true
		}
	}
	return false
}

// compileMappings puts the generated mappings first, so that a provider's own win.
func (m *Method) compileMappings() ([]*mapping.Mapping, error) {
	var all []*mapping.Mapping
	for _, spec := range m.GeneratedMappings() {
		compiled, err := mapping.Compile(spec, mapping.Operator)
		if err != nil {
			return nil, fault.Invalid("%s cannot be called: %v", m.Id, err)
		}
		all = append(all, compiled)
	}
	return append(all, tree.Filter(m.Owner.Rules.Mappings, m.Takes)...), nil
}

// GeneratedMappings writes the mappings that fill the method's parameters from the one identity.
func (m *Method) GeneratedMappings() []mapping.Spec {
	b := m.Owner
	var specs []mapping.Spec
	add := func(location, field, value string) {
		specs = append(specs, mapping.Spec{FieldName: field, Location: location, Value: value})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Parameters)) {
		parameter := m.Parameters[name]
		switch {
		case m.Paths[name] != "":
			add(mapping.Path, name, jqTemplate(m.Paths[name]))
		case parameter.Location == "path":
			add(mapping.Path, name, ".resource.properties"+jqField(name))
		case m.Queries[name] != "":
			add(mapping.Query, name, ".identity"+jqField(m.Queries[name]))
		case name == b.Naming.Parameter && m.IsCreate():
			add(mapping.Query, name, ".identity.id")
		case parameter.Required && (name == "project" || name == "projectId"):
			add(mapping.Query, name, ".resource.properties"+jqField(name)+" // .project")
		}
	}
	inBody := m.bodyIdentity()
	for _, field := range slices.Sorted(maps.Keys(inBody)) {
		add(mapping.Body, field, jqTemplate(inBody[field]))
	}
	if b.API.IsGoogle() && b.API.Definition.BasicAuth() == nil {
		add(mapping.Header, "Authorization", `$.concat("Bearer ", $.googleOauth2AccessToken())`)
	}
	return specs
}

// bodyIdentity gives the template for each field of the request that carries the identity. An update takes
// them from the live resource instead.
func (m *Method) bodyIdentity() map[string]string {
	b, fields := m.Owner, map[string]string{}
	if !m.IsCreate() && m != b.Verbs[Delete] || m.RequestSchema == nil {
		return fields
	}
	prefix := ""
	if m.Wrapper != "" {
		prefix = m.Wrapper + "."
	}
	for path, key := range b.Naming.Fields {
		if m.takesField(path) {
			fields[prefix+path] = "{" + key + "}"
		}
	}
	if m.IsCreate() && b.Naming.Field != "" && b.Naming.FullName {
		fields[prefix+b.Naming.Field] = b.Address.Template
	}
	if name := b.Naming.Parameter; m.IsCreate() && name != "" && !m.HasQuery(name) {
		fields[name] = "{" + address.IDKey + "}"
	}
	return fields
}

var jqIdentifier = document.LazyPattern(`^[A-Za-z_]\w*$`)

// jqField selects a key. A description's text is quoted, so that it never runs as jq.
func jqField(key string) string {
	if jqIdentifier().MatchString(key) {
		return "." + key
	}
	return "[" + string(value.Encode(key)) + "]"
}

// jqTemplate turns "projects/{project}" into jq over `.identity`.
func jqTemplate(template string) string {
	if match := address.Placeholder().FindStringSubmatch(template); match != nil && match[0] == template {
		return ".identity" + jqField(match[2])
	}
	var text strings.Builder
	literal := func(part string) { quoted := value.Encode(part); text.Write(quoted[1 : len(quoted)-1]) }
	end := 0
	for _, at := range address.Placeholder().FindAllStringSubmatchIndex(template, -1) {
		literal(template[end:at[0]])
		text.WriteString(`\(.identity` + jqField(template[at[4]:at[5]]) + ")")
		end = at[1]
	}
	literal(template[end:])
	return `"` + text.String() + `"`
}
