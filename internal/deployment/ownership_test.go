package deployment_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const allowReplace = "  metadata: {allowReplace: true}"

func TestAResourceIsNeverReplacedAtFirstContact(t *testing.T) {
	w := newWorld(t)
	network := func(mode string) string {
		return "- name: net\n  type: compute.v1.network\n  properties: {autoCreateSubnetworks: false, description: " + mode + "}\n" + allowReplace
	}
	other := w.named("other")
	other.apply(config(bucket, network("theirs")))
	other.succeeded(other.tryDestroy(model.AbandonResources))
	for _, policy := range []model.CreatePolicy{model.CreateOrAcquire, model.AcquireOnly} {
		for _, resource := range []string{strings.Replace(bucket, "US", "EU", 1), network("ours")} {
			request := config(resource)
			request.Create = policy
			change := w.plan(request).Changes[0]
			w.equal("refused, and loses data", []bool{change.Refusal != "", change.DataLoss}, []bool{true, false})
			w.refuses(request, model.CodeNoUpdateMethod, "acquired")
		}
	}
}

func TestWhatWasGoneAtThePlanIsNotDeletedLater(t *testing.T) {
	w := newWorld(t)
	w.apply(config(bucket))
	w.outside("DELETE", "storage.googleapis.com/storage/v1/b/files", nil)
	w.justBefore("serviceAccounts.create", func() {
		w.outside("POST", "storage.googleapis.com/storage/v1/b?project="+project, `{"name": "files"}`)
	})
	w.apply(config(account))
	w.equal("their bucket", w.live("storage.googleapis.com/storage/v1/b/files", "name"), "files")
	w.equal("recorded", w.recorded(), []string{"runner"})
}

func TestAFailedReadIsNoLicenceToDelete(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), account))
	w.makeWebAgain()
	w.cloud.Inject(sandbox.Fault{MethodID: `services\.get$`, Status: 500})
	w.refuses(config(account), model.CodeResourceError)
	w.cloud.ClearFaults()
	w.warns(w.apply(config(account)), "made again outside")
}

func TestTheGrantsOfAResourceMadeAgainOutsideAreNotOurs(t *testing.T) {
	w := newWorld(t)
	request := config(service("app:1"), invokers("allUsers"))
	w.apply(request)
	w.makeWebAgain()
	w.warns(w.apply(request), "acquired")
	w.destroy()
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"allUsers"})
}

func TestAnotherSpellingOfAProjectIsAMove(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1", "project: other-project"), invokers("allUsers")))
	number := w.live("cloudresourcemanager.googleapis.com/v1/projects/other-project", "projectNumber")
	respelt := config(service("app:1", `project: "`+number+`"`), invokers("allUsers"), allowReplace)
	w.apply(respelt)
	w.wrote()
	w.isSettled(respelt)
	w.destroy()
	w.wrote("services.delete")
}

func TestFixingDriftDoesNotUndoAnUnfinishedUpdate(t *testing.T) {
	w := newWorld(t)
	w.apply(config(account))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.create", Status: 400})
	w.fails(w.try(config(account, topic, service("app:1"))), model.CodeResourceError)
	w.preview(config(account))
	w.wait(w.service.CancelPreview(t.Context(), w.target(), ""))
	fix := model.Request{Policy: model.Policy{FixDrift: true}}
	if _, err := w.service.Update(t.Context(), w.target(), fix); err == nil || !strings.Contains(err.Error(), "did not finish") {
		t.Fatalf("the older manifest was not refused: %v", err)
	}
	w.apply(config(account, topic))
	w.apply(fix)
}

func TestAPreviewCanBeAppliedWithoutItsDeletions(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), account))
	w.preview(config(strings.Replace(service("app:1"), "us-central1", "europe-west1", 1), allowReplace))
	w.apply(model.Request{Policy: model.Policy{Delete: model.AbandonResources}})
	w.wrote("services.create")
}

func TestAPlanShowsWhatANewcomerDisplaces(t *testing.T) {
	w := newWorld(t)
	named := func(id string) string {
		return "- name: events\n  type: pubsub.v1.topic\n  properties: {topic: " + id + "}\n" + allowReplace
	}
	w.apply(config(named("events"), projectGrant("reader", viewer, ann)))
	plan := w.plan(config(account, named("t-$(ref.runner.uniqueId)"), projectGrant("reader", viewer, "serviceAccount:$(ref.runner.email)")))
	var actions []model.Action
	for _, change := range plan.Changes {
		actions = append(actions, change.Action)
	}
	w.equal("actions", actions, []model.Action{model.Create, model.Replace, model.Replace})
}

