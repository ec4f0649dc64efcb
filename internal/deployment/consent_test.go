package deployment_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

var fixDrift = model.Request{Policy: model.Policy{FixDrift: true}}

func (w world) isRefused(r model.Request, phrase string) {
	w.Helper()
	if _, err := w.service.Apply(w.Context(), w.target(), r); err == nil || !strings.Contains(err.Error(), phrase) {
		w.Fatalf("want a refusal with %q, got %v", phrase, err)
	}
}

func (w world) hasStatus(want model.Status, cause string) {
	w.Helper()
	d, err := w.service.Deployment(w.Context(), project, w.name)
	w.check(err)
	w.equal("status", d.Status, want)
	if cause != "" {
		w.equal("cause", d.Cause.Name, cause)
	}
}

func TestFixingDriftIsNoConsentToAPreview(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.preview(config(account))
	w.isRefused(fixDrift, "pending preview")
	w.hasStatus(model.StatusInPreview, "")
	w.equal("recorded", w.recorded(), []string{"web"})
}

func TestAFailedUpdateIsRememberedUntilAnotherSucceeds(t *testing.T) {
	w := newWorld(t)
	w.apply(config(topic))
	w.hasStatus(model.StatusReady, "")
	w.cloud.Inject(sandbox.Fault{MethodID: "buckets.insert", Status: 400, Times: 1})
	request := config(topic, account, bucket)
	failed := w.try(request)

	w.preview(config(topic))
	w.wait(w.service.CancelPreview(t.Context(), w.target(), ""))
	w.apply(model.Request{Description: new("relabelled")})
	w.hasStatus(model.StatusFailed, failed.Name)
	w.isRefused(fixDrift, "did not finish")

	export, err := w.service.Transfers.Export(t.Context(), w.target())
	w.check(err)
	w.succeeded(w.tryDestroy(model.AbandonResources))
	_, err = w.service.Transfers.Restore(t.Context(), w.target(), export, false)
	w.check(err)
	w.hasStatus(model.StatusIncomplete, "")
	w.isRefused(fixDrift, "did not finish")

	w.apply(request)
	w.wrote("buckets.insert")
	w.hasStatus(model.StatusReady, "")
}

func TestAnActionWhoseRemovalWasRefusedHasStillRun(t *testing.T) {
	w := newWorld(t)
	request := publish("aGk=", "UPDATE_ON_CHANGE, DELETE")
	w.apply(request)
	w.cloud.Inject(sandbox.Fault{MethodID: "publish", Status: 400, Times: 1})
	w.fails(w.tryDestroy(""), model.CodeResourceError)
	w.isSettled(request)
	w.destroy()
	w.wrote("topics.publish", "topics.delete")
}

func TestAGrantThatMovesWithinAConfigIsNeverRevokedOnTheWay(t *testing.T) {
	w := newWorld(t)
	binding := func(name string) string {
		return resource(name, "pubsub-v1:virtual.projects.topics.iamMemberBinding", "resource: $(ref.news.name), role: roles/viewer, member: '"+ann+"'")
	}
	inline := labelled("news", "", "accessControl: {gcpIamPolicy: {bindings: [{role: roles/viewer, members: ['"+ann+"']}]}}")
	bare := labelled("news", "")
	w.apply(config(bare, binding("first")))
	for _, request := range []model.Request{config(inline), config(binding("second"), bare), config(inline, binding("third")), config(bare, binding("third"))} {
		w.apply(request)
		w.wrote()
	}
	w.apply(config(bare))
	w.equal("members", w.members(topicsURL+"/news", modelRole), []string{})
}

func TestAPreviewWarnsWithTheCodeThatTheApplyFailsWith(t *testing.T) {
	subnet := func(cidr string) model.Request {
		return config(resource("sub", "compute-v1:subnetworks", "region: us-east1, network: global/networks/default, ipCidrRange: "+cidr))
	}
	withheld := config(resource("admin", "sqladmin-v1:users", "instance: main, password: (redacted)"))
	for name, change := range map[string][2]model.Request{
		"a fixed field":    {config(bucket), config(strings.Replace(bucket, "US", "EU", 1))},
		"a fixed value":    {subnet("10.1.0.0/20"), subnet("10.1.0.0/24")},
		"a withheld value": {config(topic), withheld},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(change[0])
			request := change[1]
			applied := w.try(request)
			w.wrote()
			request.Preview = true
			warnings := w.apply(request).Warnings
			if !slices.ContainsFunc(warnings, func(warning model.Warning) bool { return warning.Code == applied.Errors[0].Code }) {
				t.Errorf("the apply fails with %s, and the preview warns %s", mustJSON(applied.Errors), mustJSON(warnings))
			}
		})
	}
}

func TestDriftTellsOfWhatWasMadeAgainBesideWhatCannotBeRead(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.apply(config(service("app:1"), account))
		time.Sleep(time.Hour)
		w.makeWebAgain()
		w.cloud.Inject(sandbox.Fault{MethodID: "serviceAccounts.get", Status: 500})
		drift, err := w.service.Drift(w.Context(), w.target())
		faults, _ := errors.AsType[model.Faults](err)
		if len(faults) != 1 || faults[0].Resource != "runner" {
			w.Fatalf("want the account's fault, got %v", err)
		}
		w.equal("drift", summary(drift.Changes), []string{"CREATE web"})
		w.equal("note", drift.Changes[0].Note, "it was deleted and made again outside this deployment")
	})
}

func TestAPreviewHoldsWhicheverResourceTakesARenamedRecord(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		// Each grant waits for a topic of its own, so a slow read decides which is planned first.
		topics := []string{labelled("left", ""), labelled("right", "")}
		after := func(topic string) string {
			return projectGrant(topic+"-grant", viewer, ann) + "\n  metadata: {dependsOn: [" + topic + "]}"
		}
		w.apply(config(append(topics, projectGrant("old", viewer, ann))...))
		var slow atomic.Value
		slow.Store("/right")
		w.cloud.Before(func(call sandbox.Call) {
			if strings.HasSuffix(call.Path, slow.Load().(string)) {
				time.Sleep(time.Second)
			}
		})
		request := config(append(topics, after("left"), after("right"))...)
		w.equal("plan", summary(w.preview(request).Changes), []string{"MOVE left-grant", "CREATE right-grant"})
		slow.Store("/left")
		w.apply(model.Request{})
		w.isSettled(request)
	})
}
