package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// codeBlocks returns the text of a page's fenced blocks of one language.
func codeBlocks(t *testing.T, page, language string) string {
	t.Helper()
	text := checkoutFile(t, page)
	var blocks strings.Builder
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks.WriteString(block[1])
	}
	if blocks.Len() == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks.String()
}

// runScript runs shell lines at the top of the checkout, and returns all that they print.
func runScript(t *testing.T, script string, environment ...string) string {
	t.Helper()
	testenv.Require(t, "curl")
	shell := exec.CommandContext(t.Context(), testenv.Require(t, "bash"), "-euo", "pipefail", "-c", script)
	shell.Dir = testenv.Root(t)
	shell.Env = append(environment, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	printed, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("the script ended with %v:\n%s", err, printed)
	}
	return string(printed)
}

func TestTheReadmesCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	binary := gatewaytest.Binary(t)
	serve := exec.Command(binary, "serve", "--sandbox", "--listen=127.0.0.1:0", "--state="+filepath.Join(t.TempDir(), "state.db"))
	gateway := startGatewayProcess(t, serve)

	here := strings.NewReplacer("http://127.0.0.1:8080", gateway.URL, "\ngateway ", "\n"+binary+" ")
	printed := runScript(t, here.Replace(codeBlocks(t, "README.md", "sh")))
	if ready := regexp.MustCompile(`"state": ?"READY"`).FindAllString(printed, -1); len(ready) != 2 {
		t.Errorf("the two curl lines did not both print a ready service:\n%s", printed)
	}
	if plan := codeBlocks(t, "README.md", "text"); !strings.Contains(printed, plan) {
		t.Errorf("the README shows:\n%s\nbut the commands printed:\n%s", plan, printed)
	}
}

// anchorsOf returns the anchors that GitHub makes of a page's headings.
func anchorsOf(page []byte) (anchors []string) {
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAll(page, nil)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllSubmatch(prose, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(string(heading[1])), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// allPages returns the pages at the top of the checkout, and those at any depth under docs.
func allPages(t *testing.T) []string {
	t.Helper()
	root := testenv.Root(t)
	pages, err := filepath.Glob(filepath.Join(root, "*.md"))
	mustSucceed(t, err)
	mustSucceed(t, filepath.WalkDir(filepath.Join(root, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	}))
	return pages
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	for _, page := range allPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(readFile(t, page)), -1) {
			name, anchor := cmp.Or(link[1], filepath.Base(page)), link[2]
			target := filepath.Join(filepath.Dir(page), name)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), name)
			} else if anchor != "" && !slices.Contains(anchorsOf(readFile(t, target)), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", filepath.Base(page), anchor, name)
			}
		}
	}
}
