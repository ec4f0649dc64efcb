package uniform

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const pollSuffix = ":poll"

// ticket is all that any replica needs to follow a write. It holds no secret and gives no rights:
// whoever presents it is held to their own.
type ticket struct {
	Name    string         `json:"name,omitempty"`
	Pending *await.Pending `json:"pending"`
}

// write makes a write, and answers with its result or, if the caller is not to wait for that, with 202.
func (s session) write(ctx context.Context, c *rest.Call, r crud.Resource, send func() (*await.Pending, error)) (any, error) {
	wait, err := c.Flag("wait", true)
	if err != nil {
		return nil, err
	}
	pending, err := send()
	if err != nil {
		return nil, err
	}
	t := ticket{Name: r.Name, Pending: pending}
	if !wait && !pending.Finished() {
		return accepted(c, r, t)
	}
	return s.await(ctx, c, r, t)
}

func (s session) await(ctx context.Context, c *rest.Call, r crud.Resource, t ticket) (any, error) {
	ctx, cancel := c.Patience.Within(ctx, r.Type.Traits().Timeout())
	defer cancel()
	object, err := s.crud.Stateless.AwaitEffect(ctx, r, t.Pending)
	if err != nil && !t.Pending.Finished() && (ctx.Err() != nil || errors.Is(err, crud.ErrTimeout)) {
		return accepted(c, r, t)
	}
	return outcome(c, r, object, err)
}

func outcome(c *rest.Call, r crud.Resource, object *crud.Object, err error) (any, error) {
	if err != nil || object == nil {
		return struct{}{}, err
	}
	announceETag(c, object.ETag)
	view := viewOf(r.Type, object)
	view.Warnings = r.Type.Warnings()
	return view, nil
}

func accepted(c *rest.Call, r crud.Resource, t ticket) (any, error) {
	token, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	c.ReplyHeader.Set("Location", "/v1/projects/"+url.PathEscape(c.Project)+"/providers/"+url.PathEscape(c.Param("provider"))+
		"/"+url.QueryEscape(c.Param("collection"))+pollSuffix+"?token="+base64.RawURLEncoding.EncodeToString(token))
	c.ReplyHeader.Set("Retry-After", "1")
	view := viewOf(r.Type, &crud.Object{Identity: t.Pending.Identity, State: crud.NotReady})
	view.Warnings = r.Type.Warnings()
	body, err := json.Marshal(view)
	return rest.Reply{Status: http.StatusAccepted, JSON: [][]byte{body, []byte("\n")}}, err
}

// poll answers as the write would have, or with 202 again.
func (a api) poll(c *rest.Call) (any, error) {
	if err := c.Accept("token", "wait"); err != nil {
		return nil, err
	}
	wait, err := c.Flag("wait", false)
	if err != nil {
		return nil, err
	}
	var t ticket
	token, err := base64.RawURLEncoding.DecodeString(c.Query("token"))
	if err != nil || json.Unmarshal(token, &t) != nil || t.Pending == nil {
		return nil, rest.Invalid("the token is not one that a write gave out; use the Location header as it came")
	}
	s, r, err := a.address(c, false)
	if err != nil {
		return nil, err
	}
	r.Name, r.Location = t.Name, t.Pending.Identity.Location
	if wait {
		return s.await(c.Ctx, c, r, t)
	}
	object, done, err := s.crud.Waiter.Poll(c.Ctx, r, t.Pending)
	if err == nil && !done {
		return accepted(c, r, t)
	}
	return outcome(c, r, object, err)
}
