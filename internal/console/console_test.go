package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func call(method, target string, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, nil)
	request.Header = header
	reply := httptest.NewRecorder()
	Handler().ServeHTTP(reply, request)
	return reply
}

func TestServesOnlyItsOwnFiles(t *testing.T) {
	for _, c := range []struct {
		method, target string
		status         int
		contentType    string
	}{
		{http.MethodGet, "/", http.StatusOK, "text/html"},
		{http.MethodHead, "/", http.StatusOK, "text/html"},
		{http.MethodGet, "/console/main.js", http.StatusOK, "text/javascript"},
		{http.MethodGet, "/console/css/base.css", http.StatusOK, "text/css"},
		{http.MethodGet, "/console/icon.svg", http.StatusOK, "image/svg+xml"},
		{http.MethodGet, "/console/", http.StatusNotFound, "text/plain"},
		{http.MethodGet, "/console/pages", http.StatusNotFound, "text/plain"},
		{http.MethodGet, "/console/../static/main.js", http.StatusNotFound, "text/plain"},
		{http.MethodGet, "/main.js", http.StatusNotFound, "text/plain"},
		{http.MethodPost, "/", http.StatusMethodNotAllowed, "text/plain"},
	} {
		reply := call(c.method, c.target, nil)
		if got := reply.Header().Get("Content-Type"); reply.Code != c.status || !strings.HasPrefix(got, c.contentType) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.target, reply.Code, got, c.status, c.contentType)
		}
		if got := reply.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") || strings.Contains(got, "unsafe") {
			t.Errorf("%s %s: the policy %q is not strict", c.method, c.target, got)
		}
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	cached := http.Header{"If-None-Match": {call(http.MethodGet, "/console/main.js", nil).Header().Get("ETag")}}
	if reply := call(http.MethodGet, "/console/main.js", cached); reply.Code != http.StatusNotModified {
		t.Errorf("the same file: got %d, want 304", reply.Code)
	}
	if reply := call(http.MethodGet, "/console/api.js", cached); reply.Code != http.StatusOK {
		t.Errorf("another file: got %d, want 200", reply.Code)
	}
}

// With no build step, nothing else would notice a renamed export on a machine without a browser.
func TestEveryImportIsExported(t *testing.T) {
	imports := regexp.MustCompile(`(?m)^import \{ (.+) \} from "(.+)";$`)
	checked := 0
	err := fs.WalkDir(static, "static", func(name string, _ fs.DirEntry, err error) error {
		source, _ := static.ReadFile(name)
		for _, found := range imports.FindAllStringSubmatch(string(source), -1) {
			module, _ := static.ReadFile(path.Join(path.Dir(name), found[2]))
			for imported := range strings.SplitSeq(found[1], ", ") {
				checked++
				if !regexp.MustCompile(`(?m)^export (const|class|(async )?function) ` + imported + `\b`).Match(module) {
					t.Errorf("%s imports %s, which %s does not export", name, imported, found[2])
				}
			}
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
