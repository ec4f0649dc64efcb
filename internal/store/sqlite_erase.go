package store

import (
	"context"
	"time"
)

// A config may hold a literal password, so what is deleted must leave the files. SQLite overwrites it in the main
// file (secure_delete), but not in the write-ahead log, nor where it was deleted without that setting.

// wipeDelay is how long the log keeps earlier versions of pages.
const wipeDelay = 5 * time.Second

// eraseLeftovers rebuilds, once, a file that was written without secure_delete; user_version records that it has.
// A full disk or a busy file must not keep the gateway from starting, so a failure is left for the next start.
func (b *sqliteBackend) eraseLeftovers(ctx context.Context) {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	b.wipeSoon() // a process that was killed has left its log
	var erased bool
	if err := b.conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&erased); err != nil || erased {
		return
	}
	if _, err := b.conn.ExecContext(ctx, "VACUUM; PRAGMA user_version = 1"); err == nil {
		b.emptyLog()
	}
}

// wipeSoon sees to it that the log is emptied after wipeDelay. The caller has the turn.
func (b *sqliteBackend) wipeSoon() {
	if b.wipe == nil {
		b.wipe = time.AfterFunc(wipeDelay, b.wipeNow)
	}
}

func (b *sqliteBackend) wipeNow() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.wipe == nil {
		return // closed meanwhile
	}
	b.wipe = nil
	if !b.emptyLog() {
		b.wipeSoon()
	}
}

// emptyLog moves the log into the main file. It reports false if a reader or another process was in the way.
func (b *sqliteBackend) emptyLog() bool {
	var busy, pages, moved int
	err := b.conn.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &moved)
	return err == nil && busy == 0
}
