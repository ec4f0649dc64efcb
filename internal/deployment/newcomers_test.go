package deployment_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// runners declares accounts, and for each a service that runs as it.
func runners(count int) (resources []string) {
	for i := range count {
		resources = append(resources, fmt.Sprintf(`- {name: runner-%[1]d, type: iam.v1.serviceAccount, properties: {accountId: runner-%[1]d}}
- name: web-%[1]d
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {serviceAccount: $(ref.runner-%[1]d.email), containers: [{image: a}]}}`, i))
	}
	return resources
}

// timedApply waits for longer than apply does.
func (w world) timedApply(r model.Request) (*model.Operation, time.Duration) {
	w.Helper()
	began := time.Now()
	op := w.finishes(w.begin(r))
	return op, time.Since(began)
}

func (w world) countCalls(matches func(sandbox.Call) bool) (count int) {
	for _, call := range w.cloud.Calls() {
		if matches(call) {
			count++
		}
	}
	return count
}

func isRefusedWrite(call sandbox.Call) bool {
	return call.Write && call.Status >= http.StatusBadRequest
}
func readsAccount(call sandbox.Call) bool {
	return strings.HasSuffix(call.MethodID, "serviceAccounts.get")
}

func (w world) atMost(what string, got, most float64) {
	w.Helper()
	if got > most {
		w.Errorf("%s: got %v, want at most %v", what, got, most)
	}
}

func slowCloud(accountDelay time.Duration) sandbox.Options {
	return sandbox.Options{Latency: 50 * time.Millisecond, Rollout: 2 * time.Second, AccountDelay: accountDelay}
}

func TestLateAccountsAreProbedWithReads(t *testing.T) {
	for _, stacks := range []int{1, 30} {
		for _, delay := range []time.Duration{0, 300 * time.Millisecond, 7 * time.Second, 40 * time.Second, 4 * time.Minute} {
			t.Run(fmt.Sprint(stacks, " stacks, ", delay), func(t *testing.T) {
				onFakeClock(t, slowCloud(delay), func(w world) {
					op, took := w.timedApply(config(runners(stacks)...))
					w.succeeded(op)
					w.atMost("seconds", took.Seconds(), 1.15*(delay.Seconds()+2.2))
					w.atMost("refused writes", float64(w.countCalls(isRefusedWrite)), float64(stacks))
					probes := w.countCalls(readsAccount) - stacks // the plan reads each once
					if delay == 0 {
						w.equal("probes", probes, 0)
					}
					w.atMost("probes", float64(probes), 20*delay.Seconds()+3*float64(stacks))
				})
			})
		}
	}
}

func TestWhatOneWaiterLearnsSparesOthersARefusal(t *testing.T) {
	onFakeClock(t, slowCloud(7*time.Second), func(w world) {
		resources := runners(10)
		for i := 1; i < len(resources); i++ { // these accounts are made once the first has been late
			resources[i] = strings.Replace(resources[i], "properties: {accountId", "metadata: {dependsOn: [web-0]}, properties: {accountId", 1)
		}
		w.apply(config(resources...))
		w.equal("refused writes", w.countCalls(isRefusedWrite), 1)
	})
}

func TestLateMembersOfOnePolicyAreAwaitedTogether(t *testing.T) {
	onFakeClock(t, slowCloud(7*time.Second), func(w world) {
		var resources []string
		for i := range 20 {
			resources = append(resources, fmt.Sprintf("- {name: runner-%[1]d, type: iam.v1.serviceAccount, properties: {accountId: runner-%[1]d}}", i),
				projectGrant(fmt.Sprint("grant-", i), viewer, fmt.Sprintf("serviceAccount:$(ref.runner-%d.email)", i)))
		}
		op, took := w.timedApply(config(resources...))
		w.succeeded(op)
		w.equal("members", len(w.members(projectURL, viewer)), 20)
		w.equal("refused writes", w.countCalls(isRefusedWrite), 1)
		w.atMost("seconds", took.Seconds(), 8.5)
	})
}

func TestCallsOnALateAccountWaitForIt(t *testing.T) {
	onFakeClock(t, slowCloud(2*time.Minute), func(w world) {
		op, _ := w.timedApply(config(
			"- name: runner\n  type: iam.v1.serviceAccount\n  properties: {accountId: web-runner}",
			"  accessControl: {gcpIamPolicy: {bindings: [{role: roles/iam.serviceAccountUser, members: ['"+ann+"']}]}}",
			"- {name: other, type: iam.v1.serviceAccount, properties: {accountId: other-runner}}",
			"- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.other.name)}}"))
		w.succeeded(op)
		w.atMost("refused writes", float64(w.countCalls(isRefusedWrite)), 1)
	})
}

func TestWritesTakeTurnsWhileAReadableAccountIsRefused(t *testing.T) {
	onFakeClock(t, slowCloud(0), func(w world) {
		const stacks = 30
		var refusal strings.Builder
		for i := range stacks {
			fmt.Fprintf(&refusal, "runner-%d@%s.iam.gserviceaccount.com ", i, project)
		}
		w.cloud.Inject(sandbox.Fault{MethodID: "services.create", Status: http.StatusForbidden,
			Body: `{"error": {"code": 403, "status": "PERMISSION_DENIED", "message": "actAs denied on ` + refusal.String() + `"}}`})
		var lifted sync.WaitGroup
		lifted.Go(func() {
			time.Sleep(7 * time.Second)
			w.cloud.ClearFaults()
		})
		op, took := w.timedApply(config(runners(stacks)...))
		lifted.Wait()
		w.succeeded(op)
		w.atMost("refused writes", float64(w.countCalls(isRefusedWrite)), stacks+2*7)
		w.atMost("seconds", took.Seconds(), 1.15*9.2)
	})
}

func TestAnAccountThatNeverShowsEndsInTheAPIsRefusal(t *testing.T) {
	onFakeClock(t, slowCloud(24*time.Hour), func(w world) {
		op, took := w.timedApply(config(runners(1)...))
		w.fails(op, model.CodeResourceError, "actAs")
		w.atMost("minutes", took.Minutes(), 10)
	})
}

func TestALateAccountIsNotForgottenAsGone(t *testing.T) {
	onFakeClock(t, slowCloud(30*time.Second), func(w world) {
		w.apply(config(account))
		w.restart()
		w.destroy()
		w.nothingIsLeft()
	})
}

func TestALateAccountIsNotReportedAsDeleted(t *testing.T) {
	for name, isInOrder := range map[string]func(world){
		"drift": func(w world) { w.equal("drift", len(w.drift()), 0) },
		"plan":  func(w world) { w.equal("changes", len(w.plan(config(account)).Changes), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, slowCloud(7*time.Second), func(w world) {
				w.apply(config(account))
				w.restart()
				isInOrder(w)
			})
		})
	}
}
