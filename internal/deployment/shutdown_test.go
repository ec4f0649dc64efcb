package deployment_test

import (
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	noSuchPage = "<!DOCTYPE html><title>Error 404 (Not Found)</title>"
	waiters    = `- name: startup
  type: runtimeconfig.v1beta1.config
  properties: {config: startup}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/viewer, members: ["user:a@example.com"]}]}}
- name: ready
  type: runtimeconfig.v1beta1.waiter
  properties: {parent: $(ref.startup.name), waiter: ready, timeout: 300s, success: {cardinality: {path: /done, number: 1}}}
- name: status
  action: gcp-types/runtimeconfig-v1beta1:runtimeconfig.projects.configs.waiters.get
  properties: {name: $(ref.ready.name)}
  metadata: {runtimePolicy: [UPDATE_ALWAYS]}
- name: tidy
  action: gcp-types/runtimeconfig-v1beta1:runtimeconfig.projects.configs.variables.delete
  properties: {name: $(ref.startup.name)/variables/done}
  metadata: {runtimePolicy: [DELETE]}`
)

func afterWaiters(step string) string {
	return "- {name: events, type: pubsub.v1.topic, properties: {topic: events, labels: {step: " + step + ", done: 'is-$(ref.status.done)'}}}"
}

func passShutdown() { time.Sleep(time.Until(time.Date(2027, time.April, 1, 0, 0, 0, 0, time.UTC))) }

func TestDeploymentOutlivesAnAPI(t *testing.T) {
	for name, end := range map[string]struct {
		fault   sandbox.Fault
		overdue bool
	}{
		"its host has no such page": {fault: sandbox.Fault{Status: 404, Body: noSuchPage}},
		"it denies":                 {sandbox.Fault{Status: 403}, true},
		"it finds nothing":          {sandbox.Fault{Status: 404}, true},
		"it is down":                {sandbox.Fault{Status: 503}, true},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, sandbox.Options{}, func(w world) {
				w.warns(w.apply(config(waiters, afterWaiters("one"))), "Runtime Config has a shutdown date of 2027-03-31")
				if end.overdue {
					w.stop()
					passShutdown()
					w.start()
					w.isSettled(config(waiters, afterWaiters("one"))) // the date has slipped
				}
				end.fault.MethodID = "^runtimeconfig"
				w.cloud.Inject(end.fault)

				w.warns(w.apply(config(waiters, afterWaiters("two"))), "no longer answers, so ready is kept")
				w.wrote("topics.patch")
				w.isSettled(config(waiters, afterWaiters("two")))

				if op := w.try(config(strings.Replace(waiters, "{config: startup}", "{config: startup, description: new}", 1), afterWaiters("two"))); len(op.Errors) == 0 {
					w.Error("a change that was never made succeeded")
				}

				op := w.destroy()
				steps, err := w.service.Steps(w.Context(), project, op.Name)
				w.check(err)
				for _, step := range steps {
					absent := end.fault.Status == 404 && end.overdue // the API itself says that they are gone
					if step.Resource != "events" && step.Resource != "status" && step.Action != model.Abandon && !absent {
						w.Errorf("%s is said to have had a %s", step.Resource, step.Action)
					}
				}
				w.equal("what is left", len(w.cloud.Resources()), 2)
			})
		})
	}
}

func TestFailedReadIsNoShutdown(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.apply(config(waiters, afterWaiters("one")))
		w.cloud.Inject(sandbox.Fault{MethodID: "^runtimeconfig", Status: 403})
		w.fails(w.try(config(waiters, afterWaiters("one"))), model.CodeResourceError, "403")

		w.cloud.ClearFaults()
		w.cloud.Inject(sandbox.Fault{MethodID: "^pubsub", Status: 404, Body: noSuchPage})
		w.fails(w.tryDestroy(""), model.CodeResourceError, "instead of JSON")
		w.equal("recorded", w.recorded()[0], "events")
	})
}

func TestImportOutlivesAnAPI(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "^runtimeconfig", Status: 404, Body: noSuchPage})
	request := config(waiters)
	made := map[string]transfer.Made{"startup": {}, "ready": {}, "status": {}, "tidy": {}}
	report, err := w.service.Transfers.Import(w.Context(), w.target(),
		transfer.Foreign{Manifest: "manifest-1", Source: *request.Source, ExpandedConfig: request.Source.Config, Made: made}, false)
	w.check(err)
	w.warns(&model.Operation{Warnings: report.Warnings}, "Runtime Config has a shutdown date")
	w.equal("imported", len(report.Resources), len(made))
	w.isSettled(request)
	w.warns(w.destroy(), "waiters/ready is abandoned, not deleted")
}
