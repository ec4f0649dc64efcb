// Package rules checks provider files, and compiles what their layers say of one collection.
package rules

import (
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// A Layer is one definition's say about a provider. Later layers win.
type Layer struct {
	Definition *definition.Definition
	Trust      mapping.Trust
	BuiltIn    bool
}

// CallersLayer is the layer of a provider that a caller wrote, whose expressions are not trusted.
func CallersLayer(def *definition.Definition) Layer {
	return Layer{Definition: def, Trust: mapping.Caller}
}

// Check reports every mistake in the layer that can be found without its description.
func (l Layer) Check() error {
	_, err := compileMatching([]Layer{l}, func(*definition.Override) bool { return true })
	return err
}

// Rules are the overrides that apply to one collection, merged and compiled.
type Rules struct {
	definition.Override
	Validation   definition.ValidationOptions
	NameProperty string
	Mappings     []*mapping.Mapping
	// Authored are the mappings that may say where the resource is: a user's, and any for a path.
	Authored []*mapping.Mapping
	Virtual  []*document.Schema
	Async    []Async
	Steps    []*CompiledStep
	// NotInferred are the fields that steps have taken back from the methods that are named after them.
	NotInferred []string

	IDExpr, LocationExpr, StateExpr, ReasonExpr *mapping.Expression
	AutomaticExpr, MakesExpr                    *mapping.Expression
}

// Async is one compiled entry of asyncOptions. Methods only matches, and is never applied.
type Async struct {
	Methods                        *mapping.Mapping
	Link, Finished, Failed, Target *mapping.Expression
	Diagnostics                    []*mapping.Expression
}

// A CompiledStep is one entry of `updates`, with its expressions ready to run.
type CompiledStep struct {
	definition.Step
	WhenExpr, SendExpr, CallsExpr *mapping.Expression
	// Except are the fields that later steps have taken back.
	Except []string
}

// Compile merges what the layers say of a collection that goes by any of names.
func Compile(layers []Layer, names ...string) (*Rules, error) {
	return compileMatching(layers, func(o *definition.Override) bool { return slices.ContainsFunc(names, o.Matches) })
}

func compileMatching(layers []Layer, applies func(*definition.Override) bool) (*Rules, error) {
	c := compiler{Rules: &Rules{}}
	for _, c.layer = range layers {
		c.inherited, c.inheritedAsync = slices.Clone(c.Mappings), len(c.Async)
		c.addSettings("options", c.layer.Definition.Options)
		for i := range c.layer.Definition.CollectionOverrides {
			if override := &c.layer.Definition.CollectionOverrides[i]; applies(override) {
				c.addOverride(fmt.Sprintf("collectionOverrides[%d]", i), override)
			}
		}
	}
	return c.Rules, c.problems.Err()
}

// Evaluate runs an expression; one that is absent gives nil.
func Evaluate(ctx context.Context, expression *mapping.Expression, in map[string]any) (any, error) {
	if expression == nil {
		return nil, nil
	}
	return expression.Eval(ctx, in)
}
