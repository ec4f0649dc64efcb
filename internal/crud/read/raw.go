package read

import (
	"context"
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/crud"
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
func (rd Reader) GetRaw(ctx context.Context, r crud.Resource) (*RawObject, error) {
	if r.Type.Binding().ReadsByList() {
		object, err := rd.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(object.Body)
		return &RawObject{object.Identity, body, readiness.Summary{State: object.State, Reason: object.Reason, ETag: object.ETag}}, err
	}
	r, err := r.Located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	request, err := r.Type.Requests().Get(ctx, r.Subject())
	if err != nil {
		return nil, err
	}
	body, err := rd.sender.Send(ctx, r, request)
	if err != nil {
		return nil, err
	}
	summary, err := r.Type.Readiness().SummarizeJSON(ctx, r.Identity, body)
	if err != nil {
		return nil, err
	}
	if summary.State == readiness.Gone {
		return nil, r.NotFound()
	}
	return &RawObject{Identity: r.Identity, Body: body, Summary: summary}, nil
}
