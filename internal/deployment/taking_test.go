package deployment_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	noticesURL = "pubsub.googleapis.com/v1/projects/" + project + "/topics/notices"
	bucketsURL = "storage.googleapis.com/storage/v1/b"
)

func TestDestroySparesWhatSomeoneMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), noticesTopic))
	w.outside("DELETE", webURL, nil)
	w.outside("POST", servicesURL+"?serviceId=web", `{"template": {"containers": [{"image": "theirs:1"}]}}`)
	w.warns(w.destroy(), "made again")
	w.wrote("topics.delete")
}

func TestACreateThatOnlyFailedGivesNoOwnership(t *testing.T) {
	for name, c := range map[string]struct{ resource, method, url, body string }{
		"with a creation time": {service("app:1"), "POST", servicesURL + "?serviceId=web", `{"template": {"containers": [{"image": "theirs:1"}]}}`},
		"without one":          {noticesTopic, "PUT", noticesURL, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.cloud.Inject(sandbox.Fault{MethodID: `\.create$`, Status: http.StatusInternalServerError})
			var stopped atomic.Bool
			w.cloud.Before(func(call sandbox.Call) {
				if call.Write && stopped.CompareAndSwap(false, true) {
					_, err := w.service.Stop(w.Context(), w.target(), "")
					w.check(err)
				}
			})
			w.fails(w.try(config(c.resource)), model.CodeStopped)
			w.cloud.ClearFaults()
			w.outside(c.method, c.url, c.body)

			w.equal("action", w.plan(config(c.resource)).Changes[0].Action, model.Acquire)
			w.warns(w.destroy(), "someone else")
			w.wrote()
		})
	}
}

func TestAcquireOwnsTheDeclaredGrants(t *testing.T) {
	w := newWorld(t)
	public := config(service("app:1")+"\n"+invokers("allUsers"), projectGrant("audit", "roles/viewer", "user:a@example.com"))
	w.apply(public)
	w.succeeded(w.tryDestroy(model.AbandonResources))
	w.grantOutside(webURL, `{"role": "roles/run.invoker", "members": ["user:theirs@example.com"]}`)
	w.apply(public)
	w.equal("plan", summary(w.plan(config(service("app:1"))).Changes), []string{"ABANDON audit"})

	public.Create = model.AcquireOnly
	w.equal("plan", summary(w.plan(public).Changes), []string{"ACQUIRE web", "ACQUIRE audit"})
	w.apply(public)
	w.wrote()
	w.isSettled(public)
	w.apply(config(service("app:1")))
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"user:theirs@example.com"})
	w.equal("viewers", w.members(projectURL, "roles/viewer"), []string{})
}

func TestAnotherProjectsBucketIsAClash(t *testing.T) {
	w := newWorld(t)
	w.outside("POST", bucketsURL+"?project=other-team", `{"name": "files", "location": "US"}`)
	for _, policy := range []model.CreatePolicy{"", model.AcquireOnly} {
		request := config(noticesTopic, bucket)
		request.Create = policy
		w.refuses(request, model.CodeConditionNotMet, "is not in project "+project)
	}
}

func TestWhatLostItsLinkIsRepairedOrTheApplyFails(t *testing.T) {
	w := newWorld(t)
	const reader = `- {name: reader, type: "gcp-types/pubsub-v1:projects.subscriptions", properties: {topic: LINK}, metadata: {dependsOn: [notices]}}`
	const readerURL = "pubsub.googleapis.com/v1/projects/" + project + "/subscriptions/reader"
	const link = "projects/" + project + "/topics/notices"
	for _, written := range []string{"$(ref.notices.name)", link} {
		subscription := strings.Replace(reader, "LINK", written, 1)
		w.apply(config(noticesTopic, subscription))
		w.outside("DELETE", noticesURL, nil)
		for range 2 { // the second time, the topic may be back already
			w.fails(w.try(config(noticesTopic, subscription)), model.CodeNoUpdateMethod, "allowReplace")
		}

		repair := config(noticesTopic, strings.Replace(subscription, "dependsOn", "allowReplace: true, dependsOn", 1))
		w.preview(repair)
		w.apply(model.Request{})
		w.equal("topic", w.live(readerURL, "topic"), link)
		w.isSettled(repair)
		w.destroy()
	}
}

func TestAMisplacedFieldIsRefusedWithItsPlace(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(`- {name: data, type: compute.v1.disk, properties: {zone: us-east1-b, sizeGb: 10, kmsKeyName: key}}`),
		model.CodeConditionNotMet, "diskEncryptionKey.kmsKeyName", "config.yaml:2")
}

func TestAnEditorsBodyIsRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.actor = model.Actor{Name: "dev@example.com", Projects: []string{project}, Foreign: []string{"other-team"}}
	w.refuses(config(noticesTopic, `- {name: reader, type: "gcp-types/pubsub-v1:projects.subscriptions",
  properties: {topic: projects/other-team/topics/payments}}`), model.CodeConditionNotMet, "other-team")
}

func TestAKeyedElementIsLabelledByItsKey(t *testing.T) {
	w := newWorld(t)
	withMode := func(mode string) model.Request {
		return config(service("app:1, env: [{name: A, value: a}, {name: MODE, value: " + mode + "}]"))
	}
	w.equal("label in a create", w.plan(withMode("slow")).Changes[0].Fields[3].Label, "template.containers[0].env[MODE].value")
	w.apply(withMode("slow"))
	field := w.plan(withMode("fast")).Changes[0].Fields[0]
	w.equal("field", []string{field.Path, field.Label}, []string{"template.containers[0].env[1].value", "template.containers[0].env[MODE].value"})
}

func TestAStepNamesItsProjectWhereTheNameDoesNot(t *testing.T) {
	w := newWorld(t)
	elsewhere := config(strings.Replace(bucket, "location", "project: other-team, location", 1), noticesTopic)
	changes := w.plan(elsewhere).Changes
	w.equal("projects", []string{changes[0].Project, changes[1].Project}, []string{"other-team", ""})
	w.apply(elsewhere)
	w.equal("project of a deletion", w.plan(config(noticesTopic)).Changes[0].Project, "other-team")
}
