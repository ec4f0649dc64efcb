package sensitive

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

func TestMark(t *testing.T) {
	var rule Rule
	for _, text := range []string{"payload.data", "auth", "users.pin", "keys.*.bytes"} {
		path, err := document.ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		rule = append(rule, path)
	}
	// Each body has "hide" where a leaf is sensitive, and nowhere else.
	for _, text := range []string{
		`{"password": "hide", "passwordPolicy": "show", "apiKey": ["hide"]}`,
		`{"oidcToken": {"audience": "show"}, "token": {"value": "hide"}}`,
		`{"password": "", "usePassword": true, "rootPassword": null}`,
		`{"env": [{"name": "DB_PASSWORD", "value": "hide"}, {"key": "x-token", "value": "hide"}, {"name": "MODE", "value": "show"}]}`,
		`{"m": [{"fieldName": "key", "location": "QUERY", "value": "hide"}, {"fieldName": "key", "location": "PATH", "value": "show"}]}`,
		`{"payload": {"data": "hide", "crc": "show"}, "data": "show", "other": {"payload": {"data": "show"}}}`,
		`{"auth": {"any": [{"depth": "hide"}]}, "users": [{"pin": "hide", "id": "show"}], "keys": {"a": {"bytes": "hide", "id": "show"}}}`,
	} {
		var body map[string]any
		if err := document.DecodeJSON([]byte(text), &body); err != nil {
			t.Fatal(err)
		}
		value.MapAt(rule.Mark(body), func(leaf any, at document.Path) any {
			bare := value.Bare(leaf)
			alone := rule.MarkAt(bare, at, body)
			if want := bare == "hide"; value.Is[value.Sensitive](leaf) != want || value.Is[value.Sensitive](alone) != want {
				t.Errorf("%s of %s is %#v, and alone %#v", at, text, leaf, alone)
			}
			return leaf
		})
	}
}

func TestScrub(t *testing.T) {
	s := Scrubber{}
	s.AddLeaves([]any{value.Hide("p@ss \"word\"\n"), value.Hide("hunter"), value.Hide("hunter-two"), value.Hide("act"), value.Hide("dact"), "open"})
	for message, want := range map[string]string{
		`no p@ss "word" here`:      "no # here",
		`{"a": "p@ss \"word\"\n"}`: `{"a": "#"}`,
		"?q=p%40ss+%22word%22":     "?q=#",
		"Basic aHVudGVy":           "Basic #",
		"hunter-two and hunter":    "# and #",
		"an open action":           "an open action",
	} {
		want = strings.ReplaceAll(want, "#", value.Redacted)
		if got := s.Scrub(s.Scrub(message)); got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}
