package dmapi

import (
	"encoding/json"
	"strings"
	"testing"
)

const filtered = `{"name": "web-shop", "id": "12", "description": "My shop (old)", "operation": {"status": "DONE", "progress": 100},
	"labels": [{"key": "team", "value": "web"}, {"key": "stage", "value": "dev"}], "insertTime": "2026-05-01T10:00:00.000+00:00"}`

var filters = map[string]bool{
	`name = web-shop`: true, `name=web`: false, `name != web`: true, `name = web-*`: true, `name:"web-shop"`: true,
	`name eq web.*`: true, `name eq web`: false, `name ne .*shop`: false, `name eq '(api|web)-shop'`: true,
	`description eq My shop.*`: true, `(name eq (api|web)-shop) (description ne "x")`: true, `description = "My shop (old)"`: true,
	`labels.team = web`: true, `labels.team = dev`: false, `labels.owner:*`: false, `labels.stage:*`: true, `labels.owner != me`: true,
	`operation.status = DONE`: true, `operation:*`: true, `operation.error:*`: false, `operation.progress >= 100`: true,
	`id > 9`: true, `id < 12`: false, `id <= 12`: true, `insertTime > "2026-04-30"`: true,
	`name = x OR id = 12`: true, `(name = x) OR(id = 12)`: true, `name = x AND id = 12`: false, `name = web-shop id = 13`: false,
	`(id = 12) OR (name = x) AND (name = y)`: false, `((id = 12))`: true,
}

func TestFilters(t *testing.T) {
	item := fieldsOf(json.RawMessage(filtered))
	for text, want := range filters {
		if keep, err := parseFilter(text); err != nil || keep(item) != want {
			t.Errorf("%s: want %t; the error is %v", text, want, err)
		}
	}
	for _, text := range []string{
		`name`, `name =`, `= x`, `(name = x`, `(name = x))`, `name = "x`, `name eq (`, `name = x AND`, `()`, strings.Repeat("(", 5000),
	} {
		if _, err := parseFilter(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for text := range filters {
		f.Add(text)
	}
	item := fieldsOf(json.RawMessage(filtered))
	f.Fuzz(func(t *testing.T, text string) {
		keep, err := parseFilter(text)
		if err != nil || keep == nil {
			return
		}
		// A filter that stays valid in parentheses must mean the same there.
		if wrapped, err := parseFilter("(" + text + ")"); err == nil && !strings.ContainsAny(text, "()") && wrapped(item) != keep(item) {
			t.Errorf("parentheses changed the meaning of %q", text)
		}
	})
}
