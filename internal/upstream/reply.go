package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxRetryAfter caps the pause that a server may ask for.
const maxRetryAfter = time.Minute

// report holds every way in which APIs word an error: Google's envelope, old and new, an operation's
// error, and the flat objects of other services. A field of another type is left empty.
type report struct {
	Code    any    `json:"code"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Errors  []struct {
		Code    string `json:"code"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	} `json:"errors"`
	Details []struct {
		Type       string            `json:"@type"`
		Reason     string            `json:"reason"`
		Metadata   map[string]string `json:"metadata"`
		RetryDelay string            `json:"retryDelay"`
		Violations []struct {
			QuotaID     string `json:"quotaId"`
			Description string `json:"description"`
		} `json:"violations"`
	} `json:"details"`
}

func readReport(body []byte) report {
	var envelope struct {
		report
		Error       json.RawMessage `json:"error"`
		Description string          `json:"error_description"`
		Detail      string          `json:"detail"`
	}
	_ = json.Unmarshal(body, &envelope) // whatever fits is used
	var word string
	if json.Unmarshal(envelope.Error, &word) != nil {
		_ = json.Unmarshal(envelope.Error, &envelope.report)
	}
	envelope.Message = cmp.Or(envelope.Message, envelope.Description, envelope.Detail, word)
	return envelope.report
}

// reasons lists the API's reasons, the most exact first.
func (r *report) reasons() []string {
	var reasons []string
	add := func(reason string) {
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	for _, detail := range r.Details {
		add(detail.Reason)
	}
	for _, item := range r.Errors {
		add(cmp.Or(item.Reason, item.Code))
	}
	add(r.Reason)
	return reasons
}

func (r *report) message() string {
	if r.Message != "" {
		return r.Message
	}
	var messages []string
	for _, item := range r.Errors {
		messages = append(messages, cmp.Or(item.Message, item.Code))
	}
	return strings.Join(messages, "; ")
}

func (r *report) retryDelay() time.Duration {
	for _, detail := range r.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			return delay
		}
	}
	return 0
}

func (r *report) toError(status int, httpMethod string, body []byte) *Error {
	failure := &Error{Status: status, Message: r.message(), Body: body}
	for _, code := range canonicalCodes {
		if code.name == r.Status {
			failure.Code = code.name
		}
	}
	failure.Reason = cmp.Or(r.reasons()...)
	failure.Kind = classify(r, failure, httpMethod)
	failure.Aborted = failure.Kind == Conflict && failure.Code == "ABORTED"
	return failure
}

func errorFromReply(call *call, response *Response) *Error {
	var failure *Error
	if json.Valid(response.Body) {
		report := readReport(response.Body)
		failure = report.toError(response.Status, call.Method, response.Body)
		failure.Message = cmp.Or(failure.Message, summarize(string(response.Body)))
		failure.retryAfter = report.retryDelay()
	} else {
		failure = errorFromText(call, response)
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	}
	failure.retryAfter = min(failure.retryAfter, maxRetryAfter)
	failure.transient = failure.Kind == RateLimited || isOutage(response.Status)
	failure.OutcomeUnknown = call.write && isOutage(response.Status)
	return failure
}

// errorFromText handles a reply that is not JSON. Google's APIs always send JSON, so there such a 404 is
// about the address, and must not be taken to mean that a resource is gone.
func errorFromText(call *call, response *Response) *Error {
	plain := report{Message: cmp.Or(summarize(string(response.Body)), http.StatusText(response.Status))}
	failure := plain.toError(response.Status, call.Method, nil)
	misdirected := failure.Kind == NotFound && (call.google || isHTML(response))
	if !misdirected && !isHTML(response) {
		return failure
	}
	page := unexpectedPage(response)
	if misdirected {
		page.Kind = Other
		page.Unrouted = true
	} else {
		page.Kind, page.Status = failure.Kind, response.Status
	}
	return page
}

func unexpectedPage(response *Response) *Error {
	what, text := "text", string(response.Body)
	if isHTML(response) {
		_, text, _ = strings.Cut(text, "<title>")
		text, _, _ = strings.Cut(text, "<")
		what = "an HTML page"
	}
	return &Error{
		Kind: Unavailable, Status: http.StatusBadGateway,
		Message: fmt.Sprintf("the server answered %d with %s (%q) instead of JSON", response.Status, what, summarize(text)),
		Hint:    "Check the API's address and location, and any proxy or --upstream in between.",
	}
}

// ErrorFromOperation classes the error of a finished operation, in any of Google's dialects, as Do classes
// a reply's. It returns nil if the operation reports none. The caller fills in MethodID and URL.
func ErrorFromOperation(operation map[string]any) *Error {
	if problem, _ := operation["error"].(map[string]any); len(problem) == 0 {
		return nil
	}
	body, err := json.Marshal(map[string]any{"error": operation["error"]})
	if err != nil {
		return &Error{Status: http.StatusInternalServerError, Message: err.Error()}
	}
	report := readReport(body)
	status, _ := strconv.Atoi(fmt.Sprint(operation["httpErrorStatusCode"]))
	switch code, _ := report.Code.(float64); {
	case code >= 1 && code < float64(len(canonicalCodes)):
		report.Status, status = canonicalCodes[int(code)].name, canonicalCodes[int(code)].status
	case code >= http.StatusBadRequest && code < 600:
		status = int(code)
	case report.message() == "":
		return nil
	}
	failure := report.toError(status, "", body)
	failure.Status = cmp.Or(status, http.StatusInternalServerError)
	failure.Message = cmp.Or(failure.Message, "the operation failed and gave no reason")
	if failure.Kind == Unavailable {
		failure.Kind = Other // the operation has ended: this is its result, not an outage
	}
	switch failure.withDefaults().Kind {
	case NotFound:
		failure.Hint = "" // the call found its resource: what is missing is something that it uses, such as an image
	case Conflict, Busy, RateLimited:
		failure.Hint = "" // these advise a repeat, and the operation may have done part of its work
	}
	return failure
}
