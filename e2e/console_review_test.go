package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/console"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

// consoleTeam is an access file. Its editors are ann and bob, and its viewer vic sees only the test's own project.
const consoleTeam = `
tokens:
- {name: ann, token: the-token-of-ann}
- {name: bob, token: the-token-of-bob}
- {name: vic, token: the-token-of-vic}
grants:
- {role: editor, projects: ["*"], members: ["token:ann", "token:bob"]}
- {role: viewer, projects: [test-project], members: ["token:vic"]}
projects:
  test-project: {approvals: 1}
`

const (
	consoleBucket = "- {name: uploads, type: 'gcp-types/storage-v1:buckets', properties: {name: shop-uploads}}\n"
	consoleTopic  = "- {name: events, type: 'gcp-types/pubsub-v1:projects.topics'}\n"
)

func teamGateway(t *testing.T, opts app.Options) *gatewaytest.Gateway {
	t.Helper()
	opts.Console = console.Handler()
	opts.AccessFile = tempFile(t, "access.yaml", consoleTeam)
	return gatewaytest.Start(t, gatewaytest.Options{App: opts})
}

func inProject(c *gatewaytest.Client, project string) *gatewaytest.Client {
	other := *c
	other.Project = project
	return &other
}

func planOf(config, message string) model.PlanRequest {
	return model.PlanRequest{Request: model.Request{Source: consoleSource(config), Note: model.Note{Message: message}}}
}

// savePlan saves a plan of the deployment shop, and returns its id and its path below the project.
func savePlan(c *gatewaytest.Client, request model.PlanRequest) (id, path string) {
	id = c.OK(http.MethodPost, "deployments/shop/plans", request).Text("id")
	return id, "deployments/shop/plans/" + id
}

func (c *consoleTab) switchTo(token string) {
	c.t.Helper()
	c.click("#sign-out")
	c.signInWith(token)
}

func TestConsoleApprovesAndAppliesAPlan(t *testing.T) {
	hook := gatewaytest.NewWebhook(t, nil)
	g := teamGateway(t, app.Options{Webhook: hook.URL, WebhookSecret: gatewaytest.WebhookSecret})
	const public = "accessControl: {gcpIamPolicy: {bindings: [{role: roles/pubsub.viewer, members: [allUsers]}]}}, type:"
	const old = "- {name: old, type: 'gcp-types/pubsub-v1:projects.topics'}\n"
	g.Deploy("shop", "resources:\n"+old+consoleBucket+strings.Replace(consoleTopic, "type:", public, 1))
	request := planOf("resources:\n"+consoleTopic, "Drop the uploads")
	request.Commit = "4f2a9c1"
	request.Link = "https://ci.example/runs/7"
	id, plan := savePlan(g.As(t, "the-token-of-ann"), request)
	g.Sandbox.ResetCalls()

	tab := openConsole(t, g)
	tab.want("h1", "Sign in")
	consoleRun(tab, chromedp.Evaluate[string](fmt.Sprintf("location = %q", hook.Next("plan.saved").Data.URL)))
	tab.do(chromedp.Reload())
	tab.signInWith("the-token-of-bob")
	tab.want("h1, .title .badge, .plan-message, .facts code, .facts a", "Update shop", "Needs approval", "Drop the uploads", "4f2a9c1", request.Link, id)
	tab.want(".change > summary strong", "uploads", "old", "events")
	tab.want(".file strong", "config.yaml")
	tab.want(".choices button", "Approve…")

	tab.click("#approve")
	tab.want(".losses :is(strong, .problem, .chip)", "uploads", "deleted", "loses data", "old", "deleted")
	tab.wantPart(".removals", "allUsers")
	tab.press("\r") // which is on Cancel
	tab.want("dialog")
	tab.wantWrites()

	tab.click("#approve")
	tab.click("#confirm")
	tab.want(".title .badge, .choices button", "Ready to apply", "Apply…")
	tab.wantPart(".approval", "token:bob")
	tab.wantWrites("POST " + plan + ":approve")
	if writes := g.Writes(); len(writes) > 0 {
		t.Errorf("an approval wrote %v", writes)
	}

	tab.click("#apply")
	tab.want("dialog h2, .losses strong", "Apply this plan?", "uploads", "old")
	tab.click("#confirm")
	tab.want(".title .badge", "Succeeded")
	tab.wantWrites("POST deployments/shop:apply")
	g.OK(http.MethodGet, "deployments/shop/resources", nil).Has("resources[*].name", "events")
	g.OK(http.MethodGet, "deployments/shop", nil).Has("operation.user", "token:bob").Has("operation.provenance.author", "token:ann")

	tab.visit("/" + plan)
	tab.want(".title .badge, .choices button", "Used")
	tab.click(".verdict a")
	tab.want(".title .badge", "Succeeded")
}

