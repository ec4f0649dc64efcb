package main

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

func TestMain(m *testing.M) { gatewaytest.Main(m) }

// The inputs are tiny and the peers are left out, so the figures mean nothing.
func TestEveryScenarioCanBeMeasured(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the bench reads memory from /proc")
	}
	tiny := settings{
		gateway: gatewaytest.Binary(t), runs: 1, stacks: []int{2}, manyStacks: 3,
		accountDelay: 100 * time.Millisecond, latency: time.Millisecond, rollout: time.Millisecond,
		load: time.Second, services: 2, resources: 2, stored: 12, quotaStacks: 2, shrink: 1000, shape: "grants",
	}
	for _, each := range scenarios() {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			var report strings.Builder
			if !run(tiny, []scenario{each}, &report) {
				t.Fatal(&report)
			}
			if !strings.Contains(report.String(), "---|\n| ") {
				t.Skip(&report)
			}
		})
	}
}

func TestVerdicts(t *testing.T) {
	for got, want := range map[string]string{
		ratioOf(6.0, 5.0).atMost(1.2):  "at most 1.2x: met",
		ratioOf(6.1, 5.0).atMost(1.2):  "at most 1.2x: **missed**",
		ratioOf(19.9, 1.0).atLeast(20): "at least 20x: **missed**",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
