package deployment_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/discover"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/value"
)

// resource is an item of a config's list, of a type under gcp-types. Each extra is one more key of it.
func resource(name, typeName, properties string, extra ...string) string {
	return strings.Join(append([]string{fmt.Sprintf("- name: %s\n  type: gcp-types/%s\n  properties: {%s}", name, typeName, properties)}, extra...), "\n  ")
}

func labelled(name, labels string, extra ...string) string {
	return resource(name, "pubsub-v1:projects.topics", "labels: {"+labels+"}", extra...)
}

// shownToViewer adds the manifests' sources and outputs to shown.
func (w world) shownToViewer(more ...any) string {
	w.Helper()
	manifests, _, err := w.service.Manifests(w.Context(), project, w.name, model.Page{})
	w.check(err)
	for _, listed := range manifests {
		m, err := w.service.Manifest(w.Context(), project, w.name, listed.Name, view.Detail{Texts: true})
		w.check(err)
		more = append(more, m)
	}
	return w.shown(more...)
}

func TestASecretsValueInsideANameChangesNoReferenceToIt(t *testing.T) {
	// One is shorter than what is looked for inside text, and the other is the whole of the account's id.
	for _, text := range []string{"bill", "billing-worker"} {
		t.Run(text, func(t *testing.T) {
			w := newWorld(t)
			const email = "billing-worker@" + project + ".iam.gserviceaccount.com"
			const after = "metadata: {dependsOn: [holder]}"
			request := config(
				labelled("holder", "user: $(secret.db)"),
				resource("billing-worker", "iam-v1:projects.serviceAccounts", "accountId: billing-worker, description: $(secret.db)", after),
				resource("key", "iam-v1:projects.serviceAccounts.keys", "parent: $(ref.billing-worker.name)"),
				labelled("billing-workers", "", after,
					`accessControl: {gcpIamPolicy: {bindings: [{role: roles/viewer, members: ["serviceAccount:$(ref.billing-worker.email)"]}]}}`),
				resource("feed", "pubsub-v1:projects.subscriptions", "topic: $(ref.billing-workers.name)"),
				projectGrant("views", modelRole, "serviceAccount:$(ref.billing-worker.email)"))
			request.Source.Config += "outputs: [{name: account, value: $(ref.billing-worker.email)}]\n"
			w.makeSecret(text)
			w.apply(request)
			w.rotateSecret("rotated")
			op := w.apply(request)
			w.wrote("topics.patch", "serviceAccounts.patch")
			for _, url := range []string{projectURL, topicsURL + "/billing-workers"} {
				w.equal("members", w.members(url, modelRole), []string{"serviceAccount:" + email})
			}
			manifest, err := w.service.Manifest(t.Context(), project, w.name, op.Manifest, view.Detail{})
			w.check(err)
			w.equal("outputs", manifest.Outputs, []model.Output{{Name: "account", Value: email}})
			w.isSettled(request)
		})
	}
}

func TestTextThatLooksLikeAMarkerIsOnlyText(t *testing.T) {
	for _, text := range []string{"$(secret.db)", "see $(ref.other.name)", "(redacted)", "hmac-sha256:abcd", "(secret)"} {
		t.Run(text, func(t *testing.T) {
			w := newWorld(t)
			w.makeSecret("never-sent")
			w.outside("POST", servicesURL+"?serviceId=web", map[string]any{"description": text, "template": map[string]any{"containers": []any{map[string]any{"image": "app"}}}})
			request := config(topic, `- name: theirs
  action: gcp-types/run-v2:run.projects.locations.services.get
  properties: {name: projects/`+project+`/locations/us-central1/services/web}
- name: bye
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.events.name), messages: [{orderingKey: $(ref.theirs.description), data: aGk=}]}
  metadata: {runtimePolicy: [DELETE]}`,
				resource("copier", "iam-v1:projects.serviceAccounts", "accountId: the-copier, description: $(ref.theirs.description)"))
			w.apply(request)
			w.restart()
			w.isSettled(request)
			w.equal("the copy", w.live("iam.googleapis.com/v1/projects/"+project+"/serviceAccounts/the-copier@"+project+".iam.gserviceaccount.com", "description"), text)
			w.destroy()
			var published []bool
			for _, call := range w.cloud.Calls() {
				if strings.HasSuffix(call.MethodID, "publish") {
					published = append(published, strings.Contains(string(call.Body), text))
				}
			}
			w.equal("messages with the text", published, []bool{true})
		})
	}
}

