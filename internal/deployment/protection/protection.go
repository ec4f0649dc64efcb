// Package protection tells whether a deployment forbids a resource's deletion, whoever asks for it.
package protection

import (
	"context"
	"fmt"

	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
)

// Finder looks among the records of all deployments.
type Finder struct{ Store *store.Store }

// Protection says why a resource must not be deleted, or returns "". The client only looks up project numbers.
func (f Finder) Protection(ctx context.Context, projects *lookup.Projects, actor model.Actor, id address.Identity) (string, error) {
	itself, contents := state.DeletionKeys(id)
	claimants, err := f.Store.Claimants(ctx, itself, contents)
	if err != nil {
		return "", err
	}
	for _, claimant := range claimants {
		opened, err := state.OpenRows([]store.Record{claimant.Record}, nil)
		if err != nil {
			return "", err
		}
		r := opened[0]
		if !maySharePlace(ctx, projects, state.ProjectOf(id), state.ProjectOf(r.Identity)) {
			continue
		}
		where := "a deployment of another project"
		if actor.Reaches(claimant.Project) {
			where = "deployment " + claimant.Deployment
		}
		if key, _ := state.DeletionKeys(r.Identity); key == itself {
			return fmt.Sprintf("it has deletePolicy %s in %s", r.DeletePolicy, where), nil
		}
		return fmt.Sprintf("it holds %s, which has deletePolicy %s in %s", r.Identity, r.DeletePolicy, where), nil
	}
	return "", nil
}

// maySharePlace takes an id and a number for the same project unless a look-up says otherwise.
func maySharePlace(ctx context.Context, projects *lookup.Projects, a, b string) bool {
	if a == "" || b == "" || address.IsNumber(a) == address.IsNumber(b) {
		return a == b
	}
	if address.IsNumber(a) {
		a, b = b, a
	}
	number, err := projects.Number(ctx, a)
	return err != nil || number == b
}
