package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Kind is what a failure means, whichever way the API words it.
type Kind int

// The kinds of failure.
const (
	Other Kind = iota
	NotFound
	AlreadyExists
	Conflict // a stale etag: read again
	Busy     // another operation holds the resource or its parent
	Denied
	Unauthenticated
	Invalid
	RateLimited
	Quota // a limit that waiting does not lift
	Unavailable
	APIDisabled
	Refused // by the gateway's host rules; nothing was sent
)

var kinds = [...]struct{ name, hint string }{
	Other:           {"other", ""},
	NotFound:        {"not_found", "Check the name, the project and the location."},
	AlreadyExists:   {"already_exists", "Choose another name, or update the resource that exists."},
	Conflict:        {"conflict", "The resource changed meanwhile. Read it and try again."},
	Busy:            {"busy", "Try again when the other operation has ended."},
	Denied:          {"denied", "Give the gateway's account the permission, and check that the resource exists."},
	Unauthenticated: {"unauthenticated", "The gateway's Google credentials may have expired or been revoked."},
	Invalid:         {"invalid", ""},
	RateLimited:     {"rate_limited", "Try again later, or ask Google for a higher quota."},
	Quota:           {"quota", "Free some of the quota, or ask Google for more."},
	Unavailable:     {"unavailable", "Try again later."},
	APIDisabled:     {"api_disabled", "Enable the API with `gcloud services enable`."},
	Refused:         {"refused", ""},
}

func (k Kind) String() string { return kinds[k].name }

// Error is a failed call or operation.
type Error struct {
	Kind Kind
	// Status is the reply's, or the nearest HTTP status when there was no usable reply.
	Status int
	// Code is a canonical name such as NOT_FOUND. Reason is the API's own finer one.
	Code, Reason, Message     string
	MethodID, HTTPMethod, URL string
	// Hint says what to do about it.
	Hint string
	// Body is the API's JSON error, if it sent one.
	Body []byte
	// OutcomeUnknown is set when this attempt at a write, or an earlier one, may have taken effect.
	OutcomeUnknown bool
	// Aborted marks a Conflict that the API itself called so. It means a stale etag or an overlap with another write.
	Aborted bool
	// Unrouted marks a 404 that came from no API: the host serves nothing at that address.
	Unrouted bool

	transient  bool
	timedOut   bool
	retryAfter time.Duration
	cause      error
}

func (e *Error) Error() string {
	text := e.Message
	if call := strings.Join(strings.Fields(e.MethodID+" "+e.HTTPMethod+" "+e.URL), " "); call != "" {
		text = fmt.Sprintf("%s: %d %s: %s", call, e.Status, e.Code, text)
	}
	if e.Hint != "" {
		text = strings.TrimRight(text, ". ") + ". " + e.Hint
	}
	return text
}

// Unwrap returns the context's error if that ended the call.
func (e *Error) Unwrap() error { return e.cause }

// KindOf returns the Kind of the *Error in err's chain, or Other.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return Other
}

// about completes e with the call that failed.
func (e *Error) about(call *call) *Error {
	e.MethodID, e.HTTPMethod, e.URL = call.MethodID, call.Method, call.URL
	if u, err := url.Parse(call.URL); err == nil && u.User != nil {
		e.URL = u.Redacted()
	}
	e.URL, e.Message = call.maskSecrets(e.URL), call.maskSecrets(e.Message)
	switch {
	case e.Hint != "":
	case e.OutcomeUnknown && e.Kind == Unavailable:
		e.Hint = "The change may have been made: read the resource before trying again."
	case e.Status == http.StatusUnauthorized && !call.Sign:
		e.Hint = "Check the provider's Authorization mapping or credential."
	}
	return e.withDefaults()
}

func (e *Error) withDefaults() *Error {
	e.Code = cmp.Or(e.Code, codeFor(e.Kind, e.Status))
	e.Hint = cmp.Or(e.Hint, kinds[e.Kind].hint)
	return e
}

// canonicalCodes is google.rpc.Code, by number. Of codes that share a status, one is the usual one.
var canonicalCodes = [...]struct {
	name   string
	status int
	usual  bool
}{
	{"OK", 200, false}, {"CANCELLED", 499, true}, {"UNKNOWN", 500, false}, {"INVALID_ARGUMENT", 400, true},
	{"DEADLINE_EXCEEDED", 504, true}, {"NOT_FOUND", 404, true}, {"ALREADY_EXISTS", 409, false},
	{"PERMISSION_DENIED", 403, true}, {"RESOURCE_EXHAUSTED", 429, true}, {"FAILED_PRECONDITION", 400, false},
	{"ABORTED", 409, true}, {"OUT_OF_RANGE", 400, false}, {"UNIMPLEMENTED", 501, true}, {"INTERNAL", 500, true},
	{"UNAVAILABLE", 503, true}, {"DATA_LOSS", 500, false}, {"UNAUTHENTICATED", 401, true},
}

// codeFor names the canonical code of a failure whose API sent none.
func codeFor(kind Kind, status int) string {
	switch {
	case kind == AlreadyExists:
		return "ALREADY_EXISTS"
	case status == http.StatusPreconditionFailed:
		return "FAILED_PRECONDITION"
	case status == http.StatusBadGateway:
		return "UNAVAILABLE"
	case status == http.StatusUnprocessableEntity:
		return "INVALID_ARGUMENT"
	}
	for _, code := range canonicalCodes {
		if code.usual && code.status == status {
			return code.name
		}
	}
	return "UNKNOWN"
}

// summarize makes another party's text fit on one line of an error.
func summarize(text string) string {
	const longest = 300
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
