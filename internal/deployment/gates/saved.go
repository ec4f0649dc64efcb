package gates

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/value"
)

// Save returns what to store of a plan that was shown, so that Saved can hold an apply to it.
func Save(plan *engine.Plan, shown model.Plan, secrets *secret.Vault) state.SavedPlan {
	saved := state.SavedPlan{Plan: shown, Seen: map[string]map[string]state.FieldDigests{}, Resolved: map[string]map[string]string{}}
	for _, step := range plan.Steps {
		if step.Loss != "" {
			saved.Lost = append(saved.Lost, step.Record.ID)
		}
		if resolved := resolvedIn(step, secrets); len(resolved) > 0 {
			saved.Resolved[step.Resource] = resolved
		}
		for _, change := range step.Diff {
			if saved.Seen[step.Resource] == nil {
				saved.Seen[step.Resource] = map[string]state.FieldDigests{}
			}
			saved.Seen[step.Resource][seenKey(change)] = digests(change, secrets)
		}
	}
	return saved
}

// resolvedIn has digests of the known values that references give a step. A create, a call or a grant has no
// diff, and these are all that can differ from the saved config.
func resolvedIn(step *engine.Step, secrets *secret.Vault) map[string]string {
	if step.Want == nil || step.Action == "" {
		return nil
	}
	written := map[string]any{"accessControl": step.Node.AccessControl}
	if len(step.Diff) == 0 || step.Action == model.Replace {
		written["properties"] = step.Node.Properties
	}
	resolved := map[string]any{"properties": step.Want.Properties, "accessControl": step.Want.AccessControl}
	byPath := map[string]string{}
	for _, path := range value.Paths(written, document.Refers) {
		if found, ok := value.At(resolved, path); ok && !value.Has[value.Unknown](found) {
			byPath[path.String()] = secrets.Digest(found).Text
		}
	}
	return byPath
}

// seenKey tells a list element that goes from one that takes its place.
func seenKey(change merge.Change) string {
	if change.Cleared {
		return change.Path.String() + " (cleared)"
	}
	return change.Path.String()
}

func digests(change merge.Change, secrets *secret.Vault) state.FieldDigests {
	d := state.FieldDigests{From: secrets.Digest(change.From).Text}
	if !value.Has[value.Unknown](change.To) {
		d.To = secrets.Digest(change.To).Text
	}
	return d
}

const anotherValue = "a reference or secret now gives it another value than the plan showed"

// Saved lets an apply do only what a saved plan showed. Doing less is fine: someone else has done the rest.
type Saved struct {
	seen     map[string]map[string]state.FieldDigests
	resolved map[string]map[string]string
	allowed  map[allowance]bool
	secrets  *secret.Vault
}

type allowance struct {
	resource string
	action   model.Action
}

// lesser has the actions that do a part of another.
var lesser = map[model.Action][]model.Action{
	model.Replace: {model.Create, model.Delete, model.Abandon},
	model.Delete:  {model.Abandon},
	model.Run:     {model.Abandon},
}

// NewSaved returns the gate of a saved plan.
func NewSaved(plan state.SavedPlan, secrets *secret.Vault) *Saved {
	g := &Saved{seen: plan.Seen, resolved: plan.Resolved, allowed: map[allowance]bool{}, secrets: secrets}
	for _, change := range plan.Changes {
		g.allowed[allowance{change.Resource, change.Action}] = true
		for _, action := range lesser[change.Action] {
			g.allowed[allowance{change.Resource, action}] = true
		}
	}
	return g
}

// Check implements engine.Gate. A step that is planned anew knows values that the saved plan did not, so it may
// write other fields, but never delete more or overwrite another value than was shown.
func (g *Saved) Check(_ context.Context, step *engine.Step, replanned bool) (faults model.Faults) {
	stale := func(path, message string) {
		faults = append(faults, model.Fault{Code: model.CodeStalePlan, Resource: step.Resource, Path: path, Message: message, Hint: "make a new plan"})
	}
	// Two resources may both fit one renamed record. Whichever is planned first takes it, and the other is new.
	swapped := step.Record == nil && step.Action == model.Create && g.allowed[allowance{step.Resource, model.Move}]
	shown := step.Action == "" || step.Action == model.Move || swapped || g.allowed[allowance{step.Resource, step.Action}]
	switch {
	case len(step.Faults) > 0 && !replanned:
		return step.Faults // what cannot be read cannot be held to the plan
	case !shown && !replanned:
		stale("", "it now needs "+strings.ToLower(string(step.Action))+", which the plan did not show")
		return faults
	case !shown && len(step.Forcing) > 0:
		stale("", "a value that was not known then now needs it replaced, which the plan did not show")
	case !shown && step.Destroys() && step.Subject != nil:
		stale("", "it now needs deleting, which the plan did not show")
	}
	if then := g.resolved[step.Resource]; len(then) > 0 && !replanned {
		now := resolvedIn(step, g.secrets)
		for _, path := range slices.Sorted(maps.Keys(now)) {
			if then[path] != "" && then[path] != now[path] {
				stale(path, anotherValue)
			}
		}
	}
	for _, change := range step.Diff {
		now := digests(change, g.secrets)
		switch seen, planned := g.seen[step.Resource][seenKey(change)]; {
		case planned && seen.From != now.From:
			stale(change.Path.String(), "its live value has changed since the plan")
		case replanned:
		case !planned:
			stale(change.Path.String(), "it would now change too, which the plan did not show")
		case seen.To != now.To && seen.To != "":
			stale(change.Path.String(), anotherValue)
		}
	}
	return faults
}
