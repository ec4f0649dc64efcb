package provider

import (
	"fmt"

	"github.com/dm-gateway/gateway/internal/document"
)

// InputError is a mistake in what the caller asked for, found before any call.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }

// Invalid returns an InputError.
func Invalid(format string, args ...any) error {
	return &InputError{Message: fmt.Sprintf(format, args...)}
}

// ReplacementError means that a field can get its new value only in a new resource. It is also an InputError.
type ReplacementError struct {
	Path     document.Path
	Reason   string
	resource Identity
}

func (e *ReplacementError) Error() string {
	return fmt.Sprintf("%s of %s cannot be changed in place: %s", e.Path, e.resource, e.Reason)
}

func (e *ReplacementError) Unwrap() error { return &InputError{Message: e.Error()} }

// NotFoundError names a provider, collection or method that does not exist.
type NotFoundError struct {
	What, Name string
	// Nearest is what the caller probably meant, if anything is close.
	Nearest string
}

func (e *NotFoundError) Error() string {
	message := fmt.Sprintf("unknown %s %q", e.What, e.Name)
	if e.Nearest != "" {
		message += fmt.Sprintf("; did you mean %q?", e.Nearest)
	}
	return message
}

// UnsupportedError means that a type has no method for a verb.
type UnsupportedError struct {
	Type string
	Verb Verb
}

func (e *UnsupportedError) Error() string {
	key := string(e.Verb)
	if e.Verb == IAM {
		key = "getIamPolicy and methodMap.setIamPolicy"
	}
	return fmt.Sprintf("%s has no %s method that can address one of its resources; if the API has one, "+
		"name it in a provider's methodMap.%s and give its parameters in inputMappings", e.Type, e.Verb, key)
}
