package deployment_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// labelledTopic is a topic that depends on the named others.
func labelledTopic(name, label string, dependsOn ...string) string {
	return fmt.Sprintf("- {name: %s, type: gcp-types/pubsub-v1:projects.topics, properties: {labels: {v: %s}}, metadata: {dependsOn: %s}}",
		name, label, mustJSON(append([]string{}, dependsOn...)))
}

// chain has three topics that depend on each other in turn, and one apart.
func chain(label string) model.Request {
	return config(labelledTopic("first", label), labelledTopic("second", label, "first"), labelledTopic("third", label, "second"), labelledTopic("apart", label))
}

func selecting(r model.Request, s model.Selection) model.Request {
	r.Selection = s
	return r
}

func (w world) plannedActions(r model.Request) []string {
	w.Helper()
	return actions(w.plan(r))
}

func TestTargetsComeWithTheirDependencies(t *testing.T) {
	w := newWorld(t)
	whole := w.apply(chain("one"))
	op := w.apply(selecting(chain("two"), model.Selection{Targets: []string{"second"}}))
	w.wrote("topics.patch", "topics.patch")
	w.warns(op, "left out: apart, third")
	w.equal("status", w.described().Status, model.StatusIncomplete)
	w.equal("manifest", w.described().Manifest, whole.Manifest)
	back, err := w.service.RollbackTarget(w.Context(), project, w.name)
	w.check(err)
	w.equal("rollback target", back.Manifest, whole.Manifest)
	w.equal("what is left", w.plannedActions(chain("two")), []string{"UPDATE third", "UPDATE apart"})

	w.apply(selecting(chain("two"), model.Selection{Targets: []string{"third", "apart"}}))
	w.equal("status once nothing is left out", w.described().Status, model.StatusReady)
}

func TestExclusionsTakeTheirDependants(t *testing.T) {
	w := newWorld(t)
	w.preview(selecting(chain("one"), model.Selection{Excludes: []string{"second"}}))
	w.apply(model.Request{})
	w.equal("resources", w.recorded(), []string{"apart", "first"})
}

func TestRemovalsAreSelectedToo(t *testing.T) {
	w := newWorld(t)
	w.apply(chain("one"))
	rest := config(labelledTopic("apart", "one"))
	for _, c := range []struct {
		selection model.Selection
		want      []string
	}{
		{model.Selection{Targets: []string{"apart"}}, nil},
		{model.Selection{Targets: []string{"third"}}, []string{"DELETE third"}},
		{model.Selection{Targets: []string{"second"}}, nil}, // the third still needs it
		{model.Selection{Excludes: []string{"second"}}, []string{"DELETE third"}},
	} {
		w.equal(fmt.Sprint(c.selection), w.plannedActions(selecting(rest, c.selection)), c.want)
	}
	w.warns(w.apply(selecting(rest, model.Selection{Targets: []string{"second"}})), "second stays")
	w.apply(selecting(rest, model.Selection{Excludes: []string{"second"}}))
	w.equal("resources", w.recorded(), []string{"apart", "first", "second"})
	w.equal("status", w.described().Status, model.StatusIncomplete)
}

func TestAnInstanceStandsForItsResources(t *testing.T) {
	testenv.Require(t, "python3")
	w := newWorld(t)
	r := config("- {name: pair, type: t.jinja}", labelledTopic("apart", "one"))
	r.Source.Imports = []template.Import{{Name: "t.jinja", Content: "resources:\n" + labelledTopic("left", "one") + "\n" + labelledTopic("right", "one") +
		"\n" + projectGrant("reader", "roles/viewer", "user:a@example.com")}}
	w.apply(selecting(r, model.Selection{Targets: []string{"pair"}}))
	w.equal("resources", w.recorded(), []string{"left", "reader", "right"})
	w.equal("plan", w.plannedActions(selecting(r, model.Selection{Replace: []string{"pair"}})), []string{"REPLACE left", "REPLACE right", "CREATE apart"})
}