func TestWhatIsNotSensitiveIsShownAndWritten(t *testing.T) {
	w := newWorld(t)
	for _, text := range []string{"was (redacted) once", "hmac-sha256:AAAA"} {
		request := config(service("app:1", "description: '"+text+"'"), topic,
			resource("push", "pubsub-v1:projects.subscriptions", "topic: $(ref.events.name), "+
				"pushConfig: {pushEndpoint: 'https://example.com', oidcToken: {audience: '"+text+"'}}"),
			resource("boot", "compute-v1:instances", "zone: us-east1-b, machineType: zones/us-east1-b/machineTypes/e2-micro, "+
				"networkInterfaces: [{network: global/networks/default}], disks: [{boot: true, initializeParams: {diskSizeGb: 47}}]"))
		plan := string(mustJSON(w.plan(request)))
		w.equal("times that the plan shows "+text, strings.Count(plan, `"to":"`+text)+strings.Count(plan, `"audience":"`+text), 2)
		w.apply(request)
		w.equal("description", w.live(webURL, "description"), text)
		w.isSettled(request)
	}
	if shown := w.shownToViewer(); !strings.Contains(shown, `"diskSizeGb":47`) {
		t.Errorf("an input-only field is hidden: %s", shown)
	}
}

func TestSensitivityFollowsAValueThroughReferencesAndText(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("from-the-vault")
	payload := base64.StdEncoding.EncodeToString([]byte("a-literal-payload"))
	sources := []string{
		account, resource("key", "iam-v1:projects.serviceAccounts.keys", "parent: $(ref.runner.name)"),
		labelled("holder", "dsn: $(secret.db)"),
		`- name: read
  action: gcp-types/secretmanager-v1:secretmanager.projects.secrets.versions.access
  properties: {name: projects/` + project + `/secrets/db/versions/1}
- name: add
  action: gcp-types/secretmanager-v1:secretmanager.projects.secrets.addVersion
  properties: {parent: projects/` + project + `/secrets/spare, payload: {data: ` + payload + `}}
- name: mine
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: https://run.googleapis.com/$discovery/rest?version=v2
    options: {inputMappings: [{fieldName: Cookie, location: HEADER, value: '"a-literal-cookie"'}]}`,
	}
	w.outside("POST", secretsURL+"?secretId=spare", `{"replication": {"automatic": {}}}`)
	const joined = "$(ref.key.privateKeyData) $(ref.holder.labels.dsn) $(ref.read.payload.data)"
	first := config(append(sources, service("app:1", "annotations: {all: '"+joined+"', key: $(ref.key.privateKeyData)}"))...)
	first.Source.Config += "outputs: [{name: all, value: 'is $(ref.web.annotations.all)'}]\n"
	firstPlan := w.plan(first)
	w.apply(first)
	values := strings.Fields(w.live(webURL, "annotations.all"))
	w.equal("what was sent", values[1:], []string{"from-the-vault", base64.StdEncoding.EncodeToString([]byte("from-the-vault"))})

	w.restart()
	second := config(append(sources, service("app:1", "annotations: {moved: 'now "+joined+"'}"))...)
	w.hides(w.shownToViewer(firstPlan, w.preview(second)), append(values, payload, "a-literal-cookie")...)
}

func TestASecretIsRefusedInNamesAndGrants(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("user:ann@example.com")
	for _, declared := range []string{
		resource("events", "pubsub-v1:projects.topics", "topic: t-$(secret.db)"),
		projectGrant("ann", viewer, "$(secret.db)"),
		service("app:1") + "\n" + invokers("$(secret.db)"),
	} {
		w.refuses(config(declared), model.CodeConditionNotMet, "a secret cannot be part of")
	}
}

