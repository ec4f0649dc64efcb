// Package fault has the errors that say what is wrong with what a caller asked of a provider.
package fault

import "fmt"

// InputError is a mistake in what the caller asked for, found before any call.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }

// Invalid returns an InputError.
func Invalid(format string, args ...any) error {
	return &InputError{Message: fmt.Sprintf(format, args...)}
}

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
