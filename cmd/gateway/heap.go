package main

import "os"

// heapFloor counts as live heap, so that a small heap is not collected after every few megabytes,
// which took a fifth of a plan's time. It is never touched, and so takes no memory.
var heapFloor []byte //nolint:unused // it only has to be reachable

func raiseHeapFloor() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		heapFloor = make([]byte, 16<<20)
	}
}
