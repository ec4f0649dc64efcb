package offline

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

// unreadKinds are the engine's kinds, kept from concluding anything from the emptiness of the project.
type unreadKinds struct{ engine.Kinds }

func (k unreadKinds) Of(t *provider.Type) engine.Kind { return unread{k.Kinds.Of(t)} }

type unread struct{ engine.Kind }

func (k unread) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	// What follows a change is neither asked nor fetched in a plan, and its values count as unknown.
	want.Follows.Change = true
	if want.Type.Kind() == binding.Resource && !want.Type.Can(binding.Create) && want.Identity.Known() {
		want.Warnf(model.WarnNotChecked, "%s has no create method, so the resource must exist already", want.Node.TypeName)
		step := want.Keep(nil)
		step.Result.Unknown = true
		return step, nil
	}
	// A config that acquires a resource need not repeat its fields, and descriptions ask for more than APIs do.
	for _, path := range want.Type.Checker().Missing(value.Plain(want.Body)) {
		at := want.Node.Fault("", config.PathIn("properties", path), "")
		want.Warnf(model.WarnMissing, "%s: %s: is missing, and the API's description calls it required", at.Position, at.Path)
	}
	return k.Kind.Plan(ctx, want, have)
}
