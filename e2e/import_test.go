package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	dm "google.golang.org/api/deploymentmanager/v2"
	dmbeta "google.golang.org/api/deploymentmanager/v2beta"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const (
	importTopics   = "pubsub.googleapis.com/v1/projects/PROJECT/topics/"
	importServices = "run.googleapis.com/v2/projects/PROJECT/locations/us-central1/services"
	importAccount  = "iam.googleapis.com/v1/projects/PROJECT/serviceAccounts/shop-runner@PROJECT.iam.gserviceaccount.com"
	importRunType  = "gcp-types/run-v2:projects.locations.services"
)

// importShop has one resource of each kind. The provider "runner" is registered, and "queues" is declared.
const importShop = `resources:
- name: api
  type: deploymentmanager.v2.virtual.enableService
  properties: {consumerId: "project:PROJECT", serviceName: redis.googleapis.com}
- name: account
  type: iam.v1.serviceAccount
  properties: {accountId: shop-runner, displayName: Shop}
- name: key
  type: iam.v1.serviceAccounts.key
  properties: {parent: $(ref.account.name)}
- name: logs
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: PROJECT, role: roles/logging.logWriter, member: "serviceAccount:$(ref.account.email)"}
- name: queues
  type: deploymentmanager.v2beta.typeProvider
  properties: {descriptorUrl: "https://pubsub.googleapis.com/$discovery/rest?version=v1"}
- name: orders
  type: PROJECT/queues:projects.topics
  metadata: {dependsOn: [queues]}
- name: files
  type: storage.v1.bucket
  properties: {name: shop-files, location: US, versioning: {enabled: true}}
- name: net
  type: compute.v1.network
  properties: {autoCreateSubnetworks: false}
- name: announce
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.orders.name), messages: [{data: aGk=}]}
- name: web
  type: PROJECT/runner:projects.locations.services
  properties:
    parent: projects/PROJECT/locations/us-central1
    template:
      serviceAccount: $(ref.account.email)
      scaling: {maxInstanceCount: LIMIT}
      containers:
      - image: gcr.io/shop/web:1
        env:
        - {name: KEY, value: $(ref.key.privateKeyData)}
        - {name: NOTICE, value: "notice-$(ref.announce.messageIds[0])"}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}
`

func importShopSource(limit int) *template.Source {
	return &template.Source{
		Config: fmt.Sprintf("imports: [{path: shop.jinja}]\nresources: [{name: shop, type: shop.jinja, properties: {limit: %d}}]\n"+
			"outputs: [{name: topic, value: $(ref.shop.topic)}]\n", limit),
		Imports: []template.Import{{Name: "shop.jinja", Content: strings.NewReplacer("PROJECT", `{{ env["project"] }}`, "LIMIT", `{{ properties["limit"] }}`).
			Replace(importShop) + "outputs: [{name: topic, value: $(ref.orders.name)}]\n"}},
	}
}

