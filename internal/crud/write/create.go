package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Create returns once the API has accepted the resource. It waits out busy parents, APIs that have just been
// enabled and accounts that have just been made. Outside a deployment, a create that takes two calls has
// finished when it returns.
func (wr *Writer) Create(ctx context.Context, r crud.Resource, opts crud.WriteOptions) (*await.Pending, error) {
	if _, err := r.Type.Binding().Method(binding.Create); err != nil {
		return nil, err
	}
	r, err := r.Located(ctx, address.ForCreate)
	if err != nil {
		return nil, err
	}
	if err := wr.guard.AdmitBody(ctx, r, nil, r.Properties); err != nil { // a create may take several calls
		return nil, err
	}
	if err := wr.proposeCreate(ctx, r); err != nil {
		return nil, err
	}
	if r.IsBundle() {
		return wr.bundles().Replace(ctx, r, nil, r.Properties, opts)
	}
	request, err := r.Type.Properties().CreateRequest(ctx, r.Subject(), opts)
	if err != nil {
		return nil, err
	}
	p, err := wr.Submit(ctx, r, binding.Create, request, opts)
	if deleted := wr.deletedNamesake(ctx, r, err); deleted != nil {
		return wr.revive(ctx, r, deleted, opts)
	}
	if err != nil || opts.ValidateOnly {
		return p, err
	}
	later, err := setAfterCreate(ctx, r)
	if len(later) == 0 {
		return p, err
	}
	p.Reopen()
	if r.Deployment == "" { // whoever polls later will not have the properties
		_, err = wr.Await(ctx, r, p)
	}
	return p, err
}

func (wr *Writer) proposeCreate(ctx context.Context, r crud.Resource) error {
	return wr.judge.Ask(ctx, crud.Proposal{Verb: binding.Create, Resource: r}, func(p *crud.Proposal) error {
		declared, err := r.Declare(ctx)
		p.Body = declared.Body
		return err
	})
}

// setAfterCreate gives the declared fields that the API takes only from an update.
func setAfterCreate(ctx context.Context, r crud.Resource) (map[string]any, error) {
	names := r.Type.Routes().SetAfterCreate()
	if len(names) == 0 || len(r.Properties) == 0 {
		return nil, nil
	}
	desired, err := r.Type.Properties().Desired(ctx, r.Subject())
	fields := map[string]any{}
	for _, name := range names {
		if desired[name] != nil {
			fields[name] = desired[name]
		}
	}
	return fields, err
}

// CompleteCreate sets what the create has ignored.
func (wr *Writer) CompleteCreate(ctx context.Context, r crud.Resource, created *crud.Object) (*crud.Object, error) {
	r.Identity = created.Identity
	r.Applied = map[string]any{}
	later, err := setAfterCreate(ctx, r)
	if len(later) == 0 {
		return created, err
	}
	missing := merge.Merge(merge.Input{Desired: later, Live: created.Body, Schema: crud.SchemaOf(r.Type.Field())})
	if len(missing.Changes) == 0 {
		return created, nil
	}
	return wr.finish(ctx, r)(wr.Update(ctx, r, created, crud.Write{Body: missing.Body, Paths: missing.Paths}, FreshRequest()))
}

// deletedNamesake returns the deleted resource that has made a create fail by still holding its name, if any.
func (wr *Writer) deletedNamesake(ctx context.Context, r crud.Resource, cause error) *crud.Object {
	refusal, refused := errors.AsType[*upstream.Error](cause)
	if !refused || !r.Type.Binding().Revives() || refusal.Status != http.StatusConflict && refusal.Status != http.StatusBadRequest {
		return nil
	}
	object, err := wr.reader.GetEvenIfGone(ctx, r)
	if err != nil || object.State != readiness.Gone {
		return nil
	}
	return object
}

// revive undeletes a resource, and makes it what r declares and no more. It has finished when it returns.
func (wr *Writer) revive(ctx context.Context, r crud.Resource, deleted *crud.Object, opts crud.WriteOptions) (*await.Pending, error) {
	desired, err := r.Type.Properties().Desired(ctx, r.Subject())
	if err != nil {
		return nil, err
	}
	if fixed := r.Type.Routes().Unchangeable(Replacement(r.Type, deleted, desired).Paths); len(fixed) > 0 {
		return nil, fault.Invalid("%s was deleted lately, and its name is still taken. Undeleted, it could not get another %s; "+
			"give it a new name", r.Identity, fixed[0])
	}
	request, err := r.Type.Requests().Undelete(ctx, r.Subject(), deleted.Body, opts.Next())
	if err != nil {
		return nil, err
	}
	undeleting, err := wr.Submit(ctx, r, binding.Update, request, opts)
	if err != nil || opts.ValidateOnly {
		return undeleting, err
	}
	if _, err := wr.Await(ctx, r, undeleting); err != nil {
		return nil, err
	}
	object, err := wr.finish(ctx, r)(wr.Rewrite(ctx, r, "", func(live *crud.Object) (crud.Write, error) { return Replacement(r.Type, live, desired), nil }))
	if err != nil {
		return nil, fmt.Errorf("%s was undeleted, but still has its old settings: %w", r.Identity, err)
	}
	return await.Done(binding.Create, object.Identity, object), nil
}
