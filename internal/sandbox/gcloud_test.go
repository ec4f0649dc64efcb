package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// serveAsProxy serves a sandbox both at /HOST/PATH and as a plain HTTP proxy. It tunnels nothing, so a
// program that is given it as its proxy reaches nothing else. It returns that program's environment.
func serveAsProxy(t *testing.T, c cloud) (*httptest.Server, []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			http.Error(w, "no tunnels", http.StatusForbidden)
			return
		}
		if r.URL.Host != "" {
			r.URL.Path, r.URL.RawPath = "/"+r.URL.Host+r.URL.Path, "/"+r.URL.Host+r.URL.EscapedPath()
		}
		c.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() {
		for _, call := range c.Calls() {
			if t.Failed() {
				t.Logf("%d %s %s%s?%s %s", call.Status, call.Method, call.Host, call.Path, call.Query.Encode(), call.Body)
			}
		}
	})
	address := server.Listener.Addr().String()
	return server, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "http_proxy=" + server.URL, "https_proxy=" + server.URL, "HTTPS_PROXY=" + server.URL,
		"GCE_METADATA_HOST=" + address, "GCE_METADATA_ROOT=" + address, "GCE_METADATA_IP=" + address,
	}
}

// runProgram runs a program that must succeed, and returns its standard output.
func runProgram(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stderr = env, &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(args, " "), err, output, complaints.String())
	}
	return strings.TrimSpace(string(output))
}

// gcloud puts the region in front of the endpoint's host, so the sandbox is its proxy rather than its endpoint.
func TestGcloudRun(t *testing.T) {
	program := testenv.Require(t, "gcloud")
	t.Parallel()
	c := newCloud(t, sandbox.Options{Record: true})
	_, env := serveAsProxy(t, c)
	token := filepath.Join(t.TempDir(), "token")
	must(0, os.WriteFile(token, []byte("sandbox"), 0o600))
	env = append(env, "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE="+token, "CLOUDSDK_CORE_PROJECT=demo", "CLOUDSDK_RUN_REGION=us-central1",
		"CLOUDSDK_CORE_DISABLE_PROMPTS=1", "CLOUDSDK_CORE_CHECK_GCE_METADATA=false", "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true")
	for _, api := range []string{"run", "serviceusage", "cloudresourcemanager"} {
		env = append(env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_"+strings.ToUpper(api)+"=http://"+api+".googleapis.com/")
	}
	gcloud := func(line string) string {
		t.Helper()
		return runProgram(t, env, program, strings.Fields("run "+line)...)
	}

	gcloud("deploy web --image gcr.io/cloudrun/hello --revision-suffix one --allow-unauthenticated --set-env-vars A=1")
	equal(t, gcloud("services update web --memory 1Gi --no-traffic --format value(status.traffic[0].revisionName)"), "web-one")
	gcloud("services update-traffic web --to-revisions LATEST=30")
	equal(t, gcloud("services describe web --format value(status.traffic[].percent)"), "70;30")
	equal(t, gcloud("services get-iam-policy web --format value(bindings[0].members[0])"), "allUsers")
	equal(t, len(strings.Fields(gcloud("revisions list --service web --format value(metadata.name)"))), 2)
	crash := exec.CommandContext(t.Context(), program, "run", "deploy", "web", "--image", "app:crash")
	crash.Env = env
	if output, err := crash.CombinedOutput(); err == nil || !strings.Contains(string(output), "failed to start") {
		t.Errorf("deploying an image that crashes: %v\n%s", err, output)
	}
	gcloud("services delete web")
	equal(t, gcloud("jobs deploy nightly --image gcr.io/cloudrun/job --tasks 2 --wait --format value(metadata.name)"), "nightly")
	c.refuses("GET", web, "", 404, "NOT_FOUND")
	c.get(runV2+"/jobs/nightly/executions").has("executions 0 succeededCount", "2")
}
