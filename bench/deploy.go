package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	create    = "Create"
	noChange  = "No-change plan"
	updateOne = "Update one"
	destroy   = "Destroy"
)

func (d deployer) lifeCycle(stacks int, note func(step string, cost usage)) {
	d.declare(stacks, 1)
	note(create, d.apply())
	note(noChange, d.plan())
	d.declare(stacks, 2)
	note(updateOne, d.apply())
	note(destroy, d.destroy())
}

// criticalPath is the calls that must follow one another, and the rollout among them.
func (l *lab) criticalPath(step string) time.Duration {
	switch step {
	case create: // make the account and the service, then read and write the policy
		return 4*l.latency + l.rollout
	case noChange:
		return l.latency
	default: // read and update the service, or delete it and then the account
		return 2*l.latency + l.rollout
	}
}

func measureDeployments(l *lab) { l.compareLifeCycles(l.stacks, l.findTofu(), 1.2) }

// measureLargeDeployment leaves out OpenTofu, whose sleeps take five minutes a run at this size.
func measureLargeDeployment(l *lab) { l.compareLifeCycles([]int{l.manyStacks}, "", 1.3) }

// compareLifeCycles holds each write to a multiple of its critical path. With no plugins, OpenTofu is left out.
func (l *lab) compareLifeCycles(sizes []int, plugins string, most ratio) {
	cloud := l.slowSandbox()
	l.table("Step", "Stacks", "Gateway", "Critical path", "Ratio", "Target", "Processor time", "OpenTofu", "Ahead by")
	for _, stacks := range sizes {
		var ours, theirs samples
		for range l.runs {
			l.gatewayOn(cloud.url).lifeCycle(stacks, ours.add)
			if plugins != "" {
				l.scope(func() { l.tofuOn(cloud.url, plugins).lifeCycle(stacks, theirs.add) })
			}
		}
		for _, step := range ours.steps {
			cost, path := ours.median(step), l.criticalPath(step)
			var target, peer, lead any = "", "", ""
			if step != noChange {
				target = ratioOf(cost.took, path).atMost(most)
			}
			if theirs.has(step) {
				peer, lead = theirs.median(step).took, ratioOf(theirs.median(step).took, cost.took)
			}
			l.row(step, stacks, cost.took, path, ratioOf(cost.took, path), target, cost.processor, peer, lead)
		}
	}
}

// measurePlans makes the stacks once with each tool, and then has the two plan by turns.
func measurePlans(l *lab) {
	plugins := l.findTofu()
	l.scope(func() { l.comparePlans(l.mostStacks(), plugins, 20, 5) })
	l.scope(func() { l.comparePlans(l.manyStacks, plugins, 40, 6) })
}

func (l *lab) comparePlans(stacks int, plugins string, faster, smaller ratio) {
	gateway := l.gatewayOn(l.slowSandbox().url)
	gateway.declare(stacks, 1)
	gateway.setUp()
	var tofu deployer
	if plugins != "" {
		tofu = l.tofuOn(l.slowSandbox().url, plugins)
		tofu.declare(stacks, 1)
		tofu.setUp()
	}
	var ours, theirs samples
	var leads []ratio
	for range l.runs {
		our := gateway.plan()
		ours.add(noChange, our)
		if plugins != "" {
			their := tofu.plan()
			theirs.add(noChange, their)
			leads = append(leads, ratioOf(their.took, our.took))
		}
	}
	title, our := fmt.Sprintf("No-change plan of %d stacks", stacks), ours.median(noChange)
	if plugins == "" {
		l.table(title, "Gateway")
		l.row("Time", our.took)
		l.row("Processor time", our.processor)
		l.row("Peak memory", our.peak)
		return
	}
	their := theirs.median(noChange)
	l.table(title, "Gateway", "OpenTofu", "Ahead by", "Target")
	l.row("Time", our.took, their.took, ratioOf(their.took, our.took), "")
	l.row("The least lead in any run", "", "", slices.Min(leads), slices.Min(leads).atLeast(faster))
	l.row("Peak memory", our.peak, their.peak, ratioOf(their.peak, our.peak), ratioOf(their.peak, our.peak).atLeast(smaller))
}

