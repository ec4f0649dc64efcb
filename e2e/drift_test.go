package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestGcloudRunDeployShowsOnlyTheImage(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	s.Deploy("shop", gcloudConfig("app:1", "web")+`- name: knative
  type: gcp-types/run-v1:namespaces.services
  properties: {location: us-central1, metadata: {name: knative}, spec: {template: {spec: {containers: [{image: "app:1"}]}}}}
`)
	// gcloud puts the region in front of the endpoint's host, so the sandbox is its proxy. It tunnels nothing.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawPath = "/" + r.URL.Host + r.URL.EscapedPath()
		r.URL.Path = "/" + r.URL.Host + r.URL.Path
		s.Sandbox.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	env := append(s.env, "http_proxy="+proxy.URL, "CLOUDSDK_AUTH_ACCESS_TOKEN=ci")
	for _, api := range []string{"run", "serviceusage", "cloudresourcemanager"} {
		env = append(env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_"+strings.ToUpper(api)+"=http://"+api+".googleapis.com/")
	}
	for _, name := range []string{"web", "knative"} {
		deploy := exec.CommandContext(t.Context(), s.program, "run", "deploy", name, "--image", "app:2", "--region", "us-central1")
		deploy.Env = env
		if output, err := deploy.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	s.OK(http.MethodGet, "deployments/shop:drift", nil).
		Has("changes[*].fields[*].path", "spec.template.spec.containers[0].image,template.containers[0].image")
}

func TestBaselinesTravelInExports(t *testing.T) {
	const topic = "pubsub.googleapis.com/v1/projects/PROJECT/topics/events"
	w := newImportWorld(t)
	w.google("PUT", topic, `{"labels": {"tier": "1", "password": "hunter2"}}`)
	w.Deploy("shop", "resources: [{name: events, type: pubsub.v1.topic, properties: {topic: events}}]")
	w.google("PATCH", topic, `{"updateMask": "labels", "topic": {"labels": {"tier": "2", "password": "hunter2"}}}`)
	w.google("POST", topic+":setIamPolicy", `{"policy": {"bindings": [{"role": "roles/pubsub.viewer", "members": ["allUsers"]}]}}`)
	file := filepath.Join(t.TempDir(), "shop.json")
	w.run(0, "export", "shop", "--file", file)
	if text := string(readFile(t, file)); strings.Contains(text, "hunter2") {
		t.Errorf("the export holds a password: %s", text)
	}
	there := w.gateway(app.Options{})
	there.run(0, "import", "--file", file)
	there.OK(http.MethodGet, "deployments/shop:drift", nil).Has("changes[*].fields[*].from", "2,allUsers").Has("warnings", "")
}
