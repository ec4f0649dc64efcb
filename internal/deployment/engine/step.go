package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/merge"
)

// Step is what a plan does to one resource. With no Action, it keeps the resource as it is.
// Only the kind that makes a step, and the planner that asked for it, fill it in.
type Step struct {
	model.Change
	// Diff has the real values of the fields that an update writes.
	Diff []merge.Change
	// Drift is what was changed outside and stays so.
	Drift    []model.Field
	Warnings []model.Warning
	// Refusals forbid the step, whoever consents. A preview shows them; an apply fails on them.
	Refusals model.Faults
	// Forcing has the paths of the changes for which the resource must be deleted and another made.
	Forcing []Forcing
	// Loss says how the resource's data is lost, if it is.
	Loss string
	// Protection says what, besides its own deletePolicy, protects a resource that the step would delete.
	Protection string
	// Gone is set for the removal of what is gone already.
	Gone bool
	// Outside says what has happened to the resource as a whole since the last update, if anything has.
	Outside string
	// Grants are the bindings that the step adds to a policy, and Policy is that one as it was read, if it was.
	Grants []iam.Binding
	Policy *iam.Policy
	// Revokes has the keys of the claims whose things the step removes.
	Revokes []string

	// Subject is the resource that the step was planned from a read of, if that read must be fresh when it is applied.
	Subject *crud.Resource
	// Result is what the step is expected to leave.
	Result Result
	// Validate, if set, has the API check the write without making it.
	Validate func(context.Context) error
	// Apply makes the writes, if it has any, and returns what they left. Without it, the step leaves Result.
	Apply func(context.Context, *Writer) (Result, error)
	// Await, if set, holds the dependants back once that result is committed, and returns a newer one.
	Await func(context.Context, Result) (Result, error)

	// The planner sets the rest.

	// Node is the config's resource: for a removal, the successor, if any. Want is nil for a removal.
	Node *config.Node
	Want *Want
	// Record is what the step starts from, if anything.
	Record *state.Record
	// Faults say why the step could not be planned. The cause may be in the config, or in the actor's reach.
	Faults               model.Faults
	InConfig, OutOfReach bool

	removal bool
	// leftOut is set if the selection keeps the step from doing anything.
	leftOut bool
}

// Forcing is a change that cannot be made in place.
type Forcing struct {
	Path string
	// OfType says that the resource's type has changed, which is none of its properties.
	OfType bool
	// Why begins a sentence, such as "no method can update X, so it would have to be deleted".
	Why string
}

// Place is where the change lies in the resource's declaration.
func (f Forcing) Place() string {
	if f.OfType {
		return "type"
	}
	return "properties." + f.Path
}

// Result is what a step leaves, and offers to references.
type Result struct {
	// Record is to be stored. It is nil after a removal.
	Record *state.Record
	// Unknown is set in a plan for a resource of which only the apply will tell.
	Unknown bool
	// Body is the resource or the action's answer.
	Body map[string]any
	// Provider is set by a type provider.
	Provider registry.Compiled
	// Warnings come from the writes.
	Warnings []model.Warning
}

// Warnf adds a warning about the step's resource.
func (s *Step) Warnf(code, format string, args ...any) {
	s.Warnings = append(slices.Clip(s.Warnings), model.Warnf(code, s.Resource, format, args...))
}

// Abandon makes a removal leave its thing in place, and says why.
func (s *Step) Abandon(why string) {
	s.Action = model.Abandon
	s.Note = why
	s.Warnf(model.WarnNotDeleted, "%s is abandoned, not deleted: %s", s.Target(), why)
}

// Destroys reports whether the step deletes something that a config had.
func (s *Step) Destroys() bool { return s.Action == model.Delete || s.Action == model.Replace }

// Removes reports whether the step takes away something that exists, which an action does by running.
func (s *Step) Removes() bool { return (s.Destroys() || s.removal && s.Action == model.Run) && !s.Gone }

// Target names what the step works on: in its own API, if it has a name there.
func (s *Step) Target() string { return cmp.Or(s.FullName, s.Resource) }

// Fault begins a fault about the step, placed in the config if the resource is there.
func (s *Step) Fault() model.Fault {
	if s.Want == nil {
		return model.Fault{Resource: s.Resource, Type: s.Type}
	}
	return s.Node.Fault("", "", "")
}

// writes reports whether dependants may see something else once the step is applied.
func (s *Step) writes() bool { return s.Action != "" && s.Action != model.Move || s.Await != nil }

// journalKey differs from the name for a removal, since a successor's step has that.
func (s *Step) journalKey() string {
	if s.removal {
		return s.Resource + "#" + s.Record.ID
	}
	return s.Resource
}

// shown is the change as users get it, with a list of fields even if that is empty.
func (s *Step) shown() model.Change {
	change := s.Change
	change.Fields = append([]model.Field{}, s.Fields...)
	change.DataLoss = s.Loss != ""
	return change
}
