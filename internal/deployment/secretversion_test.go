package deployment_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	vault   = "- {name: db, type: 'gcp-types/secretmanager-v1:projects.secrets', properties: {replication: {automatic: {}}}}"
	sqlUser = `- {name: sql, type: sqladmin.v1beta4.instance, properties: {region: us-central1, databaseVersion: POSTGRES_16, settings: {tier: db-f1-micro}}}
- {name: app, type: 'gcp-types/sqladmin-v1:users', properties: {instance: $(ref.sql.name), password: $(ref.password.value)}}`
)

func version(properties string) string {
	return "- {name: password, type: 'gcp-types/secretmanager-v1:projects.secrets.versions', properties: {" + properties + "}}"
}

func given(value string) string {
	return version("parent: $(ref.db.name), payload: {data: " + base64.StdEncoding.EncodeToString([]byte(value)) + "}")
}

var generated = version("parent: $(ref.db.name), generate: {length: 24}")

func appWith(version string) model.Request {
	return config(vault, version, sqlUser, withEnv(`{name: DB_USER, value: $(ref.app.name)},
      {name: DB, valueSource: {secretKeyRef: {secret: db, version: $(ref.password.version)}}},
      {name: DSN, value: "db://app:$(ref.password.value)@host"}`))
}

// versions lists the states of the secret's versions, oldest first.
func (w world) versions() (states []string) {
	listed, _ := w.outside("GET", secretsURL+"/db/versions", nil)["versions"].([]any)
	for number := range listed {
		states = append(states, w.live(fmt.Sprintf("%s/db/versions/%d", secretsURL, number+1), "state"))
	}
	return states
}

// allUse expects the user and the service to have a version's value, which it returns.
func (w world) allUse(number string) string {
	w.Helper()
	encoded := w.live(secretsURL+"/db/versions/"+number+":access", "payload.data")
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	w.check(err)
	password := string(decoded)
	w.equal("the user's password", w.cloud.SQLPassword(project, "sql", "app"), password)
	w.equal("the service's version", w.live(webURL, "template.containers[0].env[1].valueSource.secretKeyRef.version"), number)
	w.equal("the service's DSN", w.live(webURL, "template.containers[0].env[2].value"), "db://app:"+password+"@host")
	return password
}

func actions(plan *model.Plan) (lines []string) {
	for _, change := range plan.Changes {
		lines = append(lines, string(change.Action)+" "+change.Resource)
	}
	return lines
}

func TestAGeneratedPasswordReachesItsUsersInOneApply(t *testing.T) {
	w := newWorld(t)
	request := appWith(generated)
	request.Source.Config += "outputs: [{name: password, value: $(ref.password.value)}]\n"
	plan := w.preview(request)
	w.apply(model.Request{})
	password := w.allUse("1")
	w.equal("length", len(password), 24)
	w.restart()
	w.isSettled(request)
	w.equal("drift", w.drift(), []string{})
	w.hides(w.stored()+w.shown(plan, w.plan(request)), password, base64.StdEncoding.EncodeToString([]byte(password)))

	request.Source.Config = strings.NewReplacer("name: password, type", "name: renamed, type", "ref.password", "ref.renamed").Replace(request.Source.Config)
	w.apply(request)
	w.wrote()
	w.destroy()
	w.nothingIsLeft()
}

func TestANewValueDisablesTheOldVersionLast(t *testing.T) {
	w := newWorld(t)
	w.apply(appWith(given("first-hunter2")))
	w.isSettled(appWith(given("first-hunter2")))
	second := appWith(given("second-hunter2"))
	plan := w.preview(second)
	w.equal("plan", actions(plan), []string{"REPLACE password", "UPDATE app", "UPDATE web"})
	w.hides(string(mustJSON(plan)), "hunter2", base64.StdEncoding.EncodeToString([]byte("first-hunter2")), base64.StdEncoding.EncodeToString([]byte("second-hunter2")))
	w.apply(model.Request{})
	w.wrote("secrets.addVersion", "users.update", "services.patch", "versions.disable")
	w.equal("value", w.allUse("2"), "second-hunter2")
	w.isSettled(second)
}

func rotating(request model.Request) model.Request {
	request.Replace = []string{"password"}
	return request
}

func TestReplacingAVersionRotatesItsUsersInOrder(t *testing.T) {
	w := newWorld(t)
	request := appWith(generated)
	w.apply(request)
	first := w.allUse("1")
	plan := w.preview(rotating(request))
	w.equal("plan", actions(plan), []string{"REPLACE password", "UPDATE app", "UPDATE web"})
	w.apply(model.Request{})
	w.wrote("secrets.addVersion", "users.update", "services.patch", "versions.disable")
	second := w.allUse("2")
	if second == first {
		t.Fatal("the value is the same")
	}
	w.isSettled(request)
	w.hides(w.stored()+w.shown(plan), first, second)

	w.cloud.Inject(sandbox.Fault{MethodID: "addVersion", Cut: true, Times: 1})
	w.apply(rotating(appWith(version("parent: $(ref.db.name), generate: {length: 40}"))))
	w.equal("length", len(w.allUse("3")), 40)
	w.equal("versions", w.versions(), []string{"DISABLED", "DISABLED", "ENABLED"})
}

