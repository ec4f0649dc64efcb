package store

import (
	"context"
	"crypto/rand"
	"errors"
)

// A setting is fixed for the life of a database by whoever first asks for it.

// Strings are sent as bytes, which SQLite never finds equal to text.
const selectSetting = `SELECT value FROM settings WHERE name = CAST($1 AS TEXT)`

const cloudSetting = "cloud"

// HashKey returns this database's random key for hashing secrets.
func (s *Store) HashKey(ctx context.Context) ([]byte, error) {
	return s.setting(ctx, "hash_key", randomKey())
}

// HashKey is Store.HashKey within a transaction.
func (t *Tx) HashKey(ctx context.Context) ([]byte, error) {
	return t.setting(ctx, "hash_key", randomKey())
}

// Cloud returns the name of the cloud whose resources this database records. A new database takes the given one.
func (s *Store) Cloud(ctx context.Context, proposed string) (string, error) {
	cloud, err := s.setting(ctx, cloudSetting, []byte(proposed))
	return string(cloud), err
}

func randomKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return key
}

func (s *Store) setting(ctx context.Context, name string, initial []byte) ([]byte, error) {
	value, err := one(ctx, s.reader, column[[]byte], selectSetting, name)
	if errors.Is(err, ErrNotFound) {
		err = s.Write(ctx, func(tx *Tx) (err error) {
			value, err = tx.setting(ctx, name, initial)
			return err
		})
	}
	return value, err
}

func (t *Tx) setting(ctx context.Context, name string, initial []byte) ([]byte, error) {
	if err := t.do(`INSERT INTO settings (name, value) VALUES (CAST($1 AS TEXT), $2) ON CONFLICT DO NOTHING`, name, initial); err != nil {
		return nil, err
	}
	return one(ctx, t.reader, column[[]byte], selectSetting, name)
}
