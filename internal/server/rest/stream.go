package rest

import "iter"

// Stream is a JSON object that ends in a list, which is sent as it is read.
type Stream struct {
	// Head is a struct with the object's other fields.
	Head any
	// Field names the list.
	Field string
	Items iter.Seq2[any, error]
}

// StreamOf returns a Stream of items of any type.
func StreamOf[T any](head any, field string, items iter.Seq2[T, error]) Stream {
	return Stream{head, field, func(yield func(any, error) bool) {
		items(func(item T, err error) bool { return yield(item, err) })
	}}
}

// Each gives the items of a list that is at hand to a Stream.
func Each[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