// measureAccountDelay creates stacks whose accounts can be neither read nor used for a while.
func measureAccountDelay(l *lab) {
	stacks, path := l.mostStacks(), l.criticalPath(create)+l.accountDelay
	measure := func(name string, toolOn func(upstream string) deployer, judged bool) {
		var times []time.Duration
		var calls, refused []int64
		for range l.runs {
			l.scope(func() {
				wire := l.countOnTheWire(l.slowSandbox("--account-delay=" + l.accountDelay.String()))
				tool := toolOn(wire.url)
				tool.declare(stacks, 1)
				times = append(times, tool.apply().took)
				calls = append(calls, wire.calls.Load())
				refused = append(refused, wire.refusedWrites.Load())
			})
		}
		if len(times) == 0 {
			return
		}
		took := median(times)
		var inTime, fewRefused string
		if judged {
			inTime = ratioOf(took, path).atMost(1.2)
			fewRefused = verdict(median(refused) <= int64(stacks), "at most one a stack")
		}
		l.row(name, took, path, ratioOf(took, path), inTime, median(calls), median(refused), fewRefused)
	}
	plugins := l.findTofu()
	l.table(fmt.Sprintf("Create %d stacks whose accounts take %s", stacks, l.accountDelay),
		"Time", "Critical path", "Ratio", "Target", "Calls", "Refused writes", "Target")
	measure("Gateway", l.gatewayOn, true)
	if plugins != "" {
		measure("OpenTofu", func(upstream string) deployer { return l.tofuOn(upstream, plugins) }, false)
	}
}

// wire is a proxy that counts what passes through it.
type wire struct {
	url                  string
	calls, refusedWrites atomic.Int64
}

func (l *lab) countOnTheWire(upstream *server) *wire {
	var w wire
	proxy := l.reverseProxy(upstream)
	proxy.ModifyResponse = func(answer *http.Response) error {
		w.calls.Add(1)
		reads := answer.Request.Method == http.MethodGet || strings.HasSuffix(answer.Request.URL.Path, ":getIamPolicy")
		if answer.StatusCode >= http.StatusBadRequest && !reads {
			w.refusedWrites.Add(1)
		}
		return nil
	}
	w.url = l.listen(proxy).URL
	return &w
}

// countCalls counts on the wire. A call that a tool makes once, however many stacks there are, shows as a fraction.
func countCalls(l *lab) {
	wire, plugins := l.countOnTheWire(l.slowSandbox()), l.findTofu()
	stacks := l.mostStacks()
	perStack := func(tool deployer) map[string]float64 {
		counts := map[string]float64{}
		tool.lifeCycle(stacks, func(step string, _ usage) { counts[step] = float64(wire.calls.Swap(0)) / float64(stacks) })
		return counts
	}
	ours, theirs := perStack(l.gatewayOn(wire.url)), map[string]float64{}
	if plugins != "" {
		theirs = perStack(l.tofuOn(wire.url, plugins))
	}
	l.table(fmt.Sprintf("Upstream calls a stack, at %d stacks", stacks), "Gateway", "Target", "OpenTofu")
	for _, step := range []string{create, noChange, updateOne, destroy} {
		var target, peer any = "", ""
		if most, limited := map[string]float64{create: 7, noChange: 3}[step]; limited {
			target = verdict(ours[step] <= most, fmt.Sprint("at most ", most))
		}
		if count, counted := theirs[step]; counted {
			peer = count
		}
		l.row(step, ours[step], target, peer)
	}
}

// measureQuota compares with the least time that the sandbox's quota allows. That refills whole, a minute after its first use.
func measureQuota(l *lab) {
	const quota, writesPerStack = 180, 2
	tool := l.gatewayOn(l.slowSandbox(fmt.Sprint("--quota=", quota)).url)
	tool.declare(l.quotaStacks, 1)
	took := tool.apply().took
	tool.plan()
	least := max(time.Duration((writesPerStack*l.quotaStacks-1)/quota)*time.Minute, l.criticalPath(create))
	l.table(fmt.Sprintf("At %d Cloud Run writes a minute", quota), "Gateway", "The quota allows", "Ratio", "Target")
	l.row(fmt.Sprintf("Create %d stacks", l.quotaStacks), took, least, ratioOf(took, least), ratioOf(took, least).atMost(1.2))
}
