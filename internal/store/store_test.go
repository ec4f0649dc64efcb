package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/testenv"
)

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(t *testing.T, state string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "state.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, testenv.Postgres(t)) })
}

func open(t testing.TB, state string) *Store {
	t.Helper()
	s, err := Open(t.Context(), state)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// must is for reads that a test expects to succeed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func commit(t testing.TB, s *Store, fn func(*Tx) error) {
	t.Helper()
	check(t, s.Write(t.Context(), fn))
}

// queue makes a deployment with a pending operation.
func queue(t testing.TB, s *Store, project, name string) *Operation {
	t.Helper()
	op := &Operation{Project: project, Name: "op-" + name, Deployment: name}
	commit(t, s, func(tx *Tx) error {
		d := &Deployment{Project: project, Name: name, Operation: op.Name}
		if err := tx.InsertDeployment(d); err != nil {
			return err
		}
		op.DeploymentID = d.ID
		return tx.InsertOperation(op)
	})
	return op
}

func TestEverythingReadsBackAsWritten(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s, ctx := open(t, state), t.Context()
		for _, text := range []string{"plain", "007", "nul\x00 \xff\xfe '; -- {now} $1 é"} {
			data := json.RawMessage(`{"z": "\u0000", "a": 1.10, "raw": "` + text + `"}`)
			d := &Deployment{Project: text, Name: text, Fingerprint: text, Manifest: text, Data: data}
			m := &Manifest{Name: text, Source: data}
			op := &Operation{Project: text, Name: text, Deployment: text, Type: text, User: text, Request: data}
			p := &Provider{Project: text, Name: text, Definition: data}
			record, claim := Record{ID: text, Name: text, Owns: text, Data: data}, Claim{Key: text, RecordID: text, Preexisting: true}
			plan := &Plan{Project: text, Deployment: text, Name: text, Author: text, Data: data, Review: data, Source: data, Expansion: data}
			var hash string
			commit(t, s, func(tx *Tx) (err error) {
				if err := tx.InsertDeployment(d); err != nil {
					return err
				}
				m.DeploymentID, op.DeploymentID, record.DeploymentID = d.ID, d.ID, d.ID
				hash, err = tx.PutDefinition(data)
				return errors.Join(err, tx.InsertManifest(m), tx.SetExpansion(m.ID, data), tx.InsertOperation(op), tx.PutProvider(p),
					tx.PutRecord(record), tx.PutClaim(claim), tx.PutStep(op.ID, Step{text, data}), tx.InsertPlan(plan), tx.SetProvenance(d.ID, text, data))
			})
			m.Expansion = data
			m.Provenance = data
			same(t, must(s.Deployment(ctx, text, text)), d)
			same(t, must(s.Manifest(ctx, d.ID, text)), m)
			same(t, must(s.Operation(ctx, text, text)), op)
			same(t, must(s.Provider(ctx, text, text)), p)
			same(t, must(s.Records(ctx, d.ID)), []Record{record})
			same(t, must(s.Owner(ctx, text)), &OwnedError{text, text, text})
			same(t, must(s.Claims(ctx, text)), []Claim{claim})
			same(t, must(s.DeploymentClaims(ctx, d.ID)), []Claim{claim})
			same(t, must(s.Steps(ctx, op.ID)), []Step{{text, data}})
			same(t, must(s.Plan(ctx, text, text, text)), plan)
			same(t, must(s.Definition(ctx, hash)), data)
			same(t, min(d.ID, m.ID, op.ID, p.ID) > 0, true)
		}
		same(t, len(must(s.Projects(ctx))), 3)
		same(t, must(s.HashKey(ctx)), must(open(t, state).HashKey(ctx)))
	})
}

func TestListsArePaged(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s, ctx := open(t, state), t.Context()
		for _, name := range []string{"b", "a-b", "ab", "a"} {
			queue(t, s, "p", name)
		}
		queue(t, s, "other", "a")
		var seen []string
		for page := (Page{Size: 2}); ; {
			items, next, err := s.Deployments(ctx, "p", page)
			check(t, err)
			seen = append(seen, fmt.Sprint(items[0].Name, " ", items[1].Name))
			if page.Token = next; next == "" {
				break
			}
		}
		same(t, seen, []string{"a a-b", "ab b"})

		newest, next, err := s.Operations(ctx, "p", "", Page{Size: 3})
		check(t, err)
		oldest, last, err := s.Operations(ctx, "p", "", Page{Token: next})
		check(t, err)
		same(t, []string{newest[0].Name, oldest[0].Name, last}, []string{"op-a", "op-b", ""})
		ofOne, _, err := s.Operations(ctx, "p", "a", Page{})
		check(t, err)
		same(t, ofOne, newest[:1])

		_, _, err = s.Operations(ctx, "p", "", Page{Token: "x"})
		wantError(t, err, ErrPageToken)
		_, _, err = s.Providers(ctx, "p", Page{Token: "!"})
		wantError(t, err, ErrPageToken)
	})
}
