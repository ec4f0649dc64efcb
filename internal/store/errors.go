package store

import (
	"errors"
	"fmt"
)

// Errors to test for with errors.Is.
var (
	ErrNotFound    = errors.New("not found")
	ErrExists      = errors.New("already exists")
	ErrBusy        = errors.New("the deployment has an unfinished operation")
	ErrFenced      = errors.New("the operation has finished or passed to another process")
	ErrHandover    = errors.New("the gateway is shutting down; the operation will be resumed")
	ErrPageToken   = errors.New("the page token is not one that this list gave out")
	ErrUnavailable = errors.New("the state database is unreachable")
	ErrFull        = errors.New("the disk of the state database is full; free some space and try again")

	errFailed    = errors.New("the state database failed")
	errCollision = errors.New("the state database is locked by another writer")
	errClosed    = errors.New("the state database is closed")
)

// OwnedError names the resource that owns an identity already.
type OwnedError struct{ Project, Deployment, Resource string }

func (e *OwnedError) Error() string {
	return fmt.Sprintf("it is owned by resource %q of deployment %q in project %q", e.Resource, e.Deployment, e.Project)
}

// databaseError is a driver's error under a plain heading.
type databaseError struct{ kind, cause error }

func (e *databaseError) Error() string   { return fmt.Sprintf("%v: %v", e.kind, e.cause) }
func (e *databaseError) Unwrap() []error { return []error{e.kind, e.cause} }

// passing reports whether the same work may well succeed in a moment.
func passing(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, errCollision)
}
