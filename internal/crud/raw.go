package crud

import (
	"context"
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
)

// RawObject is an Object whose body is still the API's own text, which is valid JSON.
type RawObject struct {
	Identity address.Identity
	Body     json.RawMessage
	readiness.Summary
}

// GetRaw is Get for a caller that passes the body on. It decodes only what the state and etag need.
func (c *Client) GetRaw(ctx context.Context, r Resource) (*RawObject, error) {
	if r.Type.Binding().ReadsByList() {
		object, err := c.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(object.Body)
		return &RawObject{object.Identity, body, readiness.Summary{State: object.State, Reason: object.Reason, ETag: object.ETag}}, err
	}
	r, err := r.located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	request, err := r.Type.Requests().Get(ctx, r.subject())
	if err != nil {
		return nil, err
	}
	body, err := c.send(ctx, r, request)
	if err != nil {
		return nil, err
	}
	summary, err := r.Type.Readiness().SummarizeJSON(ctx, r.Identity, body)
	if err != nil {
		return nil, err
	}
	if summary.State == readiness.Gone {
		return nil, notFound(r)
	}
	return &RawObject{Identity: r.Identity, Body: body, Summary: summary}, nil
}
