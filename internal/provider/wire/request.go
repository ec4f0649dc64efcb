// Package wire drafts the calls to an API: it fills a method's parameters, runs its mappings and picks the host.
package wire

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// Request is a call, ready to be sent.
type Request struct {
	upstream.Request
	// Source is the method that the call is for, which knows how to read its answer.
	Source *binding.Method
	// Polls is set for a read of the operation that Source began.
	Polls bool
}

// Writes reports whether the call may change something.
func (r *Request) Writes() bool { return !r.Polls && r.Source.Writes() }

// ReadsOne reports whether the call reads one resource, its policy or an operation.
func (r *Request) ReadsOne() bool {
	verbs := r.Source.Owner.Verbs
	return r.Polls || r.Source == verbs[binding.Get] || r.Source == verbs[binding.GetPolicy]
}

// Renewed returns the call under a new request id. Under the old one the API would only repeat its answer.
func (r *Request) Renewed() *Request {
	renewed := *r
	path, rawQuery, _ := strings.Cut(r.URL, "?")
	if query, _ := url.ParseQuery(rawQuery); query.Has(r.Source.RequestIDParameter) {
		query.Set(r.Source.RequestIDParameter, uuid.NewString())
		renewed.URL = path + "?" + query.Encode()
	}
	return &renewed
}

// Redacted returns the call's URL and headers with credentials masked, as they may be shown.
func (r *Request) Redacted() (string, map[string]string) {
	def, headers := r.Source.Owner.API.Definition, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if headers[name] = r.Header.Get(name); def.IsSecret(name) {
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
		if def.IsSecret(name) {
			query.Set(name, value.Redacted)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), headers
}

// WithoutQuery returns a URL or path up to its query.
func WithoutQuery(url string) string {
	path, _, _ := strings.Cut(url, "?")
	return path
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

// ListOptions choose one page of a list.
type ListOptions struct {
	Token string
	// Size, if zero, is left to the API.
	Size int
	// Parameters are among those that listing.Lister.Parameters names.
	Parameters url.Values
}

// WithCredentials gives a request the mapped headers and the provider's password and certificates, and notes
// which of its values are secret.
func WithCredentials(def *definition.Definition, mapped *mapping.Request, request upstream.Request) upstream.Request {
	request.Header = mapped.Header
	request.Secrets = def.SecretsIn(mapped)
	request.RootCAs = def.CustomCertificateAuthorityRoots
	if auth := def.BasicAuth(); auth != nil {
		request.BasicAuth = &upstream.BasicAuth{User: auth.User, Password: auth.Password}
	}
	return request
}
