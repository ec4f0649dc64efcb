// Package testenv finds what tests need from the machine, skips them where it is absent,
// and holds the checks that several packages' tests share.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// T is the part of testing.TB that the bench has too.
type T interface {
	Helper()
	Cleanup(func())
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// startDir is the tested package's folder. It is read before any test can change directory.
var startDir, _ = os.Getwd()

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no folder above %q has a go.mod", startDir)
	return ""
}

// Shared returns the path of rel in the folder of reference material beside the checkout.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", rel)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is absent", rel)
	}
	return path
}

// Require returns the path of a program that the test cannot do without.
func Require(t T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test, except in CI, which installs everything.
func Missing(t T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not available, and CI must provide it", what)
	}
	t.Skipf("%s is not available", what)
}
