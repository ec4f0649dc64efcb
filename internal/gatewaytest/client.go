package gatewaytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// Client calls a gateway, and fails the test when it cannot.
type Client struct {
	URL, Token, Project string

	t    testing.TB
	http *http.Client
}

// NewClient returns a client for a gateway that is running already.
func NewClient(t testing.TB, url, token string) *Client {
	c := &Client{URL: url, Token: token, Project: Project, t: t, http: &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(c.http.CloseIdleConnections)
	return c
}

// As returns the client for a subtest, or with another token.
func (c *Client) As(t testing.TB, token string) *Client {
	other := *c
	other.t, other.Token = t, token
	return &other
}

// Reply is a gateway's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	t testing.TB
}

// Call sends a request. A path with no leading slash lies below /v1/projects/PROJECT/. A body that is
// not a string is sent as JSON. Headers come as name, value, name, value.
func (c *Client) Call(method, path string, body any, headers ...string) Reply {
	c.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/v1/projects/" + c.Project + "/" + path
	}
	request, err := http.NewRequest(method, c.URL+path, bytes.NewReader(c.encode(body)))
	c.check(err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := c.http.Do(request)
	c.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.check(err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: text, t: c.t}
}

func (c *Client) encode(body any) []byte {
	c.t.Helper()
	if text, ok := body.(string); ok || body == nil {
		return []byte(text)
	}
	text, err := json.Marshal(body)
	c.check(err)
	return text
}

func (c *Client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// OK is Call for a request that must answer 200.
func (c *Client) OK(method, path string, body any, headers ...string) Reply {
	c.t.Helper()
	return c.Call(method, path, body, headers...).Want(http.StatusOK)
}

// Want ends the test unless the reply has the status, and each of the texts in its body.
func (r Reply) Want(status int, texts ...string) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %s", r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !bytes.Contains(r.Body, []byte(text)) {
			r.t.Fatalf("the answer lacks %q: %s", text, r.Body)
		}
	}
	return r
}

// Into decodes the body.
func (r Reply) Into(value any) {
	r.t.Helper()
	if err := document.DecodeJSON(r.Body, value); err != nil {
		r.t.Fatalf("%v: %s", err, r.Body)
	}
}

// Text returns the values at a field path such as resources[*].name, joined by commas.
func (r Reply) Text(path string) string {
	r.t.Helper()
	parsed, err := document.ParsePath(path)
	if err != nil {
		r.t.Fatal(err)
	}
	var body any
	r.Into(&body)
	var texts []string
	for _, value := range parsed.Lookup(body) {
		texts = append(texts, fmt.Sprint(value))
	}
	return strings.Join(texts, ",")
}

// Has fails the test unless Text(path) is as wanted.
func (r Reply) Has(path, want string) Reply {
	r.t.Helper()
	if got := r.Text(path); got != want {
		r.t.Errorf("%s is %q, want %q: %s", path, got, want, r.Body)
	}
	return r
}

// Apply sends a request for a deployment, and returns its operation when that is done, well or not.
func (c *Client) Apply(name string, request model.Request) *model.Operation {
	c.t.Helper()
	return c.Wait(c.OK(http.MethodPost, "deployments/"+name+":apply", request).Text("name"))
}

// Deploy creates or updates a deployment, which must succeed.
func (c *Client) Deploy(name, config string, imports ...template.Import) *model.Operation {
	c.t.Helper()
	return c.succeeded(c.Apply(name, model.Request{Source: &template.Source{Config: config, Imports: imports}}))
}

// Destroy deletes a deployment, which must succeed.
func (c *Client) Destroy(name string) *model.Operation {
	c.t.Helper()
	return c.succeeded(c.Wait(c.OK(http.MethodDelete, "deployments/"+name, nil).Text("name")))
}

// Wait returns an operation when it is done, well or not.
func (c *Client) Wait(operation string) *model.Operation {
	c.t.Helper()
	var op model.Operation
	c.OK(http.MethodGet, "operations/"+operation+"?wait=2m", nil).Into(&op)
	if !op.Done() {
		c.t.Fatalf("operation %s is still %s", operation, op.Status)
	}
	return &op
}

func (c *Client) succeeded(op *model.Operation) *model.Operation {
	c.t.Helper()
	if len(op.Errors) > 0 {
		c.t.Fatalf("%s of %s failed:\n%v", op.Type, op.Deployment, op.Errors)
	}
	return op
}
