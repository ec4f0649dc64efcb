package value

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
)

var (
	password = Hide("hunter2")
	dsn      = NewSecret("dsn/versions/1")
	address  = NewUnknown("$(ref.db.ip)")
)

func TestJoinHasTheTypeThatItsPiecesCallFor(t *testing.T) {
	for name, c := range map[string]struct {
		pieces []any
		is     func(any) bool
		shown  string
	}{
		"text":                   {[]any{"port ", json.Number("80")}, Is[string], "port 80"},
		"text like a marker":     {[]any{Redacted, "$(secret.x)"}, Is[string], "(redacted)$(secret.x)"},
		"a password":             {[]any{"me:", password}, Is[Sensitive], Redacted},
		"a secret":               {[]any{"--dsn=", dsn}, Is[Secret], "--dsn=$(secret.dsn/versions/1)"},
		"both":                   {[]any{password, dsn}, Is[Secret], Redacted},
		"a password, incomplete": {[]any{password, "@", address}, Is[Unknown], "(redacted)@$(ref.db.ip)"},
		"a withheld piece":       {[]any{password, address, Withheld{"?"}}, Is[Withheld], "(redacted)$(ref.db.ip)?"},
	} {
		if joined := Join(c.pieces...); !c.is(joined) || Show(joined) != c.shown {
			t.Errorf("%s: got the %T %q, want %q", name, joined, Show(joined), c.shown)
		}
	}
}

func TestTextBesideASecretNeverNamesAnother(t *testing.T) {
	for _, texts := range [][]any{{"$(secret.other)"}, {"$", "(secret.other)"}, {"$(sec", "ret.other)"}, {"$($)(secret.other)"}} {
		once := Join(slices.Concat(texts, []any{dsn})...)
		twice := Join(once, "!").(Secret)
		if want := []any{joinText(texts), SecretName("dsn/versions/1"), "!"}; !slices.Equal(twice.Pieces(), want) {
			t.Errorf("%q: got %q, want %q", texts, twice.Pieces(), want)
		}
	}
}

func TestMarksGiveAStoredValueItsTypesBack(t *testing.T) {
	typed := map[string]any{
		"env":  []any{map[string]any{"a.b[0]": password}, dsn, Hide(dsn)},
		"seen": Digest{"hmac-sha256:x"}, "lost": Withheld{Redacted},
		"text": []any{Redacted, "hmac-sha256:x", dsn.String()},
	}
	var stored struct {
		Body  map[string]any
		Marks Marks
	}
	if err := json.Unmarshal(Encode(map[string]any{"Body": typed, "Marks": MarksOf(typed)}), &stored); err != nil {
		t.Fatal(err)
	}
	if got := Marked(stored.Body, stored.Marks); !reflect.DeepEqual(got, typed) {
		t.Errorf("got %#v, want %#v", got, typed)
	}
}

func TestAPlaceholderKeepsItsTypeAndShowsNoPassword(t *testing.T) {
	for leaf, want := range map[any]any{dsn: dsn, address: address, password: Sensitive{}, Withheld{Redacted}: Withheld{Redacted}} {
		text := Placeholders(leaf).(string)
		if back, ok := FromPlaceholder(text); !ok || back != want {
			t.Errorf("%#v came back as %#v", leaf, back)
		}
		if shown := Untag(text); shown != Show(leaf) || IsPlaceholder(shown) {
			t.Errorf("%#v is shown as %q", leaf, shown)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b any
		want bool
	}{
		{json.Number("1.0"), json.Number("1"), true},
		{json.Number("9007199254740993"), json.Number("9007199254740992"), false},
		{map[string]any{"a": nil}, map[string]any{}, true},
		{map[string]any{"a": false}, map[string]any{}, false},
		{[]any{"a", "b"}, []any{"b", "a"}, false},
		{dsn, dsn.String(), false},
	} {
		if Equal(c.a, c.b) != c.want || Equal(c.b, c.a) != c.want {
			t.Errorf("Equal(%#v, %#v) is not %v", c.a, c.b, c.want)
		}
	}
}
