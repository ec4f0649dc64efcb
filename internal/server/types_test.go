package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

func TestTypesNeedNoProjectButSomeRole(t *testing.T) {
	file := filepath.Join(t.TempDir(), "access.yaml")
	err := os.WriteFile(file, []byte(`
tokens: [{name: viewer, token: `+viewer+`}, {name: outsider, token: `+outsider+`}]
grants: [{role: viewer, projects: [test-project], members: ["token:viewer"]}]
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	published := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"schemas": {"Topic": {"properties": {"labels": {"description": "Words for sorting."}}}}}`))
	})
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: file, Sandbox: published}})
	vic := g.As(t, viewer)
	vic.OK("GET", "/v1/types?query=topic", nil).Has("types[0].type", "gcp-types/pubsub-v1:projects.topics")
	vic.OK("GET", "/v1/providers/pubsub-v1/topics:describe?wait=true", nil).Has("schema.properties.labels.description", "Words for sorting.")
	vic.Call("GET", "/v1/types?query=topic&pageSize=101", nil).Want(400, "pageSize")
	vic.Call("GET", "/v1/types", nil).Want(400, "needs a word")
	g.As(t, outsider).Call("GET", "/v1/types?query=topic", nil).Want(403, "in some project")
}
