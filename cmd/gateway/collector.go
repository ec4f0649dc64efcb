package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor counts as live heap, so that a small heap is not collected after every few megabytes,
// which took a fifth of a plan's time. It is never touched, and so takes no memory.
var heapFloor []byte

// leastPercent lets garbage grow to half of what is live. Go's default would double a large heap.
const leastPercent = 50

// tuneCollector does nothing under a tight GOMEMLIMIT, where the floor would take room that work needs.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && debug.SetMemoryLimit(-1) >= 1<<30 {
		heapFloor = make([]byte, 32<<20)
		debug.SetGCPercent(leastPercent)
	}
}

// serverGarbage is for a server's small heap. Each collection scans the idle connections that a wide deployment left.
const serverGarbage = 64 << 20

// collectLessOften sets the collector's percentage anew after each collection, so that garbage may reach serverGarbage.
func collectLessOften(struct{}) {
	if heapFloor == nil {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * serverGarbage / max(live[0].Value.Uint64(), uint64(len(heapFloor)))
	debug.SetGCPercent(max(int(percent), leastPercent))
	runtime.AddCleanup(new(*int), collectLessOften, struct{}{})
}
