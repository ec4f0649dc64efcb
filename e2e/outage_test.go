package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const outageService = "providers/run-v2/services/web?location=us-central1"

func TestOutagesAreExplainedAndLoseNothing(t *testing.T) {
	t.Parallel()
	// These mostly wait, so they run all at once, however few cores there are.
	var all sync.WaitGroup
	for name, outage := range map[string]func(*testing.T){
		"a full disk":             outageOfDisk,
		"an unreachable database": outageOfDatabase,
		"an expired credential":   outageOfCredential,
		"an upstream that hangs":  outageOfHanging,
		"an HTML page":            outageOfPage(http.StatusOK),
		"an HTML page with 404":   outageOfPage(http.StatusNotFound),
	} {
		all.Go(func() { t.Run(name, outage) })
	}
	all.Wait()
}

// outageOfState breaks the state just when the API has taken a create, and mends it after the checks.
func outageOfState(r *crashRig, breakState, check, mendState func()) {
	config := stackConfig("web", "web:1")
	held, release := r.cloud.holdCalls(r.T, "POST /run.googleapis.com/v2/")
	operation := r.begin(config)
	waitUntil(r.T, "the service is being made", func() bool { return held.Load() > 0 })
	breakState()
	release()
	check()
	r.gateway.OK(http.MethodGet, outageService, nil) // the uniform API needs no state
	mendState()

	wantSuccess(r.T, r.gateway.Wait(operation))
	wantConverged(r.T, r.gateway.Client, "shop", config)
	r.gateway.OK(http.MethodGet, "deployments", nil).Has("deployments[*].name", "shop")
	if twice := madeTwice(r.cloud.Calls()); len(twice) > 0 {
		r.Errorf("made twice: %v", twice)
	}
}

// A limit on the size of files stands in for the full disk, which a test cannot have without mounting one.
func outageOfDisk(t *testing.T) {
	prlimit, r := testenv.Require(t, "prlimit"), newCrashRig(t, sandbox.Options{})
	limitFiles := func(size string) {
		mustSucceed(t, exec.Command(prlimit, "--pid", strconv.Itoa(r.gateway.cmd.Process.Pid), "--fsize="+size+":").Run())
	}
	outageOfState(r, func() { limitFiles("0") }, func() {
		r.gateway.Call(http.MethodPost, "deployments/other:apply", requestOf(stackConfig("other", "web:1"))).
			Want(http.StatusInternalServerError, "state file", "disk for space")
		operation := r.gateway.OK(http.MethodGet, "deployments/shop", nil).Text("operation.name")
		r.gateway.OK(http.MethodGet, "operations/"+operation+"?wait=1s", nil).Has("status", "RUNNING")
	}, func() { limitFiles("unlimited") })
}

func outageOfDatabase(t *testing.T) {
	database := testenv.StartPostgres(t)
	r := &crashRig{T: t, cloud: startRemoteCloud(t, sandbox.Options{}), state: database.URL}
	r.restart()
	outageOfState(r, database.Stop, func() {
		r.gateway.Call(http.MethodPost, "deployments/other:apply", requestOf(stackConfig("other", "web:1"))).
			Want(http.StatusServiceUnavailable, "the state database is unreachable")
		r.gateway.Call(http.MethodGet, "/deploymentmanager/v2/projects/test-project/global/deployments/shop", nil).
			Want(http.StatusServiceUnavailable, "the state database is unreachable")
	}, database.Start)
}

// outageOfGoogle expects every kind of request to fail with the phrase while Google cannot be used, and
// the deployment to be whole afterwards.
func outageOfGoogle(t *testing.T, c *gatewaytest.Client, box *sandbox.Sandbox, broken *atomic.Bool, status int, phrase string) {
	c.Deploy("shop", stackConfig("web", "web:1"))
	before, next := box.Resources(), stackConfig("web", "web:2")

	broken.Store(true)
	c.Call(http.MethodGet, outageService, nil).Want(status, phrase)
	for _, op := range []*model.Operation{
		c.Apply("shop", requestOf(next)),
		c.Wait(c.OK(http.MethodDelete, "deployments/shop", nil).Text("name")),
	} {
		if len(op.Errors) == 0 || !strings.Contains(op.Errors.Error(), phrase) {
			t.Errorf("the %s should fail and say %q, got %v", op.Type, phrase, op.Errors)
		}
	}
	c.OK(http.MethodGet, "deployments/shop/resources", nil).Has("resources[*].name", "account,logs,web")

	broken.Store(false)
	c.Deploy("shop", next)
	wantConverged(t, c, "shop", next)
	if after := box.Resources(); !slices.Equal(before, after) || len(madeTwice(box.Calls())) > 0 {
		t.Errorf("before the outage there were %v, and now %v; made twice: %v", before, after, madeTwice(box.Calls()))
	}
}

func outageOfCredential(t *testing.T) {
	r := newCrashRig(t, sandbox.Options{})
	r.cloud.fleeting.Store(true)
	outageOfGoogle(t, r.gateway.Client, r.cloud.Sandbox, &r.cloud.revoked, http.StatusUnauthorized, "credentials have expired or were revoked")
}

func outageOfUpstream(t *testing.T, answer http.HandlerFunc, callLimit time.Duration, status int, phrase string) {
	box, broken := gatewaytest.NewSandbox(t, sandbox.Options{}), new(atomic.Bool)
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{
		CallLimit: callLimit,
		Sandbox: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() {
				answer(w, r)
			} else {
				box.ServeHTTP(w, r)
			}
		}),
	}})
	outageOfGoogle(t, g.Client, box, broken, status, phrase)
}

func outageOfHanging(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	outageOfUpstream(t, hang, time.Second, http.StatusGatewayTimeout, "no whole answer came within 1s")
}

func outageOfPage(status int) func(*testing.T) {
	return func(t *testing.T) {
		outageOfUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=UTF-8")
			w.WriteHeader(status)
			fmt.Fprint(w, "<!DOCTYPE html><html><title>Sign in to the network</title></html>")
		}, 0, http.StatusBadGateway, "Sign in to the network")
	}
}
