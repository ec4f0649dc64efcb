package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/e2e/recording"
	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// replayNotes hold, by type, the little that a log cannot tell.
var replayNotes = map[string]struct {
	// updateFailure is in the error of an update whose rollout fails.
	updateFailure string
	// consent lets one general update do what took the recorded client several calls.
	consent map[string]any
}{
	"gcp-types/run-v1:namespaces.jobs": {updateFailure: "not found"},
	"gcp-types/compute-v1:instances":   {consent: map[string]any{"mostDisruptiveAllowedAction": "RESTART"}},
}

// TestReplay takes every resource and policy of each log through its recorded life, with the log as the
// upstream. GATEWAY_RECORDINGS names another folder of logs to try.
func TestReplay(t *testing.T) {
	folder := os.Getenv("GATEWAY_RECORDINGS")
	if folder == "" {
		folder = testenv.Shared(t, "recordings")
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.log"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no logs in %s: %v", folder, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			log := replayLog(t, file)
			lives, policies := recording.Lives(log), recording.Policies(log)
			if len(lives)+len(policies) == 0 {
				t.Skip("the log creates nothing")
			}
			for _, life := range lives {
				t.Run(strings.TrimPrefix(life.Type(), "gcp-types/"), func(t *testing.T) { replayLife(t, life) })
			}
			for _, policy := range policies {
				t.Run(strings.TrimPrefix(policy.Type(), "gcp-types/"), func(t *testing.T) { replayPolicy(t, policy) })
			}
		})
	}
}

func replayLog(t *testing.T, file string) []*recording.Exchange {
	return recording.Parse(string(readFile(t, file)))
}

func replayLife(t *testing.T, life *recording.Life) {
	note := replayNotes[life.Type()]
	r := startReplay(t, life.Upstream(note.consent != nil))
	r.apply("create", "", life.Created())
	if updated, ok := life.Updated(); ok {
		maps.Copy(updated.Properties, note.consent)
		r.apply("update", note.updateFailure, updated)
	}
	if life.Deleted() {
		op, err := r.service.Delete(t.Context(), r.target, model.DeleteResources, "")
		r.finish("delete", "", op, err)
	}
}

func replayPolicy(t *testing.T, policy *recording.Policy) {
	r := startReplay(t, policy.Upstream())
	for _, grants := range policy.Configs() {
		r.apply("grant", "", grants...)
	}
}

// replayRun is one deployment on a gateway of its own.
type replayRun struct {
	t        *testing.T
	upstream *recording.Upstream
	service  *deployment.Service
	target   model.Target
}

func startReplay(t *testing.T, upstream *recording.Upstream) *replayRun {
	gateway, err := app.Open(t.Context(), app.Options{Sandbox: upstream, State: filepath.Join(t.TempDir(), "state.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gateway.Close(context.Background()) })
	target := model.Target{Project: recording.Project, Name: "replay", Actor: model.Actor{Everywhere: true}}
	return &replayRun{t: t, upstream: upstream, service: gateway.Deployments, target: target}
}

// apply deploys a config, and wants the next plan to be empty and nothing to have drifted.
func (r *replayRun) apply(step, failure string, resources ...recording.Resource) {
	config, err := json.Marshal(map[string]any{"resources": resources})
	if err != nil {
		r.t.Fatal(err)
	}
	request := model.Request{Source: &template.Source{Config: string(config)}}
	op, err := r.service.Apply(r.t.Context(), r.target, request)
	if r.finish(step, failure, op, err); failure != "" {
		return
	}
	plan, err := r.service.Plan(r.t.Context(), r.target, request)
	if err != nil || len(plan.Changes)+len(plan.Drift) > 0 {
		r.t.Fatalf("plan after %s: %+v %v", step, plan, err)
	}
	drift, err := r.service.Drift(r.t.Context(), r.target)
	if err != nil || len(drift.Changes) > 0 {
		r.t.Fatalf("drift after %s: %+v %v", step, drift, err)
	}
}

// finish waits for an operation, and wants it to have made the recorded calls and to end as they did.
func (r *replayRun) finish(step, failure string, op *model.Operation, err error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 20*time.Second)
	defer cancel()
	if err == nil {
		op, err = r.service.Wait(ctx, r.target.Project, op.Name)
	}
	if err != nil {
		r.t.Fatalf("%s: %v", step, err)
	}
	if err := r.upstream.Verdict(); err != nil && (len(op.Errors) == 0 || strings.Contains(op.Errors.Error(), "not as recorded")) {
		r.t.Fatalf("%s: %v", step, err)
	}
	if !op.Done() || (len(op.Errors) > 0) != (failure != "") || !strings.Contains(op.Errors.Error(), failure) {
		r.t.Fatalf("%s: it is %s with errors %q, want %s", step, op.Status, op.Errors.Error(), cmp.Or(failure, "none"))
	}
	if step != "grant" && !r.upstream.Wrote() {
		r.t.Fatalf("%s: nothing was written", step)
	}
}

func TestReplayListOfEveryRegion(t *testing.T) {
	list := replayLog(t, filepath.Join(testenv.Shared(t, "recordings"), "run-v1-service-list.log"))[0]
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Sandbox: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != list.Method || r.URL.Path != "/"+list.Host+"/"+list.Path {
			t.Errorf("the call is %s %s, want %s", r.Method, r.URL, list)
		}
		_ = json.NewEncoder(w).Encode(list.Answer)
	})}})
	project := strings.Split(list.Path, "/")[2]
	reply := g.OK(http.MethodGet, "/v1/projects/"+project+"/providers/run-v1/projects.locations.services?location=-", nil)
	metadata := "resources[0].properties.metadata."
	name, region := reply.Text(metadata+"name"), reply.Text(metadata+`labels["cloud.googleapis.com/location"]`)
	reply.Has("resources[*].state", "READY").Has("resources[*].etag", reply.Text(metadata+"resourceVersion")).
		Has("resources[*].id", "projects/"+project+"/locations/"+region+"/services/"+name)
}
