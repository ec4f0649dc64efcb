package value

import "github.com/dm-gateway/gateway/internal/document"

// Marks are stored beside a value, and give the paths of its typed leaves. They are a released format.
// An Unknown is never stored.
type Marks struct {
	Secret    []document.Path `json:"secret,omitempty"`
	Withheld  []document.Path `json:"withheld,omitempty"`
	Digest    []document.Path `json:"digest,omitempty"`
	Sensitive []document.Path `json:"sensitive,omitempty"`
}

// MarksOf finds a value's typed leaves.
func MarksOf(v any) Marks {
	if !Any(v, IsTyped) {
		return Marks{}
	}
	return Marks{
		Secret:    Paths(v, Is[Secret]),
		Withheld:  Paths(v, Is[Withheld]),
		Digest:    Paths(v, Is[Digest]),
		Sensitive: Paths(v, Is[Sensitive]),
	}
}

// Marked gives a stored value its typed leaves back.
func Marked[T any](v T, marks Marks) T {
	v = retype(v, marks.Secret, func(leaf any) any { return Secret{Spell(leaf)} })
	v = retype(v, marks.Withheld, func(leaf any) any { return Withheld{Spell(leaf)} })
	v = retype(v, marks.Digest, func(leaf any) any { return Digest{Spell(leaf)} })
	return retype(v, marks.Sensitive, func(leaf any) any { return Sensitive{leaf} })
}

func retype[T any](v T, paths []document.Path, as func(leaf any) any) T {
	if len(paths) == 0 {
		return v
	}
	marked := make(map[string]bool, len(paths))
	for _, path := range paths {
		marked[path.String()] = true
	}
	return MapAt(v, func(leaf any, at document.Path) any {
		if marked[at.String()] {
			return as(leaf)
		}
		return leaf
	})
}
