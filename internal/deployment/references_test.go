package deployment_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// withFiles is a request for a config, which its imports follow in the txtar format.
func (w world) withFiles(archive string) model.Request {
	testenv.Require(w, "python3")
	parsed := txtar.Parse([]byte(archive))
	source := &template.Source{ConfigName: "config.yaml", Config: string(parsed.Comment)}
	for _, file := range parsed.Files {
		source.Imports = append(source.Imports, template.Import{Name: file.Name, Content: string(file.Data)})
	}
	return model.Request{Source: source}
}

func TestWhatAFunctionMakesOfAHiddenValueIsHidden(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("first-secret")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	twice := func(index string) string {
		return `"$(ref.web.template.containers[0].env[` + index + `].value.base64Encode().base64Encode())"`
	}
	request := config(
		withEnv(`{name: A, value: $(secret.db)}, {name: PASSWORD, value: hunter2-hunter2}`),
		strings.Replace(withEnv(`{name: A, value: `+twice("0")+`}, {name: B, value: `+twice("1")+`}`), "name: web", "name: reader", 1))
	first := w.plan(request)
	w.apply(request)
	w.equal("of the secret", w.live(servicesURL+"/reader", "template.containers[0].env[0].value"), encode(encode("first-secret")))
	w.equal("of the password", w.live(servicesURL+"/reader", "template.containers[0].env[1].value"), encode(encode("hunter2-hunter2")))
	w.isSettled(request)
	w.equal("drift", w.drift(), []string{})

	w.rotateSecret("second-secret")
	second := w.plan(request)
	w.apply(request)
	w.equal("after a rotation", w.live(servicesURL+"/reader", "template.containers[0].env[0].value"), encode(encode("second-secret")))
	w.hides(w.shownToViewer(first, second), encode(encode("first-secret")), encode(encode("second-secret")), encode(encode("hunter2-hunter2")))
	w.hides(w.stored(), encode(encode("first-secret")), encode(encode("second-secret")))
	w.destroy()
}

func TestFunctionsTellAPlannerNothingOfAPassword(t *testing.T) {
	w := newWorld(t)
	web := withEnv(`{name: PASSWORD, value: hunter2-hunter2}`)
	before := strings.Replace(withEnv(`{name: A, value: plain}`), "name: web", "name: wrapped", 1)
	w.apply(config(web, before))
	wrapped := strings.Replace(before, "plain", `"{$(ref.web.template.containers[0].env[0].value)}"`, 1)
	reader := func(calls string) string {
		return labelled("reader", `a: "$(ref.wrapped.template.containers[0].env[0].value.`+calls+`)"`)
	}
	for _, calls := range []string{"load()", "base64Decode()", "load().guess"} {
		w.hides(string(mustJSON(w.asPlanner().plan(config(web, wrapped, reader(calls))))), "hunter2")
	}
	w.apply(config(web, wrapped))
	_, err := w.service.Plan(w.Context(), w.target(), config(web, wrapped, reader("load()")))
	w.equal("an editor is told why", strings.Contains(fmt.Sprint(err), "the keys of a map cannot be hidden"), true)
}

func TestAKeysFileCanBeTakenApart(t *testing.T) {
	w := newWorld(t)
	request := config(account, `- {name: key, type: iam.v1.serviceAccounts.key, properties: {parent: $(ref.runner.name)}}`,
		withEnv(`{name: WHO, value: $(ref.key.privateKeyData.base64Decode().load().client_email)}`))
	w.apply(request)
	w.equal("value", w.live(webURL, "template.containers[0].env[0].value"), "web-runner@"+project+".iam.gserviceaccount.com")
	w.isSettled(request)
	w.equal("a planner's plan", summary(w.asPlanner().plan(request).Changes), []string{})
}

func TestDependsOnBetweenInstancesYieldsToReferences(t *testing.T) {
	w := newWorld(t)
	const instances = `resources:
- {name: front, type: front.jinja}
- {name: back, type: back.jinja, metadata: {dependsOn: [front]}}
-- front.jinja --
resources:
- {name: audit, type: pubsub.v1.topic}
- {name: feed, type: pubsub.v1.subscription, properties: {topic: $(ref.events.name)}}
-- back.jinja --
resources:
- name: events
  type: pubsub.v1.topic
`
	w.refuses(w.withFiles(instances+"  metadata: {dependsOn: [feed]}"), model.CodeCycle)
	w.warns(w.apply(w.withFiles(instances)), "back.jinja:2: it does not wait for all")
	var made []string
	for _, call := range w.cloud.Calls() {
		if call.Write {
			made = append(made, call.Path[strings.LastIndex(call.Path, "/")+1:])
		}
	}
	w.equal("order", made, []string{"audit", "events", "feed"})
	w.destroy()
}

func TestGrantsThatGiveNobodyTheRoleWarn(t *testing.T) {
	w := newWorld(t)
	for resource, want := range map[string]string{
		service("app:1") + "\n  accessControl: {gcpIamPolicy: {role: roles/run.invoker}}": "accessControl.gcpIamPolicy.role: grants nothing here",
		service("app:1") + "\n  accessControl: {gcpIamPolicy: {members: [allUsers]}}":     "accessControl.gcpIamPolicy.members: grants nothing here",
		service("app:1") + "\n" + invokers("allUsers", "“user:a@example.com”"):            "bindings[0].members[1]: \"“user:a@example.com”\" has a space or a quotation mark",
		projectGrant("g", "roles/viewer", "user: a@example.com"):                          `properties.member: "user: a@example.com" has a space`,
	} {
		w.warns(&model.Operation{Warnings: w.plan(config(resource)).Warnings}, want)
	}
	fine := config(account, service("app:1"), invokers("user:o'brien@example.com", "serviceAccount:$(ref.runner.email )"))
	w.equal("warnings", w.plan(fine).Warnings, []model.Warning{})
}

func TestAMalformedReferenceIsToldOnce(t *testing.T) {
	w := newWorld(t)
	op := w.try(config(labelled("events", "team: $(out.network)")))
	w.fails(op, model.CodeConditionNotMet, "names no output")
	w.equal("errors", len(op.Errors), 1)
}

func TestAWarningAboutMetadataNamesItsLine(t *testing.T) {
	w := newWorld(t)
	w.warns(w.apply(config(labelled("events", "", "metadata: {timeoutSeconds: 5}"))), ":5: metadata.timeoutSeconds has no effect")
}
