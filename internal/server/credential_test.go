package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	chosen    = "network@test-project.iam.gserviceaccount.com"
	alpha     = "/deploymentmanager/alpha/projects/test-project/global/deployments"
	withTopic = "resources: [{name: events, type: pubsub.v1.topic, properties: {topic: events}}]\noutputs: [{name: topic, value: $(ref.events.name)}]"
)

func allowing(t *testing.T, settings string) string {
	file := filepath.Join(t.TempDir(), "access.yaml")
	text := `
tokens: [{name: editor, token: ` + editor + `}]
grants: [{role: editor, projects: [test-project], members: ["token:editor"]}]
projects: {test-project: {` + settings + `}}`
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func withChoice(t *testing.T, settings string) (*gatewaytest.Gateway, *signatures) {
	t.Parallel()
	cloud := &signatures{cloud: gatewaytest.NewSandbox(t, sandbox.Options{}), life: time.Hour}
	return gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: allowing(t, settings), Sandbox: cloud}}), cloud
}

// creating is the body that gcloud alpha sends for a create.
func creating(credential string) string {
	return `{"name": "shop", "credential": ` + credential + `, "target": {"config": {"content": "` + strings.ReplaceAll(withTopic, "\n", `\n`) + `"}}}`
}

const asChosen = `{"serviceAccount": {"email": "` + chosen + `"}}`

func TestDeploymentKeepsItsCredential(t *testing.T) {
	g, cloud := withChoice(t, "accounts: ["+chosen+"]")
	dev := g.As(t, editor)
	dev.Wait(dev.OK("POST", alpha, creating(asChosen)).Text("name"))
	dev.OK("GET", alpha+"/shop", nil).Has("credential.serviceAccount.email", chosen).Has("outputs[0].value", "projects/test-project/topics/events")
	dev.OK("GET", strings.Replace(alpha, "alpha", "v2", 1)+"/shop", nil).Has("credential", "")

	dev.Deploy("shop", withTopic)
	dev.OK("POST", "deployments/shop:plan", "{}")
	dev.OK("GET", "deployments/shop:drift", nil)
	export := dev.OK("GET", "deployments/shop:export", nil).Body
	dev.Wait(dev.OK("DELETE", "deployments/shop?deletePolicy=ABANDON", nil).Text("name"))
	dev.OK("POST", "deployments/shop:restore", string(export))
	dev.Call("POST", "deployments/shop:adopt", model.Adoption{Type: "pubsub.v1.topic", ID: "other"})
	dev.Destroy("shop")
	cloud.want(t, 1, chosen)

	dev.Deploy("shop", withTopic)
	cloud.want(t, 0, ownToken)
}

func TestOnlyAnAllowedCredentialIsTaken(t *testing.T) {
	g, cloud := withChoice(t, "actAs: "+deployer+", accounts: ["+chosen+"]")
	g.Call("POST", alpha, creating(`{"serviceAccount": {"email": "`+otherDeployer+`"}}`)).Want(403, otherDeployer, "projects.test-project.accounts", chosen)
	g.Call("POST", "deployments/shop:plan", model.Request{Source: &template.Source{Config: withTopic}, Account: new(otherDeployer)}).Want(403)
	g.Call("POST", alpha, creating(`{"basicAuth": {"user": "me"}}`)).Want(400, "either serviceAccount or useProjectDefault")
	g.Call("POST", alpha, creating(`{"serviceAccount": {}}`)).Want(400, "email")
	g.Call("POST", strings.Replace(alpha, "alpha", "v2", 1), creating(asChosen)).Want(400, "alpha")
	g.Call("GET", alpha+"/shop", nil).Want(404)
	cloud.want(t, 0)

	// A preview has the account until it is applied, which gcloud does with no credential.
	g.Wait(g.OK("POST", alpha+"?preview=true", creating(asChosen)).Text("name"))
	previewed := g.OK("GET", alpha+"/shop", nil).Has("credential", "").Has("update.credential.serviceAccount.email", chosen)
	g.Wait(g.OK("PUT", alpha+"/shop", map[string]string{"fingerprint": previewed.Text("fingerprint")}).Text("name"))
	cloud.want(t, 1, chosen)

	g.Stop()
	g.Options.App.AccessFile = allowing(t, "actAs: "+deployer)
	g = gatewaytest.Start(t, g.Options)
	g.Call("DELETE", "deployments/shop", nil).Want(403, "PROJECT_DEFAULT")
	g.Call("GET", "deployments/shop:drift", nil).Want(403, "PROJECT_DEFAULT")
	cloud.want(t, 0)
	g.OK("PATCH", alpha+"/shop", `{"credential": {"useProjectDefault": true}}`)
	g.Destroy("shop")
	cloud.want(t, 1, deployer)
}

func TestChoosingACredentialTakesApproval(t *testing.T) {
	g, cloud := withChoice(t, "approvals: 1, accounts: ["+chosen+"]")
	g.Deploy("shop", withTopic)
	cloud.want(t, 0, ownToken)
	dev := g.As(t, editor)
	dev.Call("PATCH", alpha+"/shop", `{"credential": `+asChosen+`}`).Want(403, "approved plans")

	request := model.Request{Source: &template.Source{Config: withTopic}, Account: new(chosen)}
	plan := dev.OK("POST", "deployments/shop/plans", request).Want(200, model.WarnAccount, chosen).Text("id")
	g.OK("POST", "deployments/shop/plans/"+plan+":approve", nil)
	dev.Apply("shop", model.Request{Plan: plan})
	dev.OK("GET", "deployments/shop", nil).Has("account", chosen)
	cloud.want(t, 1, chosen)
}
