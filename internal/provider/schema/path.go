package schema

import (
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// step goes to the field that one step of a path leads to.
func (f *Field) step(step document.Step) *Field {
	if step.Kind == document.Field || f.Items() == nil {
		return f.Child(step.Key)
	}
	return f.Items()
}

// At returns the field at the end of a path.
func (f *Field) At(path document.Path) *Field {
	for _, step := range path {
		f = f.step(step)
	}
	return f
}

// AnyAlong reports whether a path leads to or through a field that has a quality.
func (f *Field) AnyAlong(path document.Path, has func(*Field) bool) bool {
	for _, step := range path {
		f = f.step(step)
		if has(f) {
			return true
		}
	}
	return false
}

// FixedAt reports whether a path is in an immutable field, and in no part of it that a file has taken back.
// What only the create's request has can be changed if it has a route.
func (f *Field) FixedAt(path document.Path, routed bool) (fixed bool) {
	for _, step := range path {
		f = f.step(step)
		m := f.marked()
		if m.added == nil || !routed {
			fixed = definition.OrElse(m.immutable, fixed || f.Immutable())
		}
	}
	return fixed
}
