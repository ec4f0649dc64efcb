package read

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// fewMembers are read one by one, all at once. That costs the same however much else their list has.
const fewMembers = 16

// getBundle reads the members that exist. With none, the bundle does not.
func (rd Reader) getBundle(ctx context.Context, r crud.Resource) (*crud.Object, error) {
	members, err := r.AllMembers(ctx)
	if err != nil {
		return nil, err
	}
	found, err := rd.GetMembers(ctx, members)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 && len(members) > 0 {
		return nil, r.NotFound()
	}
	return r.BundleOf(found), nil
}

// GetMembers returns those that exist, in the same order, each with its live body.
func (rd Reader) GetMembers(ctx context.Context, members []crud.Member) (found []crud.Member, err error) {
	read := rd.getEach
	if len(members) > fewMembers && members[0].Type.Binding().Batch() != nil {
		read = rd.findEachInLists
	}
	bodies, err := read(ctx, members)
	if err != nil {
		return nil, err
	}
	for i, m := range members {
		if m.Body = bodies[i]; m.Body != nil {
			found = append(found, m)
		}
	}
	return found, nil
}

func (rd Reader) getEach(ctx context.Context, members []crud.Member) ([]map[string]any, error) {
	bodies := make([]map[string]any, len(members))
	var reads errgroup.Group
	reads.SetLimit(fewMembers)
	if transport.IsDryRun(ctx) {
		reads.SetLimit(1) // it notes the calls in order
	}
	for i, m := range members {
		reads.Go(func() error {
			object, err := rd.Get(ctx, m.Resource)
			if err == nil {
				bodies[i] = object.Body
			} else if !crud.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	return bodies, reads.Wait()
}

// A listing has the bodies of a whole list, by their identities' keys as the type's batch folds them.
type listing map[string]map[string]any

func (rd Reader) findEachInLists(ctx context.Context, members []crud.Member) ([]map[string]any, error) {
	bodies := make([]map[string]any, len(members))
	lists := map[string]listing{}
	for i, m := range members {
		list := m.List()
		key := list.Identity.Key()
		if lists[key] == nil {
			var err error
			if lists[key], err = rd.sharedListing(ctx, list); err != nil {
				return nil, err
			}
		}
		bodies[i] = lists[key][m.Type.Binding().Batch().Fold(m.Key)]
	}
	return bodies, nil
}

// listingRead builds the read of a list's first page. The key is equal for reads that may be shared.
func listingRead(ctx context.Context, list crud.Resource) (_ *wire.Request, key string, err error) {
	request, err := list.Type.Requests().List(ctx, list.Subject(), wire.ListOptions{Size: list.Type.Binding().Batch().MaxItems})
	if err != nil {
		return nil, "", err
	}
	return request, list.Type.Name() + transport.FlightKey(request), nil
}

// sharedListing reads a list once for all the bundles that want it meanwhile.
func (rd Reader) sharedListing(ctx context.Context, list crud.Resource) (listing, error) {
	if transport.IsDryRun(ctx) {
		return rd.readListing(ctx, list)
	}
	request, key, err := listingRead(ctx, list)
	if err != nil {
		return nil, err
	}
	if err := rd.sender.Admit(ctx, list, request); err != nil {
		return nil, err
	}
	return transport.Shared(ctx, rd.sender, key, func(s *transport.Sender, ctx context.Context) (listing, error) {
		return New(s).readListing(ctx, list)
	})
}

// ForgetListing keeps a read that began before a write from those who come after it.
func (rd Reader) ForgetListing(ctx context.Context, list crud.Resource) {
	if _, key, err := listingRead(ctx, list); err == nil {
		rd.sender.Forget(key)
	}
}

// readListing takes a list whose parent is gone for empty.
func (rd Reader) readListing(ctx context.Context, list crud.Resource) (listing, error) {
	batch, bodies := list.Type.Binding().Batch(), listing{}
	err := rd.readWholeList(ctx, list, batch.MaxItems, func(object *crud.Object) bool {
		bodies[batch.Fold(object.Identity.Key())] = object.Body
		return true
	})
	if crud.IsNotFound(err) && len(bodies) > 0 {
		return nil, fmt.Errorf("the list of %s broke off: %s", list.Type.Name(), err.Error()) // which does not show the rest to be gone
	}
	if err != nil && !crud.IsNotFound(err) {
		return nil, err
	}
	return bodies, nil
}
