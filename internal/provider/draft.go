package provider

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func newMappedRequest(body map[string]any) *mapping.Request {
	return &mapping.Request{Path: map[string]string{}, Query: url.Values{}, Header: http.Header{}, Body: body}
}

// A draft is a request on its way from the subject to the wire. The subject's identity has been located.
type draft struct {
	*mapping.Request
	method  *Method
	subject Subject
	values  values
}

func (m *Method) draft(s Subject, body map[string]any) *draft {
	d := &draft{Request: newMappedRequest(body), method: m, subject: s, values: m.owner.valuesOf(s.Identity)}
	if s.Parent != "" && m.passes("parent") {
		d.Query.Set("parent", s.Parent)
	}
	for name, value := range s.Properties {
		if m.passes(name) {
			d.setQuery(name, value)
		}
	}
	return d
}

// setQuery gives a parameter a value, or each value of a list. Nil takes it away.
func (d *draft) setQuery(name string, value any) {
	items, repeated := value.([]any)
	if !repeated {
		items = []any{value}
	}
	d.Query.Del(name)
	for _, item := range items {
		if item != nil {
			d.Query.Add(name, scalarText(item))
		}
	}
}

// passes reports whether a property of that name is sent as the method's query parameter.
func (m *Method) passes(name string) bool {
	t := m.owner
	switch {
	case !m.hasQuery(name) || m.queries[name] != "":
		return false
	case m.Parameters[name].Required:
		return true
	case name == "parent":
		return len(t.parentSlots()) == 0
	case slices.ContainsFunc(t.address.slots, func(s *slot) bool { return slices.Contains(s.sources, name) }):
		return false
	case m == t.action && !m.isCreate():
		return true
	}
	return name != "name" && !t.resource.Has(name) && !slices.Contains(reservedParameters[:], name)
}

// apply runs the method's mappings that keep accepts; nil accepts all.
func (d *draft) apply(ctx context.Context, self map[string]any, keep func(*mapping.Mapping) bool) error {
	mappings, err := d.method.mappings()
	if err != nil {
		return err
	}
	if keep != nil {
		mappings = filter(mappings, keep)
	}
	if err := mapping.Apply(ctx, mappings, d.method.owner.input(d.subject, d.values, self), d.Request); err != nil {
		return Invalid("%s: %v", d.method.Id, err)
	}
	return nil
}

func (d *draft) setOptions(opts WriteOptions) {
	m := d.method
	if opts.RequestID != "" && m.requestIDParameter != "" && !opts.ValidateOnly {
		d.Query.Set(m.requestIDParameter, opts.RequestID)
	}
	switch name := m.firstQuery("validateOnly", "dryRun"); {
	case !opts.ValidateOnly || name == "":
	case m.Parameters[name].Type == "boolean":
		d.Query.Set(name, "true")
	case m.owner.edition.OpenAPI:
		d.Query.Set(name, "All")
	default:
		d.Query.Set(name, "all")
	}
}

// needs reports whether a call cannot be made without that part of the identity.
func (m *Method) needs(key string) bool {
	return m.inPath(key) || key == locationKey && orZero(m.owner.rules.RegionalHost) != "" && m.owner.rules.location == nil
}

// checkIdentity looks again at parts that may have come from a store or a caller's token.
func (d *draft) checkIdentity() error {
	t := d.method.owner
	for _, s := range t.address.slots {
		text := d.values[s.key]
		if text == "" && d.method.needs(s.key) {
			return t.missing(s)
		}
		if err := t.checkValue(s, text, ForList); err != nil {
			return err
		}
	}
	return nil
}

// checkAddressable refuses to create a resource under a name that no later call could use.
func (d *draft) checkAddressable() error {
	if location := d.values[locationKey]; strings.Contains(location, ":") {
		return badLocation(location)
	}
	get := d.method.owner.verbs[Get]
	if !d.method.isCreate() || get == nil || d.values[idKey] == "" {
		return nil
	}
	for name, template := range get.paths {
		text := fill(template, func(key string) string { return d.values[key] })
		if _, err := get.escape(name, text, strings.Contains(get.Path, "{+"+name+"}")); err != nil {
			return err
		}
	}
	return nil
}

// finish turns the draft into a call.
func (d *draft) finish() (*Request, error) {
	m := d.method
	if err := d.checkIdentity(); err != nil {
		return nil, err
	}
	if err := d.checkAddressable(); err != nil {
		return nil, err
	}
	path, err := m.expand(d.Path)
	if err != nil {
		return nil, err
	}
	for name, parameter := range m.Parameters {
		if parameter.Required && parameter.Location == "query" && !d.Query.Has(name) {
			return nil, m.lacks(name, mapping.Query)
		}
	}
	var body []byte
	if m.request != nil || len(d.Body) > 0 {
		if m.HttpMethod != http.MethodDelete || len(d.Body) > 0 {
			body = encode(union(d.Body, nil))
		}
	}
	request, err := d.address(m.HttpMethod, path, body)
	if err != nil {
		return nil, err
	}
	request.Repeatable = !m.Writes() || m.requestIDParameter != "" && d.Query.Has(m.requestIDParameter) ||
		m == m.owner.verbs[Delete] || m.owner.kind == Switch
	return request, nil
}

// address completes a call to a path below the API's root, on the host for the subject's location.
func (d *draft) address(httpMethod, path string, body []byte) (*Request, error) {
	t := d.method.owner
	root, err := t.root(d.values[locationKey])
	if err != nil {
		return nil, err
	}
	if len(d.Query) > 0 {
		path += "?" + d.Query.Encode()
	}
	if body != nil && d.Header.Get("Content-Type") == "" {
		d.Header.Set("Content-Type", "application/json")
	}
	return &Request{Source: d.method, Request: t.provider.withCredentials(upstream.Request{
		Method: httpMethod, URL: root + path, Header: d.Header, Body: body, Sign: d.Sign, Secrets: t.provider.def.secretsIn(d.Request),
		MethodID: d.method.Id, Project: cmp.Or(d.subject.Identity.Project, d.subject.Project),
	})}, nil
}

var zoneSuffix = document.LazyPattern(`-[a-z]$`)

func (t *Type) root(location string) (string, error) {
	root := t.edition.root
	host := root.Host
	if orZero(t.rules.RegionalHost) != "" && location != "" && location != AllLocations && location != globalLocation {
		if location = strings.ToLower(location); !hostLabel().MatchString(location) {
			return "", badLocation(location)
		}
		host = fill(orZero(t.rules.RegionalHost), func(part string) string {
			if part == "region" {
				return zoneSuffix().ReplaceAllString(location, "")
			}
			return location
		})
	}
	return root.Scheme + "://" + host + root.Path, nil
}

func (m *Method) lacks(parameter, location string) error {
	return Invalid("%s needs its parameter %q: give a property of that name, or a %s mapping for it", m.Id, parameter, location)
}

// setPrecondition sends the etag wherever the method takes it outside the body.
func (d *draft) setPrecondition(etag string) {
	if etag == "" {
		return
	}
	precondition := d.method.owner.precondition
	if name := d.method.firstQuery(precondition.Query, precondition.Field); name != "" {
		d.Query.Set(name, etag)
	}
	if precondition.Header != "" {
		d.Header.Set(precondition.Header, etag)
	}
}

// guard sends the etag wherever the type's update takes it, be that in the body.
func (d *draft) guard(etag string) {
	d.setPrecondition(etag)
	if p := d.method.owner.precondition; etag != "" && p.inBody() {
		d.Body = with(d.Body, slices.Concat(pathOf(d.method.wrapper), pathOf(p.Field)), etag)
	}
}
