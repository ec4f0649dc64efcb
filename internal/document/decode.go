package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// APIs' answers are read with jsontext, which is several times as fast as encoding/json.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// DecodeValue is DecodeJSON for a value of no Go type.
func DecodeValue(data []byte) (any, error) { return decodeWhole(data, nil) }

// PickJSON checks that data is one JSON object, and decodes only the fields with those names.
func PickJSON(data []byte, names []string) (map[string]any, error) {
	value, err := decodeWhole(data, names)
	object, isObject := value.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("expected {")
	}
	return object, err
}

func decodeWhole(data []byte, wanted []string) (any, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, err := decodeNext(decoder, wanted)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailingText
	}
	return value, nil
}

// decodeNext keeps only an object's wanted fields, if any are named. The decoder bounds the depth.
func decodeNext(decoder *jsontext.Decoder, wanted []string) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeFields(decoder, wanted)
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := decodeNext(decoder, nil)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := decoder.ReadToken()
		return items, err
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func decodeFields(decoder *jsontext.Decoder, wanted []string) (map[string]any, error) {
	fields := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		if wanted == nil || slices.Contains(wanted, token.String()) {
			name := token.String() // the token does not outlast the next read
			fields[name], err = decodeNext(decoder, nil)
		} else {
			_, err = decoder.ReadValue()
		}
		if err != nil {
			return nil, err
		}
	}
}
