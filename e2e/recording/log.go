// Package recording replays logs of real traffic with Google as a gateway's upstream. It splits a log into the
// lives of single resources, works out the configs that ask for the same, and judges the gateway's requests.
// It knows API descriptions, and nothing of how the gateway reads them.
package recording

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// What stands in for a log's placeholders.
const (
	Project       = "example-project"
	projectNumber = "123456789012"
	scrubbed      = "x-"
)

// Exchange is one call and its answer.
type Exchange struct {
	Method, Host, Path string
	Query              url.Values
	Request, Answer    map[string]any
	Status             int

	// api, method and parameters are unset for a call that no built-in description has.
	api        *discovery.Document
	method     *discovery.Method
	parameters map[string]string
}

var (
	placeholder = regexp.MustCompile(`(\$|%24)(\{|%7B)\w+(\}|%7D)`)
	requestLine = regexp.MustCompile(`^([A-Z]+) (https://\S+)`)
	statusLine  = regexp.MustCompile(`(?m)^(\d{3}) \w.*$`)
	upToVersion = regexp.MustCompile(`^([\w.]+/){0,2}?(v\d\w*|beta|alpha|ui)/`)
	variable    = regexp.MustCompile(`\\\{(\\\+)?([^{}]+?)\\\}`)
)

// Parse reads a log: exchanges between lines of "---", each a request line, headers and a body, then a status
// line, headers and a body. It leaves out those that are not HTTP.
func Parse(log string) []*Exchange {
	var exchanges []*Exchange
	for text := range strings.SplitSeq(placeholder.ReplaceAllStringFunc(log, fillIn), "\n---\n") {
		text = strings.TrimSpace(text)
		request, status := requestLine.FindStringSubmatch(text), statusLine.FindStringSubmatchIndex(text)
		if request == nil || status == nil {
			continue
		}
		if address, err := url.Parse(request[2]); err == nil {
			e := newExchange(request[1], address, bodyOf(text[:status[0]]))
			e.Status, _ = strconv.Atoi(text[status[2]:status[3]])
			e.setAnswer(bodyOf(text[status[1]:]))
			exchanges = append(exchanges, e)
		}
	}
	return exchanges
}

func fillIn(name string) string {
	name = strings.ToLower(strings.Trim(unescaped(name), "${}"))
	known := map[string]string{"projectid": Project, "projectnumber": projectNumber, "uniqueid": "abc123"}
	return cmp.Or(known[name], scrubbed+name)
}

func bodyOf(message string) map[string]any {
	var body map[string]any
	if start := strings.Index(message, "\n{"); start >= 0 {
		_ = document.DecodeJSON([]byte(message[start:]), &body) // what is not JSON counts as no body
	}
	return body
}

func newExchange(method string, address *url.URL, body map[string]any) *Exchange {
	e := &Exchange{Method: method, Host: strings.ToLower(address.Hostname()), Path: strings.Trim(address.EscapedPath(), "/"), Query: url.Values{}}
	e.describe()
	e.Path = strings.TrimSuffix(unescaped(e.Path), "/")
	if e.method == nil {
		return e
	}
	for name, values := range address.Query() {
		if _, own := e.method.Parameters[camelCase(name)]; own {
			e.Query[camelCase(name)] = values
		}
	}
	e.Request, _ = respell(e.api.RequestSchema(e.method), body).(map[string]any)
	return e
}

// unescaped undoes every layer of escapes: Google takes some names escaped once or twice.
func unescaped(path string) string {
	if plain, err := url.PathUnescape(path); err == nil && plain != path {
		return unescaped(plain)
	}
	return path
}

func (e *Exchange) setAnswer(body map[string]any) {
	if e.Answer = body; e.method != nil && e.succeeded() {
		e.Answer, _ = respell(e.api.ResponseSchema(e.method), body).(map[string]any)
	}
}

// describe finds the call's method: of those whose path fits, the one with the most literal text, in the
// newest description.
func (e *Exchange) describe() {
	best := 0
	for _, entry := range discovery.ForHost(e.Host) {
		if !strings.HasPrefix(e.Path, entry.ServicePath) {
			continue
		}
		api, err := discovery.Embedded(entry.Name, entry.Version)
		if err != nil {
			continue
		}
		path := strings.TrimPrefix(e.Path, entry.ServicePath)
		for _, collection := range api.Collections() {
			for _, m := range collection.Methods {
				if score := e.fit(m, path); score > best || score > 0 && score == best && api.Revision > e.api.Revision {
					best, e.api, e.method, e.parameters = score, api, m, match(m.Path, path)
				}
			}
		}
	}
}

func (e *Exchange) fit(m *discovery.Method, path string) int {
	flat := cmp.Or(m.FlatPath, m.Path)
	literal, _, _ := strings.Cut(flat, "{")
	if m.HttpMethod != e.Method || !strings.HasPrefix(path, literal) {
		return 0
	}
	for _, parameter := range m.Parameters {
		if strings.HasSuffix(parameter.Pattern, ".*$") && strings.HasSuffix(flat, "}") { // the id may hold slashes
			last := strings.LastIndex(flat, "{") + 1
			flat = flat[:last] + "+" + strings.TrimPrefix(flat[last:], "+")
		}
	}
	if !strings.Contains(flat, "{+") && strings.Count(flat, "/") != strings.Count(path, "/") {
		return 0
	}
	found := match(flat, path)
	if found == nil {
		return 0
	}
	score := len(path)
	for _, value := range found {
		score -= len(value)
	}
	return score
}

var templates sync.Map

// match gives the value of each variable of a path template, or nil.
func match(template, path string) map[string]string {
	pattern, known := templates.Load(template)
	if !known {
		pattern = regexp.MustCompile("^" + variable.ReplaceAllStringFunc(regexp.QuoteMeta(template), func(v string) string {
			if strings.Contains(v, "+") {
				return "(.+)"
			}
			return "([^/]+)"
		}) + "$")
		templates.Store(template, pattern)
	}
	values := pattern.(*regexp.Regexp).FindStringSubmatch(path)
	if values == nil {
		return nil
	}
	found := map[string]string{}
	for i, name := range variable.FindAllStringSubmatch(regexp.QuoteMeta(template), -1) {
		found[name[2]] = unescaped(values[i+1])
	}
	return found
}

func (e *Exchange) succeeded() bool { return e.Status < http.StatusMultipleChoices }

func (e *Exchange) is(names ...string) bool {
	return e.method != nil && strings.Contains(" "+strings.Join(names, " ")+" ", " "+e.method.Name+" ")
}

func (e *Exchange) writes() bool {
	return e.Method != http.MethodGet && !e.is("getIamPolicy", "testIamPermissions", "wait")
}

// unfinished reports whether the answer is an operation that is still running.
func (e *Exchange) unfinished() bool {
	isOperation := e.method == nil || strings.HasSuffix(e.api.ResponseSchema(e.method).SchemaName(), "Operation")
	return isOperation && e.Answer["done"] != true && !strings.EqualFold(text(e.Answer["status"]), "done")
}

// target is the path without the API's version, and with the project named by its id.
func (e *Exchange) target() string {
	return strings.ReplaceAll(upToVersion.ReplaceAllString(e.Path, ""), projectNumber, Project)
}

func (e *Exchange) String() string {
	return strings.TrimSuffix(e.Method+" "+e.Host+"/"+e.Path+"?"+e.Query.Encode(), "?")
}
