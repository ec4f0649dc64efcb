package address

import (
	"cmp"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A Shape is what the types for one collection have in common, whatever their version or path family.
type Shape struct {
	API string
	// Locations is the collection of the resources' locations, such as "zones", if they have any.
	Locations string
	// Path has the collections of their parents, and then their own.
	Path string
}

// Shape returns the type's shape.
func (a *Address) Shape() Shape {
	shape := Shape{API: a.API}
	if s := a.Slot(LocationKey); s != nil {
		shape.Locations = cmp.Or(s.Kind, locationsKind)
	}
	for _, s := range tree.Filter(a.ParentSlots(), (*Slot).IsPart) {
		shape.Path += s.Key + "/"
	}
	shape.Path = strings.ToLower(shape.Path + a.Collection)
	return shape
}

// Parent returns the shape of the resources that those of this shape lie in, if there are such.
func (s Shape) Parent() (Shape, bool) {
	end := strings.LastIndex(s.Path, "/")
	s.Path = s.Path[:max(0, end)]
	return s, end >= 0
}

// Widened is the shape of a type that has the same resources for every kind of location.
func (s Shape) Widened() Shape {
	if s.Locations != "" {
		s.Locations = locationsKind
	}
	return s
}
