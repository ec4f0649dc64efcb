package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

// A migration is a folder, whose scripts run in the order of their names and in one transaction.
// A released one is never edited. Each must be safe to run twice: two SQLite processes may both start it.
//
//go:embed migrations/*/*.sql
var migrationFiles embed.FS

func migrationNames() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*") // fails only for a malformed pattern
	return names
}

func migrationScript(name string) (string, error) {
	files, _ := fs.Glob(migrationFiles, name+"/*.sql")
	var script strings.Builder
	for _, file := range files {
		text, err := migrationFiles.ReadFile(file)
		if err != nil {
			return "", err
		}
		script.Write(text)
	}
	return script.String(), nil
}

// format returns the number of the last migration that the database has had.
func (r reader) format(ctx context.Context) (int, error) {
	r.retries = false
	return one(ctx, r, column[int], `SELECT coalesce(max(version_id), 0) FROM goose_db_version`)
}

// LatestFormat is the format to which Open brings a database.
func LatestFormat() int { return len(migrationNames()) }

func newerFormat(format int) error {
	return fmt.Errorf("the state database has format %d and this gateway knows formats up to %d: use a newer gateway", format, LatestFormat())
}

func (s *Store) upgrade(ctx context.Context) error {
	latest := LatestFormat()
	format, err := s.format(ctx) // a new database has no such table, and goose reports whatever else is wrong
	switch {
	case errors.Is(err, ErrUnavailable):
		return err
	case format > latest:
		return newerFormat(format)
	case format == latest:
		return nil
	}
	return patiently(ctx, func() error { return s.explain(s.backend.migrate(ctx)) })
}

// runMigrations applies what is missing. prepare, if given, runs before each migration, under goose's lock.
func runMigrations(ctx context.Context, kind goose.Dialect, db *sql.DB, dialect *strings.Replacer,
	prepare func(context.Context) error, options ...goose.ProviderOption,
) error {
	for i, name := range migrationNames() {
		script, err := migrationScript(name)
		if err != nil {
			return err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			if prepare != nil {
				if err := prepare(ctx); err != nil {
					return err
				}
			}
			_, err := tx.ExecContext(ctx, dialect.Replace(script))
			return err
		}}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(int64(i+1), up, nil)))
	}
	provider, err := goose.NewProvider(kind, db, nil, append(options, goose.WithDisableGlobalRegistry(true))...)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
