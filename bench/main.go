// Command bench measures the gateway against its speed targets, beside OpenTofu, httputil.ReverseProxy and nginx.
// The upstream is always `gateway sandbox`. It runs on Linux; docs/about/speed.md has the method and the figures.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings say how large the inputs are and how often each is measured.
type settings struct {
	gateway string // the binary
	runs    int
	peer    bool

	stacks           []int
	manyStacks       int
	accountDelay     time.Duration
	latency, rollout time.Duration
	load             time.Duration // of each round of wrk
	services         int           // that wrk reads in turn
	resources        int           // in the smaller deployment; the larger has ten times as many
	stored           int           // deployments, beside ten
	quotaStacks      int
	// shrink divides the sizes that have no setting of their own.
	shrink int
	shape  string
}

// mostStacks is the largest of the usual sizes.
func (s settings) mostStacks() int { return slices.Max(s.stacks) }

// shrunk is a size that is still ten times some other.
func (s settings) shrunk(size int) int { return max(size/s.shrink, 10) }

type scenario struct {
	name string
	run  func(*lab)
}

// scenarios has those first that read a command's peak memory, which Linux never reports below this process's own.
func scenarios() []scenario {
	return []scenario{
		{"deploy", measureDeployments}, {"plan", measurePlans}, {"large", measureLargeDeployment}, {"delay", measureAccountDelay},
		{"calls", countCalls}, {"start", measureStart}, {"get", measureUniformGet}, {"peak", measurePeak},
		{"records", measureRecords}, {"renames", measureRenames}, {"team", measureTeamFeatures},
		{"templates", measureTemplates}, {"growth", measureGrowth}, {"stored", measureStored}, {"quota", measureQuota},
		{"shapes", measureShapes}, {"history", measureHistory}, {"discover", measureDiscovery},
		{"estimates", measureEstimates}, {"bursts", measureBursts},
	}
}

func main() {
	s := settings{
		stacks: []int{1, 10, 100}, manyStacks: 1000, latency: 50 * time.Millisecond, rollout: 2 * time.Second,
		load: 3 * time.Second, services: 5000, resources: 1000, stored: 10000, quotaStacks: 300, shrink: 1,
	}
	flag.StringVar(&s.gateway, "gateway", "bin/gateway", "the `binary` to measure")
	flag.IntVar(&s.runs, "runs", 3, "how often a figure is measured; the median is reported")
	flag.BoolVar(&s.peer, "peer", true, "measure OpenTofu too")
	flag.DurationVar(&s.accountDelay, "account-delay", 7*time.Second, "how long a new account is unusable in the scenario delay")
	flag.Func("stacks", "measure only this `number` of stacks, in place of 1, 10 and 100", func(text string) error {
		stacks, err := strconv.Atoi(text)
		s.stacks = []int{stacks}
		return err
	})
	flag.IntVar(&s.manyStacks, "many-stacks", s.manyStacks, "the `number` of stacks in the scenarios large and plan")
	flag.StringVar(&s.shape, "shape", "", "measure only the shape of this `name`")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: bench [flags] [scenario...]\nscenarios:")
		for _, each := range scenarios() {
			fmt.Fprint(os.Stderr, " ", each.name)
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := slices.DeleteFunc(scenarios(), func(each scenario) bool { return flag.NArg() > 0 && !slices.Contains(flag.Args(), each.name) })
	if len(chosen) < flag.NArg() || s.runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if !run(s, chosen, os.Stdout) {
		os.Exit(1)
	}
}

// run reports whether every scenario could be measured. A missed target is a result, not a failure.
func run(s settings, chosen []scenario, out io.Writer) (ok bool) {
	load, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(load), " ")
	fmt.Fprintf(out, "%s/%s, %d cores, load %s; medians of %d runs. The upstream is a stand-in, not Google.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), lastMinute, s.runs)
	ok = true
	for _, each := range chosen {
		fmt.Fprintf(out, "\n## %s\n", each.name)
		l := &lab{settings: s, out: out}
		l.scope(func() {
			l.prepare()
			each.run(l)
		})
		ok = ok && !l.failed
	}
	return ok
}
