package deployment_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	project     = "demo-project"
	servicesURL = "run.googleapis.com/v2/projects/" + project + "/locations/us-central1/services"
	webURL      = servicesURL + "/web"
	projectURL  = "cloudresourcemanager.googleapis.com/v1/projects/" + project
	imagePath   = "template.containers[0].image"
)

// world is a gateway on the sandbox, with one deployment in view.
type world struct {
	*testing.T
	*gateway
	name  string
	actor model.Actor
}

type gateway struct {
	cloud   *sandbox.Sandbox
	state   string
	store   *store.Store
	memory  *budget.Budget
	service *deployment.Service
	stop    func()
}

func newWorld(t *testing.T, options ...sandbox.Options) world {
	t.Parallel()
	return openWorld(t, append(options, sandbox.Options{})[0])
}

// onFakeClock runs a test in a world whose time moves only when everything in it waits.
func onFakeClock(t *testing.T, settings sandbox.Options, test func(world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Hour) }) // a read that callers shared may outlive them
		test(openWorld(t, settings))
	})
}

func openWorld(t *testing.T, settings sandbox.Options) world {
	settings.Record = true
	cloud, err := sandbox.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	w := world{
		T: t, name: "dep", actor: model.Actor{Name: "dev@example.com", Everywhere: true},
		gateway: &gateway{cloud: cloud, state: filepath.Join(t.TempDir(), "state.db")},
	}
	w.start()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w world) start() {
	calls, err := upstream.New(w.Context(), upstream.Options{Handler: w.cloud, FirstPause: time.Millisecond})
	w.check(err)
	catalog, err := provider.NewCatalog(provider.Options{Upstream: calls})
	w.check(err)
	state, err := store.Open(w.Context(), w.state)
	w.check(err)
	w.store = state
	expander := template.NewExpander(template.Options{})
	service, err := deployment.Start(deployment.Options{
		Store: state, Catalog: catalog, Expander: expander, Budget: w.memory,
		CRUD: verbs.NewPool(verbs.Options{Upstream: calls, Catalog: catalog}),
	})
	w.check(err)
	w.service, w.stop = service, func() {
		w.check(service.Shutdown(context.Background()))
		expander.Close()
		w.check(state.Close())
	}
}

func (w world) restart() {
	w.stop()
	w.start()
}

func (w world) named(name string) world {
	w.name = name
	return w
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w world) target() model.Target {
	return model.Target{Project: project, Name: w.name, Actor: w.actor}
}

// config is a request for the given resources, each an item of a YAML list.
func config(resources ...string) model.Request {
	return model.Request{Source: &template.Source{ConfigName: "config.yaml", Config: "resources:\n" + strings.Join(resources, "\n") + "\n"}}
}

// service is a Cloud Run service named web. Each extra line is added to its properties.
func service(image string, extra ...string) string {
	text := fmt.Sprintf(`- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template: {containers: [{image: %s}]}`, image)
	for _, line := range extra {
		text += "\n    " + line
	}
	return text
}

func invokers(members ...string) string {
	return "  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: " + string(mustJSON(members)) + "}]}}"
}

func projectGrant(name, role, member string) string {
	return fmt.Sprintf(`- name: %s
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: %s, role: %s, member: %q}`, name, project, role, member)
}

const (
	account = "- {name: runner, type: iam.v1.serviceAccount, properties: {accountId: web-runner}}"
	bucket  = "- {name: files, type: storage.v1.bucket, properties: {location: US}}"
)

func mustJSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func (w world) wait(op *model.Operation, err error) *model.Operation {
	w.Helper()
	w.check(err)
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	op, err = w.service.Wait(ctx, project, op.Name)
	w.check(err)
	if !op.Done() {
		w.Fatalf("operation %s does not end", op.Name)
	}
	return op
}

func (w world) try(r model.Request) *model.Operation {
	w.Helper()
	w.cloud.ResetCalls()
	return w.wait(w.service.Apply(w.Context(), w.target(), r))
}

func (w world) succeeded(op *model.Operation) *model.Operation {
	w.Helper()
	if len(op.Errors) > 0 {
		w.Fatalf("operation failed:\n%v", op.Errors)
	}
	return op
}

func (w world) apply(r model.Request) *model.Operation {
	w.Helper()
	return w.succeeded(w.try(r))
}

// fails expects the first error to have the code, and the errors together to say each phrase.
func (w world) fails(op *model.Operation, code string, phrases ...string) {
	w.Helper()
	if len(op.Errors) == 0 || op.Errors[0].Code != code {
		w.Fatalf("want %s, got %s", code, mustJSON(op.Errors))
	}
	for _, phrase := range phrases {
		if !strings.Contains(op.Errors.Error(), phrase) {
			w.Fatalf("errors do not say %q:\n%v", phrase, op.Errors)
		}
	}
}

// refuses expects a failure before any write.
func (w world) refuses(r model.Request, code string, phrases ...string) {
	w.Helper()
	w.fails(w.try(r), code, phrases...)
	w.wrote()
}

func (w world) warns(op *model.Operation, phrase string) {
	w.Helper()
	if !slices.ContainsFunc(op.Warnings, func(warning model.Warning) bool { return strings.Contains(warning.Message, phrase) }) {
		w.Fatalf("no warning says %q: %v", phrase, op.Warnings)
	}
}

func (w world) preview(r model.Request) *model.Plan {
	w.Helper()
	r.Preview = true
	w.apply(r)
	w.wrote()
	plan, err := w.service.Previewed(w.Context(), project, w.name)
	w.check(err)
	return plan
}

