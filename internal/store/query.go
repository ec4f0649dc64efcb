package store

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"
)

// reader holds the reads that Store and Tx share.
type reader struct {
	session  session
	classify func(error) *databaseError
	retries  bool // a statement outside a transaction can be sent again by itself
}

func (r reader) explain(err error) error {
	if err == nil {
		return nil
	}
	return r.classify(err)
}

// columns returns the fields that a row is scanned into, in the query's order.
type columns[T any] func(*T) []any

func column[T any](value *T) []any { return []any{value} }

func all[T any](ctx context.Context, r reader, fields columns[T], query string, args ...any) (items []T, err error) {
	args = encode(args)
	read := func() error {
		items, err = scanAll(ctx, r.session, fields, query, args)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return r.explain(err)
	}
	if r.retries {
		err = patiently(ctx, read)
	} else {
		err = read()
	}
	return items, err
}

func scanAll[T any](ctx context.Context, s session, fields columns[T], query string, args []any) ([]T, error) {
	rows, err := s.query(ctx, query, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := rows.Scan(decode(fields(&item))...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// one returns the first row, or ErrNotFound.
func one[T any](ctx context.Context, r reader, fields columns[T], query string, args ...any) (first T, err error) {
	items, err := all(ctx, r, fields, query, args...)
	if err != nil {
		return first, err
	}
	if len(items) == 0 {
		return first, ErrNotFound
	}
	return items[0], nil
}

// find is one for a thing with a name, which its errors give.
func find[T any](ctx context.Context, r reader, what, name string, fields columns[T], query string, args ...any) (*T, error) {
	item, err := one(ctx, r, fields, query, args...)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", what, name, err)
	}
	return &item, nil
}

// encode gives arguments the form that the tables hold.
func encode(args []any) []any {
	encoded := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			encoded[i] = append([]byte{}, v...)
		case Status:
			encoded[i] = string(v)
		case json.RawMessage:
			if len(v) > 0 {
				encoded[i] = []byte(v)
			}
		case time.Time:
			encoded[i] = int64(0)
			if !v.IsZero() {
				encoded[i] = v.UnixMicro()
			}
		default:
			encoded[i] = arg
		}
	}
	return encoded
}

// decode is the reverse of encode, for the destinations of a scan.
func decode(fields []any) []any {
	for i, field := range fields {
		switch v := field.(type) {
		case *json.RawMessage:
			fields[i] = (*[]byte)(v)
		case *time.Time:
			fields[i] = (*microseconds)(v)
		}
	}
	return fields
}

type microseconds time.Time

func (m *microseconds) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if n != 0 {
		*m = microseconds(time.UnixMicro(n).UTC())
	}
	return nil
}

// now is the time as it will read back.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// stamp sets a time that the caller has not.
func stamp(t *time.Time) {
	if t.IsZero() {
		*t = now()
	}
}

func digest(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

// Page asks for part of a list. The zero Page is the first 500 items.
type Page struct {
	Token string
	Size  int
}

func (p Page) size() int {
	if p.Size <= 0 {
		return 500
	}
	return min(p.Size, math.MaxInt32)
}

// afterName is where a list in order of name goes on.
func (p Page) afterName() (string, error) {
	name, err := base64.RawURLEncoding.DecodeString(p.Token)
	if err != nil {
		return "", ErrPageToken
	}
	return string(name), nil
}

func nameToken(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

// beforeID is where a list with the newest first goes on.
func (p Page) beforeID() (int64, error) {
	if p.Token == "" {
		return math.MaxInt64, nil
	}
	id, err := strconv.ParseInt(p.Token, 10, 64)
	if err != nil {
		return 0, ErrPageToken
	}
	return id, nil
}

func idToken(id int64) string { return strconv.FormatInt(id, 10) }

// paged runs a query whose last parameter is its limit, and returns the next page's token if there is one.
func paged[T any](ctx context.Context, r reader, page Page, token func(T) string, fields columns[T], query string, args ...any) ([]T, string, error) {
	size := page.size()
	items, err := all(ctx, r, fields, query, append(args, size+1)...)
	if err != nil || len(items) <= size {
		return items, "", err
	}
	return items[:size], token(items[size-1]), nil
}