func TestARotationThatACrashInterruptsAddsOneVersion(t *testing.T) {
	w := newWorld(t)
	w.apply(appWith(generated))
	reached := make(chan bool, 100)
	w.cloud.Inject(sandbox.Fault{MethodID: "users.update", Hang: true, Times: 1})
	w.cloud.Before(func(call sandbox.Call) {
		if strings.HasSuffix(call.MethodID, "users.update") {
			reached <- true
		}
	})
	op, err := w.service.Apply(w.Context(), w.target(), rotating(appWith(generated)))
	<-reached
	w.restart()
	w.succeeded(w.wait(op, err))
	w.allUse("2")
	w.equal("versions", w.versions(), []string{"DISABLED", "ENABLED"})
}

func TestAProtectedVersionIsNotRotated(t *testing.T) {
	w := newWorld(t)
	request := config(vault, strings.Replace(generated, "properties:", "metadata: {deletePolicy: PREVENT}, properties:", 1))
	w.apply(request)
	w.refuses(rotating(request), "RESOURCE_PROTECTED", "password")
}

func TestTheOldVersionStaysUntilItsUsersHaveMoved(t *testing.T) {
	w := newWorld(t)
	first := appWith(given("first-hunter2"))
	w.apply(first)
	w.cloud.Inject(sandbox.Fault{MethodID: "users.update", Status: http.StatusBadRequest, Times: 1})
	w.fails(w.try(appWith(given("second-hunter2"))), model.CodeResourceError)
	w.equal("versions", w.versions(), []string{"ENABLED", "ENABLED"})
	w.apply(first)
	w.equal("versions", w.versions(), []string{"DISABLED", "DISABLED", "ENABLED"})
	w.equal("value", w.allUse("3"), "first-hunter2")
}

func TestAnUnansweredAddLeavesOneVersion(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"the answer is cut":  {Cut: true},
		"an error after it":  {Status: http.StatusServiceUnavailable, AfterActing: true},
		"an error before it": {Status: http.StatusServiceUnavailable},
		"a crash before it":  {Hang: true},
		"a crash just after": {Cut: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(vault))
			w.rotateSecret("an-earlier-value")
			w.cloud.ResetCalls()
			fault.MethodID = "addVersion"
			fault.Times = 1
			w.cloud.Inject(fault)
			if strings.Contains(name, "crash") {
				w.crashWhileAdding(fault.Hang)
			} else {
				w.apply(appWith(generated))
			}
			w.equal("versions", w.versions(), []string{"ENABLED", "ENABLED"})
			w.hides(w.stored(), w.allUse("2"))
			w.isSettled(appWith(generated))
		})
	}
}

// crashWhileAdding ends the gateway in the add itself, or before it has looked for the value whose answer it lost.
func (w world) crashWhileAdding(inTheAdd bool) {
	reached := make(chan bool, 100)
	if !inTheAdd {
		w.cloud.Inject(sandbox.Fault{MethodID: "versions.access", Hang: true, Times: 1})
	}
	w.cloud.Before(func(call sandbox.Call) {
		if strings.HasSuffix(call.MethodID, "versions.access") || inTheAdd && strings.HasSuffix(call.MethodID, "addVersion") {
			reached <- true
		}
	})
	op, err := w.service.Apply(w.Context(), w.target(), appWith(generated))
	<-reached
	w.restart()
	w.succeeded(w.wait(op, err))
}

func TestAnotherWritersVersionIsNotTakenForALostOne(t *testing.T) {
	w := newWorld(t)
	w.apply(config(vault))
	w.cloud.Inject(sandbox.Fault{MethodID: "addVersion", Times: 1, Status: http.StatusInternalServerError})
	added := false
	w.cloud.Before(func(call sandbox.Call) {
		if !added && strings.HasSuffix(call.Path, "/versions/1") {
			added = true
			w.rotateSecret("someone-elses")
		}
	})
	w.apply(appWith(generated))
	w.equal("length", len(w.allUse("2")), 24)
}

func TestAnEditThatDrawsAgainNeedsConsent(t *testing.T) {
	w := newWorld(t)
	w.apply(config(vault, generated))
	longer := version("parent: $(ref.db.name), generate: {}")
	w.refuses(config(vault, longer), model.CodeNoUpdateMethod, "generate.length", "allowReplace")
	w.apply(config(vault, strings.Replace(longer, "properties:", "metadata: {allowReplace: true}, properties:", 1)))
	w.equal("versions", w.versions(), []string{"DISABLED", "ENABLED"})

	w.refuses(config(vault), model.CodeDataLoss, "destroyed with its value")
	w.preview(config(vault))
	w.apply(model.Request{})
	w.equal("versions", w.versions(), []string{"DISABLED", "DESTROYED"})
}

