package deployment_test

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	topicURL = "pubsub.googleapis.com/v1/projects/" + project + "/topics/events"
	public   = `{"role": "roles/run.invoker", "members": ["allUsers"]}`
	networks = "settings.ipConfiguration.authorizedNetworks"
)

func eventsTopic(labels string, extra ...string) string {
	return strings.Join(append([]string{"- name: events\n  type: gcp-types/pubsub-v1:projects.topics\n  properties: {topic: events, labels: {" + labels + "}}"}, extra...), "\n")
}

func serviceWithEnv(env string, extra ...string) string {
	return strings.Join(append([]string{service("app:1, env: [" + env + "]")}, extra...), "\n")
}

const officeDatabase = `- name: main
  type: gcp-types/sqladmin-v1beta4:instances
  properties:
    region: us-central1
    databaseVersion: POSTGRES_16
    settings: {tier: db-f1-micro, ipConfiguration: {authorizedNetworks: [{name: office, value: 203.0.113.0/24}]}}`

// drifted expects the fields of the drift report, each as "NAME: LIVE was EXPECTED (REASON)".
func (w world) drifted(want ...string) {
	w.Helper()
	plan, err := w.service.Drift(w.Context(), w.target())
	w.check(err)
	var got []string
	for _, change := range plan.Changes {
		for _, f := range change.Fields {
			got = append(got, fmt.Sprintf("%s: %s was %s (%s)", cmp.Or(f.Label, f.Path), mustJSON(f.From), mustJSON(f.To), f.Reason))
		}
	}
	w.equal("drift", got, want)
	w.equal("warnings", plan.Warnings, []model.Warning{})
}

func (w world) editOutside(url string, edit func(live map[string]any)) {
	w.Helper()
	live := w.outside("GET", url, nil)
	edit(live)
	w.outside("PATCH", url, live)
}

func (w world) addVariable(name, value string) {
	w.Helper()
	w.editOutside(webURL, func(live map[string]any) {
		container := live["template"].(map[string]any)["containers"].([]any)[0].(map[string]any)
		env, _ := container["env"].([]any)
		container["env"] = append([]any{map[string]any{"name": name, "value": value}}, env...)
	})
}

func (w world) labelTopic(labels string) {
	w.Helper()
	w.outside("PATCH", topicURL, `{"updateMask": "labels", "topic": {"labels": `+labels+`}}`)
}

func (w world) openDatabase() {
	w.Helper()
	w.outside("PATCH", databaseURL, `{"settings": {"ipConfiguration": {"authorizedNetworks": [{"name": "office", "value": "203.0.113.0/24"}, {"value": "0.0.0.0/0"}]}}}`)
}

func TestUndeclaredDriftLastsUntilItIsDeclaredIgnoredOrUndone(t *testing.T) {
	const (
		disabled = "invokerIamDisabled: true was null (undeclared)"
		debug    = `template.containers[0].env[DEBUG]: {"name":"DEBUG","value":"1"} was null (undeclared)`
		timeout  = `template.timeout: "900s" was "300s" (undeclared)`
		everyone = `accessControl["roles/run.invoker"]: "allUsers" was null (undeclared)`
	)
	w := newWorld(t)
	w.apply(config(serviceWithEnv("{name: MODE, value: a}")))
	w.drifted()
	w.editOutside(webURL, func(live map[string]any) {
		live["invokerIamDisabled"] = true
		live["client"] = "cloud-console"
		live["template"].(map[string]any)["timeout"] = "900s"
	})
	w.addVariable("DEBUG", "1")
	w.grantOutside(webURL, public)
	w.drifted(disabled, debug, timeout, everyone)

	unrelated := config(serviceWithEnv("{name: MODE, value: b}, {name: MORE, value: c}", invokers("user:ann@example.com")))
	w.apply(unrelated)
	w.isSettled(unrelated)
	w.drifted(disabled, debug, timeout, everyone)

	declared := serviceWithEnv("{name: DEBUG, value: '1'}", invokers("allUsers"))
	w.apply(config(declared))
	w.drifted(disabled, timeout)
	w.apply(config(declared, "  metadata: {ignoreChanges: [template.timeout]}"))
	w.drifted(disabled)
	w.editOutside(webURL, func(live map[string]any) { live["invokerIamDisabled"] = false })
	w.drifted()

	w.apply(config(service("app:1")))
	w.drifted(timeout, everyone)
	w.apply(config(service("app:1"), `  metadata: {ignoreChanges: ['accessControl["roles/run.invoker"]']}`))
	w.drifted(timeout)
}