func TestAKeyThatFormat1StoredStaysHidden(t *testing.T) {
	w := newWorld(t)
	request := config(account, "- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.runner.name)}}",
		withEnv("{name: CREDENTIALS, value: $(ref.key.privateKeyData)}"))
	request.Source.Config += `outputs:
- {name: alone, value: $(ref.key.privateKeyData)}
- {name: within, value: [key=$(ref.key.privateKeyData)]}
- {name: whole, value: $(ref.key)}
- {name: passedOn, value: "$(ref.web.template.containers[0].env[0].value)"}
- {name: image, value: "$(ref.web.template.containers[0].image)"}
`
	first := w.apply(request).Manifest
	key := w.live(webURL, "template.containers[0].env[0].value")
	w.editExpansion(func(e *state.Expansion) { e.Verbatim, e.OutputMarks = false, value.Marks{} })
	w.editRecords(`json_remove(CAST(data AS TEXT), '$.marks', '$.echoes')`)

	manifest, err := w.service.Manifest(t.Context(), project, w.name, first, view.Detail{Texts: true})
	w.check(err)
	w.hides(string(mustJSON(manifest)), key)
	w.equal("an ordinary output", manifest.Outputs[4].Value, w.live(webURL, "template.containers[0].image"))
	manifest, err = w.service.Manifest(t.Context(), project, w.name, first, view.Detail{Texts: true, Sensitive: true})
	w.check(err)
	w.equal("an editor's output", manifest.Outputs[0].Value, key)

	manifest, err = w.service.Manifest(t.Context(), project, w.name, w.apply(request).Manifest, view.Detail{Texts: true})
	w.check(err)
	w.wrote()
	resources, err := w.service.Resources(t.Context(), project, w.name)
	w.check(err)
	w.hides(string(mustJSON([]any{manifest, resources})), key)
}

func TestASecretThatWasAbandonedIsNotWrittenIntoAConfig(t *testing.T) {
	const password = "left-in-the-service"
	w := newWorld(t)
	w.abandonsSecret(password)

	const services = "gcp-types/run-v2:projects.locations.services"
	found, err := w.service.Discovery.Discover(t.Context(), discover.Request{Project: project, Actor: w.target().Actor, Types: []string{services}})
	w.check(err)
	for _, printed := range []string{found.Config, string(mustJSON(w.adoptsWeb()))} {
		w.hides(printed, password)
		w.equal("has the ordinary value", strings.Contains(printed, "ordinary"), true)
	}
}

// abandonsSecret leaves a service that has a secret in DSN, and that no deployment knows.
func (w world) abandonsSecret(password string) {
	w.makeSecret(password)
	w.apply(config(withEnv("{name: DSN, value: 'db://$(secret.db)'}, {name: MODE, value: ordinary}")))
	w.succeeded(w.tryDestroy(model.AbandonResources))
}

func (w world) adoptsWeb() *model.ImportReport {
	w.Helper()
	adoption := model.Adoption{Type: "gcp-types/run-v2:projects.locations.services", ID: "web", Location: "us-central1"}
	report, err := w.service.Transfers.Adopt(w.Context(), w.target(), adoption, false)
	w.check(err)
	return report
}

func TestASecretThatWasAbandonedStaysHiddenFromTheNextOwner(t *testing.T) {
	const password = "left-in-the-service"
	for name, takeOver := range map[string]func(world){
		"not yet":  func(world) {},
		"acquired": func(w world) { w.apply(config(withEnv("{name: MODE, value: ordinary}"))) },
		"adopted":  func(w world) { w.adoptsWeb() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.abandonsSecret(password)
			takeOver(w)
			w.hides(w.stored(), password)

			overwrites := config(withEnv("{name: DSN, value: none}, {name: MODE, value: other}"))
			copies := config(withEnv("{name: MODE, value: ordinary}"), labelled("copy", "dsn: 'is $(ref.web.template.containers[0].env[0].value)'"))
			planned := string(mustJSON([]any{w.plan(overwrites), w.asPlanner().plan(overwrites), w.asPlanner().plan(copies)}))
			w.hides(planned, password)
			w.equal("shows the ordinary value", strings.Contains(planned, `"from":"ordinary"`), true)
		})
	}
}

func TestTheFirstValueForAWithheldOneIsNotWrittenAlongWithAnotherChange(t *testing.T) {
	const password, path = "left-in-the-service", "template.containers[0].env[0].value"
	w := newWorld(t)
	w.abandonsSecret(password)
	w.adoptsWeb()
	request := config(withEnv("{name: DSN, value: another}, {name: MODE, value: edited}"))
	w.warns(w.apply(request), "drift: ")
	w.equal("variables", []string{w.env("DSN"), w.env("MODE")}, []string{"db://" + password, "edited"})
	w.hides(w.stored(), password)
	w.equal("drift", strings.Contains(fmt.Sprint(w.drift()), path), true)

	request.FixDrift = true
	w.apply(request)
	w.equal("DSN", w.env("DSN"), "another")
	w.isSettled(request)
}
