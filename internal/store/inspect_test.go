package store

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestInspectionChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		driver := "sqlite"
		if IsPostgres(state) {
			driver = "pgx"
		}
		expect := func(format int, cloud string) {
			t.Helper()
			for range 2 {
				found := must(Inspect(t.Context(), state))
				same(t, found, Inspection{Place: found.Place, Format: format, Cloud: cloud})
			}
		}
		expect(0, "")

		db := must(sql.Open(driver, state))
		must(db.Exec(string(must(os.ReadFile(fmt.Sprintf("testdata/format-1.%s.sql", driver))))))
		check(t, db.Close())
		expect(1, "")

		// While the store is open, SQLite has all of this in its log alone.
		s := open(t, state)
		must(s.Cloud(t.Context(), "sandbox"))
		expect(LatestFormat(), "sandbox")

		commit(t, s, func(tx *Tx) error {
			return tx.do(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
		})
		_, err := Inspect(t.Context(), state)
		testenv.WantError(t, err, "use a newer gateway")
	})
}

func TestInspectionLeavesNoFiles(t *testing.T) {
	folder := t.TempDir()
	state := filepath.Join(folder, "new folder?#%41", "state.db")
	same(t, must(Inspect(t.Context(), state)).Format, 0)
	same(t, len(must(os.ReadDir(folder))), 0)

	check(t, must(Open(t.Context(), state)).Close())
	before := must(os.ReadFile(state))
	same(t, must(Inspect(t.Context(), state)).Format, LatestFormat())
	same(t, len(must(os.ReadDir(filepath.Dir(state)))), 1)
	same(t, must(os.ReadFile(state)), before)
}

func TestInspectionOfAFileThatCannotBeUsed(t *testing.T) {
	folder := t.TempDir()
	config := filepath.Join(folder, "config.yaml")
	check(t, os.WriteFile(config, []byte("resources: []\n"), 0o600))
	says := map[string]string{folder: "not a file", config: "not a database", config + "/state.db": "not a directory"}
	if os.Geteuid() != 0 {
		locked := filepath.Join(folder, "locked")
		check(t, os.Mkdir(locked, 0o500))
		says[filepath.Join(locked, "new", "state.db")] = "locked cannot be written"
	}
	for state, part := range says {
		_, err := Inspect(t.Context(), state)
		testenv.WantError(t, err, part)
	}
}

func TestInspectionOfADatabaseThatCannotBeWritten(t *testing.T) {
	state := must(url.Parse(testenv.Postgres(t)))
	for setting, part := range map[string]string{
		"default_transaction_read_only=on": "is read-only",
		"search_path=absent":               "may not create tables",
	} {
		address := *state
		address.RawQuery += "&" + setting
		_, err := Inspect(t.Context(), address.String())
		testenv.WantError(t, err, part)
	}
}
