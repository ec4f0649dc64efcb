package uniform

import (
	"context"
	"encoding/json"
	"strings"
	"time"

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
		view.ID = t.Address().FullID(object.Identity)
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
	if c.HasQuery("wait") {
		if err := s.awaitReadiness(ctx, c, r); err != nil {
			return nil, err
		}
	}
	m, err := s.maskFor(c, r.Type)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return s.getRaw(ctx, c, r)
	}
	object, err := s.crud.Reader.Get(ctx, r)
	if err != nil {
		return nil, err
	}
	announceETag(c, object.ETag)
	return viewOf(r.Type, m.hide(object)), nil
}

// getRaw passes the API's body on as it came, which keeps a read nearly as cheap as a proxy's.
func (s session) getRaw(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	raw, err := s.crud.Reader.GetRaw(ctx, r)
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

// awaitReadiness holds a read back while the resource is PENDING. How the wait ends is for that read to tell.
func (s session) awaitReadiness(ctx context.Context, c *rest.Call, r crud.Resource) error {
	limit, err := time.ParseDuration(c.Query("wait"))
	if err != nil {
		wait, err := c.Flag("wait", false)
		if err != nil {
			return rest.Invalid("wait must be true, false or a duration such as 30s, not %q", c.Query("wait"))
		} else if !wait {
			return nil
		}
		limit = r.Type.Traits().Timeout()
	}
	ctx, cancel := c.Patience.Within(ctx, limit)
	defer cancel()
	_, _ = s.crud.Waiter.AwaitReady(ctx, r)
	return nil
}