func TestAVersionThatIsChangedOutside(t *testing.T) {
	w := newWorld(t)
	request := config(vault, generated)
	w.apply(request)
	w.rotateSecret("someone-elses")
	w.isSettled(request)

	w.outside("POST", secretsURL+"/db/versions/1:disable", "{}")
	w.equal("drift", w.drift(), []string{"UPDATE password state:DISABLED>ENABLED(drift)"})
	w.warns(w.apply(request), "disabled outside")
	w.wrote()
	fixing := request
	fixing.FixDrift = true
	w.apply(fixing)
	w.wrote("versions.enable")

	w.outside("POST", secretsURL+"/db/versions/1:destroy", "{}")
	w.equal("drift", w.drift(), []string{"CREATE password"})
	w.refuses(request, model.CodeDataLoss, "another value would be drawn")
	w.preview(request)
	w.apply(model.Request{})
	w.equal("versions", w.versions(), []string{"DESTROYED", "ENABLED", "ENABLED"})
	w.isSettled(request)
}

func TestARegionalSecretTakesAVersion(t *testing.T) {
	w := newWorld(t)
	request := config(
		"- {name: db, type: 'gcp-types/secretmanager-v1:projects.locations.secrets', properties: {location: us-east1}}",
		strings.Replace(generated, "projects.secrets", "projects.locations.secrets", 1),
		withEnv("{name: DSN, value: $(ref.password.value)}"))
	w.apply(request)
	w.equal("length", len(w.live(webURL, "template.containers[0].env[0].value")), 24)
	w.isSettled(request)
	w.destroy()
	w.nothingIsLeft()
}

func TestAVersionWithNoValueIsOnlyRead(t *testing.T) {
	for _, properties := range []string{"name: projects/" + project + "/secrets/db/versions/1", "parent: secrets/db, name: latest", "secret: db, name: 1"} {
		t.Run(properties, func(t *testing.T) {
			w := newWorld(t)
			w.makeSecret("hunter2")
			request := config(version(properties), withEnv("{name: STATE, value: $(ref.password.state)}"))
			w.apply(request)
			w.equal("state", w.live(webURL, "template.containers[0].env[0].value"), "ENABLED")
			w.isSettled(request)
			w.destroy()
			w.wrote("services.delete")
		})
	}
}

func TestMistakesInAVersionAreRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	for properties, phrase := range map[string]string{
		"generate: {length: 7}":                   "from 8 to 65536",
		"generate: {length: 65537}":               "from 8 to 65536",
		"generate: {length: long}":                "whole number",
		"generate: {size: 20}":                    "size",
		"generate: true":                          "generate",
		"generate: {}, payload: {data: aGk=}":     "not both",
		"generate: {}, name: '3'":                 "the server numbers",
		"payload: {data: 'hunter2 is no base64'}": "base64",
		"payload: {data: ''}":                     "base64",
		"payload: {data: [hunter2]}":              "payload.data",
		"payload: hunter2":                        "payload",
		"payload: {}":                             "data",
	} {
		op := w.try(config(vault, version("parent: $(ref.db.name), "+properties)))
		w.fails(op, model.CodeConditionNotMet, phrase)
		w.hides(op.Errors.Error(), "hunter2")
		w.wrote()
	}
	w.refuses(config(version("generate: {}")), model.CodeConditionNotMet, "needs its secret")
	w.fails(w.try(config(version("parent: secrets/absent, generate: {}"))), model.CodeResourceError, "not found")
	w.equal("records", slices.Contains(w.recorded(), "password"), false)
}

func TestASecretThatIsMadeAgainGivesItsUsersTheNewValue(t *testing.T) {
	w := newWorld(t)
	request := appWith(generated)
	w.apply(request)
	old := w.allUse("1")
	other := w.named("other")
	reader := config(resource("reader", "sqladmin-v1:users", "instance: sql, password: $(secret.db)"))
	other.apply(reader)

	replacing := request
	replacing.Replace = []string{"db"}
	w.preview(replacing)
	op := w.apply(model.Request{})
	password := w.allUse("1")
	w.equal("the value is the old one", password == old, false)
	steps, err := w.service.Steps(t.Context(), project, op.Name)
	w.check(err)
	for _, step := range steps {
		w.equal("the state of "+step.Resource, step.State, model.Completed)
	}
	w.isSettled(request)

	w.equal("the other deployment's plan", actions(other.plan(reader)), []string{"UPDATE reader"})
	other.apply(reader)
	w.equal("its password", w.cloud.SQLPassword(project, "sql", "reader"), password)
	other.isSettled(reader)
}
