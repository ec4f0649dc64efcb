package deployment_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (w world) move(to string, resources ...string) *model.MoveReport {
	w.Helper()
	w.cloud.ResetCalls()
	report, err := w.service.Moves.Move(w.Context(), w.target(), model.MoveRequest{Resources: resources, To: to})
	w.check(err)
	w.equal("calls", len(w.cloud.Calls()), 0)
	return report
}

func (w world) errorSays(err error, phrase string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		w.Errorf("got %v, want an error that says %q", err, phrase)
	}
}

func TestAMoveCarriesDriftAndClaims(t *testing.T) {
	w := newWorld(t)
	other := w.named("other")
	web := service("nginx:1") + "\n" + invokers("allUsers")
	grant := projectGrant("reader", "roles/viewer", "user:a@example.com")
	w.apply(config(web, grant, account))
	w.deployImage("nginx:2")
	w.equal("created", w.move("other", "web", "reader").Creates, true)
	w.equal("statuses", []model.Status{w.described().Status, other.described().Status}, []model.Status{model.StatusIncomplete, model.StatusIncomplete})

	w.refuses(config(web, grant, account), model.CodeOwnedElsewhere, "web: it was moved to deployment other", "reader: it was moved")
	other.warns(other.apply(config(labelledTopic("news", "one"))), "does not declare it")
	other.equal("kept", other.recorded(), []string{"news", "reader", "web"})
	w.isSettled(config(account))
	w.equal("status", w.described().Status, model.StatusReady)
	other.isSettled(config(web, grant, labelledTopic("news", "one")))
	w.equal("image", w.live(webURL, imagePath), "nginx:2")

	w.destroy()
	w.equal("members", w.members(projectURL, "roles/viewer"), []string{"user:a@example.com"})
	other.destroy()
	w.equal("members", w.members(projectURL, "roles/viewer"), []string{})
	w.nothingIsLeft()
}

func TestAMoveCarriesProtectionAndServerMadeNames(t *testing.T) {
	w := newWorld(t)
	other := w.named("other")
	const channel = `- name: pager
  type: gcp-types/monitoring-v3:projects.notificationChannels
  metadata: {deletePolicy: PREVENT}
  properties: {type: email, displayName: Pager, labels: {email_address: a@example.com}}`
	w.apply(config(channel))
	fullName := w.move("other", "pager").Resources[0].FullName
	w.refuses(config(channel), model.CodeOwnedElsewhere, "it was moved")
	other.fails(other.tryDestroy(""), "RESOURCE_PROTECTED")
	other.isSettled(config(channel))
	owner, err := w.service.Owners.Owner(w.Context(), w.actor, fullName)
	w.check(err)
	w.equal("owner", owner.Deployment, "other")

	other.move("dep", "pager")
	w.isSettled(config(channel))
	other.refuses(config(channel), model.CodeOwnedElsewhere, "it was moved to deployment dep")
}

func TestAMoveNamesTheReferencesThatItBreaks(t *testing.T) {
	w := newWorld(t)
	w.apply(config(account, service("nginx", "description: as $(ref.runner.email)"), labelledTopic("news", "one", "web"),
		"outputs: [{name: url, value: $(ref.web.uri)}]"))
	before := w.described()
	report, err := w.service.Moves.Move(w.Context(), w.target(), model.MoveRequest{Resources: []string{"web"}, To: "other", DryRun: true})
	w.check(err)
	w.equal("broken", report.Broken, []model.BrokenReference{
		{Deployment: "dep", Resource: "news", Path: "dependsOn", Reference: "web"},
		{Deployment: "dep", Path: "outputs.url", Reference: "$(ref.web.uri)"},
		{Deployment: "other", Resource: "web", Path: "properties.description", Reference: "$(ref.runner.email)"},
	})
	w.equal("the deployment after a dry run", w.described(), before)
	_, err = w.service.Deployment(w.Context(), project, "other")
	w.errorSays(err, "not found")
}

func TestAMovedConsumerStillNeedsItsOutputs(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	base.apply(offering())
	w.apply(config(service("nginx", "description: $(out.base.account)")))
	w.move("other", "web")
	w.destroy()
	base.fails(base.tryDestroy(""), model.CodeOutputInUse, "used by other")
}

func TestRefusedMovesMoveNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(chain("one"))
	w.named("other").apply(config("- {name: third, type: storage.v1.bucket}"))
	w.named("previewing").preview(config(account))
	try := func(from model.Target, to string, resources ...string) error {
		_, err := w.service.Moves.Move(w.Context(), from, model.MoveRequest{Resources: resources, To: to})
		return err
	}
	w.errorSays(try(w.target(), "other", "first", "secnd"), `did you mean "second"`)
	w.errorSays(try(w.target(), "other", "first", "third"), "has a resource named third already")
	w.errorSays(try(w.target(), "previewing", "first"), "pending preview")
	w.errorSays(try(w.target(), "dep", "first"), "already")
	w.errorSays(try(w.target(), "Bad_Name", "first"), "lower-case")
	w.errorSays(try(w.target(), "other"), "name from 1")
	w.errorSays(try(w.named("depp").target(), "other", "first"), `did you mean "dep"`)
	guarded := w.target()
	guarded.Actor = model.Actor{Name: "dev@example.com", Projects: []string{project}, Approvals: 1}
	w.errorSays(try(guarded, "other", "first"), model.CodeApprovalRequired)
	w.equal("resources", w.recorded(), []string{"apart", "first", "second", "third"})
	w.equal("status", w.described().Status, model.StatusReady)
}

func TestAMovePutsSavedPlansOutOfDate(t *testing.T) {
	w := newWorld(t)
	w.apply(chain("one"))
	saved, err := w.service.SavePlan(w.Context(), w.target(), model.PlanRequest{Request: chain("two")})
	w.check(err)
	w.move("other", "apart")
	_, err = w.service.Apply(w.Context(), w.target(), model.Request{Plan: saved.ID})
	w.errorSays(err, model.CodeStalePlan)
}

func TestOwner(t *testing.T) {
	w := newWorld(t)
	w.outside("PUT", "pubsub.googleapis.com/v1/projects/"+project+"/topics/found", "{}")
	w.apply(config(service("nginx"), bucket, account, labelledTopic("found", "one"), "- {name: net, type: compute.v1.network, properties: {autoCreateSubnetworks: false}}"))
	resources, err := w.service.Resources(w.Context(), project, w.name)
	w.check(err)
	names := map[string]string{"//" + strings.Replace(webURL, "/v2", "", 1): "web"}
	for _, r := range resources {
		if !r.Acquired {
			names[r.FullName] = r.Name
			names[r.URL] = r.Name
		}
	}
	delete(names, "")
	for name, resource := range names {
		owner, err := w.service.Owners.Owner(w.Context(), w.actor, name)
		w.check(err)
		w.equal(name, owner.Deployment+"/"+owner.Resource, "dep/"+resource)
	}
	const web = "projects/" + project + "/locations/us-central1/services/web"
	for name, phrase := range map[string]string{"web": `did you mean "` + web, "projects/" + project + "/topics/found": "no deployment", "": "full name"} {
		_, err = w.service.Owners.Owner(w.Context(), w.actor, name)
		w.errorSays(err, phrase)
	}
	_, err = w.service.Owners.Owner(w.Context(), model.Actor{Name: "stranger", Projects: []string{"elsewhere"}}, web)
	w.equal("what a stranger is told", err.Error(), "no deployment that you may see owns "+web)
}
