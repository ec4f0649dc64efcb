package crud

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Declaration is what a resource's properties come to.
type Declaration struct {
	Identity address.Identity
	// Body is the create body after mappings, in the shape that Get returns, without the fields that only carry
	// the identity. For an action it is what decides whether the call has changed.
	Body map[string]any
	// Grant is set for a type of that kind, whose Identity is the resource that has the policy.
	Grant *Binding
	// Members are the resources that a bundle stands for.
	Members []address.Identity
}

// Declare works out a resource's identity and desired body. It makes no call, and tolerates values that are
// not known yet.
func (c *Client) Declare(ctx context.Context, r Resource) (Declaration, error) {
	r, err := r.located(ctx, address.ForCreate)
	if err != nil {
		return Declaration{}, err
	}
	d := Declaration{Identity: r.Identity}
	switch {
	case r.isBundle():
		d.Body, d.Members, err = declareBundle(ctx, r)
	case r.Type.Kind() == binding.Grant:
		if _, err = r.Type.Binding().Method(binding.SetPolicy); err == nil {
			d.Grant, err = parseGrant(r.Properties)
		}
	default:
		d.Body, err = r.Type.Properties().Desired(ctx, r.subject())
	}
	return d, err
}

// Get reads a resource. The error's kind is NotFound only when the resource is really gone.
func (c *Client) Get(ctx context.Context, r Resource) (*Object, error) {
	r, err := r.located(ctx, address.ForExisting)
	switch {
	case err != nil:
		return nil, err
	case r.isBundle():
		return c.getBundle(ctx, r)
	case r.Type.Binding().ReadsByList():
		return c.findInList(ctx, r)
	}
	object, err := c.getEvenIfGone(ctx, r)
	if err == nil && object.State == readiness.Gone {
		return nil, notFound(r)
	}
	return object, err
}

// getEvenIfGone also returns a resource that the API keeps for a while after its deletion.
func (c *Client) getEvenIfGone(ctx context.Context, r Resource) (*Object, error) {
	request, err := r.Type.Requests().Get(ctx, r.subject())
	if err != nil {
		return nil, err
	}
	body, err := c.call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return newObject(ctx, r.Type, r.Identity, body)
}

func newObject(ctx context.Context, t *provider.Type, id address.Identity, body map[string]any) (*Object, error) {
	summary, err := t.Readiness().Summarize(ctx, id, body)
	if err != nil {
		return nil, err
	}
	return &Object{Identity: id, Body: body, State: summary.State, Reason: summary.Reason, ETag: summary.ETag}, nil
}

func notFound(r Resource) error {
	return &upstream.Error{
		Kind: upstream.NotFound, Status: http.StatusNotFound, Code: "NOT_FOUND",
		Message: fmt.Sprintf("%s was not found", r.Identity),
	}
}

// Page is one page of a list.
type Page struct {
	Objects       []*Object
	NextPageToken string
	// Unreachable names the locations that did not answer, whose resources the page lacks.
	Unreachable []string
}

// List reads one page of the collection under r's project, location and parent.
func (c *Client) List(ctx context.Context, r Resource, opts wire.ListOptions) (*Page, error) {
	if _, err := r.Type.Binding().Method(binding.List); err != nil {
		return nil, err
	}
	var err error
	if r.Identity, err = r.Type.Locator().Locate(ctx, r.subject(), address.ForList); err != nil {
		return nil, err
	}
	return c.listPage(ctx, r, opts)
}

// EachPage visits the pages of a list until there are no more, or visit returns false.
func (c *Client) EachPage(ctx context.Context, r Resource, visit func(*Page) bool) error {
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		page, err := c.List(ctx, r, wire.ListOptions{Token: token})
		if err != nil || !visit(page) || page.NextPageToken == "" {
			return err
		}
		seen[token] = true
		token = page.NextPageToken
	}
	return fmt.Errorf("the pages of the list of %s go round in a circle", r.Type.Name())
}

func (c *Client) listPage(ctx context.Context, r Resource, opts wire.ListOptions) (*Page, error) {
	request, err := r.Type.Requests().List(ctx, r.subject(), opts)
	if err != nil {
		return nil, err
	}
	answer, err := c.call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	items, next := r.Type.Listing().Items(answer)
	page := &Page{NextPageToken: next}
	_ = tree.Decode(answer["unreachable"], &page.Unreachable) // anything but a list of names says nothing
	if answer["unreachables"] != nil {
		_ = tree.Decode(answer["unreachables"], &page.Unreachable) // as an aggregated list spells it
	}
	for _, item := range items {
		object, err := newObject(ctx, r.Type, r.Type.Recognizer().IdentityOfItem(r.Identity, item), item)
		if err != nil {
			return nil, err
		}
		if object.State != readiness.Gone {
			page.Objects = append(page.Objects, object)
		}
	}
	return page, nil
}

// findInList reads a resource of a collection that has no get. Only a whole list shows that it is gone.
func (c *Client) findInList(ctx context.Context, r Resource) (found *Object, err error) {
	err = c.readWholeList(ctx, r, 0, func(object *Object) bool {
		if r.Type.Recognizer().IsSubject(r.subject(), object.Body) {
			object.Identity = r.Identity
			found = object
		}
		return found == nil
	})
	if err == nil && found == nil {
		err = notFound(r)
	}
	return found, err
}

// readWholeList visits each object until visit returns false. Short of that, a list with a part missing is an error.
func (c *Client) readWholeList(ctx context.Context, r Resource, pageSize int, visit func(*Object) bool) error {
	var unreachable []string
	for token, seen := "", map[string]bool{}; !seen[token]; {
		page, err := c.listPage(ctx, r, wire.ListOptions{Token: token, Size: pageSize})
		if err != nil {
			return err
		}
		for _, object := range page.Objects {
			if !visit(object) {
				return nil
			}
		}
		seen[token], token, unreachable = true, page.NextPageToken, append(unreachable, page.Unreachable...)
		if token == "" && len(unreachable) == 0 {
			return nil
		}
	}
	cause := "its pages go round in a circle"
	if len(unreachable) > 0 {
		cause = strings.Join(unreachable, ", ") + " did not answer"
	}
	return &upstream.Error{
		Kind: upstream.Unavailable, Status: http.StatusServiceUnavailable, Code: "UNAVAILABLE",
		Message: fmt.Sprintf("the list that would hold %s is incomplete: %s", r.Identity, cause),
	}
}
