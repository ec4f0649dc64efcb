package updates

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// evaluate runs one of a step's expressions. A field inside a list or map is seen with all its neighbours.
func (u update) evaluate(ctx context.Context, f routing.StepField, expression *mapping.Expression) (any, error) {
	field := tree.KeysOnly(f.Field)
	live, next, applied := asJSON(u.Live), asJSON(u.Body), asJSON(u.subject.Applied)
	in := address.MappingInput(u.subject, u.bound.Address.ValuesOf(u.subject.Identity), live)
	resource := in["resource"].(map[string]any)
	resource["next"] = next
	if u.subject.Applied != nil {
		resource["applied"] = applied
	}
	in["old"] = tree.ValueAt(live, field)
	in["new"] = tree.ValueAt(next, field)
	if u.field.AnyAlong(field, (*schema.Field).InputOnly) {
		in["old"] = tree.ValueAt(applied, field)
	}
	value, err := rules.Evaluate(ctx, expression, in)
	if err != nil {
		return nil, fault.Invalid("the update of %s in %s: %v", f.Field, u.bound.TypeName, err)
	}
	return value, nil
}

// applies reports whether a step's condition, if it has one, is true.
func (u update) applies(ctx context.Context, f routing.StepField) (bool, error) {
	if f.WhenExpr == nil {
		return true, nil
	}
	holds, err := u.evaluate(ctx, f, f.WhenExpr)
	return holds == true, err
}

// eachApplying visits the steps of one sort that apply to the change, with the first path that each concerns.
func (u update) eachApplying(ctx context.Context, sort func(routing.StepField) bool, visit func(routing.StepField, document.Path) error) error {
	for _, f := range tree.Filter(u.routes.Steps(), sort) {
		path, changed := f.FirstChanged(u.Paths)
		if !changed {
			continue
		}
		applies, err := u.applies(ctx, f)
		if applies {
			err = visit(f, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withValuesToSend puts into the body what the steps send in place of the merged values.
func (u update) withValuesToSend(ctx context.Context) (update, error) {
	sent := u
	err := u.eachApplying(ctx, func(f routing.StepField) bool { return f.SendExpr != nil }, func(f routing.StepField, _ document.Path) error {
		value, err := u.evaluate(ctx, f, f.SendExpr)
		sent.Body = tree.WithOrWithout(sent.Body, tree.KeysOnly(f.Field), value)
		return err
	})
	return sent, err
}

// asJSON copies a body for jq. A value that stands for one not known yet, or for a secret, becomes its text.
func asJSON(body map[string]any) map[string]any {
	var convert func(any) any
	convert = func(value any) any {
		switch value := value.(type) {
		case map[string]any:
			object := make(map[string]any, len(value))
			for key, child := range value {
				object[key] = convert(child)
			}
			return object
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = convert(item)
			}
			return list
		case nil, string, bool, json.Number:
			return value
		}
		return fmt.Sprint(value)
	}
	return convert(body).(map[string]any)
}
