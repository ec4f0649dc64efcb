package write

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
)

// Delete returns once the API has accepted the deletion. NotFound is returned as such.
func (wr *Writer) Delete(ctx context.Context, r crud.Resource, opts crud.WriteOptions) (*await.Pending, error) {
	return wr.DeleteVersion(ctx, r, "", opts)
}

// DeleteVersion is Delete on condition that the resource has the etag, if one is given.
func (wr *Writer) DeleteVersion(ctx context.Context, r crud.Resource, etag string, opts crud.WriteOptions) (*await.Pending, error) {
	if _, err := r.Type.Binding().Method(binding.Delete); err != nil {
		return nil, err
	}
	r, err := r.Located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	if err := wr.proposeDelete(ctx, r); err != nil {
		return nil, err
	}
	if r.IsBundle() {
		return wr.bundles().Delete(ctx, r, opts)
	}
	target := r.Subject()
	if r.Type.Binding().ReadsByList() { // only the list knows how the server spells the name
		object, err := wr.reader.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		target.Identity = r.Type.Recognizer().IdentityOfItem(r.Identity, object.Body)
	}
	request, err := r.Type.Requests().Delete(ctx, target, etag, opts)
	if err != nil {
		return nil, err
	}
	return wr.Submit(ctx, r, binding.Delete, request, opts)
}

func (wr *Writer) proposeDelete(ctx context.Context, r crud.Resource) error {
	return wr.judge.Ask(ctx, crud.Proposal{Verb: binding.Delete, Resource: r}, func(p *crud.Proposal) error {
		if !r.Type.Can(binding.Get) {
			return nil
		}
		live, err := wr.reader.Get(ctx, r)
		if err == nil {
			p.Live = live.Body
		}
		return err
	})
}
