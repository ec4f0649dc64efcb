package model

import "fmt"

// RequestError is a request that is refused before any operation starts.
type RequestError struct {
	Kind    ErrorKind
	Message string
}

func (e *RequestError) Error() string { return e.Message }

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

// Invalidf refuses a request for a mistake in it.
func Invalidf(format string, args ...any) error { return Refuse(Invalid, format, args...) }
