package state

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// StoredRecord is a record as a row or an export has it. It is a released format: add fields freely, but never
// rename one or change its meaning.
type StoredRecord struct {
	Record
	Exists bool    `json:"exists,omitempty"`
	Intent *Intent `json:"intent,omitempty"`
	// Marks are those of its bodies. Format 1 has none.
	Marks *value.Marks `json:"marks,omitempty"`
}

// bodies gives the parts that may have typed leaves as one value, whose keys begin the paths of the marks.
func (r *Record) bodies() map[string]any {
	return map[string]any{
		"properties": r.Properties, "applied": r.Applied, "observed": r.Observed, "response": r.Response, "referenced": r.Referenced,
	}
}

func (r *Record) setBodies(bodies map[string]any) {
	r.Properties, _ = bodies["properties"].(map[string]any)
	r.Applied, _ = bodies["applied"].(map[string]any)
	r.Observed, _ = bodies["observed"].(map[string]any)
	r.Response, _ = bodies["response"].(map[string]any)
	r.Referenced, _ = bodies["referenced"].(map[string]any)
}

// Stored returns the record as it is stored.
func (r *Record) Stored() StoredRecord {
	marks := value.MarksOf(r.bodies())
	return StoredRecord{Record: *r, Exists: r.made, Intent: r.intent, Marks: &marks}
}

// Open turns the stored records of one deployment into records.
func Open(stored []StoredRecord) ([]*Record, error) {
	records := make([]*Record, len(stored))
	var unmarked []*Record
	for i, s := range stored {
		r := s.Record
		r.made = s.Exists
		r.intent = s.Intent
		if r.State() == "" {
			return nil, fmt.Errorf("the record of %s has the unknown intent %q", r.Name, s.Intent.Action)
		}
		if s.Marks == nil {
			unmarked = append(unmarked, &r)
		} else {
			r.setBodies(value.Marked(r.bodies(), *s.Marks))
		}
		records[i] = &r
	}
	upgradeFormat1(unmarked)
	return records, nil
}

// OpenRows is Open for what a query has returned.
func OpenRows(rows []store.Record, err error) ([]*Record, error) {
	if err != nil {
		return nil, err
	}
	stored := make([]StoredRecord, len(rows))
	decoder := document.NewSharingDecoder()
	for i, row := range rows {
		if err := decoder.Decode(row.Data, &stored[i]); err != nil {
			return nil, fmt.Errorf("the stored record of %s is damaged: %w", row.Name, err)
		}
		stored[i].ID = row.ID
		stored[i].Name = row.Name
	}
	return Open(stored)
}

// Load returns a deployment's records by name.
func Load(ctx context.Context, s *store.Store, deploymentID int64) ([]*Record, error) {
	return OpenRows(s.Records(ctx, deploymentID))
}

// Row is the record as the store takes it.
func (r *Record) Row(deploymentID int64) store.Record {
	return store.Record{ID: r.ID, DeploymentID: deploymentID, Name: r.Name, Owns: r.ownedKey(), Data: value.Encode(r.Stored())}
}

// Decode reads a stored payload; an absent one is the zero value.
func Decode[T any](data json.RawMessage) (T, error) {
	var v T
	if len(data) == 0 {
		return v, nil
	}
	if err := document.DecodeJSON(data, &v); err != nil {
		return v, fmt.Errorf("stored %T is damaged: %w", v, err)
	}
	return v, nil
}