func (w world) plan(r model.Request) *model.Plan {
	w.Helper()
	plan, err := w.service.Plan(w.Context(), w.target(), r)
	w.check(err)
	return plan
}

// isSettled expects an empty plan, and an apply that writes nothing.
func (w world) isSettled(r model.Request) {
	w.Helper()
	w.equal("plan", summary(w.plan(r).Changes), []string{})
	w.apply(r)
	w.wrote()
	resources, err := w.service.Resources(w.Context(), project, w.name)
	w.check(err)
	for _, resource := range resources {
		w.equal(resource.Name+" is unfinished", resource.Unfinished, false)
	}
}

func (w world) drift() []string {
	w.Helper()
	w.cloud.ResetCalls()
	plan, err := w.service.Drift(w.Context(), w.target())
	w.check(err)
	w.wrote()
	return summary(plan.Changes)
}

func (w world) tryDestroy(policy model.DeletePolicy) *model.Operation {
	w.Helper()
	w.cloud.ResetCalls()
	return w.wait(w.service.Delete(w.Context(), w.target(), policy, ""))
}

func (w world) destroy() *model.Operation {
	w.Helper()
	return w.succeeded(w.tryDestroy(""))
}

// summary has a line for each change: its action, its resource and, unless it is a create, its fields.
func summary(changes []model.Change) (lines []string) {
	for _, change := range changes {
		line := string(change.Action) + " " + change.Resource
		for _, field := range change.Fields {
			if change.Action != model.Create {
				line += fmt.Sprintf(" %s:%v>%v(%s)", field.Path, field.From, field.To, field.Reason)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// writes lists the last two parts of the method id of each write since the last operation began.
func (w world) writes() (methods []string) {
	for _, call := range w.cloud.Calls() {
		if parts := strings.Split(call.MethodID, "."); call.Write {
			methods = append(methods, strings.Join(parts[len(parts)-2:], "."))
		}
	}
	return methods
}

func (w world) wrote(methods ...string) {
	w.Helper()
	w.equal("writes", w.writes(), methods)
}

func (w world) recorded() (names []string) {
	w.Helper()
	resources, err := w.service.Resources(w.Context(), project, w.name)
	w.check(err)
	for _, r := range resources {
		if !r.Created.IsZero() {
			names = append(names, r.Name)
		}
	}
	return names
}

func (w world) nothingIsLeft() {
	w.Helper()
	w.equal("what exists", w.cloud.Resources(), []string{})
}

// outside calls Google as someone else would.
func (w world) outside(method, url string, body any) map[string]any {
	w.Helper()
	var payload []byte
	if text, ok := body.(string); ok {
		payload = []byte(text)
	} else if body != nil {
		payload = mustJSON(body)
	}
	request := httptest.NewRequest(method, "/"+url, bytes.NewReader(payload))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer outsider")
	answer := httptest.NewRecorder()
	w.cloud.ServeHTTP(answer, request)
	if answer.Code >= http.StatusMultipleChoices {
		w.Errorf("%s %s: %d %s", method, url, answer.Code, answer.Body)
	}
	var decoded map[string]any
	_ = json.Unmarshal(answer.Body.Bytes(), &decoded)
	return decoded
}

// live is a field of a resource as text, or "" if it is absent.
func (w world) live(url, path string) string {
	w.Helper()
	parsed, err := document.ParsePath(path)
	w.check(err)
	for _, value := range parsed.Lookup(w.outside("GET", url, nil)) {
		return fmt.Sprint(value)
	}
	return ""
}

// deployImage replaces web's image, as CI does.
func (w world) deployImage(image string) {
	w.Helper()
	live := w.outside("GET", webURL, nil)
	live["template"].(map[string]any)["containers"].([]any)[0].(map[string]any)["image"] = image
	w.outside("PATCH", webURL, live)
}

// justBefore runs once, between the gateway's read and the first call of the method.
func (w world) justBefore(method string, act func()) {
	var done atomic.Bool
	w.cloud.Before(func(call sandbox.Call) {
		if strings.HasSuffix(call.MethodID, method) && call.Write && done.CompareAndSwap(false, true) {
			act()
		}
	})
}

func (w world) policy(url string) map[string]any {
	w.Helper()
	if url == projectURL {
		return w.outside("POST", url+":getIamPolicy", `{"options": {"requestedPolicyVersion": 3}}`)
	}
	return w.outside("GET", url+":getIamPolicy?options.requestedPolicyVersion=3", nil)
}

// members lists who has a role, with " if" after a conditional grant.
func (w world) members(url, role string) (members []string) {
	w.Helper()
	bindings, _ := w.policy(url)["bindings"].([]any)
	for _, item := range bindings {
		binding := item.(map[string]any)
		for _, member := range binding["members"].([]any) {
			if binding["role"] == role && binding["condition"] != nil {
				members = append(members, member.(string)+" if")
			} else if binding["role"] == role {
				members = append(members, member.(string))
			}
		}
	}
	slices.Sort(members)
	return members
}

func (w world) grantOutside(url, binding string) {
	w.Helper()
	policy := w.policy(url)
	bindings, _ := policy["bindings"].([]any)
	policy["bindings"], policy["version"] = append(bindings, json.RawMessage(binding)), 3
	w.outside("POST", url+":setIamPolicy", map[string]any{"policy": policy})
}

// stored is every byte of the database.
func (w world) stored() string {
	w.Helper()
	files, err := filepath.Glob(w.state + "*")
	w.check(err)
	var all []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		w.check(err)
		all = append(all, data...)
	}
	return string(all)
}