func TestRenamingAnActionDoesNotRunItsDeletion(t *testing.T) {
	w := newWorld(t)
	request := publish("b25l", "DELETE")
	w.apply(request)
	request.Source.Config = strings.Replace(request.Source.Config, "announce", "farewell", 1)
	w.apply(request)
	w.wrote()
	w.destroy()
	w.wrote("topics.publish", "topics.delete")
}

func TestTakingTheNameOfARemovedResourceKeepsDrift(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1"), topic))
	w.deployImage("app:2")
	w.apply(config(strings.Replace(service("app:1", "serviceId: web"), "name: web", "name: events", 1), allowReplace))
	w.equal("drift", len(w.drift()), 1)
}

func TestARecordSetThatMovesIntoAListOrIsAbandonedStays(t *testing.T) {
	w := newWorld(t)
	const (
		zone      = "- {name: zone, type: dns.v1.managedZone, properties: {dnsName: example.com., description: Ours}}"
		host      = "type: A, ttl: 60, rrdatas: [192.0.2.1]"
		text      = "type: TXT, ttl: 60, rrdatas: [hello]"
		recordURL = "dns.googleapis.com/dns/v1/projects/" + project + "/managedZones/zone/rrsets/www.example.com./A"
	)
	records := func(name, properties string) model.Request {
		return config(zone, "- name: "+name+"\n  type: gcp-types/dns-v1:resourceRecordSets\n"+
			"  properties: {name: www.example.com., managedZone: $(ref.zone.name), "+properties+"}")
	}
	w.apply(records("one", host))
	w.apply(records("many", "records: [{"+host+"}, {"+text+"}]"))
	w.equal("listed", w.live(recordURL, "type"), "A")
	request := records("many", "records: [{"+text+"}]")
	request.Delete = model.AbandonResources
	w.apply(request)
	w.equal("abandoned", w.live(recordURL, "type"), "A")
}

func TestARecordSetThatWasThereFirstIsNeverDeleted(t *testing.T) {
	w := newWorld(t)
	const zoneURL = "dns.googleapis.com/dns/v1/projects/" + project + "/managedZones"
	w.outside("POST", zoneURL, `{"name": "zone", "dnsName": "example.com.", "description": "Theirs"}`)
	w.outside("POST", zoneURL+"/zone/rrsets", `{"name": "www.example.com.", "type": "TXT", "ttl": 60, "rrdatas": ["hello"]}`)
	before := w.cloud.Resources()
	listing := func(more string) model.Request {
		return config(`- name: www
  type: gcp-types/dns-v1:resourceRecordSets
  properties: {name: www.example.com., managedZone: zone, records: [{type: A, ttl: 60, rrdatas: [192.0.2.1]}` + more + `]}`)
	}
	theirs := listing(", {type: TXT, ttl: 60, rrdatas: [hello]}")
	w.apply(listing(""))
	w.warns(w.apply(theirs), "never be deleted")
	w.apply(listing(""))
	w.wrote()
	w.isSettled(listing(""))
	w.apply(theirs)
	w.destroy()
	w.equal("what exists", w.cloud.Resources(), before)
}

func TestAcquiringWhatTheAPINamesTakesAnAdoption(t *testing.T) {
	w := newWorld(t)
	request := config(resource("alerts", "monitoring-v3:projects.notificationChannels", "type: email"))
	request.Create = model.AcquireOnly
	w.refuses(request, model.CodeConditionNotMet, "the API chooses this resource's name", "gateway import --type")
}

func TestACreateWithNoNameYetIsHeldToTheReachBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.actor = model.Actor{Name: "dev@example.com", Projects: []string{project}}
	network := resource("shared", "compute-v1:networks", "autoCreateSubnetworks: false")
	for phrase, beyond := range map[string]string{
		"is not an editor": resource("alerts", "monitoring-v3:projects.notificationChannels", "parent: projects/theirs, type: email"),
		"takes an admin":   resource("peering", "servicenetworking-v1:services.connections", "network: $(ref.shared.selfLink), reservedPeeringRanges: [a]"),
	} {
		w.refuses(config(network, beyond), model.CodeConditionNotMet, phrase)
	}
	w.apply(config(account,
		resource("alerts", "monitoring-v3:projects.notificationChannels", "type: email"),
		resource("key", "iam-v1:projects.serviceAccounts.keys", "parent: $(ref.runner.name)")))
}
