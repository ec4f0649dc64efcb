package provider

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Request is a call, ready to be sent.
type Request struct {
	upstream.Request
	// Source is the method that the call is for, which knows how to read its answer.
	Source *Method
	polls  bool
}

// Writes reports whether the call may change something.
func (r *Request) Writes() bool { return !r.polls && r.Source.Writes() }

// ReadsOne reports whether the call reads one resource, its policy or an operation.
func (r *Request) ReadsOne() bool {
	verbs := r.Source.owner.verbs
	return r.polls || r.Source == verbs[Get] || r.Source == verbs[GetPolicy]
}

// Renewed returns the call under a new request id. Under the old one the API would only repeat its answer.
func (r *Request) Renewed() *Request {
	renewed := *r
	path, rawQuery, _ := strings.Cut(r.URL, "?")
	if query, _ := url.ParseQuery(rawQuery); query.Has(r.Source.requestIDParameter) {
		query.Set(r.Source.requestIDParameter, uuid.NewString())
		renewed.URL = path + "?" + query.Encode()
	}
	return &renewed
}

// WriteOptions apply to any write.
type WriteOptions struct {
	// RequestID is a UUID that stays the same when the write is sent again.
	RequestID string
	// ValidateOnly asks the API to check the write without making it.
	ValidateOnly bool
}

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
		if !m.passes(name) {
			continue
		}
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
	return d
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
	return m.inPath(key) || key == locationKey && m.owner.rules.RegionalHost != "" && m.owner.rules.location == nil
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

func badLocation(text string) error {
	return Invalid("the location %q is not a region or zone, such as us-central1", text)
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

var zoneSuffix = lazyPattern(`-[a-z]$`)

func (t *Type) root(location string) (string, error) {
	root := t.edition.root
	host := root.Host
	if t.rules.RegionalHost != "" && location != "" && location != AllLocations && location != globalLocation {
		if location = strings.ToLower(location); !hostLabel().MatchString(location) {
			return "", badLocation(location)
		}
		host = fill(t.rules.RegionalHost, func(part string) string {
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

// build makes the request for a verb; prepare, if given, adds to it before the mappings run.
func (t *Type) build(ctx context.Context, verb Verb, s Subject, prepare func(*draft)) (*Request, error) {
	m, err := t.Method(verb)
	if err != nil {
		return nil, err
	}
	d := m.draft(s, nil)
	if prepare != nil {
		prepare(d)
	}
	if err := d.apply(ctx, nil, nil); err != nil {
		return nil, err
	}
	return d.finish()
}

// GetRequest reads the subject. Like every request, it needs the subject's Identity from Locate.
func (t *Type) GetRequest(ctx context.Context, s Subject) (*Request, error) {
	return t.build(ctx, Get, s, nil)
}

// ListRequest reads one page of the subject's collection. A size of zero leaves it to the API.
func (t *Type) ListRequest(ctx context.Context, s Subject, token string, size int) (*Request, error) {
	return t.build(ctx, List, s, func(d *draft) {
		if name := d.method.firstQuery("pageToken", "continue"); name != "" && token != "" {
			d.Query.Set(name, token)
		}
		if name := d.method.firstQuery("pageSize", "maxResults", "limit"); name != "" && size > 0 {
			d.Query.Set(name, strconv.Itoa(size))
		}
	})
}

// DeleteRequest deletes the subject; given an etag, only if it still has that one and the API can check.
func (t *Type) DeleteRequest(ctx context.Context, s Subject, etag string, opts WriteOptions) (*Request, error) {
	return t.build(ctx, Delete, s, func(d *draft) {
		d.setOptions(opts)
		d.setPrecondition(etag)
	})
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

// GetPolicyRequest reads the subject's IAM policy, with its conditions.
func (t *Type) GetPolicyRequest(ctx context.Context, s Subject) (*Request, error) {
	return t.build(ctx, GetPolicy, s, func(d *draft) {
		version := strconv.Itoa(t.PolicyVersion())
		if name := d.method.firstQuery("options.requestedPolicyVersion", "optionsRequestedPolicyVersion"); name != "" {
			d.Query.Set(name, version)
		} else if d.method.request.Has("options") {
			d.Body = map[string]any{"options": map[string]any{"requestedPolicyVersion": number(version)}}
		}
	})
}

// SetPolicyRequest replaces the subject's IAM policy.
func (t *Type) SetPolicyRequest(ctx context.Context, s Subject, policy map[string]any) (*Request, error) {
	request, err := t.build(ctx, SetPolicy, s, func(d *draft) {
		d.Body = policy
		if d.method.request.Has("policy") {
			d.Body = map[string]any{"policy": policy}
		}
		if d.method.request.Has("updateMask") && policy["auditConfigs"] != nil {
			d.Body["updateMask"] = "bindings,etag,auditConfigs" // the default mask leaves the last out
		}
	})
	if err == nil {
		request.Repeatable = policy["etag"] != nil
	}
	return request, err
}

// Redacted returns the call's URL and headers with credentials masked, as they may be shown.
func (r *Request) Redacted() (string, map[string]string) {
	def, headers := r.Source.owner.provider.def, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if headers[name] = r.Header.Get(name); def.isSecret(name) {
			headers[name] = Redacted
		}
	}
	if r.Sign {
		headers["Authorization"] = "Bearer " + Redacted
	} else if r.BasicAuth != nil {
		headers["Authorization"] = "Basic " + Redacted
	}
	path, rawQuery, _ := strings.Cut(r.URL, "?")
	query, _ := url.ParseQuery(rawQuery)
	for name := range query {
		if def.isSecret(name) {
			query.Set(name, Redacted)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), headers
}
