package client

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// Refusal is an answer in Google's error envelope.
type Refusal struct {
	Code    int    `json:"code"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Details []struct {
		Faults model.Faults `json:"faults"`
		Drift  *model.Plan  `json:"drift"`
	} `json:"details"`
}

func (e *Refusal) Error() string { return e.Message }

func (e *Refusal) Unwrap() error {
	if len(e.Details) > 0 && len(e.Details[0].Faults) > 0 {
		return e.Details[0].Faults
	}
	return nil
}

// HasStatus reports whether the gateway refused with that HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == status
}

// IsNotFound is HasStatus for 404.
func IsNotFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

// outage is a call that the gateway did not answer.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// hinted is an error with what to do about it.
type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// WithHint adds to an error what to do about it.
func WithHint(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// FaultsOf gives every kind of error one shape.
func FaultsOf(err error) (faults model.Faults) {
	if errors.As(err, &faults) {
		return faults
	}
	if problems, ok := errors.AsType[document.Problems](err); ok {
		return model.ProblemFaults(model.CodeExpansion, problems)
	}
	fault := model.Fault{Code: model.Uncoded, Message: err.Error()}
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status != "" {
		fault.Code = refusal.Status
	}
	if h, ok := errors.AsType[hinted](err); ok {
		fault.Hint = h.hint
	}
	return model.Faults{fault}
}