// makeShop makes the shop as Deployment Manager did, after which CI has replaced the image.
func (w importWorld) makeShop() {
	const env = `[{"name": "KEY", "value": "a2V5"}, {"name": "NOTICE", "value": "notice-42"}]`
	w.google("POST", "serviceusage.googleapis.com/v1/projects/PROJECT/services/redis.googleapis.com:enable", "{}")
	w.google("POST", "iam.googleapis.com/v1/projects/PROJECT/serviceAccounts", `{"accountId": "shop-runner", "serviceAccount": {"displayName": "Shop"}}`)
	key := w.google("POST", importAccount+"/keys", "{}")["name"].(string)
	w.grant("roles/logging.logWriter", importText("serviceAccount:shop-runner@PROJECT.iam.gserviceaccount.com"))
	w.grant("roles/viewer", "user:auditor@example.com")
	w.google("PUT", importTopics+"orders", "{}")
	w.google("POST", "storage.googleapis.com/storage/v1/b?project=PROJECT", `{"name": "shop-files", "location": "US", "versioning": {"enabled": true}}`)
	w.google("POST", "compute.googleapis.com/compute/v1/projects/PROJECT/global/networks", `{"name": "net", "autoCreateSubnetworks": false}`)
	w.google("POST", importServices+"?serviceId=web", `{"template": {"revision": "web-ci", "serviceAccount": "shop-runner@PROJECT.iam.gserviceaccount.com",
		"scaling": {"maxInstanceCount": 3}, "containers": [{"image": "gcr.io/shop/web:from-ci", "env": `+env+`}]}}`)
	w.google("POST", importServices+"/web:setIamPolicy", `{"policy": {"bindings": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}}`)

	source := importShopSource(3)
	made := func(name, url string) *dm.Resource { return &dm.Resource{Name: name, Url: importText(url)} }
	web := made("web", "https://"+importServices+"/web")
	web.FinalProperties = "template:\n  containers:\n  - env: " + env + "\n"
	d := w.cloud.add("shop", &dm.Manifest{
		Config: importConfig(source.Config), Imports: []*dm.ImportFile{{Name: "shop.jinja", Content: source.Imports[0].Content}},
		ExpandedConfig: importText(strings.ReplaceAll(importShop, "LIMIT", "3")),
		Layout:         importText("outputs:\n- {name: topic, value: $(ref.shop.topic), finalValue: projects/PROJECT/topics/orders}\nresources:\n- {name: shop, type: shop.jinja}\n"),
	}, made("api", ""), made("account", "https://"+strings.Replace(importAccount, "@", "%40", 1)), made("key", "https://iam.googleapis.com/v1/"+key),
		made("logs", ""), made("queues", "https://www.googleapis.com/deploymentmanager/v2beta/projects/PROJECT/global/typeProviders/queues"),
		made("orders", "https://"+importTopics+"orders"), made("files", "https://www.googleapis.com/storage/v1/b/shop-files"),
		made("net", "https://www.googleapis.com/compute/v1/projects/PROJECT/global/networks/net"), made("announce", ""), web)
	d.Description, d.Labels = "The shop", []*dm.DeploymentLabelEntry{{Key: "team", Value: "sales"}}
	w.cloud.register([]*dmbeta.TypeProvider{
		{Id: 1, Name: "queues", DescriptorUrl: "https://pubsub.googleapis.com/$discovery/rest?version=v1"},
		{Id: 2, Name: "spare", DescriptorUrl: "https://dns.googleapis.com/$discovery/rest?version=v1"},
		{Id: 3, Name: "runner", DescriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2", Operation: &dmbeta.Operation{Status: "DONE"},
			Options: &dmbeta.Options{InputMappings: []*dmbeta.InputMapping{
				{FieldName: "Authorization", Location: "HEADER", Value: `$.concat("Bearer ", $.googleOauth2AccessToken())`},
			}}},
	})
	w.Sandbox.ResetCalls()
}

