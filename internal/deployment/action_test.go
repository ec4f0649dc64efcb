package deployment_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/store"
)

const topic = "- {name: events, type: pubsub.v1.topic, properties: {topic: events}}"

func publish(data, policy string) model.Request {
	return config(topic, fmt.Sprintf(`- name: announce
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.events.name), messages: [{data: %s}]}
  metadata: {runtimePolicy: [%s]}`, data, policy))
}

func TestRuntimePolicySaysWhenAnActionRuns(t *testing.T) {
	// Calls at: create, the same update, a changed update, delete.
	for policy, want := range map[string][]int{
		"":                 {1, 0, 1, 0},
		"CREATE":           {1, 0, 0, 0},
		"UPDATE_ON_CHANGE": {1, 0, 1, 0},
		"UPDATE_ALWAYS":    {1, 1, 1, 0},
		"DELETE":           {0, 0, 0, 1},
	} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			var got []int
			count := func(*model.Operation) {
				got = append(got, 0)
				for _, method := range w.writes() {
					if method == "topics.publish" {
						got[len(got)-1]++
					}
				}
			}
			count(w.apply(publish("b25l", policy)))
			count(w.apply(publish("b25l", policy)))
			count(w.apply(publish("dHdv", policy)))
			count(w.destroy())
			w.equal("calls", got, want)
			w.nothingIsLeft()
		})
	}
}

func TestAnActionIsNotRepeatedBecauseANewReleaseWordsItsCallOtherwise(t *testing.T) {
	w := newWorld(t)
	w.apply(publish("b25l", ""))
	w.check(w.store.Write(w.Context(), func(tx *store.Tx) error {
		d, err := tx.LockDeployment(project, w.name)
		w.check(err)
		records, err := state.Load(w.Context(), w.store, d.ID)
		w.check(err)
		r := records[slices.IndexFunc(records, func(r *state.Record) bool { return r.Name == "announce" })]
		r.Applied = map[string]any{"messages": r.Applied["messages"]}
		return state.PutRecord(d.ID, r, r)(tx)
	}))
	w.isSettled(publish("b25l", ""))
}

func TestAnEditedActionStaysDueUntilItHasRun(t *testing.T) {
	w := newWorld(t)
	w.apply(publish("b25l", ""))
	w.cloud.Inject(sandbox.Fault{MethodID: "topics.publish", Times: 1, Status: http.StatusBadRequest})
	w.fails(w.try(publish("dHdv", "")), model.CodeResourceError)
	w.writes()
	w.apply(publish("dHdv", ""))
	w.wrote("topics.publish")
}

func TestAnActionOfUnknownOutcomeIsNeverRepeated(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "topics.publish", Cut: true, Times: 1})
	w.fails(w.try(publish("b25l", "")), model.CodeOutcomeUnknown, "check whether it took effect")
	w.wrote("topics.create", "topics.publish")
	w.refuses(publish("b25l", ""), model.CodeOutcomeUnknown)
	w.apply(config(topic))
}

func TestAPolicyPatchSettles(t *testing.T) {
	w := newWorld(t)
	patch := func(name, change, policy string) string {
		return fmt.Sprintf(`- name: %s
  action: gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.setIamPolicy
  properties: {resource: %s, policy: $(ref.read), gcpIamPolicyPatch: {%s: [{role: %s, members: [%q]}]}}
  metadata: {runtimePolicy: [%s]}`, name, project, change, viewer, ann, policy)
	}
	request := config(`- name: read
  action: gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.getIamPolicy
  properties: {resource: `+project+`}
  metadata: {runtimePolicy: [UPDATE_ALWAYS]}`, patch("grant", "add", ""), patch("revoke", "remove", "DELETE"))
	w.apply(request)
	w.equal("members", w.members(projectURL, viewer), []string{ann})
	w.isSettled(request)
	w.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{})
}

func TestAnEditorCannotLeaveAnActionForAnAdminToRun(t *testing.T) {
	w := newWorld(t)
	w.actor = model.Actor{Name: "editor@example.com", Projects: []string{project}}
	w.refuses(config(`- name: later
  action: gcp-types/pubsub-v1:pubsub.projects.topics.delete
  properties: {topic: projects/other-project/topics/events}
  metadata: {runtimePolicy: [DELETE]}`), model.CodeConditionNotMet, "other-project", "not an editor")
	w.apply(publish("b25l", "DELETE"))
}

func TestAValueThatAPreviewDidNotKnowReplacesNothing(t *testing.T) {
	const value = "$(ref.announce.messages[0].data)"
	for name, follower := range map[string]string{
		"immutable field": "{name: www.example.com, type: 'gcp-types/run-v1:namespaces.domainmappings', " +
			"properties: {location: us-central1, spec: {routeName: '" + value + "'}}",
		"identity": "{name: runner, type: iam.v1.serviceAccount, properties: {accountId: 'runner-" + value + "'}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			following := func(data string) model.Request {
				request := publish(data, "")
				for _, id := range []string{"shop", "blog"} {
					request.Source.Config += strings.Replace(service("app:1"), "name: web", "name: "+id, 1) + "\n"
				}
				request.Source.Config += "- " + follower + ", metadata: {allowReplace: true, dependsOn: [shop, blog]}}\n"
				return request
			}
			w.apply(following("shop"))
			w.preview(following("blog"))
			w.fails(w.try(model.Request{}), model.CodeStalePlan, "needs it replaced")
			if writes := strings.Join(w.writes(), " "); strings.Contains(writes, "delete") {
				t.Fatalf("something was deleted: %s", writes)
			}
			w.apply(following("blog"))
			w.isSettled(following("blog"))
		})
	}
}
