package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

const (
	maxLiveRows   = 12
	maxNameColumn = 40
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress prints a line for each step that ends. On a terminal the steps under way are redrawn below those;
// in a pipe each gets a line as it starts.
type progress struct {
	screen *screen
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

func newProgress(s *screen, withPlan bool) *progress {
	return &progress{screen: s, withPlan: withPlan, printed: map[stepID]model.StepState{}}
}

func (v *progress) show(op *operation) {
	var lines []line
	if v.withPlan && len(op.Steps) > 0 {
		v.withPlan, lines = false, append(planLines(planOf(op.Steps)), nil)
	}
	for _, step := range op.Steps {
		v.nameColumn = max(v.nameColumn, min(columnsOf(step.Resource), maxNameColumn))
	}
	steps := slices.SortedStableFunc(slices.Values(op.Steps), func(a, b model.Step) int {
		return cmp.Or(a.Ended, a.Started, op.Ended).Compare(cmp.Or(b.Ended, b.Started, op.Ended))
	})
	for _, step := range steps {
		if v.isNews(step) {
			lines = append(lines, v.stepLine(step))
		}
	}
	var live []line
	if v.screen.size != nil && !op.Done() {
		live = v.liveLines(steps)
	}
	// One write, so that the terminal never shows the rows erased.
	v.screen.write(v.erasure() + v.screen.renderAll(append(lines, live...)))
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
	return plan
}

func (v *progress) isNews(step model.Step) bool {
	if step.State == model.Pending || step.State == model.InProgress && v.screen.size != nil {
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

func (v *progress) stepLine(step model.Step) line {
	w, name := wordingOf(step.Action), padded(span{plain, step.Resource}, v.nameColumn)
	took := faint.of(" in %s", elapsed(step.Ended.Sub(step.Started)))
	switch {
	case step.State == model.Completed:
		return line{{green, "✓ "}, name, {w.style, "  " + w.done}, took}
	case step.State == model.Failed:
		return line{{alarm, "✗ "}, name, {red, "  failed to " + w.verb}}
	case step.State == model.Aborted && step.Started.IsZero():
		return line{{faint, "· "}, name, {faint, "  not started"}}
	case step.State == model.Aborted:
		return line{{yellow, "· "}, name, {yellow, "  stopped while " + w.doing}}
	case v.screen.size == nil:
		return line{{plain, "  "}, name, {plain, "  " + w.doing}}
	}
	return line{v.spin(), name, {plain, "  " + w.doing}, faint.of(" %s", max(time.Since(step.Started), 0).Truncate(time.Second))}
}

func (v *progress) spin() span { return cyan.of("%c ", spinner[v.frame%len(spinner)]) }

func (v *progress) liveLines(steps []model.Step) (lines []line) {
	columns, rows := v.screen.size()
	counts := map[model.StepState]int{}
	for _, step := range steps {
		counts[step.State]++
		if step.State == model.InProgress && len(lines) < min(maxLiveRows, rows-2) {
			lines = append(lines, v.stepLine(step))
		}
	}
	running, waiting := counts[model.InProgress], counts[model.Pending]
	footer := line{faint.of("  %d of %d done, %d under way, %d waiting", len(steps)-running-waiting, len(steps), running, waiting)}
	if len(steps) == 0 {
		footer = line{v.spin(), {faint, "Planning"}}
	}
	lines = append(lines, footer)
	for i, l := range lines {
		lines[i] = l.clipped(columns - 1)
	}
	return lines
}

// erasure takes the cursor back over the rows that are redrawn, and clears them.
func (v *progress) erasure() string {
	if v.liveRows == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", v.liveRows)
}

func (v *progress) erase() {
	v.screen.write(v.erasure())
	v.liveRows = 0
}
