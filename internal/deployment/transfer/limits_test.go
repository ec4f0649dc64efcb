package transfer

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func TestOnlyValuesCountAsValues(t *testing.T) {
	for text, want := range map[string]int{
		`[1, 2, 3]`:            3,
		`{"a": [{}, {}]}`:      17,
		`["1,2,[3],{4}"]`:      1,
		`["a \",{ b", 2]`:      2,
		`["ends in \\", {}]`:   7,
		`{"a,b": "\\\",\\\\"}`: 5,
	} {
		whole, piecemeal := Meter{Limits: Largest}, Meter{Limits: Largest}
		_ = whole.add([]byte(text))
		for _, c := range []byte(text) {
			_ = piecemeal.add([]byte{c})
		}
		if whole.values != want || piecemeal.values != want {
			t.Errorf("%s has %d values, or %d byte by byte; want %d", text, whole.values, piecemeal.values, want)
		}
	}
}

func TestAnArchivePastALimitIsRefusedUndecoded(t *testing.T) {
	var utf16 strings.Builder
	utf16.WriteString("\xff\xfe")
	for _, c := range `["\"", 1, 2, 3, 4]` {
		utf16.WriteString(string(c) + "\x00")
	}
	for text, want := range map[string]string{
		strings.Repeat(" ", 1<<20+1): "limit of 1 MiB",
		"[1, 2, 3, 4, 5]":            "limit of 4 values",
		utf16.String():               "limit of 4 values",
		"[1, 2, 3, 4]":               "not a file from gateway export",
	} {
		if _, err := ParseArchive([]byte(text), Limits{Size: 1 << 20, Values: 4}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnAdminsExportIsRefusedOneBytePastItsLimit(t *testing.T) {
	meter := Meter{Limits: LimitsFor(model.Actor{Everywhere: true}), size: 768<<20 - 1}
	if _, err := meter.Write([]byte(" ")); err != nil {
		t.Fatal(err)
	}
	if _, err := meter.Write([]byte(" ")); err == nil || !strings.Contains(err.Error(), "768 MiB") {
		t.Errorf("got %v, want a refusal that names 768 MiB", err)
	}
}