func TestImportThenPlanUpdateAndDelete(t *testing.T) {
	testenv.Require(t, "python3")
	w := newImportWorld(t)
	w.makeShop()
	w.cloud.restrict([]string{"run.services.update"}, []string{"iam.serviceAccountKeys.create"})

	out, warnings := w.run(0, "import", "shop", "--dry-run")
	w.says(out, "Would import shop: 10 resources", "run.services.update", `"gcr.io/shop/web:from-ci"`)
	w.says(warnings, "not checked, as IAM calls them otherwise: iam.serviceAccountKeys.create")
	if strings.Contains(out, "ABANDON") || strings.Contains(out, "serviceAccountKeys") || strings.Contains(warnings, "expands") {
		t.Errorf("a dry run says too much:\n%s%s", warnings, out)
	}
	w.Call("GET", "deployments/shop", nil).Want(http.StatusNotFound)
	w.Call("GET", "providers/runner", nil).Want(http.StatusNotFound)

	for range 2 {
		out, _ = w.run(0, "import", "shop")
		w.says(out, "Imported shop: 10 resources", "=https://deploymentmanager.googleapis.com/ gcloud deployment-manager deployments delete shop --project=PROJECT --delete-policy=ABANDON")
	}
	w.OK("GET", "deployments/shop", nil).Has("description", "The shop").Has("labels[0].value", "sales").Has("operation.type", "import")
	w.OK("GET", "deployments/shop/manifests/manifest-1700000000000", nil).Has("outputs[0].value", importText("projects/PROJECT/topics/orders")).Has("applied", "true")
	w.Call("GET", "providers/spare", nil).Want(http.StatusNotFound)
	w.plans("shop", nil)
	w.plans("shop", importShopSource(3))
	w.OK("GET", "deployments/shop:drift", nil).Has("changes[*].fields[*].path", "template.containers[0].image")
	w.wrote()

	source := importShopSource(5)
	w.Deploy("shop", source.Config, source.Imports...)
	w.wrote("run.projects.locations.services.patch")
	w.says(fmt.Sprint(w.google("GET", importServices+"/web", "")), "maxInstanceCount:5", "web:from-ci", "value:a2V5", "notice-42")

	out, _ = w.run(0, "import", "--all")
	w.says(out, "imported before")
	w.plans("shop", source)

	w.Destroy("shop")
	w.leaves()
	w.says(fmt.Sprint(w.google("GET", "serviceusage.googleapis.com/v1/projects/PROJECT/services/redis.googleapis.com", "")), "DISABLED")
	if policy := w.projectPolicy(); strings.Contains(policy, "shop-runner") || !strings.Contains(policy, "auditor") {
		t.Errorf("only the deployment's grant must go: %s", policy)
	}
}

func importTopic(name string) string {
	return fmt.Sprintf("- {name: %s, type: pubsub.v1.topic, properties: {topic: %[1]s}}\n", name)
}

// makeTopics makes a deployment of topics.
func (w importWorld) makeTopics(name string, topics ...string) *importOriginal {
	config := "resources:\n"
	var resources []*dm.Resource
	for _, topic := range topics {
		config += importTopic(topic)
		resources = append(resources, w.makeTopic(topic))
	}
	return w.cloud.add(name, &dm.Manifest{Config: importConfig(config)}, resources...)
}

func (w importWorld) makeTopic(name string) *dm.Resource {
	w.google("PUT", importTopics+name, "{}")
	return &dm.Resource{Name: name, Type: "pubsub.v1.topic", Url: importText("https://" + importTopics + name)}
}

func TestImportAllCarriesOnPastFailures(t *testing.T) {
	w := newImportWorld(t)
	w.makeTopics("first", "one", "two", "three")
	w.makeTopics("busy", "four").Operation.Status = "RUNNING"
	w.cloud.add("rival", &dm.Manifest{Config: importConfig("resources:\n" + importTopic("one"))}, &dm.Resource{Name: "one"})
	w.makeTopics("ours", "five")
	w.Deploy("ours", "resources:\n"+importTopic("six"))
	w.makeTopics("last", "seven")
	w.cloud.register([]*dmbeta.TypeProvider{
		{Name: "spare", DescriptorUrl: "https://dns.googleapis.com/$discovery/rest?version=v1"},
		{Name: "locked", DescriptorUrl: "https://dns.googleapis.com/$discovery/rest?version=v1", Credential: &dmbeta.Credential{BasicAuth: &dmbeta.BasicAuth{User: "admin"}}},
	})
	w.Sandbox.ResetCalls()

	out, errs := w.run(1, "import", "--all")
	w.says(out, "Imported first: 3 resources", "delete first ", "delete last ", "Type providers: spare", "type provider locked: its password cannot be read")
	w.says(errs, "is running operation-1 on busy", "belongs to deployment first", "deployment ours of its own", "3 of 5 deployments failed")
	w.OK("GET", "deployments", nil).Has("deployments[*].name", "first,last,ours")
	w.OK("GET", "deployments/ours/resources", nil).Has("resources[*].name", "six")
	w.wrote()
	w.Call("POST", "deployments/absent:import", nil).Want(http.StatusNotFound, "cannot read Deployment Manager")
}

