package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	crm "google.golang.org/api/cloudresourcemanager/v1"
	dm "google.golang.org/api/deploymentmanager/v2"
	dmbeta "google.golang.org/api/deploymentmanager/v2beta"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const importLinks = "https://www.googleapis.com/deploymentmanager/v2/projects/" + gatewaytest.Project + "/global/deployments/"

// importCloud is the sandbox with a Deployment Manager in front, whose answers are Google's own
// generated structs. Its lists have two items a page, and it takes no write.
type importCloud struct {
	*sandbox.Sandbox
	t *testing.T

	mu          sync.Mutex
	deployments []*importOriginal
	providers   []*dmbeta.TypeProvider
	// denied are the permissions that the gateway's account lacks; unknown, those that IAM does not have.
	denied, unknown []string
}

// importOriginal is one deployment in Deployment Manager.
type importOriginal struct {
	dm.Deployment
	manifests []*dm.Manifest
	resources []*dm.Resource
}

func (c *importCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer any
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/deploymentmanager.googleapis.com/"):
		if r.Method != http.MethodGet || r.Header.Get("Authorization") == "" {
			c.t.Errorf("Deployment Manager got %s %s, which is a write or has no token", r.Method, path)
		}
		answer = c.answer(r)
	case strings.HasSuffix(path, ":testIamPermissions"):
		answer = c.testPermissions(r)
	default:
		c.Sandbox.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if status, failed := answer.(int); failed {
		w.WriteHeader(status)
		answer = map[string]any{"error": map[string]any{"code": status, "message": r.URL.Path + ": " + http.StatusText(status)}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func importPage[T any](r *http.Request, items []T) (page []T, next string) {
	from, _ := strconv.Atoi(r.URL.Query().Get("pageToken"))
	if len(items) > from+2 {
		return items[from : from+2], strconv.Itoa(from + 2)
	}
	return items[from:], ""
}

func (c *importCloud) answer(r *http.Request) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	version, path, _ := strings.Cut(r.URL.Path, "/projects/"+gatewaytest.Project+"/global/")
	if path == "typeProviders" && strings.HasSuffix(version, "/v2beta") {
		page, next := importPage(r, c.providers)
		return &dmbeta.TypeProvidersListResponse{TypeProviders: page, NextPageToken: next}
	}
	var all []*dm.Deployment
	for _, d := range c.deployments {
		all = append(all, &d.Deployment)
		switch own := "deployments/" + d.Name; path {
		case own:
			return &d.Deployment
		case own + "/resources":
			page, next := importPage(r, d.resources)
			return &dm.ResourcesListResponse{Resources: page, NextPageToken: next}
		default:
			if at := slices.IndexFunc(d.manifests, func(m *dm.Manifest) bool { return path == own+"/manifests/"+m.Name }); at >= 0 {
				return d.manifests[at]
			}
		}
	}
	if path != "deployments" {
		return http.StatusNotFound
	}
	page, next := importPage(r, all)
	return &dm.DeploymentsListResponse{Deployments: page, NextPageToken: next}
}

func (c *importCloud) testPermissions(r *http.Request) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	var asked crm.TestIamPermissionsRequest
	if json.NewDecoder(r.Body).Decode(&asked) != nil || slices.ContainsFunc(asked.Permissions, func(p string) bool { return slices.Contains(c.unknown, p) }) {
		return http.StatusBadRequest
	}
	return &crm.TestIamPermissionsResponse{Permissions: slices.DeleteFunc(asked.Permissions, func(p string) bool { return slices.Contains(c.denied, p) })}
}

func (c *importCloud) register(providers []*dmbeta.TypeProvider) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.providers = providers
}

func (c *importCloud) restrict(denied, unknown []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.denied, c.unknown = denied, unknown
}

// add registers a deployment that was applied whole.
func (c *importCloud) add(name string, m *dm.Manifest, resources ...*dm.Resource) *importOriginal {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.Name, m.Id, m.InsertTime = "manifest-1700000000000", 18446744073709551000, "2023-11-14T14:13:20.123-08:00"
	if m.ExpandedConfig == "" {
		m.ExpandedConfig = m.Config.Content
	}
	d := &importOriginal{manifests: []*dm.Manifest{m}, resources: resources, Deployment: dm.Deployment{
		Id: 9223372036854775809, Name: name, Fingerprint: "bW92ZWQ=", SelfLink: importLinks + name, InsertTime: m.InsertTime,
		Manifest:  importLinks + name + "/manifests/" + m.Name,
		Operation: &dm.Operation{Kind: "deploymentmanager#operation", Name: "operation-1", OperationType: "insert", Status: "DONE", Progress: 100},
	}}
	for i, r := range resources {
		r.Id, r.Manifest, r.InsertTime = uint64(i+1), d.Manifest, m.InsertTime
	}
	c.deployments = append(c.deployments, d)
	return d
}

