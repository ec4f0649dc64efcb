package readiness_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestAFileTellsTheState(t *testing.T) {
	reader := providertest.WithFile(t, "run-v2", "services",
		`{collection: "*", readiness: {fields: [phase, why], state: .resource.self.phase, reason: .resource.self.why}}`).Readiness()
	for answer, want := range map[string]readiness.Summary{
		`{"phase": "READY", "why": "stale", "etag": "1"}`: {State: readiness.Ready, ETag: "1"},
		`{"phase": "FAILED", "why": "no image"}`:          {State: readiness.Failed, Reason: "no image"},
	} {
		if got, err := reader.SummarizeJSON(t.Context(), address.Identity{}, []byte(answer)); err != nil || got != want {
			t.Errorf("%s: %+v, %v", answer, got, err)
		}
	}
	_, err := reader.SummarizeJSON(t.Context(), address.Identity{}, []byte(`{"phase": "UP"}`))
	testenv.WantError(t, err, `it gave "UP", not READY`)
	_, err = reader.SummarizeJSON(t.Context(), address.Identity{}, []byte(`<html>`))
	testenv.WantError(t, err, "not a JSON object")
}
