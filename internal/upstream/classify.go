package upstream

import (
	"net/http"
	"slices"
	"strings"
)

// classify goes by the API's reason, then its canonical code, then the status: one status has many meanings.
func classify(r *report, failure *Error, httpMethod string) Kind {
	kind := kindOfStatus(failure.Status)
	switch failure.Code {
	case "ALREADY_EXISTS":
		kind = AlreadyExists
	case "RESOURCE_EXHAUSTED":
		kind = RateLimited
	}
	for _, reason := range r.reasons() {
		if byReason := kindOfReason(reason); byReason != Other && !isOutage(failure.Status) {
			kind = byReason
			break
		}
	}
	message := strings.ToLower(failure.Message)
	switch {
	case kind == RateLimited || kind == Quota:
		return kindOfLimit(r, kind)
	case kind == Denied && containsAny(message, "quota exceeded"):
		return kindOfLimit(r, Quota)
	case kind == Denied && containsAny(message, "api has not been used in project"):
		return APIDisabled
	case (kind == Conflict || kind == Invalid) && reportsOtherOperation(message):
		return Busy
	case kind == Conflict && (failure.Code != "ABORTED" || containsAny(message, "already exists")):
		return kindOfClash(failure.Status, httpMethod, message)
	case failure.Code == "FAILED_PRECONDITION" && containsAny(message, "etag"):
		return Conflict
	}
	return kind
}

func kindOfStatus(status int) Kind {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return Invalid
	case http.StatusUnauthorized:
		return Unauthenticated
	case http.StatusForbidden:
		return Denied
	case http.StatusNotFound:
		return NotFound
	case http.StatusConflict, http.StatusPreconditionFailed:
		return Conflict
	case http.StatusTooManyRequests:
		return RateLimited
	}
	if isOutage(status) {
		return Unavailable
	}
	return Other
}

func isOutage(status int) bool {
	return status == http.StatusRequestTimeout || status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// kindOfReason takes both of Google's spellings, as in rateLimitExceeded and RATE_LIMIT_EXCEEDED.
func kindOfReason(reason string) Kind {
	switch strings.ToLower(strings.ReplaceAll(reason, "_", "")) {
	case "servicedisabled", "accessnotconfigured":
		return APIDisabled
	case "ratelimitexceeded", "userratelimitexceeded", "resourceoperationrateexceeded":
		return RateLimited
	case "quotaexceeded", "dailylimitexceeded", "resourcequotaexceeded", "limitexceeded":
		return Quota
	case "operationinprogress", "resourcenotready":
		return Busy
	case "alreadyexists", "duplicate", "resourcealreadyexists", "instancealreadyexists":
		return AlreadyExists
	}
	return Other
}

// kindOfLimit tells a limit that refills within minutes from one that does not. Both come as 403 and as 429.
func kindOfLimit(r *report, presumed Kind) Kind {
	text, allocation := r.message(), false
	for _, detail := range r.Details {
		if detail.Metadata["quota_limit_value"] == "0" {
			return Quota
		}
		text += " " + detail.Metadata["quota_limit"]
		for _, violation := range detail.Violations {
			text += " " + violation.QuotaID + " " + violation.Description
		}
		allocation = allocation || strings.HasSuffix(detail.Type, ".QuotaFailure")
	}
	text = strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToLower(text))
	switch {
	case containsAny(text, "perminute", "persecond", "per100seconds", "concurrent"):
		return RateLimited
	case containsAny(text, "perday", "andlimit'", "maximumnumber", "insufficientquota"), allocation && r.retryDelay() == 0:
		return Quota
	}
	return presumed
}

func reportsOtherOperation(message string) bool {
	return containsAny(message, "in progress") && containsAny(message, "operation", "another") ||
		containsAny(message, "locked by another operation", "incompatible operation", "unable to queue the operation")
}

// kindOfClash reads a 409 or 412 that has no telling reason or code.
func kindOfClash(status int, httpMethod, message string) Kind {
	switch {
	case containsAny(message, "violates constraint", "not empty"):
		return Invalid
	case status == http.StatusPreconditionFailed:
		return Conflict
	case containsAny(message, "already exists", "already own"):
		return AlreadyExists
	case httpMethod == http.MethodPost && !containsAny(message, "etag", "concurrent", "modified"):
		return AlreadyExists
	}
	return Conflict
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
