package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/console"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

// consoleShop is three resources in a chain: account, api, web.
const consoleShop = `resources:
- name: account
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: shop-runner
- name: api
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      serviceAccount: $(ref.account.email)
      containers:
      - image: gcr.io/shop/api:v1
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      containers:
      - image: gcr.io/shop/web:v1
        env:
        - {name: API, value: $(ref.api.uri)}
outputs:
- name: url
  value: $(ref.web.uri)
`

func consoleGateway(t testing.TB) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: console.Handler()}})
}

func consoleSource(config string) *template.Source {
	return &template.Source{ConfigName: "config.yaml", Config: config}
}

func consoleNode(name, tone string) string {
	return fmt.Sprintf(".node[data-name=%s][data-tone=%s] .state", name, tone)
}

func TestConsoleSignIn(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", consoleShop)
	tab := openConsole(t, g)

	tab.want("h1", "Sign in")
	tab.press("not-the-token\r")
	tab.want("[role=alert]", "The gateway does not accept this token.")
	tab.press("“quoted”\r")
	tab.wantPart("[role=alert]", "only ASCII")
	tab.press(" " + g.Token + " \r")
	tab.want("tbody .name, tbody .badge", "shop", "Ready")

	tab.do(chromedp.Reload())
	tab.want("tbody .name", "shop")
	lasting := consoleRun(tab, chromedp.Evaluate[string]("location.href + document.cookie + JSON.stringify(localStorage)"))
	if strings.Contains(lasting, g.Token) {
		t.Errorf("the token outlives the tab: %s", lasting)
	}

	tab.click("#sign-out")
	tab.want("h1", "Sign in")
	tab.visit("/deployments/shop/outputs")
	tab.do(chromedp.Reload())
	tab.signIn()
	tab.wantPart("tbody a[href^='https://']", ".run.app")

	// A token that stops working, as an access token does after an hour, leads back to sign-in.
	consoleRun(tab, chromedp.Evaluate[string](`sessionStorage["gateway.token"] = "expired"`))
	tab.wantPart("[role=alert]", "no longer accepted")
}

func TestConsoleAsksNoTokenOfAnOpenSandbox(t *testing.T) {
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: console.Handler()}, Open: true})
	tab := openConsole(t, g)
	tab.want("h1, .empty h2", "Projects", "No deployments yet")
	tab.want("#sign-out")
	g.Deploy("shop", consoleShop)
	tab.want("tbody .name", g.Project)

	tab.visit("/types")
	tab.want("h1", "Types")
	tab.filter("cloud run")
	tab.want("tbody tr:first-child .name", "run-v2:projects.locations.services")
	tab.click("tbody tr:first-child a[href$='/run-v2']")
	tab.want("h1", "run-v2")
	tab.click("tbody a[href$='/projects.locations.services']")
	tab.wantPart(".snippet", "type: gcp-types/run-v2:projects.locations.services")
	tab.filter("template.containers[].image")
	tab.wantPart(".schema code", "template.containers[].image")

	tab.visit("/deployments/absent")
	tab.want("h1", "Not found")
}

func TestConsoleGraphFollowsAnOperation(t *testing.T) {
	g := consoleGateway(t)
	tab := openConsole(t, g)
	tab.signIn()
	release := holdCalls(t, g, "run.projects.locations.services.create")

	operation := g.OK(http.MethodPost, "deployments/shop:apply", model.Request{Source: consoleSource(consoleShop)}).Text("name")
	tab.visit("/deployments/shop")
	tab.want(consoleNode("account", "good"), "Created")
	tab.want(consoleNode("api", "busy"), "Creating")
	tab.want(consoleNode("web", "wait"), "Waiting")
	tab.want(".edges path", "", "")

	tab.filter("account\r")
	tab.want(".panel h2", "account")
	tab.press(kb.ArrowRight)
	tab.want(".panel h2", "api")

	release()
	tab.want(".node[data-tone=good] .state", "Ready", "Ready", "Ready")
	tab.want(".node:focus strong", "api")
	tab.wantPart(".panel a", ".run.app")
	tab.press(kb.Escape)
	tab.want(".panel h2")

	tab.visit("/operations/" + operation)
	tab.want(".step summary strong", "account", "api", "web")
	tab.wantPart(".step .took", "s")

	tab.visit("/deployments/shop/resources")
	tab.want("tbody .name", "account", "api", "web")
	g.Destroy("shop")
	tab.want(".title .badge", "Deleted")
}

