package engine

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// refuseMoved is for a resource with no record. If that was moved away, the config is older than the move. Ownership
// alone would not tell for an action, a grant or a name that the server makes, and there would be two of it.
func (e *Engine) refuseMoved(ctx context.Context, want *Want) error {
	departures, err := e.Cloud.Departures(ctx, want.Node.Name)
	if err != nil {
		return err
	}
	for _, departure := range departures {
		records, err := state.OpenRows([]store.Record{departure.Record}, nil)
		if err != nil {
			return err
		}
		r := records[0]
		same := want.Key == r.Key || want.Key == r.RequestedKey
		if want.Key == "" {
			same = want.Identity.Collection == r.Identity.Collection
		}
		if same {
			f := want.Node.Fault(model.CodeOwnedElsewhere, "", "it was moved to deployment %s", departure.Deployment)
			f.Hint = "take it out of this config, or move it back; if this is meant to be another one, give it another name"
			return model.Faults{f}
		}
	}
	return nil
}
