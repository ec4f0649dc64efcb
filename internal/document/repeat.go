package document

import (
	"bytes"
	"fmt"
)

// Repeat is a key that one map has twice. As in Python, the later value counts.
type Repeat struct {
	Key          string
	First, Again Position
	// Lost is set unless the earlier value was empty or the same as the later.
	Lost bool
}

// Problem names both places.
func (r Repeat) Problem() Problem {
	message := fmt.Sprintf("the key %q is already at %s", r.Key, r.First)
	if r.Lost {
		message += ", and the value there is lost"
	}
	return Problem{Position: r.Again, Message: message}
}

// repeatFinder gathers the repeated keys of one document.
type repeatFinder struct {
	repeats []Repeat
	// compared is the size of the values compared so far, which aliases could make endless.
	compared int
}

// check takes one map's entries as they were written.
func (f *repeatFinder) check(entries []Entry) {
	values := make(map[string]*Node, len(entries))
	for _, entry := range entries {
		if earlier := values[entry.Key]; earlier != nil {
			lost := !earlier.IsNull() && !f.same(earlier, entry.Value)
			f.repeats = append(f.repeats, Repeat{Key: entry.Key, First: earlier.Position, Again: entry.Value.Position, Lost: lost})
		}
		values[entry.Key] = entry.Value
	}
}

func (f *repeatFinder) same(a, b *Node) bool {
	if a.size != b.size {
		return false
	}
	f.compared += a.size
	return f.compared <= MaxSize && bytes.Equal(a.appendJSON(nil), b.appendJSON(nil))
}
