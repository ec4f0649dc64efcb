package store

import (
	"context"
	"crypto/rand"
	"errors"
)

const selectHashKey = `SELECT value FROM settings WHERE name = 'hash_key'`

// HashKey returns this database's random key for hashing secrets, and makes it on first use.
func (s *Store) HashKey(ctx context.Context) ([]byte, error) {
	key, err := one(ctx, s.reader, column[[]byte], selectHashKey)
	if errors.Is(err, ErrNotFound) {
		err = s.Write(ctx, func(tx *Tx) (err error) {
			key, err = tx.HashKey(ctx)
			return err
		})
	}
	return key, err
}

// HashKey is Store.HashKey within a transaction.
func (t *Tx) HashKey(ctx context.Context) ([]byte, error) {
	fresh := make([]byte, 32)
	_, _ = rand.Read(fresh) // never fails
	if err := t.do(`INSERT INTO settings (name, value) VALUES ('hash_key', $1) ON CONFLICT DO NOTHING`, fresh); err != nil {
		return nil, err
	}
	return one(ctx, t.reader, column[[]byte], selectHashKey)
}
