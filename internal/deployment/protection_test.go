package deployment_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const (
	noticesTopic = "- {name: notices, type: pubsub.v1.topic, properties: {topic: notices}}"
	sqlInstance  = `- {name: db, type: "gcp-types/sqladmin-v1:instances", properties: {region: us-central1, databaseVersion: POSTGRES_16, settings: {tier: db-f1-micro}}}`
	sqlDatabase  = `- {name: orders, type: "gcp-types/sqladmin-v1:databases", properties: {instance: $(ref.db.name)}}`
)

// withMetadata adds a metadata block to a resource that is written on one line.
func withMetadata(resource, metadata string) string {
	return strings.TrimSuffix(resource, "}") + ", metadata: {" + metadata + "}}"
}

func TestPreventHoldsUntilAnUpdateThatKeepsTheResourceLiftsIt(t *testing.T) {
	w := newWorld(t)
	w.apply(config(account))
	earlier, err := w.service.Deployment(w.Context(), project, w.name)
	w.check(err)
	w.apply(config(account, bucket))
	guarded := config(account, withMetadata(bucket, "deletePolicy: PREVENT"))
	w.equal("plan", summary(w.plan(guarded).Changes), []string{"UPDATE files metadata.deletePolicy:<nil>>PREVENT(template)"})
	w.apply(guarded)
	w.wrote()
	w.isSettled(guarded)

	w.refuses(config(noticesTopic), model.CodeProtected, "b/files is protected")
	w.equal("errors, with none that asks for consent", len(w.try(config(account)).Errors), 1)
	w.refuses(model.Request{Manifest: earlier.Manifest}, model.CodeProtected)
	moved := withMetadata(strings.Replace(bucket, "US", "EU", 1), "allowReplace: true, deletePolicy: DELETE")
	w.refuses(config(account, moved), model.CodeProtected)
	w.equal("refusal", w.plan(config(account)).Changes[0].RefusalCode, model.CodeProtected)
	w.fails(w.tryDestroy(""), model.CodeProtected)
	w.wrote()

	w.apply(config(account, bucket))
	w.destroy()
	w.nothingIsLeft()
}

func TestAProtectedResourceMayBeAbandonedOrForgottenOnceGone(t *testing.T) {
	w := newWorld(t)
	w.apply(config(withMetadata(bucket, "deletePolicy: PREVENT"), withMetadata(noticesTopic, "deletePolicy: PREVENT")))
	w.outside("DELETE", "pubsub.googleapis.com/v1/projects/"+project+"/topics/notices", nil)
	w.apply(config(withMetadata(bucket, "deletePolicy: PREVENT")))
	w.succeeded(w.tryDestroy(model.AbandonResources))
	w.wrote()

	again := config(bucket)
	again.Create = model.AcquireOnly
	w.apply(again)
	w.destroy()
	w.nothingIsLeft()
}

func TestProtectionCoversGrantsAndDeletingActions(t *testing.T) {
	w := newWorld(t)
	grant := projectGrant("audit", "roles/viewer", "user:a@example.com") + "\n  metadata: {deletePolicy: PREVENT}"
	topic := withMetadata(noticesTopic, "deletePolicy: PREVENT")
	w.apply(config(grant, topic))
	w.refuses(config(topic), model.CodeProtected)
	w.named("other").refuses(config(`- {name: drop, action: "gcp-types/pubsub-v1:pubsub.projects.topics.delete",
  properties: {topic: projects/`+project+`/topics/notices}}`), model.CodeProtected, "PREVENT in deployment dep")
}

func TestAParentIsNotDeletedWithWhatMustStay(t *testing.T) {
	for _, policy := range []string{"PREVENT", "ABANDON"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(sqlInstance, noticesTopic))
			w.named("app").apply(config(withMetadata(strings.Replace(sqlDatabase, "$(ref.db.name)", "db", 1), "deletePolicy: "+policy)))
			w.fails(w.tryDestroy(""), model.CodeProtected, "databases/orders, which has deletePolicy "+policy+" in deployment app")
			w.wrote()
		})
	}
}

