package e2e

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/testenv"
)

const (
	tutorialPage = "docs/start/tutorial.md"
	errorsPage   = "docs/how-to/errors.md"
)

// sectionsOf returns the text under each second-level heading of a page.
func sectionsOf(t *testing.T, path string) map[string]string {
	t.Helper()
	sections := map[string]string{}
	for _, section := range strings.Split(checkoutFile(t, path), "\n## ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		sections[heading] = text
	}
	return sections
}

// followOnTheSandbox follows a page that starts from the tutorial's sandbox. The page may start that with other flags.
func (r *reader) followOnTheSandbox(page string) {
	r.t.Helper()
	setUp, steps := blocksOf(sectionsOf(r.t, tutorialPage)["Start the sandbox"]), blocksOf(page)
	if len(setUp) != 2 || len(steps) == 0 {
		r.t.Fatalf("want a block for each of two terminals and some steps, got %d and %d", len(setUp), len(steps))
	}
	if strings.HasPrefix(steps[0].text, "gateway serve ") {
		setUp[0], steps = steps[0], steps[1:]
	}
	r.follow(append(setUp, steps...))
}

func TestManualTutorialNeedsOnlyTheBinary(t *testing.T) {
	t.Parallel()
	steps := blocksOf(checkoutFile(t, tutorialPage))
	if len(steps) == 0 {
		t.Fatal("the tutorial has no steps")
	}
	newReader(t).follow(steps)
}

func TestManualHowToPagesDoWhatTheyShow(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "how-to", "*.md"))
	mustSucceed(t, err)
	for _, page := range pages {
		name := filepath.Base(page)
		if name == "errors.md" || name == "github.md" {
			continue // each has a test of its own
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newReader(t).withTools()
			flags := startFlagService(t)
			r.addresses = []string{"https://flags.example.com", flags.URL, "flags.example.com", flags.Listener.Addr().String()}
			r.followOnTheSandbox(string(readFile(t, page)))
		})
	}
}

func TestManualHasAWayOutOfEveryErrorCode(t *testing.T) {
	t.Parallel()
	const general = "Other codes"
	sections := sectionsOf(t, errorsPage)
	rows := captures(t, "(?m)^\\| `(\\w+)` \\|", sections[general])
	if diff := cmp.Diff(captures(t, `= Code\{.*"(\w+)"\}`, sourceOf(t, "internal/server/rest")), rows); diff != "" {
		t.Errorf("the page's table is not the codes of refused requests (-codes +rows):\n%s", diff)
	}
	delete(sections, general)
	headings := slices.Sorted(maps.Keys(sections))
	if diff := cmp.Diff(captures(t, `\bCode\w+ += "(\w+)"`, sourceOf(t, "internal/deployment/model")), headings); diff != "" {
		t.Errorf("the page's headings are not the codes of faults (-codes +headings):\n%s", diff)
	}
}

// sourceOf joins the Go files of a package.
func sourceOf(t *testing.T, folder string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testenv.Root(t), folder, "*.go"))
	mustSucceed(t, err)
	var source []byte
	for _, file := range files {
		source = append(source, readFile(t, file)...)
	}
	return string(source)
}

// captures returns what the pattern's group matches in the text, sorted and once each.
func captures(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestManualWaysOutOfErrorsWork(t *testing.T) {
	t.Parallel()
	causes := sectionsOf(t, "e2e/testdata/error_causes.md")
	for code, wayOut := range sectionsOf(t, errorsPage) {
		if causes[code] == "" && len(blocksOf(wayOut)) == 0 {
			continue
		}
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			r := newReader(t).withTools()
			r.followOnTheSandbox(causes[code])
			if !strings.Contains(r.printed, code) {
				t.Fatal("the last command of the cause did not print the code")
			}
			steps := blocksOf(wayOut)
			if len(steps) == 0 {
				t.Fatal("the page has no commands to run")
			}
			r.follow(steps)
		})
	}
}

// startFlagService serves the made-up API of the page on third-party APIs.
func startFlagService(t *testing.T) *httptest.Server {
	description := checkoutFile(t, "e2e/testdata/flags_openapi.yaml")
	var flags sync.Map
	routes := http.NewServeMux()
	routes.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, description) })
	routes.HandleFunc("/flags/{name}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "my-api-key" {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		name := r.PathValue("name")
		if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body)
			flags.Store(name, body)
		}
		flag, found := flags.Load(name)
		if !found {
			http.NotFound(w, r)
			return
		}
		if r.Method == http.MethodDelete {
			flags.Delete(name)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(flag.([]byte))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server
}
