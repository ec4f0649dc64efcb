package deployment_test

// Each test here is a failure that users of other declarative tools have reported in public.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	computeURL  = "compute.googleapis.com/compute/v1/projects/" + project
	databaseURL = "sqladmin.googleapis.com/sql/v1beta4/projects/" + project + "/instances/main"
)

func withCPU(cpu string) model.Request {
	return config(strings.Replace(service("app:1"), "app:1}", "'app:1', resources: {limits: {cpu: '"+cpu+"'}}}", 1))
}

func TestEqualQuantitiesAreNoChange(t *testing.T) {
	w := newWorld(t)
	w.apply(withCPU("1000m"))
	for _, cpu := range []string{"1", "1000m"} {
		w.apply(withCPU(cpu))
		w.isSettled(withCPU(cpu))
	}
	w.apply(withCPU("2"))
	w.wrote("services.patch")
}

func TestAProjectsNumberAndIDAreOneProject(t *testing.T) {
	w := newWorld(t)
	number := w.live(projectURL, "projectNumber")
	in := func(name string) model.Request {
		return config(fmt.Sprintf("- {name: net, type: compute.v1.network, properties: {project: '%s', autoCreateSubnetworks: false}}", name),
			fmt.Sprintf(`- name: sub
  type: compute.v1.subnetwork
  properties: {region: us-central1, ipCidrRange: 10.0.0.0/24, network: projects/%s/global/networks/net}
  metadata: {dependsOn: [net]}`, name))
	}
	w.apply(in(number))
	w.isSettled(in(number))
	w.isSettled(in(project))
	w.isSettled(in(number))
	w.refuses(in("other-project"), model.CodeNoUpdateMethod, "properties.network")
}

func TestSpeltOutZeroValuesConvergeThroughRateLimits(t *testing.T) {
	w := newWorld(t)
	request := config(strings.Replace(service("app:1", "invokerIamDisabled: false"), "{containers",
		"{sessionAffinity: false, scaling: {minInstanceCount: 0}, vpcAccess: {networkInterfaces: [{network: default}]}, containers", 1))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.create", Status: 429, Times: 3})
	w.apply(request)
	w.equal("services", len(w.cloud.Resources()), 1)
	for range 20 {
		w.apply(request)
		w.wrote()
	}
}

func TestZeroIsSent(t *testing.T) {
	w := newWorld(t)
	for _, priority := range []string{"0", "1000", "0"} {
		request := config("- {name: ssh, type: compute.v1.firewall, properties: {allowed: [{IPProtocol: tcp}], priority: " + priority + "}}")
		w.apply(request)
		w.equal("priority", w.live(computeURL+"/global/firewalls/ssh", "priority"), priority)
		w.isSettled(request)
	}
}

func TestARemovedBlockIsRemoved(t *testing.T) {
	w := newWorld(t)
	const url = "storage.googleapis.com/storage/v1/b/files"
	w.apply(config(strings.Replace(bucket, "US", "US, retentionPolicy: {retentionPeriod: 3600}", 1)))
	w.outside("PATCH", url, `{"labels": {"team": "red"}}`)
	if plan := strings.Join(summary(w.preview(config(bucket)).Changes), "\n"); !strings.Contains(plan, "UPDATE files retentionPolicy") {
		t.Fatalf("the plan does not show the removal: %s", plan)
	}
	w.apply(model.Request{})
	w.equal("policy", w.live(url, "retentionPolicy"), "")
	w.equal("label", w.live(url, "labels.team"), "red")
	w.isSettled(config(bucket))
}

func database(ipConfiguration string) string {
	return `- name: main
  type: sqladmin.v1beta4.instance
  properties:
    region: us-central1
    databaseVersion: POSTGRES_15
    settings: {tier: db-f1-micro, ipConfiguration: {ipv4Enabled: true` + ipConfiguration + `}}`
}

func TestARemovedListIsEmptied(t *testing.T) {
	w := newWorld(t)
	for _, removal := range []string{"", ", authorizedNetworks: []"} {
		w.apply(config(database(", authorizedNetworks: [{value: 203.0.113.0/24}]")))
		w.equal("range", w.live(databaseURL, "settings.ipConfiguration.authorizedNetworks[0].value"), "203.0.113.0/24")
		w.apply(config(database(removal)))
		w.equal("range", w.live(databaseURL, "settings.ipConfiguration.authorizedNetworks[0]"), "")
		w.equal("tier", w.live(databaseURL, "settings.tier"), "db-f1-micro")
		w.isSettled(config(database(removal)))
	}
}

func TestAFailedFirstRevisionIsRecorded(t *testing.T) {
	w := newWorld(t)
	broken := config(service("missing:1"))
	w.fails(w.try(broken), model.CodeResourceError, "not found")
	w.equal("recorded", w.recorded(), []string{"web"})
	w.equal("plan", summary(w.plan(broken).Changes), []string{"UPDATE web"})
	w.fails(w.try(broken), model.CodeResourceError, "not found")
	w.apply(config(service("app:1")))
	w.wrote("services.patch")

	w.fails(w.try(broken), model.CodeResourceError, "not found")
	w.apply(config(service("app:1")))
	w.equal("image", w.live(webURL, imagePath), "app:1")
	w.destroy()
	w.try(broken)
	w.destroy()
	w.nothingIsLeft()
}

