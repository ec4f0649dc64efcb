package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

// holds fails the test unless a JavaScript expression is true. In it, all(selector) lists elements, and box(selector) places one.
func (c *consoleTab) holds(what, expression string) {
	c.t.Helper()
	const helpers = `const all = (s) => [...document.querySelectorAll(s)], box = (s) => all(s)[0].getBoundingClientRect();`
	if !consoleRun(c, chromedp.Evaluate[bool]("{"+helpers+"Boolean("+expression+")}")) {
		c.t.Errorf("want that %s", what)
	}
}

// topics is a config of topics, each with the same properties.
func topics(properties string, names ...string) string {
	var config strings.Builder
	config.WriteString("resources:\n")
	for _, name := range names {
		fmt.Fprintf(&config, "- {name: %s, type: 'gcp-types/pubsub-v1:projects.topics', properties: {%s}}\n", name, properties)
	}
	return config.String()
}

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func TestConsoleFiltersSearchEverything(t *testing.T) {
	g := consoleGateway(t)
	for _, name := range numbered("app-%03d", 500) {
		g.Deploy(name, "resources: []")
	}
	g.Deploy("shop", consoleShop)
	tab := signedIn(t, g, "")
	tab.want("tbody tr:last-child .name, .toolbar [role=status]", "500 loaded so far", "app-199")
	tab.filter("shop")
	tab.want("tbody .name, .toolbar [role=status]", "1 of 501 in all", "shop")

	tab.click("tbody .name")
	tab.click("#nav-resources")
	tab.want("tbody .name", "account", "api", "web")
	tab.filter("https://web-")
	tab.want("tbody .name", "web")
	tab.press("nowhere")
	tab.want(".empty:not([hidden]) h2", "Nothing matches the filter")
	consoleRun(tab, chromedp.Evaluate[bool]("history.go(-2), true"))
	tab.want("tbody .name, .toolbar [role=status]", "1 of 501 in all", "shop")

	tab.visit("")
	tab.want("tbody tr:last-child .name", "app-199")
	tab.click(".more")
	tab.want("tbody tr:last-child .name", "app-399")
	tab.click(".more")
	tab.want("tbody tr:last-child .name, .toolbar [role=status]", "501 in all", "shop")
}

func TestConsolePlanLeadsWithWhatIsLost(t *testing.T) {
	g := consoleGateway(t)
	names := numbered("topic-%03d", 210)
	g.Deploy("shop", topics("labels: {v: a}", names...)+
		"- {name: z-account, type: 'gcp-types/iam-v1:projects.serviceAccounts', properties: {accountId: shop-runner}}\n"+
		"- {name: zz-uploads, type: 'gcp-types/storage-v1:buckets'}")
	g.Apply("shop", model.Request{Source: consoleSource(topics("labels: {v: b}", names...)), Preview: true})
	tab := signedIn(t, g, "/deployments/shop/plan")
	tab.want(".toolbar strong", "Plan: 2 to delete, 210 to update; the data in 1 resource is lost.")
	tab.want(".change:nth-child(-n + 3) strong", "zz-uploads", "z-account", "topic-000")

	tab.click(".change-tools button")
	tab.want(".change:not([open]), .more")
	tab.want(".change:last-child :is(strong, ins)", "topic-209", `"b"`)
	tab.filter("topic-207")
	tab.want(".change-tools [role=status], .change strong", "1 of 212 in all", "topic-207")
	tab.click(".change-tools button")
	tab.want(".change[open]")
}

// namesDiffer holds if no two elements show the same parts uncut.
const namesDiffer = `new Set(all(%[1]q).map((name) => [...name.children].filter((part) => part.scrollWidth <= part.clientWidth)
	.map((part) => part.textContent).join())).size === all(%[1]q).length`

func TestConsoleGraphIsSearchable(t *testing.T) {
	g := consoleGateway(t)
	const prefix = "acme-production-europe-west1-payments-platform-"
	config := topics("", prefix+"orders-in", prefix+"orders-out", prefix+"users-in", "audit")
	operation := g.Deploy("shop", config)
	tab := signedIn(t, g, "/deployments/shop?resource=audit")
	tab.want(".panel h2", "audit")
	tab.holds("long names differ in the graph", fmt.Sprintf(namesDiffer, ".node strong"))

	tab.filter("orders")
	tab.want(".graph-tab [role=status]", "2 found")
	tab.holds("a match is not greyed by the selection", `getComputedStyle(all(".matched")[0]).color === getComputedStyle(document.body).color`)
	for _, want := range [][]string{{"1 of 2 found", prefix + "orders-in"}, {"2 of 2 found", prefix + "orders-out"}, {"1 of 2 found", prefix + "orders-in"}} {
		tab.press("\r")
		tab.want(".graph-tab [role=status], .panel h2", want...)
	}
	tab.do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierShift)))
	tab.want(".panel h2", prefix+"orders-out")

	config = strings.Replace(config, "{name: audit,", "{name: audit, metadata: {dependsOn: ["+prefix+"users-in]},", 1)
	g.Apply("shop", model.Request{Source: consoleSource(config + strings.TrimPrefix(topics("", "orders"), "resources:\n")), Preview: true})
	tab.want(".graph-tab [role=status]", "3 of 3 found")
	tab.want(".edges .new", "")

	tab.visit("/operations/" + operation.Name)
	tab.want(".tally .badge", "4 created")
	tab.holds("long names differ in the timeline", fmt.Sprintf(namesDiffer, ".step strong"))
}

