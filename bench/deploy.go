package main

import (
	"fmt"
	"net/http"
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

func measureDeployments(l *lab) {
	cloud, plugins := l.slowSandbox(), l.findTofu()
	// The sandbox too parses a description on first use, which is no part of either tool's time.
	l.gatewayOn(cloud.url).lifeCycle(1, func(string, usage) {})
	l.table("Step", "Stacks", "Gateway", "Critical path", "Ratio", "Target", "OpenTofu", "Ahead by")
	var ours, theirs samples
	for _, stacks := range l.stacks {
		ours, theirs = samples{}, samples{}
		for range l.runs {
			l.gatewayOn(cloud.url).lifeCycle(stacks, ours.add)
			if plugins != "" {
				l.scope(func() { l.tofuOn(cloud.url, plugins).lifeCycle(stacks, theirs.add) })
			}
		}
		for _, step := range ours.steps {
			took, path := ours.median(step).took, l.criticalPath(step)
			var target, peer, lead any = "", "", ""
			if step != noChange {
				target = ratioOf(took, path).atMost(1.2)
			}
			if theirs.took[step] != nil {
				peer, lead = theirs.median(step).took, ratioOf(theirs.median(step).took, took)
			}
			l.row(step, stacks, took, path, ratioOf(took, path), target, peer, lead)
		}
	}
	if theirs.took[noChange] != nil {
		our, their := ours.median(noChange), theirs.median(noChange)
		l.table(fmt.Sprintf("No-change plan of %d stacks", l.stacks[len(l.stacks)-1]), "Gateway", "OpenTofu", "Ahead by", "Target")
		l.row("Time", our.took, their.took, ratioOf(their.took, our.took), ratioOf(their.took, our.took).atLeast(20))
		l.row("Peak memory", our.peak, their.peak, ratioOf(their.peak, our.peak), ratioOf(their.peak, our.peak).atLeast(5))
	}
}

// countCalls counts on the wire. A call that a tool makes once, however many stacks there are, shows as a fraction.
func countCalls(l *lab) {
	var calls atomic.Int64
	forward, plugins := l.reverseProxy(l.slowSandbox()), l.findTofu()
	counter := l.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		forward.ServeHTTP(w, r)
	}))
	stacks := l.stacks[len(l.stacks)-1]
	perStack := func(tool deployer) map[string]float64 {
		counts := map[string]float64{}
		tool.lifeCycle(stacks, func(step string, _ usage) { counts[step] = float64(calls.Swap(0)) / float64(stacks) })
		return counts
	}
	ours, theirs := perStack(l.gatewayOn(counter.URL)), map[string]float64{}
	if plugins != "" {
		theirs = perStack(l.tofuOn(counter.URL, plugins))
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
