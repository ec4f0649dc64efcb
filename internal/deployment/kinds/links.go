package kinds

import (
	"context"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/writes"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/value"
)

// compare holds what is wanted against the live resource. When a resource is deleted, its API may cut the links to
// it, and making it again does not bring them back. That looks like drift, but nobody wants it kept.
func (k resource) compare(ctx context.Context, job *writes.Job, live *crud.Object) compare.Comparison {
	want, have := job.Want, job.Have
	if job.Supplanted && !have.Made() {
		have = nil // nothing of the config ever reached it
	}
	c := compare.New(ctx, k.cloud, want, have, live)
	if have == nil {
		return c
	}
	var cut []merge.Change
	for _, dependency := range want.Follows.Records {
		if !dependency.Recreated.After(have.Created) || !dependency.Recreated.After(have.Updated) {
			continue
		}
		job.Draft.Updated = time.Now().UTC() // from then on, a change to the link is ordinary drift
		cut = append(cut, slices.DeleteFunc(slices.Clone(c.Drift), func(drift merge.Change) bool {
			return !value.Any(drift.To, func(leaf any) bool { return linksTo(leaf, dependency.Identity) })
		})...)
	}
	if len(cut) == 0 {
		return c
	}
	doubted := *have
	doubted.Unconfirmed = state.Union(have.Unconfirmed, state.PathTexts(merge.Touched(cut)))
	return compare.New(ctx, k.cloud, want, &doubted, live)
}

// wasCut reports whether a link whose new value is not known yet has lost the one that it was given.
func wasCut(job *writes.Job, change merge.Change) bool {
	if job.Have == nil || len(job.Want.Follows.Recreated) == 0 {
		return false
	}
	observed, _ := value.At(job.Have.Observed, change.Path)
	_, isText := observed.(string)
	return isText && observed != change.From
}