func TestConsoleShowsDiffs(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", consoleShop)
	tab := openConsole(t, g)
	tab.signIn()
	tab.visit("/deployments/shop/drift")
	tab.want(".empty h2", "No drift")

	g.OK(http.MethodPatch, "providers/run-v2/services/api?location=us-central1",
		`{"template": {"containers": [{"image": "gcr.io/shop/api:hotfix"}]}}`)
	tab.click(".toolbar button")
	tab.want(".change strong, .field code, del, ins", "api", "template.containers[0].image", `"gcr.io/shop/api:v1"`, `"gcr.io/shop/api:hotfix"`)

	tab.click("#nav-plan")
	tab.want(".empty h2", "No preview is waiting")
	g.Apply("shop", model.Request{Source: consoleSource(strings.Replace(consoleShop, "web:v1", "web:v2", 1)), Preview: true})
	tab.want(".toolbar strong", "Plan: 1 to update.")
	tab.want(".change strong", "web", "api")
	tab.want(".change mark", "v1", "v2", "v1", "hotfix")

	tab.click("#nav-manifests")
	tab.want(".file[open] :is(del, ins)", "      - image: gcr.io/shop/web:v1", "      - image: gcr.io/shop/web:v2")
	tab.want(".file strong", "Config", "Expanded config", "Layout")
	tab.click(".fold")
	tab.wantPart(".file[open] .same", "accountId: shop-runner")
}

func TestConsoleShowsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	const name = markup + ` #?/%&"`
	quoted, _ := json.Marshal(name)
	config := fmt.Sprintf(`resources:
- name: %[1]s
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties: {accountId: shop-runner, serviceAccount: {displayName: %[1]s}}
outputs:
- {name: %[1]s, value: "javascript:alert(1)"}
`, quoted)
	g := consoleGateway(t)
	description := markup
	g.Apply("shop", model.Request{
		Source: consoleSource(config), Description: &description, Labels: &[]model.Label{{Key: "note", Value: markup}},
	})
	g.Sandbox.Inject(sandbox.Fault{
		MethodID: "services.create", Status: http.StatusForbidden,
		Body: `{"error": {"code": 403, "status": "PERMISSION_DENIED", "message": "` + markup + `"}}`,
	})
	failed := g.Apply("shop", model.Request{Source: consoleSource(strings.Replace(config, "outputs:", `- name: api
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: gcr.io/shop/api}]}}
outputs:`, 1))})
	g.Apply("rival", model.Request{Source: consoleSource(config)})

	tab := openConsole(t, g)
	tab.signIn()
	for _, c := range []struct{ page, selector, text string }{
		{"", "tbody .chip", markup},
		{"/deployments/shop", ".node strong", name},
		{"/deployments/shop/outputs", "tbody strong", name},
		{"/deployments/shop/manifests?to=" + g.OK(http.MethodGet, "deployments/shop", nil).Text("manifest"), ".line", "onerror"},
		{"/deployments/shop/operations", "tbody .clipped", markup},
		{"/operations/" + failed.Name, ".step .badge", "Failed"},
		{"/operations/" + failed.Name, ".message", markup},
		{"/deployments/rival", ".notice:has(.hint) .where", name},
		{"/deployments/rival", ".hint", "ABANDON"},
		{"/deployments/shop/resources", "tbody .name", name},
	} {
		tab.visit(c.page)
		tab.wantPart(c.selector, c.text)
		tab.want("main :is(img, b, [href^=javascript])")
	}
	tab.click("tbody .name")
	tab.want(".panel h2", name)
}

