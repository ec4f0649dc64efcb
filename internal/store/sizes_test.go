package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
)

func TestSizesAreThoseOfWhatAReadReturns(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s, ctx := open(t, state), t.Context()
		op, other := queue(t, s, "p", "d"), queue(t, s, "p", "other")
		id, four, two := op.DeploymentID, json.RawMessage(`"é"`), json.RawMessage(`{}`)
		commit(t, s, func(tx *Tx) error {
			return errors.Join(
				tx.InsertManifest(&Manifest{DeploymentID: id, Name: "old", Source: four, Expansion: two}),
				tx.InsertManifest(&Manifest{DeploymentID: id, Name: "new", Source: four}),
				tx.InsertPlan(&Plan{Project: "p", Deployment: "d", Name: "old", Data: four, Source: two}),
				tx.InsertPlan(&Plan{Project: "p", Deployment: "d", Name: "new", Data: two}),
				tx.PutStep(op.ID, Step{Resource: "a", Data: four}),
				tx.PutRecord(Record{ID: "1", DeploymentID: id, Name: "a", Data: four}))
		})
		same(t, must(s.RecordsVolume(ctx, id)), Volume{1, 4})
		same(t, must(s.RecordsVolume(ctx, other.DeploymentID)), Volume{})
		same(t, must(s.RecordIndex(ctx, id)), []RecordEntry{{"1", "a", 4}})
		same(t, must(s.StepsVolume(ctx, op.ID)), Volume{1, 4})
		same(t, must(s.ManifestSizes(ctx, id, "new")), Sizes{Source: 4})
		same(t, must(s.ManifestSizes(ctx, id, "missing")), Sizes{})
		same(t, must(s.HistorySizes(ctx, id)), Sizes{Source: 8, Expansion: 2})
		same(t, must(s.PlanSizes(ctx, "p", "d", "old")), Sizes{Source: 2, Data: 4})
		same(t, must(s.PlansSizes(ctx, "p", "d", Page{})), []int{2, 4})

		ids := []string{"gone", "theirs"}
		commit(t, s, func(tx *Tx) error { return tx.PutRecord(Record{ID: "theirs", DeploymentID: other.DeploymentID}) })
		for i := range idsAtOnce + 1 {
			ids = append(ids, fmt.Sprint("id-", i))
			commit(t, s, func(tx *Tx) error { return tx.PutRecord(Record{ID: fmt.Sprint("id-", i), DeploymentID: id}) })
		}
		same(t, len(must(s.RecordsByID(ctx, id, ids))), idsAtOnce+1)
	})
}

func TestNotesOfAnUnfinishedOperationGiveWayToItsOutcome(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		op := queue(t, s, "p", "d")
		note := func(tx *Tx) error {
			return tx.AmendUnfinished(op.ID, func(notes json.RawMessage) (json.RawMessage, error) { return append(notes, '1'), nil })
		}
		commit(t, s, note)
		commit(t, s, note)
		same(t, string(must(s.Operation(t.Context(), "p", op.Name)).Outcome), "11")
		commit(t, s, func(tx *Tx) error { return tx.FinishOperation(op.ID, json.RawMessage("2")) })
		commit(t, s, note)
		same(t, string(must(s.Operation(t.Context(), "p", op.Name)).Outcome), "2")
	})
}
