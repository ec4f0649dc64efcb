package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	sqliteConnections = 6
	// lockPatience is how long a transaction waits for another process's. SQLite's own wait cannot be interrupted,
	// so it is kept short and repeated.
	lockPatience = 10 * time.Second
)

type sqliteBackend struct {
	*statements
	db     *sql.DB
	conn   *sql.Conn // the one that writes
	writer *statements
	turn   chan struct{} // held by the open transaction
	// wipe is set while the log waits to be emptied. The turn guards it.
	wipe *time.Timer
}

// checkIsPath refuses a mistyped connection string, which must not become a file's name, nor be quoted: it may hold a password.
func checkIsPath(state string) error {
	if state == "" || strings.Contains(state, ":/") || strings.Contains(state, "password=") || strings.HasPrefix(state, "host=") {
		return errors.New("the state must be a file's path or a postgres:// URL")
	}
	return nil
}

func openSQLite(ctx context.Context, path string) (backend, error) {
	if err := checkIsPath(path); err != nil {
		return nil, err
	}
	path, err := createPrivateFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot create the state file: %w", err)
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"_pragma": {
			"busy_timeout(250)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", "journal_size_limit(16777216)",
			"secure_delete(ON)",
		},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(sqliteConnections)
	db.SetMaxIdleConns(sqliteConnections)
	b := &sqliteBackend{db: db, turn: make(chan struct{}, 1)}
	// Switching a new file to WAL does not wait for a second process that is doing the same.
	err = patiently(ctx, func() (err error) {
		if b.conn, err = db.Conn(ctx); err != nil {
			return b.classify(err)
		}
		return nil
	})
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	dialect := strings.NewReplacer(
		"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT",
		"{bytes}", "BLOB",
		"{now}", "CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
		"{lock}", "",
		"{lock or skip}", "")
	b.statements = &statements{dialect: dialect, prepare: db.PrepareContext}
	b.writer = &statements{dialect: dialect, prepare: b.conn.PrepareContext}
	return b, nil
}

// createPrivateFile returns the absolute path. SQLite gives its side files the mode of this one.
func createPrivateFile(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// An existing file is left unopened: closing it would drop every lock that this process holds on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return path, nil
	}
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

func (b *sqliteBackend) singleWriter() bool { return true }

func (b *sqliteBackend) migrate(ctx context.Context) error {
	return runMigrations(ctx, goose.DialectSQLite3, b.db, b.dialect, nil)
}

func (b *sqliteBackend) classify(err error) *databaseError { return classifySQLite(err) }

func classifySQLite(err error) *databaseError {
	kind := errFailed
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch primary := e.Code() & 0xff; primary {
		case sqlite3.SQLITE_FULL:
			kind = ErrFull
		case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
			kind = errCollision
		case sqlite3.SQLITE_IOERR:
			kind = errors.New("the state file cannot be read or written; check its disk for space and faults")
		}
	}
	return &databaseError{kind, err}
}

func (b *sqliteBackend) close() error {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.wipe != nil {
		b.wipe.Stop()
		b.wipe = nil
		b.emptyLog() // SQLite does so itself only if no other process has the file open
	}
	b.writer.closeAll()
	b.closeAll()
	_ = b.conn.Close() // fails only when closed before
	return b.db.Close()
}

func (b *sqliteBackend) begin(ctx context.Context) (transaction, error) {
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var err error
	_ = retry(ctx, lockPatience, func() error { // the caller classifies the last error itself
		if _, err = b.writer.exec(ctx, "BEGIN IMMEDIATE", nil); err != nil {
			return b.classify(err)
		}
		return nil
	})
	if err != nil {
		<-b.turn
		return nil, err
	}
	b.wipeSoon()
	return &sqliteTransaction{statements: b.writer, turn: b.turn}, nil
}

// sqliteTransaction is not a sql.Tx, so that its prepared statements outlive it.
type sqliteTransaction struct {
	*statements
	turn  chan struct{}
	ended bool
}

func (t *sqliteTransaction) lock(int64, bool) (bool, error) { return true, nil }

func (t *sqliteTransaction) commit() error {
	if _, err := t.exec(context.Background(), "COMMIT", nil); err != nil {
		return err
	}
	t.ended = true
	<-t.turn
	return nil
}

func (t *sqliteTransaction) rollback() {
	if !t.ended {
		_, _ = t.exec(context.Background(), "ROLLBACK", nil) // some errors have rolled back already
		t.ended = true
		<-t.turn
	}
}

// statements prepares each query once. It never interrupts one: they are short, and that would spoil the connection.
type statements struct {
	dialect  *strings.Replacer
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map
}

func (s *statements) get(query string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(context.Background(), s.dialect.Replace(query))
	if err != nil {
		return nil, err
	}
	known, raced := s.prepared.LoadOrStore(query, stmt)
	if raced {
		_ = stmt.Close()
	}
	return known.(*sql.Stmt), nil
}

func (s *statements) exec(_ context.Context, query string, args []any) (sql.Result, error) {
	stmt, err := s.get(query)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(args...)
}

func (s *statements) query(_ context.Context, query string, args []any) (*sql.Rows, error) {
	stmt, err := s.get(query)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...)
}

func (s *statements) closeAll() {
	for _, stmt := range s.prepared.Range {
		_ = stmt.(*sql.Stmt).Close()
	}
	s.prepared.Clear()
}
