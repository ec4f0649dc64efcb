package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	runV2    = "run.googleapis.com/v2/projects/demo/locations/us-central1"
	runV1    = "us-central1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/demo"
	accounts = "iam.googleapis.com/v1/projects/demo/serviceAccounts"
	web      = runV2 + "/services/web"
	hello    = `{"template": {"containers": [{"image": "gcr.io/cloudrun/hello"}]}}`
)

// cloud sends calls straight to a sandbox.
type cloud struct {
	*sandbox.Sandbox
	t testing.TB
}

func newCloud(t testing.TB, options sandbox.Options) cloud {
	t.Helper()
	s, err := sandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return cloud{s, t}
}

type reply struct {
	t      testing.TB
	call   string
	status int
	text   string
	body   any
}

func (c cloud) send(method, url, body string) reply {
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, httptest.NewRequest(method, "/"+strings.TrimPrefix(url, "https://"), strings.NewReader(body)))
	r := reply{t: c.t, call: method + " " + url, status: recorder.Code, text: recorder.Body.String()}
	_ = json.Unmarshal(recorder.Body.Bytes(), &r.body) // some answers have no body
	return r
}

// ok sends a call that must succeed.
func (c cloud) ok(method, url, body string) reply {
	c.t.Helper()
	r := c.send(method, url, body)
	if r.status >= 300 {
		c.t.Fatalf("%s: %d %s", r.call, r.status, r.text)
	}
	return r
}

func (c cloud) get(url string) reply {
	c.t.Helper()
	return c.ok(http.MethodGet, url, "")
}

// refuses sends a call that must fail with a status, and with some words in its answer.
func (c cloud) refuses(method, url, body string, status int, words string) {
	c.t.Helper()
	if r := c.send(method, url, body); r.status != status || !strings.Contains(r.text, words) {
		c.t.Errorf("%s: got %d %s, want %d with %q", r.call, r.status, r.text, status, words)
	}
}

// at returns the value under a path such as "a b 0 c" as text, or "" if there is none.
func (r reply) at(path string) string {
	v := r.body
	for _, step := range strings.Fields(path) {
		items, _ := v.([]any)
		fields, _ := v.(map[string]any)
		v = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			v = items[i]
		}
	}
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// has checks pairs of a path and its value.
func (r reply) has(pairs ...string) reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s: %s is %q, want %q in %s", r.call, pairs[i], got, pairs[i+1], r.text)
		}
	}
	return r
}

func BenchmarkGetService(b *testing.B) {
	c := newCloud(b, sandbox.Options{})
	c.ok("POST", runV2+"/services?serviceId=web", hello)
	request := httptest.NewRequest(http.MethodGet, "/"+web, nil)
	for b.Loop() {
		c.ServeHTTP(httptest.NewRecorder(), request)
	}
}
