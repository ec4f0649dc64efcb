package draws

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Archive reads the manifests that a deployment's values are kept from.
type Archive struct {
	Store *store.Store
	Views *view.Views
}

// History returns the manifest that was last applied whole, and then the newest later one that drew, since an update
// that failed may have written some of its values. It has none for a deployment that does not exist.
func (a Archive) History(ctx context.Context, t model.Target) (history []Earlier, err error) {
	d, err := a.Store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	unfinished, err := a.unfinished(ctx, t, d)
	if err != nil || d.Manifest == "" {
		return unfinished, err
	}
	applied, err := a.open(ctx, t, d, d.Manifest, isExpanded)
	return append(applied, unfinished...), err
}

func (a Archive) unfinished(ctx context.Context, t model.Target, d *store.Deployment) ([]Earlier, error) {
	for row, err := range a.Store.EachManifest(ctx, d.ID) {
		if err != nil || row.Name == d.Manifest {
			return nil, err
		}
		if found, err := a.open(ctx, t, d, row.Name, mayHaveDrawn); err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

func isExpanded(e state.Expansion) bool { return e.Manifest != nil }

func mayHaveDrawn(e state.Expansion) bool { return isExpanded(e) && (e.Draws != nil || !e.Verbatim) }

// open returns nothing for a manifest that is not wanted.
func (a Archive) open(ctx context.Context, t model.Target, d *store.Deployment, name string, wanted func(state.Expansion) bool) ([]Earlier, error) {
	done, err := state.ReserveManifest(ctx, a.Store, d, name, budget.Decoded)
	if err != nil {
		return nil, err
	}
	row, err := a.Store.Manifest(ctx, d.ID, name)
	if err != nil {
		return nil, err
	}
	expansion, err := state.Decode[state.Expansion](row.Expansion)
	if err != nil || !wanted(expansion) {
		done()
		return nil, err
	}
	earlier := Earlier{Manifest: expansion.Manifest, Draws: state.Draws{Time: row.Created.Unix()}}
	if expansion.Draws != nil {
		earlier.Draws = *expansion.Draws
	}
	if earlier.Source, err = state.Decode[template.Source](row.Source); err != nil {
		return nil, err
	}
	if t.Actor.Untrusted {
		shown, err := a.Views.Manifest(ctx, t.Project, t.Name, name, view.Detail{Texts: true})
		if err != nil {
			return nil, err
		}
		earlier.Visible = shown.ExpandedConfig + shown.Layout
	}
	return []Earlier{earlier}, nil
}