// importWorld is a gateway in front of an importCloud.
type importWorld struct {
	*testing.T
	*gatewaytest.Gateway
	cloud *importCloud
}

func newImportWorld(t *testing.T) importWorld {
	t.Parallel()
	return importWorld{T: t, cloud: &importCloud{t: t, Sandbox: gatewaytest.NewSandbox(t, sandbox.Options{})}}.gateway(app.Options{})
}

// gateway starts another gateway on the same cloud.
func (w importWorld) gateway(options app.Options) importWorld {
	options.Sandbox = w.cloud
	w.Gateway = gatewaytest.Start(w.T, gatewaytest.Options{App: options})
	w.Sandbox = w.cloud.Sandbox
	return w
}

// google calls an API as Deployment Manager, or someone else, did. PROJECT stands for the project.
func (w importWorld) google(method, url, body string) map[string]any {
	w.Helper()
	request := httptest.NewRequest(method, "/"+importText(url), strings.NewReader(importText(body)))
	request.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	w.Sandbox.ServeHTTP(answer, request)
	var decoded map[string]any
	if err := json.Unmarshal(answer.Body.Bytes(), &decoded); err != nil || answer.Code != http.StatusOK {
		w.Fatalf("%s %s: %d %s", method, url, answer.Code, answer.Body)
	}
	return decoded
}

func importText(text string) string { return strings.ReplaceAll(text, "PROJECT", gatewaytest.Project) }

func importConfig(text string) *dm.ConfigFile { return &dm.ConfigFile{Content: importText(text)} }

// run is the gateway command, which must end with the exit code. It returns its two outputs.
func (w importWorld) run(code int, args ...string) (stdout, stderr string) {
	w.Helper()
	cmd := exec.Command(gatewaytest.Binary(w.T), args...)
	cmd.Env = []string{"GATEWAY_SERVER=" + w.URL, "GATEWAY_TOKEN=" + w.Token, "CLOUDSDK_CORE_PROJECT=" + w.Project}
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run()
	w.Logf("gateway %s\n%s%s", strings.Join(args, " "), &errs, &out)
	if cmd.ProcessState.ExitCode() != code {
		w.Fatalf("exit code %d, want %d", cmd.ProcessState.ExitCode(), code)
	}
	return out.String(), errs.String()
}

func (w importWorld) says(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, importText(phrase)) {
			w.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// wrote checks the writes since the last check, in any order.
func (w importWorld) wrote(methods ...string) {
	w.Helper()
	got := w.Writes()
	slices.Sort(got)
	if !slices.Equal(got, methods) {
		w.Errorf("writes: %q, want %q", got, methods)
	}
	w.Sandbox.ResetCalls()
}

// plans checks the changes that a config needs, each as "ACTION resource". With no config it plans the stored manifest.
func (w importWorld) plans(name string, source *template.Source, changes ...string) {
	w.Helper()
	var plan model.Plan
	reply := w.OK(http.MethodPost, "deployments/"+name+":plan", model.Request{Source: source})
	reply.Into(&plan)
	var got []string
	for _, change := range plan.Changes {
		got = append(got, fmt.Sprint(change.Action, " ", change.Resource))
	}
	if !slices.Equal(got, changes) {
		w.Fatalf("plan: %q, want %q: %s", got, changes, reply.Body)
	}
}

func (w importWorld) leaves(names ...string) {
	w.Helper()
	left := w.Sandbox.Resources()
	if !slices.EqualFunc(left, names, func(full, end string) bool { return strings.HasSuffix(full, end) }) {
		w.Errorf("left: %q, want %q", left, names)
	}
}

func (w importWorld) projectPolicy() string {
	return fmt.Sprint(w.google("POST", "cloudresourcemanager.googleapis.com/v1/projects/PROJECT:getIamPolicy", "{}"))
}

func (w importWorld) grant(role, member string) {
	const url = "cloudresourcemanager.googleapis.com/v1/projects/PROJECT"
	policy := w.google("POST", url+":getIamPolicy", "{}")
	bindings, _ := policy["bindings"].([]any)
	policy["bindings"] = append(bindings, map[string]any{"role": role, "members": []string{member}})
	body, _ := json.Marshal(map[string]any{"policy": policy})
	w.google("POST", url+":setIamPolicy", string(body))
}