func TestReplaceMakesAResourceAgainWithItsGrants(t *testing.T) {
	w := newWorld(t)
	r := config(service("nginx"), invokers("allUsers"), account)
	w.apply(r)
	uid := w.live(webURL, "uid")
	w.apply(selecting(r, model.Selection{Replace: []string{"web"}}))
	w.wrote("services.delete", "services.create", "services.setIamPolicy")
	if w.live(webURL, "uid") == uid {
		t.Error("it is the same service")
	}
	w.equal("status", w.described().Status, model.StatusReady)
	w.isSettled(r)
}

func TestAResumedOperationReplacesOnce(t *testing.T) {
	w := newWorld(t, sandbox.Options{Rollout: 300 * time.Millisecond})
	w.apply(config(labelledTopic("first", "one")))
	w.cloud.ResetCalls()
	next := config(labelledTopic("first", "one"), service("nginx"), "  metadata: {dependsOn: [first]}")
	op, err := w.service.Apply(w.Context(), w.target(), selecting(next, model.Selection{Replace: []string{"first"}}))
	w.untilWritten("services.create")
	w.restart()
	w.succeeded(w.wait(op, err))
	w.wrote("topics.delete", "topics.create", "services.create")
}

func TestReplaceObeysTheGuards(t *testing.T) {
	w := newWorld(t)
	w.outside("PUT", "pubsub.googleapis.com/v1/projects/"+project+"/topics/found", "{}")
	kept := "- {name: kept, type: gcp-types/pubsub-v1:projects.topics, metadata: {deletePolicy: PREVENT}}"
	r := config(bucket, kept, labelledTopic("found", "one"), projectGrant("reader", "roles/viewer", "user:a@example.com"))
	w.apply(r)
	replacing := func(name string) model.Request { return selecting(r, model.Selection{Replace: []string{name}}) }
	w.refuses(replacing("files"), model.CodeDataLoss)
	w.refuses(replacing("kept"), "RESOURCE_PROTECTED")
	w.refuses(replacing("found"), model.CodeConditionNotMet, "only acquired")
	w.refuses(replacing("reader"), model.CodeConditionNotMet, "cannot be replaced")
	w.preview(replacing("files"))
	w.apply(model.Request{})
	w.wrote("buckets.delete", "buckets.insert")
}

func TestMistakenSelections(t *testing.T) {
	w := newWorld(t)
	for phrase, s := range map[string]model.Selection{
		`"secnd" to target; did you mean "second"`: {Targets: []string{"secnd"}},
		`"" to exclude`:       {Excludes: []string{""}},
		`"none" to replace`:   {Replace: []string{"none"}},
		"third is asked for":  {Targets: []string{"third"}, Excludes: []string{"first"}},
		"apart is asked for":  {Targets: []string{"first"}, Replace: []string{"apart"}},
		"more than the limit": {Targets: make([]string, 1001)},
	} {
		w.refuses(selecting(chain("one"), s), model.CodeConditionNotMet, phrase)
	}
	if _, err := w.service.Apply(w.Context(), w.target(), model.Request{Policy: model.Policy{Selection: model.Selection{Replace: []string{"first"}}}}); err == nil {
		t.Error("a selection with nothing to apply was taken")
	}
}

func TestOnlyTheReplacedAccountIsGrantedAgain(t *testing.T) {
	w := newWorld(t)
	request := config(account, "- {name: other, type: iam.v1.serviceAccount, properties: {accountId: other-one}}",
		`- {name: notices, type: pubsub.v1.topic, accessControl: {gcpIamPolicy: {bindings: [
    {role: roles/pubsub.viewer, members: ["serviceAccount:$(ref.runner.email)", "serviceAccount:$(ref.other.email)"]}]}}}`)
	w.apply(request)
	replacing := request
	replacing.Replace = []string{"runner"}
	const domain = "@" + project + ".iam.gserviceaccount.com"
	fields := w.plan(replacing).Changes[1].Fields
	w.equal("grants in the plan", len(fields), 1)
	w.equal("member", fields[0].To, "serviceAccount:$(ref.runner.email)")
	w.apply(replacing)
	members := w.members("pubsub.googleapis.com/v1/projects/"+project+"/topics/notices", "roles/pubsub.viewer")
	slices.Sort(members)
	w.equal("members", members, []string{"serviceAccount:other-one" + domain, "serviceAccount:web-runner" + domain})
	w.isSettled(request)
}
