package main

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/dm-gateway/gateway/internal/budget"
)

// usableShare leaves room in a container or a machine for what the runtime does not count, such as the program's code.
const usableShare = 0.9

// limitMemory returns a server's budget, and holds the runtime to it. It is GOMEMLIMIT, or else most of the container's
// memory, or else most of the machine's.
func limitMemory() budget.Options {
	limit := debug.SetMemoryLimit(-1)
	if os.Getenv("GOMEMLIMIT") == "" {
		if available, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil {
			limit = int64(float64(available) * usableShare)
			debug.SetMemoryLimit(limit)
		}
	}
	if limit == math.MaxInt64 { // GOMEMLIMIT=off
		return budget.Options{}
	}
	return budget.Options{Limit: budget.Bytes(limit), LimitHeap: func(left budget.Bytes) { debug.SetMemoryLimit(int64(left)) }}
}
