package writes

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
)

// readBack finishes an update that the API has accepted. A change that it has ignored fails the step, and stays
// unconfirmed, so that every plan shows it until the config or an ignore rule resolves it.
func (j *Job) readBack(ctx context.Context, w *engine.Writer, answer *crud.Object) (engine.Result, error) {
	c := j.Comparison
	seen, _, err := j.Cloud.ReadBack(ctx, j.Want.Resource, c.Input, c.Result, answer)
	if err != nil {
		return engine.Result{}, err
	}
	after := seen.Body
	r, ineffective := c.Written(ctx, j.Draft, after)
	if read := j.readInFull(ctx, &r, seen); read != nil {
		r.Baseline = c.BaselineAfter(ctx, &r, read)
	}
	ignored := changesAt(c.Changes, ineffective)
	r.Unconfirmed = state.PathTexts(merge.Touched(ignored))
	r.Updated = time.Now().UTC()
	result, err := j.grant(ctx, w, r, after, j.warningsAfter(ctx, after)...)
	if err != nil || len(ignored) == 0 {
		return result, err
	}
	if err := w.Save(result.Record); err != nil {
		return engine.Result{}, err
	}
	fault := j.Want.Node.Fault(model.CodeNoEffect, "properties."+ignored[0].Path.String(),
		"the API accepted the change to %s, and did not make it", strings.Join(state.PathTexts(ineffective), ", "))
	fault.Hint = "put the old value back, name the field in metadata.ignoreChanges, or have the resource made again"
	return engine.Result{}, model.Faults{fault}
}

func changesAt(changes []merge.Change, paths []document.Path) []merge.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change merge.Change) bool {
		return !slices.ContainsFunc(paths, func(path document.Path) bool { return slices.Equal(path, change.Path) })
	})
}

func (j *Job) warningsAfter(ctx context.Context, after map[string]any) (warnings []model.Warning) {
	c := j.Comparison
	for _, path := range merge.Lingering(c.Input, c.Result, after) {
		warnings = append(warnings, model.Warnf(model.WarnIneffective, j.Draft.Name,
			"%s reads back as it was before: either that is the API's default, or its reads do not show the field", path))
	}
	for _, warning := range j.Want.Type.Updates().WarningsAfter(ctx, c.Live.Body, after) {
		warnings = append(warnings, model.Warnf(model.WarnAfterUpdate, j.Draft.Name, "%s", engine.Scrubber(j.Cloud, j.Want, j.Have).Scrub(warning)))
	}
	return warnings
}
