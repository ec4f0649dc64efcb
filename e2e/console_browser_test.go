package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const consolePatience = 45 * time.Second

// consoleTab is a browser on a gateway's console. Its test fails if a page throws, breaks the
// content security policy, asks another origin, puts the token in a URL, or writes anything that wantWrites does not name.
type consoleTab struct {
	t       testing.TB
	ctx     context.Context
	gateway *gatewaytest.Gateway

	mu       sync.Mutex
	offences []string
	writes   []string
}

// chromium is the one browser of all the tests. Each has a window of its own.
var chromium struct {
	once sync.Once
	ctx  context.Context
	quit context.CancelFunc
	err  error
}

func sharedBrowser(t testing.TB) context.Context {
	t.Helper()
	path := testenv.Require(t, "chromium")
	chromium.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(consolePatience),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		var allocator context.Context
		allocator, chromium.quit = chromedp.NewExecAllocator(context.Background(), options...)
		chromium.ctx, _ = chromedp.NewContext(allocator)
		_, chromium.err = chromedp.Run(chromium.ctx, chromedp.Steps())
	})
	if chromium.err != nil {
		t.Fatalf("starting Chromium: %v", chromium.err)
	}
	return chromium.ctx
}

func quitBrowser() {
	if chromium.quit != nil {
		chromium.quit()
	}
}

// consoleClock runs before a page's own scripts. It shortens the rest between two refreshes,
// and lets a test put the page's clock forward.
const consoleClock = `{
	const [later, cancel, now] = [setTimeout, clearTimeout, performance.now.bind(performance)];
	const held = new Map();
	let passed = 0;
	globalThis.longWaits = [];
	performance.now = () => now() + passed;
	globalThis.setTimeout = (run, ms = 0, ...rest) => {
		if (ms <= 2000) return later(run, Math.min(ms, 150), ...rest);
		const id = later(() => { held.delete(id); run(); }, ms);
		longWaits.push(Math.round(ms));
		held.set(id, { run, due: passed + ms });
		return id;
	};
	globalThis.clearTimeout = (id) => { held.delete(id); cancel(id); };
	globalThis.pass = (ms) => {
		passed += ms;
		for (const [id, { run, due }] of [...held]) if (due <= passed) { clearTimeout(id); run(); }
		return passed;
	};
}`

func openConsole(t testing.TB, g *gatewaytest.Gateway) *consoleTab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(sharedBrowser(t))
	tab := &consoleTab{t: t, ctx: ctx, gateway: g}
	t.Cleanup(func() {
		closeTab()
		tab.mu.Lock()
		defer tab.mu.Unlock()
		for _, offence := range tab.offences {
			t.Error(offence)
		}
		if len(tab.writes) > 0 {
			t.Errorf("the page sent %q", tab.writes)
		}
	})
	if err := chromedp.Listen(ctx, tab.observe); err != nil {
		t.Fatalf("opening a window: %v", err)
	}
	if _, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: consoleClock}); err != nil {
		t.Fatal(err)
	}
	tab.do(chromedp.Navigate(g.URL))
	return tab
}

func (c *consoleTab) observe(event any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		c.offences = append(c.offences, "the page threw: "+e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && e.Entry.Source != "network" {
			c.offences = append(c.offences, "the browser logged: "+e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		address := e.Request.URL + e.Request.URLFragment
		leaks := c.gateway.Token != "" && strings.Contains(address, c.gateway.Token)
		if leaks || !strings.HasPrefix(address, c.gateway.URL+"/") {
			c.offences = append(c.offences, fmt.Sprintf("the page sent %s %s", e.Request.Method, address))
		} else if e.Request.Method != http.MethodGet {
			c.writes = append(c.writes, e.Request.Method+" "+strings.TrimPrefix(address, c.gateway.URL+"/v1/projects/"+c.gateway.Project+"/"))
		}
	}
}

// wantWrites takes the writes that the page has sent since it was last called.
func (c *consoleTab) wantWrites(writes ...string) {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(c.writes, writes) {
		c.t.Errorf("the page sent %q, want %q", c.writes, writes)
	}
	c.writes = nil
}

func consoleRun[T any](c *consoleTab, action chromedp.Action[T]) T {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, consolePatience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		c.t.Fatal(err)
	}
	return result
}

func (c *consoleTab) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	consoleRun(c, chromedp.Steps(steps...))
}

