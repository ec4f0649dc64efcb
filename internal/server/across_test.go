package server_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// onBothDatabases gives a test a gateway's admin, and a viewer of the projects apples and cherries.
func onBothDatabases(t *testing.T, test func(t *testing.T, g *gatewaytest.Gateway, viewer *gatewaytest.Client)) {
	run := func(t *testing.T, state string) {
		accessFile := filepath.Join(t.TempDir(), "access.yaml")
		err := os.WriteFile(accessFile, []byte(`
tokens: [{name: vic, token: the-token-of-vic}]
grants: [{role: viewer, projects: [apples, cherries], members: ["token:vic"]}]
projects: {cherries: {approvals: 2}}
`), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: accessFile, State: state}})
		test(t, g, g.As(t, "the-token-of-vic"))
	}
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { run(t, "") })
	t.Run("postgres", func(t *testing.T) { run(t, testenv.Postgres(t)) })
}

func inProject(c *gatewaytest.Client, project string) *gatewaytest.Client {
	other := *c
	other.Project = project
	return &other
}

func topicNamed(name, more string) string {
	return fmt.Sprintf("- {name: %s, type: 'gcp-types/pubsub-v1:projects.topics', %s}\n", name, more)
}

// wantInPages reads a list with each page size, and wants the same values at a path.
func wantInPages(t *testing.T, c *gatewaytest.Client, list, path, want string) {
	t.Helper()
	for size := range 4 {
		var got []string
		for token := ""; ; {
			page := c.OK("GET", fmt.Sprintf("%s?pageSize=%d&pageToken=%s", list, size, url.QueryEscape(token)), nil)
			if text := page.Text(path); text != "" {
				got = append(got, text)
			}
			token = page.Text("nextPageToken")
			if token == "" {
				break
			}
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s in pages of %d: got %q, want %s", list, size, got, want)
		}
	}
}

func TestDeploymentsOfAllViewableProjects(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, g *gatewaytest.Gateway, viewer *gatewaytest.Client) {
		for _, id := range []string{"apples/a1", "apples/a2", "apples/a3", "berries/b1", "cherries/c1", "cherries/c2"} {
			project, name, _ := strings.Cut(id, "/")
			inProject(g.Client, project).Deploy(name, "resources: []")
		}
		wantInPages(t, g.Client, "/v1/deployments", "deployments[*].name", "a1,a2,a3,b1,c1,c2")
		wantInPages(t, viewer, "/v1/deployments", "deployments[*].name", "a1,a2,a3,c1,c2")
		viewer.OK("GET", "/v1/deployments?pageToken=berries/", nil).Has("deployments[*].name", "c1,c2")
		viewer.Call("GET", "/v1/deployments?pageToken=nonsense", nil).Want(400, "page token")
		g.As(t, "").Call("GET", "/v1/deployments", nil).Want(401)
	})
}

func TestOpenPlansOfAllViewableProjects(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, g *gatewaytest.Gateway, viewer *gatewaytest.Client) {
		saveIn := func(project, message, life string) string {
			request := model.PlanRequest{Request: declaring(topicNamed("events", "")), ExpiresIn: life}
			request.Message = message
			return save(inProject(g.Client, project), request)
		}
		saveIn("apples", "out of date", "")
		g.Project = "apples"
		g.Wait(applyPlan(g.Client, saveIn("apples", "used", "")).Want(200).Text("name"))
		saveIn("apples", "older", "")
		saveIn("apples", "expired", "1ns")
		saveIn("apples", "newer", "")
		saveIn("berries", "hidden", "")
		saveIn("cherries", "first", "")

		wantInPages(t, g.Client, "/v1/plans", "plans[*].message", "newer,older,hidden,first")
		wantInPages(t, viewer, "/v1/plans", "plans[*].message", "newer,older,first")
		viewer.OK("GET", "/v1/plans", nil).Has("plans[*].project", "apples,apples,cherries").
			Has("plans[*].state", "READY,READY,NEEDS_APPROVAL").Has("plans[*].changes[*].action", "CREATE").Has("plans[*].source", "")
	})
}

func TestAPlanTellsEachCallerWhatTheyCanDo(t *testing.T) {
	w := newTeam(t, 1, app.Options{})
	id := save(w.ann, declaring(webRunning("one")))
	want := func(c *gatewaytest.Client, reviewer model.Reviewer) {
		t.Helper()
		var plan model.SavedPlan
		c.OK("GET", "deployments/shop/plans/"+id, nil).Into(&plan)
		if plan.Caller != reviewer {
			t.Errorf("%s of a plan that is %s: got %+v, want %+v", c.Token, plan.State, plan.Caller, reviewer)
		}
	}
	want(w.robo, model.Reviewer{Part: model.PartReader})
	want(w.ann, model.Reviewer{Part: model.PartAuthor})
	want(w.bob, model.Reviewer{Part: model.PartEditor, MayApprove: true})
	want(w.Client, model.Reviewer{Part: model.PartEditor, MayApprove: true, MayApply: true})

	approve(w.bob, id).Want(200).Has("caller.part", "APPROVER")
	want(w.robo, model.Reviewer{Part: model.PartReader})
	want(w.ann, model.Reviewer{Part: model.PartAuthor, MayApply: true})
	want(w.bob, model.Reviewer{Part: model.PartApprover, MayApply: true})

	w.succeeds(applyPlan(w.ann, id))
	want(w.cat, model.Reviewer{Part: model.PartEditor})
}

