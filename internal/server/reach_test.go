package server_test

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const theirAccount = "runner@other-project.iam.gserviceaccount.com"

func TestAnEditorCannotUseAnotherProjectsThings(t *testing.T) {
	g := withRoles(t, app.Options{})
	g.OK("POST", "providers/run-v2/services"+at, service)
	g.OK("PUT", "providers/run-v2/jobs/job"+at, `{"properties": {"template": {"template": {"containers": [{"image": "app"}]}}}}`)
	dev := g.As(t, editor)
	dev.OK("POST", "/deploymentmanager/v2beta/projects/test-project/global/typeProviders", `{
		"name": "mapped", "descriptorUrl": "https://pubsub.googleapis.com/$discovery/rest?version=v1",
		"options": {"inputMappings": [{"location": "BODY", "fieldName": "kmsKeyName", "methodMatch": "^create$",
			"value": "$.concat(\"projects/other\", \"-project/locations/global/keyRings/r/cryptoKeys/k\")"}]}}`)
	g.Sandbox.ResetCalls()

	secret := "projects/" + sandbox.ProjectNumber("other-project") + "/secrets/db"
	for _, call := range [][3]string{
		{"PATCH", "run-v2/services/web" + at, `{"template": {"serviceAccount": "` + theirAccount + `"}}`},
		{"PATCH", "run-v2/services/web" + at, `{"template": {"volumes": [{"name": "v", "secret": {"secret": "` + secret + `"}}]}}`},
		{"PUT", "pubsub-v1/projects.subscriptions/reader", `{"properties": {"topic": "projects/other-project/topics/t"}}`},
		{"PUT", "mapped/projects.topics/t", `{"properties": {}}`},
		{"POST", "run-v2/jobs/job:patch" + at, `{"template": {"template": {"serviceAccount": "` + theirAccount + `"}}}`},
		{"POST", "cloudresourcemanager-v3/projects/test-project:move", `{"destinationParent": "folders/123"}`},
	} {
		dev.Call(call[0], "providers/"+call[1], call[2]).Want(403, "names lies")
	}
	for name, how := range map[string]string{
		"resource": `type: "gcp-types/pubsub-v1:projects.subscriptions"`,
		"action":   `action: "gcp-types/pubsub-v1:pubsub.projects.subscriptions.create"`,
	} {
		op := dev.Apply(name, model.Request{Source: &template.Source{Config: `resources: [{name: reader, ` + how +
			`, properties: {name: projects/test-project/subscriptions/reader, topic: projects/other-project/topics/t}}]`}})
		if !strings.Contains(op.Errors.Error(), "not an editor") {
			t.Errorf("the %s ended with %q", name, op.Errors)
		}
	}
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("writes were made all the same: %v", writes)
	}
}

func TestAnEditorMayGrantToAndKeepAnotherProjectsAccount(t *testing.T) {
	g := withRoles(t, app.Options{})
	g.OK("POST", "providers/iam-v1/projects.serviceAccounts?parent=projects/other-project", `{"name": "runner", "properties": {}}`)
	g.OK("POST", "providers/run-v2/services"+at, service)
	const web = "providers/run-v2/services/web"
	g.OK("PATCH", web+at, `{"template": {"serviceAccount": "`+theirAccount+`"}}`)

	dev := g.As(t, editor)
	dev.OK("PATCH", web+at, `{"template": {"timeout": "20s"}}`).Has("properties.template.serviceAccount", theirAccount)
	dev.OK("POST", web+":modifyIamPolicy"+at, `{"add": [{"role": "roles/run.invoker", "members": ["serviceAccount:`+theirAccount+`"]}]}`)
}

func TestAnEditorFollowsOnlyTheirOwnOperationsThatNameNoProject(t *testing.T) {
	g := withRoles(t, app.Options{})
	const functions = "providers/cloudfunctions-v1/functions"
	const function = `{"name": "resize", "properties":
		{"runtime": "python311", "entryPoint": "private_name", "sourceArchiveUrl": "gs://code/a.zip", "httpsTrigger": {}}}`
	dev := g.As(t, editor)
	dev.OK("POST", "providers/serviceusage-v1/services/pubsub.googleapis.com:enable", `{}`)
	dev.OK("POST", functions+at, function)
	dev.OK("DELETE", functions+"/resize"+at, nil)
	location := dev.Call("POST", functions+at+"&wait=false", function).Want(202).Header.Get("Location")
	dev.OK("GET", location+"&wait=true", nil).Want(200, "private_name")

	other := g.As(t, outsider)
	theirs := strings.Replace(location, g.Project, "other-project", 1)
	other.Call("GET", theirs, nil).Want(403)

	path, token, _ := strings.Cut(theirs, "?token=")
	ticket, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		t.Fatal(err)
	}
	edited := strings.NewReplacer(g.Project, "other-project", `"verb":"create"`, `"verb":"call"`).Replace(string(ticket))
	query := url.Values{"token": {base64.RawURLEncoding.EncodeToString([]byte(edited))}}
	if reply := other.OK("GET", path+"?"+query.Encode(), nil); strings.Contains(string(reply.Body), "private_name") {
		t.Errorf("an edited ticket shows another project's result: %s", reply.Body)
	}
}
