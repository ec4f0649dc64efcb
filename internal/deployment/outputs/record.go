package outputs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// A consumer records its uses before its first write, with their producers locked, and only if none of those is
// removing the output. A producer looks for uses once its operation and its manifest say what it will remove.
// So of two that race, at least one sees the other.

// Reserve implements engine.Links. Uses that were recorded before stay until Settle, since resources may still have them.
func (l *Links) Reserve(ctx context.Context, journal *state.Journal) (faults model.Faults) {
	if len(l.used) == 0 {
		return nil
	}
	_ = journal.Commit(func(tx *store.Tx) error { // a failed commit ends the attempt by itself
		faults = nil
		uses, going, err := l.uses(ctx, tx, journal.DeploymentID())
		for _, name := range going {
			faults = append(faults, model.Fault{
				Code: model.CodeReferenceNotFound, Message: "the output " + name.String() + " is being removed, or its deployment is being deleted",
			})
		}
		if err != nil || len(going) > 0 {
			return err
		}
		return addAll(tx, uses)
	})
	return faults
}

// Settle is for the transaction in which a manifest becomes the deployment's. The deployment then uses just what that
// uses, and its own consumers are stale where its outputs have changed.
func (l *Links) Settle(ctx context.Context, tx *store.Tx, d *store.Deployment, layout template.Layout) error {
	uses, _, err := l.uses(ctx, tx, d.ID)
	if err != nil {
		return err
	}
	if err := tx.DeleteUsesBy(d.ID); err != nil {
		return err
	}
	if err := addAll(tx, uses); err != nil {
		return err
	}
	consumers, err := tx.UsesOf(ctx, d.Project, d.Name)
	if err != nil {
		return err
	}
	shared := layout.Shared()
	marked := map[string]bool{}
	for _, use := range consumers {
		if marked[use.Output] {
			continue
		}
		marked[use.Output] = true
		if err := tx.MarkUses(d.Project, d.Name, use.Output, digest(shared[use.Output])); err != nil {
			return err
		}
	}
	return nil
}

func addAll(tx *store.Tx, uses []store.Use) error {
	for _, use := range uses {
		if err := tx.AddUse(use); err != nil {
			return err
		}
	}
	return nil
}

// uses locks the producers, in the order of their names. It also lists the outputs that have gone or are going.
func (l *Links) uses(ctx context.Context, tx *store.Tx, consumerID int64) (uses []store.Use, going []reference.OutputName, err error) {
	offers := map[producer]offer{}
	for _, name := range slices.SortedFunc(maps.Keys(l.used), func(a, b reference.OutputName) int { return strings.Compare(a.String(), b.String()) }) {
		o, locked := offers[producerOf(name)]
		if !locked {
			if o, err = lockOffer(ctx, tx, producerOf(name)); err != nil {
				return nil, nil, err
			}
			offers[producerOf(name)] = o
		}
		now, exists := o.now[name.Output]
		if _, stays := o.next[name.Output]; !exists || !stays {
			going = append(going, name)
		}
		uses = append(uses, store.Use{
			ConsumerID: consumerID, Project: name.Project, Deployment: name.Deployment, Output: name.Output,
			Digest: l.used[name], Stale: l.used[name] != digest(now),
		})
	}
	return uses, going, nil
}

// offer has a producer's outputs now, and those that it will have if its operation succeeds.
type offer struct{ now, next map[string]any }

func lockOffer(ctx context.Context, tx *store.Tx, p producer) (o offer, err error) {
	d, err := tx.LockDeployment(p.project, p.name)
	if errors.Is(err, store.ErrNotFound) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	if o.now, err = present(ctx, tx, d); err != nil {
		return o, err
	}
	op, err := tx.Operation(ctx, d.Project, d.Operation)
	switch {
	case err != nil:
		return o, err
	case op.Status == store.Done || op.Type == string(model.OpPreview):
		o.next = o.now
	case op.Type != string(model.OpDelete):
		var pending state.Expansion
		pending, err = expansionOf(ctx, tx, d, d.PendingManifest)
		o.next = o.now
		if pending.Manifest != nil {
			o.next = pending.Manifest.Layout.Shared()
		}
	}
	return o, err
}
