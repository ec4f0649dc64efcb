package packed

import (
	"bytes"
	"encoding/json"
)

// Hints are what an API's protocol buffers say of one schema, and its description does not.
type Hints struct {
	// OneOf lists the groups of fields of which the schema takes only one.
	OneOf     [][]string `json:"oneOf,omitempty"`
	Unordered []string   `json:"unordered,omitempty"`
}

// AppendHints adds one schema's line to a table of hints. The line has the member's name, a tab, the schema's
// name, a tab and JSON.
func AppendHints(table []byte, member, schema string, hints Hints) ([]byte, error) {
	text, err := json.Marshal(hints)
	return append(append(append(table, member+"\t"+schema+"\t"...), text...), '\n'), err
}

// FindHints returns a schema's hints, or none if the table lacks it.
func FindHints(table []byte, member, schema string) (hints Hints) {
	_, rest, found := bytes.Cut(table, []byte("\n"+member+"\t"+schema+"\t"))
	if line, _, _ := bytes.Cut(rest, []byte("\n")); found {
		_ = json.Unmarshal(line, &hints) // the generator wrote it
	}
	return hints
}
