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

	"golang.org/x/sys/unix"
)

// Inspection is what Open would find.
type Inspection struct {
	// Place names the state, and holds no password.
	Place string
	// Format is 0 if there are no tables yet.
	Format int
	// Cloud is what Store.Cloud has recorded, if anything.
	Cloud string
}

// Inspect looks at a state without creating or changing it, and fails if a gateway could not use it.
func Inspect(ctx context.Context, state string) (Inspection, error) {
	if IsPostgres(state) {
		return inspectPostgres(ctx, state)
	}
	if err := checkIsPath(state); err != nil {
		return Inspection{}, err
	}
	found, err := inspectSQLite(ctx, state)
	if err != nil {
		return found, fmt.Errorf("%s: %w", state, err)
	}
	return found, nil
}

// inspect takes a query that counts the tables of a name.
func inspect(ctx context.Context, r reader, place, countTables string) (Inspection, error) {
	found := Inspection{Place: place}
	tables, err := one(ctx, r, column[int], countTables, "goose_db_version")
	if err != nil || tables == 0 {
		return found, err
	}
	if found.Format, err = r.format(ctx); err != nil || found.Format == 0 {
		return found, err
	}
	if found.Format > LatestFormat() {
		return found, newerFormat(found.Format)
	}
	cloud, err := one(ctx, r, column[[]byte], selectSetting, cloudSetting)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return found, err
	}
	found.Cloud = string(cloud)
	return found, nil
}

func inspectPostgres(ctx context.Context, state string) (Inspection, error) {
	b, err := openPostgres(ctx, state)
	if err != nil {
		return Inspection{}, err
	}
	defer b.close()
	target := b.(*postgresBackend).config.ConnConfig
	place := fmt.Sprintf("PostgreSQL database %q at %s", target.Database, target.Host)
	r := reader{session: b, classify: b.classify}
	found, err := inspect(ctx, r, place, `SELECT count(to_regclass(CAST($1 AS TEXT)))`)
	if err != nil {
		return found, err
	}
	type rights struct{ write, create bool }
	may, err := one(ctx, r, func(may *rights) []any { return []any{&may.write, &may.create} },
		`SELECT current_setting('transaction_read_only') = 'off', coalesce(has_schema_privilege(current_schema(), 'CREATE'), FALSE)`)
	switch {
	case err != nil:
		return found, err
	case !may.write:
		return found, fmt.Errorf("%s is read-only", place)
	case !may.create && found.Format < LatestFormat():
		return found, fmt.Errorf("the user %q may not create tables in %s: grant it CREATE on the schema", target.User, place)
	}
	return found, nil
}

func inspectSQLite(ctx context.Context, state string) (Inspection, error) {
	found := Inspection{Place: state}
	path, err := filepath.Abs(state)
	if err != nil {
		return found, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return found, checkWritable(nearestExisting(path))
	case err != nil:
		return found, err
	case !info.Mode().IsRegular():
		return found, errors.New("it is not a file")
	}
	// SQLite keeps its side files beside the file itself.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return found, err
	}
	if err := errors.Join(checkWritable(path), checkWritable(filepath.Dir(path))); err != nil {
		return found, err
	}
	db, err := sql.Open("sqlite", readOnlySource(path))
	if err != nil {
		return found, err
	}
	defer db.Close()
	reads := &statements{dialect: strings.NewReplacer(), prepare: db.PrepareContext}
	defer reads.closeAll()
	r := reader{session: reads, classify: classifySQLite, retries: true}
	return inspect(ctx, r, state, `SELECT count(*) FROM sqlite_schema WHERE name = CAST($1 AS TEXT)`)
}

// readOnlySource reads through the log if there is one. If there is none, the file holds everything,
// and it is called immutable because even a reader would otherwise create a log and leave it behind.
func readOnlySource(path string) string {
	query := "mode=ro"
	if _, err := os.Stat(path + "-wal"); err != nil {
		query += "&immutable=1"
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

func nearestExisting(path string) string {
	for {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func checkWritable(path string) error {
	if err := unix.Access(path, unix.W_OK); err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}
