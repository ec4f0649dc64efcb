package kinds

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/writes"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

// forcing lists the changes that no method can make.
func forcing(job *writes.Job) (found []engine.Forcing) {
	changes := job.Comparison.Changes
	fixed := state.PathTexts(job.Want.Type.Routes().Unchangeable(compare.Paths(changes)))
	for _, change := range changes {
		path := change.Path.String()
		// A value that is not known yet may well turn out the same, unless its source is new.
		differs := !value.Has[value.Unknown](change.To) || job.Want.Follows.New || wasCut(job, change)
		if _, isFixed := slices.BinarySearch(fixed, path); isFixed && differs {
			found = append(found, engine.Forcing{Path: path, Why: "no method can update " + path + ", so the resource would have to be deleted and created again"})
		}
	}
	return found
}

// markForcing flags the fields at or under the paths that force the replacement.
func markForcing(step *engine.Step) {
	for i, field := range step.Fields {
		step.Fields[i].ForcesReplacement = slices.ContainsFunc(step.Forcing, func(f engine.Forcing) bool {
			rest, under := strings.CutPrefix(field.Path, f.Path)
			return under && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
	}
}

// planReplacement makes the step delete the resource and create it again under the same name.
func (k resource) planReplacement(ctx context.Context, job *writes.Job, step *engine.Step) (err error) {
	want := job.Want
	step.Action = model.Replace
	step.Subject = &want.Resource
	step.Result.Unknown = true
	step.Refusals = want.RefuseWithheld()
	if job.Have != nil {
		step.Loss = lossOf(want.Type, "would be deleted with its data and created again")
	}
	if obstacle := obstacleToReplacing(job); obstacle != "" {
		if want.Replace {
			step.Refusals = append(step.Refusals, want.Node.Invalidf("", "it is not replaced: %s", obstacle)...)
		}
		for _, forcing := range step.Forcing {
			step.Refusals = append(step.Refusals, want.Node.Fault(model.CodeNoUpdateMethod, forcing.Place(), "%s, but %s", forcing.Why, obstacle))
		}
		return nil
	}
	if err := k.cloud.Admit(ctx, want.Resource, nil, want.Body); err != nil {
		return err
	}
	step.Protection, err = k.protectionOf(ctx, want.Resource, job.Comparison.Live)
	return err
}

func obstacleToReplacing(job *writes.Job) string {
	want := job.Want
	switch {
	case job.Draft.Unowned:
		return "it was only acquired, so it is never deleted"
	case job.Have == nil || job.Have.Unowned || job.Supplanted:
		return "it has first to be acquired as it is"
	case want.Policy.Delete == model.AbandonResources, want.Node.DeletePolicy == model.AbandonResources:
		return "the delete policy is ABANDON"
	case !want.Type.Can(binding.Delete) || !want.Type.Can(binding.Create):
		return "its API has no way to delete it and make it again"
	case !want.Type.Traits().KeptWhileUsed():
		return ""
	}
	for _, r := range want.Records.MayLinkTo(job.Have.Identity) {
		if r.ID != job.Have.ID && r.Kind == state.KindResource && r.Made() && uses(r, job.Have) {
			return "it cannot be deleted while " + r.Name + " uses it; give it a new name, so that the new one is made first"
		}
	}
	return ""
}

func uses(user, used *state.Record) bool {
	dependsOnIt := slices.Contains(user.DependsOn, used.Name)
	return value.Any(user.Applied, func(leaf any) bool {
		return linksTo(leaf, used.Identity) && (dependsOnIt || linksInFull(leaf, used.Identity))
	})
}

// linksTo reports whether a value is a resource's id, or a link that ends with its collection and id.
func linksTo(leaf any, id address.Identity) bool {
	text, _ := leaf.(string)
	return text == id.ID || strings.HasSuffix("/"+text, "/"+id.Collection+"/"+id.ID)
}

func linksInFull(leaf any, id address.Identity) bool {
	text, _ := leaf.(string)
	return strings.Contains(text, "/") && (strings.HasSuffix(text, id.Name) || strings.HasSuffix(id.Name, "/"+text))
}

// protectionOf says what keeps a live resource from being deleted, if anything does.
func (b base) protectionOf(ctx context.Context, resource crud.Resource, live *crud.Object) (string, error) {
	if field, protected := resource.Type.Bodies().Protection(live.Body); protected {
		return "its " + field + " is on", nil
	}
	return b.cloud.Protection(ctx, resource.Identity)
}
