package deployment_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// limitMemory restarts the gateway with a small budget.
func (w world) limitMemory() {
	w.memory = budget.New(budget.Options{Limit: 128 * budget.MiB})
	w.restart()
}

// fillMemory leaves no room for large work, until release is called.
func (w world) fillMemory() (release func()) {
	ctx, release := context.WithCancel(w.Context())
	go w.memory.Run(ctx, budget.Claim{Caller: "someone else"}, func(ctx context.Context) error { //nolint:errcheck // it has none
		w.check(budget.Take(ctx, budget.Largest(ctx)))
		<-ctx.Done()
		return nil
	})
	synctest.Wait()
	return release
}

// largeConfig is too large for the lanes of small work.
func largeConfig() model.Request { return config(bucket, "# "+strings.Repeat("x", 400<<10)) }

// beginAndRest returns when the operation has got as far as it can with no time passing.
func (w world) beginAndRest(r model.Request) *model.Operation {
	w.Helper()
	op := w.begin(r)
	synctest.Wait()
	return op
}

func (w world) hasEnded(op *model.Operation) bool {
	w.Helper()
	op, err := w.service.Operation(w.Context(), project, op.Name)
	w.check(err)
	return op.Done()
}

func TestAnOperationWaitsForMemoryAcrossARestart(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.limitMemory()
		release := w.fillMemory()
		op := w.beginAndRest(largeConfig())
		time.Sleep(time.Minute) // three leases
		w.restart()
		time.Sleep(time.Minute)
		w.equal("calls while it waits", len(w.cloud.Calls()), 0)
		w.named("small").apply(config(service("app:1")))
		w.equal("has ended", w.hasEnded(op), false)
		release()
		w.succeeded(w.wait(op, nil))
		w.equal("recorded", w.recorded(), []string{"files"})
	})
}

func TestAnOperationThatWaitsForMemoryCanBeStopped(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.limitMemory()
		defer w.fillMemory()()
		w.beginAndRest(largeConfig())
		w.fails(w.wait(w.service.Stop(w.Context(), w.target(), "")), model.CodeStopped)
		w.wrote()
	})
}

func TestWhatCanNeverFitIsRefused(t *testing.T) {
	w := newWorld(t)
	w.limitMemory()
	_, err := w.service.Apply(w.Context(), w.target(), config("# "+strings.Repeat("x", 9<<20)))
	if _, ok := errors.AsType[*budget.TooLargeError](err); !ok {
		t.Fatalf("a long config got %v", err)
	}
	// Aliases make a short config large, which only the operation finds out.
	lists := "&a0 [x, x, x, x, x, x, x, x, x, x]"
	for i := range 5 {
		lists = fmt.Sprintf("&a%d [%s%s]", i+1, lists, strings.Repeat(fmt.Sprintf(", *a%d", i), 8))
	}
	w.refuses(config(service("app:1", "labels: "+lists)), model.CodeOverBudget, "needs a memory budget of at least", "128MiB")
	w.apply(config(bucket))
}

func TestAnOperationThatBarelyFitsIsResumed(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 30 * time.Second}, func(w world) {
		w.limitMemory()
		var services []string
		for i := range 60 {
			long := service("app:1", "annotations: {a: "+strings.Repeat("x", 12<<10)+"}")
			services = append(services, strings.Replace(long, "name: web", fmt.Sprint("name: web", i), 1))
		}
		op := w.beginAndRest(config(services...))
		w.equal("has ended", w.hasEnded(op), false)
		w.restart()
		w.succeeded(w.wait(op, nil))
	})
}

func TestAnOperationThatKillsItsProcessFailsAndTheOthersGoOn(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 20 * time.Minute}, func(w world) {
		// From the bucket's insert on, any call about it is the process's last.
		var armed, fatal, cured atomic.Bool
		w.cloud.Before(func(call sandbox.Call) {
			if strings.HasPrefix(call.MethodID, "storage.") && (call.Write || armed.Load()) && !cured.Load() {
				armed.Store(true)
				fatal.Store(true)
				time.Sleep(10 * time.Second)
			}
		})
		slow := w.named("slow").beginAndRest(config(service("app:1")))
		killer := w.beginAndRest(config(bucket))
		deaths := 0
		for ; !w.hasEnded(killer) && deaths < 20; time.Sleep(time.Second) {
			if fatal.Swap(false) {
				deaths++
				w.crash()
			}
		}
		w.equal("deaths", deaths, 5)
		w.fails(w.wait(killer, nil), model.CodeCrashed, "died 4 times")
		time.Sleep(20 * time.Minute)
		w.succeeded(w.wait(slow, nil))

		cured.Store(true)
		w.destroy()
		w.equal("what exists", w.cloud.Resources(), []string{"//" + strings.Replace(webURL, "/v2", "", 1)})
	})
}

func TestCrashesBetweenWhichAnOperationMakesProgressDoNotEndIt(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: time.Minute}, func(w world) {
		chain := []string{service("app:1")}
		for i := 1; i < 8; i++ {
			next := strings.Replace(service("app:1"), "name: web", fmt.Sprintf("name: web%d", i), 1)
			chain = append(chain, next+fmt.Sprintf("\n  metadata: {dependsOn: [%s]}", strings.TrimSuffix(fmt.Sprint("web", i-1), "0")))
		}
		op, crashes := w.beginAndRest(config(chain...)), 0
		for ; !w.hasEnded(op); time.Sleep(30 * time.Second) {
			w.crash()
			crashes++
		}
		w.succeeded(w.wait(op, nil))
		w.equal("it met many crashes", crashes > 10, true)
	})
}

func TestShutdownsAreNoCrashes(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 5 * time.Minute}, func(w world) {
		op := w.beginAndRest(config(service("app:1")))
		for range 10 {
			w.restart()
			time.Sleep(time.Second)
		}
		time.Sleep(5 * time.Minute)
		w.succeeded(w.wait(op, nil))
	})
}
