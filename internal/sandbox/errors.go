package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// code is a canonical error code, numbered as in google.rpc.Code.
type code int

const (
	codeInvalid         code = 3
	codeDeadline        code = 4
	codeNotFound        code = 5
	codeExists          code = 6
	codeDenied          code = 7
	codeExhausted       code = 8
	codePrecondition    code = 9
	codeAborted         code = 10
	codeInternal        code = 13
	codeUnavailable     code = 14
	codeUnauthenticated code = 16
)

// spellings holds each code's HTTP status, its name, and its usual reason in the older envelope.
var spellings = [...]struct {
	status       int
	name, reason string
}{
	codeInvalid:         {400, "INVALID_ARGUMENT", "invalid"},
	codeDeadline:        {504, "DEADLINE_EXCEEDED", "backendError"},
	codeNotFound:        {404, "NOT_FOUND", "notFound"},
	codeExists:          {409, "ALREADY_EXISTS", "alreadyExists"},
	codeDenied:          {403, "PERMISSION_DENIED", "forbidden"},
	codeExhausted:       {429, "RESOURCE_EXHAUSTED", "rateLimitExceeded"},
	codePrecondition:    {400, "FAILED_PRECONDITION", "failedPrecondition"},
	codeAborted:         {409, "ABORTED", "aborted"},
	codeInternal:        {500, "INTERNAL", "internalError"},
	codeUnavailable:     {503, "UNAVAILABLE", "backendError"},
	codeUnauthenticated: {401, "UNAUTHENTICATED", "required"},
}

func codeForStatus(status int) code {
	switch status {
	case http.StatusConflict:
		return codeAborted
	case http.StatusPreconditionFailed:
		return codePrecondition
	}
	for c, spelling := range spellings {
		if spelling.status == status {
			return code(c)
		}
	}
	return codeUnavailable
}

// apiError is a refusal in Google's terms.
type apiError struct {
	code    code
	status  int
	reason  string
	message string
	details []any
}

func (e *apiError) Error() string { return e.message }

func failure(c code, format string, args ...any) *apiError {
	return &apiError{code: c, status: spellings[c].status, reason: spellings[c].reason, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *apiError { return failure(codeInvalid, format, args...) }

// conditionNotMet is how the older APIs refuse a stale fingerprint or etag.
func conditionNotMet(message string) *apiError {
	return failure(codePrecondition, "%s", message).withStatus(http.StatusPreconditionFailed).withReason("conditionNotMet")
}

func (e *apiError) withReason(reason string) *apiError {
	e.reason = reason
	return e
}

func (e *apiError) withStatus(status int) *apiError {
	e.status = status
	return e
}

func errorInfo(reason string, metadata object) []any {
	return []any{object{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "googleapis.com", "metadata": metadata}}
}

// envelope says which of Google's two error formats an API uses.
type envelope int

const (
	withStatus envelope = iota
	withReasons
	withBoth
)

func (c *call) refusal(err error) answer {
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		e = failure(codeInternal, "%v", err)
	}
	format := withStatus
	if c.api != nil {
		format = c.api.envelope
	}
	body := object{"code": e.status, "message": e.message}
	if format != withReasons {
		body["status"] = spellings[e.code].name
	}
	if format != withStatus {
		body["errors"] = []any{object{"domain": "global", "reason": e.reason, "message": e.message}}
	}
	if e.details != nil {
		body["details"] = e.details
	}
	data, _ := json.Marshal(object{"error": body}) // strings and numbers always encode
	return answer{e.status, data}
}

// notYet asks for the call to be handled again later, with the store unlocked meanwhile.
type notYet struct{ until time.Time }

func (*notYet) Error() string { return "the wait was interrupted" }