func TestDefaultsThatOurOwnWritesChangeAreNoDrift(t *testing.T) {
	w := newWorld(t)
	for _, container := range []string{"app:1", "app:1, ports: [{containerPort: 9000}]", "app:2, name: main, resources: {limits: {cpu: '2'}}", "app:2"} {
		w.apply(config(service(container)))
		w.drifted()
	}
}

func TestFirstContactIsTheBaseline(t *testing.T) {
	w := newWorld(t)
	w.outside("PUT", topicURL, `{"labels": {"team": "a", "tier": "1"}}`)
	w.grantOutside(topicURL, `{"role": "roles/pubsub.viewer", "members": ["user:ann@example.com"]}`)
	w.apply(config(eventsTopic("team: a")))
	w.drifted()
	w.labelTopic(`{"team": "b"}`)
	w.outside("POST", topicURL+":setIamPolicy", `{"policy": {}}`)
	w.drifted(`labels.team: "b" was "a" (drift)`, `labels.tier: null was "1" (undeclared)`,
		`accessControl["roles/pubsub.viewer"]: null was "user:ann@example.com" (undeclared)`)
}

func TestOtherDeploymentsGrantsAreNoDrift(t *testing.T) {
	w := newWorld(t)
	exact := config(eventsTopic("", "  metadata: {exact: [accessControl]}"))
	w.apply(exact)
	other := w.named("other")
	other.apply(config(`- name: reader
  type: gcp-types/pubsub-v1:virtual.projects.topics.iamMemberBinding
  properties: {resource: projects/` + project + `/topics/events, role: roles/pubsub.viewer, member: "user:ann@example.com"}`))
	w.drifted()
	w.isSettled(exact)
	other.destroy()
	w.drifted()
}

func TestOurOwnActionsAreNoDrift(t *testing.T) {
	w := newWorld(t)
	w.apply(config(eventsTopic("team: a")))
	w.labelTopic(`{"team": "a", "theirs": "1"}`)
	w.apply(config(eventsTopic("team: a"), `- name: retain
  action: gcp-types/pubsub-v1:pubsub.projects.topics.patch
  properties: {name: $(ref.events.name), updateMask: messageRetentionDuration, topic: {messageRetentionDuration: 600s}}
- name: share
  action: gcp-types/pubsub-v1:pubsub.projects.topics.setIamPolicy
  properties: {resource: $(ref.events.name), policy: {bindings: [{role: roles/pubsub.viewer, members: ["user:ann@example.com"]}]}}`))
	w.equal("retention", w.live(topicURL, "messageRetentionDuration"), "600s")
	w.drifted(`labels.theirs: "1" was null (undeclared)`)
}

func TestAFailedRolloutNeitherAddsNorAbsorbsDrift(t *testing.T) {
	const debug = `template.containers[0].env[DEBUG]: {"name":"DEBUG","value":"1"} was null (undeclared)`
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.addVariable("DEBUG", "1")
	w.fails(w.try(config(service("app:crash, ports: [{containerPort: 9000}]"))), model.CodeResourceError)
	w.drifted(debug)
	w.apply(config(service("app:2")))
	w.drifted(debug)
}

func TestABaselineHoldsAndShowsNoSensitiveValue(t *testing.T) {
	w := newWorld(t)
	w.outside("POST", servicesURL+"?serviceId=web", `{"template": {"containers": [{"image": "app:1", "env": [{"name": "DB_PASSWORD", "value": "first-hunter2"}]}]}}`)
	w.apply(config(service("app:1")))
	w.apply(config(service("app:2")))
	w.drifted()
	w.editOutside(webURL, func(live map[string]any) {
		live["template"].(map[string]any)["containers"].([]any)[0].(map[string]any)["env"] = json.RawMessage(
			`[{"name": "API_TOKEN", "value": "new-hunter2"}, {"name": "DB_PASSWORD", "value": "second-hunter2"}]`)
	})
	w.apply(config(service("app:3")))
	w.drifted(`template.containers[0].env[API_TOKEN]: {"name":"API_TOKEN","value":"(redacted)"} was null (undeclared)`,
		`template.containers[0].env[DB_PASSWORD].value: "(redacted)" was "(redacted)" (undeclared)`)
	if strings.Contains(w.stored(), "hunter2") {
		t.Error("the database holds a password")
	}
}

