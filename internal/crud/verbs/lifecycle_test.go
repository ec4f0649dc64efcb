package verbs_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	runV2     = "gcp-types/run-v2:projects.locations.services"
	runV1     = "gcp-types/run-v1:namespaces.services"
	account   = "iam.v1.serviceAccount"
	serviceV2 = `{location: us-east1, template: {containers: [{image: app:1}]}}`
	serviceV1 = `{location: us-east1, spec: {template: {spec: {containers: [{image: app:1}]}}}}`
	machine   = `zone: us-east1-b, machineType: zones/us-east1-b/machineTypes/e2-small, networkInterfaces: [{network: global/networks/default}],
		disks: [{boot: true, initializeParams: {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]`
	database = `{region: us-east1, databaseVersion: POSTGRES_16, settings: {tier: db-f1-micro}}`
)

// update does what a deployment does to go from r's properties to new ones.
func (w *world) update(r crud.Resource, properties string) (crud.Resource, *crud.Object) {
	w.t.Helper()
	ctx := w.t.Context()
	applied, live := must(r.Declare(ctx)).Body, w.get(r)
	r.Properties = object(properties)
	in := merge.Input{Applied: applied, Desired: applied, Schema: crud.SchemaOf(r.Type.Field())}
	in.Observed, _ = merge.Observe(in, merge.Merge(in), w.written[r.Name])
	in.Desired, in.Live = must(r.Declare(ctx)).Body, live.Body
	result := merge.Merge(in)
	if fixed := r.Type.Routes().Unchangeable(result.Paths); len(fixed) > 0 || len(result.Changes) == 0 {
		w.t.Fatalf("changes %v, of which unchangeable %v", result.Changes, fixed)
	}
	write := crud.Write{Body: result.Body, Paths: result.Paths}
	updated := w.await(r)(w.Writer.Update(ctx, r, live, write, crud.WriteOptions{RequestID: uuid.NewString()}))
	w.written[r.Name] = updated.Body
	return r, updated
}

func (w *world) remove(r crud.Resource) {
	w.t.Helper()
	if left := w.await(r)(w.Writer.Delete(w.t.Context(), r, crud.WriteOptions{})); left != nil {
		w.t.Errorf("a delete gave %v", left)
	}
	if _, err := w.Reader.Get(w.t.Context(), r); upstream.KindOf(err) != upstream.NotFound {
		w.t.Errorf("after its delete, reading %s gave %v", r.Identity, err)
	}
}

