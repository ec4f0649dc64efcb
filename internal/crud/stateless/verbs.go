// Package stateless has the writes of the uniform API, whose callers keep no record of what they applied.
package stateless

import (
	"context"
	"fmt"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/crud/write"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Verbs each check their input, and return a write to give to AwaitEffect. An ifMatch is an If-Match header, or empty.
type Verbs struct {
	Reader   read.Reader
	Writer   *write.Writer
	Projects *lookup.Projects
}

func validate(ctx context.Context, t *provider.Type, properties map[string]any) error {
	problems, _ := t.Checker().Validate(ctx, properties)
	return problems.Err()
}

// Insert checks r's properties and creates it.
func (v Verbs) Insert(ctx context.Context, r crud.Resource) (*await.Pending, error) {
	if err := validate(ctx, r.Type, r.Properties); err != nil {
		return nil, err
	}
	return v.Writer.Create(ctx, r, write.FreshRequest())
}

// Put creates r, or makes the live resource what its properties say and no more. Pending.Verb tells which.
func (v Verbs) Put(ctx context.Context, r crud.Resource, ifMatch string) (pending *await.Pending, err error) {
	if err := validate(ctx, r.Type, r.Properties); err != nil {
		return nil, err
	}
	if err := checkAgainstID(ctx, r); err != nil {
		return nil, err
	}
	if r, err = r.Located(ctx, address.ForExisting); err != nil {
		return nil, err
	}
	declared, err := r.Declare(ctx)
	if err != nil {
		return nil, err
	}
	replace := func(live *crud.Object) (crud.Write, error) {
		return write.Replacement(r.Type, live, declared.Body), v.Projects.RequireHome(ctx, r, live)
	}
	pending, err = v.Writer.Rewrite(ctx, r, ifMatch, replace)
	if !crud.IsNotFound(err) || pending != nil {
		return pending, err
	}
	switch {
	case ifMatch != "":
		return nil, fmt.Errorf("%w: %s does not exist", crud.ErrPrecondition, r.Identity)
	case r.Type.Binding().Naming.Server:
		return nil, err // a create would make a resource of another name
	}
	pending, err = v.Writer.Create(ctx, r, write.FreshRequest())
	if upstream.KindOf(err) == upstream.AlreadyExists { // someone else was quicker
		return v.Writer.Rewrite(ctx, r, "", replace)
	}
	return pending, err
}

// checkAgainstID refuses properties that name another resource than the id that r was given. Locating does not read
// them then, so they would be written to that resource.
func checkAgainstID(ctx context.Context, r crud.Resource) error {
	if !r.Identity.Known() {
		return nil
	}
	valuesFrom := func(properties map[string]any) address.Values {
		s := r.Subject()
		s.Identity, s.Properties = address.Identity{}, properties
		id, _ := r.Type.Locator().Locate(ctx, s, address.ForExisting) // what it lacks, the id has
		return r.Type.Address().ValuesOf(id)
	}
	given, assumed, named := r.Type.Address().ValuesOf(r.Identity), valuesFrom(nil), valuesFrom(r.Properties)
	for _, slot := range r.Type.Address().Slots {
		// A body that was read may have a project's number in place of its id.
		if text := named[slot.Key]; text != "" && text != assumed[slot.Key] && text != given[slot.Key] && !address.IsNumber(text) {
			return fault.Invalid("the properties have the %s %q, but the request is for %s", slot.Key, text, r.Identity)
		}
	}
	return nil
}

// RequireHome refuses r if its name is global, as a bucket's is, and another project has it. Put checks this itself.
func (v Verbs) RequireHome(ctx context.Context, r crud.Resource) error {
	id, _ := r.Locate(ctx) // the write meets any error again
	if !id.Known() || id.Project != "" || !r.Type.Can(binding.Get) {
		return nil
	}
	r.Identity = id
	home, field, err := r.HomeProject(ctx)
	if field == "" {
		return err
	}
	live, err := v.Reader.Get(ctx, r)
	if crud.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return v.Projects.RequireIn(ctx, live, home, field)
}

// Remove deletes r.
func (v Verbs) Remove(ctx context.Context, r crud.Resource, ifMatch string) (pending *await.Pending, err error) {
	if ifMatch == "" {
		return v.Writer.Delete(ctx, r, write.FreshRequest())
	}
	err = transport.RetryConflicts(ctx, func() error {
		live, err := v.Reader.GetMatching(ctx, r, ifMatch)
		if err == nil {
			pending, err = v.Writer.DeleteVersion(ctx, r, live.ETag, write.FreshRequest())
		}
		return err
	})
	return pending, err
}

// Invoke calls another method of r's collection, such as a job's "run". The request holds the method's body and
// query parameters. AwaitEffect, given r, returns the method's response.
func (v Verbs) Invoke(ctx context.Context, r crud.Resource, verb string, request map[string]any) (*await.Pending, error) {
	action, err := r.Type.ActionFor(verb)
	if err != nil {
		return nil, err
	}
	if err := validate(ctx, action, request); err != nil {
		return nil, err
	}
	if r, err = r.Located(ctx, address.ForExisting); err != nil {
		return nil, err
	}
	r.Type, r.Properties = action, request
	return v.Writer.Call(ctx, r, write.FreshRequest())
}

// AwaitEffect waits for a write. A Put or Patch that the API has ignored is an ErrFailed.
func (v Verbs) AwaitEffect(ctx context.Context, r crud.Resource, p *await.Pending) (*crud.Object, error) {
	after, err := v.Writer.Await(ctx, r, p)
	if err != nil || p.Intended == nil {
		return after, err
	}
	r.Identity = after.Identity
	after, ignored, err := v.Reader.ReadBack(ctx, r, *p.Intended, merge.Merge(*p.Intended), after)
	if len(ignored) > 0 {
		return nil, fmt.Errorf("the update of %s %w: the API accepted the change to %v, and did not make it", r.Identity, crud.ErrFailed, ignored)
	}
	return after, err
}
