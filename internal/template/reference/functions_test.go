package reference

import (
	"fmt"
	"strings"
	"testing"
)

func TestFunctionsInReferences(t *testing.T) {
	for _, row := range []struct {
		calls string
		given any
		want  string
	}{
		{"base64Encode()", "blue", "Ymx1ZQ=="},
		{"base64Decode().load().users[1]", "eyJ1c2VycyI6IFsiYSIsICJiIl19", "b"},
		{"toString().base64Encode().base64Decode()", map[string]any{"a": []any{true}}, `{"a":[true]}`},
		{"base64Decode()", "hunter2!", "base64Decode(): its value is not base64"},
		{"base64Decode()", "/w==", "base64Decode(): its value decodes to bytes that are not UTF-8 text"},
		{"base64Encode()", []any{}, "base64Encode(): its value is not text; put toString() before it"},
		{"load()", "{hunter2", "load(): its value is neither JSON nor YAML"},
		{"load().b", "a: hunter2", "load(): its result has nothing at b"},
	} {
		references, err := Find("$(ref.r.a[0]." + row.calls + " )")
		if err != nil || references[0].Path.String() != "a[0]" || references[0].Calls.String() != "."+row.calls {
			t.Fatalf("%s is read as %v, %v", row.calls, references, err)
		}
		got, err := references[0].Calls.Apply(row.given)
		if err != nil {
			got = err.Error()
		}
		if got != row.want {
			t.Errorf("%s of %v is %v, want %s", row.calls, row.given, got, row.want)
		}
	}
	for calls, want := range map[string]string{".upper()": "there is no function upper()", strings.Repeat(".toString()", maxCalls+1): "limit"} {
		if _, err := Find("$(ref.r.a" + calls + ")"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", calls, err)
		}
	}
}
