package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// call gives what a reference's functions make of the value that it has found. What comes of a secret is one too.
func (r *resolver) call(ctx context.Context, share int, ref reference.Reference, found any) (any, error) {
	if result, ok := r.withoutCalling(ref, found); ok {
		return result, nil
	}
	revealed, err := r.secrets.Reveal(ctx, map[string]any{"found": found})
	if err != nil {
		return nil, err
	}
	result, err := applyCalls(ref, revealed["found"], isHidden(found))
	if err != nil {
		return nil, err
	}
	if err := r.admit(share, result); err != nil || !value.Has[value.Secret](found) {
		return result, err
	}
	return value.Map(value.Bare(result), func(leaf any) any { return r.secrets.Seal(leaf) }), nil
}

// callForOutput is call for a value that is stored, which nothing made from a secret may be.
func (r *resolver) callForOutput(ref reference.Reference, found any) (result any, known bool, err error) {
	if result, ok := r.withoutCalling(ref, found); ok {
		return result, ref.Calls == nil || !value.Is[value.Unknown](result), nil
	}
	if value.Has[value.Secret](found) {
		return nil, false, fmt.Errorf("%s: an output cannot hold what a function makes of a secret", ref.Text)
	}
	if result, err = applyCalls(ref, value.Plain(found), isHidden(found)); err != nil {
		return nil, false, err
	}
	return result, true, r.admit(len(r.sources), result)
}

// withoutCalling gives a reference's result where it has no functions, or they are not to run.
func (r *resolver) withoutCalling(ref reference.Reference, found any) (result any, ok bool) {
	switch {
	case ref.Calls == nil:
		return found, true
	case value.Has[value.Withheld](found):
		return value.Withheld{Text: value.Redacted}, true
	case value.Has[value.Unknown](found):
		return value.NewUnknown(ref.Text), true
	// A planner could put text of their own around a password, and spell that out by which functions then fail.
	case r.untrusted && isHidden(found) && !r.sources[r.config.Node(ref.Resource).Index].alreadyHas(ref.Path):
		return value.NewUnknown(ref.Text), true
	}
	return nil, false
}

// alreadyHas reports whether the value at a path is the resource's own, and owes nothing to the config being planned.
func (s *source) alreadyHas(path document.Path) bool {
	if s.changed || s.Unknown {
		return false
	}
	_, live := value.At(s.body(), path)
	return live || s.Record.Referenced[path.String()] != nil
}

func isHidden(v any) bool { return value.Has[value.Sensitive](v) || value.Has[value.Secret](v) }

func applyCalls(ref reference.Reference, plain any, hidden bool) (any, error) {
	result, err := ref.Calls.Apply(plain)
	if hidden && hasKeys(result) {
		err = errors.New("the keys of a map cannot be hidden, so take one value out of what a sensitive text holds")
	}
	if err != nil {
		return nil, missingValue(fmt.Sprintf("%s: %v", ref.Text, err))
	}
	if hidden {
		return value.Map(result, func(leaf any) any { return value.Hide(leaf) }), nil
	}
	for _, call := range ref.Calls {
		result = sensitive.Rule{}.MarkAt(result, call.Path) // load() may bring a password to light
	}
	return result, nil
}

func hasKeys(v any) bool {
	_, isMap := v.(map[string]any)
	items, _ := v.([]any)
	return isMap || slices.ContainsFunc(items, hasKeys)
}
