package crud

import (
	"context"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
)

// State says whether a resource has caught up with its last write.
type State = readiness.State

// The states of an Object.
const (
	Ready  = readiness.Ready
	Failed = readiness.Failed
	// NotReady is the state PENDING.
	NotReady = readiness.Pending
)

// Object is a resource as the API returned it.
type Object struct {
	Identity address.Identity
	Body     map[string]any
	State    State
	// Reason says why the state is not Ready.
	Reason, ETag string
	// FromAnswer is set if Body is what a write answered with at once, and no read has shown it.
	FromAnswer bool
}

// NewObject reads the state and etag of a body.
func NewObject(ctx context.Context, t *provider.Type, id address.Identity, body map[string]any) (*Object, error) {
	summary, err := t.Readiness().Summarize(ctx, id, body)
	if err != nil {
		return nil, err
	}
	return &Object{Identity: id, Body: body, State: summary.State, Reason: summary.Reason, ETag: summary.ETag}, nil
}