func TestConsoleSlowGraphLeavesTheKeyboardInTheSearch(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", topics("", "orders", "audit"))
	tab := signedIn(t, g, "/deployments")
	consoleRun(tab, chromedp.Evaluate[bool]("window.held = []; window.requestAnimationFrame = (draw) => held.push(draw); true"))
	tab.visit("/deployments/shop?resource=audit")
	tab.want(".panel h2", "audit")
	tab.filter("o")
	tab.holds("the held frames are drawn", "held.splice(0).map((draw) => draw()).length > 0")
	tab.press("rders")
	tab.want(".graph-tab [role=status]", "1 found")
}

func TestConsoleTimelineKeepsAStepOpen(t *testing.T) {
	g := consoleGateway(t)
	release := holdCalls(t, g, "run.projects.locations.services.create")
	config := strings.Replace(consoleShop, "api:v1", "api:missing", 1)
	operation := g.OK(http.MethodPost, "deployments/shop:apply", model.Request{Source: consoleSource(config)}).Text("name")
	tab := signedIn(t, g, "/operations/"+operation)
	tab.want(".step .badge", "Created", "Creating", "Waiting")
	tab.click(".step:nth-child(2) summary")
	tab.want(".step[open] strong", "api")
	release()
	tab.wantPart(".step[open]:has(summary:focus) .message", "api:missing")

	// The account took one call, and the service was held for all of the above.
	tab.click("#longest-first")
	tab.want(".step summary strong", "api", "account", "web")
	tab.do(chromedp.Reload())
	tab.want(".step summary strong", "api", "account", "web")
}

func TestConsoleFitsAPhone(t *testing.T) {
	g := consoleGateway(t)
	operation := g.Deploy("shop", consoleShop)
	g.Apply("shop", previewing(shopWith("web:v2")))
	tab := signedIn(t, g, "")
	tab.do(chromedp.EmulateViewport(390, 844))
	for _, page := range []struct{ address, selector, text string }{
		{"", "tbody .name", "shop"},
		{"/deployments/shop/resources", "tbody .name", "web"},
		{"/deployments/shop/outputs", "tbody strong", "url"},
		{"/deployments/shop/plan", ".change strong", "web"},
		{"/deployments/shop/operations", "tbody .name", "Create"},
		{"/deployments/shop/manifests", ".file strong", "Config"},
		{"/operations/" + operation.Name, ".step strong", "web"},
	} {
		tab.visit(page.address)
		tab.wantPart(page.selector, page.text)
		tab.holds("nothing is off the screen at "+page.address, `all("html, .scrolls, .tabs, .step summary").every((e) => e.scrollWidth <= e.clientWidth)`)
		tab.holds("rows are short at "+page.address, `all("tr").every((row) => row.offsetHeight < 150)`)
	}
	tab.holds("the timeline has bars", `box(".track").width > 150`)

	tab.visit("/deployments/shop")
	tab.click(".node[data-name=web]")
	tab.want(".panel h2", "web")
	tab.holds("the node and its details are in sight", `box(".selected").top >= 0 && box(".panel").bottom <= innerHeight + 1`)
}

func TestConsoleFirstRunCommandWorksAsPasted(t *testing.T) {
	g := consoleGateway(t)
	tab := openConsole(t, g)
	tab.signIn()
	tab.wantPart(".snippet pre", "resources:")
	tab.click("#first-project")
	tab.press("-2")
	tab.wantPart(".snippet pre", "--project my-project-2")

	shell := exec.CommandContext(t.Context(), "sh", "-e")
	shell.Dir = t.TempDir()
	shell.Stdin = strings.NewReader(consoleRun(tab, chromedp.Evaluate[string](`document.querySelector(".snippet pre").textContent`)))
	shell.Env = []string{"PATH=" + filepath.Dir(gatewaytest.Binary(t)) + ":" + os.Getenv("PATH"), "GATEWAY_TOKEN=" + g.Token}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	tab.click("tbody .name")
	tab.want("tbody .name, tbody .badge", "first", "Ready")
}
