package store

import (
	"encoding/json"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Record is what the store keeps under one key, SERVICE/PATH. A stored record is replaced, never changed.
type Record struct {
	// Body is the resource. It is nil in operations, in tombstones and in the sandbox's own notes.
	Body   obj.Map `json:"body,omitzero"`
	Policy obj.Map `json:"policy,omitempty"`
	// Notes is what the server knows and never returns.
	Notes obj.Map `json:"notes,omitempty"`
	// Implied marks a resource that no caller made.
	Implied bool `json:"implied,omitempty"`
	// Gone marks a tombstone. What the sandbox never saw may exist beforehand; what it deleted does not.
	Gone bool `json:"gone,omitempty"`
	// BusyUntil is when the resource's last operation ends.
	BusyUntil time.Time  `json:"busyUntil,omitzero"`
	Operation *Operation `json:"operation,omitempty"`

	encoded []byte // the answer to a plain read, kept from the first one
}

// Edited returns a changed copy of r, which may be nil.
func (r *Record) Edited(edit func(*Record)) *Record {
	var next Record
	if r != nil {
		next = *r
	}
	next.encoded = nil
	edit(&next)
	return &next
}

// AsStored shows a resource as the store has it.
func AsStored(r *Record) obj.Map { return r.Body }

// Encode returns the resource's JSON. It keeps the result, so every caller must pass the same view.
func (r *Record) Encode(view func(obj.Map) obj.Map) (encoded []byte, err error) {
	if r.encoded == nil {
		r.encoded, err = json.Marshal(view(r.Body))
	}
	return r.encoded, err
}
