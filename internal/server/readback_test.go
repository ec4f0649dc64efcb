package server_test

import (
	"net/http"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestAUniformUpdateThatTheAPIIgnoresIsNoSuccess(t *testing.T) {
	for _, method := range []string{"PUT", "PATCH"} {
		t.Run(method, func(t *testing.T) {
			g := withRoles(t, app.Options{})
			const topic = "providers/pubsub-v1/projects.topics/orders"
			g.OK("PUT", topic, `{"properties": {"labels": {"team": "red"}}}`)
			g.Sandbox.Inject(sandbox.Fault{MethodID: `topics\.patch$`, Status: http.StatusOK,
				Body: `{"name": "projects/test-project/topics/orders", "labels": {"team": "red"}}`})
			g.Call(method, topic, `{"properties": {"labels": {"team": "blue"}}}`).Want(400, "labels.team")
		})
	}
}
