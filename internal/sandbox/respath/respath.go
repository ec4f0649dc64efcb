// Package respath takes apart resource paths, such as projects/p/topics/t.
package respath

import "strings"

// Last returns the last segment of a path.
func Last(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Parent returns a path without its last segment.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// Owner returns the resource whose collection holds the one at path.
func Owner(path string) string { return Parent(Parent(path)) }

// Collection returns the name of the collection that holds the resource at path.
func Collection(path string) string { return Last(Parent(path)) }

// After returns the id that follows a collection's name in a path, or "".
func After(path, collection string) string {
	found := false
	for segment := range strings.SplitSeq(path, "/") {
		if found {
			return segment
		}
		found = segment == collection
	}
	return ""
}

// Escape keeps an id that has slashes in one segment of a store key.
func Escape(id string) string { return strings.ReplaceAll(id, "/", "%2F") }

// Unescape undoes Escape, in every segment.
func Unescape(path string) string { return strings.ReplaceAll(path, "%2F", "/") }
