package model

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestTheManualListsEveryCode(t *testing.T) {
	page := readAll(t, filepath.Join(testenv.Root(t), "docs", "reference", "codes.md"))
	errorsPart, warningsPart, _ := strings.Cut(page, "\n## Warnings\n")
	const tableRow = "(?m)^\\| `([A-Z_]+)` \\|"
	source := readAll(t, "*.go")
	errorCodes, warningCodes := captured(`\bCode\w+ += "(\w+)"`, source), captured(`\bWarn\w+ += "(\w+)"`, source)
	if len(errorCodes) == 0 || len(warningCodes) == 0 {
		t.Fatal("no constants with codes were found")
	}

	if diff := cmp.Diff(errorCodes, captured(tableRow, errorsPart)); diff != "" {
		t.Errorf("error codes (-declared +listed):\n%s", diff)
	}
	// Some errors are also given as warnings, with no constant of their own.
	listed := slices.DeleteFunc(captured(tableRow, warningsPart), func(code string) bool {
		return slices.Contains(errorCodes, code) && !slices.Contains(warningCodes, code)
	})
	if diff := cmp.Diff(warningCodes, listed); diff != "" {
		t.Errorf("warning codes (-declared +listed):\n%s", diff)
	}
}

// readAll joins the files that a pattern matches.
func readAll(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	var all strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(text)
	}
	return all.String()
}

// captured returns the pattern's first group at each match, sorted.
func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}
