package document

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Limits on one document.
const (
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 100
	// MaxSize bounds Node.Size, so it counts an alias each time that it is used.
	MaxSize = 64 << 20
	// maxSeparators bounds the values in a text before the parser spends memory on them.
	maxSeparators = 1 << 20
	// valueOverhead is what a value adds to a size beyond its text.
	valueOverhead = 32
)

// Shape says which kind of value a Node is.
type Shape int

// The shapes of a value.
const (
	Scalar Shape = iota
	List
	Map
)

// Node is a JSON value that remembers its key order and where it was written; a map's value has the position of
// its key. Nodes are shared, so they are made by the constructors and never changed. A nil Node reads as null.
type Node struct {
	Position
	Shape   Shape
	Scalar  any // nil, bool, string or json.Number
	Items   []*Node
	Entries []Entry
	// Respelt marks a boolean or number whose Text is not what was written, such as Yes, 010 or 1.10.
	Respelt bool
	// Repeats are the repeated keys of a whole document. Only the root of a parsed one has them.
	Repeats []Repeat

	size, depth int
}

// Entry is one key of a map, with its value.
type Entry struct {
	Key   string
	Value *Node
}

// NewScalar makes a node of nil, a bool, a string or a json.Number.
func NewScalar(at Position, value any) *Node {
	n := &Node{Position: at, Scalar: value}
	text, _ := n.Text()
	n.size = valueOverhead + len(text)
	return n
}

// NewList makes a list.
func NewList(at Position, items []*Node) *Node {
	n := &Node{Position: at, Shape: List, Items: items, size: valueOverhead, depth: 1}
	for _, item := range items {
		n.count("", item)
	}
	return n
}

// NewMap makes a map. As in Python, a repeated key keeps its first place and takes its last value.
func NewMap(at Position, entries []Entry) *Node {
	n := &Node{Position: at, Shape: Map, Entries: make([]Entry, 0, len(entries)), size: valueOverhead, depth: 1}
	places := make(map[string]int, len(entries))
	for _, entry := range entries {
		if place, repeated := places[entry.Key]; repeated {
			n.Entries[place] = entry
			continue
		}
		places[entry.Key] = len(n.Entries)
		n.Entries = append(n.Entries, entry)
	}
	for _, entry := range n.Entries {
		n.count(entry.Key, entry.Value)
	}
	return n
}

func (n *Node) count(key string, child *Node) {
	n.size = min(n.size+len(key)+child.size, MaxSize+1)
	n.depth = max(n.depth, child.depth+1)
}

// Size estimates the bytes that the value takes once nothing in it is shared. It stops counting past MaxSize.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	return n.size
}

// CheckLimits refuses a value that is too large or too deep to be walked.
func (n *Node) CheckLimits() Problems {
	switch {
	case n.depth > MaxDepth:
		return tooDeep(n.Position)
	case n.size > MaxSize:
		return ProblemAt(n.Position, "with every alias and output written out, this is larger than the limit of %d MB", MaxSize>>20)
	}
	return nil
}

func tooDeep(at Position) Problems {
	return ProblemAt(at, "values are nested deeper than the limit of %d levels", MaxDepth)
}

// At returns the same value at another position.
func (n *Node) At(position Position) *Node {
	moved := *n
	moved.Position = position
	return &moved
}

// IsNull reports whether the value is null or absent.
func (n *Node) IsNull() bool { return n == nil || n.Shape == Scalar && n.Scalar == nil }

// Is reports whether the value is present and has the shape.
func (n *Node) Is(shape Shape) bool { return n != nil && n.Shape == shape }

// Get returns a map's value for a key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return nil
}

// Locate returns where a path within the value was written or, if it was not, the nearest part that was.
func (n *Node) Locate(path Path) Position {
	for _, step := range path {
		next := n.Get(step.Key)
		if step.Kind == Item && step.Index < len(n.Items) {
			next = n.Items[step.Index]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n.Position
}

// Keys returns a map's keys in their written order.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	keys := make([]string, len(n.Entries))
	for i, entry := range n.Entries {
		keys[i] = entry.Key
	}
	return keys
}

// Text returns a string, number or boolean as text.
func (n *Node) Text() (text string, ok bool) {
	if n == nil {
		return "", false
	}
	switch v := n.Scalar.(type) {
	case string:
		return v, true
	case json.Number:
		return string(v), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// Describe names the value's type for a message: "a list", "text".
func (n *Node) Describe() string {
	switch {
	case n.IsNull():
		return "nothing"
	case n.Shape == List:
		return "a list"
	case n.Shape == Map:
		return "a map"
	}
	switch v := n.Scalar.(type) {
	case bool:
		return fmt.Sprintf("the boolean %t", v)
	case json.Number:
		return fmt.Sprintf("the number %.40s", v)
	}
	return "text"
}

// Value returns the plain JSON value.
func (n *Node) Value() any {
	switch {
	case n == nil:
		return nil
	case n.Shape == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case n.Shape == Map:
		fields := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			fields[entry.Key] = entry.Value.Value()
		}
		return fields
	}
	return n.Scalar
}

// MarshalJSON writes the value with its keys in order.
func (n *Node) MarshalJSON() ([]byte, error) { return n.appendJSON(nil), nil }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Shape {
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			out = item.appendJSON(appendComma(out, i))
		}
		return append(out, ']')
	case Map:
		out = append(out, '{')
		for i, entry := range n.Entries {
			out = append(appendScalar(appendComma(out, i), entry.Key), ':')
			out = entry.Value.appendJSON(out)
		}
		return append(out, '}')
	default:
		return appendScalar(out, n.Scalar)
	}
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendScalar(out []byte, scalar any) []byte {
	text, _ := json.Marshal(scalar) // A Node's scalars always encode.
	return append(out, text...)
}

// Leaves returns the items of a list and of the lists within it, without nulls. Any other value is its own leaf.
func (n *Node) Leaves() (leaves []*Node) {
	if !n.Is(List) {
		return asList(n)
	}
	for _, item := range n.Items {
		leaves = append(leaves, item.Leaves()...)
	}
	return leaves
}

// Measure returns the size of a plain JSON value, as Node.Size counts it, and how deeply it nests.
func Measure(value any) (size, depth int) {
	count := func(key string, child any) {
		childSize, childDepth := Measure(child)
		size, depth = size+len(key)+childSize, max(depth, childDepth+1)
	}
	switch value := value.(type) {
	case string:
		size = len(value)
	case json.Number:
		size = len(value)
	case []any:
		for _, item := range value {
			count("", item)
		}
	case map[string]any:
		for key, item := range value {
			count(key, item)
		}
	}
	return size + valueOverhead, depth
}
