package document

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

var pickers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// PickJSON checks that data is one JSON object, and decodes only the fields with those names.
// It passes over the rest several times as fast as encoding/json can.
func PickJSON(data []byte, names []string) (map[string]any, error) {
	decoder := pickers.Get().(*jsontext.Decoder)
	defer pickers.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, errors.New("expected {")
	}
	picked := make(map[string]any, len(names))
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		at := slices.Index(names, token.String())
		text, err := decoder.ReadValue()
		if err == nil && at >= 0 {
			var value any
			err = DecodeJSON(text, &value)
			picked[names[at]] = value
		}
		if err != nil {
			return nil, err
		}
	}
	_, _ = decoder.ReadToken() // the closing brace, which was peeked at
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailingText
	}
	return picked, nil
}
