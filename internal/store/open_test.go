package store

import (
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestSeveralProcessesMayCreateTheTablesAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		check(t, errors.Join(atOnce(4, func(int) error {
			s, err := Open(t.Context(), state)
			if err != nil {
				return err
			}
			_, err = s.HashKey(t.Context())
			return errors.Join(err, s.Close())
		})...))
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		commit(t, open(t, state), func(tx *Tx) error {
			return tx.do(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
		})
		_, err := Open(t.Context(), state)
		testenv.WantError(t, err, "use a newer gateway")
	})
}

// River's tables are upgraded only along with a migration of ours.
func TestANewRiverSchemaNeedsAMigration(t *testing.T) {
	versions := must(rivermigrate.New(riverdatabasesql.New(nil), nil)).AllVersions()
	same(t, versions[len(versions)-1].Version, 8)
}

func TestTheStateFileIsPrivateAndDurable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder?#%41", "state.db")
	s := open(t, path)
	queue(t, s, "p", "d")
	for _, suffix := range []string{"", "-wal", "-shm"} {
		same(t, must(os.Stat(path+suffix)).Mode().Perm(), 0o600)
	}
	commit(t, s, func(tx *Tx) error {
		const full = 2
		same(t, must(one(t.Context(), tx.reader, column[int], `PRAGMA synchronous`)), full)
		return nil
	})
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "config.yaml"), bytes.Repeat([]byte("resources: []\n"), 100)
	check(t, os.WriteFile(path, text, 0o600))
	_, err := Open(t.Context(), path)
	testenv.WantError(t, err, "not a database")
	same(t, must(os.ReadFile(path)), text)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "state.db"))
	op := queue(t, s, "p", "d")
	limit := func(pages string) {
		commit(t, s, func(tx *Tx) error { return tx.do(`PRAGMA max_page_count = ` + pages) })
	}
	save := func(tx *Tx) error { return tx.PutStep(op.ID, Step{"r", make([]byte, 1<<20)}) }
	limit("1")
	wantError(t, s.Journal(t.Context(), op, save), ErrFull)
	same(t, must(s.Operation(t.Context(), "p", op.Name)), op)
	limit("100000")
	check(t, s.Journal(t.Context(), op, save))
}

func TestErrorsDoNotShowThePassword(t *testing.T) {
	t.Parallel()
	// A server that hangs up on everyone.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	host := listener.Addr().String()
	for state, says := range map[string]string{
		"postgres://u:hunter2@" + host + "/db":                   "unreachable",
		"postgres://" + host + "/db?password=hunter2":            "unreachable",
		"postgres://u:hunter2%zz@" + host + "/db":                "percent-encode",
		"postgres://" + host + "/hunter2@" + host + "/db":        "percent-encode",
		"postgres://u:hunter2@" + host + "/db?sslmode=sometimes": "options",
		"mysql://u:hunter2@" + host + "/db":                      "postgres:// URL",
		"host=127.0.0.1 password=hunter2":                        "postgres:// URL",
	} {
		_, err := Open(t.Context(), state)
		testenv.WantError(t, err, says)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password shows in: %v", err)
		}
	}
}
