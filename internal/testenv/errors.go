package testenv

import (
	"strings"
	"testing"
)

// WantError ends the test unless err's message holds part.
func WantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one that says %q", err, part)
	}
}
