package crud

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/upstream"
)

var (
	// ErrFailed marks an operation or rollout that ended badly. The resource may exist all the same.
	ErrFailed = errors.New("failed")
	// ErrTimeout marks a wait that outlasted the type's deadline. The write may still finish.
	ErrTimeout = errors.New("timed out")
	// ErrNoValidation means that the API cannot check a write without making it.
	ErrNoValidation = errors.New("the API cannot validate this write without making it")
	// ErrPrecondition means that the resource does not have the etag that the caller asked for.
	ErrPrecondition = errors.New("the etag does not match")
)

// IsNotFound reports whether an error says that something is not there.
func IsNotFound(err error) bool { return upstream.KindOf(err) == upstream.NotFound }

// NotFound is the error for a resource whose absence no API has stated.
func (r Resource) NotFound() error {
	return &upstream.Error{
		Kind: upstream.NotFound, Status: http.StatusNotFound, Code: "NOT_FOUND",
		Message: fmt.Sprintf("%s was not found", r.Identity),
	}
}
