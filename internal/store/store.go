// Package store keeps deployments, their journal and their operations in SQLite or PostgreSQL,
// and hands each unfinished operation, and each other job, to one process at a time.
package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// Store is an open database. It is safe for concurrent use, and beside other processes.
type Store struct {
	reader
	backend backend
	process process

	closed      context.Context
	close       context.CancelFunc
	dispatcher  atomic.Pointer[Dispatcher]
	keepsEvents atomic.Bool
	stops       sync.Map // a context.CancelFunc for each operation that runs here, by id

	mu    sync.Mutex
	lanes map[int64][]*write // what waits for a commit; a lane is present while a goroutine drains it
}

// backend is all that differs between the two databases.
type backend interface {
	session // for reads outside a transaction
	begin(ctx context.Context) (transaction, error)
	// singleWriter is true where only one transaction can write at a time, and all processes share a machine.
	singleWriter() bool
	migrate(ctx context.Context) error
	classify(err error) *databaseError
	close() error
}

// session runs statements. Words in braces, such as {now}, stand for the dialect's own spelling.
type session interface {
	exec(ctx context.Context, query string, args []any) (sql.Result, error)
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
}

type transaction interface {
	session
	// lock holds key until the transaction ends. Unless it may wait, it reports false for a key that is taken.
	lock(key int64, wait bool) (bool, error)
	commit() error
	rollback()
}

// IsPostgres reports whether state names a PostgreSQL database and not a file.
func IsPostgres(state string) bool {
	return strings.HasPrefix(state, "postgres://") || strings.HasPrefix(state, "postgresql://")
}

// Open opens a SQLite file or a postgres:// URL, and creates or upgrades its tables.
func Open(ctx context.Context, state string) (*Store, error) {
	open := openSQLite
	if IsPostgres(state) {
		open = openPostgres
	}
	b, err := open(ctx, state)
	if err != nil {
		return nil, err
	}
	s := &Store{
		reader:  reader{session: b, classify: b.classify, retries: true},
		backend: b,
		process: thisProcess(),
		lanes:   map[int64][]*write{},
	}
	s.closed, s.close = context.WithCancel(context.Background())
	if err := s.upgrade(ctx); err != nil {
		_ = s.Close()
		return nil, err
	}
	if file, ok := b.(*sqliteBackend); ok {
		file.eraseLeftovers(ctx)
	}
	return s, nil
}

// KeepEvents says that what happens in this process is to be announced, also while it shuts down.
func (s *Store) KeepEvents() { s.keepsEvents.Store(true) }

// KeepsEvents reports whether KeepEvents has been called.
func (t *Tx) KeepsEvents() bool { return t.store.keepsEvents.Load() }

// Close releases the database. Shut a Dispatcher down first, so that its operations are handed over at once.
func (s *Store) Close() error {
	s.close()
	if err := s.backend.close(); err != nil {
		return fmt.Errorf("closing the state database: %w", err)
	}
	return nil
}
