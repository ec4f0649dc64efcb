package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const processToken = "a-token-for-the-test-alone"

// remoteCloud is a sandbox that outlives the gateways that call it, with a token service beside it.
type remoteCloud struct {
	*sandbox.Sandbox
	server *httptest.Server
	// front, if set, gets the API calls in the sandbox's place.
	front atomic.Pointer[http.HandlerFunc]
	// A token lasts an hour unless it is fleeting: then every call asks again, and a revocation shows at once.
	fleeting, revoked atomic.Bool
}

func startRemoteCloud(t *testing.T, options sandbox.Options) *remoteCloud {
	options.RequireToken = true
	c := &remoteCloud{Sandbox: gatewaytest.NewSandbox(t, options)}
	c.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/token") {
			c.issueToken(w)
		} else if front := c.front.Load(); front != nil {
			(*front)(w, r)
		} else {
			c.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(c.server.Close)
	return c
}

func (c *remoteCloud) issueToken(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if c.revoked.Load() {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant", "error_description": "Token has been expired or revoked."}`)
		return
	}
	seconds := 3600
	if c.fleeting.Load() {
		seconds = 1
	}
	fmt.Fprintf(w, `{"access_token": "loopback", "token_type": "Bearer", "expires_in": %d}`, seconds)
}

// intercept puts a handler in front of the sandbox; nil takes it away.
func (c *remoteCloud) intercept(front http.HandlerFunc) {
	if front == nil {
		c.front.Store(nil)
	} else {
		c.front.Store(&front)
	}
}

// environment points a gateway at this cloud, which is its metadata server too.
func (c *remoteCloud) environment() []string {
	return []string{"GATEWAY_UPSTREAM=" + c.server.URL, "GCE_METADATA_HOST=" + c.server.Listener.Addr().String()}
}

// signedIn adds a user's credentials, which this cloud renews.
func (c *remoteCloud) signedIn(t *testing.T) []string {
	file := filepath.Join(t.TempDir(), "credentials.json")
	mustSucceed(t, os.WriteFile(file, fmt.Appendf(nil, `{"type": "authorized_user", "client_id": "id", "client_secret": "secret",
		"refresh_token": "refresh", "token_uri": %q}`, c.server.URL+"/token"), 0o600))
	return append(c.environment(), "GOOGLE_APPLICATION_CREDENTIALS="+file)
}

// callDirectly calls the sandbox as someone other than the gateway.
func callDirectly(t *testing.T, box *sandbox.Sandbox, method, url, body string) map[string]any {
	t.Helper()
	request := httptest.NewRequest(method, "/"+url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer outsider")
	request.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	box.ServeHTTP(answer, request)
	if answer.Code >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %d %s", method, url, answer.Code, answer.Body)
	}
	var decoded map[string]any
	_ = json.Unmarshal(answer.Body.Bytes(), &decoded) // a delete may answer with no body
	return decoded
}

// gatewayProcess is the real binary, serving.
type gatewayProcess struct {
	*gatewaytest.Client
	cmd    *exec.Cmd
	log    bytes.Buffer // whole once exited is closed
	exited chan struct{}
}

// serve starts a gateway on the state, with this cloud as its upstream.
func (c *remoteCloud) serve(t *testing.T, state string, variables ...string) *gatewayProcess {
	t.Helper()
	cmd := exec.Command(gatewaytest.Binary(t), "serve", "--listen=127.0.0.1:0", "--state="+state, "--log-level=warn")
	cmd.Env = append(c.signedIn(t), "GATEWAY_TOKEN="+processToken)
	cmd.Env = append(cmd.Env, variables...)
	return startGatewayProcess(t, cmd)
}

func startGatewayProcess(t *testing.T, cmd *exec.Cmd) *gatewayProcess {
	t.Helper()
	p := &gatewayProcess{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = &p.log, time.Second
	out, err := cmd.StdoutPipe()
	mustSucceed(t, err)
	mustSucceed(t, cmd.Start())
	greeting, _ := bufio.NewReader(out).ReadString('\n')
	go func() {
		_, _ = io.Copy(io.Discard, out)
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if log := p.log.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic:") {
			t.Errorf("process %d went wrong:\n%s", cmd.Process.Pid, log)
		} else if t.Failed() && log != "" {
			t.Logf("process %d logged:\n%s", cmd.Process.Pid, log[:min(len(log), 8<<10)])
		}
	})
	url, serving := strings.CutPrefix(strings.TrimSpace(greeting), "DM Gateway is serving at ")
	if !serving {
		t.Fatalf("the gateway did not start: %q", greeting)
	}
	p.Client = gatewaytest.NewClient(t, url, processToken)
	return p
}

func (p *gatewayProcess) kill() { p.signal(syscall.SIGKILL) }

// signal returns when the process has ended.
func (p *gatewayProcess) signal(how os.Signal) {
	_ = p.cmd.Process.Signal(how) // it may have ended already
	<-p.exited
}

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	mustSucceed(t, err)
	return data
}

// tempFile writes a file in a folder of its own, and returns its path.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	mustSucceed(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// checkoutFile reads a file by its path from the checkout's top folder.
func checkoutFile(t *testing.T, path string) string {
	t.Helper()
	return string(readFile(t, filepath.Join(testenv.Root(t), path)))
}

// waitUntil returns how long the condition took to hold.
func waitUntil(t *testing.T, what string, holds func() bool) time.Duration {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return time.Since(began)
}

func requestOf(config string) model.Request {
	return model.Request{Source: &template.Source{Config: config}}
}

// beginApply returns the name of the operation, without waiting for it.
func beginApply(t *testing.T, c *gatewaytest.Client, name, config string) string {
	t.Helper()
	return c.OK(http.MethodPost, "deployments/"+name+":apply", requestOf(config)).Text("name")
}

func wantSuccess(t *testing.T, op *model.Operation) {
	t.Helper()
	if len(op.Errors) > 0 {
		t.Fatalf("%s of %s failed:\n%v", op.Type, op.Deployment, op.Errors)
	}
}

// wantConverged expects a deployment that owns all that its config has, and an empty plan.
func wantConverged(t *testing.T, c *gatewaytest.Client, name, config string) {
	t.Helper()
	c.OK(http.MethodGet, "deployments/"+name+"/resources", nil).Has("resources[*].acquired", "").Has("resources[*].update", "")
	c.OK(http.MethodPost, "deployments/"+name+":plan", requestOf(config)).Has("changes", "[]").Has("drift", "")
}

// madeTwice lists the creates that the cloud carried out more than once. One that repeats a request id does not count.
func madeTwice(calls []sandbox.Call) (twice []string) {
	made := map[string]string{}
	for _, call := range calls {
		if call.Status != http.StatusOK || !strings.HasSuffix(call.MethodID, ".create") && !strings.HasSuffix(call.MethodID, ".insert") {
			continue
		}
		what, id := fmt.Sprint(call.Path, call.Query["serviceId"], string(call.Body)), call.Query.Get("requestId")
		if before, again := made[what]; again && (id == "" || id != before) {
			twice = append(twice, what)
		}
		made[what] = id
	}
	return twice
}
