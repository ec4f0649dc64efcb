package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// Every credential here holds "hush", so that one search finds any of them.
const (
	googleToken    = "hush-of-the-gateway"
	editorToken    = "hush-of-the-editor-01"
	viewerToken    = "hush-of-the-viewer-01"
	neighbourToken = "hush-of-the-neighbour"
	gcloudToken    = "hush-of-a-gcloud-user"

	otherProject  = "other-project"
	typeProviders = "/deploymentmanager/v2beta/projects/test-project/global/typeProviders"
	signMapping   = `{"location": "HEADER", "fieldName": "Authorization", "value": "$.concat(\"Bearer \", $.googleOauth2AccessToken())"}`
)

// serveTeam starts a gateway with an editor and a viewer of the test's project, and an editor of another.
func (c *remoteCloud) serveTeam(t *testing.T, flags ...string) *gatewayProcess {
	folder := t.TempDir()
	mustSucceed(t, os.WriteFile(filepath.Join(folder, "access.yaml"), fmt.Appendf(nil, `
tokens: [{name: editor, token: %s}, {name: viewer, token: %s}, {name: neighbour, token: %s}]
grants:
- {role: editor, projects: [test-project], members: ["token:editor", "user:dev@example.com"]}
- {role: viewer, projects: [test-project], members: ["token:viewer"]}
- {role: editor, projects: [other-project], members: ["token:neighbour"]}`, editorToken, viewerToken, neighbourToken), 0o600))
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, googleToken)
	}))
	t.Cleanup(tokens.Close)
	cmd := exec.Command(gatewaytest.Binary(t), append([]string{
		"serve", "--listen=127.0.0.1:0", "--state=state.db", "--access=access.yaml", "--log-level=debug",
	}, flags...)...)
	cmd.Dir = folder
	cmd.Env = []string{
		"GATEWAY_UPSTREAM=" + c.server.URL, "GCE_METADATA_HOST=" + tokens.Listener.Addr().String(), "GATEWAY_TOKEN=" + processToken,
		"PATH=" + os.Getenv("PATH"), "GATEWAY_PYTHON=" + os.Getenv("GATEWAY_PYTHON"),
	}
	return startGatewayProcess(t, cmd)
}

func makeSecret(t *testing.T, c *remoteCloud, project, name, value string) {
	secrets := "secretmanager.googleapis.com/v1/projects/" + project + "/secrets"
	callDirectly(t, c.Sandbox, "POST", secrets+"?secretId="+name, `{"replication": {"automatic": {}}}`)
	callDirectly(t, c.Sandbox, "POST", secrets+"/"+name+":addVersion", `{"payload": {"data": "`+base64.StdEncoding.EncodeToString([]byte(value))+`"}}`)
}

// wiretap keeps the requests that a server gets, whole.
type wiretap struct {
	mu    sync.Mutex
	heard []string
}

func (w *wiretap) on(next http.HandlerFunc) http.HandlerFunc {
	return func(reply http.ResponseWriter, r *http.Request) {
		text, _ := httputil.DumpRequest(r, true)
		w.mu.Lock()
		w.heard = append(w.heard, string(text))
		w.mu.Unlock()
		next(reply, r)
	}
}

func (w *wiretap) with(text string) (requests []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.heard {
		if strings.Contains(request, text) {
			requests = append(requests, request)
		}
	}
	return requests
}

func (w *wiretap) start(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(w.on(handler))
	t.Cleanup(server.Close)
	return server.URL
}