func TestImportAfterAnUpdateThatFailedHalfWay(t *testing.T) {
	w := newImportWorld(t)
	d := w.makeTopics("half", "old", "kept")
	config := "resources:\n" + importTopic("kept") + importTopic("added") + importTopic("failed")
	d.manifests = append(d.manifests, &dm.Manifest{Name: "manifest-1800000000000", Config: importConfig(config), ExpandedConfig: config})
	d.Update = &dm.DeploymentUpdate{Manifest: importLinks + "half/manifests/manifest-1800000000000"}
	d.resources[0].Update = &dm.ResourceUpdate{Intent: "DELETE", State: "ABORTED"}
	d.resources = append(d.resources, w.makeTopic("added"), &dm.Resource{Name: "failed", Update: &dm.ResourceUpdate{Intent: "CREATE_OR_ACQUIRE", State: "FAILED"}})

	w.OK("POST", "deployments/half:import", nil).Has("resources[*].name", "old,kept,added")
	w.plans("half", &template.Source{Config: config}, "CREATE failed", "DELETE old")
	w.Destroy("half")
	w.leaves()
}

func TestImportKeepsWhatWasAppliedAndListsTheRest(t *testing.T) {
	testenv.Require(t, "python3")
	w := newImportWorld(t)
	const rest = `
- {name: gone, type: pubsub.v1.topic, properties: {topic: gone}}
- {name: odd, type: "gcp-types/retired-v1:things"}
- {name: poke, action: "gcp-types/retired-v1:retired.things.poke"}
`
	w.google("PUT", importTopics+"stamped", `{"labels": {"at": "1700000000"}}`)
	stamped := `resources:
- {name: stamped, type: pubsub.v1.topic, properties: {topic: stamped, labels: {at: "%s"}}}`
	w.cloud.add("old", &dm.Manifest{
		Config:         importConfig("imports: [{path: t.jinja}]\nresources: [{name: t, type: t.jinja}]"),
		Imports:        []*dm.ImportFile{{Name: "t.jinja", Content: fmt.Sprintf(stamped, `{{ env["current_time"] }}`) + rest}},
		ExpandedConfig: fmt.Sprintf(stamped, "1700000000") + rest,
	}, &dm.Resource{Name: "stamped"}, &dm.Resource{Name: "gone"}, &dm.Resource{Name: "odd", Url: "https://retired.googleapis.com/v1/things/odd"})

	out, warnings := w.run(0, "import", "old")
	w.says(warnings, "stamped: the config now expands to something else", "topics/gone no longer exists")
	w.says(out, "Not carried over", "retired.googleapis.com/v1/things/odd", "poke", "First mend")
	w.OK("GET", "deployments/old/resources", nil).Has("resources[*].name", "gone,poke,stamped").Has("resources[2].properties.labels.at", "1700000000")

	// The action has run, whatever it is mended to.
	w.plans("old", &template.Source{Config: importText(fmt.Sprintf(stamped, "1700000000") + `
- {name: poke, action: "gcp-types/pubsub-v1:pubsub.projects.topics.publish", properties: {topic: projects/PROJECT/topics/stamped, messages: [{data: aGk=}]}}`)},
		"MOVE poke", "DELETE gone")
}

func TestImportStoresNothingWhenAReadIsRefused(t *testing.T) {
	w := newImportWorld(t)
	w.makeTopics("shut", "one")
	w.Sandbox.Inject(sandbox.Fault{MethodID: "topics.get$", Status: http.StatusForbidden})
	w.cloud.restrict([]string{"pubsub.topics.get", "pubsub.topics.delete"}, nil)
	_, errs := w.run(1, "import", "shut")
	w.says(errs, "lacks pubsub.topics.delete, pubsub.topics.get", "cloudservices")
	w.Call("GET", "deployments/shut", nil).Want(http.StatusNotFound)
}

