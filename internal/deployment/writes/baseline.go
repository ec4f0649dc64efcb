package writes

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

func (j *Job) keeper() baseline.Keeper { return baseline.Keeper{Cloud: j.Cloud, Type: j.Want.Type} }

// readInFull returns the resource as a read shows it, if all that we have is a write's own answer, and otherwise nil.
// An answer may lack defaults or have fields that no read has, and either would pass for drift.
func (j *Job) readInFull(ctx context.Context, r *state.Record, answer *crud.Object) map[string]any {
	if !answer.FromAnswer || j.Want.Type.Traits().AnswersInFull() || r.Baseline.Fields == nil {
		return nil
	}
	resource := j.Want.Resource
	resource.Identity = r.Identity
	live, err := j.Cloud.ReadFresh(ctx, resource, r)
	if err != nil || live == nil {
		return nil
	}
	return live.Body
}