func TestConsoleTellsWhyAPlanCannotBeActedOn(t *testing.T) {
	g := teamGateway(t, app.Options{Policy: filepath.Dir(tempFile(t, "rules.yaml", `
rules:
- {name: no-buckets, match: "storage-v1:buckets", require: "false", message: Use the shared bucket.}
- {name: labelled, match: "pubsub-v1:projects.topics", require: "has(resource.labels)", message: Say who owns it., enforce: warn}
`))})
	ann := g.As(t, "the-token-of-ann")
	request := planOf("resources:\n"+consoleTopic, "waits")
	_, waiting := savePlan(ann, request)
	_, refused := savePlan(ann, planOf("resources:\n"+consoleTopic+consoleBucket, "breaks a rule"))
	savePlan(inProject(ann, "elsewhere"), planOf("resources: []", "of another project"))
	request.ExpiresIn = "1ns"
	_, expired := savePlan(ann, request)

	tab := openConsole(t, g)
	wantVerdict := func(state, part string, buttons ...string) {
		t.Helper()
		tab.wantPart(".verdict", part)
		tab.want(".title .badge, .review button", append([]string{state}, buttons...)...)
	}
	tab.signInWith("the-token-of-vic")
	tab.click("#nav-review")
	tab.want("tbody :is(.clipped, .badge)", "waits", "Needs approval", "breaks a rule", "Refused")
	tab.click("tbody .name")
	wantVerdict("Needs approval", "You are not an editor of test-project")
	tab.want(".file")

	tab.switchTo("the-token-of-ann")
	wantVerdict("Needs approval", "You are its author")
	tab.switchTo(g.Token)
	wantVerdict("Needs approval", "You can approve it", "Approve…", "Apply as admin…")
	tab.click("#nav-review")
	tab.want("tbody .clipped", "waits", "of another project", "breaks a rule")

	tab.visit("/" + expired)
	wantVerdict("Expired", "has expired")
	tab.visit("/" + refused)
	wantVerdict("Refused", "no approval allows")
	tab.wantPart(".violations [data-tone=bad]", "Use the shared bucket.")
	tab.wantPart(".violations [data-tone=warn]", "Say who owns it.")
	g.OK(http.MethodDelete, refused, nil)
	wantVerdict("Removed", "was discarded")

	// The deployment changes while the question is open.
	tab.visit("/" + waiting)
	tab.click("#apply")
	tab.wantPart("dialog", "Nothing is deleted")
	g.Deploy("shop", "resources: []")
	tab.click("#confirm")
	tab.wantPart("dialog [role=alert]", "has changed since")
	tab.press(kb.Escape)
	tab.want("dialog")
	wantVerdict("Out of date", "has changed since this plan was made")
	tab.wantWrites("POST deployments/shop:apply")
}

