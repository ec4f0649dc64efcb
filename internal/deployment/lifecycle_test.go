package deployment_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

var stack = []string{strings.Replace(service("app:1"), "{containers", `{serviceAccount: "$(ref.runner.email)", containers`, 1), invokers("allUsers"), account}

func TestAStackIsMadeInOrderAndRemovedInReverse(t *testing.T) {
	w := newWorld(t)
	request := config(stack...)
	request.Source.Config += "outputs: [{name: url, value: $(ref.web.uri)}]\n"
	w.apply(request)
	w.wrote("serviceAccounts.create", "services.create", "services.setIamPolicy")
	if calls := len(w.cloud.Calls()); calls > 7 {
		t.Errorf("a stack took %d calls, want at most 7", calls)
	}
	w.equal("account", w.live(webURL, "template.serviceAccount"), "web-runner@"+project+".iam.gserviceaccount.com")

	d, err := w.service.Deployment(t.Context(), project, w.name)
	w.check(err)
	manifest, err := w.service.Manifest(t.Context(), project, w.name, d.Manifest, view.Detail{Texts: true, Sensitive: true})
	w.check(err)
	w.equal("outputs", manifest.Outputs, []model.Output{{Name: "url", Value: w.live(webURL, "uri")}})

	w.isSettled(request)
	w.equal("calls of a no-change update", len(w.cloud.Calls()), 3)
	w.destroy()
	w.wrote("services.delete", "serviceAccounts.delete")
	w.nothingIsLeft()
}

func TestAllMistakesAreReportedTogetherBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(
		service("app:1", "ingres: INGRESS_TRAFFIC_ALL"), // lines 2 to 7
		"- {name: a, type: storage.v1.buckett}",
		"- {name: b, type: storage.v1.bucket, properties: {labels: {x: $(ref.c.name)}}}",
		"- {name: c, type: storage.v1.bucket, metadata: {dependsOn: [b, wbe]}}",
		"- {name: d, type: storage.v1.bucket, properties: {labels: {x: $(ref.web.urii)}}, metadata: {ignoreChanges: [lables]}}",
		account,
	), model.CodeCycle,
		"b -> c -> b", "config.yaml:7: web: properties.ingres", "config.yaml:8: a: type", `no resource named "wbe"`,
		`has no field "urii"`, "lables fits no field")
}

func TestOneResourceUnderTwoNamesIsRefused(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(account, strings.Replace(account, "name: runner", "name: other", 1)), model.CodeConditionNotMet, "declared twice")
}

func TestAFailureStopsOnlyItsDependants(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "serviceAccounts.create", Status: 400, Times: 1})
	request := config(append([]string{bucket}, stack...)...)
	w.fails(w.try(request), model.CodeResourceError, "runner")
	w.equal("recorded", w.recorded(), []string{"files"})
	resources, err := w.service.Resources(t.Context(), project, w.name)
	w.check(err)
	w.equal("states", []model.StepState{resources[1].Update.State, resources[2].Update.State},
		[]model.StepState{model.Failed, model.Aborted})

	w.apply(request)
	w.wrote("serviceAccounts.create", "services.create", "services.setIamPolicy")
}

func TestWhatExistedIsAcquiredAndNeverDeleted(t *testing.T) {
	w := newWorld(t)
	w.outside("POST", servicesURL+"?serviceId=web", `{"template": {"containers": [{"image": "app:0"}]}}`)
	w.grantOutside(webURL, `{"role": "roles/run.invoker", "members": ["user:ann@example.com"]}`)

	request := config(service("app:1"), invokers("allUsers"))
	request.Create = model.CreateOnly
	w.refuses(request, model.CodeConditionNotMet, "exists already")

	request.Create = ""
	w.warns(w.apply(request), "acquired")
	w.equal("image", w.live(webURL, imagePath), "app:1")
	w.warns(w.destroy(), "abandoned")
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"user:ann@example.com"})

	request.Create = model.AcquireOnly
	w.apply(request)
	w.named("other").refuses(config(service("app:2")), model.CodeOwnedElsewhere, "deployment dep")
	w.destroy()
	w.nothingIsLeft()
	w.refuses(request, model.CodeConditionNotMet, "does not exist")
}

