package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// atOnce runs n calls concurrently and returns their errors.
func atOnce(n int, call func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	for i := range n {
		group.Go(func() error {
			errs[i] = call(i)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

func TestOneJournalErrorFailsNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		op, refused := queue(t, s, "p", "d"), errors.New("refused")
		errs := atOnce(300, func(i int) error {
			return s.Journal(t.Context(), op, func(tx *Tx) error {
				err := tx.PutRecord(Record{ID: fmt.Sprint(i), DeploymentID: op.DeploymentID})
				switch i % 30 {
				case 1:
					return refused
				case 2:
					panic("bug")
				case 3:
					return tx.PutRecord(Record{ID: "orphan", DeploymentID: -1})
				}
				return err
			})
		})
		for i, err := range errs {
			same(t, err != nil, i%30 >= 1 && i%30 <= 3)
		}
		wantError(t, errs[1], refused)
		same(t, len(must(s.Records(t.Context(), op.DeploymentID))), 270)
	})
}

func TestAnIdentityHasOneOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		stores := []*Store{open(t, state), open(t, state)}
		var ops []*Operation
		var key string // longer than an index entry may be
		for i := range 8 {
			ops, key = append(ops, queue(t, stores[0], "p", fmt.Sprint(i))), key+strings.Repeat(rand.Text()+rand.Text(), 50)
		}
		errs := atOnce(len(ops), func(i int) error {
			return stores[i%2].Journal(t.Context(), ops[i], func(tx *Tx) error {
				return tx.PutRecord(Record{ID: fmt.Sprint(i), DeploymentID: ops[i].DeploymentID, Name: "r", Owns: key})
			})
		})
		owner := must(stores[0].Owner(t.Context(), key))
		for i, err := range errs {
			if owned, _ := errors.AsType[*OwnedError](err); fmt.Sprint(i) == owner.Deployment {
				check(t, err)
			} else {
				same(t, owned, owner)
			}
		}
	})
}

func TestOneOperationAtATime(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		first := queue(t, s, "p", "d")
		insert := func(name string) error {
			return s.Write(t.Context(), func(tx *Tx) error {
				return tx.InsertOperation(&Operation{DeploymentID: first.DeploymentID, Project: "p", Name: name})
			})
		}
		wantError(t, insert("second"), ErrBusy)
		wantError(t, s.Write(t.Context(), func(tx *Tx) error { return tx.InsertDeployment(&Deployment{Project: "p", Name: "d"}) }), ErrExists)
		finish := func(tx *Tx) error { return tx.FinishOperation(first.ID, nil) }
		check(t, s.Journal(t.Context(), first, finish))
		wantError(t, s.Journal(t.Context(), first, finish), ErrFenced)
		wantError(t, insert(first.Name), ErrExists)
		accepted := 0
		for _, err := range atOnce(8, func(i int) error { return insert(fmt.Sprint(i)) }) {
			if err == nil {
				accepted++
			} else {
				wantError(t, err, ErrBusy)
			}
		}
		same(t, accepted, 1)
	})
}

func TestOnlyOneClaimOnAKeyIsTheFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		stores := []*Store{open(t, state), open(t, state)}
		ops := []*Operation{queue(t, stores[0], "p", "a"), queue(t, stores[0], "p", "b")}
		check(t, errors.Join(atOnce(100, func(i int) error {
			return stores[i%2].Journal(t.Context(), ops[i%2], func(tx *Tx) error {
				key := fmt.Sprint(i % 5)
				others, err := tx.LockClaims(key)
				if err != nil {
					return err
				}
				return tx.PutClaim(Claim{Key: key, RecordID: fmt.Sprint(i), Preexisting: len(others) == 0})
			})
		})...))
		for key := range 5 {
			counts := map[bool]int{}
			for _, claim := range must(stores[0].Claims(t.Context(), fmt.Sprint(key))) {
				counts[claim.Preexisting]++
			}
			same(t, counts, map[bool]int{true: 1, false: 19})
		}
	})
}

func TestDeletionTakesWhatBelongs(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s, ctx := open(t, state), t.Context()
		op := queue(t, s, "p", "d")
		for _, id := range []string{"a", "b"} {
			commit(t, s, func(tx *Tx) error {
				return errors.Join(tx.PutRecord(Record{ID: id, DeploymentID: op.DeploymentID, Owns: id}), tx.PutClaim(Claim{Key: "k", RecordID: id}),
					tx.PutProvider(&Provider{Project: "p", Name: id, RecordID: id}), tx.PutProvider(&Provider{Project: "p", Name: "free"}))
			})
		}
		left := func() []int {
			providers, _, err := s.Providers(ctx, "p", Page{})
			check(t, err)
			return []int{len(must(s.Records(ctx, op.DeploymentID))), len(must(s.Claims(ctx, "k"))), len(providers)}
		}
		commit(t, s, func(tx *Tx) error { return errors.Join(tx.DeleteRecord("a"), tx.DeleteRecord("")) })
		same(t, left(), []int{1, 1, 2})
		commit(t, s, func(tx *Tx) error { return tx.DeleteDeployment(op.DeploymentID) })
		same(t, left(), []int{0, 0, 1})
		same(t, must(s.Operation(ctx, "p", op.Name)), op)
		_, err := s.Deployment(ctx, "p", "d")
		wantError(t, err, ErrNotFound)
	})
}

func TestPruneKeepsWhatIsInUse(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s, ctx := open(t, state), t.Context()
		busy := queue(t, s, "q", "busy")
		d := &Deployment{Project: "p", Name: "d", Manifest: "b", PendingManifest: "c"}
		commit(t, s, func(tx *Tx) error { return tx.InsertDeployment(d) })
		for _, name := range []string{"a", "b", "c"} {
			commit(t, s, func(tx *Tx) error {
				op := &Operation{DeploymentID: d.ID, Project: "p", Deployment: "d", Name: name, Status: Done}
				return errors.Join(tx.InsertOperation(op), tx.PutStep(op.ID, Step{}),
					tx.InsertManifest(&Manifest{DeploymentID: d.ID, Name: name}), tx.InsertManifest(&Manifest{DeploymentID: busy.DeploymentID, Name: name}))
			})
		}
		for _, step := range []struct {
			age  time.Duration
			left string
		}{{time.Hour, "cba cba cba op-busy"}, {0, "cb cba c op-busy"}} {
			check(t, s.Prune(ctx, step.age))
			var left [4]string
			for i, owner := range []*Operation{{DeploymentID: d.ID, Project: "p"}, busy} {
				manifests, _, err := s.Manifests(ctx, owner.DeploymentID, Page{})
				check(t, err)
				for _, m := range manifests {
					left[i] += m.Name
				}
				ops, _, err := s.Operations(ctx, owner.Project, "", Page{})
				check(t, err)
				for _, op := range ops {
					left[i+2] += op.Name
				}
			}
			same(t, strings.Join(left[:], " "), step.left)
		}
	})
}

func TestACancelledWriteLeavesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := open(t, state)
		op := queue(t, s, "p", "d")
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(ErrHandover)
		wantError(t, s.Journal(ctx, op, func(tx *Tx) error { return tx.PutStep(op.ID, Step{"r", json.RawMessage(`1`)}) }), ErrHandover)
		same(t, len(must(s.Steps(t.Context(), op.ID))), 0)
	})
}
