package binding

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// CarriesResource reports whether the request is the resource, or wraps it.
func (m *Method) CarriesResource() bool {
	return m.RequestSchema != nil && (m.Wrapper != "" || m.RequestSchema.SchemaName() == m.Owner.Resource.SchemaName())
}

// takesField reports whether the method's body has a place for a field of the resource.
func (m *Method) takesField(path string) bool {
	head, _, _ := strings.Cut(path, ".")
	return m.CarriesResource() && m.Owner.Resource.Open() || cmp.Or(m.RequestSchema.Child(m.Wrapper), m.RequestSchema).Has(head)
}

// Unwrap lifts the resource's fields out of a wrapped request, to lie beside the request's own.
func (m *Method) Unwrap(request map[string]any) map[string]any {
	inner, wrapped := request[m.Wrapper].(map[string]any)
	if !wrapped {
		return request
	}
	outer := maps.Clone(request)
	delete(outer, m.Wrapper)
	return tree.Union(outer, inner)
}

// Wrap is the reverse of Unwrap: fields that only the request has stay beside the resource.
func (m *Method) Wrap(body map[string]any) map[string]any {
	if m.Wrapper == "" {
		return body
	}
	inner := map[string]any{}
	request := map[string]any{m.Wrapper: inner}
	for name, value := range body {
		if m.RequestSchema.Has(name) && !m.Owner.Resource.Has(name) {
			request[name] = value
		} else {
			inner[name] = value
		}
	}
	return request
}

// Mask names the update's field mask, and says whether it goes in the query or beside the resource.
func (m *Method) Mask() (name string, viaQuery bool) {
	if name := m.FirstQuery("updateMask", "fieldMask"); name != "" {
		return name, true
	}
	for _, name := range []string{"updateMask", "fieldMask"} {
		if m.Wrapper != "" && m.RequestSchema.Has(name) {
			return name, false
		}
	}
	return "", false
}

// MergesPatch reports whether the method keeps what the body leaves out. With no mask, the newer APIs, whose
// `name` is a path, replace the whole resource instead.
func (m *Method) MergesPatch() bool {
	mask, _ := m.Mask()
	return m.HttpMethod == http.MethodPatch && mask == "" && !m.Owner.Naming.FullName
}

// ResourceIn returns the resource within the method's own answer, and whether it is all there.
func (m *Method) ResourceIn(answer map[string]any) (resource map[string]any, whole bool) {
	b := m.Owner
	if m.ResponseSchema == nil || b.Kind == Switch {
		return nil, false
	}
	if m.ResponseSchema.SchemaName() == b.Resource.SchemaName() {
		// Some updates answer with only the fields that the mask named.
		mask, viaQuery := m.Mask()
		return answer, len(answer) > 0 && (mask == "" || viaQuery)
	}
	return findResource(m.ResponseSchema, b.Resource.SchemaName(), answer, 2), false
}

func findResource(schema *discovery.Field, want string, answer map[string]any, depth int) map[string]any {
	for _, name := range schema.Names() {
		child, ok := answer[name].(map[string]any)
		if ok && schema.Child(name).SchemaName() == want {
			return child
		}
		if ok && depth > 1 {
			if found := findResource(schema.Child(name), want, child, depth-1); found != nil {
				return found
			}
		}
	}
	return nil
}
