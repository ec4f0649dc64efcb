package transport

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// PlannedRequest is a call that a dry run would have made, with Google's own URL and credentials masked.
type PlannedRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body,omitempty"`
}

// ErrPlanned stops a verb at the call that a dry run kept back.
var ErrPlanned = errors.New("dry run")

type dryRunKey struct{}

type dryRun struct {
	reads    bool
	requests []PlannedRequest
}

func dryRunOf(ctx context.Context) *dryRun {
	dry, _ := ctx.Value(dryRunKey{}).(*dryRun)
	return dry
}

// IsDryRun reports whether ctx is that of a DryRun.
func IsDryRun(ctx context.Context) bool { return dryRunOf(ctx) != nil }

// DryRun returns the writes that do would make under the context that it is given. None is sent,
// while the reads that they depend on are. With reads, the first read is kept back and returned instead.
func DryRun(ctx context.Context, reads bool, do func(context.Context) error) ([]PlannedRequest, error) {
	dry := &dryRun{reads: reads, requests: []PlannedRequest{}}
	if err := do(context.WithValue(ctx, dryRunKey{}, dry)); err != nil && !errors.Is(err, ErrPlanned) {
		return nil, err
	}
	return dry.requests, nil
}

func (d *dryRun) intercept(calls *upstream.Client, request *wire.Request) error {
	if !d.reads && !request.Writes() {
		return nil
	}
	if err := calls.Check(request.Request); err != nil {
		return err
	}
	url, headers := request.Redacted()
	d.requests = append(d.requests, PlannedRequest{Method: request.Method, URL: url, Headers: headers, Body: request.Body})
	return ErrPlanned
}
