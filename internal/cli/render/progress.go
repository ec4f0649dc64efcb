package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

const (
	maxLiveRows   = 12
	maxNameColumn = 40
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Progress prints a line for each step that ends. On a terminal the steps under way are redrawn below those;
// in a pipe each gets a line as it starts.
type Progress struct {
	screen *tty.Screen
	// withPlan prints the steps as a plan when they first appear.
	withPlan bool

	printed    map[stepID]model.StepState
	nameColumn int
	liveRows   int
	frame      int
}

// stepID tells the two steps of a replacement apart.
type stepID struct {
	resource, fullName string
	removal            bool
}

// NewProgress returns a view that shows nothing yet.
func NewProgress(s *tty.Screen, withPlan bool) *Progress {
	return &Progress{screen: s, withPlan: withPlan, printed: map[stepID]model.StepState{}}
}

// Show brings the screen up to date with an operation.
func (v *Progress) Show(op *client.Operation) {
	var lines []tty.Line
	if v.withPlan && len(op.Steps) > 0 {
		v.withPlan = false
		// With no changes, the steps are those that could not be planned, and "No changes" would be untrue.
		if plan := planOf(op.Steps); len(plan.Changes) > 0 {
			lines = append(PlanLines(plan), nil)
		}
	}
	for _, step := range op.Steps {
		v.nameColumn = max(v.nameColumn, min(tty.ColumnsOf(step.Resource), maxNameColumn))
	}
	steps := slices.SortedStableFunc(slices.Values(op.Steps), func(a, b model.Step) int {
		return cmp.Or(a.Ended, a.Started, op.Ended).Compare(cmp.Or(b.Ended, b.Started, op.Ended))
	})
	for _, step := range steps {
		if v.isNews(step) {
			lines = append(lines, v.stepLine(step))
		}
	}
	var live []tty.Line
	if v.screen.Size != nil && !op.Done() {
		live = v.liveLines(steps)
	}
	// One write, so that the terminal never shows the rows erased.
	v.screen.Write(v.erasure() + v.screen.RenderAll(append(lines, live...)))
	v.liveRows = len(live)
	v.frame++
}

func planOf(steps []model.Step) *model.Plan {
	plan := &model.Plan{}
	for _, step := range steps {
		if step.Action != "" {
			plan.Changes = append(plan.Changes, step.Change)
		}
	}
	plan.Changes = model.JoinReplacements(plan.Changes)
	return plan
}

func (v *Progress) isNews(step model.Step) bool {
	if step.State == model.Pending || step.State == model.InProgress && v.screen.Size != nil {
		return false
	}
	id := stepID{resource: step.Resource}
	if step.Action == model.Delete || step.Action == model.Abandon {
		id.removal, id.fullName = true, step.FullName
	}
	news := v.printed[id] != step.State
	v.printed[id] = step.State
	return news
}

func (v *Progress) stepLine(step model.Step) tty.Line {
	w, name := WordingOf(step.Action), tty.Padded(tty.Plain.Text(step.Resource), v.nameColumn)
	took := tty.Faint.Textf(" in %s", Elapsed(step.Ended.Sub(step.Started)))
	switch {
	case step.State == model.Completed && step.Action == model.Delete && step.Note != "":
		// The note, which the plan shows, may say that it was gone already, or is only disabled.
		return tty.Line{tty.Green.Text("✓ "), name, w.style.Text("  removed"), took}
	case step.State == model.Completed:
		return tty.Line{tty.Green.Text("✓ "), name, w.style.Text("  " + w.Done), took}
	case step.State == model.Failed:
		return tty.Line{tty.Alarm.Text("✗ "), name, tty.Red.Text("  failed to " + w.Verb)}
	case step.State == model.Aborted && step.Started.IsZero():
		return tty.Line{tty.Faint.Text("· "), name, tty.Faint.Text("  not started")}
	case step.State == model.Aborted:
		return tty.Line{tty.Yellow.Text("· "), name, tty.Yellow.Text("  stopped while " + w.Doing)}
	case v.screen.Size == nil:
		return tty.Line{tty.Plain.Text("  "), name, tty.Plain.Text("  " + w.Doing)}
	}
	return tty.Line{v.spin(), name, tty.Plain.Text("  " + w.Doing), tty.Faint.Textf(" %s", max(time.Since(step.Started), 0).Truncate(time.Second))}
}

func (v *Progress) spin() tty.Span { return tty.Cyan.Textf("%c ", spinner[v.frame%len(spinner)]) }

func (v *Progress) liveLines(steps []model.Step) (lines []tty.Line) {
	columns, rows := v.screen.Size()
	counts := map[model.StepState]int{}
	for _, step := range steps {
		counts[step.State]++
		if step.State == model.InProgress && len(lines) < min(maxLiveRows, rows-2) {
			lines = append(lines, v.stepLine(step))
		}
	}
	running, waiting := counts[model.InProgress], counts[model.Pending]
	footer := tty.Line{tty.Faint.Textf("  %d of %d done, %d under way, %d waiting", len(steps)-running-waiting, len(steps), running, waiting)}
	if len(steps) == 0 {
		footer = tty.Line{v.spin(), tty.Faint.Text("Planning")}
	}
	lines = append(lines, footer)
	for i, l := range lines {
		lines[i] = l.Clipped(columns - 1)
	}
	return lines
}

// erasure takes the cursor back over the rows that are redrawn, and clears them.
func (v *Progress) erasure() string {
	if v.liveRows == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", v.liveRows)
}

// Erase removes the rows that are redrawn.
func (v *Progress) Erase() {
	v.screen.Write(v.erasure())
	v.liveRows = 0
}
