package uniform

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// resourceView is a resource of any type. Properties is the API's own body.
type resourceView struct {
	Type       string         `json:"type"`
	Name       string         `json:"name,omitempty"`
	ID         string         `json:"id,omitempty"`
	State      crud.State     `json:"state"`
	Reason     string         `json:"reason,omitempty"`
	ETag       string         `json:"etag,omitempty"`
	Warnings   []string       `json:"warnings,omitempty"`
	Properties map[string]any `json:"properties,omitzero"`
}

func viewOf(t *provider.Type, object *crud.Object) resourceView {
	view := resourceView{
		Type: t.Name(), Name: object.Identity.ID, State: object.State, Reason: object.Reason, ETag: object.ETag, Properties: object.Body,
	}
	if view.Name != "" {
		view.ID = object.Identity.String()
	}
	return view
}

// announceETag quotes an etag, as HTTP wants, unless its API has done so.
func announceETag(c *rest.Call, etag string) {
	if etag == "" {
		return
	}
	if !strings.HasSuffix(etag, `"`) {
		etag = `"` + etag + `"`
	}
	c.ReplyHeader["Etag"] = []string{etag}
}

var propertiesKey, closingBrace = []byte(`,"properties":`), []byte("}\n")

func (s session) get(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	m, err := s.maskFor(c, r.Type)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return s.getRaw(ctx, c, r)
	}
	object, err := s.crud.Get(ctx, r)
	if err != nil {
		return nil, err
	}
	announceETag(c, object.ETag)
	return viewOf(r.Type, m.hide(object)), nil
}

// getRaw passes the API's body on as it came, which keeps a read nearly as cheap as a proxy's.
func (s session) getRaw(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	raw, err := s.crud.GetRaw(ctx, r)
	if err != nil {
		return nil, err
	}
	announceETag(c, raw.ETag)
	head, err := json.Marshal(viewOf(r.Type, &crud.Object{Identity: raw.Identity, State: raw.State, Reason: raw.Reason, ETag: raw.ETag}))
	if err != nil {
		return nil, err
	}
	return rest.Reply{JSON: [][]byte{head[:len(head)-1], propertiesKey, raw.Body, closingBrace}}, nil
}

func (s session) list(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	wanted, err := c.Page("pageSize")
	if err != nil {
		return nil, err
	}
	if wanted.Size == rest.MaxPageSize {
		wanted.Size = 0 // some APIs refuse so many, and each has a default
	}
	page, err := s.crud.List(ctx, r, wanted.Token, wanted.Size)
	if err != nil {
		return nil, err
	}
	m, err := s.maskFor(c, r.Type)
	if err != nil {
		return nil, err
	}
	views := make([]resourceView, len(page.Objects))
	for i, object := range page.Objects {
		views[i] = viewOf(r.Type, m.hide(object))
	}
	answer := rest.List("resources", views, page.NextPageToken)
	if len(page.Unreachable) > 0 {
		answer["unreachable"] = page.Unreachable
	}
	return answer, nil
}
