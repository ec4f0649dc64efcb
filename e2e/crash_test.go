package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// crashMoment says when, around one upstream call, the gateway dies.
type crashMoment string

const (
	callLost     crashMoment = "before the call arrives"
	callDelayed  crashMoment = "while the call is on its way, to arrive just before its repeat"
	answerLost   crashMoment = "after the call has acted"
	answerLanded crashMoment = "just after the answer"
)

// crashPoint is the first call that matches after skip others have.
type crashPoint struct {
	// call is the start of crashLabel's text.
	call   string
	skip   int
	moment crashMoment
	delay  time.Duration
}

func crashLabel(r *http.Request) string { return r.Method + " " + r.URL.EscapedPath() }

// crashRig is a cloud and a state, with one gateway after another on them.
type crashRig struct {
	*testing.T
	cloud   *remoteCloud
	state   string
	gateway *gatewayProcess
}

func newCrashRig(t *testing.T, options sandbox.Options) *crashRig {
	r := &crashRig{T: t, cloud: startRemoteCloud(t, options), state: filepath.Join(t.TempDir(), "state.db")}
	r.restart()
	return r
}

func (r *crashRig) restart() { r.gateway = r.cloud.serve(r.T, r.state) }

// begin applies a config, or deletes the deployment if there is none.
func (r *crashRig) begin(config string) (operation string) {
	if config == "" {
		return r.gateway.OK(http.MethodDelete, "deployments/shop", nil).Text("name")
	}
	return beginApply(r.T, r.gateway.Client, "shop", config)
}

// crash begins an operation, kills the gateway at the point, and returns what the next one makes of it.
func (r *crashRig) crash(config string, point crashPoint) *model.Operation {
	victim, accepted := r.gateway, make(chan struct{})
	var seen atomic.Int64
	var late atomic.Pointer[http.Request]
	r.cloud.intercept(func(w http.ResponseWriter, call *http.Request) {
		<-accepted
		if held := late.Load(); held != nil && crashLabel(held) == crashLabel(call) && late.CompareAndSwap(held, nil) {
			r.cloud.ServeHTTP(httptest.NewRecorder(), held)
		}
		if !strings.HasPrefix(crashLabel(call), point.call) || seen.Add(1) != int64(point.skip+1) {
			r.cloud.ServeHTTP(w, call)
			return
		}
		switch point.moment {
		case callLost:
			victim.kill()
		case callDelayed:
			body, _ := io.ReadAll(call.Body)
			held := call.Clone(context.Background())
			held.Body = io.NopCloser(bytes.NewReader(body))
			victim.kill()
			late.Store(held)
		case answerLost:
			r.cloud.ServeHTTP(httptest.NewRecorder(), call)
			victim.kill()
		case answerLanded:
			r.cloud.ServeHTTP(w, call)
			time.AfterFunc(point.delay, victim.kill)
		}
	})
	defer r.cloud.intercept(nil)
	release := sync.OnceFunc(func() { close(accepted) })
	defer release()
	operation := r.begin(config)
	release()
	select {
	case <-victim.exited:
	case <-time.After(time.Minute):
		r.Fatalf("the operation never came to %+v: %v", point, victim.Wait(operation).Errors)
	}
	r.restart()
	return r.gateway.Wait(operation)
}

// cloudState is what must be the same with or without a crash.
func (r *crashRig) cloudState() []string {
	facts := r.cloud.Resources()
	policy := func(method, url string) {
		bindings, _ := callDirectly(r.T, r.cloud.Sandbox, method, url+":getIamPolicy", "")["bindings"].([]any)
		for _, binding := range bindings {
			facts = append(facts, fmt.Sprint(url, " ", binding))
		}
	}
	policy(http.MethodPost, "cloudresourcemanager.googleapis.com/v1/projects/"+gatewaytest.Project)
	for _, name := range r.cloud.Resources() {
		if path, isService := strings.CutPrefix(name, "//run.googleapis.com/"); isService {
			url := "run.googleapis.com/v2/" + path
			policy(http.MethodGet, url)
			revisions, _ := callDirectly(r.T, r.cloud.Sandbox, http.MethodGet, url+"/revisions", "")["revisions"].([]any)
			facts = append(facts, fmt.Sprint(url, " has revisions: ", len(revisions)))
		}
	}
	slices.Sort(facts)
	return facts
}