func TestAnOldRevisionNameIsNotSentBack(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	live := w.outside("GET", webURL, nil)
	live["template"].(map[string]any)["revision"] = "web-console"
	w.outside("PATCH", webURL, live)
	w.apply(config(service("app:2")))
	w.equal("image", w.live(webURL, imagePath), "app:2")

	w.fails(w.try(config(strings.Replace(service("app:3"), "{containers", "{revision: web-console, containers", 1))),
		model.CodeResourceError, "with different configuration already exists")
	w.wrote("services.patch")
}

func TestAChangedTemplateNeedsANewRevisionName(t *testing.T) {
	for version, named := range map[string]func(revision, image string) string{
		"v2": func(revision, image string) string {
			return strings.Replace(service(image), "{containers", "{revision: "+revision+", containers", 1)
		},
		"v1": func(revision, image string) string {
			return knativeService("", "metadata: {name: "+revision+"}, spec: {containers: [{image: '"+image+"'}]}")
		},
	} {
		t.Run(version, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(named("web-a", "app:1")))
			w.refuses(config(named("web-a", "app:2")), model.CodeConditionNotMet, "cannot have the last one's name")
			w.apply(config(named("web-b", "app:2")))
			w.equal("image", w.live(webURL, imagePath), "app:2")
		})
	}
}

func TestAnImageChangeIsOneUpdate(t *testing.T) {
	w := newWorld(t)
	w.apply(config(knativeService("", "spec: {containers: [{image: 'app:1'}]}")))
	uid := w.live(webURL, "uid")
	w.apply(config(knativeService("", "spec: {containers: [{image: 'app:2'}]}")))
	w.wrote("services.replaceService")
	w.equal("uid", w.live(webURL, "uid"), uid)
}

func TestOnlyNotFoundMeansGoneOnDelete(t *testing.T) {
	w := newWorld(t)
	w.apply(config(database(""), service("app:1")))
	w.outside("DELETE", webURL, nil)
	w.outside("DELETE", databaseURL, nil)
	w.cloud.Inject(sandbox.Fault{MethodID: `sql.*\.instances\.`, Status: 403})
	w.fails(w.tryDestroy(""), model.CodeResourceError, "main", "--delete-policy=ABANDON")
	w.equal("recorded", w.recorded(), []string{"main"})
	w.succeeded(w.tryDestroy(model.AbandonResources))
}

func TestAnImpossibleUpdateIsFoundBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	vm := func(network string) model.Request {
		return config("- {name: net, type: compute.v1.network, properties: {autoCreateSubnetworks: true}}", `- name: vm
  type: compute.v1.instance
  metadata: {dependsOn: [net]}
  properties:
    zone: us-central1-a
    machineType: zones/us-central1-a/machineTypes/e2-small
    disks: [{boot: true, autoDelete: true, initializeParams: {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]
    networkInterfaces: [{network: global/networks/`+network+`}]`)
	}
	w.apply(vm("default"))
	w.isSettled(vm("default"))
	change := w.preview(vm("net")).Changes[0]
	w.equal("change", []any{change.Action, change.Fields[0].Path, change.Fields[0].ForcesReplacement},
		[]any{model.Replace, "networkInterfaces[0].network", true})
	w.refuses(model.Request{}, model.CodeNoUpdateMethod, "networkInterfaces[0].network", "allowReplace")
}

func TestADomainMappingIsReplacedOnlyForARealChange(t *testing.T) {
	w := newWorld(t)
	mapped := func(route string) model.Request {
		return config(service("app:1"), strings.Replace(service("app:1"), "name: web", "name: api", 1), `- name: www.example.com
  type: gcp-types/run-v1:namespaces.domainmappings
  metadata: {dependsOn: [web, api], allowReplace: true}
  properties: {location: us-central1, spec: {routeName: `+route+`}}`)
	}
	w.apply(mapped("web"))
	w.isSettled(mapped("web"))
	w.equal("plan", summary(w.preview(mapped("api")).Changes), []string{"REPLACE www.example.com spec.routeName:web>api(template)"})
	// The name stays taken for a moment after the delete.
	w.cloud.Inject(sandbox.Fault{MethodID: "domainmappings.create", Times: 2, Status: 409,
		Body: `{"error": {"code": 409, "status": "ALREADY_EXISTS", "message": "Resource 'www.example.com' already exists."}}`})
	w.apply(model.Request{})
	w.isSettled(mapped("api"))
	w.destroy()
	w.nothingIsLeft()
}

