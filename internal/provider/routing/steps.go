package routing

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A StepField is one field of a step, with wildcards at its end spelt out.
type StepField struct {
	*rules.CompiledStep
	Field document.Path
	// wildcard is set if the step names only the block around the field.
	wildcard bool
	// Order is its place among the calls of one update, from 1. The methods that are inferred have none, and go first.
	Order int
}

// spellOutSteps lists the fields of every step, in the order of the files.
func (t *Table) spellOutSteps() (fields []StepField) {
	if t.bound.Kind != binding.Resource {
		return nil
	}
	for _, rule := range t.bound.Rules.Steps {
		for _, pattern := range rule.Fields {
			if slices.Contains(rule.Except, pattern) {
				continue
			}
			block, wildcard := strings.CutSuffix("."+pattern, ".*")
			if !wildcard {
				fields = append(fields, StepField{CompiledStep: rule, Field: tree.PathOf(pattern), Order: len(fields) + 1})
				continue
			}
			parent := tree.PathOf(strings.TrimPrefix(block, "."))
			for _, name := range SchemaAt(t.bound.Resource, parent).Names() {
				if field := parent.Field(name); !slices.Contains(rule.Except, field.String()) {
					fields = append(fields, StepField{CompiledStep: rule, Field: field, wildcard: true, Order: len(fields) + 1})
				}
			}
		}
	}
	return fields
}

// FirstChanged returns the first path that leads to the step's field, or into it.
func (f StepField) FirstChanged(paths []document.Path) (document.Path, bool) {
	for _, path := range paths {
		if len(path) > 0 && tree.MatchesSoFar(f.Field, path) {
			return path, true
		}
	}
	return nil, false
}
