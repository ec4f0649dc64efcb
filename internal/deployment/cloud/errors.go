package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// IsGone reports whether an error says that the resource does not exist.
func IsGone(err error) bool { return upstream.KindOf(err) == upstream.NotFound }

// IsUnreadable reports whether a read was refused in a way that Google also uses for what is not
// there: a missing instance, a project not made yet, an API not enabled yet.
func IsUnreadable(err error) bool {
	kind := upstream.KindOf(err)
	return kind == upstream.Denied || kind == upstream.APIDisabled
}

// IsShutDown reports whether an error is that of an API which has ended as was announced. Before the date, only a
// host that no longer has the API counts. From then on any failed call does, unless it says nothing of the API.
func IsShutDown(announced *definition.Shutdown, err error) bool {
	if announced == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	call, failed := errors.AsType[*upstream.Error](err)
	if !failed { // a refused read has been worded for the user by now
		fault, _ := errors.AsType[model.Fault](err)
		return announced.Due() && fault.Call != nil && fault.Call.Status == http.StatusForbidden
	}
	signs := []upstream.Kind{upstream.Other, upstream.NotFound, upstream.Denied, upstream.APIDisabled, upstream.Invalid, upstream.Unavailable}
	return call.Unrouted || announced.Due() && slices.Contains(signs, call.Kind)
}

// IsOutOfReach reports whether a call was kept back since its caller may not make it.
func IsOutOfReach(err error) bool {
	_, refused := errors.AsType[*model.RequestError](err)
	return refused
}

// FaultOf gives any error its code, and the call that it came from.
func FaultOf(err error) model.Fault {
	if fault, ok := errors.AsType[model.Fault](err); ok {
		return fault
	}
	if refusal, ok := errors.AsType[*model.RequestError](err); ok {
		return model.Fault{Code: cmp.Or(refusal.Code, model.CodeConditionNotMet), Message: err.Error()}
	}
	call, ok := errors.AsType[*upstream.Error](err)
	if !ok {
		return model.Fault{Code: model.CodeResourceError, Message: err.Error()}
	}
	return model.Fault{
		Code: model.CodeResourceError, Hint: call.Hint,
		Message: strings.TrimSpace(strings.Replace(err.Error(), call.Hint, "", 1)),
		Call:    &model.FailedCall{Status: call.Status, Code: call.Code, MethodID: call.MethodID, HTTPMethod: call.HTTPMethod, URL: call.URL},
	}
}
