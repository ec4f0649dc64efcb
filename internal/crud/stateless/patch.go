package stateless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// PatchFormat is the language of a patch.
type PatchFormat int

// The formats of a patch.
const (
	MergePatch PatchFormat = iota // RFC 7396
	JSONPatch                     // RFC 6902
)

const (
	// maxPatchGrowth bounds what a JSON patch's copy operations may add.
	maxPatchGrowth = 4 << 20
	// maxPatchOperations is low because each may move a whole list.
	maxPatchOperations = 1000
)

// Patch applies a patch to the live resource, under its etag; after a conflict, to the new one.
func (v Verbs) Patch(ctx context.Context, r crud.Resource, format PatchFormat, patch []byte, ifMatch string) (*await.Pending, error) {
	apply, err := parsePatch(format, patch)
	if err != nil {
		return nil, err
	}
	if !r.Type.Can(binding.Update) {
		return nil, &binding.UnsupportedError{Type: r.Type.Name(), Verb: binding.Update}
	}
	return v.Writer.Rewrite(ctx, r, ifMatch, func(live *crud.Object) (crud.Write, error) {
		text, err := json.Marshal(live.Body)
		if err == nil {
			text, err = apply(text)
		}
		var patched map[string]any
		if err == nil {
			err = document.DecodeJSON(text, &patched)
		}
		if _, grown := errors.AsType[*jsonpatch.AccumulatedCopySizeError](err); grown {
			return crud.Write{}, fault.Invalid("the patch copies more than the limit of %d MiB", maxPatchGrowth>>20)
		} else if err != nil {
			return crud.Write{}, fault.Invalid("the patch does not apply: %v", err)
		}
		return patchedWrite(ctx, r.Type, live, patched)
	})
}

func parsePatch(format PatchFormat, patch []byte) (func([]byte) ([]byte, error), error) {
	if format == JSONPatch {
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, fault.Invalid("the body is not a JSON patch, which is a list of operations: %v", err)
		}
		if err := checkOperations(operations); err != nil {
			return nil, err
		}
		options := jsonpatch.NewApplyOptions()
		options.AccumulatedCopySizeLimit, options.SupportNegativeIndices = maxPatchGrowth, false
		return func(live []byte) ([]byte, error) { return operations.ApplyWithOptions(live, options) }, nil
	}
	var object map[string]any
	if err := document.DecodeJSON(patch, &object); err != nil || object == nil {
		return nil, fault.Invalid("the body is not a merge patch, which is a JSON object; " +
			"send a list of operations as application/json-patch+json")
	}
	return func(live []byte) ([]byte, error) { return jsonpatch.MergePatch(live, patch) }, nil
}

func checkOperations(operations jsonpatch.Patch) error {
	if len(operations) > maxPatchOperations {
		return fault.Invalid("the patch has more than the limit of %d operations", maxPatchOperations)
	}
	for _, operation := range operations {
		if pointer, _ := operation.Path(); strings.Count(pointer, "/") > document.MaxDepth {
			return fault.Invalid("a path of the patch is deeper than the limit of %d levels", document.MaxDepth)
		}
	}
	return nil
}

func patchedWrite(ctx context.Context, t *provider.Type, live *crud.Object, patched map[string]any) (crud.Write, error) {
	summary, err := t.Readiness().Summarize(ctx, live.Identity, patched)
	if err == nil && summary.ETag != "" && summary.ETag != live.ETag {
		return crud.Write{}, fmt.Errorf("%w: the resource has changed since the etag in the patch was read", crud.ErrPrecondition)
	}
	w := crud.Write{Body: t.Bodies().Conform(patched)}
	for _, change := range merge.Diff(t.Bodies().WithoutPrecondition(t.Bodies().Conform(live.Body)), t.Bodies().WithoutPrecondition(w.Body)) {
		if !t.Bodies().IsOutputOnly(change.Path) {
			w.Paths = append(w.Paths, change.Path)
		}
	}
	return w, t.Checker().ValidateChange(ctx, w.Body, w.Paths).Err()
}
