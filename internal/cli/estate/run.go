package estate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
)

// A Job is a command's work on one deployment of an estate. It has a session and a client of its own.
type Job func(ctx context.Context, p *session.Session, api *client.Client, m *configfile.Config) error

// jobState is how a job ended.
type jobState string

const (
	jobDone    jobState = "DONE"
	jobFailed  jobState = "FAILED"
	jobSkipped jobState = "SKIPPED"
)

// Result is one deployment's part of a command's result.
type Result struct {
	Project string   `json:"project"`
	Name    string   `json:"name"`
	State   jobState `json:"state"`
	// Result is the document that the command gives for that deployment alone.
	Result json.RawMessage `json:"result,omitempty"`

	// label is the name, with the project if the estate has several.
	label string
	// stdout and stderr have what was held back.
	stdout, stderr bytes.Buffer
}

// run does the job for each deployment once those that it waits for have succeeded. Redirect chooses where it prints.
func (e *Estate) run(ctx context.Context, p *session.Session, api *client.Client, waits parallel.Graph, do Job, redirect func(*session.Session, *Result)) []*Result {
	results := make([]*Result, len(e.Configs))
	for i, m := range e.Configs {
		results[i] = &Result{Project: m.Project, Name: m.Name, State: jobSkipped, label: e.label(m)}
	}
	waits.Walk(func(i int) bool {
		if ctx.Err() != nil {
			return false
		}
		m, result := e.Configs[i], results[i]
		own := *p
		own.Project = m.Project
		own.Deployment = m.Name
		redirect(&own, result)
		result.State = jobDone
		if err := do(ctx, &own, api.In(m.Project), m); err != nil {
			result.State = jobFailed
			own.Report(err)
		}
		if p.WantsJSON() {
			result.Result = result.stdout.Bytes()
		}
		return result.State == jobDone
	})
	return results
}

func (e *Estate) label(m *configfile.Config) string {
	for _, other := range e.Configs {
		if other.Project != m.Project {
			return m.ID()
		}
	}
	return m.Name
}

// RunQuietly holds back all that the jobs print.
func (e *Estate) RunQuietly(ctx context.Context, p *session.Session, api *client.Client, do Job) []*Result {
	return e.run(ctx, p, api, e.waits, do, func(own *session.Session, result *Result) {
		own.Stdout = p.Stdout.To(&result.stdout)
		own.Stderr = p.Stderr.To(&result.stderr)
	})
}

// RunAloud lets the jobs print as they go, each line after its deployment's name. Jobs that ask run one at a time instead.
func (e *Estate) RunAloud(ctx context.Context, p *session.Session, api *client.Client, asking bool, do Job) []*Result {
	waits := e.waits
	if asking {
		waits = make(parallel.Graph, len(e.Configs))
		for i := 1; i < len(waits); i++ {
			waits[i] = []int{i - 1}
		}
	}
	width := 0
	for _, m := range e.Configs {
		width = max(width, tty.ColumnsOf(e.label(m)))
	}
	var turn sync.Mutex
	return e.run(ctx, p, api, waits, do, func(own *session.Session, result *Result) {
		if asking {
			p.Narration().Print(result.heading()...)
		} else {
			lead := tty.Line{tty.Padded(tty.Bold.Text(result.label), width), tty.Faint.Text(" | ")}
			own.Stdout = p.Stdout.To(&tty.LeadWriter{Turn: &turn, Screen: p.Stdout, Lead: lead})
			own.Stderr = p.Stderr.To(&tty.LeadWriter{Turn: &turn, Screen: p.Stderr, Lead: lead})
		}
		if p.WantsJSON() {
			own.Stdout = p.Stdout.To(&result.stdout)
		}
	})
}

func (r *Result) heading() []tty.Line {
	return []tty.Line{nil, {tty.Bold.Textf("== %s ==", r.label)}, nil}
}

// ShowAll prints what was held back, in order.
func ShowAll(p *session.Session, results []*Result, done string) error {
	for _, result := range results {
		if result.State == jobSkipped {
			continue
		}
		p.Narration().Print(result.heading()...)
		p.Stderr.Write(result.stderr.String())
		if !p.WantsJSON() {
			p.Stdout.Write(result.stdout.String())
		}
	}
	return ConcludeAll(p, results, done)
}

// RequireAll prints the failures among checks that were made before any change.
func RequireAll(p *session.Session, checks []*Result) error {
	passed := true
	for _, check := range checks {
		passed = passed && check.State == jobDone
		switch check.State {
		case jobFailed:
			p.Stderr.Print(check.heading()...)
			p.Stderr.Write(check.stderr.String())
		default:
			check.State = jobSkipped
			check.Result = nil
		}
	}
	if passed {
		return nil
	}
	return client.WithHint(ConcludeAll(p, checks, "started"), "Nothing was changed.")
}

// ConcludeAll gives the command's document, and its error unless every job is done.
func ConcludeAll(p *session.Session, results []*Result, done string) error {
	var undone []string
	for _, result := range results {
		if result.State != jobDone {
			undone = append(undone, fmt.Sprintf("%s (%s)", result.label, render.InWords(result.State)))
		}
	}
	p.Answered = true
	if err := p.Answer(map[string][]*Result{"deployments": results}, nil); err != nil || undone == nil {
		return err
	}
	return fmt.Errorf("not %s: %s", done, strings.Join(undone, ", "))
}