func TestLifeCycles(t *testing.T) {
	type declared struct{ typ, name, properties string }
	for _, c := range []struct {
		needs             []declared
		typ, first, later string
		// name is the end of the resource's name; path must hold want after the update.
		name, path, want string
	}{
		{typ: runV2, first: serviceV2, later: strings.Replace(serviceV2, "app:1", "app:2", 1),
			name: "projects/my-project/locations/us-east1/services/thing-1", path: "template.containers[0].image", want: `"app:2"`},
		{typ: runV1, first: serviceV1, later: strings.Replace(serviceV1, "app:1", "app:2", 1),
			name: "namespaces/my-project/services/thing-1", path: "spec.template.spec.containers[0].image", want: `"app:2"`},
		{typ: "gcp-types/run-v1:projects.locations.services", first: serviceV1, later: strings.Replace(serviceV1, "app:1", "app:2", 1),
			name: "locations/us-east1/services/thing-1", path: "status.observedGeneration", want: `2`},
		{typ: "gcp-types/run-v2:jobs", first: `{location: us-east1, template: {taskCount: 2, template: {containers: [{image: app}]}}}`,
			later: `{location: us-east1, template: {taskCount: "3", template: {containers: [{image: app}]}}}`, name: "jobs/thing-1", path: "template.taskCount", want: `3`},
		{typ: "gcp-types/run-v1:jobs", first: `{location: us-east1, spec: {template: {spec: {template: {spec: {containers: [{image: a}]}}}}}}`,
			later: `{location: us-east1, spec: {template: {spec: {taskCount: 4, template: {spec: {containers: [{image: a}]}}}}}}`,
			name:  "jobs/thing-1", path: "spec.template.spec.taskCount", want: `4`},
		{typ: "gcp-types/run-v2:workerPools", first: serviceV2, later: strings.Replace(serviceV2, "app:1", "app:2", 1),
			name: "workerPools/thing-1", path: "template.containers[0].image", want: `"app:2"`},
		{needs: []declared{{runV1, "web", serviceV1}}, typ: "gcp-types/run-v1:domainmappings",
			first: `{location: us-east1, metadata: {name: www.example.com}, spec: {routeName: web}}`, name: "domainmappings/www.example.com"},
		{typ: account, first: `{displayName: One, description: Old}`, later: `{displayName: Two}`,
			name: "serviceAccounts/thing-1@my-project.iam.gserviceaccount.com", path: "description"},
		{needs: []declared{{account, "worker", `{}`}}, typ: "iam.v1.serviceAccounts.key",
			first: `{parent: projects/my-project/serviceAccounts/worker@my-project.iam.gserviceaccount.com}`},
		{typ: "gcp-types/iam-v1:projects.roles", first: `{roleId: reader, role: {title: A, includedPermissions: [run.services.get]}}`,
			later: `{roleId: reader, role: {title: B, includedPermissions: [run.services.get]}}`, name: "roles/reader", path: "title", want: `"B"`},
		{typ: "pubsub.v1.topic", first: `{topic: events}`, later: `{topic: events, labels: {tier: 1}}`, name: "topics/events", path: "labels.tier", want: `"1"`},
		{needs: []declared{{"pubsub.v1.topic", "events", `{}`}}, typ: "pubsub.v1.subscription",
			first: `{subscription: reader, topic: projects/my-project/topics/events}`,
			later: `{subscription: reader, topic: projects/my-project/topics/events, ackDeadlineSeconds: 30}`,
			name:  "subscriptions/reader", path: "ackDeadlineSeconds", want: `30`},
		{typ: "storage.v1.bucket", first: `{location: EU, retentionPolicy: {retentionPeriod: 60}}`, later: `{location: EU}`,
			name: "b/thing-1", path: "retentionPolicy"},
		{typ: "compute.v1.network", first: `{autoCreateSubnetworks: false}`,
			later: `{autoCreateSubnetworks: false, routingConfig: {routingMode: GLOBAL}}`, name: "global/networks/thing-1", path: "routingConfig.routingMode", want: `"GLOBAL"`},
		{typ: "compute.v1.firewall", first: `{allowed: [{IPProtocol: tcp, ports: [80]}], targetTags: [web]}`,
			later: `{allowed: [{IPProtocol: tcp, ports: [80]}], priority: 0}`, name: "firewalls/thing-1", path: "priority", want: `0`},
		{typ: "compute.v1.address", first: `{region: us-east1}`, later: `{region: us-east1, labels: {a: b}}`,
			name: "regions/us-east1/addresses/thing-1", path: "labels.a", want: `"b"`},
		{typ: "compute.v1.disk", first: `{zone: us-east1-b, sizeGb: 10}`, later: `{zone: us-east1-b, sizeGb: 20, labels: {a: b}}`,
			name: "disks/thing-1", path: "sizeGb", want: `"20"`},
		{typ: "compute.v1.instance", first: "{" + machine + "}",
			later: "{" + machine + ", description: New, labels: {a: b}, tags: {items: [web]}, metadata: {items: [{key: k, value: v}]}}",
			name:  "zones/us-east1-b/instances/thing-1", path: "metadata.items[0].value", want: `"v"`},
		{typ: "sqladmin.v1beta4.instance",
			first: `{region: us-east1, settings: {tier: db-f1-micro, ipConfiguration: {authorizedNetworks: [{value: 1.2.3.4}]}}}`,
			later: `{region: us-east1, settings: {tier: db-f1-micro}}`, name: "instances/thing-1", path: "settings.ipConfiguration.authorizedNetworks[0]"},
		{needs: []declared{{"sqladmin.v1beta4.instance", "db", database}}, typ: "sqladmin.v1beta4.user",
			first: `{instance: db, host: "%", password: one}`, later: `{instance: db, host: "%", password: two}`, name: "db/users/thing-1", path: "password"},
		{needs: []declared{{"sqladmin.v1beta4.instance", "db", database}}, typ: "sqladmin.v1beta4.database", first: `{instance: db}`, name: "databases/thing-1"},
		{typ: "bigquery.v2.dataset", first: `{datasetReference: {datasetId: sales}}`,
			later: `{datasetReference: {datasetId: sales}, defaultTableExpirationMs: 3600000}`, name: "datasets/sales", path: "defaultTableExpirationMs", want: `"3600000"`},
		{typ: "gcp-types/cloudscheduler-v1:jobs", first: `{location: us-east1, schedule: "0 1 * * *", httpTarget: {uri: "https://example.com/"}}`,
			later: `{location: us-east1, schedule: "0 2 * * *", httpTarget: {uri: "https://example.com/"}}`, name: "jobs/thing-1", path: "schedule", want: `"0 2 * * *"`},
		{typ: "gcp-types/secretmanager-v1:secrets", first: `{replication: {automatic: {}}}`, later: `{replication: {automatic: {}}, labels: {a: b}}`,
			name: "projects/my-project/secrets/thing-1", path: "labels.a", want: `"b"`},
		{typ: "logging.v2.sink", first: `{sink: audit, destination: storage.googleapis.com/b, uniqueWriterIdentity: true}`,
			later: `{sink: audit, destination: storage.googleapis.com/c}`, name: "sinks/audit", path: "destination", want: `"storage.googleapis.com/c"`},
		{typ: "gcp-types/monitoring-v3:projects.groups", first: `{displayName: A, filter: x}`, later: `{displayName: B, filter: x}`, path: "displayName", want: `"B"`},
		{typ: "gcp-types/monitoring-v3:metricDescriptors", first: `{name: label, type: custom.googleapis.com/a/b}`, name: "metricDescriptors/custom.googleapis.com/a/b"},
		{typ: "dns.v1.managedZone", first: `{dnsName: example.com., description: A}`, later: `{dnsName: example.com., description: B}`,
			name: "managedZones/thing-1", path: "description", want: `"B"`},
		{needs: []declared{{"dns.v1.managedZone", "zone", `{dnsName: example.com., description: A}`}}, typ: "gcp-types/dns-v1:resourceRecordSets",
			first: `{managedZone: zone, name: a.example.com., records: [{type: A, ttl: 5, rrdatas: [1.1.1.1]}, {type: TXT, ttl: 5, rrdatas: [x]}]}`,
			later: `{managedZone: zone, name: a.example.com., records: [{type: A, ttl: 9, rrdatas: [1.1.1.1]}, {name: b.example.com., type: A, ttl: 5, rrdatas: [2.2.2.2]}]}`,
			path:  "records[0].ttl", want: `9`},
		{typ: "container.v1.cluster", first: `{zone: us-east1-b, cluster: {name: main, initialNodeCount: 1}}`, name: "zones/us-east1-b/clusters/main"},
		{typ: "gcp-types/container-v1:clusters", first: `{parent: projects/my-project/locations/us-east1, cluster: {initialNodeCount: 1}}`, name: "clusters/thing-1"},
		{typ: "spanner.v1.instance", first: `{instanceId: main, instance: {config: c, displayName: Main, nodeCount: 1}}`,
			later: `{instanceId: main, instance: {config: c, displayName: Main, nodeCount: 2}}`, name: "instances/main", path: "nodeCount", want: `2`},
		{typ: "gcp-types/cloudfunctions-v1:functions", first: `{function: hello, parent: projects/my-project/locations/us-east1, entryPoint: a}`,
			later: `{function: hello, parent: projects/my-project/locations/us-east1, entryPoint: b}`, name: "functions/hello", path: "entryPoint", want: `"b"`},
		{typ: "gcp-types/cloudresourcemanager-v2:folders", first: `{name: label, parent: organizations/1, displayName: A}`,
			later: `{parent: organizations/1, displayName: B}`, path: "displayName", want: `"B"`},
		{typ: "cloudresourcemanager.v1.project", first: `{projectId: another-project, name: One}`, later: `{projectId: another-project, name: Two}`,
			name: "projects/another-project", path: "name", want: `"Two"`},
		{typ: "deploymentmanager.v2.virtual.enableService", first: `{consumerId: "project:other", serviceName: drive}`, name: "projects/other/services/drive.googleapis.com"},
	} {
		t.Run(c.typ, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{})
			for _, need := range c.needs {
				w.create(w.resource(need.typ, need.name, need.properties))
			}
			before := w.sandbox.Resources()
			r := w.resource(c.typ, "thing-1", c.first)
			declared := must(r.Declare(t.Context()))
			r = w.create(r)
			if declared.Identity.Known() {
				equal(t, "identity", r.Identity, declared.Identity)
			}
			if !r.Identity.Known() || !strings.HasSuffix(r.Identity.String(), c.name) {
				t.Errorf("it is named %s; want …%s", r.Identity, c.name)
			}
			r.Identity = *roundTrip(&r.Identity)
			if changes := merge.Merge(merge.Input{Desired: declared.Body, Live: w.get(r).Body, Schema: crud.SchemaOf(r.Type.Field())}).Changes; c.path != "password" {
				equal(t, "changes just after the create", len(changes), 0)
			}
			if c.later != "" {
				var updated *crud.Object
				r, updated = w.update(r, c.later)
				equal(t, c.path+" as answered", at(updated.Body, c.path), c.want)
				equal(t, c.path+" as read", at(w.get(r).Body, c.path), c.want)
			}
			w.remove(r)
			if c.typ != "cloudresourcemanager.v1.project" && !strings.Contains(c.typ, "folders") && !strings.Contains(c.typ, "roles") {
				equal(t, "what is left", w.sandbox.Resources(), before)
			}
		})
	}
}

func TestStackNeedsFiveCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, sandbox.Options{Rollout: 150 * time.Millisecond})
		w.create(w.resource(account, "runner", `{}`))
		service := w.create(w.resource(runV2, "web", serviceV2))
		w.ok(w.modifyPolicy(service, grant("roles/run.invoker", "allUsers")))
		equal(t, "calls", w.calls(), []string{
			"iam.projects.serviceAccounts.create", "run.projects.locations.services.create", "run.projects.locations.operations.wait",
			"run.projects.locations.services.getIamPolicy", "run.projects.locations.services.setIamPolicy",
		})
	})
}

func TestNewAccountIsWaitedFor(t *testing.T) {
	w := newWorld(t, sandbox.Options{EventualConsistency: true})
	runner := w.create(w.resource(account, "runner", `{}`))
	for range 4 {
		w.get(runner)
	}
	service := w.create(w.resource(runV2, "web", `{location: us-east1, template: {serviceAccount: `+runner.Identity.ID+`, containers: [{image: a}]}}`))
	w.ok(w.modifyPolicy(service, grant("roles/run.invoker", "serviceAccount:"+runner.Identity.ID)))
	w.remove(runner)
}

func TestFailedRolloutLeavesTheResource(t *testing.T) {
	for typ, properties := range map[string]string{runV2: serviceV2, runV1: serviceV1} {
		w := newWorld(t, sandbox.Options{})
		r := w.resource(typ, "web", strings.Replace(properties, "app:1", "missing", 1))
		_, err := w.Writer.Await(t.Context(), r, must(w.Writer.Create(t.Context(), r, crud.WriteOptions{})))
		if !errors.Is(err, crud.ErrFailed) || !strings.Contains(err.Error(), "missing") {
			t.Errorf("%s: %v; want ErrFailed with the server's reason", typ, err)
		}
		equal(t, "state", w.get(r).State, crud.Failed)
		if _, err := w.Waiter.AwaitReady(t.Context(), r); !errors.Is(err, crud.ErrFailed) {
			t.Errorf("AwaitReady: %v", err)
		}
	}
}

func TestAnotherProcessResumesAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for typ, properties := range map[string]string{
			runV2: serviceV2, runV1: serviceV1, "compute.v1.disk": `{zone: us-east1-b}`, "sqladmin.v1beta4.instance": database,
			"gcp-types/cloudresourcemanager-v3:tagKeys": `{parent: projects/my-project, shortName: env}`,
		} {
			w := newWorld(t, sandbox.Options{Rollout: 60 * time.Millisecond})
			r := w.resource(typ, "web", properties)
			pending := roundTrip(must(w.Writer.Create(t.Context(), r, crud.WriteOptions{})))
			w.Client = w.anotherProcess()
			if result := w.await(r)(pending, nil); result.State != crud.Ready || !result.Identity.Known() {
				t.Errorf("%s: %+v", typ, result)
			}
		}
	})
}

func TestForgedPendingReachesOnlyOperations(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.resource(runV2, "web", serviceV2)
	pending := must(w.Writer.Create(t.Context(), r, crud.WriteOptions{}))
	w.calls()
	for _, path := range []string{"v2/projects/p/locations/l/services/x", "v2/operations/../x", "v2/projects/p/locations/l/operations/x:cancel", "https://example.com/operations/x"} {
		forged := roundTrip(pending)
		forged.Operation = path
		_, _, err := w.Waiter.Poll(t.Context(), r, forged)
		equal(t, path, statusOf(err), 400)
	}
	equal(t, "calls", w.calls(), nil)
}

func TestWaitThatIsNotServedFallsBackToPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, sandbox.Options{Rollout: 60 * time.Millisecond})
		w.sandbox.Inject(sandbox.Fault{MethodID: `operations\.wait`, Status: 501})
		equal(t, "state", w.get(w.create(w.resource(runV2, "web", serviceV2))).State, crud.Ready)
	})
}

func TestBusyParentIsWaitedFor(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.sandbox.Inject(sandbox.Fault{MethodID: `firewalls\.insert`, Times: 2, Status: 400,
		Body: `{"error":{"code":400,"message":"The resource is not ready","errors":[{"reason":"resourceNotReady"}]}}`})
	r := w.resource("compute.v1.firewall", "web", `{allowed: [{IPProtocol: tcp}]}`)
	w.await(r)(w.Writer.Create(t.Context(), r, crud.WriteOptions{RequestID: "7b6c1c0e-6f0e-4a53-9d4c-1f4c6c1f0001"}))
	equal(t, "attempts", len(w.writes()), 3)
	equal(t, "requestId", w.writes()[2].Query.Get("requestId"), "7b6c1c0e-6f0e-4a53-9d4c-1f4c6c1f0001")
}

func TestDisabledAPIIsWaitedForOnlyIfJustEnabled(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.sandbox.Inject(sandbox.Fault{MethodID: `topics\.create`, Times: 2, Status: 403,
		Body: `{"error":{"code":403,"status":"PERMISSION_DENIED","message":"API has not been used in project 1 before or it is disabled.",
			"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"SERVICE_DISABLED"}]}}`})
	topic := w.resource("pubsub.v1.topic", "events", `{}`)
	_, err := w.Writer.Create(t.Context(), topic, crud.WriteOptions{})
	equal(t, "before it is enabled", upstream.KindOf(err), upstream.APIDisabled)
	w.create(w.resource("deploymentmanager.v2.virtual.enableService", "api", `{consumerId: "project:my-project", serviceName: pubsub.googleapis.com}`))
	w.create(topic)
}

func TestTagBindingsGoToTheirParentsHost(t *testing.T) {
	for properties, host := range map[string]string{
		`parent: //run.googleapis.com/projects/my-project/locations/us-east1/services/web`: "us-east1-cloudresourcemanager.googleapis.com",
		`parent: //storage.googleapis.com/projects/_/buckets/files, location: us-west1`:    "us-west1-cloudresourcemanager.googleapis.com",
		`parent: //cloudresourcemanager.googleapis.com/projects/1234, location: us-west1`:  "cloudresourcemanager.googleapis.com",
	} {
		w := newWorld(t, sandbox.Options{})
		w.create(w.resource(runV2, "web", serviceV2))
		w.create(w.resource("storage.v1.bucket", "files", `{location: us-west1}`))
		key := w.create(w.resource("gcp-types/cloudresourcemanager-v3:tagKeys", "key", `{parent: projects/my-project, shortName: env}`))
		value := w.create(w.resource("gcp-types/cloudresourcemanager-v3:tagValues", "value", `{shortName: prod, parent: `+key.Identity.String()+`}`))
		w.calls()
		w.remove(w.create(w.resource("gcp-types/cloudresourcemanager-v3:tagBindings", "tag", "{"+properties+", tagValue: "+value.Identity.String()+"}")))
		for _, call := range w.sandbox.Calls() {
			equal(t, call.MethodID, call.Host, host)
		}
	}
}

