package state

import "encoding/json"

// Baseline is what a resource has that no config declares: as the server made it or as it was at first contact,
// moved on by our own writes. Every plan loads it and none needs it, so its parts stay encoded; package baseline
// reads and writes them. A part that is nil is not known, as in a record from format 1.
type Baseline struct {
	Fields json.RawMessage `json:"fields,omitempty"`
	// FieldsBefore has the live fields from before a write that is in doubt.
	FieldsBefore json.RawMessage `json:"fieldsBefore,omitempty"`
	Grants       json.RawMessage `json:"grants,omitempty"`
}
