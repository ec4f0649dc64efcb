package crud

import (
	"context"
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/provider"
)

// RawObject is an Object whose body is still the API's own text, which is valid JSON.
type RawObject struct {
	Identity provider.Identity
	Body     json.RawMessage
	provider.Summary
}

// GetRaw is Get for a caller that passes the body on. It decodes only what the state and etag need.
func (c *Client) GetRaw(ctx context.Context, r Resource) (*RawObject, error) {
	if r.Type.ReadsByList() {
		object, err := c.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(object.Body)
		return &RawObject{object.Identity, body, provider.Summary{State: object.State, Reason: object.Reason, ETag: object.ETag}}, err
	}
	r, err := r.located(ctx, provider.ForExisting)
	if err != nil {
		return nil, err
	}
	request, err := r.Type.GetRequest(ctx, r.subject())
	if err != nil {
		return nil, err
	}
	body, err := c.send(ctx, r, request)
	if err != nil {
		return nil, err
	}
	summary, err := r.Type.SummarizeJSON(ctx, r.Identity, body)
	if err != nil {
		return nil, err
	}
	if summary.State == provider.Gone {
		return nil, notFound(r)
	}
	return &RawObject{Identity: r.Identity, Body: body, Summary: summary}, nil
}
