package provider

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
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

// Next returns the options for the following call of one write. Under the same request id, the API would take it
// for a repeat of the first.
func (o WriteOptions) Next() WriteOptions {
	if o.RequestID != "" {
		o.RequestID = uuid.NewSHA1(uuid.NameSpaceOID, []byte(o.RequestID)).String()
	}
	return o
}

// build makes the request for a verb; prepare, if given, adds to it before the mappings run.
func (t *Type) build(ctx context.Context, verb Verb, s Subject, prepare func(*draft)) (*Request, error) {
	m, err := t.Method(verb)
	if err != nil {
		return nil, err
	}
	if verb == List {
		m = t.listMethod(s.Identity.Location)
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

// ListRequest reads one page of the subject's collection.
func (t *Type) ListRequest(ctx context.Context, s Subject, opts ListOptions) (*Request, error) {
	return t.build(ctx, List, s, func(d *draft) {
		maps.Copy(d.Query, opts.Parameters)
		if name := d.method.firstQuery("pageToken", "continue"); name != "" && opts.Token != "" {
			d.Query.Set(name, opts.Token)
		}
		if name := d.method.firstQuery("pageSize", "maxResults", "limit"); name != "" && opts.Size > 0 {
			d.Query.Set(name, strconv.Itoa(opts.Size))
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

// Revives reports whether a create brings back a deleted resource that still holds its name. One with data is left
// deleted, since nobody has asked for that data back.
func (t *Type) Revives() bool {
	return t.verbs[Undelete] != nil && t.verbs[Get] != nil && t.rules.state != nil && !t.HoldsData() && !t.naming.server
}

// UndeleteRequest brings back the subject, which a read showed as deleted.
func (t *Type) UndeleteRequest(ctx context.Context, s Subject, deleted map[string]any, opts WriteOptions) (*Request, error) {
	return t.build(ctx, Undelete, s, func(d *draft) {
		d.setOptions(opts)
		if d.method.request.Has("etag") && deleted["etag"] != nil {
			d.Body = map[string]any{"etag": deleted["etag"]}
		}
	})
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
			headers[name] = value.Redacted
		}
	}
	if r.Sign {
		headers["Authorization"] = "Bearer " + value.Redacted
	} else if r.BasicAuth != nil {
		headers["Authorization"] = "Basic " + value.Redacted
	}
	path, rawQuery, _ := strings.Cut(r.URL, "?")
	query, _ := url.ParseQuery(rawQuery)
	for name := range query {
		if def.isSecret(name) {
			query.Set(name, value.Redacted)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), headers
}
