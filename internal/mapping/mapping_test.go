package mapping

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	if err := document.DecodeJSON([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func sampleInput(t testing.TB) Input {
	return decode(t, `{"project": "p", "location": "us-east1", "resource": {"name": "web", "self": {"etag": "e1"},
		"properties": {"my-key": "v", "off": false, "big": 9007199254740993, "self": "mine", "password": "hunter2",
		"labels": {"b": "2", "a.x/y": "1"}, "ports": [{"n": 80}, {"n": 443}, 7]}}}`).(Input)
}

func mustCompile(t testing.TB, location, field, value string) *Mapping {
	t.Helper()
	m, err := Compile(Spec{FieldName: field, Location: location, Value: value}, Caller)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestApplySetsEachPartAndLeavesItsInputsAlone(t *testing.T) {
	const original = `{"metadata": {"keep": 1}, "list": [{"a": 1}]}`
	in, body := sampleInput(t), decode(t, original).(map[string]any)
	req := Request{Body: body}
	err := Apply(t.Context(), []*Mapping{
		mustCompile(t, Path, "name", `"first"`),
		mustCompile(t, Path, "name", `$.concat("projects/", $.project)`),
		mustCompile(t, Path, "name", `$.concat("x/", $.missing)`),
		mustCompile(t, Query, "n", `$.resource.properties.ports[*].n`),
		mustCompile(t, Query, "off", `$.resource.properties.off`),
		mustCompile(t, Header, "x-key", `"key\n"`),
		mustCompile(t, Body, "metadata.labels", `$.resource.properties.labels`),
		mustCompile(t, Body, `metadata.labels["c.d"]`, `.location`),
		mustCompile(t, Body, "list[0].b", `1 + 1`),
	}, in, &req)
	if err != nil {
		t.Fatal(err)
	}
	want := Request{
		Path:   map[string]string{"name": "projects/p"},
		Query:  url.Values{"n": {"80", "443"}, "off": {"false"}},
		Header: http.Header{"X-Key": {"key"}},
		Body: map[string]any{
			"metadata": decode(t, `{"keep": 1, "labels": {"b": "2", "a.x/y": "1", "c.d": "us-east1"}}`),
			"list":     []any{map[string]any{"a": json.Number("1"), "b": json.Number("2")}},
		},
	}
	if diff := cmp.Diff(want, req) + cmp.Diff(decode(t, original), any(body)) + cmp.Diff(sampleInput(t), in); diff != "" {
		t.Error(diff)
	}
}

func TestApplyExplainsAValueThatDoesNotFit(t *testing.T) {
	for _, c := range []struct{ location, field, value, want string }{
		{Path, "name", `.resource`, `PATH mapping of "name": expected a string, number or boolean, but got an object`},
		{Header, "X-A", `"a\r\nX-B: b"`, "line break"},
		{Body, "text.a", `1`, "not an object"},
		{Body, "list[2000000000]", `1`, "no list of that length"},
		{Body, "[0]", `1`, "no list"},
		{Body, "a", `.resource.properties.password + 1`, "cannot add"},
		{Body, "a", `.resource.properties.password | tonumber`, "tonumber"},
		{Body, "a", `.resource.properties.password.x`, "expected an object"},
	} {
		req := Request{Body: map[string]any{"text": "t"}}
		err := Apply(t.Context(), []*Mapping{mustCompile(t, c.location, c.field, c.value)}, sampleInput(t), &req)
		if testenv.WantError(t, err, c.want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func TestTheTokenOnlyMarksARequest(t *testing.T) {
	const bearer = "$.concat(\"Bearer \",$.googleOauth2AccessToken())\n"
	signs, own := mustCompile(t, Header, "authorization", bearer), mustCompile(t, Header, "Authorization", `"Token t"`)
	var req Request
	if err := Apply(t.Context(), []*Mapping{own, signs}, nil, &req); err != nil || !req.Sign || len(req.Header) > 0 {
		t.Errorf("got %+v, %v; want only the mark", req, err)
	}
	if err := Apply(t.Context(), []*Mapping{own}, nil, &req); err != nil || req.Sign || req.Header.Get("Authorization") != "Token t" {
		t.Errorf("got %+v, %v; want the user's header", req, err)
	}
	for _, spec := range []Spec{
		{Location: Header, FieldName: "X-Token", Value: bearer},
		{Location: Query, FieldName: "Authorization", Value: bearer},
		{Location: Body, FieldName: "a", Value: "$.googleOauth2AccessToken()"},
		{Location: Header, FieldName: "Authorization", Value: `$.concat($.project, $.googleOauth2AccessToken())`},
	} {
		_, err := Compile(spec, Operator)
		testenv.WantError(t, err, "only be used in the Authorization header")
	}
}

func TestCompileNamesTheMistake(t *testing.T) {
	for want, spec := range map[string]Spec{
		"fieldName is missing": {Location: Body, Value: "1"},
		"location must be":     {FieldName: "a", Location: "COOKIE", Value: "1"},
		"value is missing":     {FieldName: "a", Location: Body},
		"valid header name":    {FieldName: "a b", Location: Header, Value: "1"},
		"with no *":            {FieldName: "a[*]", Location: Body, Value: "1"},
		"methodMatch":          {FieldName: "a", Location: Body, Value: "1", MethodMatch: "^(get"},
		"needs double quotes":  {FieldName: "a", Location: Body, Value: "application/json"},
	} {
		_, err := Compile(spec, Caller)
		testenv.WantError(t, err, want)
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, name, verb string
		want                bool
	}{
		{"", "list", "GET", true},
		{"^(get|replaceService)$", "replaceService", "PUT", true},
		{"^(get|delete)$", "list", "GET", false},
		{"^(get|delete)$", "deleteCollection", "DELETE", false},
		{"^(GET|DELETE)$", "get", "GET", true},
		{"^(post|put)$", "create", "POST", true},
		{"^create$", "setIamPolicy", "POST", false},
		{"^p", "create", "POST", false},
	} {
		m, err := Compile(Spec{FieldName: "a", Location: Path, Value: "1", MethodMatch: c.pattern}, Caller)
		if err != nil || m.Matches(c.name, c.verb) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestReadsSelf(t *testing.T) {
	for value, want := range map[string]bool{
		`$.resource.self.etag`: true, `$.ifNull($.a, $.resource.self)`: true, `.resource | .self`: true,
		`.resource["self"]`: true, `.resource | {self}`: true, `.resource.properties.a // .resource.self.a`: true,
		`$.resource.properties.self`: false, `.resource.properties.links[0].self`: false,
		`.resource.selfLink`: false, `"self"`: false, `$.concat("a", "self")`: false,
		`.resource.properties.a[.resource.self.key]`: true,
	} {
		if got := mustCompile(t, Body, "a", value).ReadsSelf(); got != want {
			t.Errorf("%s: got %v", value, got)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	in := sampleInput(b)
	for name, value := range map[string]string{
		"path": "$.resource.name", "concat": `$.concat("projects/", $.project, "/services/", $.resource.name)`,
		"jq": `"projects/\(.project)/services/\(.resource.name)"`,
	} {
		mappings, req := []*Mapping{mustCompile(b, Path, "name", value)}, &Request{}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := Apply(b.Context(), mappings, in, req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
