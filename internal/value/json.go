// Package value has the helpers for JSON values, and the typed leaves that a deployment adds to them.
//
// A value is what encoding/json decodes with UseNumber. Nothing here modifies its argument.
package value

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Encode marshals JSON values and plain structs, which cannot fail.
func Encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("cannot encode %T: %v", v, err))
	}
	return data
}

// At returns what a path leads to: one match as itself, and several as a list.
func At(v any, path document.Path) (found any, ok bool) {
	if object, isObject := v.(map[string]any); isObject && object == nil {
		return nil, false
	}
	switch matches := path.Lookup(v); len(matches) {
	case 0:
		return nil, false
	case 1:
		return matches[0], true
	default:
		return matches, true
	}
}

// Any reports whether a leaf passes the test. Leaves are whatever is neither an object nor a list.
func Any(v any, test func(leaf any) bool) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, field := range v {
			if Any(field, test) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return Any(item, test) })
	}
	return test(v)
}

// Each visits every leaf, in no order.
func Each(v any, visit func(leaf any)) {
	Any(v, func(leaf any) bool {
		visit(leaf)
		return false
	})
}

// Paths lists, in order, the leaves that pass the test.
func Paths(v any, test func(leaf any) bool) (paths []document.Path) {
	if Any(v, test) {
		MapAt(v, func(leaf any, at document.Path) any {
			if test(leaf) {
				paths = append(paths, slices.Clone(at))
			}
			return leaf
		})
	}
	return paths
}

// Map copies a value with each leaf replaced.
func Map[T any](v T, replace func(leaf any) any) T {
	return Overlay(v, nil, func(leaf, _ any) any { return replace(leaf) })
}

// MapAt is Map for a caller that needs each leaf's path, which is valid only during the call. It goes in order.
func MapAt[T any](v T, replace func(leaf any, at document.Path) any) T {
	mapped, _ := mapAt(v, nil, replace).(T)
	return mapped
}

func mapAt(v any, at document.Path, replace func(any, document.Path) any) any {
	switch v := v.(type) {
	case map[string]any:
		fields := maps.Clone(v)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields[key] = mapAt(v[key], append(at, document.Step{Key: key}), replace)
		}
		return fields
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			items[i] = mapAt(item, append(at, document.Step{Kind: document.Item, Index: i}), replace)
		}
		return items
	}
	return replace(v, at)
}

// Overlay copies a value, letting choose replace each leaf, given what another value has in the same place.
// A field for which it chooses nil is left out.
func Overlay[T any](v T, other any, choose func(leaf, other any) any) T {
	chosen, _ := overlay(v, other, choose).(T)
	return chosen
}

func overlay(v, other any, choose func(leaf, other any) any) any {
	switch v := v.(type) {
	case nil:
		return nil
	case map[string]any:
		if v == nil {
			return v
		}
		others, _ := other.(map[string]any)
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if chosen := overlay(field, others[key], choose); chosen != nil || field == nil {
				fields[key] = chosen
			}
		}
		return fields
	case []any:
		others, _ := other.([]any)
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = overlay(item, Counterpart(item, i, others), choose)
		}
		return items
	}
	return choose(v, other)
}

// Counterpart finds a list's element in another list: by its name if it has one, else by its index.
func Counterpart(item any, index int, others []any) any {
	var sameIndex any
	if index < len(others) {
		sameIndex = others[index]
	}
	name := nameOf(item)
	if name == "" || nameOf(sameIndex) == name {
		return sameIndex
	}
	if at := slices.IndexFunc(others, func(other any) bool { return nameOf(other) == name }); at >= 0 {
		return others[at]
	}
	return sameIndex
}

func nameOf(element any) string {
	object, _ := element.(map[string]any)
	name, _ := object["name"].(string)
	return name
}

// Equal compares numbers by their value, and counts a null field as an absent one.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		if !ok {
			return false
		}
		for key, field := range a {
			if !Equal(field, b[key]) {
				return false
			}
		}
		for key, field := range b {
			if field != nil && a[key] == nil {
				return false
			}
		}
		return true
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || Spell(a) == Spell(b))
	}
	return a == b
}

// Spell gives a leaf as a string field would hold it, and each number in one way.
func Spell(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(leaf)), "e")
		if strings.ContainsAny(string(leaf), ".eE") && len(leaf) < 64 && len(exponent) <= 4 {
			if exact, ok := new(big.Rat).SetString(string(leaf)); ok {
				digits, _ := exact.FloatPrec()
				return exact.FloatString(digits)
			}
		}
		return string(leaf)
	}
	return fmt.Sprint(leaf)
}