func TestConsoleDestroysByAPlanAndKeepsItsTextAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	g := consoleGateway(t)
	g.Deploy("shop", fmt.Sprintf("resources:\n- {name: %q, type: 'gcp-types/pubsub-v1:projects.topics', properties: {name: events}}", markup))
	savePlan(g.Client, model.PlanRequest{Destroy: true, Request: model.Request{Note: model.Note{Message: markup, Commit: markup}}})

	tab := openConsole(t, g)
	tab.signIn()
	tab.click("#nav-review")
	tab.want("tbody :is(.name, .clipped, img, b)", "Destroy shop", markup)
	tab.click("tbody .name")
	tab.click("#apply")
	tab.want(".plan-message, .facts div:not(:last-child) code, .change strong, dialog > .problem, .losses strong", markup, markup, markup, "The deployment itself is deleted.", markup)
	tab.want(":is(main, dialog) :is(img, b)")
	tab.click("#confirm")
	tab.want("h1, .title .badge", "Delete shop", "Succeeded")
	tab.wantWrites("POST deployments/shop:apply")
	tab.click("#nav-review")
	tab.want(".empty h2", "No plan is waiting")
}

func TestConsoleAppliesAPreviewAndNamesItsActions(t *testing.T) {
	const deletion = "gcp-types/pubsub-v1:pubsub.projects.topics.delete"
	g := consoleGateway(t)
	g.OK(http.MethodPost, "providers/pubsub-v1/topics", `{"name": "stray"}`)
	config := "resources:\n- {name: tidy, action: '" + deletion + "', properties: {topic: projects/test-project/topics/stray}}"
	g.Apply("shop", model.Request{Source: consoleSource(config), Preview: true})

	tab := openConsole(t, g)
	tab.signIn()
	tab.visit("/deployments/shop/plan")
	tab.click("main a[href*='/plans/']")
	tab.wantPart(".facts a", "manifest-")
	tab.click("#apply")
	tab.want(".actions :is(strong, code)", "tidy", deletion)
	tab.click("#confirm")
	tab.want(".title .badge", "Succeeded")
	tab.wantWrites("POST deployments/shop:apply")
	g.Call(http.MethodGet, "providers/pubsub-v1/topics/stray", nil).Want(http.StatusNotFound)
}

// otherSite tries what a page can: a frame, a form, and calls with and without a preflight.
const otherSite = `(async (page, apply, body) => {
	const loaded = (element) => new Promise((resolve) => { element.onload = resolve; });
	const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
	await loaded(add("iframe", { src: page }));
	await fetch(apply, { method: "POST", mode: "no-cors", body }).catch(() => {});
	await fetch(apply, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => {});
	const answer = add("iframe", { name: "answer" });
	const form = add("form", { method: "POST", action: apply, enctype: "text/plain", target: "answer" });
	form.append(Object.assign(document.createElement("input"), { name: body.slice(0, -1) + ',"message":"', value: '"}' }));
	form.submit();
	await loaded(answer);
	return true;
})(%q, %q, %q)`

func TestConsoleTakesNoWriteOrFrameFromAnotherSite(t *testing.T) {
	for name, open := range map[string]bool{"signed in": false, "with no token": true} {
		t.Run(name, func(t *testing.T) {
			pages := make(chan string, 100)
			files := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/console/main.js" {
					pages <- r.URL.Path
				}
				console.Handler().ServeHTTP(w, r)
			})
			g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: files}, Open: open})
			id, plan := savePlan(g.Client, planOf("resources:\n"+consoleTopic, ""))
			tab := openConsole(t, g)
			if !open {
				tab.signIn()
			}
			tab.visit("/" + plan)
			tab.want(".choices button", "Apply…")
			<-pages

			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><body>") }))
			defer site.Close()
			window, closeWindow := chromedp.NewContext(sharedBrowser(t))
			defer closeWindow()
			ctx, cancel := context.WithTimeout(window, consolePatience)
			defer cancel()
			script := fmt.Sprintf(otherSite, g.URL+"/#/projects/"+g.Project+"/"+plan,
				g.URL+"/v1/projects/"+g.Project+"/deployments/shop:apply", fmt.Sprintf(`{"plan":%q}`, id))
			if _, err := chromedp.Run(ctx, chromedp.Navigate(site.URL)); err != nil {
				t.Fatal(err)
			}
			if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise)); err != nil {
				t.Fatal(err)
			}
			if len(pages) > 0 {
				t.Error("the console ran in another site's frame")
			}
			g.OK(http.MethodGet, plan, nil).Has("state", "READY")
		})
	}
}
