package deployment_test

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const secretsURL = "secretmanager.googleapis.com/v1/projects/" + project + "/secrets"

func (w world) makeSecret(value string) {
	w.outside("POST", secretsURL+"?secretId=db", `{"replication": {"automatic": {}}}`)
	w.rotateSecret(value)
}

func (w world) rotateSecret(value string) {
	w.outside("POST", secretsURL+"/db:addVersion", `{"payload": {"data": "`+base64.StdEncoding.EncodeToString([]byte(value))+`"}}`)
}

// shown is all that the API says of the deployment, but for the configs as they were sent.
func (w world) shown(more ...any) string {
	w.Helper()
	resources, err := w.service.Resources(w.Context(), project, w.name)
	w.check(err)
	drift, err := w.service.Drift(w.Context(), w.target())
	w.check(err)
	operations, _, err := w.service.Operations(w.Context(), project, w.name, model.Page{})
	w.check(err)
	for _, op := range operations {
		steps, err := w.service.Steps(w.Context(), project, op.Name)
		w.check(err)
		more = append(more, steps)
	}
	manifests, _, err := w.service.Manifests(w.Context(), project, w.name, model.Page{})
	w.check(err)
	for _, listed := range manifests {
		m, err := w.service.Manifest(w.Context(), project, w.name, listed.Name, view.Detail{Texts: true, Sensitive: true})
		w.check(err)
		more = append(more, m.ExpandedConfig, m.Layout)
	}
	return string(mustJSON(append(more, resources, drift, operations)))
}

func (w world) hides(text string, values ...string) {
	w.Helper()
	for _, value := range values {
		if at := strings.Index(text, value); at >= 0 {
			w.Fatalf("%q leaks: …%s…", value, text[max(0, at-200):min(len(text), at+50)])
		}
	}
}

func withEnv(env string) string {
	return strings.Replace(service("app:1"), "app:1}", "'app:1', env: ["+env+"]}", 1)
}

func TestAnEchoedSecretIsNeverStoredOrShown(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("first-hunter2")
	const envPath = "template.containers[0].env[0].value"
	request := config(withEnv(`{name: DSN, value: "db://app:$(secret.db)@host"}`),
		"- {name: runner, type: iam.v1.serviceAccount, properties: {accountId: web-runner, displayName: '$(ref.web."+envPath+")'}}")
	request.Source.Config += "outputs: [{name: all, value: $(ref.web.template)}]\n"
	w.apply(request)
	w.equal("value", w.live(webURL, envPath), "db://app:first-hunter2@host")
	w.isSettled(request)

	w.rotateSecret("second-hunter2")
	rotation := w.preview(request)
	w.equal("reason", rotation.Changes[0].Fields[0].Reason, model.ByDependency)
	w.apply(model.Request{})
	w.equal("value", w.live(webURL, envPath), "db://app:second-hunter2@host")
	w.isSettled(request)

	live := w.outside("GET", webURL, nil)
	w.outside("PATCH", webURL, strings.Replace(string(mustJSON(live)), "second-", "third-", 1))
	w.equal("drift", len(w.drift()), 1)
	removal := w.preview(config(service("app:1")))
	w.apply(model.Request{})
	w.hides(w.shown(rotation, removal)+w.stored(), "hunter2")
}

func TestAnErrorThatQuotesASecretOrPasswordIsScrubbed(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("hunter2")
	w.cloud.Inject(sandbox.Fault{MethodID: "services.create", Status: 400,
		Body: `{"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "bad values hunter2 and swordfish"}}`})
	w.fails(w.try(config(withEnv("{name: A, value: $(secret.db)}, {name: DB_PASSWORD, value: swordfish}"))), model.CodeResourceError, "bad values")
	w.hides(w.shown(), "hunter2", "swordfish")
	w.hides(w.stored(), "hunter2")
}

func TestLiteralPasswordsAreMasked(t *testing.T) {
	w := newWorld(t)
	first := w.preview(config(withEnv("{name: DB_PASSWORD, value: swordfish1}")))
	w.apply(model.Request{})
	second := w.preview(config(withEnv("{name: DB_PASSWORD, value: swordfish2}")))
	w.equal("plan", summary(second.Changes), []string{"UPDATE web template.containers[0].env[0].value:(redacted)>(redacted)(template)"})
	w.apply(model.Request{})
	w.hides(w.shown(first, second), "swordfish")
}

func TestAMissingSecretNamesItself(t *testing.T) {
	w := newWorld(t)
	w.refuses(config(withEnv("{name: A, value: $(secret.nowhere)}")), model.CodeResourceError, "$(secret.nowhere)")
}

func TestASecretIsScrubbedHoweverAnErrorSpellsIt(t *testing.T) {
	w := newWorld(t)
	const secret = "hunter2 \"&\" more\n"
	w.makeSecret(secret)
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	message := mustJSON(strings.Join([]string{"bad", strings.TrimSpace(secret), string(mustJSON(secret)), url.QueryEscape(secret), encoded}, ", "))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.create", Status: 400, Body: `{"error": {"message": ` + string(message) + `}}`})
	w.fails(w.try(config(withEnv("{name: A, value: $(secret.db)}"))), model.CodeResourceError, "bad")
	w.hides(w.shown()+w.stored(), "hunter2", encoded[:12])
}

func TestReferencesAndSecretsCannotGrowAConfigWithoutBound(t *testing.T) {
	w := newWorld(t)
	w.makeSecret(strings.Repeat("s", 60_000))
	repeats := strings.Repeat("$(ref.web.template.containers[0].env[0].value)", 1000)
	request := config(withEnv("{name: A, value: $(secret.db)}"), "- {name: events, type: pubsub.v1.topic, properties: {labels: {a: '"+repeats+"'}}}")
	w.fails(w.try(request), model.CodeConditionNotMet, "32 MiB")
}
