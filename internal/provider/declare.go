package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

type number = json.Number

// PolicyPatch is the property of a setIamPolicy action that adds and removes members.
const PolicyPatch = "gcpIamPolicyPatch"

// primary is the method that the type's properties are written for.
func (t *Type) primary() *Method { return cmp.Or(t.action, t.verbs[Create], t.verbs[Update]) }

// takesResource reports whether the type's properties are a resource's fields, rather than a request's.
func (t *Type) takesResource() bool { return t.action == nil || t.createsAsAction() }

// unwrapped lifts the resource's fields to the top, for properties that are written as a wrapped request.
func (t *Type) unwrapped(properties map[string]any) map[string]any {
	if m := t.primary(); m != nil && t.takesResource() {
		return m.unwrap(properties)
	}
	return properties
}

func (m *Method) unwrap(request map[string]any) map[string]any {
	inner, wrapped := request[m.wrapper].(map[string]any)
	if !wrapped {
		return request
	}
	outer := maps.Clone(request)
	delete(outer, m.wrapper)
	return union(outer, inner)
}

// wrap is the reverse of unwrap: fields that only the request has stay beside the resource.
func (m *Method) wrap(body map[string]any) map[string]any {
	if m.wrapper == "" {
		return body
	}
	inner := map[string]any{}
	request := map[string]any{m.wrapper: inner}
	for name, value := range body {
		if m.request.Has(name) && !m.owner.resource.Has(name) {
			request[name] = value
		} else {
			inner[name] = value
		}
	}
	return request
}

// A role is what becomes of a top-level property.
type role int

const (
	inTheBody   role = iota
	asParameter      // it names the resource, steers a call or feeds a mapping
	dropped          // the API has no use for it
	undeclared
)

func (t *Type) roleOf(name string) role {
	switch {
	case t.isVirtual(name) || slices.Contains(t.settings, name):
		return asParameter
	case t.takesResource() && (name == t.naming.parameter || name == "name" && t.nameIsID() || name == t.Each()):
		return asParameter
	case t.field.Has(name) && !t.field.Child(name).OutputOnly():
		return inTheBody
	case t.parameters[name] || name == PolicyPatch && t.patchesPolicy():
		return asParameter
	case t.field.Has(name):
		return dropped
	case t.field.Open() || t.field == nil && t.edition.OpenAPI:
		return inTheBody
	}
	return undeclared
}

func (t *Type) patchesPolicy() bool { return t.action != nil && t.action.Name == string(SetPolicy) }

func (t *Type) isVirtual(name string) bool {
	for _, schema := range t.rules.virtual {
		if slices.Contains(schema.PropertyNames(), name) {
			return true
		}
	}
	return false
}

// withoutIgnored removes the properties that real templates give a type although its API has no such field.
func (t *Type) withoutIgnored(properties map[string]any) map[string]any {
	for _, path := range t.rules.IgnoredProperties {
		properties = without(properties, pathOf(path))
	}
	return properties
}

// bodyOf picks the properties that are sent in the body.
func (t *Type) bodyOf(s Subject) map[string]any {
	body := map[string]any{}
	sendUndeclared := !strings.HasPrefix(t.rules.validation.UndeclaredProperties, "IGNORE")
	for name, value := range t.unwrapped(t.withoutIgnored(s.Properties)) {
		if role := t.roleOf(name); role == inTheBody || role == undeclared && sendUndeclared {
			body[name] = value
		}
	}
	if t.ignoresUnknown() {
		body = t.field.withoutUnknown(body).(map[string]any)
	}
	// What a URL says of a resource's place may be an ordinary field, as a bucket's location is.
	if t.takesResource() && s.Location != "" && t.address.slot(locationKey) == nil {
		t.setDefault(body, s.Location, "location", "region")
	}
	if t.takesResource() && s.Parent != "" && len(t.parentSlots()) == 0 {
		t.setDefault(body, s.Parent, "parent")
	}
	return body
}

func (t *Type) setDefault(body map[string]any, value string, fields ...string) {
	for _, name := range fields {
		if t.isWritable(name) && t.resource.Child(name).Type() == "string" {
			if body[name] == nil {
				body[name] = value
			}
			return
		}
	}
}

// compose drafts the primary method's request from the subject's properties.
func (t *Type) compose(ctx context.Context, m *Method, s Subject, keep func(*mapping.Mapping) bool) (*draft, error) {
	body := t.bodyOf(s)
	if t.takesResource() {
		body = m.wrap(body)
	}
	d := m.draft(s, body)
	err := d.apply(ctx, nil, keep)
	d.Body, _ = conform(m.request, union(d.Body, nil)).(map[string]any)
	return d, err
}

