package secret

import (
	"reflect"
	"testing"

	"github.com/dm-gateway/gateway/internal/value"
)

type body = map[string]any

var short, long = value.NewSecret("short/1"), value.NewSecret("long/1")

func testVault() *Vault {
	return &Vault{hashKey: []byte("key"), values: map[value.SecretName]any{"short/1": "shop", "long/1": "a-long-secret"}}
}

func TestRecognize(t *testing.T) {
	v := testVault()
	for name, c := range map[string]struct {
		sent         body
		name         string
		answer, want body
	}{
		"where it was sent":         {body{"a": short}, "", body{"a": "shop"}, body{"a": short}},
		"an older version there":    {body{"a": short}, "", body{"a": "older"}, body{"a": v.Seal("older")}},
		"elsewhere, whole":          {body{"a": short}, "", body{"b": "shop"}, body{"b": short}},
		"a long one inside text":    {body{"a": long}, "", body{"b": "x/a-long-secret"}, body{"b": value.Join("x/", long)}},
		"a short one inside text":   {body{"a": short}, "", body{"b": "shop-runner"}, body{"b": "shop-runner"}},
		"one that the name has":     {body{"a": short}, "services/shop", body{"a": "shop", "id": "shop"}, body{"a": short, "id": "shop"}},
		"another resource's":        {body{"a": short}, "", body{"b": "a-long-secret"}, body{"b": "a-long-secret"}},
		"text that names one":       {body{"a": short}, "", body{"b": long.String()}, body{"b": long.String()}},
		"a password that was moved": {body{"a": value.Hide("hunter2")}, "", body{"b": "hunter2"}, body{"b": value.Hide("hunter2")}},
		"a key that the API made":   {nil, "", body{"privateKeyData": "abc"}, body{"privateKeyData": value.Hide("abc")}},
	} {
		if got := v.Recognize(t.Context(), c.answer, Sent{Properties: c.sent, Body: c.sent, Name: c.name}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, got, c.want)
		}
	}
}

func TestDeriveFollowsALeafThroughAMapping(t *testing.T) {
	v := testVault()
	prefix := func(text string) string { return "Bearer " + text }
	reverse := func(text string) (reversed string) {
		for _, c := range text {
			reversed = string(c) + reversed
		}
		return reversed
	}
	for name, c := range map[string]struct {
		leaf    any
		mapping func(string) string
		want    any
	}{
		"a secret in text":        {long, prefix, value.Join("Bearer ", long)},
		"a secret, transformed":   {long, reverse, v.Seal("terces-gnol-a")},
		"a password in text":      {value.Hide("hunter2"), prefix, value.Hide("Bearer hunter2")},
		"a password, transformed": {value.Hide("hunter2"), reverse, value.Hide("2retnuh")},
		"an unknown, transformed": {value.NewUnknown("$(ref.a.b)"), reverse, value.NewUnknown("$(ref.…)")},
	} {
		properties := body{"in": c.leaf}
		mapped := func(from body) body { return body{"out": c.mapping(from["in"].(string)), "fixed": "shop"} }
		revealed, err := v.Reveal(t.Context(), properties)
		got := v.Derive(t.Context(), properties, mapped(value.Placeholders(properties)), mapped(revealed))
		if want := (body{"out": c.want, "fixed": "shop"}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v and %v, want %#v", name, got, err, want)
		}
	}
}
