package document

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// SharingDecoder decodes many documents that we wrote ourselves. Where their untyped objects and lists are
// equal they are the same, so nobody may change one. A deployment's records then take about half the memory.
// It is not safe for concurrent use.
type SharingDecoder struct {
	reader  valueReader
	options jsonv2.Options
}

// NewSharingDecoder returns a decoder that has seen nothing.
func NewSharingDecoder() *SharingDecoder {
	d := &SharingDecoder{reader: valueReader{known: map[string]any{}}}
	d.options = jsonv2.JoinOptions(jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(d.object)), lenient)
	return d
}

// Decode is DecodeJSON for a struct whose untyped fields are objects.
func (d *SharingDecoder) Decode(data []byte, into any) error {
	d.reader.text = string(data)
	return jsonv2.Unmarshal(data, into, d.options)
}

func (d *SharingDecoder) object(decoder *jsontext.Decoder, into *map[string]any) error {
	d.reader.Decoder = decoder
	value, err := d.reader.next(nil)
	object, isObject := value.(map[string]any)
	if err == nil && value != nil && !isObject {
		return errNoObject
	}
	*into = object
	return err
}
