package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const gateURL = "pubsub.googleapis.com/v1/projects/" + project + "/topics/gate"

// gated has a topic that waits for a label, and another that copies the label.
func gated(metadata string) model.Request {
	return config(
		"- {name: gate, type: pubsub.v1.topic, properties: {topic: gate}, metadata: {"+metadata+"}}",
		"- {name: after, type: pubsub.v1.topic, properties: {topic: after, labels: {seen: $(ref.gate.labels.state)}}}")
}

const untilOpen = `waitUntil: '.resource.self.labels.state | startswith("open")', timeoutSeconds: 50`

func (w world) setGate(state string) {
	w.outside("PATCH", gateURL, `{"topic": {"labels": {"state": "`+state+`"}}, "updateMask": "labels"}`)
}

func (w world) finishes(op *model.Operation) *model.Operation {
	w.Helper()
	op, err := w.service.Wait(w.Context(), project, op.Name)
	w.check(err)
	return op
}

func (w world) begin(r model.Request) *model.Operation {
	w.Helper()
	w.cloud.ResetCalls()
	op, err := w.service.Apply(w.Context(), w.target(), r)
	w.check(err)
	return op
}

func TestDependantsWaitThroughARestart(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		op := w.begin(gated(untilOpen))
		time.Sleep(20 * time.Second)
		w.restart()
		time.Sleep(20 * time.Second)
		w.wrote("topics.create")

		w.setGate("open-now")
		w.succeeded(w.finishes(op))
		w.wrote("topics.create", "topics.patch", "topics.create")
		w.equal("what the dependant read", w.live(strings.Replace(gateURL, "gate", "after", 1), "labels.seen"), "open-now")
		w.isSettled(gated(untilOpen))
	})
}

func TestTimedOutWaitKeepsTheResourceAndIsTakenUpAgain(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		began := time.Now()
		w.fails(w.try(gated(untilOpen)), model.CodeWaitTimeout, "config.yaml:2", "within 50s", "the expression failed")
		w.equal("seconds waited", int(time.Since(began).Seconds()), 50)
		w.equal("recorded", w.recorded(), []string{"gate"})

		w.setGate("shut")
		w.equal("warning", w.plan(gated(untilOpen)).Warnings[0].Code, model.WarnWaiting)
		w.refuses(gated(untilOpen), model.CodeWaitTimeout, "still false")

		op := w.begin(gated(untilOpen))
		time.Sleep(10 * time.Second)
		w.setGate("open")
		w.succeeded(w.finishes(op))
		w.destroy()
		w.nothingIsLeft()
	})
}

func TestStopEndsAWait(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.begin(gated(untilOpen))
		time.Sleep(time.Second)
		w.fails(w.wait(w.service.Stop(w.Context(), w.target(), "")), model.CodeStopped)
		w.equal("recorded", w.recorded(), []string{"gate"})
	})
}

func TestGuestAttributeTakesTheWaitersPlace(t *testing.T) {
	example, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "wait", "config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	request := model.Request{Source: &template.Source{Config: string(example)}}
	onFakeClock(t, sandbox.Options{Rollout: time.Minute}, func(w world) {
		answers := func() (statuses []int) {
			for _, call := range w.cloud.Calls() {
				if strings.HasSuffix(call.MethodID, "getGuestAttributes") {
					statuses = append(statuses, call.Status)
				}
			}
			return slices.Compact(statuses)
		}
		op := w.begin(request)
		time.Sleep(90 * time.Second)
		w.restart()
		time.Sleep(20 * time.Second)
		w.wrote("instances.insert")
		w.succeeded(w.finishes(op))
		w.wrote("instances.insert", "services.create")
		w.equal("answers", answers(), []int{404, 200})

		w.isSettled(request)
		w.equal("answers once it is ready", answers(), []int{})

		again := request
		again.Replace = []string{"backend"}
		again.Preview = true
		w.succeeded(w.finishes(w.begin(again)))
		w.succeeded(w.finishes(w.begin(model.Request{})))
		w.equal("answers for a new VM", answers(), []int{404, 200})
	})
}

func TestWaitTellsNothingOfASensitiveValue(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		guess := func(condition string) model.Request {
			return config(service("app:1, env: [{name: DB_PASSWORD, value: hunter2-secret}]") +
				"\n  metadata: {timeoutSeconds: 1, waitUntil: '.resource.self.template.containers[0].env[0].value | " + condition + "'}")
		}
		op := w.try(guess("tonumber"))
		w.fails(op, model.CodeWaitTimeout, "tonumber")
		if strings.Contains(string(mustJSON(op)), "hunter2") {
			w.Errorf("the error shows the value: %v", op.Errors)
		}
		w.actor = model.Actor{Name: "planner", Projects: []string{project}, Untrusted: true}
		w.equal("a wrong guess's plan", w.plan(guess(`startswith("x")`)), w.plan(guess(`startswith("h")`)))
	})
}

func TestMistakesInAWait(t *testing.T) {
	w := newWorld(t)
	for metadata, phrase := range map[string]string{
		`waitUntil: true`:                               "must be a jq expression",
		`waitUntil: '.resource.self =='`:                "not valid jq",
		`waitUntil: .status == "UP"`:                    "does not read .resource.self",
		`waitUntil: '.resource.self | [repeat(.)]'`:     "have no bound",
		`waitUntil: '.resource.self.a == "$(ref.x.y)"'`: "cannot hold a reference",
		`waitUntil: .resource.self, timeoutSeconds: 0`:  "from 1 to 86400",
		`waitUntil: .resource.self, timeoutSeconds: 5m`: "from 1 to 86400",
		`waitUntill: .resource.self`:                    `did you mean "waitUntil"`,
	} {
		w.refuses(gated(metadata), model.CodeConditionNotMet, phrase)
	}
	w.refuses(config(projectGrant("grant", "roles/viewer", "user:a@example.com")+"\n  metadata: {waitUntil: .resource.self}"),
		model.CodeConditionNotMet, "an action that only reads")
}

func TestInstancesWaitPassesOverWhatCannotWait(t *testing.T) {
	testenv.Require(t, "python3")
	w := newWorld(t)
	request := func(name string) model.Request {
		r := config(fmt.Sprintf(`- {name: all, type: all.jinja, metadata: {waitUntil: '.resource.self.name | endswith("%s")'}}`, name))
		r.Source.Config += "imports: [{path: all.jinja}]\n"
		r.Source.Imports = []template.Import{{Name: "all.jinja", Content: "resources:\n" + bucket + "\n" + projectGrant("grant", "roles/viewer", "user:a@example.com")}}
		return r
	}
	w.apply(request("files"))
	warnings := w.plan(request("other")).Warnings
	w.equal("who would wait", len(warnings), 1)
	w.equal("warning", []string{warnings[0].Code, warnings[0].Resource}, []string{model.WarnWaiting, "files"})
}
