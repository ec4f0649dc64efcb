package crud

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// fewMembers are read one by one, all at once. That costs the same however much else their list has.
const fewMembers = 16

// getBundle reads the members that exist. With none, the bundle does not.
func (c *Client) getBundle(ctx context.Context, r Resource) (*Object, error) {
	members, err := r.allMembers(ctx)
	if err != nil {
		return nil, err
	}
	found, err := c.readMembers(ctx, members)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 && len(members) > 0 {
		return nil, notFound(r)
	}
	return r.bundleOf(found), nil
}

func (r Resource) bundleOf(members []member) *Object {
	items := make([]any, len(members))
	for i, m := range members {
		items[i] = m.body
	}
	return &Object{Identity: r.Identity, Body: map[string]any{r.Type.Traits().Each(): items}, State: Ready}
}

// readMembers returns those that exist, in the same order, each with its live body.
func (c *Client) readMembers(ctx context.Context, members []member) (found []member, err error) {
	read := c.getEach
	if len(members) > fewMembers && members[0].Type.Binding().Batch() != nil {
		read = c.findEachInLists
	}
	bodies, err := read(ctx, members)
	if err != nil {
		return nil, err
	}
	for i, m := range members {
		if m.body = bodies[i]; m.body != nil {
			found = append(found, m)
		}
	}
	return found, nil
}

func (c *Client) getEach(ctx context.Context, members []member) ([]map[string]any, error) {
	bodies := make([]map[string]any, len(members))
	var reads errgroup.Group
	reads.SetLimit(fewMembers)
	if dryRunOf(ctx) != nil {
		reads.SetLimit(1) // it notes the calls in order
	}
	for i, m := range members {
		reads.Go(func() error {
			object, err := c.Get(ctx, m.Resource)
			if err == nil {
				bodies[i] = object.Body
			} else if !isNotFound(err) {
				return err
			}
			return nil
		})
	}
	return bodies, reads.Wait()
}

// A listing has the bodies of a whole list, by their identities' keys as the type's batch folds them.
type listing map[string]map[string]any

func (c *Client) findEachInLists(ctx context.Context, members []member) ([]map[string]any, error) {
	bodies := make([]map[string]any, len(members))
	lists := map[string]listing{}
	for i, m := range members {
		list := m.list()
		key := list.Identity.Key()
		if lists[key] == nil {
			var err error
			if lists[key], err = c.sharedListing(ctx, list); err != nil {
				return nil, err
			}
		}
		bodies[i] = lists[key][m.Type.Binding().Batch().Fold(m.key)]
	}
	return bodies, nil
}

// list addresses the list that holds the member.
func (m member) list() Resource {
	list := m.Resource
	list.Identity = m.Type.Listing().ListHolding(m.Identity)
	return list
}

// listingRead builds the read of a list's first page. The key is equal for reads that may be shared.
func listingRead(ctx context.Context, list Resource) (_ *wire.Request, key string, err error) {
	request, err := list.Type.Requests().List(ctx, list.subject(), wire.ListOptions{Size: list.Type.Binding().Batch().MaxItems})
	if err != nil {
		return nil, "", err
	}
	return request, list.Type.Name() + flightKey(request), nil
}

// sharedListing reads a list once for all the bundles that want it meanwhile.
func (c *Client) sharedListing(ctx context.Context, list Resource) (listing, error) {
	if dryRunOf(ctx) != nil {
		return c.readListing(ctx, list)
	}
	request, key, err := listingRead(ctx, list)
	if err != nil {
		return nil, err
	}
	if err := c.admit(ctx, list, request); err != nil {
		return nil, err
	}
	return shared(ctx, c, key, func(c *Client, ctx context.Context) (listing, error) { return c.readListing(ctx, list) })
}

// forgetListing keeps a read that began before a write from those who come after it.
func (c *Client) forgetListing(ctx context.Context, list Resource) {
	if _, key, err := listingRead(ctx, list); err == nil {
		c.flights.Forget(key)
	}
}

// readListing takes a list whose parent is gone for empty.
func (c *Client) readListing(ctx context.Context, list Resource) (listing, error) {
	batch, bodies := list.Type.Binding().Batch(), listing{}
	err := c.readWholeList(ctx, list, batch.MaxItems, func(object *Object) bool {
		bodies[batch.Fold(object.Identity.Key())] = object.Body
		return true
	})
	if isNotFound(err) && len(bodies) > 0 {
		return nil, fmt.Errorf("the list of %s broke off: %s", list.Type.Name(), err.Error()) // which does not show the rest to be gone
	}
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	return bodies, nil
}
