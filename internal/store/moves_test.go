package store

import (
	"errors"
	"testing"
)

func TestUsesGoStaleAndGoWithTheirConsumer(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		use := Use{ConsumerID: queue(t, s, "p", "app").DeploymentID, ConsumerProject: "p", Consumer: "app", Project: "q", Deployment: "net", Output: "vpc", Digest: "old"}
		again := use
		again.Digest = "new"
		commit(t, s, func(tx *Tx) error {
			return errors.Join(tx.AddUse(use), tx.AddUse(again), tx.MarkUses("q", "net", "vpc", "new"))
		})
		use.Stale = true
		same(t, must(s.UsesBy(t.Context(), use.ConsumerID)), []Use{use})
		same(t, must(s.UsesOf(t.Context(), "q", "net")), []Use{use})
		commit(t, s, func(tx *Tx) error { return tx.DeleteDeployment(use.ConsumerID) })
		same(t, must(s.UsesOf(t.Context(), "q", "net")), nil)
	})
}

func TestAMovedRecordIsFoundUntilItGoes(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		from, to := queue(t, s, "p", "from").DeploymentID, queue(t, s, "p", "to").DeploymentID
		record := Record{ID: "1", DeploymentID: to, Name: "news", Owns: "pubsub/p//topics/news"}
		commit(t, s, func(tx *Tx) error { return errors.Join(tx.PutRecord(record), tx.PutDeparture(from, record.ID, "was")) })
		placed := PlacedRecord{Record: record, Project: "p", Deployment: "to"}
		same(t, must(s.OwnersEndingIn(t.Context(), "news")), []PlacedRecord{placed})
		same(t, must(s.OwnersEndingIn(t.Context(), "longer/than/"+record.Owns)), nil)
		same(t, must(s.Departures(t.Context(), "p", "from")), []Departure{{PlacedRecord: placed, Was: "was"}})
		commit(t, s, func(tx *Tx) error { return tx.DeleteRecord(record.ID) })
		same(t, must(s.Departures(t.Context(), "p", "from")), nil)
	})
}