func TestAnAPIsOwnProtectionStopsTheWholeDestroy(t *testing.T) {
	for field, resources := range map[string][]string{
		"settings.deletionProtectionEnabled": {strings.Replace(sqlInstance, "micro", "micro, deletionProtectionEnabled: true", 1), sqlDatabase},
		"deleteProtectionState": {`- {name: docs, type: "gcp-types/firestore-v1:projects.databases",
  properties: {databaseId: docs, locationId: nam5, type: FIRESTORE_NATIVE, deleteProtectionState: DELETE_PROTECTION_ENABLED}}`},
	} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(append(resources, noticesTopic)...))
			w.fails(w.tryDestroy(""), model.CodeProtected, field)
			w.wrote()
		})
	}
}

func TestNothingInsideAnUnreadableParentIsDeleted(t *testing.T) {
	w := newWorld(t)
	w.apply(config(sqlInstance, sqlDatabase))
	w.cloud.Inject(sandbox.Fault{MethodID: `instances\.get$`, Status: http.StatusBadRequest})
	w.fails(w.tryDestroy(""), model.CodeResourceError)
	w.wrote()
}

func TestAbandonKeepsAResourceAndDeleteIsConsent(t *testing.T) {
	w := newWorld(t)
	kept := withMetadata(noticesTopic, "deletePolicy: ABANDON")
	w.apply(config(account, kept, withMetadata(bucket, "deletePolicy: DELETE")))
	w.apply(config(account))
	w.wrote("buckets.delete")
	w.destroy()
	w.equal("what exists", w.cloud.Resources(), []string{"//pubsub.googleapis.com/projects/" + project + "/topics/notices"})

	w.apply(config(withMetadata(bucket, "deletePolicy: ABANDON")))
	moved := withMetadata(strings.Replace(bucket, "US", "EU", 1), "allowReplace: true, deletePolicy: ABANDON")
	w.refuses(config(moved), model.CodeNoUpdateMethod, "ABANDON")
}

func TestATemplateInstancePassesItsDeletePolicyOn(t *testing.T) {
	w := newWorld(t)
	request := config("- {name: stack, type: stack.jinja, metadata: {deletePolicy: PREVENT}}")
	request.Source.Config = "imports: [{path: stack.jinja}]\n" + request.Source.Config
	request.Source.Imports = []template.Import{{Name: "stack.jinja", Content: "resources:\n" + noticesTopic + "\n" + withMetadata(account, "deletePolicy: DELETE")}}
	testenv.Require(t, "python3")
	w.apply(request)
	op := w.tryDestroy("")
	w.fails(op, model.CodeProtected, "topics/notices")
	w.equal("errors", len(op.Errors), 1)
}

func TestMetadataThatOnlyLooksLikeProtectionIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, metadata := range []string{"preventDestroy: true", "protect: true", "lifecycle: {prevent_destroy: true}",
		"deletion_protection: true", "deletionPolicy: Retain", "retainOnDelete: true"} {
		w.refuses(config(withMetadata(noticesTopic, metadata)), model.CodeConditionNotMet, "deletePolicy")
	}
	w.refuses(config(withMetadata(noticesTopic, "deletePolicy: prevent")), model.CodeConditionNotMet, "PREVENT, ABANDON or DELETE", "config.yaml:2")
	w.warns(w.apply(config(withMetadata(noticesTopic, "owner: web-team"))), "metadata.owner")
}

func TestASlipInAConfigRemovesNothing(t *testing.T) {
	w := newWorld(t)
	public := service("app:1") + "\n" + invokers("allUsers")
	w.apply(config(public, noticesTopic))
	w.refuses(config(public, noticesTopic, "resources:", public), model.CodeConditionNotMet, "config.yaml:9", "would delete notices")
	w.refuses(config(public+"\n  accessControl: {}", noticesTopic), model.CodeConditionNotMet, "would revoke a grant of web")
	w.refuses(config(), model.CodeConditionNotMet, "resources")
	w.warns(w.apply(config(public, noticesTopic, "resources:", public, noticesTopic, account)), "resources")
}