func TestAResourceThatAppearsAfterThePlanIsNotTakenForOurs(t *testing.T) {
	w := newWorld(t)
	w.justBefore("services.create", func() {
		w.outside("POST", servicesURL+"?serviceId=web", `{"template": {"containers": [{"image": "app:1"}]}}`)
	})
	w.warns(w.apply(config(service("app:1"))), "acquired")
	w.destroy()
	w.wrote()
}

func TestAResourceMadeAgainOutsideIsNotDeletedByAnUpdate(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), invokers("allUsers"), account))
	w.makeWebAgain()
	w.warns(w.apply(config(account)), "made again outside")
	w.wrote()
}

func (w world) makeWebAgain() {
	w.outside("DELETE", webURL, nil)
	w.outside("POST", servicesURL+"?serviceId=web", `{"template": {"containers": [{"image": "theirs:1"}]}}`)
	w.grantOutside(webURL, `{"role": "roles/run.invoker", "members": ["allUsers"]}`)
}

func TestAResourceMadeAgainOutsideIsNotDeletedByAResumedDelete(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), invokers("allUsers")))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.delete", Status: 503})
	sent := make(chan struct{})
	w.justBefore("services.delete", func() { close(sent) })
	op, err := w.service.Delete(t.Context(), w.target(), "", "")
	<-sent
	w.stop()
	w.cloud.ClearFaults()
	w.makeWebAgain()
	w.start()
	w.warns(w.succeeded(w.wait(op, err)), "made again outside")
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"allUsers"})
}

func TestAbandonForgetsAndDeletesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(config(append(stack, projectGrant("viewer", "roles/viewer", "user:ann@example.com"))...))
	w.succeeded(w.tryDestroy(model.AbandonResources))
	w.wrote()
	var refused *model.RequestError
	if _, err := w.service.Deployment(t.Context(), project, w.name); !errors.As(err, &refused) || refused.Kind != model.NotFound {
		t.Fatalf("the deployment is still there: %v", err)
	}
}

func TestAPreviewKeepsItsDeletePolicy(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), account))
	request := config(account)
	request.Delete = model.AbandonResources
	w.equal("plan", summary(w.preview(request).Changes), []string{"ABANDON web"})
	w.apply(model.Request{Policy: model.Policy{Delete: model.DeleteResources}})
	w.wrote()
	w.equal("recorded", w.recorded(), []string{"runner"})
}

func TestACancelledPreviewLeavesNothingToApply(t *testing.T) {
	w := newWorld(t)
	plan := w.preview(config(stack...))
	w.equal("plan", summary(plan.Changes), []string{"CREATE web", "CREATE runner"})
	unknown := 0
	for _, field := range plan.Changes[0].Fields {
		if field.Unknown {
			unknown++
			w.equal("unknown field", field.Path, "template.serviceAccount")
		}
	}
	w.equal("unknown fields", unknown, 1)
	w.wait(w.service.CancelPreview(t.Context(), w.target(), ""))
	w.apply(model.Request{})
	w.nothingIsLeft()
}

func (w world) untilWritten(method string) {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(strings.Join(w.writes(), " "), method); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("no call of %s came", method)
		}
	}
}

func TestStopEndsTheWaitAndKeepsTheRecord(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: time.Hour}, func(w world) {
		op, err := w.service.Create(w.Context(), w.target(), config(stack...))
		w.check(err)
		w.untilWritten("services.create")

		var refused *model.RequestError
		if _, err := w.service.Update(w.Context(), w.target(), config(account)); !errors.As(err, &refused) || refused.Kind != model.Busy {
			w.Fatalf("a second operation was not refused: %v", err)
		}
		if _, err := w.service.Stop(w.Context(), w.target(), "c3RhbGU="); !errors.As(err, &refused) || refused.Kind != model.StaleFingerprint {
			w.Fatalf("a stale fingerprint was not refused: %v", err)
		}
		_, err = w.service.Stop(w.Context(), w.target(), "")
		w.fails(w.wait(op, err), model.CodeStopped)
		w.equal("recorded", w.recorded(), []string{"runner", "web"})
	})
}

func TestAnotherProcessFinishesTheOperation(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 10 * time.Second}, func(w world) {
		op, err := w.service.Create(w.Context(), w.target(), config(stack...))
		w.check(err)
		w.untilWritten("services.create")
		w.restart()
		w.succeeded(w.wait(op, nil))
		w.wrote("serviceAccounts.create", "services.create", "services.setIamPolicy")
		steps, err := w.service.Steps(w.Context(), project, op.Name)
		w.check(err)
		for _, step := range steps {
			w.equal(step.Resource, string(step.Action)+" "+string(step.State), "CREATE COMPLETED")
		}
	})
}

