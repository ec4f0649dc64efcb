// Package outputs lets a deployment use the outputs of others, and keeps those from going while it does.
package outputs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// Exchange is where deployments find each other's outputs.
type Exchange struct {
	Store *store.Store
	Views *view.Views
}

// LookUp returns a function that reads outputs on a target's behalf, each deployment's once.
func (x Exchange) LookUp(ctx context.Context, t model.Target) func(reference.OutputName) (any, error) {
	r := &reader{Exchange: x, target: t}
	return func(name reference.OutputName) (any, error) { return r.read(ctx, name.In(t.Project)) }
}

// unavailable says why a config cannot have an output. Any other error is the store's.
type unavailable string

func (u unavailable) Error() string { return string(u) }

func unavailablef(format string, args ...any) error { return unavailable(fmt.Sprintf(format, args...)) }

type producer struct{ project, name string }

func producerOf(name reference.OutputName) producer { return producer{name.Project, name.Deployment} }

type reader struct {
	Exchange
	target    model.Target
	published parallel.Memo[producer, publication]
}

// publication is a deployment's outputs as they were written and as they came out, when it was last applied whole.
type publication struct{ written, final map[string]any }

func (r *reader) read(ctx context.Context, name reference.OutputName) (any, error) {
	t := r.target
	switch {
	case name.Project == t.Project && name.Deployment == t.Name:
		return nil, unavailable("a deployment cannot use its own outputs; use $(ref.…)")
	case name.Project != t.Project && !t.Actor.Sees(name.Project):
		return nil, unavailablef("using an output of project %s takes a viewer there, and %s is not one", name.Project, t.Actor.Name)
	case slices.Contains(t.Assume.Changed, name):
		return unknown(name, t.Project), nil
	}
	var coming []string
	for _, changed := range t.Assume.Changed {
		if producerOf(changed) == producerOf(name) {
			coming = append(coming, changed.Output)
		}
	}
	p, err := r.published.Get(producerOf(name), func() (publication, error) { return r.load(ctx, producerOf(name)) })
	if _, absent := errors.AsType[unavailable](err); err != nil && (!absent || coming == nil) {
		return nil, err
	}
	found, ok := p.final[name.Output]
	switch {
	case !ok:
		known := state.Union(coming, slices.Collect(maps.Keys(p.final)))
		return nil, unavailablef("deployment %s has no output %q%s", name.Deployment, name.Output, document.Suggest(name.Output, known))
	case value.Any(p.written[name.Output], document.Refers) && value.Any(found, document.Refers):
		return nil, unavailablef("the output %s of deployment %s has no value, since a reference in it was not resolved", name.Output, name.Deployment)
	case name.Project != t.Project && !t.Actor.Reaches(name.Project) && value.Any(found, value.IsTyped):
		// An editor can read whatever their own deployment is given.
		return nil, unavailablef("the output %s is sensitive, so using it takes an editor in project %s", name.Output, name.Project)
	}
	return found, nil
}

func unknown(name reference.OutputName, from string) value.Unknown {
	if name.Project == from {
		name.Project = ""
	}
	return value.NewUnknown("$(out." + name.String() + ")")
}

func (r *reader) load(ctx context.Context, p producer) (publication, error) {
	d, err := r.Store.Deployment(ctx, p.project, p.name)
	if errors.Is(err, store.ErrNotFound) {
		return publication{}, r.noSuchDeployment(ctx, p)
	} else if err != nil {
		return publication{}, err
	}
	done, err := state.ReserveManifest(ctx, r.Store, d, d.Manifest, budget.Decoded)
	if err != nil {
		return publication{}, err
	}
	defer done()
	expansion, err := expansionOf(ctx, r.Store, d, d.Manifest)
	if err != nil {
		return publication{}, err
	}
	if expansion.Manifest == nil {
		return publication{}, unavailablef("deployment %s has no outputs until a config of it has been applied whole", p.name)
	}
	return publication{written: expansion.Manifest.Layout.Shared(), final: r.Views.SharedOutputs(ctx, p.project, expansion)}, nil
}

func (r *reader) noSuchDeployment(ctx context.Context, p producer) error {
	names, err := r.Store.DeploymentNames(ctx, p.project)
	if err != nil {
		return err
	}
	return unavailablef("project %s has no deployment %q%s", p.project, p.name, document.Suggest(p.name, names))
}

// manifests are the store or one of its transactions.
type manifests interface {
	Manifest(ctx context.Context, deploymentID int64, name string) (*store.Manifest, error)
}

// expansionOf has no Manifest if the name is empty, or that manifest has not been expanded.
func expansionOf(ctx context.Context, from manifests, d *store.Deployment, name string) (state.Expansion, error) {
	if name == "" {
		return state.Expansion{}, nil
	}
	row, err := from.Manifest(ctx, d.ID, name)
	if err != nil {
		return state.Expansion{}, err
	}
	return state.Decode[state.Expansion](row.Expansion)
}

// present returns a deployment's outputs, to be compared and never passed on.
func present(ctx context.Context, from manifests, d *store.Deployment) (map[string]any, error) {
	expansion, err := expansionOf(ctx, from, d, d.Manifest)
	if expansion.Manifest == nil {
		return nil, err
	}
	return expansion.Layout().Shared(), err
}

// digest needs no key: the value is stored beside it, and no caller is shown it.
func digest(output any) string {
	sum := sha256.Sum256(value.Encode(output))
	return hex.EncodeToString(sum[:])
}