func TestImportNeverWritesRedacted(t *testing.T) {
	w := newImportWorld(t)
	config := func(password string, limit int) string {
		return fmt.Sprintf(`resources:
- name: web
  type: %s
  properties:
    location: us-central1
    template: {annotations: {password: %s}, scaling: {maxInstanceCount: %d}, containers: [{image: gcr.io/shop/web:1}]}
- {name: db, type: sqladmin.v1beta4.instance, properties: {region: us-central1, databaseVersion: POSTGRES_16, rootPassword: %[2]s, settings: {tier: db-custom-%[3]d-3840}}}
- {name: app, type: sqladmin.v1beta4.user, properties: {instance: $(ref.db.name), password: %[2]s}}
`, importRunType, password, limit)
	}
	const instances = "sqladmin.googleapis.com/sql/v1beta4/projects/PROJECT/instances"
	w.google("POST", importServices+"?serviceId=web", `{"template": {"annotations": {"password": "hunter22"}, "scaling": {"maxInstanceCount": 1}, "containers": [{"image": "gcr.io/shop/web:1"}]}}`)
	w.google("POST", instances, `{"name": "db", "region": "us-central1", "databaseVersion": "POSTGRES_16", "rootPassword": "hunter22", "settings": {"tier": "db-custom-1-3840"}}`)
	w.google("POST", instances+"/db/users", `{"name": "app", "password": "hunter22"}`)
	w.cloud.add("masked", &dm.Manifest{Config: importConfig(config("(redacted)", 1))}, &dm.Resource{Name: "web"},
		&dm.Resource{Name: "db", Url: importText("https://" + instances + "/db")}, &dm.Resource{Name: "app", Url: importText("https://" + instances + "/db/users?name=app")})
	w.Sandbox.ResetCalls()
	defer func() {
		for _, call := range w.Sandbox.Calls() {
			if strings.Contains(string(call.Body), "redacted") {
				t.Errorf("%s was sent %s", call.MethodID, call.Body)
			}
		}
	}()

	w.OK("POST", "deployments/masked:import", nil).Has("resources[*].drift[*].path", "").Has("leftOut", "").Want(http.StatusOK, "rootPassword is hidden")
	w.plans("masked", nil)
	w.plans("masked", &template.Source{Config: config("hunter22", 1)})
	w.OK("GET", "deployments/masked:drift", nil).Has("changes[*].resource", "")

	w.Deploy("masked", config("(redacted)", 2))
	w.says(fmt.Sprint(w.google("GET", importServices+"/web", "")), "password:hunter22", "maxInstanceCount:2")
	if op := w.Apply("masked", model.Request{Policy: model.Policy{FixDrift: true}}); len(op.Errors) > 0 {
		t.Error(op.Errors)
	}
	w.says(w.Apply("copy", model.Request{Source: &template.Source{Config: strings.NewReplacer("web\n", "web2\n", "db,", "db2,", "ref.db", "ref.db2").Replace(config("(redacted)", 2))}}).Errors.Error(),
		"properties.rootPassword: it has (redacted) in place of a value")

	w.says(fmt.Sprint(w.Deploy("masked", config("hunter22", 2)).Warnings), "taken for the present one")
	w.OK("GET", "deployments/masked:drift", nil).Has("changes[*].resource", "")
	w.plans("masked", &template.Source{Config: config("changed-22", 2)}, "UPDATE web", "UPDATE db", "UPDATE app")
}

