package document_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

func TestPickJSONDecodesOnlyTopLevelFieldsThatAreNamed(t *testing.T) {
	got, err := document.PickJSON([]byte(`{"a": 0, "skipped": {"c": 1}, "\u0062": {"n": 1.50}, "a": "x"} `), []string{"a", "b", "c"})
	want := map[string]any{"a": "x", "b": map[string]any{"n": json.Number("1.50")}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestPickJSONRefusesAllButOneWholeObject(t *testing.T) {
	for _, text := range []string{``, `[]`, `null`, `{`, `{"a": 1`, `{"a": 1,}`, `{"z": [1,]}`, `{} {}`, `{}x`, `{"z":` + strings.Repeat("[", 1e5)} {
		if _, err := document.PickJSON([]byte(text), []string{"a"}); err == nil {
			t.Errorf("%.20q was taken", text)
		}
	}
}

func TestDecodeValueAgreesWithDecodeJSON(t *testing.T) {
	for _, text := range []string{
		`{"a": [1, -0.10e+3, 12345678901234567890123, true, false, null, {}, []], "a\n": "\u00e9\ud83d\ude00\ud800"}`,
		"\"a\xffb\"", `{"k": 1, "k": {"x": 2}}`, ` null `, `[]`, ``, `[1,`, `[1 2]`, `{"a" 1}`, `{1: 2}`, `[}`, `01`, `1 1`, `nul`,
	} {
		var want any
		refusal := document.DecodeJSON([]byte(text), &want)
		got, err := document.DecodeValue([]byte(text))
		if (err != nil) != (refusal != nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, %v; want %#v, %v", text, got, err, want, refusal)
		}
	}
}
