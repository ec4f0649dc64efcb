package view

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// origins tells which outputs are sensitive from the references that they were written with. That is for manifests of
// format 1, which stored no marks. It has the resources by name.
type origins map[string]origin

// origin is a resource that references may read.
type origin struct {
	rule sensitive.Rule
	// references are those in its own properties.
	references []reference.Reference
}

func (o origins) add(r template.Resource, rule sensitive.Rule) {
	references, _ := reference.Find(r.Properties) // the manifest was applied, so none is malformed
	o[r.Name] = origin{rule, references}
}

// mark gives the outputs of a resolved layout the marks that follow from the same layout as it was written.
func (o origins) mark(resolved, written template.Layout) template.Layout {
	var texts []any
	written.MapOutputs(func(output template.Output, _ bool) any {
		texts = append(texts, output.FinalValue)
		return nil
	})
	return resolved.MapOutputs(func(output template.Output, _ bool) any {
		if len(texts) == 0 {
			return output.FinalValue
		}
		text := texts[0]
		texts = texts[1:]
		return value.Overlay(text, output.FinalValue, o.markValue)
	})
}

// markValue marks what one written leaf came to, which may be a list or a map.
func (o origins) markValue(written, final any) any {
	references, _ := reference.Find(written)
	switch {
	case slices.ContainsFunc(references, func(ref reference.Reference) bool { return o.isSensitive(ref, map[string]bool{}) }):
		return value.Map(final, func(leaf any) any { return value.Hide(leaf) })
	case len(references) == 1 && references[0].Text == written:
		return o[references[0].Resource].rule.MarkAt(final, references[0].Path)
	}
	return final
}

// isSensitive reports whether a reference reads a sensitive field, or a property that was made from one.
func (o origins) isSensitive(ref reference.Reference, seen map[string]bool) bool {
	if seen[ref.Text] {
		return false
	}
	seen[ref.Text] = true
	source := o[ref.Resource]
	return value.Is[value.Sensitive](source.rule.MarkAt(ref.Text, ref.Path)) ||
		slices.ContainsFunc(source.references, func(inner reference.Reference) bool {
			shared := min(len(ref.Path), len(inner.At))
			return mayMeet(ref.Path[:shared], inner.At[:shared]) && o.isSensitive(inner, seen)
		})
}

// mayMeet reports whether a reference's path, which may have wildcards, leads to a place.
func mayMeet(path, place document.Path) bool {
	return slices.EqualFunc(path, place, func(a, b document.Step) bool { return a == b || a.Kind == document.Any })
}