func TestImportRecoversOnlyThePasswordsThatTemplatesAlwaysGive(t *testing.T) {
	testenv.Require(t, "python3")
	w := newImportWorld(t)
	const topic = "resources: [{name: locked, type: pubsub.v1.topic, properties: {labels: {passwd: %s, password: %s}}}]"
	w.google("PUT", importTopics+"locked", `{"labels": {"passwd": "fixed", "password": "r4711"}}`)
	w.cloud.add("vault", &dm.Manifest{
		Config:         importConfig("imports: [{path: t.jinja}]\nresources: [{name: t, type: t.jinja}]"),
		Imports:        []*dm.ImportFile{{Name: "t.jinja", Content: fmt.Sprintf(topic, "fixed", `r{{ env["current_time"] }} `)}},
		ExpandedConfig: fmt.Sprintf(topic, "(redacted)", "(redacted)"),
	}, &dm.Resource{Name: "locked"})
	w.OK("POST", "deployments/vault:import", nil).Has("resources[*].drift[*].path", "").Want(http.StatusOK, "the value of labels.password is hidden")
	w.plans("vault", nil)
}

func TestImportAdoptsSingleResources(t *testing.T) {
	w := newImportWorld(t)
	w.makeShop()
	key := w.google("POST", importAccount+"/keys", "{}")["name"].(string)
	w.google("POST", "compute.googleapis.com/compute/v1/projects/PROJECT/zones/us-central1-a/disks", `{"name": "data", "sizeGb": "10", "description": "one\n\ttwo\n", "labels": {"on": "yes"}}`)
	config := "resources:\n" + importTopic("own")
	w.Deploy("mixed", config)
	w.Sandbox.ResetCalls()

	w.run(0, "import", "mixed", "--type", "pubsub.v1.topic", "--id", "orders", "--dry-run")
	w.OK("GET", "deployments/mixed/resources", nil).Has("resources[*].name", "own")
	declared := config
	for _, args := range [][]string{
		{"--type", importRunType, "--id", "web", "--location", "us-central1"},
		{"--type", "storage.v1.bucket", "--id", "shop-files", "--name", "files"},
		{"--type", "iam.v1.serviceAccount", "--id", importText("shop-runner@PROJECT.iam.gserviceaccount.com")},
		{"--type", "iam.v1.serviceAccounts.key", "--id", key, "--name", "key"},
		{"--type", "compute.v1.disk", "--id", importText("https://www.googleapis.com/compute/v1/projects/PROJECT/zones/us-central1-a/disks/data")},
		{"--type", "pubsub.v1.topic", "--id", importText("projects/PROJECT/topics/orders")},
	} {
		w.run(0, append([]string{"import", "mixed"}, args...)...)
		yaml, _ := w.run(0, append([]string{"import", "mixed"}, args...)...)
		declared += yaml
	}
	w.says(fmt.Sprint(w.Deploy("mixed", config).Warnings), "services/web was adopted or moved here, and stays")
	// Fields that are taken out of the YAML before its first use are not cleared.
	brief := "- {name: web, type: " + importRunType + ", properties: {location: us-central1, template: {containers: [{image: gcr.io/shop/web:from-ci}]}}}\n"
	w.plans("mixed", &template.Source{Config: config + brief + "- {name: files, type: storage.v1.bucket, properties: {name: shop-files}}"})
	w.plans("mixed", &template.Source{Config: declared})
	w.Deploy("mixed", declared)
	w.wrote()

	w.Deploy("mixed", strings.Replace(declared, "web:from-ci", "web:2", 1))
	w.wrote("run.projects.locations.services.patch")
	out, _ := w.run(0, "import", "mixed", "--type", "pubsub.v1.topic", "--id", "orders")
	w.says(out, "owns it already")
	_, errs := w.run(1, "import", "other", "--type", "pubsub.v1.topic", "--id", "orders")
	w.says(errs, "belongs to deployment mixed")
	_, errs = w.run(1, "import", "mixed", "--type", "compute.v1.network", "--id", "net", "--name", "own")
	w.says(errs, "another resource named own")
	_, errs = w.run(1, "import", "mixed", "--type", "pubsub.v1.topic", "--id", "absent")
	w.says(errs, "absent")

	w.plans("mixed", &template.Source{Config: declared[:strings.LastIndex(declared, "\n- ")]}, "UPDATE web", "DELETE orders")
	w.Destroy("mixed")
	w.leaves("networks/net", "redis.googleapis.com")
}