func TestOthersMembersSurviveEveryUpdate(t *testing.T) {
	w := newWorld(t)
	const invoker = "roles/run.invoker"
	w.apply(config(service("app:1"), invokers("allUsers", ann)))
	w.grantOutside(webURL, `{"role": "`+invoker+`", "members": ["user:Bob.Smith@example.com"]}`)
	w.grantOutside(webURL, `{"role": "`+invoker+`", "members": ["`+ann+`"], "condition": {"title": "soon", "expression": "true"}}`)
	request := config(service("app:1"), invokers("user:bob.smith@example.com", "allAuthenticatedUsers"))
	w.apply(request)
	w.equal("invokers", w.members(webURL, invoker), []string{"allAuthenticatedUsers", "user:Bob.Smith@example.com", ann + " if"})
	w.isSettled(request)
	w.apply(config(service("app:1")))
	w.equal("invokers", w.members(webURL, invoker), []string{"user:Bob.Smith@example.com", ann + " if"})
}

func TestConcurrentPolicyChangesAllLand(t *testing.T) {
	w := newWorld(t)
	var grants []string
	for i := range 20 {
		grants = append(grants, projectGrant(fmt.Sprint("g", i), viewer, fmt.Sprintf("user:u%d@example.com", i)))
	}
	w.justBefore("setIamPolicy", func() { w.grantOutside(projectURL, `{"role": "`+viewer+`", "members": ["`+ann+`"]}`) })
	w.apply(config(grants...))
	for _, call := range w.cloud.Calls() {
		if call.Write && !strings.Contains(string(call.Body), `"etag"`) {
			t.Errorf("a write has no etag: %s", call.Body)
		}
	}
	w.equal("members", len(w.members(projectURL, viewer)), 21)
	w.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{ann})
}

func TestADatasetGrantIsRefusedRatherThanLoseViews(t *testing.T) {
	w := newWorld(t)
	w.refuses(config("- name: data\n  type: bigquery.v2.dataset\n  properties: {datasetReference: {datasetId: data}}", invokers(ann)),
		model.CodeNoAccessControl)
}

func TestANewAccountIsWaitedFor(t *testing.T) {
	w := newWorld(t, sandbox.Options{EventualConsistency: true})
	request := config(append(slices.Clone(stack), projectGrant("logs", viewer, "serviceAccount:$(ref.runner.email)"))...)
	w.cloud.Inject(sandbox.Fault{MethodID: "serviceAccounts.get$", Skip: 2, Times: 1, Status: 403})
	w.apply(request)
	w.equal("creates", strings.Count(strings.Join(w.writes(), " "), "serviceAccounts.create"), 1)
	w.restart()
	w.isSettled(request)

	w.cloud.Inject(sandbox.Fault{MethodID: "serviceAccounts.get$", Status: 403})
	w.refuses(request, model.CodeResourceError, "runner")
	w.equal("recorded", w.recorded(), []string{"logs", "runner", "web"})
}

func TestADatabasePasswordIsSentAndNeverKept(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("first-hunter2")
	request := config(database(""), "- {name: app, type: sqladmin.v1beta4.user, properties: {instance: $(ref.main.name), password: $(secret.db)}}")
	sent := func(password string) {
		t.Helper()
		if !slices.ContainsFunc(w.cloud.Calls(), func(c sandbox.Call) bool { return strings.Contains(string(c.Body), password) }) {
			t.Fatalf("%s was not sent", password)
		}
	}
	w.apply(request)
	sent("first-hunter2")
	w.isSettled(request)
	w.rotateSecret("second-hunter2")
	w.apply(request)
	w.wrote("users.update")
	sent("second-hunter2")
	w.isSettled(request)
	w.hides(w.shown()+w.stored(), "hunter2")
}

func TestARegionalTagBindingUsesTheRegionalHost(t *testing.T) {
	w := newWorld(t)
	binding := func(name, parent string) string {
		return "- {name: " + name + ", type: 'gcp-types/cloudresourcemanager-v3:tagBindings', properties: {parent: '" + parent + "', tagValue: $(ref.prod.name)}}"
	}
	request := config(service("app:1"),
		"- {name: env, type: 'gcp-types/cloudresourcemanager-v3:tagKeys', properties: {parent: projects/"+project+", shortName: env}}",
		"- {name: prod, type: 'gcp-types/cloudresourcemanager-v3:tagValues', properties: {parent: $(ref.env.name), shortName: prod}}",
		binding("regional", "//run.googleapis.com/$(ref.web.name)"),
		binding("global", "//cloudresourcemanager.googleapis.com/projects/"+w.live(projectURL, "projectNumber")))
	hosts := func() (hosts []string) {
		for _, call := range w.cloud.Calls() {
			if call.Write && strings.Contains(call.MethodID, "tagBindings") {
				hosts = append(hosts, call.Host)
			}
		}
		slices.Sort(hosts)
		return hosts
	}
	want := []string{"cloudresourcemanager.googleapis.com", "us-central1-cloudresourcemanager.googleapis.com"}
	w.apply(request)
	w.equal("hosts of the creates", hosts(), want)
	w.isSettled(request)
	w.destroy()
	w.equal("hosts of the deletes", hosts(), want)
	w.nothingIsLeft()
}
