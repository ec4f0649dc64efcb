package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Error is the "error" of Google's envelope.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Status  string `json:"status"`
	// Errors is the older form, which Deployment Manager's clients read.
	Errors  []Reason `json:"errors,omitempty"`
	Details []any    `json:"details,omitempty"`
}

// Reason is one entry of the older form of an error.
type Reason struct {
	Domain  string `json:"domain"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Code is a canonical error code with the HTTP status that goes with it.
type Code struct {
	http int
	name string
}

// The codes that the gateway gives to errors of its own.
var (
	InvalidArgument    = Code{http.StatusBadRequest, "INVALID_ARGUMENT"}
	FailedPrecondition = Code{http.StatusBadRequest, "FAILED_PRECONDITION"}
	Unauthenticated    = Code{http.StatusUnauthorized, "UNAUTHENTICATED"}
	PermissionDenied   = Code{http.StatusForbidden, "PERMISSION_DENIED"}
	NotFound           = Code{http.StatusNotFound, "NOT_FOUND"}
	MethodNotAllowed   = Code{http.StatusMethodNotAllowed, "UNIMPLEMENTED"}
	AlreadyExists      = Code{http.StatusConflict, "ALREADY_EXISTS"}
	Aborted            = Code{http.StatusConflict, "ABORTED"}
	ConditionNotMet    = Code{http.StatusPreconditionFailed, "FAILED_PRECONDITION"}
	ContentTooLarge    = Code{http.StatusRequestEntityTooLarge, "INVALID_ARGUMENT"}
	ResourceExhausted  = Code{http.StatusTooManyRequests, "RESOURCE_EXHAUSTED"}
	Cancelled          = Code{499, "CANCELLED"}
	Internal           = Code{http.StatusInternalServerError, "INTERNAL"}
	Unimplemented      = Code{http.StatusNotImplemented, "UNIMPLEMENTED"}
	Unavailable        = Code{http.StatusServiceUnavailable, "UNAVAILABLE"}
	DeadlineExceeded   = Code{http.StatusGatewayTimeout, "DEADLINE_EXCEEDED"}
	StorageFull        = Code{http.StatusInsufficientStorage, "RESOURCE_EXHAUSTED"}
)

// Errorf returns an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c.http, Status: c.name, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request for a mistake in it.
func Invalid(format string, args ...any) error { return InvalidArgument.Errorf(format, args...) }

// TooLarge refuses a body of more than MaxBody.
func TooLarge() error {
	return ContentTooLarge.Errorf("a request's body may have at most %d MiB", MaxBody>>20)
}

// ErrorOf gives any error its status and details.
func ErrorOf(err error) *Error {
	if ready, ok := errors.AsType[*Error](err); ok {
		return ready
	}
	if faults, ok := errors.AsType[model.Faults](err); ok {
		return InvalidArgument.Errorf("%v", err).withFaults(faults...)
	}
	if tooLarge, ok := errors.AsType[*budget.TooLargeError](err); ok {
		fault := model.OverBudget(tooLarge)
		return ContentTooLarge.Errorf("%s: %v", fault.Code, fault).withFaults(fault)
	}
	if problems, ok := errors.AsType[document.Problems](err); ok {
		return InvalidArgument.Errorf("%v", err).With(badRequestOf(problems))
	}
	if refusal, ok := errors.AsType[*model.RequestError](err); ok {
		refused := refusalCodes[refusal.Kind].Errorf("%v", err)
		if refusal.Code != "" {
			return refused.withFaults(model.Fault{Code: refusal.Code, Message: refusal.Message})
		}
		return refused
	}
	if call, ok := errors.AsType[*upstream.Error](err); ok {
		code := Code{call.Status, call.Code}
		if errors.Is(err, crud.ErrFailed) && code.invitesRepeat() {
			code = FailedPrecondition
		}
		return code.Errorf("%v", err).With(errorInfoOf(call))
	}
	return codeOf(err).Errorf("%v", err)
}

// invitesRepeat reports whether curl, Google's client libraries or their users send a request again on this code.
func (c Code) invitesRepeat() bool {
	return c.http >= http.StatusTooManyRequests || c.http == http.StatusRequestTimeout || c.name == Aborted.name
}

var refusalCodes = [...]Code{
	model.Invalid:          InvalidArgument,
	model.NotFound:         NotFound,
	model.AlreadyExists:    AlreadyExists,
	model.Busy:             Aborted,
	model.StaleFingerprint: ConditionNotMet,
	model.Forbidden:        PermissionDenied,
}

func codeOf(err error) Code {
	switch {
	case isA[*fault.InputError](err):
		return InvalidArgument
	case isA[*fault.NotFoundError](err):
		return NotFound
	case isA[*binding.UnsupportedError](err):
		return MethodNotAllowed
	case errors.Is(err, access.ErrUnauthenticated):
		return Unauthenticated
	case errors.Is(err, crud.ErrFailed):
		return FailedPrecondition
	case errors.Is(err, crud.ErrPrecondition):
		return ConditionNotMet
	case errors.Is(err, store.ErrBusy):
		return Aborted
	case errors.Is(err, store.ErrFull):
		return StorageFull
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, python.ErrBusy), errors.Is(err, budget.ErrBusy):
		return Unavailable
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, crud.ErrTimeout):
		return DeadlineExceeded
	case errors.Is(err, context.Canceled):
		return Cancelled
	}
	return Internal
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// With adds a detail.
func (e *Error) With(detail any) *Error {
	e.Details = append(e.Details, detail)
	return e
}

func (e *Error) withFaults(faults ...model.Fault) *Error {
	return e.With(faultsDetail{"gateway.Faults", faults})
}

type faultsDetail struct {
	Type   string       `json:"@type"`
	Faults model.Faults `json:"faults"`
}

type badRequest struct {
	Type            string           `json:"@type"`
	FieldViolations []fieldViolation `json:"fieldViolations"`
}

type fieldViolation struct {
	Field       string `json:"field,omitempty"`
	Description string `json:"description"`
}

func badRequestOf(problems document.Problems) badRequest {
	detail := badRequest{Type: "type.googleapis.com/google.rpc.BadRequest"}
	for _, problem := range problems {
		detail.FieldViolations = append(detail.FieldViolations, fieldViolation{problem.Path, problem.Message})
	}
	return detail
}

type errorInfo struct {
	Type     string            `json:"@type"`
	Reason   string            `json:"reason"`
	Domain   string            `json:"domain"`
	Metadata map[string]string `json:"metadata"`
}

func errorInfoOf(call *upstream.Error) errorInfo {
	metadata := map[string]string{"method": call.MethodID, "httpMethod": call.HTTPMethod, "url": call.URL, "hint": call.Hint}
	for key, value := range metadata {
		if value == "" {
			delete(metadata, key)
		}
	}
	return errorInfo{"type.googleapis.com/google.rpc.ErrorInfo", cmp.Or(call.Reason, call.Code), "upstream", metadata}
}
