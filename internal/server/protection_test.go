package server_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestTheUniformAPIDeletesNothingThatIsProtected(t *testing.T) {
	g := withRoles(t, app.Options{})
	g.Deploy("shop", `resources:
- {name: orders, type: pubsub.v1.topic, properties: {topic: orders}, metadata: {deletePolicy: PREVENT}}
- {name: refunds, type: pubsub.v1.topic, properties: {topic: refunds}}
- {name: web, type: "gcp-types/run-v2:projects.locations.services", metadata: {deletePolicy: PREVENT},
   properties: {location: us-central1, template: {containers: [{image: "app:1"}]}}}
`)
	g.OK("PUT", "providers/pubsub-v1/projects.topics/orders?parent=projects/other-project", `{"properties": {}}`)
	g.Sandbox.ResetCalls()
	for _, call := range [][2]string{
		{"DELETE", "pubsub-v1/projects.topics/orders"},
		{"POST", "pubsub-v1/projects.topics/orders:delete"},
		{"DELETE", "pubsub-v1/projects.topics/orders?parent=projects/" + sandbox.ProjectNumber("test-project")},
		{"DELETE", "run-v1/namespaces.services/web?location=us-central1"},
		{"DELETE", "cloudresourcemanager-v3/projects/test-project"},
	} {
		g.Call(call[0], "providers/"+call[1], nil).Want(400, "RESOURCE_PROTECTED")
	}
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("writes were made all the same: %v", writes)
	}
	g.OK("DELETE", "providers/pubsub-v1/projects.topics/refunds", nil)
	g.OK("DELETE", "providers/pubsub-v1/projects.topics/orders?parent=projects/other-project", nil)
}
