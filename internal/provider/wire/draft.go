package wire

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// NewMappedRequest returns a request for mappings to write to.
func NewMappedRequest(body map[string]any) *mapping.Request {
	return &mapping.Request{Path: map[string]string{}, Query: url.Values{}, Header: http.Header{}, Body: body}
}

// A Draft is a request on its way from the subject to the wire. The subject's identity has been located.
type Draft struct {
	*mapping.Request
	Method  *binding.Method
	Subject address.Subject
	Values  address.Values
}

// NewDraft begins a call, with the subject's properties that are the method's query parameters.
func NewDraft(m *binding.Method, s address.Subject, body map[string]any) *Draft {
	d := &Draft{Request: NewMappedRequest(body), Method: m, Subject: s, Values: m.Owner.Address.ValuesOf(s.Identity)}
	if s.Parent != "" && m.Passes("parent") {
		d.Query.Set("parent", s.Parent)
	}
	for name, value := range s.Properties {
		if m.Passes(name) {
			d.SetQuery(name, value)
		}
	}
	return d
}

// SetQuery gives a parameter a value, or each value of a list. Nil takes it away.
func (d *Draft) SetQuery(name string, value any) {
	items, repeated := value.([]any)
	if !repeated {
		items = []any{value}
	}
	d.Query.Del(name)
	for _, item := range items {
		if item != nil {
			d.Query.Add(name, tree.ScalarText(item))
		}
	}
}

// Apply runs the method's mappings that keep accepts; nil accepts all.
func (d *Draft) Apply(ctx context.Context, self map[string]any, keep func(*mapping.Mapping) bool) error {
	mappings, err := d.Method.Mappings()
	if err != nil {
		return err
	}
	if keep != nil {
		mappings = tree.Filter(mappings, keep)
	}
	if err := mapping.Apply(ctx, mappings, address.MappingInput(d.Subject, d.Values, self), d.Request); err != nil {
		return fault.Invalid("%s: %v", d.Method.Id, err)
	}
	return nil
}

// SetOptions sends each option that the method has a parameter for.
func (d *Draft) SetOptions(opts WriteOptions) {
	m := d.Method
	if opts.RequestID != "" && m.RequestIDParameter != "" && !opts.ValidateOnly {
		d.Query.Set(m.RequestIDParameter, opts.RequestID)
	}
	switch name := m.FirstQuery("validateOnly", "dryRun"); {
	case !opts.ValidateOnly || name == "":
	case m.Parameters[name].Type == "boolean":
		d.Query.Set(name, "true")
	case m.Owner.API.OpenAPI:
		d.Query.Set(name, "All")
	default:
		d.Query.Set(name, "all")
	}
}

// SetPrecondition sends the etag wherever the method takes it outside the body.
func (d *Draft) SetPrecondition(etag string) {
	if etag == "" {
		return
	}
	precondition := d.Method.Owner.Precondition
	if name := d.Method.FirstQuery(precondition.Query, precondition.Field); name != "" {
		d.Query.Set(name, etag)
	}
	if precondition.Header != "" {
		d.Header.Set(precondition.Header, etag)
	}
}

// Guard is SetPrecondition, and also writes the etag into the body if the update takes it there.
func (d *Draft) Guard(etag string) {
	d.SetPrecondition(etag)
	if p := d.Method.Owner.Precondition; etag != "" && p.InBody() {
		d.Body = tree.With(d.Body, slices.Concat(tree.PathOf(d.Method.Wrapper), tree.PathOf(p.Field)), etag)
	}
}

// CheckIdentity looks again at parts that may have come from a store or a caller's token.
func (d *Draft) CheckIdentity() error {
	bound := d.Method.Owner
	for _, s := range bound.Address.Slots {
		text := d.Values[s.Key]
		if text == "" && d.Method.Needs(s.Key) {
			return bound.Missing(s)
		}
		if err := bound.Address.CheckValue(s, text, address.ForList); err != nil {
			return err
		}
	}
	return nil
}

// checkAddressable refuses to create a resource under a name that no later call could use.
func (d *Draft) checkAddressable() error {
	if location := d.Values[address.LocationKey]; strings.Contains(location, ":") {
		return address.BadLocation(location)
	}
	get := d.Method.Owner.Verbs[binding.Get]
	if !d.Method.IsCreate() || get == nil || d.Values[address.IDKey] == "" {
		return nil
	}
	for name, template := range get.Paths {
		text := address.Fill(template, func(key string) string { return d.Values[key] })
		if _, err := escape(get, name, text, strings.Contains(get.Path, "{+"+name+"}")); err != nil {
			return err
		}
	}
	return nil
}

// Finish turns the draft into a call.
func (d *Draft) Finish() (*Request, error) {
	m := d.Method
	if err := d.CheckIdentity(); err != nil {
		return nil, err
	}
	if err := d.checkAddressable(); err != nil {
		return nil, err
	}
	path, err := expand(m, d.Path)
	if err != nil {
		return nil, err
	}
	for name, parameter := range m.Parameters {
		if parameter.Required && parameter.Location == "query" && !d.Query.Has(name) {
			return nil, lacks(m, name, mapping.Query)
		}
	}
	var body []byte
	if m.RequestSchema != nil || len(d.Body) > 0 {
		if m.HttpMethod != http.MethodDelete || len(d.Body) > 0 {
			body = value.Encode(tree.Union(d.Body, nil))
		}
	}
	request, err := d.To(m.HttpMethod, path, body)
	if err != nil {
		return nil, err
	}
	request.Repeatable = !m.Writes() || m.RequestIDParameter != "" && d.Query.Has(m.RequestIDParameter) ||
		m == m.Owner.Verbs[binding.Delete] || m.Owner.Kind == binding.Switch
	return request, nil
}

// To completes a call to a path below the API's root, on the host for the subject's location.
func (d *Draft) To(httpMethod, path string, body []byte) (*Request, error) {
	bound := d.Method.Owner
	root, err := bound.RootAt(d.Values[address.LocationKey])
	if err != nil {
		return nil, err
	}
	if len(d.Query) > 0 {
		path += "?" + d.Query.Encode()
	}
	if body != nil && d.Header.Get("Content-Type") == "" {
		d.Header.Set("Content-Type", "application/json")
	}
	return &Request{Source: d.Method, Request: WithCredentials(bound.API.Definition, d.Request, upstream.Request{
		Method: httpMethod, URL: root + path, Body: body, Sign: d.Sign,
		MethodID: d.Method.Id, Project: cmp.Or(d.Subject.Identity.Project, d.Subject.Project),
	})}, nil
}