func TestExactUndoesChangesAndRemovesAdditions(t *testing.T) {
	w := newWorld(t)
	request := config(
		serviceWithEnv("{name: MODE, value: a}", invokers("user:ann@example.com"), "  metadata: {exact: [template, invokerIamDisabled, accessControl]}"),
		officeDatabase, "  metadata: {exact: ["+networks+"]}",
		eventsTopic("team: a", "  metadata: {exact: [labels], ignoreChanges: [labels.cost]}"))
	w.apply(request)
	w.isSettled(request)

	w.deployImage("app:2")
	w.addVariable("DEBUG", "1")
	w.editOutside(webURL, func(live map[string]any) {
		live["invokerIamDisabled"] = true
		live["description"] = "theirs"
		live["template"].(map[string]any)["timeout"] = "900s"
	})
	w.outside("POST", webURL+":setIamPolicy", `{"policy": {"bindings": [`+public+`]}}`)
	w.openDatabase()
	w.labelTopic(`{"team": "b", "cost": "7", "theirs": "1"}`)

	w.equal("plan", summary(w.plan(request).Changes), []string{
		"UPDATE web template.containers[0].env[0]:map[name:DEBUG value:1]><nil>(drift) template.containers[0].image:app:2>app:1(drift)" +
			" template.timeout:900s><nil>(drift) invokerIamDisabled:true><nil>(drift)" +
			` accessControl["roles/run.invoker"]:<nil>>user:ann@example.com(drift) accessControl["roles/run.invoker"]:allUsers><nil>(drift)`,
		"UPDATE main " + networks + "[1]:map[kind:sql#aclEntry name: value:0.0.0.0/0]><nil>(drift)",
		"UPDATE events labels.team:b>a(drift) labels.theirs:1><nil>(drift)",
	})
	w.apply(request)
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"user:ann@example.com"})
	w.equal("timeout", w.live(webURL, "template.timeout"), "300s")
	w.equal("second network", w.live(databaseURL, networks+"[1]"), "")
	w.equal("labels", w.live(topicURL, "labels"), "map[cost:7 team:a]")
	w.isSettled(request)
	w.drifted(`description: "theirs" was null (undeclared)`)
}

func TestExactAlsoRemovesWhatWasThereFirst(t *testing.T) {
	w := newWorld(t)
	w.outside("PUT", topicURL, `{"labels": {"tier": "1"}}`)
	w.grantOutside(topicURL, `{"role": "roles/pubsub.viewer", "members": ["user:ann@example.com", "user:bob@example.com"]}`)
	const exact = "  metadata: {exact: [labels, accessControl]}"
	w.apply(config(eventsTopic("", exact, `  accessControl: {gcpIamPolicy: {bindings: [{role: roles/pubsub.viewer, members: ["user:ann@example.com"]}]}}`)))
	w.equal("viewers", w.members(topicURL, "roles/pubsub.viewer"), []string{"user:ann@example.com"})
	request := config(eventsTopic("", exact), bucket[:len(bucket)-1]+", metadata: {exact: [accessControl]}}")
	w.apply(request)
	w.equal("viewers", w.members(topicURL, "roles/pubsub.viewer"), []string{})
	w.equal("label", w.live(topicURL, "labels.tier"), "")
	w.isSettled(request)
	w.drifted()
}

func TestExactRemovesOthersTrafficTags(t *testing.T) {
	w := newWorld(t)
	const latest = "{type: TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST, percent: 100}"
	request := config(service("app:1", "traffic: ["+latest+"]"), "  metadata: {exact: [traffic]}")
	w.apply(request)
	w.editOutside(webURL, func(live map[string]any) {
		live["traffic"] = append(live["traffic"].([]any), map[string]any{"type": "TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST", "tag": "peek"})
	})
	w.apply(request)
	w.equal("tag", w.live(webURL, "traffic[1].tag"), "")
	w.isSettled(request)
}

func TestExactOnAnInstanceAppliesToAllThatItMakes(t *testing.T) {
	w := newWorld(t)
	instance := func(paths string) model.Request {
		r := config("- {name: stack, type: stack.jinja, metadata: {exact: [" + paths + "]}}")
		r.Source.Config = "imports: [{path: stack.jinja}]\n" + r.Source.Config
		r.Source.Imports = []template.Import{{Name: "stack.jinja", Content: config(eventsTopic("team: a"), account,
			serviceWithEnv("{name: MODE, value: a}", "  metadata: {exact: [accessControl]}")).Source.Config}}
		return r
	}
	w.refuses(instance("lables"), model.CodeConditionNotMet, "lables", "fits none")
	request := instance("labels, 'template.containers[*].env'")
	w.apply(request)
	w.labelTopic(`{"team": "a", "theirs": "1"}`)
	w.addVariable("DEBUG", "1")
	w.grantOutside(webURL, public)
	w.apply(request)
	w.drifted()
	w.equal("labels", w.live(topicURL, "labels"), "map[team:a]")
}