func TestImportSettlesACreateThatWasNeverAnswered(t *testing.T) {
	w := newImportWorld(t)
	config := `resources:
- {name: account, type: iam.v1.serviceAccount, properties: {accountId: shop-runner}}
- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.account.name)}}
`
	w.Sandbox.Inject(sandbox.Fault{MethodID: "keys.create$", Times: 1, Cut: true})
	if op := w.Apply("keys", model.Request{Source: &template.Source{Config: config}}); len(op.Errors) == 0 || op.Errors[0].Code != model.CodeOutcomeUnknown {
		t.Fatalf("want an unknown outcome, got %v", op.Errors)
	}
	var key string
	for _, name := range w.Sandbox.Resources() {
		if strings.Contains(name, "/keys/") {
			key = name
		}
	}
	w.Sandbox.ResetCalls()
	w.run(0, "import", "keys", "--type", "iam.v1.serviceAccounts.key", "--id", key, "--name", "key")
	w.Deploy("keys", config)
	w.wrote()
	w.Deploy("keys", config[:strings.Index(config, "- {name: key")])
	w.wrote("iam.projects.serviceAccounts.keys.delete")
}

func TestImportGoesByWhatDeploymentManagerKept(t *testing.T) {
	w := newImportWorld(t)
	const rules = "compute.googleapis.com/compute/v1/projects/PROJECT/regions/us-central1/forwardingRules"
	w.google("POST", rules, `{"name": "rule", "portRange": "80", "target": "projects/PROJECT/regions/us-central1/targetPools/pool"}`)
	w.google("PUT", importTopics+"labelled", `{"labels": {"pair": "1-2-3"}}`)
	w.makeTopic("unrelated")
	config := `resources:
- {name: rule, type: compute.v1.forwardingRule, properties: {region: us-central1, portRange: 80}}
- {name: moved, type: pubsub.v1.topic, properties: {topic: unrelated}}
- {name: post, action: "gcp-types/pubsub-v1:pubsub.projects.topics.publish", properties: {topic: $(ref.moved.name), messages: [{data: aGk=}]}}
- {name: look, action: "gcp-types/pubsub-v1:pubsub.projects.topics.get", properties: {topic: $(ref.moved.name)}}
- {name: labelled, type: pubsub.v1.topic, properties: {topic: labelled, labels: {pair: "$(ref.post.messageIds[0])-$(ref.post.messageIds[1])"}}}
outputs: [{name: seen, value: $(ref.look.name)}]
`
	moved := w.makeTopic("real")
	moved.Name = "moved"
	w.cloud.add("kept", &dm.Manifest{Config: importConfig(config)}, moved, &dm.Resource{Name: "rule", Url: importText("https://" + rules + "/rule")},
		&dm.Resource{Name: "labelled", FinalProperties: "labels: {pair: 1-2-3}"})
	w.Sandbox.ResetCalls()

	w.OK("POST", "deployments/kept:import", nil).Has("resources[*].drift[*].path", "").Want(http.StatusOK,
		"topics/real, but its properties name", "nothing tells the value of $(ref.post.messageIds[0])")
	w.OK("GET", "deployments/kept/manifests/manifest-1700000000000", nil).Has("outputs[0].value", importText("projects/PROJECT/topics/real"))
	w.OK("GET", "deployments/kept:drift", nil).Has("changes[*].resource", "")
	mended := strings.NewReplacer("unrelated", "real", "$(ref.post.messageIds[0])-$(ref.post.messageIds[1])", "1-2-3").Replace(config)
	w.plans("kept", &template.Source{Config: mended})
	w.wrote()
	w.Destroy("kept")
	w.leaves("topics/unrelated")
}
