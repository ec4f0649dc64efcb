package template

import (
	"bytes"
	"encoding/json"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dm-gateway/gateway/internal/document"
)

// Places holds the lines of a resource's fields. Only a message needs them, so until then they stay
// encoded, at a tenth of the size.
type Places struct {
	encoded []byte
	once    sync.Once
	decoded map[string]place
}

// place is where a field or an item was written. File is empty if it is the parent's.
// One on its parent's line is left out.
type place struct {
	File   string           `json:"f"`
	Line   int              `json:"l"`
	Inside map[string]place `json:"in"`
}

// MarshalJSON writes the places as they are stored.
func (p *Places) MarshalJSON() ([]byte, error) { return p.encoded, nil }

// UnmarshalJSON keeps the places for later.
func (p *Places) UnmarshalJSON(data []byte) error {
	p.encoded = bytes.Clone(data)
	return nil
}

func (p *Places) byKey() map[string]place {
	if p == nil {
		return nil
	}
	p.once.Do(func() { _ = json.Unmarshal(p.encoded, &p.decoded) }) // what cannot be read has its resource's line
	return p.decoded
}

// Locate returns the nearest known line of a field, such as properties.template.containers[0].
func (r Resource) Locate(path document.Path) document.Position {
	at, places := r.Position, r.Places.byKey()
	for _, step := range path {
		key := step.Key
		if step.Kind == document.Item {
			key = strconv.Itoa(step.Index)
		}
		place, known := places[key]
		if !known {
			break
		}
		if place.File != "" {
			at.File = place.File
		}
		at.Line, at.Column, places = place.Line, 0, place.Inside
	}
	return at
}

func placesOf(resource *document.Node) *Places {
	encoded := appendPlaces(make([]byte, 0, 512), resource)
	if len(encoded) == 0 {
		return nil
	}
	return &Places{encoded: bytes.Clone(encoded)}
}

// appendPlaces writes the places of a value's parts as a JSON object, or nothing if none has one.
func appendPlaces(out []byte, parent *document.Node) []byte {
	separator := byte('{')
	add := func(key string, n *document.Node) {
		start := len(out)
		out = append(appendQuoted(append(out, separator), key), `:{"l":`...)
		out = strconv.AppendInt(out, int64(n.Line), 10)
		bare := len(out)
		if n.File != parent.File {
			out = appendQuoted(append(out, `,"f":`...), n.File)
		}
		if inside := appendPlaces(append(out, `,"in":`...), n); len(inside) > len(out)+len(`,"in":`) {
			out = inside
		}
		if n.File == "" || len(out) == bare && n.Line == parent.Line {
			out = out[:start]
			return
		}
		out = append(out, '}')
		separator = ','
	}
	for _, entry := range parent.Entries {
		add(entry.Key, entry.Value)
	}
	for i, item := range parent.Items {
		add(strconv.Itoa(i), item)
	}
	if separator == '{' {
		return out
	}
	return append(out, '}')
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it only reports bytes that it has replaced
	return out
}
