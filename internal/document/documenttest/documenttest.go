// Package documenttest lets a test write the value that it expects as YAML.
package documenttest

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/document"
)

// WantYAML fails the test unless got, as a JSON value, is what the YAML says.
func WantYAML(t *testing.T, got any, want string) {
	t.Helper()
	wanted, problems := document.Parse("want", []byte(want))
	actual, err := document.FromValue(got)
	if err = errors.Join(problems.Err(), err); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wanted.Value(), actual.Value()); diff != "" {
		t.Error(diff)
	}
}
