package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/console"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// shopWith asks for consoleShop with another image for web.
func shopWith(image string) model.Request {
	return model.Request{Source: consoleSource(strings.Replace(consoleShop, "web:v1", image, 1))}
}

func previewing(r model.Request) model.Request {
	r.Preview = true
	return r
}

// refusedShop has a reference to nothing.
var refusedShop = model.Request{Source: consoleSource(strings.Replace(consoleShop, "ref.api.uri", "ref.nothing.uri", 1))}

// signedIn opens a page of the gateway's project, with the token in place.
func signedIn(t *testing.T, g *gatewaytest.Gateway, page string) *consoleTab {
	t.Helper()
	tab := openConsole(t, g)
	tab.want("h1", "Sign in")
	consoleRun(tab, chromedp.Evaluate[string](fmt.Sprintf(`sessionStorage["gateway.token"] = %q`, g.Token)))
	tab.visit(page)
	return tab
}

// holdCalls keeps the sandbox from answering a method until the result is called.
func holdCalls(t *testing.T, g *gatewaytest.Gateway, methodID string) (release func()) {
	held := make(chan struct{})
	release = sync.OnceFunc(func() { close(held) })
	t.Cleanup(release)
	g.Sandbox.Before(func(call sandbox.Call) {
		if call.MethodID == methodID {
			<-held
		}
	})
	return release
}

func TestConsoleKeepsAFailureInView(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", consoleShop)
	g.Apply("shop", shopWith("web:missing"))
	tab := signedIn(t, g, "/deployments/shop?resource=web")

	g.Apply("shop", previewing(shopWith("web:v2")))
	tab.want("h1 + .badge", "In preview")
	g.OK(http.MethodPost, "deployments/shop:cancelPreview", nil)
	tab.want("h1 + .badge, "+consoleNode("web", "bad"), "Failed", "Failed")

	// A declined apply saves a plan and discards it.
	plan := g.OK(http.MethodPost, "deployments/shop/plans", shopWith("web:v2")).Text("id")
	g.OK(http.MethodDelete, "deployments/shop/plans/"+plan, nil)
	tab.do(chromedp.Reload())
	tab.want("h1 + .badge, "+consoleNode("web", "bad"), "Failed", "Failed")

	g.Apply("shop", refusedShop)
	tab.want(consoleNode("web", "bad"), "Unfinished")
	tab.wantPart(".panel .message", "in an earlier operation")
	g.Deploy("shop", consoleShop)
	tab.want("h1 + .badge, "+consoleNode("web", "good"), "Ready", "Ready")
}

func TestConsolePlanTellsOfAPreviewWithNoPlan(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("shop", consoleShop)
	release := holdCalls(t, g, "run.projects.locations.services.get")
	g.OK(http.MethodPost, "deployments/shop:apply", previewing(shopWith("web:v2")))
	tab := signedIn(t, g, "/deployments/shop/plan")
	tab.want(".empty h2", "Working out the plan")
	release()
	tab.want(".toolbar strong", "Plan: 1 to update.")

	g.Apply("shop", previewing(refusedShop))
	tab.want("h1 + .badge, .empty h2", "Preview failed", "The preview did not finish")
	tab.wantPart(".message", "nothing")
	tab.click("#nav-graph")
	tab.want(".node .state", "Ready", "Ready", "Ready")

	tab.click("#nav-plan")
	g.Apply("shop", model.Request{Source: consoleSource(consoleShop + "- {name: api, value: $(ref.api.uri)}\n"), Preview: true})
	tab.want(".empty :is(h2, p)", "No resource changes", "These outputs are new, or may change: api.")
}

func TestConsoleTellsInterruptedStepsFromThoseNotStarted(t *testing.T) {
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: console.Handler()}, Sandbox: sandbox.Options{Rollout: time.Hour}})
	config := "resources:\n"
	for _, name := range []string{"a", "b", "c"} {
		config += fmt.Sprintf("- {name: %s, type: 'gcp-types/run-v2:projects.locations.services', "+
			"properties: {location: us-central1, template: {containers: [{image: nginx}]}}}\n", name)
	}
	config += "- {name: later, type: 'gcp-types/pubsub-v1:projects.topics', metadata: {dependsOn: [a]}}"
	operation := g.OK(http.MethodPost, "deployments/shop:apply", model.Request{Source: consoleSource(config)}).Text("name")
	tab := signedIn(t, g, "/deployments/shop")
	tab.want(".node .state", "Creating", "Creating", "Creating", "Waiting")
	g.OK(http.MethodPost, "deployments/shop:stop", nil)
	tab.want("h1 + .badge, .node .state", "Stopped", "Interrupted", "Interrupted", "Interrupted", "Not started")
	tab.click(".node[data-name=later]")
	tab.wantPart(".panel .message", "Nothing was sent to create this, because the operation was stopped first.")
	tab.click(".panel button.chip")
	tab.wantPart(".panel .message", "was stopped while creating this")

	tab.visit("/operations/" + operation)
	tab.want(".tally .badge", "3 interrupted", "1 not started")
	tab.click(".step summary")
	tab.wantPart(".step .message", "may have taken effect")
}

