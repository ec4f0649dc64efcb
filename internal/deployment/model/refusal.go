package model

import (
	"errors"
	"fmt"
)

// RequestError is a request that is refused before any operation starts.
type RequestError struct {
	Kind ErrorKind
	// Code, if set, is a fault's. It begins the message, since that is all that gcloud shows.
	Code    string
	Message string
}

func (e *RequestError) Error() string { return e.Message }

// IsNotFound reports whether err refuses a request for something that does not exist.
func IsNotFound(err error) bool {
	refusal, ok := errors.AsType[*RequestError](err)
	return ok && refusal.Kind == NotFound
}

// ErrorKind classes a RequestError.
type ErrorKind int

// The kinds of RequestError.
const (
	Invalid ErrorKind = iota
	NotFound
	AlreadyExists
	Busy
	StaleFingerprint
	Forbidden
)

// Refuse returns a RequestError.
func Refuse(kind ErrorKind, format string, args ...any) error {
	return &RequestError{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// RefuseWith returns a RequestError that has a code for scripts.
func RefuseWith(kind ErrorKind, code, format string, args ...any) error {
	return &RequestError{Kind: kind, Code: code, Message: code + ": " + fmt.Sprintf(format, args...)}
}

// Invalidf refuses a request for a mistake in it.
func Invalidf(format string, args ...any) error { return Refuse(Invalid, format, args...) }

// Missing refuses a request for something that is not there, in Deployment Manager's words, which scripts match on.
func Missing(project, path string) error {
	return Refuse(NotFound, "The object 'projects/%s/global/%s' is not found.", project, path)
}

// Taken refuses to create something that is there already, in Deployment Manager's words.
func Taken(project, path string) error {
	return Refuse(AlreadyExists, "'projects/%s/global/%s' already exists and cannot be created.", project, path)
}
