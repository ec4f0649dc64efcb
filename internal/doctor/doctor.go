// Package doctor finds out in one go what a gateway lacks, and how to get it. It asks the gateway's own parts, and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// timeLimit is for each check. They all run at once.
	timeLimit = 30 * time.Second
	// cleanUpTime lets a check that is out of time end the processes that it started.
	cleanUpTime = 2 * time.Second
)

// Status is how a check went.
type Status string

// The statuses. Only Failed makes a report fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Finding is the result of one check.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Hint says what to do about it.
	Hint string `json:"hint,omitempty"`
}

// Check looks at one thing that a gateway needs.
type Check struct {
	Name string
	// Run leaves the finding's Check empty.
	Run func(context.Context) Finding
	// IfSilent is the hint for when Run is out of time.
	IfSilent string
}

// Report has a finding for each check, in their order.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// Examine runs the checks. It returns in time even if one never does.
func Examine(ctx context.Context, checks []Check) Report {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	findings := make([]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			findings[i] = check.await(ctx)
			findings[i].Check = check.Name
		})
	}
	running.Wait()
	failed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Failed })
	return Report{OK: !failed, Findings: findings}
}

func (c Check) await(ctx context.Context) Finding {
	done := make(chan Finding, 1)
	go func() { done <- c.Run(ctx) }()
	select {
	case finding := <-done:
		if ctx.Err() == nil {
			return finding
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(cleanUpTime):
		}
	}
	return Finding{Status: Failed, Message: fmt.Sprintf("there was no answer in %v", timeLimit), Hint: c.IfSilent}
}

func passed(format string, args ...any) Finding {
	return Finding{Status: OK, Message: fmt.Sprintf(format, args...)}
}

func failed(err error, hint string) Finding {
	return Finding{Status: Failed, Message: err.Error(), Hint: hint}
}

func skipped(why string) Finding { return Finding{Status: Skipped, Message: why} }
