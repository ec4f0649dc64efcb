package engine

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// Links are a deployment's ties to others: the outputs of theirs that it uses, and those of its own that they use.
type Links interface {
	// Value returns another deployment's output. It is Unknown if that is still to change, or is among the Mistakes.
	Value(reference.OutputName) any
	// Mistakes are the outputs that the config cannot have, and those that it may not remove.
	Mistakes() model.Faults
	// Permit returns a client whose bodies may hold the values.
	Permit(*verbs.Client) *verbs.Client
	// Changing names the deployment's own outputs that are new or different in a layout, and warns of those that others use.
	Changing(template.Layout) ([]string, []model.Warning)
	// Reserve records the uses. It comes before the first write.
	Reserve(context.Context, *state.Journal) model.Faults
}

// unlinked is for a plan that sees no other deployment.
type unlinked struct{}

func (unlinked) Value(name reference.OutputName) any {
	return value.NewUnknown("$(out." + name.String() + ")")
}
func (unlinked) Mistakes() model.Faults                               { return nil }
func (unlinked) Permit(c *verbs.Client) *verbs.Client                 { return c }
func (unlinked) Changing(template.Layout) ([]string, []model.Warning) { return nil, nil }
func (unlinked) Reserve(context.Context, *state.Journal) model.Faults { return nil }