// widgetAPI describes itself at /describe?root=URL. A widget's name says how the API behaves.
func widgetAPI(elsewhere string) http.HandlerFunc {
	const name = `"parameters": {"widget": {"location": "path", "type": "string", "required": true}}, "response": {"$ref": "Widget"}`
	var made atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch request := r.URL.Path + string(body); {
		case strings.Contains(request, "moved"):
			http.Redirect(w, r, elsewhere+"/v1/widgets/there", http.StatusTemporaryRedirect)
		case strings.Contains(request, "describe"):
			fmt.Fprintf(w, `{"kind": "discovery#restDescription", "name": "shop", "version": "v1", "rootUrl": "%s/", "servicePath": "",
"schemas": {"Widget": {"id": "Widget", "type": "object", "properties": {"name": {"type": "string"}}}},
"resources": {"widgets": {"methods": {
"create": {"id": "shop.widgets.create", "httpMethod": "POST", "path": "v1/widgets", "request": {"$ref": "Widget"}, "response": {"$ref": "Widget"}},
"get": {"id": "shop.widgets.get", "httpMethod": "GET", "path": "v1/widgets/{widget}", %s},
"delete": {"id": "shop.widgets.delete", "httpMethod": "DELETE", "path": "v1/widgets/{widget}", %[2]s}}}}}`, r.FormValue("root"), name)
		case strings.Contains(request, "talkative"):
			_, password, _ := r.BasicAuth()
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]string{"message": fmt.Sprint("refused: ", password, r.Header, r.URL)})
		case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/widget") && !made.Load():
			http.Error(w, "{}", http.StatusNotFound)
		default:
			made.Store(true)
			fmt.Fprintf(w, `{"name": "widget", "link": "%s/v1/operations/1"}`, elsewhere)
		}
	}
}

func registration(name, descriptor, more string) string {
	return fmt.Sprintf(`{"name": %q, "descriptorUrl": %q, %s}`, name, descriptor, more)
}

func TestGooglesTokenReachesNoOtherHost(t *testing.T) {
	t.Parallel()
	var google, listed, unlisted wiretap
	unlistedURL := unlisted.start(t, widgetAPI(""))
	listedURL := listed.start(t, widgetAPI(unlistedURL))
	cloud := startRemoteCloud(t, sandbox.Options{})
	cloud.intercept(google.on(func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Base(r.URL.Path) {
		case "to-unlisted":
			http.Redirect(w, r, unlistedURL+"/v1/widgets/a", http.StatusFound)
		case "to-listed":
			http.Redirect(w, r, listedURL+"/v1/widgets/a", http.StatusFound)
		case "networks":
			fmt.Fprintf(w, `{"name": "op", "status": "RUNNING", "selfLink": "%s/compute/v1/projects/test-project/global/operations/op"}`, unlistedURL)
		case "tokeninfo":
			fmt.Fprint(w, `{"scope": "https://www.googleapis.com/auth/cloud-platform", "email": "dev@example.com", "email_verified": "true", "expires_in": "600"}`)
		default:
			cloud.ServeHTTP(w, r)
		}
	}))
	p := cloud.serveTeam(t, "--allow-host="+listedURL)
	user, unlistedHost := p.As(t, gcloudToken), strings.TrimPrefix(unlistedURL, "http://")
	const signed, notListed = `"options": {"inputMappings": [` + signMapping + `]}`, "is not one of Google's API hosts"

	p.Call("POST", typeProviders, registration("a", unlistedURL+"/describe", signed)).Want(400, notListed)
	p.Call("POST", typeProviders, registration("a", listedURL+"/moved", signed)).Want(400, notListed)
	p.OK("POST", typeProviders, registration("far", listedURL+"/describe?root="+unlistedURL, signed))
	p.Call("GET", "providers/far/widgets/a", nil).Want(400, notListed)
	p.OK("POST", typeProviders, registration("near", listedURL+"/describe?root="+listedURL, signed))
	p.Call("GET", "providers/near/widgets/a", nil).Want(400, "may not be sent Google's token")
	p.Call("POST", typeProviders, registration("a", topicsDescriptor, strings.Replace(signed, "Authorization", "X-Copy", 1))).Want(400, "Authorization")

	user.Call("GET", "providers/pubsub-v1/topics/to-unlisted", nil).Want(400, notListed)
	user.OK("GET", "providers/pubsub-v1/topics/to-listed", nil)

	user.OK("POST", typeProviders, registration("slow", listedURL+"/describe?root="+listedURL,
		`"options": {"asyncOptions": [{"methodMatch": "create", "pollingOptions": {"pollingLink": "$.link", "finishCondition": "$.done"}}]}`))
	user.Call("POST", "providers/slow/widgets", `{"name": "a"}`).Want(502, "polling link")
	user.Call("POST", "providers/compute-v1/networks", `{"name": "net"}`)
	if len(google.with("/compute.googleapis.com/compute/v1/projects/test-project/global/operations/op")) == 0 {
		t.Error("the operation was not polled on the host that returned it")
	}

	for _, location := range []string{unlistedHost + "/", unlistedHost + "%23", "a@" + unlistedHost + "%3F", "example.com"} {
		user.Call("GET", "providers/run-v1/services/web?location="+location, nil).Want(400)
	}
	user.OK("POST", typeProviders, registration("hosted", topicsDescriptor, `"collectionOverrides": [{"collection": "projects.topics",
		"options": {"inputMappings": [{"location": "HEADER", "fieldName": "Host", "value": "\"`+unlistedHost+`\""}]}}]`))
	user.Call("GET", "providers/hosted/topics/absent", nil).Want(404)

	if requests := append(unlisted.with(""), google.with("Host: "+unlistedHost)...); len(requests) > 0 {
		t.Errorf("the unlisted host was called:\n%s", requests)
	}
	if requests := listed.with("hush"); len(requests) > 0 || len(listed.with("/v1/widgets/a")) == 0 {
		t.Errorf("the listed host must be called, with no token:\n%s", requests)
	}
	if checks := google.with(gcloudToken); len(checks) != 1 || !strings.HasPrefix(checks[0], "POST /oauth2.googleapis.com/tokeninfo HTTP") {
		t.Errorf("the caller's token must go to its check alone:\n%s", checks)
	}
	if len(google.with(processToken)) > 0 || len(google.with("Authorization: Bearer "+googleToken)) == 0 {
		t.Error("Google must get the gateway's token, and never one that the gateway knows itself")
	}
}

