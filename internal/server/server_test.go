package server_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

func TestWritesAreAuditedWithoutTokensOrBodies(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	g := withRoles(t, app.Options{Log: zap.New(core)})
	const services, private = "providers/run-v2/services", "private-words"
	g.As(t, editor).OK("POST", services+at, strings.Replace(service, "nginx", private, 1))
	g.As(t, editor).OK("DELETE", services+"/web"+at+"&dryRun=true", nil)
	g.As(t, editor).Call("PATCH", services+"/web"+at, `{"`+private+`": 1}`).Want(400)
	g.As(t, viewer).OK("GET", services+"/web"+at, nil)
	g.As(t, viewer).Call("DELETE", services+"/web"+at, nil).Want(403)
	g.As(t, private).Call("DELETE", services+"/web?key="+private, nil).Want(401)
	op := g.As(t, editor).Deploy("shop", config)
	g.Stop()

	var audited []string
	for _, entry := range logs.All() {
		f := entry.ContextMap()
		if line := fmt.Sprint(entry.Message, f); strings.Contains(line, private) || strings.Contains(line, editor) || strings.Contains(line, viewer) {
			t.Errorf("the log holds a token or a body: %s", line)
		}
		if entry.Message == "audit" {
			audited = append(audited, fmt.Sprintf("%s|%s|%s|%s|%s", f["caller"], f["method"], f["target"], f["operation"], f["outcome"]))
		}
	}
	want := []string{
		"token:editor|POST|web||OK", "token:editor|PATCH|||INVALID_ARGUMENT", "token:viewer|DELETE|||PERMISSION_DENIED",
		"|DELETE|||UNAUTHENTICATED", "token:editor|POST|shop|" + op.Name + "|ACCEPTED",
	}
	if !slices.Equal(audited, want) {
		t.Errorf("audited %q, want %q", audited, want)
	}
	if requests := logs.FilterMessage("request").Len(); requests != 8 {
		t.Errorf("%d requests were logged, not 8", requests)
	}
}

func TestMetricsCountByRouteAndNotByPath(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("shop", config)
	g.Call("GET", "/no/such/page", nil).Want(404).Has("error.status", "NOT_FOUND")
	metrics := g.OK("GET", "/metrics", nil).Want(200,
		`gateway_http_request_duration_seconds_count{method="POST",route="/v1/projects/{project}/deployments/{name}:apply",status="200"} 1`,
		"gateway_upstream_calls_total", "gateway_operations_running", "go_goroutines")
	if strings.Contains(string(metrics.Body), "such/page") {
		t.Error("a caller's path became a label")
	}
}

func TestALargeBodyIsRefused(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{Open: true, App: app.Options{UniformOnly: true}})
	large := strings.Repeat(" ", rest.MaxBody+1)
	for name, body := range map[string]io.Reader{"announced": strings.NewReader(large), "chunked": io.MultiReader(strings.NewReader(large))} {
		response, err := http.Post(g.URL+"/v1/projects/p/providers/run-v2/services"+at, "application/json", body)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("a body that is %s got %d", name, response.StatusCode)
		}
	}
}

func TestTheConsoleGetsOnlyWhatIsNoAPI(t *testing.T) {
	t.Parallel()
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "page") })
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: page}})
	anyone := g.As(t, "")
	anyone.Call("GET", "/console/app.js", nil).Want(200, "page")
	anyone.Call("GET", "/v1/nothing", nil).Want(401)
	anyone.Call("POST", "/", nil).Want(401)
	g.Call("GET", "/v1/nothing", nil).Want(404)
}