func TestALostAnswerIsSettledByARead(t *testing.T) {
	w := newWorld(t)
	for _, method := range []string{"serviceAccounts.create", "services.create", "services.patch", "setIamPolicy", "services.delete"} {
		w.cloud.Inject(sandbox.Fault{MethodID: method, Cut: true, Times: 1})
	}
	op := w.apply(config(stack...))
	w.equal("warnings", op.Warnings, []model.Warning{})
	w.isSettled(config(stack...))
	w.apply(config(service("app:2"), account))
	w.isSettled(config(service("app:2"), account))
	w.destroy()
	w.nothingIsLeft()
}

const channel = `- name: pager
  type: gcp-types/monitoring-v3:projects.notificationChannels
  properties: {type: email, displayName: Pager, labels: {email_address: ann@example.com}}`

func TestAServerMadeNameIsKeptThroughEditsAndRenames(t *testing.T) {
	w := newWorld(t)
	w.apply(config(channel))
	w.isSettled(config(channel))
	renamed := strings.Replace(channel, "name: pager", "name: alarm", 1)
	w.apply(config(renamed))
	w.wrote()
	w.apply(config(strings.Replace(renamed, "Pager", "Alarm", 1)))
	w.wrote("notificationChannels.patch")
	w.destroy()
	w.nothingIsLeft()
}

func TestAnUnansweredCreateOfAServerMadeNameIsNeverRepeated(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "notificationChannels.create", Cut: true, Times: 1})
	w.fails(w.try(config(channel)), model.CodeOutcomeUnknown, "gateway import")
	w.wrote("notificationChannels.create")
	w.refuses(config(channel), model.CodeOutcomeUnknown)
	w.warns(w.destroy(), "check whether it exists")
}

func TestAnEditorsConfigReachesOnlyTheirProjects(t *testing.T) {
	w := newWorld(t)
	w.actor = model.Actor{Name: "editor@example.com", Projects: []string{project}}
	w.refuses(config(account, service("app:1", "project: other-project")), model.CodeConditionNotMet, "other-project", "not an editor")
	w.refuses(config("- {name: x, type: other-project/theirs:things}"), model.CodeConditionNotMet, "not an editor")
	w.apply(config(stack...))
}

const runProvider = `- name: my-run
  type: deploymentmanager.v2beta.typeProvider
  properties: {descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2"}`

func TestDeletionSurvivesTheLossOfItsProvider(t *testing.T) {
	w := newWorld(t)
	custom := strings.Replace(service("app:1"), "gcp-types/run-v2", project+"/my-run", 1)
	w.named("providers").apply(config(runProvider))
	w.apply(config(custom))
	w.named("providers").destroy()
	w.destroy()
	w.nothingIsLeft()
}

func TestANewTypeForTheSameIdentityIsAMove(t *testing.T) {
	w := newWorld(t)
	w.apply(config(strings.Replace(service("app:1"), "gcp-types/run-v2", project+"/my-run", 1), runProvider))
	w.equal("plan", summary(w.plan(config(service("app:1"))).Changes), []string{"MOVE web", "DELETE my-run"})
	w.apply(config(service("app:1")))
	w.wrote()
	w.apply(config(`- name: knative
  type: gcp-types/run-v1:namespaces.services
  properties: {location: us-central1, metadata: {name: web}, spec: {template: {spec: {containers: [{image: "app:1"}]}}}}`))
	w.wrote()
	w.destroy()
	w.nothingIsLeft()
}

func TestADeleteThatOvertakesItsOwnRepeatSucceeds(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 10 * time.Second}, func(w world) {
		w.apply(config(service("app:1")))
		w.cloud.Inject(sandbox.Fault{MethodID: "services.delete", Cut: true, Times: 1})
		w.destroy()
		w.nothingIsLeft()
	})
}

func TestARepeatedNameDoesNotHideOtherMistakes(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(service("app:1"), service("app:2")), model.CodeExpansion, `"web" is already used`)
	op := w.try(config(service("app:1", "lables: {}"), service("app:2")))
	w.fails(op, model.CodeExpansion, `"web" is already used`)
	w.equal("mistakes", len(op.Errors), 2)
}