func wantNoCredential(t *testing.T, where string, text []byte) {
	t.Helper()
	for _, spelling := range []string{"hush", base64.RawStdEncoding.EncodeToString([]byte("me:hush-password"))} {
		if at := bytes.Index(text, []byte(spelling)); at >= 0 {
			t.Errorf("%s shows a credential: …%q…", where, text[max(0, at-200):min(len(text), at+60)])
		}
	}
}

func TestNoCredentialIsShownOrStored(t *testing.T) {
	t.Parallel()
	var google, listed wiretap
	api := listed.start(t, widgetAPI(""))
	cloud := startRemoteCloud(t, sandbox.Options{})
	cloud.intercept(google.on(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/talkative") {
			text, _ := httputil.DumpRequest(r, true)
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"message": string(text)}})
		} else {
			cloud.ServeHTTP(w, r)
		}
	}))
	makeSecret(t, cloud, gatewaytest.Project, "db", "hush \"quoted\" & saved with a line break\n")
	makeSecret(t, cloud, gatewaytest.Project, "key", "hush/\"key\"\n")
	p := cloud.serveTeam(t, "--allow-host="+api)
	editor := p.As(t, editorToken)
	look := func(status int, method, path string, body any) gatewaytest.Reply {
		t.Helper()
		reply := p.Call(method, path, body)
		wantNoCredential(t, method+" "+path, reply.Body)
		return reply.Want(status)
	}

	editor.OK("POST", typeProviders, registration("shop", api+"/describe?root="+api, `
		"credential": {"basicAuth": {"user": "me", "password": "hush-password"}}, "options": {"inputMappings": [
		{"location": "HEADER", "fieldName": "X-Api-Key", "value": "\"hush-password-too\""},
		{"location": "HEADER", "fieldName": "X-Team", "value": "Team $(secret.key)"},
		{"location": "QUERY", "fieldName": "sig", "value": "\"$(secret.key)\" | .[:8] + \"-signed\""}]}`))
	look(400, "POST", typeProviders, registration("careless", topicsDescriptor,
		`"options": {"inputMappings": [{"location": "BODY", "fieldName": "labels.a", "value": "\"$(secret.key)\""}]}`)).Want(400, "HEADER and QUERY")
	const config = `resources:
- {name: widget, type: "test-project/shop:widgets"}
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: nginx, env: [{name: DB, value: "at $(secret.db)"}]}]}}
outputs: [{name: all, value: $(ref.web.template)}]`
	look(200, "POST", "deployments/shop:plan", requestOf(config))
	editor.Deploy("shop", config)
	if len(listed.with(`X-Team: Team hush/"key"`+"\r\n")) == 0 || len(google.with(`at hush \"quoted\"`)) == 0 {
		t.Error("the secrets did not reach the APIs that they are for")
	}
	look(400, "GET", "providers/shop/widgets/talkative", nil).Want(400, "refused")
	for name, resource := range map[string]string{
		"echo":   `{name: talkative, type: pubsub.v1.topic, properties: {labels: {a: $(secret.db)}}}`,
		"custom": `{name: talkative, type: "test-project/shop:widgets"}`,
		"typo":   `{name: t, type: pubsub.v1.subscription, properties: {topic: t, ackDeadlineSeconds: $(secret.db)}}`,
	} {
		if op := editor.Apply(name, requestOf("resources: ["+resource+"]")); len(op.Errors) == 0 {
			t.Errorf("%s did not fail", name)
		}
		look(200, "GET", "deployments/"+name+"/resources", nil)
		look(200, "GET", "deployments/"+name+"/operations", nil)
	}
	manifest := look(200, "GET", "deployments/shop", nil).Text("manifest")
	for _, path := range []string{
		"/metrics", "/", typeProviders, typeProviders + "/shop/types", "providers/shop", "providers/shop/widgets:describe",
		"providers/shop/widgets/a?dryRun", "providers/pubsub-v1/topics/a?dryRun", "deployments/shop:drift", "deployments/shop/resources",
		"deployments/shop/manifests/" + manifest, "/deploymentmanager/v2/projects/test-project/global/operations",
	} {
		look(200, "GET", path, nil)
	}

	export := string(look(200, "GET", "deployments/shop:export", nil).Body)
	editor.Wait(editor.OK("DELETE", "deployments/shop?deletePolicy=ABANDON", nil).Text("name"))
	editor.OK("POST", "deployments/shop:restore", export)
	editor.Destroy("shop")
	if deletes := listed.with("DELETE /v1/widgets/widget"); len(deletes) != 1 || !strings.Contains(deletes[0], "hush-password-too") {
		t.Errorf("a restored deployment must use the registered provider's credentials: %s", deletes)
	}
	editor.OK("DELETE", typeProviders+"/shop", nil)
	editor.Call("POST", "deployments/shop:restore", export).Want(400, "register it")

	p.signal(syscall.SIGTERM)
	wantNoCredential(t, "the log", p.log.Bytes())
	files, _ := filepath.Glob(filepath.Join(p.cmd.Dir, "state.db*"))
	for _, file := range files {
		rows, err := os.ReadFile(file)
		mustSucceed(t, err)
		// A literal password has nowhere else to live.
		wantNoCredential(t, file, bytes.ReplaceAll(rows, []byte("hush-password"), nil))
	}
	if len(files) == 0 || !strings.Contains(p.log.String(), "audit") {
		t.Error("there was no state or log to search")
	}
}