// CreateRequest creates the subject or, for an action, makes its call.
func (t *Type) CreateRequest(ctx context.Context, s Subject, opts WriteOptions) (*Request, error) {
	t = t.current()
	m := cmp.Or(t.action, t.verbs[Create])
	if m == nil {
		return nil, &UnsupportedError{Type: t.Name(), Verb: Create}
	}
	d, err := t.compose(ctx, m, s, nil)
	if err != nil {
		return nil, err
	}
	d.Body = t.withoutLaterFields(m, d.Body)
	d.setOptions(opts)
	return d.finish()
}

// Desired returns the create body after mappings, in the shape that a read returns and without the fields
// that only repeat the identity. For an action it returns all that its call depends on.
func (t *Type) Desired(ctx context.Context, s Subject) (map[string]any, error) {
	t = t.current()
	m := t.primary()
	switch {
	case t.kind == TypeProvider:
		return union(s.Properties, nil), nil
	case t.kind == Grant || t.kind == Switch:
		return map[string]any{}, nil
	case m == nil:
		return conform(t.resource, t.withoutIdentity(t.bodyOf(s))).(map[string]any), nil
	}
	d, err := t.compose(ctx, m, s, func(given *mapping.Mapping) bool { return !given.ReadsSelf() })
	if err != nil && !holdsUnknown(s.Properties) {
		return nil, err
	}
	if t.action != nil {
		return t.callOf(d)
	}
	body := m.unwrap(d.Body)
	if !m.carriesResource() { // the request has not typed the fields that are set after it
		body = conform(t.resource, body).(map[string]any)
	}
	if t.naming.parameter != "" {
		body = without(body, pathOf(t.naming.parameter))
	}
	return t.withSettings(t.withoutIdentity(body), s.Properties, func(*Field) bool { return true }), nil
}

func (t *Type) withoutIdentity(body map[string]any) map[string]any {
	for path := range t.naming.fields {
		body = without(body, pathOf(path))
	}
	if t.naming.fullName {
		body = without(body, pathOf("name"))
	}
	return body
}

// callOf gives an action's parameters and body as one value, and checks that its path can be filled.
func (t *Type) callOf(d *draft) (map[string]any, error) {
	if err := d.checkIdentity(); err != nil {
		return nil, err
	}
	call := map[string]any{}
	for name, value := range d.Path {
		call[name] = value
	}
	for name, values := range d.Query {
		call[name] = strings.Join(values, ",")
	}
	maps.Copy(call, d.Body)
	if patch := d.subject.Properties[PolicyPatch]; patch != nil && t.patchesPolicy() {
		call[PolicyPatch] = patch
		delete(call, "policy") // a read of the moment, whose etag is always new
	}
	return call, nil
}

// conform gives a value the JSON types that the API answers with, and drops nulls, so that what is declared
// compares equal to what is read.
func conform(schema *discovery.Field, value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				object[key] = conform(schema.Child(key), child)
			}
		}
		return object
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			if isNestedList(schema, item) {
				list = append(list, conform(schema, item).([]any)...)
			} else {
				list = append(list, conform(schema.Items(), item))
			}
		}
		return list
	}
	converted, _ := convertScalar(schema.Type(), schema.Format(), value)
	return converted
}

// isNestedList reports whether an item of a list of strings is such a list itself. Published templates put brackets
// around a property that holds a list. An empty one is still a mistake, since a rule with no condition allows more.
func isNestedList(list *discovery.Field, item any) bool {
	inner, _ := item.([]any)
	return len(inner) > 0 && list.Items().Type() == "string"
}

var (
	integerText = document.LazyPattern(`^-?(0|[1-9]\d*)$`)
	numberText  = document.LazyPattern(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
)

// convertScalar returns value as the wanted type and true, or as it is and false.
func convertScalar(want, format string, value any) (any, bool) {
	text := scalarText(value)
	switch {
	case value == nil || want == "" || want == "any" || format == "int-or-string":
		return value, true
	case want == "string":
		return text, true
	case want == "integer" && integerText().MatchString(strings.TrimSuffix(text, ".0")):
		return number(strings.TrimSuffix(text, ".0")), true
	case want == "number" && numberText().MatchString(text):
		return number(text), true
	case want == "boolean" && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return strings.EqualFold(text, "true"), true
	}
	return value, false
}
