package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const lifecycleProviders = "testdata/providers"

// lifecycleWay is one way to manage a Cloud Run service.
type lifecycleWay struct {
	collection string
	// properties has a verb for the container; container is its path in a resource that is read.
	properties, container string
}

func lifecycleWays() []lifecycleWay {
	const knative, inKnative = `{"spec": {"template": {"spec": {"containers": [%s]}}}}`, "spec.template.spec.containers[0]"
	return []lifecycleWay{
		{"run-v2/services", `{"template": {"containers": [%s]}}`, "template.containers[0]"},
		{"run-v1/services", knative, inKnative},
		{"unmapped/projects.locations.services", knative, inKnative},
		{"mapped/projects.locations.services", `{"spec": {"containers": [%s]}}`, inKnative},
	}
}

func (w lifecycleWay) body(name, color string) string {
	container := `{"image": "us-docker.pkg.dev/cloudrun/container/hello", "env": [{"name": "COLOR", "value": "` + color + `"}]}`
	return `{"name": "` + name + `", "properties": ` + fmt.Sprintf(w.properties, container) + `}`
}

func lifecycleName() string { return "gateway-test-" + strings.ToLower(rand.Text()[:10]) }

// lifecycleSuite uses nothing but the gateway's API, and leaves nothing behind, so it suits a real project too.
func lifecycleSuite(t *testing.T, g *gatewaytest.Gateway) {
	const accounts = "providers/iam-v1/projects.serviceAccounts"
	email := g.OK("POST", accounts, `{"name": "`+lifecycleName()+`"}`).Text("properties.email")
	t.Cleanup(func() { g.OK("DELETE", accounts+"/"+email, nil) })
	for _, way := range lifecycleWays() {
		t.Run(way.collection, func(t *testing.T) { way.run(t, g.As(t, g.Token), "serviceAccount:"+email) })
	}
}

func (w lifecycleWay) run(t *testing.T, c *gatewaytest.Client, invoker string) {
	const at = "?location=us-central1"
	name, many := lifecycleName(), "providers/"+w.collection
	one, color := many+"/"+name, "properties."+w.container+".env[0].value"
	t.Cleanup(func() { c.Call("DELETE", one+at, nil) })

	c.OK("POST", many+at, w.body(name, "blue")).Has("state", "READY").Has("name", name).Has(color, "blue")
	c.Call("POST", many+at, w.body(name, "blue")).Want(http.StatusConflict)
	c.OK("GET", one+at, nil).Has("state", "READY").Has(color, "blue")
	if listed := c.OK("GET", many+at, nil).Text("resources[*].name"); !slices.Contains(strings.Split(listed, ","), name) {
		t.Errorf("the list has %q, and not %s", listed, name)
	}

	c.OK("PUT", one+at, w.body(name, "green")).Has("state", "READY").Has(color, "green")
	pointer := "/" + strings.NewReplacer(".", "/", "[", "/", "]", "").Replace(color)
	c.OK("PATCH", one+at, `[{"op": "replace", "path": "`+pointer+`", "value": "red"}]`, "Content-Type", "application/json-patch+json")
	c.OK("GET", one+at, nil).Has("state", "READY").Has(color, "red")

	binding := `[{"role": "roles/run.invoker", "members": ["` + invoker + `"]}]`
	c.OK("POST", one+":modifyIamPolicy"+at, `{"add": `+binding+`}`)
	c.OK("GET", one+":getIamPolicy"+at, nil).Has("bindings[*].members[*]", invoker)
	c.OK("POST", one+":setIamPolicy"+at, `{"policy": {}}`).Has("bindings[*].role", "")

	c.OK("DELETE", one+at, nil)
	c.Call("GET", one+at, nil).Want(http.StatusNotFound)
}

// lifecycleLeftNothing checks, after the suite's own clean-up, what the sandbox saw and still has.
func lifecycleLeftNothing(t *testing.T, box *sandbox.Sandbox) {
	t.Cleanup(func() {
		if left := box.Resources(); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
		for _, call := range box.Calls() {
			if call.MethodID != "" && !call.Authorized {
				t.Errorf("%s %s%s had no Authorization header", call.Method, call.Host, call.Path)
			}
		}
	})
}

func TestLifecycleOnTheSandbox(t *testing.T) {
	t.Parallel()
	for name, uniformOnly := range map[string]bool{"with a store": false, "uniform only": true} {
		t.Run(name, func(t *testing.T) {
			g := gatewaytest.Start(t, gatewaytest.Options{
				Sandbox: sandbox.Options{RequireToken: true, EventualConsistency: true},
				App:     app.Options{Providers: lifecycleProviders, UniformOnly: uniformOnly},
			})
			lifecycleLeftNothing(t, g.Sandbox)
			lifecycleSuite(t, g)
		})
	}
}

func TestLifecycleWithAServiceAccountKey(t *testing.T) {
	const issued = "token-from-the-key"
	box := gatewaytest.NewSandbox(t, sandbox.Options{RequireToken: true})
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch sent := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token" && r.FormValue("assertion") != "":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "`+issued+`", "token_type": "Bearer", "expires_in": 3600}`)
		case sent != "" && sent != "Bearer "+issued:
			t.Errorf("%s was called with another token than the key's", r.URL.Path)
		default:
			box.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(google.Close)
	t.Setenv("GCE_METADATA_HOST", google.Listener.Addr().String())
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", lifecycleKeyFile(t, google.URL+"/token"))

	g := gatewaytest.Start(t, gatewaytest.Options{Real: true, App: app.Options{Upstream: google.URL, Providers: lifecycleProviders}})
	g.As(t, "").Call("GET", "providers", nil).Want(http.StatusUnauthorized)
	lifecycleLeftNothing(t, box)
	lifecycleSuite(t, g)
}

func lifecycleKeyFile(t *testing.T, tokenURL string) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "gateway@test-project.iam.gserviceaccount.com", "token_uri": tokenURL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	path := filepath.Join(t.TempDir(), "key.json")
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// TestLifecycleInARealProject makes and deletes four services and an account, with Application Default Credentials.
func TestLifecycleInARealProject(t *testing.T) {
	project := os.Getenv("GATEWAY_TEST_PROJECT")
	if project == "" {
		t.Skip("GATEWAY_TEST_PROJECT does not name a Google Cloud project")
	}
	g := gatewaytest.Start(t, gatewaytest.Options{Real: true, App: app.Options{UniformOnly: true, Providers: lifecycleProviders}})
	g.Project = project
	lifecycleSuite(t, g)
}