func TestRolesHoldThroughDeployments(t *testing.T) {
	t.Parallel()
	var google, listed wiretap
	api := listed.start(t, widgetAPI(""))
	cloud := startRemoteCloud(t, sandbox.Options{})
	makeSecret(t, cloud, gatewaytest.Project, "db", "hush-ours")
	makeSecret(t, cloud, otherProject, "db", "hush-theirs")
	callDirectly(t, cloud.Sandbox, "POST", "storage.googleapis.com/storage/v1/b?project=test-project", `{"name": "ours"}`)
	callDirectly(t, cloud.Sandbox, "POST", "storage.googleapis.com/storage/v1/b?project=other-project", `{"name": "theirs"}`)
	p := cloud.serveTeam(t, "--allow-host="+api)
	p.OK("POST", strings.Replace(typeProviders, "test-project", otherProject, 1), registration("theirs", topicsDescriptor, `"labels": []`))
	editor, viewer := p.As(t, editorToken), p.As(t, viewerToken)
	cloud.intercept(google.on(cloud.ServeHTTP))

	const provider = "{name: p, type: deploymentmanager.v2beta.typeProvider, properties: {descriptorUrl: '" + topicsDescriptor + "', "
	for name, resources := range map[string]string{
		"resource": `{name: t, type: pubsub.v1.topic, properties: {name: projects/other-project/topics/far}}`,
		"number":   `{name: t, type: pubsub.v1.topic, properties: {name: projects/` + sandbox.ProjectNumber(otherProject) + `/topics/far}}`,
		"action":   `{name: t, action: "gcp-types/pubsub-v1:pubsub.projects.topics.delete", properties: {topic: projects/other-project/topics/far}}`,
		"secret":   `{name: t, type: pubsub.v1.topic, properties: {labels: {a: $(secret.projects/other-project/secrets/db)}}}`,
		"grant": `{name: t, type: "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding",
			properties: {resource: other-project, role: roles/owner, member: "user:dev@example.com"}}`,
		"bucket":  `{name: theirs, type: storage.v1.bucket, properties: {labels: {a: b}}}`,
		"service": `{name: t, type: deploymentmanager.v2.virtual.enableService, properties: {consumerId: "project:other-project", serviceName: run.googleapis.com}}`,
		"project": `{name: brand-new-project, type: cloudresourcemanager.v1.project}`,
		"copy": `{name: t, action: "gcp-types/storage-v1:storage.objects.copy",
			properties: {sourceBucket: ours, sourceObject: a, destinationBucket: theirs, destinationObject: a}}`,
		"account": `{name: t, action: "gcp-types/iam-v1:iam.projects.serviceAccounts.keys.create",
			properties: {name: projects/test-project/serviceAccounts/admin@other-project.iam.gserviceaccount.com}}`,
		"provider":        `{name: t, type: "other-project/theirs:projects.topics"}`,
		"provider-secret": provider + `credential: {basicAuth: {user: me, password: $(secret.projects/other-project/secrets/db)}}}}`,
		"mapping": provider + `options: {inputMappings: [{location: PATH, fieldName: name, methodMatch: create, value: '"projects/other-project/topics/far"'}]}}},
			{name: far, type: "test-project/p:projects.topics"}`,
	} {
		op := editor.Apply(name, requestOf("resources: ["+strings.ReplaceAll(resources, "\t", " ")+"]"))
		if faults := fmt.Sprint(op.Errors); !strings.Contains(faults, "is not an editor") && !strings.Contains(faults, "takes an admin") {
			t.Errorf("%s was not refused for the editor's reach: %s", name, faults)
		}
	}
	editor.Call("POST", typeProviders, registration("borrowed", topicsDescriptor,
		`"credential": {"basicAuth": {"user": "me", "password": "$(secret.projects/other-project/secrets/db)"}}`)).Want(400, "not an editor")
	for _, request := range google.with("") {
		if line, _, _ := strings.Cut(request, "\r"); !strings.HasPrefix(line, "GET ") || strings.Contains(line, ":access") {
			t.Errorf("a refused config made the call %s", line)
		}
	}

	for _, path := range []string{"latest:access", "latest%3Aaccess", "latest%253Aaccess"} {
		reply := viewer.Call("GET", "providers/secretmanager-v1/projects.secrets.versions/"+path+"?parent=secrets/db", nil)
		if reply.Status == http.StatusOK || len(google.with(":access")) > 0 {
			t.Errorf("a viewer read a secret at %s: %s", path, reply.Body)
		}
	}
	editor.OK("POST", typeProviders, registration("slip", api+"/describe?root="+api,
		`"collectionOverrides": [{"collection": "widgets", "methodMap": {"get": "delete"}}]`))
	editor.Deploy("slip", `resources: [{name: widget, type: "test-project/slip:widgets"}]`)
	deletes := len(listed.with("DELETE"))
	viewer.Call("GET", "providers/slip/widgets/widget", nil).Want(403, "would write")
	viewer.Call("GET", "deployments/slip:drift", nil).Want(400, "would write")
	if len(listed.with("DELETE")) > deletes {
		t.Error("a viewer caused a write")
	}
}
