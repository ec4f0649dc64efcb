package sandbox

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is an API body. Its numbers are json.Number. One that is in the store is never changed.
type object = map[string]any

func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// at returns the value under a path of keys, or nil.
func at(v any, keys ...string) any {
	for _, key := range keys {
		o, _ := v.(object)
		v = o[key]
	}
	return v
}

func text(v any, keys ...string) string {
	switch v := at(v, keys...).(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

func integer(v any, keys ...string) int {
	n, _ := strconv.Atoi(text(v, keys...))
	return n
}

func child(v any, keys ...string) object {
	o, _ := at(v, keys...).(object)
	return o
}

func list(v any, keys ...string) []any {
	items, _ := at(v, keys...).([]any)
	return items
}

// children returns the objects in a list.
func children(v any, keys ...string) []object {
	var objects []object
	for _, item := range list(v, keys...) {
		if o, ok := item.(object); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

// indexBy returns the place in o's list of the element whose key field has a value, or -1.
func indexBy(o object, field, key, value string) int {
	return slices.IndexFunc(list(o, field), func(item any) bool { return text(item, key) == value })
}

// removeBy takes that element out, and reports whether there was one.
func removeBy(o object, field, key, value string) bool {
	i := indexBy(o, field, key, value)
	if i >= 0 {
		assign(o, nilIfNone(slices.Delete(list(o, field), i, i+1)), field)
	}
	return i >= 0
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// ensure returns the object under a path of keys, making it if need be.
func ensure(o object, keys ...string) object {
	for _, key := range keys {
		next := child(o, key)
		if next == nil {
			next = object{}
			o[key] = next
		}
		o = next
	}
	return o
}

// assign sets the value under a path of keys; nil removes it.
func assign(o object, value any, keys ...string) {
	parents, last := keys[:len(keys)-1], keys[len(keys)-1]
	if value == nil {
		delete(child(o, parents...), last)
		return
	}
	ensure(o, parents...)[last] = value
}

// fill adds the defaults that o lacks, at every depth.
func fill(o, defaults object) {
	for key, value := range defaults {
		nested, isObject := value.(object)
		switch {
		case isObject:
			fill(ensure(o, key), nested)
		case o[key] == nil && value != nil:
			o[key] = value
		}
	}
}

// pick returns those of the named fields that o has.
func pick(o object, names ...string) object {
	picked := object{}
	for _, name := range names {
		assign(picked, o[name], name)
	}
	return picked
}

// with returns a shallow copy of o with changes; a nil change removes its field.
func with(o, changes object) object {
	merged := make(object, len(o)+len(changes))
	maps.Copy(merged, o)
	for key, value := range changes {
		assign(merged, value, key)
	}
	return merged
}

func clone(o object) object { return cloneValue(o).(object) }

func cloneValue(v any) any {
	switch v := v.(type) {
	case object:
		copied := make(object, len(v))
		for key, value := range v {
			copied[key] = cloneValue(value)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, value := range v {
			copied[i] = cloneValue(value)
		}
		return copied
	}
	return v
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// digest is a stable number for a value.
func digest(v any) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, v)) // maps print in key order
	return binary.BigEndian.Uint64(sum[:])
}

// tag spells a number as an etag or fingerprint.
func tag(n uint64) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, n))
}

func newTag() string { return tag(rand.Uint64()) }

// digits spells n as a decimal id of a fixed width, at most 19.
func digits(n uint64, width int) string { return "1" + fmt.Sprintf("%020d", n)[21-width:] }

func newDigits(width int) string { return digits(rand.Uint64(), width) }

// letters spells n as a lower-case word of at most 13 letters.
func letters(n uint64, width int) string {
	word := make([]byte, width)
	for i := range word {
		word[i], n = 'a'+byte(n%26), n/26
	}
	return string(word)
}

// address makes up a stable IPv4 address under a two-part prefix.
func address(prefix string, seed any) string {
	n := digest(seed)
	return fmt.Sprintf("%s.%d.%d", prefix, n%250, 2+n>>8%250)
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func parentPath(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// ownerPath returns the resource whose collection holds the one at path.
func ownerPath(path string) string { return parentPath(parentPath(path)) }

// segmentAfter returns the id that follows a collection's name in a path, or "".
func segmentAfter(path, collection string) string {
	found := false
	for segment := range strings.SplitSeq(path, "/") {
		if found {
			return segment
		}
		found = segment == collection
	}
	return ""
}

// oneSegment keeps an id that has slashes in one segment of a store key.
func oneSegment(id string) string { return strings.ReplaceAll(id, "/", "%2F") }

func plainPath(path string) string { return strings.ReplaceAll(path, "%2F", "/") }

func camelCase(name string) string {
	if !strings.Contains(name, "_") {
		return name
	}
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		words[i+1] = capitalised(word)
	}
	return strings.Join(words, "")
}

func capitalised(word string) string {
	first := min(1, len(word))
	return strings.ToUpper(word[:first]) + word[first:]
}

func uncapitalised(word string) string {
	first := min(1, len(word))
	return strings.ToLower(word[:first]) + word[first:]
}

func nilIfEmpty(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func nilIfNone(items []any) any {
	if len(items) == 0 {
		return nil
	}
	return items
}