func TestAnExactPathThatFitsNothingIsRefused(t *testing.T) {
	w := newWorld(t)
	for path, phrase := range map[string]string{
		"lables": `"labels"`, "accessControl.gcpIamPolicy": "fits no grant", "'labels['": "not closed", "''": "empty", "7": "list of strings",
	} {
		w.refuses(config(eventsTopic("", "  metadata: {exact: ["+path+"]}")), model.CodeConditionNotMet, "metadata.exact", phrase)
	}
	w.refuses(config(officeDatabase, "  metadata: {exact: [accessControl]}"), model.CodeConditionNotMet, "has no IAM policy")
}

// editRecords gives every stored record the value of an SQL expression over its data.
func (w world) editRecords(expression string) {
	w.stop()
	db, err := sql.Open("sqlite", w.state)
	w.check(err)
	_, err = db.ExecContext(w.Context(), "UPDATE records SET data = "+expression) //nolint:gosec // tests write the expression
	w.check(errors.Join(err, db.Close()))
	w.start()
}

func TestARecordWithNoBaselineSaysSoUntilItsNextUpdate(t *testing.T) {
	w := newWorld(t)
	request := config(eventsTopic("team: a"))
	w.apply(request)
	w.editRecords(`json_remove(CAST(data AS TEXT), '$.baseline')`)

	w.labelTopic(`{"team": "a", "early": "1"}`)
	plan, err := w.service.Drift(t.Context(), w.target())
	w.check(err)
	w.equal("changes", summary(plan.Changes), []string{})
	w.equal("warning", plan.Warnings[0].Code, model.WarnNoBaseline)
	w.isSettled(request)
	w.labelTopic(`{"team": "a", "early": "1", "late": "2"}`)
	w.drifted(`labels.late: "2" was null (undeclared)`)
}

func TestAnUpdateWhoseAnswerIsLostMovesTheBaselineOn(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.addVariable("DEBUG", "1")
	w.cloud.Inject(sandbox.Fault{MethodID: "services.patch", Cut: true, Times: 1})
	w.apply(config(service("app:1, ports: [{containerPort: 9000}]")))
	w.drifted(`template.containers[0].env[DEBUG]: {"name":"DEBUG","value":"1"} was null (undeclared)`)
}

func TestACopyOfASecretIsHiddenInUndeclaredDrift(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("correct-horse")
	w.apply(config(serviceWithEnv("{name: DB, value: $(secret.db)}")))
	w.addVariable("COPY", "correct-horse")
	w.apply(config(serviceWithEnv("{name: DB, value: $(secret.db)}, {name: MODE, value: a}")))
	w.drifted(`template.containers[0].env[COPY]: {"name":"COPY","value":"(redacted)"} was null (undeclared)`)
	w.hides(w.stored()+w.shown(), "correct-horse")
}

func TestAnUnreadablePolicyHidesNoField(t *testing.T) {
	w := newWorld(t)
	w.apply(config(eventsTopic("")))
	w.labelTopic(`{"theirs": "1"}`)
	w.restart() // a refusal that follows a create closely is waited out
	for _, status := range []int{http.StatusForbidden, http.StatusBadRequest} {
		w.cloud.Inject(sandbox.Fault{MethodID: "getIamPolicy", Status: status, Times: 1})
		plan, err := w.service.Drift(t.Context(), w.target())
		w.equal("changes", summary(plan.Changes), []string{"UPDATE events labels.theirs:1><nil>(undeclared)"})
		w.equal("warned", len(plan.Warnings) == 1, status == http.StatusForbidden)
		w.equal("failed", err != nil, status != http.StatusForbidden)
	}
}

func TestFieldsThatOnlyACreateAnswersWithAreNoDrift(t *testing.T) {
	w := newWorld(t)
	w.apply(config(account, "- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.runner.name)}}"))
	w.drifted()
}

func TestABucketsAccessListsAreNoDriftAfterAnUpdate(t *testing.T) {
	for _, access := range []string{"", "predefinedAcl: private", "acl: [{entity: user-a@example.com, role: READER}]", "projection: full"} {
		t.Run(access, func(t *testing.T) {
			w := newWorld(t)
			for _, team := range []string{"a", "b"} {
				w.apply(config(resource("files", "storage-v1:buckets", "labels: {team: "+team+"}, "+access)))
				w.drifted()
			}
		})
	}
}

func TestAnEditOfABucketsAccessListIsWritten(t *testing.T) {
	w := newWorld(t)
	for _, entity := range []string{"user-a@example.com", "user-b@example.com"} {
		request := config(resource("files", "storage-v1:buckets", "acl: [{entity: "+entity+", role: READER}]"))
		w.equal("warnings", len(w.apply(request).Warnings), 0)
		w.equal("entity", w.live("storage.googleapis.com/storage/v1/b/files?projection=full", "acl[0].entity"), entity)
		w.isSettled(request)
		w.drifted()
	}
}
