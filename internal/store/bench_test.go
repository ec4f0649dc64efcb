package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func benchOnBoth(b *testing.B, sizes []int, bench func(b *testing.B, s *Store, size int)) {
	for _, size := range sizes {
		b.Run(fmt.Sprint("sqlite/", size), func(b *testing.B) { bench(b, open(b, filepath.Join(b.TempDir(), "state.db")), size) })
		b.Run(fmt.Sprint("postgres/", size), func(b *testing.B) { bench(b, open(b, testenv.Postgres(b)), size) })
	}
}

func BenchmarkJournalRecordsAtOnce(b *testing.B) {
	benchOnBoth(b, []int{1000, 10000}, func(b *testing.B, s *Store, size int) {
		op := queue(b, s, "p", "d")
		for b.Loop() {
			check(b, errors.Join(atOnce(size, func(int) error {
				id := uuid.Must(uuid.NewV7()).String()
				return s.Journal(b.Context(), op, func(tx *Tx) error {
					return tx.PutRecord(Record{ID: id, DeploymentID: op.DeploymentID, Name: id, Owns: id, Data: make([]byte, 500)})
				})
			})...))
		}
	})
}

func BenchmarkListsAndGets(b *testing.B) {
	benchOnBoth(b, []int{10, 10000}, func(b *testing.B, s *Store, size int) {
		commit(b, s, func(tx *Tx) (err error) {
			for i := range size {
				d := &Deployment{Project: "p", Name: fmt.Sprint(i)}
				err = errors.Join(err, tx.InsertDeployment(d))
				err = errors.Join(err, tx.InsertOperation(&Operation{DeploymentID: d.ID, Project: "p", Name: d.Name, Deployment: d.Name, Status: Done}),
					tx.PutRecord(Record{ID: d.Name, DeploymentID: d.ID, Owns: d.Name}), tx.PutClaim(Claim{Key: d.Name, RecordID: d.Name}))
			}
			return err
		})
		ctx, page := b.Context(), Page{Size: 10}
		for b.Loop() {
			_, _, deployments := s.Deployments(ctx, "p", page)
			_, _, ofProject := s.Operations(ctx, "p", "", page)
			_, _, ofDeployment := s.Operations(ctx, "p", "3", page)
			check(b, errors.Join(deployments, ofProject, ofDeployment))
			d := must(s.Deployment(ctx, "p", "3"))
			must(s.Operation(ctx, "p", "3"))
			must(s.Records(ctx, d.ID))
			must(s.DeploymentClaims(ctx, d.ID))
			must(s.Projects(ctx))
		}
	})
}

func BenchmarkQueueToFinish(b *testing.B) {
	benchOnBoth(b, []int{1}, func(b *testing.B, s *Store, _ int) {
		finished := make(chan error)
		d := must(s.Dispatch(func(ctx context.Context, op *Operation, _ <-chan struct{}) error {
			finished <- s.Journal(ctx, op, func(tx *Tx) error { return tx.FinishOperation(op.ID, nil) })
			return nil
		}, DispatchOptions{}))
		for b.Loop() {
			queue(b, s, "p", uuid.NewString())
			check(b, <-finished)
		}
		check(b, d.Shutdown(b.Context()))
	})
}