// crashPhase is one operation as it goes when nothing crashes.
type crashPhase struct {
	name, config string
	// points has each call whose address is the same in every run: all but polls.
	points []crashPoint
	result []string
}

func rehearseCrashPhases(t *testing.T) []crashPhase {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", "crash", name))
		mustSucceed(t, err)
		return string(text)
	}
	r := newCrashRig(t, sandbox.Options{})
	empty := r.cloudState()
	phases := []crashPhase{{name: "create", config: read("first.yaml")}, {name: "update", config: read("second.yaml")}, {name: "delete"}}
	for i := range phases {
		phase := &phases[i]
		r.cloud.ResetCalls()
		wantSuccess(t, r.gateway.Wait(r.begin(phase.config)))
		phase.points = crashPointsOf(r.cloud.Calls())
		phase.result = r.cloudState()
	}
	if diff := gocmp.Diff(empty, phases[2].result); diff != "" {
		t.Fatalf("the delete left something behind:\n%s", diff)
	}
	r.gateway.kill()
	return phases
}

// crashPointsOf returns, in a fixed order, the first call to each address. A write is there four times,
// as it has most to go wrong, and an API's polls count as one address.
func crashPointsOf(calls []sandbox.Call) (points []crashPoint) {
	weights := map[string]int{}
	for _, call := range calls {
		address, _, _ := strings.Cut(call.Method+" /"+call.Host+call.Path, "/operations/")
		if weights[address] = 1; call.Write {
			weights[address] = 4
		}
	}
	for address, weight := range weights {
		points = append(points, slices.Repeat([]crashPoint{{call: address}}, weight)...)
	}
	slices.SortFunc(points, func(a, b crashPoint) int { return strings.Compare(a.call, b.call) })
	return points
}

// numberFromEnvironment lets `make crash` ask for the long form of a test.
func numberFromEnvironment(t *testing.T, variable string, usual int) int {
	number, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(usual)))
	mustSucceed(t, err)
	return number
}

func TestCrashAtRandomPoints(t *testing.T) {
	t.Parallel()
	phases := rehearseCrashPhases(t)
	kills, seed := numberFromEnvironment(t, "GATEWAY_TEST_KILLS", 6), numberFromEnvironment(t, "GATEWAY_TEST_SEED", 1)
	for life := range (kills + len(phases) - 1) / len(phases) {
		t.Run(fmt.Sprint("life-", life), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), uint64(life)))
			r := newCrashRig(t, sandbox.Options{Rollout: time.Duration(random.IntN(2)) * 200 * time.Millisecond})
			for _, phase := range phases {
				point := phase.points[random.IntN(len(phase.points))]
				point.moment = []crashMoment{callLost, callDelayed, answerLost, answerLanded}[random.IntN(4)]
				point.delay = time.Duration(random.IntN(5000)) * time.Microsecond
				t.Logf("%s: killed at %s, %s", phase.name, point.call, point.moment)
				r.cloud.ResetCalls()
				wantSuccess(t, r.crash(phase.config, point))
				r.wantAsRehearsed(phase)
			}
			r.gateway.OK(http.MethodGet, "deployments/shop/operations", nil).Has("operations[*].type", "delete,update,insert")
		})
	}
}

func (r *crashRig) wantAsRehearsed(phase crashPhase) {
	r.Helper()
	if twice := madeTwice(r.cloud.Calls()); len(twice) > 0 {
		r.Fatalf("made twice: %v", twice)
	}
	if diff := gocmp.Diff(phase.result, r.cloudState()); diff != "" {
		r.Fatalf("after the %s (-without a crash +with it):\n%s", phase.name, diff)
	}
	if phase.config == "" {
		r.gateway.Call(http.MethodGet, "deployments/shop", nil).Want(http.StatusNotFound)
	} else {
		wantConverged(r.T, r.gateway.Client, "shop", phase.config)
	}
}

