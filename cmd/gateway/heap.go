package main

import (
	"os"
	"runtime/debug"
)

// heapFloor counts as live heap, so that a small heap is not collected after every few megabytes,
// which took a fifth of a plan's time. It is never touched, and so takes no memory.
var heapFloor []byte //nolint:unused // it only has to be reachable

// tuneCollector lets garbage grow to 16 MB plus half of what is live. Go's default would double a large heap.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		heapFloor = make([]byte, 32<<20)
		debug.SetGCPercent(50)
	}
}