func (c *consoleTab) press(keys string) {
	c.t.Helper()
	c.do(chromedp.KeyEvent(keys))
}

// filter presses "/" and types. KeyEvent would insert the "/" even though the page cancels the key.
func (c *consoleTab) filter(keys string) {
	c.t.Helper()
	if _, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		c.t.Fatal(err)
	}
	c.press(keys)
}

func (c *consoleTab) click(selector string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, consolePatience)
	defer cancel()
	for {
		_, err := chromedp.Run(ctx, chromedp.WaitVisible(chromedp.CSS(selector)))
		if err == nil {
			c.awaitPaint() // the graph fits itself to its window only then
			_, err = chromedp.Run(ctx, chromedp.Click(chromedp.CSS(selector)))
		}
		if err == nil {
			return
		}
		// If the page is redrawn after the element was found, the browser refuses to aim at it.
		if _, refused := errors.AsType[*cdproto.Error](err); !refused {
			c.t.Fatalf("click %s: %v", selector, err)
		}
	}
}

func (c *consoleTab) awaitPaint() {
	c.t.Helper()
	consoleRun(c, chromedp.Evaluate[bool]("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))", chromedp.EvalAwaitPromise))
}

// visit goes to a page of the gateway's project.
func (c *consoleTab) visit(page string) {
	c.t.Helper()
	c.visitAddress("#/projects/" + c.gateway.Project + page)
}

func (c *consoleTab) visitAddress(fragment string) {
	c.t.Helper()
	consoleRun(c, chromedp.Evaluate[string](fmt.Sprintf("location.hash = %q", fragment)))
}

// pass puts the page's clock forward.
func (c *consoleTab) pass(d time.Duration) {
	c.t.Helper()
	consoleRun(c, chromedp.Evaluate[int](fmt.Sprintf("pass(%d)", d.Milliseconds())))
}

func (c *consoleTab) signIn() {
	c.t.Helper()
	c.signInWith(c.gateway.Token)
}

// paste puts a text in the field that has the keyboard, at once.
func (c *consoleTab) paste(text string) {
	c.t.Helper()
	if _, err := chromedp.Call(c.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		c.t.Fatal(err)
	}
}

func (c *consoleTab) signInWith(token string) {
	c.t.Helper()
	c.want("h1", "Sign in")
	c.paste(token)
	c.press("\r")
	c.want("#token")
}

// want waits until the elements that match selector have exactly these texts.
func (c *consoleTab) want(selector string, texts ...string) {
	c.t.Helper()
	c.await(selector, texts, func(got []string) bool { return slices.Equal(got, texts) })
}

// wantPart waits until an element that matches selector has part in its text.
func (c *consoleTab) wantPart(selector, part string) {
	c.t.Helper()
	c.await(selector, []string{part}, func(got []string) bool { return strings.Contains(strings.Join(got, "\n"), part) })
}

func (c *consoleTab) await(selector string, wanted []string, accept func([]string) bool) {
	c.t.Helper()
	script := fmt.Sprintf("[...document.querySelectorAll(%q)].map((element) => element.textContent)", selector)
	for deadline := time.Now().Add(consolePatience); ; time.Sleep(10 * time.Millisecond) {
		got := consoleRun(c, chromedp.Evaluate[[]string](script))
		if accept(got) {
			return
		}
		if time.Now().After(deadline) {
			page := consoleRun(c, chromedp.Evaluate[string]("document.body.innerText"))
			c.t.Fatalf("%s has %q, want %q. The page says:\n%.2000s", selector, got, wanted, page)
		}
	}
}