// consoleProperties checks the layout and the line diff on seeded inputs, and lists what is wrong.
const consoleProperties = `(async () => {
	const { layout, NODE } = await import("/console/graph/layout.js");
	const { diffLines } = await import("/console/linediff.js");
	const wrong = [];
	let seed = 1;
	const random = (n) => (seed = seed * 48271 % 2147483647) % n;
	const shapes = {
		apart: () => [], chain: (i) => [i - 1], stacks: (i) => i % 4 ? [i - 1] : [], fan: () => [0],
		tree: (i) => [Math.floor((i - 1) / 3)], tangle: (i) => [random(i + 1), random(i + 1)], cycle: (i, n) => [(i + 1) % n],
	};
	for (const [shape, needs] of Object.entries(shapes)) for (const n of [1, 2, 5, 30, 1000]) {
		const { nodes, edges, width, height } = layout(Array.from({ length: n }, (_, i) => ({ name: "r" + i, dependsOn: needs(i, n).map((j) => "r" + j) })));
		const check = (holds, fault) => holds || wrong.push(shape + " of " + n + ": " + fault);
		check(nodes.every(({ x, y }) => x >= 0 && y >= 0 && x + NODE.width <= width && y + NODE.height <= height), "a node is outside");
		check(nodes.every((a) => nodes.every((b) => a === b || Math.abs(a.x - b.x) >= NODE.width || Math.abs(a.y - b.y) >= NODE.height)), "nodes overlap");
		check(edges.every(({ path }) => !/NaN|undefined/.test(path)), "an edge has no path");
		check(n < 1000 || width < 10000 && height < 7000, "it is " + width + " by " + height);
		check(n > 5 || shape === "cycle" || edges.every(({ from, to }) => from.x < to.x), "an edge runs backwards");
	}
	for (let round = 0; round < 500; round++) {
		const lines = () => Array.from({ length: random(30) }, () => "line " + random(2 + round % 40));
		const [before, after] = [lines(), lines()];
		const without = (kind) => diffLines(before, after).filter((row) => row.kind !== kind).map((row) => row.text).join();
		if (without("added") !== before.join() || without("removed") !== after.join()) wrong.push("diff of " + before + " and " + after);
		if (diffLines(before, before.toSpliced(random(30), 0, "new")).length !== before.length + 1) wrong.push("one line added to " + before);
	}
	return wrong;
})()`

func TestConsoleLayoutAndDiffHoldForAnyInput(t *testing.T) {
	tab := openConsole(t, consoleGateway(t))
	for _, wrong := range consoleRun(tab, chromedp.Evaluate[[]string](consoleProperties, chromedp.EvalAwaitPromise)) {
		t.Error(wrong)
	}
}

// BenchmarkConsoleGraph times a reload of a graph of 1,000 resources, until it has been painted.
func BenchmarkConsoleGraph(b *testing.B) {
	var config strings.Builder
	config.WriteString("resources:\n")
	for i := range 250 {
		stack, _, _ := strings.Cut(strings.TrimPrefix(consoleShop, "resources:\n"), "outputs:")
		n := fmt.Sprint(i)
		config.WriteString(strings.NewReplacer("name: account", "name: account"+n, "ref.account", "ref.account"+n,
			"name: api", "name: api"+n, "ref.api", "ref.api"+n, "name: web", "name: web"+n, "runner", "runner"+n).Replace(stack))
		fmt.Fprintf(&config, "- {name: events%d, type: 'gcp-types/pubsub-v1:projects.topics'}\n", i)
	}
	g := consoleGateway(b)
	g.Deploy("shop", config.String())
	tab := openConsole(b, g)
	tab.signIn()
	tab.visit("/deployments/shop")
	for b.Loop() {
		tab.do(chromedp.Reload())
		tab.want(".tally .badge", "1,000 ready")
		tab.awaitPaint()
	}
}
