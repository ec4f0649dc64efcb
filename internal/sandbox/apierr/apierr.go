// Package apierr has Google's error codes, and the two envelopes that it sends errors in.
package apierr

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Code is a canonical error code, numbered as in google.rpc.Code.
type Code int

// The codes that the sandbox answers with.
const (
	invalidArgument  Code = 3
	deadlineExceeded Code = 4
	NotFound         Code = 5
	Exists           Code = 6
	Denied           Code = 7
	Exhausted        Code = 8
	Precondition     Code = 9
	Aborted          Code = 10
	Internal         Code = 13
	Unavailable      Code = 14
	Unauthenticated  Code = 16
)

// spellings holds each code's HTTP status, its name, and its usual reason in the older envelope.
var spellings = [...]struct {
	status       int
	name, reason string
}{
	invalidArgument:  {400, "INVALID_ARGUMENT", "invalid"},
	deadlineExceeded: {504, "DEADLINE_EXCEEDED", "backendError"},
	NotFound:         {404, "NOT_FOUND", "notFound"},
	Exists:           {409, "ALREADY_EXISTS", "alreadyExists"},
	Denied:           {403, "PERMISSION_DENIED", "forbidden"},
	Exhausted:        {429, "RESOURCE_EXHAUSTED", "rateLimitExceeded"},
	Precondition:     {400, "FAILED_PRECONDITION", "failedPrecondition"},
	Aborted:          {409, "ABORTED", "aborted"},
	Internal:         {500, "INTERNAL", "internalError"},
	Unavailable:      {503, "UNAVAILABLE", "backendError"},
	Unauthenticated:  {401, "UNAUTHENTICATED", "required"},
}

// CodeFor returns the code that goes with an HTTP status.
func CodeFor(status int) Code {
	switch status {
	case http.StatusConflict:
		return Aborted
	case http.StatusPreconditionFailed:
		return Precondition
	}
	for c, spelling := range spellings {
		if spelling.status == status {
			return Code(c)
		}
	}
	return Unavailable
}

// Error is a refusal in Google's terms.
type Error struct {
	code    Code
	status  int
	reason  string
	message string
	details []any
}

func (e *Error) Error() string { return e.message }

// New returns a refusal with the code's usual status and reason.
func New(c Code, format string, args ...any) *Error {
	return &Error{code: c, status: spellings[c].status, reason: spellings[c].reason, message: fmt.Sprintf(format, args...)}
}

// Invalid returns an INVALID_ARGUMENT refusal.
func Invalid(format string, args ...any) *Error { return New(invalidArgument, format, args...) }

// ConditionNotMet is how the older APIs refuse a stale fingerprint or etag.
func ConditionNotMet(message string) *Error {
	return New(Precondition, "%s", message).WithStatus(http.StatusPreconditionFailed).WithReason("conditionNotMet")
}

// WithReason replaces the code's usual reason in the older envelope.
func (e *Error) WithReason(reason string) *Error {
	e.reason = reason
	return e
}

// WithStatus replaces the code's usual HTTP status.
func (e *Error) WithStatus(status int) *Error {
	e.status = status
	return e
}

// WithInfo adds a google.rpc.ErrorInfo.
func (e *Error) WithInfo(reason string, metadata obj.Map) *Error {
	e.details = []any{obj.Map{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "googleapis.com", "metadata": metadata}}
	return e
}

// Envelope says which of Google's two error formats an API uses.
type Envelope int

// The envelopes.
const (
	StatusOnly  Envelope = iota // the newer one, which names the code
	ReasonsOnly                 // the older one, which lists errors
	StatusAndReasons
)

// Encode returns the HTTP status and the JSON of an error. One that is not an *Error is internal.
func Encode(err error, format Envelope) (status int, data []byte) {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = New(Internal, "%v", err)
	}
	body := obj.Map{"code": e.status, "message": e.message}
	if format != ReasonsOnly {
		body["status"] = spellings[e.code].name
	}
	if format != StatusOnly {
		body["errors"] = []any{obj.Map{"domain": "global", "reason": e.reason, "message": e.message}}
	}
	if e.details != nil {
		body["details"] = e.details
	}
	data, _ = json.Marshal(obj.Map{"error": body}) // strings and numbers always encode
	return e.status, data
}
