package wire

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// Requests builds the calls whose bodies need none of a type's properties.
type Requests struct{ bound *binding.Binding }

// For returns the requests of a type.
func For(bound *binding.Binding) Requests { return Requests{bound: bound} }

// build makes the request for a verb; prepare, if given, adds to it before the mappings run.
func (r Requests) build(ctx context.Context, verb binding.Verb, s address.Subject, prepare func(*Draft)) (*Request, error) {
	m, err := r.bound.Method(verb)
	if err != nil {
		return nil, err
	}
	if verb == binding.List {
		m = r.bound.ListMethod(s.Identity.Location)
	}
	d := NewDraft(m, s, nil)
	if prepare != nil {
		prepare(d)
	}
	if err := d.Apply(ctx, nil, nil); err != nil {
		return nil, err
	}
	return d.Finish()
}

// Get reads the subject. Like every request, it needs the subject's Identity from Locate.
func (r Requests) Get(ctx context.Context, s address.Subject) (*Request, error) {
	return r.build(ctx, binding.Get, s, nil)
}

// List reads one page of the subject's collection.
func (r Requests) List(ctx context.Context, s address.Subject, opts ListOptions) (*Request, error) {
	return r.build(ctx, binding.List, s, func(d *Draft) {
		maps.Copy(d.Query, opts.Parameters)
		if name := d.Method.FirstQuery("pageToken", "continue"); name != "" && opts.Token != "" {
			d.Query.Set(name, opts.Token)
		}
		if name := d.Method.FirstQuery("pageSize", "maxResults", "limit"); name != "" && opts.Size > 0 {
			d.Query.Set(name, strconv.Itoa(opts.Size))
		}
	})
}

// Delete deletes the subject; given an etag, only if it still has that one and the API can check.
func (r Requests) Delete(ctx context.Context, s address.Subject, etag string, opts WriteOptions) (*Request, error) {
	return r.build(ctx, binding.Delete, s, func(d *Draft) {
		d.SetOptions(opts)
		d.SetPrecondition(etag)
	})
}

// Undelete brings back the subject, which a read showed as deleted.
func (r Requests) Undelete(ctx context.Context, s address.Subject, deleted map[string]any, opts WriteOptions) (*Request, error) {
	return r.build(ctx, binding.Undelete, s, func(d *Draft) {
		d.SetOptions(opts)
		if d.Method.RequestSchema.Has("etag") && deleted["etag"] != nil {
			d.Body = map[string]any{"etag": deleted["etag"]}
		}
	})
}

// GetPolicy reads the subject's IAM policy, with its conditions.
func (r Requests) GetPolicy(ctx context.Context, s address.Subject) (*Request, error) {
	return r.build(ctx, binding.GetPolicy, s, func(d *Draft) {
		version := strconv.Itoa(r.bound.Traits.PolicyVersion())
		if name := d.Method.FirstQuery("options.requestedPolicyVersion", "optionsRequestedPolicyVersion"); name != "" {
			d.Query.Set(name, version)
		} else if d.Method.RequestSchema.Has("options") {
			d.Body = map[string]any{"options": map[string]any{"requestedPolicyVersion": json.Number(version)}}
		}
	})
}

// SetPolicy replaces the subject's IAM policy.
func (r Requests) SetPolicy(ctx context.Context, s address.Subject, policy map[string]any) (*Request, error) {
	request, err := r.build(ctx, binding.SetPolicy, s, func(d *Draft) {
		d.Body = policy
		if d.Method.RequestSchema.Has("policy") {
			d.Body = map[string]any{"policy": policy}
		}
		if d.Method.RequestSchema.Has("updateMask") && policy["auditConfigs"] != nil {
			d.Body["updateMask"] = "bindings,etag,auditConfigs" // the default mask leaves the last out
		}
	})
	if err == nil {
		request.Repeatable = policy["etag"] != nil
	}
	return request, err
}

// Batch deletes and adds resources of the list that holds the subject.
func (r Requests) Batch(ctx context.Context, s address.Subject, deletions, additions []map[string]any) (*Request, error) {
	b := r.bound.Batch()
	m := r.bound.MethodByID(b.Method)
	if m == nil || slices.ContainsFunc([]string{b.Additions, b.Deletions}, func(list string) bool { return !m.RequestSchema.Has(list) }) {
		return nil, fault.Invalid("the batch of %s needs a method %q that takes %s and %s, which the API's description does not have",
			r.bound.TypeName, b.Method, b.Additions, b.Deletions)
	}
	d := NewDraft(m, s, nil)
	if err := d.Apply(ctx, nil, nil); err != nil {
		return nil, err
	}
	d.Body = map[string]any{} // the mappings for a body are in each addition already
	if len(deletions) > 0 {
		d.Body[b.Deletions] = deletions
	}
	if len(additions) > 0 {
		d.Body[b.Additions] = additions
	}
	return d.Finish()
}
