package state

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// A field that was renamed would be read as absent, and nothing else need notice.
func TestEveryFieldOfAReleasedFormatIsStillRead(t *testing.T) {
	fixtures, _ := filepath.Glob(filepath.Join(testenv.Root(t), "e2e", "testdata", "formats", "*", "state.sql"))
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		script, err := os.ReadFile(fixture)
		if err != nil {
			t.Fatal(err)
		}
		db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "state.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { db.Close() })
		if _, err := db.ExecContext(t.Context(), string(script)); err != nil {
			t.Fatal(err)
		}
		readStrictly[DeploymentData](t, db, "deployments", "data")
		readStrictly[template.Source](t, db, "manifests", "source")
		readStrictly[Expansion](t, db, "manifests", "expansion")
		if filepath.Base(filepath.Dir(fixture)) == "1" {
			readStrictly[SavedPlan](t, db, "plans", "data")
		} else {
			readStrictly[SavedPlan](t, db, "saved_plans", "data")
		}
		readStrictly[StoredRecord](t, db, "records", "data")
		readStrictly[OperationRequest](t, db, "operations", "request")
		readStrictly[OperationResult](t, db, "operations", "outcome")
		readStrictly[model.Step](t, db, "steps", "data")
	}
}

func readStrictly[T any](t *testing.T, db *sql.DB, table, column string) {
	t.Helper()
	var list []byte
	err := db.QueryRowContext(t.Context(), "SELECT '[' || group_concat("+column+") || ']' FROM "+table+" WHERE length("+column+") > 0").Scan(&list)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(list))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(new([]T))
	}
	if err != nil {
		t.Errorf("%s.%s: %v", table, column, err)
	}
}
