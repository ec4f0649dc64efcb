package view

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func TestStatus(t *testing.T) {
	ended := func(codes ...string) *model.Operation {
		op := &model.Operation{Status: "DONE"}
		for _, code := range codes {
			op.Errors = append(op.Errors, model.Fault{Code: code})
		}
		return op
	}
	queued, done := &model.Operation{Status: "PENDING"}, ended()
	failed, stopped, both := ended(model.CodeResourceError), ended(model.CodeStopped), ended(model.CodeResourceError, model.CodeStopped)
	for name, c := range map[string]struct {
		standing
		status model.Status
		cause  *model.Operation
	}{
		"applied":                           {standing{latest: done, whole: true}, model.StatusReady, nil},
		"queued, whatever came before":      {standing{latest: queued, failure: failed, preview: true}, model.StatusRunning, queued},
		"failed":                            {standing{latest: failed}, model.StatusFailed, failed},
		"a preview that failed":             {standing{latest: failed, preview: true, whole: true}, model.StatusFailed, failed},
		"stopped":                           {standing{latest: stopped}, model.StatusStopped, stopped},
		"stopped after something failed":    {standing{latest: both}, model.StatusFailed, both},
		"a preview after a failure":         {standing{latest: done, failure: failed, preview: true}, model.StatusInPreview, nil},
		"that preview, cancelled":           {standing{latest: done, failure: failed}, model.StatusFailed, failed},
		"new labels after a stop":           {standing{latest: done, failure: stopped}, model.StatusStopped, stopped},
		"adopted, or its failure is pruned": {standing{latest: done}, model.StatusIncomplete, nil},
	} {
		if status, cause := statusOf(c.standing); status != c.status || cause != c.cause {
			t.Errorf("%s: got %s because of %+v, want %s because of %+v", name, status, cause, c.status, c.cause)
		}
	}
}
