package access

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "access.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustNew(t *testing.T, opts Options) *Checker {
	t.Helper()
	checker, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

// rights sums up a token: the caller's name, their roles in projects a, b and c, and their reach from a.
func rights(t *testing.T, checker *Checker, token string) string {
	t.Helper()
	caller, err := checker.Authenticate(t.Context(), token)
	if err != nil {
		if token != "" && strings.Contains(err.Error(), token) {
			t.Errorf("the error quotes the token: %v", err)
		}
		if errors.Is(err, ErrUnauthenticated) {
			return "refused"
		}
		return "unchecked"
	}
	summary := caller.Name
	for _, project := range []string{"a", "b", "c"} {
		role, err := caller.Role(t.Context(), project)
		if err != nil {
			return "unchecked"
		}
		summary += " " + role.String()
	}
	all, editable, err := caller.Reach(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(summary, " ", all, editable)
}

func TestNobodyIsAllowedByDefault(t *testing.T) {
	for _, opts := range []Options{{}, {Open: true, Token: "secret"}, {Open: true, File: writeFile(t, "# none yet\n")}} {
		for _, token := range []string{"", "guess"} {
			if got := rights(t, mustNew(t, opts), token); got != "refused" {
				t.Errorf("%+v, %q: %s", opts, token, got)
			}
		}
	}
	if got := rights(t, mustNew(t, Options{Open: true}), ""); got != "sandbox admin admin admin true []" {
		t.Errorf("open: %s", got)
	}
	if _, err := New(Options{Token: " \n"}); err == nil {
		t.Error("a blank token was accepted")
	}
}

func TestStaticTokens(t *testing.T) {
	checker := mustNew(t, Options{Token: "main-secret\n", File: writeFile(t, fmt.Sprintf(`
tokens:
- {name: ci, token: ci-0123456789abcdef}
- {name: wide, sha256: "%X"}
- {name: boss, token: boss-0123456789abcdef}
- {name: idle, token: idle-0123456789abcdef}
grants:
- {role: editor, projects: [a, c], members: ["token:ci"]}
- {role: viewer, projects: ["*", a], members: ["token:ci"]}
- {role: editor, projects: ["*"], members: ["token:wide"]}
- {role: admin, projects: [b], members: ["token:boss"]}
`, digestOf("wide-secret")))})
	for token, want := range map[string]string{
		"main-secret":           "token:gateway admin admin admin true []",
		"ci-0123456789abcdef":   "token:ci editor viewer editor false [a c]",
		"wide-secret":           "token:wide editor editor editor false [*]",
		"boss-0123456789abcdef": "token:boss none admin none false [b]",
		"idle-0123456789abcdef": "token:idle none none none false []",
		"ci-0123456789abcde":    "refused",
	} {
		if got := rights(t, checker, token); got != want {
			t.Errorf("%s: got %s, want %s", token, got, want)
		}
	}
}

func TestMistakesInTheAccessFile(t *testing.T) {
	for text, want := range map[string]string{
		"grants: []\ntokens: []\ngrants: []":                      `:3: the key "grants" is already at `,
		`projects: {a: {actAs: me@example.com}}`:                  "projects.a.actAs: must be a service account's address",
		`projects: {a: {actAs: }}`:                                "projects.a.actAs: must be",
		`projects: {"123": {actAs: d@a.iam.gserviceaccount.com}}`: "by its id",
		`projects: {a: }`:                                         "projects.a: give it approvals, actAs or accounts",
		`grant: []`:                                               `did you mean "grants"`,
		`tokens: [{name: a, token: hunter2}]`:                     ":1: tokens[0]: a token needs at least 16",
		`tokens: [{name: a, sha256: abcd}]`:                       "64 hexadecimal",
		`tokens: [{name: a}]`:                                     "either token or sha256",
		`tokens: [{name: a, token: hunter2-hunter2-x}, {name: b, token: hunter2-hunter2-x}]`: "same token as token:a",
		`grants: [{role: owner, projects: [a], members: ["user:a@b.example"]}]`:              "grants[0].role",
		`grants: [{role: viewer, members: ["user:a@b.example"]}]`:                            "must list project ids",
		`grants: [{role: viewer, projects: [a/b], permission: a.b.c}]`:                       "not a project id",
		`grants: [{role: viewer, projects: [a]}]`:                                            "either members or permission",
		`grants: [{role: viewer, projects: [a], members: ["group:g@b.example"]}]`:            "grant by permission",
		`grants: [{role: viewer, projects: [a], members: ["token:x"]}]`:                      "no token is named",
		`grants: [{role: viewer, projects: [a], permission: roles/run.admin}]`:               "not an IAM permission",
		`grants: [{role: viewer, projects: ["*"], permission: a.b.c}]`:                       "a project of their own",
	} {
		_, err := New(Options{File: writeFile(t, text)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "access.yaml") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAGeneratedTokenIsPrivateAndLasts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "token")
	tokens := make([]string, 8)
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() {
			var err error
			if tokens[i], err = LoadOrCreateToken(path); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm() != 0o600 || len(tokens[0]) < minTokenLength || len(slices.Compact(tokens)) != 1 {
		t.Fatalf("got %v, %v, %v", tokens, info, err)
	}
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadOrCreateToken(path); err == nil {
		t.Error("a token that others can read was used")
	}
}
