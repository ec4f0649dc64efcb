package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// manyServices have ten variables each.
func manyServices(prefix string, count, release int) string {
	variables := repeat(10, func(i int) string { return fmt.Sprintf("        - {name: V%d, value: r%d}\n", i, release) })
	return "resources:\n" + repeat(count, func(i int) string {
		return strings.Replace(largeBody(0, 0), "resources:\n- name: web", fmt.Sprintf("- name: %s-%d", prefix, i), 1) + variables
	})
}

// serveWith is serve with more variables.
func (l *lab) serveWith(upstream *server, state string, variables ...string) *server {
	usual := l.env
	l.env = slices.Concat(usual, variables)
	defer func() { l.env = usual }()
	return l.serve(upstream, state)
}

func (s *server) manifestOf(name string) string {
	var d struct{ Manifest string }
	s.lab.check(s.try(http.MethodGet, deploymentAt(name), nil, &d))
	return deploymentAt(name) + "/manifests/" + d.Manifest
}

// measureEstimates sets what the budget reserves for each kind of work beside the live heap that it turns out to need.
func measureEstimates(l *lab) {
	all := []shape{
		{name: "services", size: 2000, config: func(size, release int) string { return manyServices("web", size, release) }},
		{name: "stacks", size: 1000, config: stacksConfig},
		{name: "topics", size: 5000, config: graphOf(func(int, int) (int, int) { return 0, 0 })},
		{name: "grants", size: 1000, config: manyGrants},
		{name: "texts", size: 200, config: func(size, release int) string {
			return strings.ReplaceAll(manyServices("web", size, release), "value: r", "value: "+strings.Repeat("r", 2000))
		}},
	}
	l.table("Config", "Work", "Reserved", "Live heap", "Ratio", "Process")
	for _, each := range all {
		if l.shape == "" || l.shape == each.name {
			l.scope(func() { measureEstimatesOf(l, each) })
		}
	}
}

func measureEstimatesOf(l *lab, of shape) {
	cloud, state, size := l.sandbox(), l.newSQLite(), l.shrunk(of.size)
	first, second := of.config(size, 1), of.config(size, 2)
	// Each has a fresh process, which collects often so as to tell what is live.
	measure := func(work string, do func(*server) error) {
		gateway := l.serveWith(cloud, state, "GOMEMLIMIT=16GiB", "GOGC=20", "GODEBUG=gctrace=1")
		defer gateway.stop()
		l.check(gateway.try(http.MethodPost, deploymentAt("warm")+":plan", requestFor(manyServices("warm", 1, 1)+topic("warm", 1, nil)), nil))
		idle := gateway.largestHeap()
		l.check(do(gateway))
		reserved, live := gateway.metric("gateway_memory_largest_bytes"), max(gateway.largestHeap()-idle, 1<<20)
		l.row(fmt.Sprint(size, " ", of.name), work, reserved, live, ratioOf(reserved, live), gateway.peak())
	}
	const name = "measured"
	plan := func(config string) func(*server) error {
		return func(s *server) error {
			return s.try(http.MethodPost, deploymentAt(name)+":plan", requestFor(config), nil)
		}
	}
	get := func(path string, into any) func(*server) error {
		return func(s *server) error { return s.try(http.MethodGet, path, nil, into) }
	}
	var export json.RawMessage
	measure("Plan to create", plan(first))
	measure("Create", func(s *server) error { return s.apply(name, first) })
	measure("Plan to update all", plan(second))
	measure("Update all", func(s *server) error { return s.apply(name, second) })
	measure("Drift", get(deploymentAt(name)+":drift", nil))
	measure("Manifest", func(s *server) error { return get(s.manifestOf(name), nil)(s) })
	measure("Resources", get(deploymentAt(name)+"/resources", nil))
	measure("Resources, a page of DM's", get(dmAPI+"/deployments/"+name+"/resources", nil))
	measure("Export", get(deploymentAt(name)+":export", &export))
	state = l.newSQLite()
	measure("Restore", func(s *server) error {
		return s.try(http.MethodPost, deploymentAt(name)+":restore", export, nil)
	})
	measure("Destroy", func(s *server) error { return s.operate(http.MethodDelete, deploymentAt(name), nil) })
}

var liveAfterCollection = regexp.MustCompile(`\d+->\d+->(\d+) MB.* (\d+) MB stacks`)

// largestHeap is the most that any collection has found live, with the goroutines' stacks.
func (s *server) largestHeap() (largest bytesize) {
	trace, err := os.ReadFile(s.log)
	s.lab.check(err)
	for _, match := range liveAfterCollection.FindAllStringSubmatch(string(trace), -1) {
		heap, _ := strconv.Atoi(match[1])
		stacks, _ := strconv.Atoi(match[2])
		largest = max(largest, bytesize(heap+stacks)<<20)
	}
	return largest
}

func (s *server) metric(name string) bytesize {
	text, err := s.send(http.MethodGet, "/metrics", nil)
	s.lab.check(err)
	var size float64
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	_, err = fmt.Sscan(rest, &size)
	s.lab.check(err)
	return bytesize(size)
}

// measureBursts sends more at once than a budget has room for.
func measureBursts(l *lab) {
	cloud, state, size := l.sandbox(), l.newSQLite(), l.shrunk(2000)
	l.scope(func() { l.check(l.serve(cloud, state).apply("read", manyServices("read", size, 1))) })
	l.table("At once, in a budget of 512 MiB", "Time", "Peak memory")
	burst := func(count int, what string, send func(s *server, i int) error) {
		gateway := l.serveWith(cloud, state, "GOMEMLIMIT=512MiB")
		defer gateway.stop()
		var group errgroup.Group
		for i := range count {
			group.Go(func() error { return send(gateway, i) })
		}
		took := timed(func() { l.check(group.Wait()) })
		l.row(fmt.Sprintf("%d %s of %d services", count, what, size), took, gateway.peak())
	}
	var manifest string
	l.scope(func() { manifest = l.serve(cloud, state).manifestOf("read") })
	burst(16, "manifests", func(s *server, _ int) error { return s.try(http.MethodGet, manifest, nil, nil) })
	burst(128, "resource lists", func(s *server, _ int) error {
		return s.try(http.MethodGet, deploymentAt("read")+"/resources", nil, nil)
	})
	burst(24, "plans", func(s *server, i int) error {
		return s.plan(fmt.Sprint("new-", i), requestFor(manyServices("web", size, 1)), size)
	})
	burst(24, "applies", func(s *server, i int) error {
		return s.apply(fmt.Sprint("new-", i), manyServices(fmt.Sprint("web-", i), size, 1))
	})
}
