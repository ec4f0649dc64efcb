package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
)

var errTrailingText = errors.New("unexpected text after the JSON value")

// DecodeJSON decodes exactly one JSON value, keeping numbers exact as json.Number.
func DecodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		if errors.Is(err, io.EOF) {
			return errors.New("expected JSON but found nothing")
		}
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errTrailingText
	}
	return nil
}

// FromValue makes a Node of anything that encoding/json can write. A struct keeps its field order.
func FromValue(v any) (*Node, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	n, problems := parseJSON(data, func(int, int) Position { return Position{} }, math.MaxInt)
	return n, problems.Err()
}

// jsonReader builds nodes from valid JSON. YAML 1.1 is not quite a superset: it refuses tabs and surrogate pairs,
// and takes 1e3 for text.
type jsonReader struct {
	data         []byte
	decoder      *json.Decoder
	locate       Locator
	offset, line int
	keys         repeatFinder
}

func parseJSON(data []byte, locate Locator, maxDepth int) (*Node, Problems) {
	r := jsonReader{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), locate: locate, line: 1}
	r.decoder.UseNumber()
	n, problems := r.value(maxDepth)
	if problems != nil {
		return nil, problems
	}
	n.Repeats = r.keys.repeats
	return n, nil
}

func (r *jsonReader) token() (json.Token, Position) {
	token, _ := r.decoder.Token() // The text is known to be valid.
	end := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	return token, r.locate(r.line, 0)
}

func (r *jsonReader) value(depthLeft int) (*Node, Problems) {
	token, at := r.token()
	opening, nested := token.(json.Delim)
	if !nested {
		return NewScalar(at, token), nil
	}
	if depthLeft == 0 {
		return nil, tooDeep(at)
	}
	var items []*Node
	for r.decoder.More() {
		item, problems := r.value(depthLeft - 1)
		if problems != nil {
			return nil, problems
		}
		items = append(items, item)
	}
	r.token()
	if opening == '[' {
		return NewList(at, items), nil
	}
	entries := make([]Entry, len(items)/2)
	for i := range entries {
		key, value := items[2*i], items[2*i+1]
		value.Position = key.Position
		entries[i].Key, _ = key.Text()
		entries[i].Value = value
	}
	r.keys.check(entries)
	return NewMap(at, entries), nil
}

// ScalarText gives a JSON string, number or boolean as text. Any other value has none.
func ScalarText(v any) (text string, ok bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}
