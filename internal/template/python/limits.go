package python

import (
	"errors"
	"time"
)

const (
	maxReplySize = 32 << 20         // bytes that one template returns
	maxWait      = 30 * time.Second // for a turn, or for the zygote's answer

	maxWorkers           = 8 // at once
	maxWorkersPerProject = 4
)

// Limits are what bounds one worker. It applies all but WallTime to itself before it reads a template.
type Limits struct {
	CPUSeconds  int           `json:"cpuSeconds"`
	MemoryBytes int           `json:"memoryBytes"` // of address space
	Filter      []byte        `json:"filter"`      // a seccomp program; nil where the system has none
	WallTime    time.Duration `json:"-"`
}

// DefaultLimits returns the limits that the documentation states.
func DefaultLimits() Limits {
	return Limits{CPUSeconds: 10, MemoryBytes: 512 << 20, Filter: seccompFilter(), WallTime: 30 * time.Second}
}

// The errors of a worker that was stopped, or never had its turn.
var (
	ErrTooMuchCPU      = errors.New("templates used too much processor time")
	ErrTooMuchMemory   = errors.New("templates used too much memory")
	ErrTooMuchWallTime = errors.New("templates took too long")
	ErrBusy            = errors.New("too many templates are being expanded at once; try again")
)