func TestUndeclaredRevisionNameIsNotEchoed(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource(runV2, "web", `{location: us-east1, template: {revision: web-console, containers: [{image: app:1}]}}`))
	r.Properties = object(serviceV2)
	w.calls()
	_, updated := w.update(r, strings.Replace(serviceV2, "app:1", "app:2", 1))
	equal(t, "revision", at(updated.Body, "template.revision"), "")
	equal(t, "mask", w.writes()[0].Query.Get("updateMask"), "template.containers,template.revision")
}

func TestStaleUpdateIsAConflict(t *testing.T) {
	for typ, properties := range map[string]string{runV2: serviceV2, runV1: serviceV1, "storage.v1.bucket": `{}`, "bigquery.v2.dataset": `{}`} {
		w := newWorld(t, sandbox.Options{})
		r := w.create(w.resource(typ, "web", properties))
		stale, label := w.get(r), "labels"
		patch := `{"labels": {"a": "b"}}`
		if typ == runV1 {
			label, patch = "metadata.labels", `{"metadata": `+patch+`}`
		}
		w.await(r)(w.Stateless.Patch(t.Context(), r, stateless.MergePatch, []byte(patch), ""))
		write := crud.Write{Body: stale.Body, Paths: []document.Path{must(document.ParsePath(label))}}
		_, err := w.Writer.Update(t.Context(), r, stale, write, crud.WriteOptions{})
		equal(t, typ, upstream.KindOf(err), upstream.Conflict)
	}
}

func TestActions(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	create := w.resource("gcp-types/run-v2:run.projects.locations.services.create", "web", serviceV2)
	equal(t, "kind", create.Type.Kind(), binding.Action)
	equal(t, "warnings", len(create.Type.Warnings()), 1)
	made := w.await(create)(w.Writer.Call(t.Context(), create, crud.WriteOptions{}))
	equal(t, "response", at(made.Body, "name"), `"projects/my-project/locations/us-east1/services/web"`)

	const target = `resource: projects/my-project/locations/us-east1/services/web`
	patch := w.resource("gcp-types/run-v2:run.projects.locations.services.setIamPolicy", "patch",
		`{`+target+`, policy: {etag: stale}, gcpIamPolicyPatch: {add: [{role: roles/run.invoker, members: [allUsers]}]}}`)
	equal(t, "declared policy", at(must(patch.Declare(t.Context())).Body, "policy"), "")
	w.await(patch)(w.Writer.Call(t.Context(), patch, crud.WriteOptions{}))
	read := w.resource("gcp-types/run-v2:run.projects.locations.services.getIamPolicy", "read", `{`+target+`}`)
	equal(t, "read-only", read.Type.Binding().ReadOnly(), true)
	equal(t, "members", at(w.await(read)(w.Writer.Call(t.Context(), read, crud.WriteOptions{})).Body, "bindings[0].members"), `["allUsers"]`)

	_, err := w.resource("gcp-types/run-v2:run.projects.locations.services.delete", "web", `{location: us-east1}`).Declare(t.Context())
	equal(t, "a delete that names no target", statusOf(err), 400)
}

func TestNewFieldAndCollectionNeedNoRebuild(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	topic := w.resource("pubsub.v1.topic", "events", `{colour: red}`)
	description := embeddedDescription(t, "pubsub", "v1")
	child(description, "schemas", "Topic", "properties")["colour"] = object(`{type: string}`)
	collections := child(description, "resources", "projects", "resources")
	collections["widgets"] = object(strings.NewReplacer("topics", "widgets").Replace(at(collections, "topics")))
	w.ok(w.sandbox.Describe([]byte(at(description, ""))))

	equal(t, "colour", at(w.get(w.create(topic)).Body, "colour"), `"red"`)
	equal(t, "its type", topic.Type.Field().Child("colour").Type(), "string")
	w.remove(w.create(w.resource("gcp-types/pubsub-v1:projects.widgets", "first", `{}`)))
}
