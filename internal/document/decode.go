package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// APIs' answers are read with jsontext, which is several times as fast as encoding/json.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// lenient takes what encoding/json takes.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var errNoObject = errors.New("expected {")

// DecodeValue is DecodeJSON for a value of no Go type.
func DecodeValue(data []byte) (any, error) { return decodeWhole(data, nil) }

// PickJSON checks that data is one JSON object, and decodes only the fields with those names.
func PickJSON(data []byte, names []string) (map[string]any, error) {
	value, err := decodeWhole(data, names)
	object, isObject := value.(map[string]any)
	if err == nil && !isObject {
		err = errNoObject
	}
	return object, err
}

func decodeWhole(data []byte, wanted []string) (any, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), lenient)
	value, err := valueReader{Decoder: decoder}.next(wanted)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailingText
	}
	return value, nil
}

// valueReader makes JSON values of a decoder's tokens. The decoder bounds the depth.
type valueReader struct {
	*jsontext.Decoder
	// known, if set, has the values read so far by their JSON, and text is the decoder's input.
	known map[string]any
	text  string
}

// next keeps only an object's wanted fields, if any are named.
func (r valueReader) next(wanted []string) (any, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		opening := r.InputOffset() - 1
		fields, err := r.fields(wanted)
		return r.shared(fields, opening), err
	case '[':
		opening := r.InputOffset() - 1
		items, err := r.items()
		return r.shared(items, opening), err
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func (r valueReader) items() ([]any, error) {
	items := []any{}
	for r.PeekKind() != ']' {
		item, err := r.next(nil)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.ReadToken()
	return slices.Clip(items), err
}

func (r valueReader) fields(wanted []string) (map[string]any, error) {
	fields := map[string]any{}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		if wanted == nil || slices.Contains(wanted, token.String()) {
			name := token.String() // the token does not outlast the next read
			fields[name], err = r.next(nil)
		} else {
			_, err = r.ReadValue()
		}
		if err != nil {
			return nil, err
		}
	}
}

// shared returns an earlier value in place of the one that has just ended, if both have the same JSON.
func (r valueReader) shared(value any, opening int64) any {
	if r.known == nil {
		return value
	}
	text := r.text[opening:r.InputOffset()]
	if earlier, found := r.known[text]; found {
		return earlier
	}
	r.known[text] = value
	return value
}

// CountTokens counts the keys, values and brackets of JSON without building them, up to its first mistake.
// It stops at the most that could be parsed.
func CountTokens(data []byte) int {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	for count := 0; ; count++ {
		if _, err := decoder.ReadToken(); err != nil || count == 2*maxSeparators {
			return count
		}
	}
}
