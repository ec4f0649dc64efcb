package store

import (
	"bytes"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

const (
	password     = "a-literal-password"
	savePassword = `INSERT INTO settings (name, value) VALUES ('note', '` + password + `' || zeroblob(20000) || '` + password + `')`
	dropPassword = `DELETE FROM settings WHERE name = 'note'`
)

func filesHoldPassword(path string) bool {
	for _, file := range must(filepath.Glob(path + "*")) {
		if bytes.Contains(must(os.ReadFile(file)), []byte(password)) {
			return true
		}
	}
	return false
}

func TestWhatIsDeletedLeavesTheFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	s := open(t, path)
	file := s.backend.(*sqliteBackend)
	commit(t, s, func(tx *Tx) error { return tx.do(savePassword) })
	file.wipeNow()
	same(t, filesHoldPassword(path), true)
	commit(t, s, func(tx *Tx) error { return tx.do(dropPassword) })
	file.wipeNow()
	same(t, filesHoldPassword(path), false)
}

func TestWhatAnOlderReleaseDeletedLeavesTheFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	check(t, open(t, path).Close())
	older := must(sql.Open("sqlite", path))
	must(older.Exec(`PRAGMA user_version = 0; PRAGMA secure_delete = OFF;` + savePassword + `;` + dropPassword))
	check(t, older.Close())
	same(t, filesHoldPassword(path), true)
	open(t, path)
	same(t, filesHoldPassword(path), false)
}

func TestCloseDoesNotWaitForAnotherProcess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	s := open(t, path)
	held := must(open(t, path).backend.begin(t.Context()))
	defer held.rollback()
	written := make(chan error)
	go func() { written <- s.Write(t.Context(), func(tx *Tx) error { return tx.do(savePassword) }) }()
	for len(s.backend.(*sqliteBackend).turn) == 0 {
		runtime.Gosched()
	}
	check(t, s.Close())
	wantError(t, <-written, context.Canceled) // one that had waited its time out would say that the file is locked
}
