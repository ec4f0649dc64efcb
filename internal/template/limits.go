package template

import (
	"errors"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
)

// Limits on one expansion. Deployment Manager allowed 1 MB of source, 1 MB expanded and 10,000 resources.
const (
	MaxSourceSize    = 10 << 20         // bytes of config and imports together
	MaxRenderedSize  = 32 << 20         // bytes that one template returns
	MaxExpandedSize  = document.MaxSize // of all templates' results, and of the manifest, as document.Node.Size counts
	MaxResources     = 50_000           // template instances included
	MaxDependencies  = 1_000_000        // dependsOn entries, with instances written out
	MaxTemplateDepth = 32
	MaxCPUTime       = 10 * time.Second
	MaxWallTime      = 30 * time.Second
	MaxMemory        = 512 << 20 // bytes of the worker's address space

	maxProblems    = 100
	maxOutputChain = 1000 // outputs that each refer to the next
)

// Limits on the workers that run at once. An expansion waits for its turn for up to MaxWallTime.
const (
	MaxWorkers           = 8
	MaxWorkersPerProject = 4
)

// The errors of an expansion that was stopped.
var (
	ErrTooMuchCPU      = errors.New("templates used too much processor time")
	ErrTooMuchMemory   = errors.New("templates used too much memory")
	ErrTooMuchWallTime = errors.New("templates took too long")
	ErrBusy            = errors.New("too many templates are being expanded at once; try again")
)