func TestCrashNeverRepeatsWhatNoReadCanSettle(t *testing.T) {
	t.Parallel()
	r := newCrashRig(t, sandbox.Options{})
	const config = `resources:
- {name: robot, type: iam.v1.serviceAccount, properties: {accountId: robot-one}}
- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.robot.name)}}`
	keys := "/iam.googleapis.com/v1/projects/test-project/serviceAccounts/robot-one"
	crashed := r.crash(config, crashPoint{call: "POST " + keys, moment: answerLost})
	for _, op := range []*model.Operation{crashed, r.gateway.Wait(r.begin(config))} {
		if len(op.Errors) != 1 || op.Errors[0].Code != model.CodeOutcomeUnknown || !strings.Contains(op.Errors[0].Hint, "robot-one") {
			t.Errorf("want the outcome unknown, and where to look; got %+v", op.Errors)
		}
	}
	if twice := madeTwice(r.cloud.Calls()); len(twice) > 0 {
		t.Errorf("made twice: %v", twice)
	}
}

// stackConfig is an account, a project grant, and a public service that runs as the account.
func stackConfig(name, image string) string {
	return fmt.Sprintf(`resources:
- name: account
  type: iam.v1.serviceAccount
  properties: {accountId: %[1]s-account}
- name: logs
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/logging.logWriter, member: "serviceAccount:$(ref.account.email)"}
- name: %[1]s
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template: {serviceAccount: $(ref.account.email), containers: [{image: %[2]q}]}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}
`, name, image)
}

// holdCalls makes matching calls wait, after they have acted, until they are released or their caller leaves.
func (c *remoteCloud) holdCalls(t *testing.T, matching string) (held *atomic.Int64, release func()) {
	released := make(chan struct{})
	held, release = new(atomic.Int64), sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	c.intercept(func(w http.ResponseWriter, call *http.Request) {
		c.ServeHTTP(w, call) // the answer is buffered until this function returns
		if strings.Contains(crashLabel(call), matching) {
			held.Add(1)
			select {
			case <-released:
			case <-call.Context().Done():
			}
		}
	})
	return held, release
}

func TestCrashFreeHandoverOnSIGTERM(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]string{"in a wait": "/operations/", "in a write that hangs": "POST /run.googleapis.com/v2/"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, config := newCrashRig(t, sandbox.Options{}), stackConfig("web", "web:1")
			held, release := r.cloud.holdCalls(t, call)
			operation, leaving := r.begin(config), r.gateway
			waitUntil(t, "the call is under way", func() bool { return held.Load() > 0 })
			r.restart() // revisions overlap
			began := time.Now()
			leaving.signal(syscall.SIGTERM)
			if took := time.Since(began); took > 10*time.Second || !leaving.cmd.ProcessState.Success() {
				t.Errorf("after %s the gateway ended with %s", took, leaving.cmd.ProcessState)
			}
			release()
			wantSuccess(t, r.gateway.Wait(operation))
			wantConverged(t, r.gateway.Client, "shop", config)
			if twice := madeTwice(r.cloud.Calls()); len(twice) > 0 {
				t.Errorf("made twice: %v", twice)
			}
		})
	}
}

func TestCrashOfOneOfTwoProcessesOnOneFile(t *testing.T) {
	t.Parallel()
	r, config := newCrashRig(t, sandbox.Options{}), stackConfig("web", "web:1")
	held, release := r.cloud.holdCalls(t, "POST /run.googleapis.com/v2/")
	operation, first := r.begin(config), r.gateway
	waitUntil(t, "the service is being made", func() bool { return held.Load() > 0 })

	r.restart()
	r.gateway.Call(http.MethodPost, "deployments/shop:apply", requestOf(config)).Want(http.StatusConflict, operation)
	r.cloud.ResetCalls()
	r.gateway.OK(http.MethodGet, "operations/"+operation+"?wait=1s", nil).Has("status", "RUNNING")
	for _, call := range r.cloud.Calls() {
		if call.Host == "run.googleapis.com" {
			t.Errorf("the second process called %s for an operation that the first still holds", call.MethodID)
		}
	}

	first.kill()
	release()
	wantSuccess(t, r.gateway.Wait(operation))
	wantConverged(t, r.gateway.Client, "shop", config)
}
