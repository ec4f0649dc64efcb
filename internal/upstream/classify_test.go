package upstream

import (
	"io"
	"net/http"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

func TestErrorsAreClassedByReason(t *testing.T) {
	for _, c := range []struct {
		status int
		error  string
		want   Kind
	}{
		{404, `{"errors": [{"reason": "notFound"}]}`, NotFound},
		{403, `{"status": "PERMISSION_DENIED", "message": "denied on resource (or it may not exist)"}`, Denied},
		{403, `{"status": "PERMISSION_DENIED", "details": [{"reason": "SERVICE_DISABLED"}]}`, APIDisabled},
		{403, `{"errors": [{"reason": "rateLimitExceeded"}]}`, RateLimited},
		{403, `{"message": "Quota exceeded for quota metric 'Reads' and limit 'Reads per minute' of service"}`, RateLimited},
		{403, `{"errors": [{"reason": "quotaExceeded"}], "message": "Quota 'CPUS' exceeded. Limit: 24.0"}`, Quota},
		{429, `{"status": "RESOURCE_EXHAUSTED", "message": "Resource has been exhausted (e.g. check quota)."}`, RateLimited},
		{429, `{"errors": [{"reason": "rateLimitExceeded"}], "message": "Quota exceeded for quota metric 'Calls' and limit 'Calls per day'"}`, Quota},
		{429, `{"message": "limit 'Calls per minute'", "details": [{"metadata": {"quota_limit_value": "0"}}]}`, Quota},
		{429, `{"message": "Maximum number of service accounts on project reached."}`, Quota},
		{429, `{"details": [{"@type": "x/google.rpc.QuotaFailure", "violations": [{"quotaId": "WritesPerMinute"}]}]}`, RateLimited},
		{409, `{"status": "ALREADY_EXISTS"}`, AlreadyExists},
		{409, `{"status": "ABORTED", "message": "version 'A' was specified but current version is 'B'"}`, Conflict},
		{409, `{"status": "ABORTED", "message": "An index of that name already exists"}`, AlreadyExists},
		{409, `{"errors": [{"reason": "operationInProgress"}]}`, Busy},
		{409, `{"errors": [{"reason": "conflict"}], "message": "succeeded and you already own it."}`, AlreadyExists},
		{409, `{"errors": [{"reason": "conflict"}], "message": "The bucket you tried to delete is not empty."}`, Invalid},
		{412, `{"errors": [{"reason": "conditionNotMet"}], "message": "Invalid fingerprint."}`, Conflict},
		{412, `{"errors": [{"reason": "conditionNotMet"}], "message": "Request violates constraint 'c'"}`, Invalid},
		{400, `{"errors": [{"reason": "resourceNotReady"}]}`, Busy},
		{400, `{"message": "There is a peering operation in progress"}`, Busy},
		{400, `{"status": "FAILED_PRECONDITION", "message": "The etag does not match"}`, Conflict},
		{400, `{"errors": [{"reason": "resourceInUseByAnotherResource"}]}`, Invalid},
		{400, `"invalid_token"`, Invalid},
		{500, `{"errors": [{"reason": "backendError"}], "details": 7}`, Unavailable},
	} {
		reply := &Response{Status: c.status, Body: []byte(`{"error": ` + c.error + `}`)}
		if got := errorFromReply(&call{Request: Request{Method: http.MethodPut}}, reply); got.Kind != c.want || got.Message == "" {
			t.Errorf("%d %s: got %v %q, want %v", c.status, c.error, got.Kind, got.Message, c.want)
		}
	}
}

func TestAFlatErrorIsReadToo(t *testing.T) {
	body := `{"kind": "Status", "status": "Failure", "message": "taken", "reason": "AlreadyExists", "details": {"name": "a"}, "code": 409}`
	got := errorFromReply(&call{}, &Response{Status: http.StatusConflict, Body: []byte(body)}).withDefaults()
	if got.Kind != AlreadyExists || got.Code != "ALREADY_EXISTS" || got.Message != "taken" {
		t.Errorf("got %+v", got)
	}
}

func TestAHardQuotaFailsAtOnce(t *testing.T) {
	calls := 0
	client := newClient(t, Options{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls++
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"error": {"message": "Quota exceeded for quota metric 'Services' and limit 'Services per region'"}}`)
	})})
	if failureOf(t, write(t.Context(), client, "p"), Quota, "ask Google for more").OutcomeUnknown || calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestErrorFromOperation(t *testing.T) {
	type outcome struct {
		kind    Kind
		status  int
		message string
	}
	for text, want := range map[string]outcome{
		`{"done": true}`: {}, `{"error": {}}`: {}, `{"error": {"code": 0}}`: {}, `{"error": {"errors": []}}`: {},
		`{"error": {"code": 6, "message": "m"}}`:                                                              {AlreadyExists, 409, "m"},
		`{"error": {"code": 10, "message": "m"}}`:                                                             {Conflict, 409, "m"},
		`{"error": {"code": 13}}`:                                                                             {Other, 500, "the operation failed and gave no reason"},
		`{"error": {"errors": [{"code": "X", "message": "a"}, {"code": "Y"}]}}`:                               {Other, 500, "a; Y"},
		`{"httpErrorStatusCode": 403, "error": {"errors": [{"code": "QUOTA_EXCEEDED", "message": "m"}]}}`:     {Quota, 403, "m"},
		`{"httpErrorStatusCode": 400, "error": {"errors": [{"code": "RESOURCE_NOT_READY", "message": "m"}]}}`: {Busy, 400, "m"},
	} {
		var operation map[string]any
		if err := document.DecodeJSON([]byte(text), &operation); err != nil {
			t.Fatal(err)
		}
		var got outcome
		if failure := ErrorFromOperation(operation); failure != nil {
			got = outcome{failure.Kind, failure.Status, failure.Message}
		}
		if got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}
