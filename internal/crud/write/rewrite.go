package write

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// Rewrite reads a resource and writes the change that edit makes of it, starting again after a conflict.
// If it has read the resource, it returns a Pending even with an error.
func (wr *Writer) Rewrite(ctx context.Context, r crud.Resource, ifMatch string, edit func(*crud.Object) (crud.Write, error)) (pending *await.Pending, err error) {
	err = transport.RetryConflicts(ctx, func() error {
		live, err := wr.reader.GetMatching(ctx, r, ifMatch)
		if err != nil {
			return err
		}
		pending = &await.Pending{Identity: live.Identity, Verb: binding.Update}
		r.Identity = live.Identity
		w, err := edit(live)
		if err != nil {
			return err
		}
		if err := checkChangeable(r, w); err != nil {
			return err
		}
		if len(w.Paths) == 0 {
			pending = await.Unchanged(live)
			return nil
		}
		accepted, err := wr.Update(ctx, r, live, w, FreshRequest())
		if err == nil {
			pending = accepted
			pending.Intended = new(replacing(r.Type, live, r.Type.Bodies().Changeable(w.Body)))
		}
		return err
	})
	return pending, err
}

func checkChangeable(r crud.Resource, w crud.Write) error {
	if fixed := r.Type.Routes().Unchangeable(w.Paths); len(fixed) > 0 {
		return fault.Invalid("%s cannot be changed in %s; delete it and create it again", fixed[0], r.Identity)
	}
	return nil
}

// replacing treats all that can be changed in the live resource as declared before, so that what desired
// leaves out is cleared.
func replacing(t *provider.Type, live *crud.Object, desired map[string]any) merge.Input {
	applied := t.Bodies().Changeable(live.Body)
	return merge.Input{
		Applied: applied, Observed: applied, Desired: t.Bodies().WithoutPrecondition(desired), Live: live.Body,
		FixDrift: true, Schema: crud.SchemaOf(t.Field()),
	}
}

// Replacement is the write that makes the live resource what desired says, and no more.
func Replacement(t *provider.Type, live *crud.Object, desired map[string]any) crud.Write {
	result := merge.Merge(replacing(t, live, desired))
	if len(result.Changes) == 0 {
		return crud.Write{}
	}
	return crud.Write{Body: result.Body, Paths: result.Paths}
}
