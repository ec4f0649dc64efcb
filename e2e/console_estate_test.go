package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func giving(value string) string {
	return "resources: []\noutputs: [{name: zone, value: " + value + "}]"
}

func taking(output string) string { return giving(`"$(out.` + output + `)"`) }

func TestConsoleShowsTheEstate(t *testing.T) {
	g := teamGateway(t, app.Options{})
	shared := inProject(g.Client, "shared")
	shared.Deploy("network", giving("a"))
	g.Deploy("base", taking("shared/network.zone"))
	g.Deploy("site", taking("base.zone"))
	g.Deploy("queue", "resources:\n"+consoleTopic)
	g.OK(http.MethodGet, "deployments/queue:drift", nil)

	tab := openConsole(t, g)
	tab.signIn()
	tab.click("#nav-estate")
	tab.want(".tile strong", "4", "0", "0", "0", "0", "3")
	tab.want(".edges path", "", "")

	shared.Deploy("network", giving("b"))
	g.OK(http.MethodPatch, "providers/pubsub-v1/topics/events", `{"labels": {"by": "hand"}}`)
	g.OK(http.MethodGet, "deployments/queue:drift", nil)
	g.Sandbox.Inject(sandbox.Fault{MethodID: "buckets.insert", Status: http.StatusBadRequest})
	g.Apply("uploads", model.Request{Source: consoleSource("resources:\n" + consoleBucket)})
	tab.want(".tile strong", "5", "1", "1", "1", "0", "4")
	tab.want("tbody tr:nth-child(-n+3) :is(.name, .badge)",
		"uploads", "Failed", "Drift unknown", "queue", "Ready", "Drifted", "base", "Ready", "Drift unknown", "Stale")
	tab.want(".node[data-tone=warn] :is(strong, .state)", "base", "Stale")
	tab.click(".node[data-name=base]")
	tab.want(".panel .chip", "network", "zone: stale", "site", "zone")

	tab.click(".tile:nth-child(3)")
	tab.want("tbody .name", "queue")
	tab.click("tbody .drift")
	tab.want(".undeclared .change strong", "events")
	consoleRun(tab, chromedp.Evaluate[bool]("history.back(), true"))
	tab.want(".tile[aria-pressed=true] span, tbody .name", "Drifted", "queue")

	tab.switchTo("the-token-of-vic")
	tab.want(".tile:first-child strong, .node[data-name=network] .state", "4", "Not visible")
}

func TestConsoleReadsALargeEstateInTwoRequests(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("network", giving("a"))
	for i := range 599 {
		config := "resources: []"
		if i%10 == 0 {
			config = taking(g.Project + "/network.zone")
		}
		inProject(g.Client, fmt.Sprintf("team-%02d", i/10)).Deploy(fmt.Sprintf("app-%03d", i), config)
	}
	tab := openConsole(t, g)
	tab.signIn()
	tab.want("h1", "Projects")
	tab.click("#nav-estate")
	tab.want(".tile:first-child strong, .node .links", "600", "60 links")
	tab.filter("app-590")
	tab.want("tbody .name", "app-590")
	tab.click("tbody button")
	tab.want(".panel :is(h2, button.chip)", "app-590", "network")

	asked := consoleRun(tab, chromedp.Evaluate[[]string](`[...new Set(performance.getEntriesByType("resource").map(({ name }) => name))]`))
	asked = slices.DeleteFunc(asked, func(address string) bool {
		return !strings.Contains(address, "/v1/") || !strings.Contains(address, "deployments")
	})
	if len(asked) != 2 {
		t.Errorf("the page asked for %q, want the two pages of one list", asked)
	}
}

func TestConsoleShowsTheStoredDrift(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", consoleShop)
	g.OK(http.MethodPatch, "providers/run-v2/services/api?location=us-central1",
		`{"description": "by hand", "template": {"containers": [{"image": "gcr.io/shop/api:hotfix"}]}}`)
	g.OK(http.MethodGet, "deployments/shop:drift", nil)
	checked := g.OK(http.MethodGet, "deployments/shop", nil).Text("drift.checkTime")
	g.Sandbox.ResetCalls()

	tab := openConsole(t, g)
	tab.signIn()
	tab.visit("/deployments/shop/drift")
	tab.want(".declared .field code", "template.containers[0].image")
	tab.want(".undeclared .field :is(code, ins)", "description", `"by hand"`)
	tab.want(fmt.Sprintf(".drift-tools time[datetime=%q]", checked), "just now")
	if calls := g.Sandbox.Calls(); len(calls) > 0 {
		t.Errorf("showing the stored result took %d calls", len(calls))
	}

	g.Apply("shop", model.Request{Policy: model.Policy{FixDrift: true}})
	tab.wantPart(".notice", "has been updated since this check")
	tab.click("#check")
	tab.want(".field code, .notice", "description")

	g.Sandbox.Inject(sandbox.Fault{MethodID: "services.get", Status: http.StatusBadRequest})
	tab.click("#check")
	tab.want(".drift-tools strong, .notice[data-tone=bad] .where strong, .empty", "The check could not read everything.", "api", "web")
}

func TestConsoleFindsOwnersAndMarksWhatIsProtected(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", "resources:\n"+consoleTopic+strings.Replace(consoleBucket, "type:", "metadata: {deletePolicy: PREVENT}, type:", 1))
	inProject(g.Client, "elsewhere").Deploy("audit", "resources:\n"+consoleTopic)

	tab := openConsole(t, g)
	tab.signIn()
	tab.click("#nav-estate")
	tab.click("#nav-owners")
	tab.want(".empty h2", "Who owns it?")
	const owners = "tbody td:nth-child(2) a, tbody .protected, .empty h2"
	tab.filter("EVENT\r")
	tab.want(owners, "audit", "shop")
	search := func(text string) {
		t.Helper()
		consoleRun(tab, chromedp.Evaluate[bool](`document.querySelector("main input").select(), true`))
		tab.paste(text)
		tab.press("\r")
	}
	search("//pubsub.googleapis.com/projects/elsewhere/topics/events")
	tab.want(owners, "audit")
	search("a&b=#%")
	tab.want(owners, "No deployment that you may view owns a resource of that name")
	search("shop-uploads")
	tab.want(owners, "protected", "shop")

	tab.click("tbody .name")
	tab.want(".node .protected, .panel .protected", "uploads", "deletePolicy: PREVENT")
	tab.click("#nav-resources")
	tab.want("tbody tr:has(.protected) .name", "uploads")
}
