package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/deployment/parallel"
)

// A job is a command's work on one deployment of an estate. It has a program and a client of its own.
type job func(ctx context.Context, p *program, api *client, m *member) error

// jobState is how a job ended.
type jobState string

const (
	jobDone    jobState = "DONE"
	jobFailed  jobState = "FAILED"
	jobSkipped jobState = "SKIPPED"
)

// jobResult is one deployment's part of a command's result.
type jobResult struct {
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
func (e *estate) run(ctx context.Context, p *program, api *client, waits parallel.Graph, do job, redirect func(*program, *jobResult)) []*jobResult {
	results := make([]*jobResult, len(e.members))
	for i, m := range e.members {
		results[i] = &jobResult{Project: m.Project, Name: m.Name, State: jobSkipped, label: e.label(m)}
	}
	waits.Walk(func(i int) bool {
		if ctx.Err() != nil {
			return false
		}
		m, result := e.members[i], results[i]
		own := *p
		own.project = m.Project
		own.deployment = m.Name
		redirect(&own, result)
		result.State = jobDone
		if err := do(ctx, &own, api.in(m.Project), m); err != nil {
			result.State = jobFailed
			own.report(err)
		}
		if p.wantsJSON() {
			result.Result = result.stdout.Bytes()
		}
		return result.State == jobDone
	})
	return results
}

func (e *estate) label(m *member) string {
	for _, other := range e.members {
		if other.Project != m.Project {
			return m.id()
		}
	}
	return m.Name
}

// runQuietly holds back all that the jobs print.
func (e *estate) runQuietly(ctx context.Context, p *program, api *client, do job) []*jobResult {
	return e.run(ctx, p, api, e.waits, do, func(own *program, result *jobResult) {
		own.stdout = p.stdout.to(&result.stdout)
		own.stderr = p.stderr.to(&result.stderr)
	})
}

// runAloud lets the jobs print as they go, each line after its deployment's name. Jobs that ask run one at a time instead.
func (e *estate) runAloud(ctx context.Context, p *program, api *client, asking bool, do job) []*jobResult {
	waits := e.waits
	if asking {
		waits = make(parallel.Graph, len(e.members))
		for i := 1; i < len(waits); i++ {
			waits[i] = []int{i - 1}
		}
	}
	width := 0
	for _, m := range e.members {
		width = max(width, columnsOf(e.label(m)))
	}
	var turn sync.Mutex
	return e.run(ctx, p, api, waits, do, func(own *program, result *jobResult) {
		if asking {
			p.narration().print(result.heading()...)
		} else {
			lead := line{padded(span{bold, result.label}, width), {faint, " | "}}
			own.stdout = p.stdout.to(&leadWriter{turn: &turn, screen: p.stdout, lead: lead})
			own.stderr = p.stderr.to(&leadWriter{turn: &turn, screen: p.stderr, lead: lead})
		}
		if p.wantsJSON() {
			own.stdout = p.stdout.to(&result.stdout)
		}
	})
}

// to returns a screen with the same colours, which cannot be redrawn.
func (s *screen) to(out io.Writer) *screen { return &screen{out: out, colour: s.colour} }

// leadWriter starts each line with a lead, and leaves out empty ones. It is given whole lines.
type leadWriter struct {
	turn   *sync.Mutex
	screen *screen
	lead   line
}

func (w *leadWriter) Write(text []byte) (int, error) {
	w.turn.Lock()
	defer w.turn.Unlock()
	for row := range strings.Lines(string(text)) {
		if row != "\n" {
			w.screen.write(w.screen.render(w.lead) + row)
		}
	}
	return len(text), nil
}

func (r *jobResult) heading() []line { return []line{nil, {bold.of("== %s ==", r.label)}, nil} }

// showAll prints what was held back, in order.
func (p *program) showAll(results []*jobResult, done string) error {
	for _, result := range results {
		if result.State == jobSkipped {
			continue
		}
		p.narration().print(result.heading()...)
		p.stderr.write(result.stderr.String())
		if !p.wantsJSON() {
			p.stdout.write(result.stdout.String())
		}
	}
	return p.concludeAll(results, done)
}

// requireAll prints the failures among checks that were made before any change.
func (p *program) requireAll(checks []*jobResult) error {
	passed := true
	for _, check := range checks {
		passed = passed && check.State == jobDone
		switch check.State {
		case jobFailed:
			p.stderr.print(check.heading()...)
			p.stderr.write(check.stderr.String())
		default:
			check.State = jobSkipped
			check.Result = nil
		}
	}
	if passed {
		return nil
	}
	return withHint(p.concludeAll(checks, "started"), "Nothing was changed.")
}

// concludeAll gives the command's document, and its error unless every job is done.
func (p *program) concludeAll(results []*jobResult, done string) error {
	var undone []string
	for _, result := range results {
		if result.State != jobDone {
			undone = append(undone, fmt.Sprintf("%s (%s)", result.label, inWords(result.State)))
		}
	}
	p.answered = true
	if err := p.answer(map[string][]*jobResult{"deployments": results}, nil); err != nil || undone == nil {
		return err
	}
	return fmt.Errorf("not %s: %s", done, strings.Join(undone, ", "))
}
