package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
)

func TestAnotherProjectsOutputTakesAViewerThere(t *testing.T) {
	t.Parallel()
	accessFile := filepath.Join(t.TempDir(), "access.yaml")
	err := os.WriteFile(accessFile, []byte(`
tokens: [{name: editor, token: `+editor+`}, {name: outsider, token: `+outsider+`}]
grants:
- {role: editor, projects: [other-project], members: ["token:editor", "token:outsider"]}
- {role: viewer, projects: [test-project], members: ["token:editor"]}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: accessFile}})
	g.Deploy("base", config+"\noutputs: [{name: topic, value: $(ref.topic.name)}]")
	const consumer = `resources: [{name: reader, type: "gcp-types/pubsub-v1:projects.subscriptions", properties: {topic: $(out.test-project/base.topic)}}]`
	const owner = "deployments:owner?fullName=projects/test-project/topics/topic"

	stranger := g.As(t, outsider)
	stranger.Project = "other-project"
	stranger.Call("POST", "deployments/app:plan", model.Request{Source: &template.Source{Config: consumer}}).Want(400, "takes a viewer there")
	stranger.Call("GET", owner, nil).Want(404)

	dev := g.As(t, editor)
	dev.Project = "other-project"
	dev.Deploy("app", consumer)
	dev.OK("GET", owner, nil).Has("deployment", "base")
	g.OK("GET", "deployments/base", nil).Has("usedBy[0].output", "topic").Has("usedBy[0].deployment", "")
}
