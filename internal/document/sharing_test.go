package document

import (
	"reflect"
	"testing"
)

func TestASharingDecoderGivesEqualObjectsOneMap(t *testing.T) {
	type stored struct {
		Name string         `json:"name"`
		Body map[string]any `json:"body"`
	}
	decoder := NewSharingDecoder()
	var decoded []stored
	for _, text := range []string{
		`{"name": "a", "body": {"size": 12345678901234567890, "limits": {"cpu": [1.50, null]}}}`,
		`{"name": "b", "body": {"size": 2, "limits": {"cpu": [1.50, null]}, "other": {"cpu": [1.5, null]}}}`,
		`{"name": "c", "body": null}`,
	} {
		var got, want stored
		if err := decoder.Decode([]byte(text), &got); err != nil {
			t.Fatal(err)
		}
		if err := DecodeJSON([]byte(text), &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v (%v)", got, want, err)
		}
		decoded = append(decoded, got)
	}
	if reflect.ValueOf(decoded[0].Body["limits"]).Pointer() != reflect.ValueOf(decoded[1].Body["limits"]).Pointer() {
		t.Error("the equal objects are two maps")
	}
	for _, damaged := range []string{`{"body": []}`, `{"body": {"a": [1`, `{"body": {}} x`, ``} {
		if err := decoder.Decode([]byte(damaged), new(stored)); err == nil {
			t.Errorf("%q was decoded", damaged)
		}
	}
}