// choose picks a value in a select element.
func (c *consoleTab) choose(selector, value string) {
	c.t.Helper()
	consoleRun(c, chromedp.Evaluate[bool](fmt.Sprintf(
		`Object.assign(document.querySelector(%q), { value: %q }).dispatchEvent(new Event("change"))`, selector, value)))
}

func TestConsoleComparesAManifestWithTheLastOneApplied(t *testing.T) {
	g := consoleGateway(t)
	first := g.Deploy("shop", consoleShop)
	tab := signedIn(t, g, "/deployments/shop/manifests")
	wantChange := func(from, to string) {
		t.Helper()
		tab.want(".file[open] :is(del, ins)", "      - image: gcr.io/shop/"+from, "      - image: gcr.io/shop/"+to)
	}
	tab.want(".about .badge", "Current")

	refused := g.Apply("shop", refusedShop)
	tab.want(".about .badge", "Failed")
	second := g.Apply("shop", shopWith("web:v2"))
	wantChange("web:v1", "web:v2")
	tab.wantPart("#manifest-from [value="+refused.Manifest+"]", "Failed")
	g.Apply("shop", shopWith("web:v3"))
	wantChange("web:v2", "web:v3")

	tab.choose("#manifest-to", second.Manifest)
	wantChange("web:v1", "web:v2")
	tab.click(".about a")
	tab.wantPart(".facts code", second.Name)
	tab.click(".facts a[href*=manifests]")
	wantChange("web:v1", "web:v2")
	tab.choose("#manifest-to", first.Manifest)
	tab.want("#manifest-from option", "nothing: show it whole")
	tab.wantPart(".file[open] .line", "web:v1")
}

func TestConsoleNamesOperationsByWhatTheyDo(t *testing.T) {
	g := consoleGateway(t)
	g.Apply("shop", previewing(shopWith("web:v1")))
	first := g.Apply("shop", model.Request{})
	g.Apply("shop", shopWith("web:v2"))
	g.Apply("shop", model.Request{Manifest: first.Manifest})
	tab := signedIn(t, g, "/deployments/shop/operations")
	tab.want("tbody .name", "Rollback", "Update", "Create", "Preview")

	// An interactive apply saves a plan, and then runs that.
	g.Apply("blog", model.Request{Plan: g.OK(http.MethodPost, "deployments/blog/plans", model.Request{Source: consoleSource("resources: []")}).Text("id")})
	tab.visit("/deployments/blog/operations")
	tab.want("h1, tbody .name", "blog", "Create")
}

func TestConsoleFollowsADeploymentThatIsMadeAgain(t *testing.T) {
	g := consoleGateway(t)
	tab := signedIn(t, g, "/deployments/shop/resources")
	tab.want("h1", "Not found")
	g.Deploy("shop", consoleShop)
	tab.want("tbody .name", "account", "api", "web")
	g.Destroy("shop")
	tab.want("h1 + .badge, tbody .name", "Deleted")
	g.Deploy("shop", "resources: [{name: events, type: 'gcp-types/pubsub-v1:projects.topics'}]")
	tab.want("h1 + .badge, tbody .name", "Ready", "events")
}

// behindProxy returns the gateway as it is reached through a proxy, and a way to have something else done first with each call.
func behindProxy(t *testing.T, g *gatewaytest.Gateway) (_ *gatewaytest.Gateway, before func(func())) {
	target, err := url.Parse(g.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	var hook atomic.Value
	hook.Store(func() {})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hook.Load().(func())()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return &gatewaytest.Gateway{Client: gatewaytest.NewClient(t, proxy.URL, g.Token)}, func(act func()) { hook.Store(act) }
}

func TestConsoleRecoversFromAPauseAndARestart(t *testing.T) {
	g := consoleGateway(t)
	g.Deploy("blog", "resources: []")
	proxied, before := behindProxy(t, g)
	tab := signedIn(t, proxied, "")
	tab.want("tbody .name", "blog")

	asked, resumed := make(chan struct{}), make(chan struct{})
	noteAsked, resume := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(resumed) })
	defer resume()
	before(func() {
		noteAsked()
		<-resumed
	})
	<-asked
	tab.pass(40 * time.Second)
	tab.wantPart("#trouble", "This page may be out of date")
	resume()
	tab.want("#trouble", "")
	if waits := consoleRun(tab, chromedp.Evaluate[[]int]("longWaits")); slices.Max(waits) > 10_000 {
		t.Errorf("the slow answer put the next refresh off: the page has set timers of %v ms", waits)
	}
	g.Deploy("shop", consoleShop)
	tab.want("tbody .name", "blog", "shop")

	before(func() { panic(http.ErrAbortHandler) })
	tab.wantPart("#trouble", "The gateway does not answer.")
	tab.visit("/deployments/shop/resources")
	tab.want("#trouble, h1", "The gateway is not available. This page will load when it is back.", "This page did not load")
	before(func() {})
	tab.want("#trouble, tbody .name", "", "account", "api", "web")
}