func TestSearchForOwners(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, g *gatewaytest.Gateway, viewer *gatewaytest.Client) {
		inProject(g.Client, "apples").Deploy("shop", "resources:\n"+topicNamed("all-orders", "")+
			topicNamed("queue", "properties: {name: Orders}, metadata: {deletePolicy: PREVENT}")+
			"- {name: robot, type: 'gcp-types/iam-v1:projects.serviceAccounts', properties: {accountId: shop-runner}}\n"+
			"- {name: net, type: 'gcp-types/compute-v1:networks', properties: {name: main}}\n")
		inProject(g.Client, "berries").Deploy("secret", "resources:\n"+topicNamed("orders", ""))
		search := func(c *gatewaytest.Client, query string) gatewaytest.Reply {
			return c.Call("GET", "/v1/owners?query="+url.QueryEscape(query), nil)
		}
		for query, want := range map[string]string{
			" orders ": "queue,all-orders", "QUEUE": "queue", "projects/apples/topics/all-orders": "all-orders",
			"//pubsub.googleapis.com/projects/apples/topics/Orders/": "queue", "projects/berries/topics/orders": "", "%": "", "' OR 1=1": "",
			"shop-runner@apples.iam.gserviceaccount.com": "robot", "https://www.googleapis.com/compute/v1/projects/apples/global/networks/main": "net",
		} {
			search(viewer, query).Want(200).Has("owners[*].resource", want)
		}
		search(viewer, "queue").Has("owners[*].protection", "deletePolicy: PREVENT").Has("owners[*].deployment", "shop")
		search(g.Client, "orders").Has("owners[*].project", "apples,berries,apples")
		search(viewer, " ").Want(400, "give a part")

		many := "resources:\n"
		for i := range 101 {
			many += topicNamed(fmt.Sprint("orders-", i), "")
		}
		inProject(g.Client, "apples").Deploy("many", many)
		search(viewer, "orders").Has("truncated", "true").Has("owners[0].resource", "queue").Has("owners[100]", "")
	})
}

func TestResourcesNameTheirProtection(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	database := func(name string, protected bool) string {
		return fmt.Sprintf("- {name: %s, type: 'gcp-types/sqladmin-v1beta4:instances', properties: "+
			"{region: us-central1, settings: {tier: db-f1-micro, deletionProtectionEnabled: %t}}}", name, protected)
	}
	w.deploy(database("db-on", true), database("db-off", false), topicNamed("kept", "metadata: {deletePolicy: PREVENT}"))
	w.robo.OK("GET", "deployments/shop/resources", nil).Has("resources[*].name", "db-off,db-on,kept").
		Has("resources[0].protection", "").Has("resources[*].protection", "settings.deletionProtectionEnabled,deletePolicy: PREVENT")
}

func TestTheLastDriftCheckIsKept(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, g *gatewaytest.Gateway, viewer *gatewaytest.Client) {
		g.Project = "apples"
		viewer.Project = "apples"
		config := "resources:\n" + topicNamed("abroad", "properties: {project: berries}") + topicNamed("home", "") +
			strings.Replace(webRunning("one"), "}]", ", env: [{name: DB_PASSWORD, value: "+private+"one}]}]", 1)
		g.Deploy("shop", config)
		last := func(c *gatewaytest.Client) gatewaytest.Reply { return c.OK("GET", "deployments/shop:lastDrift", nil) }
		last(viewer).Has("state", "UNKNOWN").Has("checkTime", "")

		const labelled = `{"labels": {"by": "hand"}}`
		g.OK("PATCH", "providers/pubsub-v1/topics/home", labelled)
		inProject(g.Client, "berries").OK("PATCH", "providers/pubsub-v1/topics/abroad", labelled)
		g.OK("PATCH", webPath+at, `{"template": {"containers": [{"image": "one", "env": [{"name": "DB_PASSWORD", "value": "`+private+`two"}]}]}}`)
		found := g.OK("GET", "deployments/shop:drift", nil).Has("changes[*].resource", "abroad,home,web")
		g.Sandbox.ResetCalls()

		checked := g.OK("GET", "deployments/shop", nil).Text("drift.checkTime")
		last(g.Client).Has("state", "DRIFTED").Has("checkTime", checked).Has("changes", found.Text("changes"))
		seen := last(viewer).Has("changes[0].fields[*]", "").Has("changes[1]", found.Text("changes[1]")).Want(200, "may not view")
		if calls := g.Sandbox.Calls(); len(calls) > 0 || strings.Contains(string(seen.Body), private) {
			t.Errorf("after %d calls, a viewer got %s", len(calls), seen.Body)
		}

		g.Deploy("shop", config)
		last(viewer).Has("state", "UNKNOWN").Has("outdated", "true").Has("changes[*].resource", "abroad,home,web")
		viewer.Call("GET", "deployments/absent:lastDrift", nil).Want(404)
	})
}
