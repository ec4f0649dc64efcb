package render

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

const (
	// commentBudget is what the blocks may take of the 65,536 characters that GitHub allows a comment.
	commentBudget = 60_000
	// foldedFrom is the number of lines from which a block is folded.
	foldedFrom = 30
	// maxCommentLine keeps one long value from using up the budget.
	maxCommentLine = 400
)

// comment is Markdown for a pull request. Users' text goes only into code blocks, where nothing is markup.
type comment struct {
	text    strings.Builder
	leftOut int
}

// newComment begins with a mark by which a CI job finds the deployment's comment again.
func newComment(project, deployment string) *comment {
	c := &comment{}
	project = url.QueryEscape(project)
	deployment = url.QueryEscape(deployment)
	fmt.Fprintf(&c.text, "<!-- gateway-plan %s/%s -->\n### Plan for `%[2]s` in `%[1]s`\n\n", project, deployment)
	return c
}

// block adds as many of the lines as the budget has room for.
func (c *comment) block(title string, lines []tty.Line, mayFold bool) {
	var rows []string
	fence := "```"
	size := c.text.Len()
	for _, l := range lines {
		row := (&tty.Screen{}).Render(l)
		if runes := []rune(row); len(runes) > maxCommentLine {
			row = string(runes[:maxCommentLine]) + "…"
		}
		if size += len(row) + 1; size > commentBudget {
			break
		}
		for strings.Contains(row, fence) {
			fence += "`"
		}
		rows = append(rows, row)
	}
	c.leftOut += len(lines) - len(rows)
	if len(rows) == 0 {
		return
	}
	code := fence + "diff\n" + strings.TrimRight(strings.Join(rows, "\n"), "\n") + "\n" + fence
	if mayFold && len(rows) >= foldedFrom {
		fmt.Fprintf(&c.text, "<details><summary>%s</summary>\n\n%s\n\n</details>\n\n", title, code)
	} else {
		fmt.Fprintf(&c.text, "**%s**\n\n%s\n\n", title, code)
	}
}

func (c *comment) String() string {
	if c.leftOut > 0 {
		return c.text.String() + fmt.Sprintf("**This comment leaves out %s.** Run the command without `--output markdown` to see all.\n", Count(c.leftOut, "line"))
	}
	return c.text.String()
}

// PlanMarkdown puts first what a reviewer must not miss. Saved is nil unless the plan is.
func PlanMarkdown(project, deployment string, plan *model.Plan, saved *model.SavedPlan) string {
	c := newComment(project, deployment)
	fmt.Fprintf(&c.text, "**%s.**\n\n", cmp.Or(Tally(plan.Changes, func(w Wording) string { return "to " + w.Verb }), "No changes"))
	if lost := countLosses(plan); lost > 0 {
		fmt.Fprintf(&c.text, "> [!CAUTION]\n> The data in %s is lost.\n\n", Count(lost, "resource"))
	}
	if plan.Refusals() != nil {
		c.text.WriteString("> [!WARNING]\n> This plan is refused, and cannot be applied.\n\n")
	}
	if saved != nil {
		c.block("Saved", SavedFacts(saved), false)
	}
	var losses, deletions, others, warnings []tty.Line
	for _, change := range plan.Changes {
		switch {
		case change.DataLoss:
			losses = append(losses, changeLines(change)...)
		case change.Action == model.Delete || change.Action == model.Replace:
			deletions = append(deletions, changeLines(change)...)
		default:
			others = append(append(others, changeLines(change)...), nil)
		}
	}
	for _, warning := range WarningsBeside(plan) {
		warnings = append(warnings, tty.Paragraph(nil, "  ", tty.Plain, WarningText(warning))...)
	}
	c.block("Lost data", losses, false)
	c.block("Deletions and replacements", deletions, false)
	c.block("Refused", FaultLines(plan.Refusals()), false)
	c.block("Warnings", warnings, true)
	c.block("Changes", others, true)
	c.block("Changed outside, and kept", DriftLines(plan.Drift), true)
	return c.String()
}

// FailureMarkdown takes the place of a plan that could not be made, so that no older one stays in the comment.
func FailureMarkdown(project, deployment string, faults model.Faults) string {
	c := newComment(project, deployment)
	c.block("The plan failed", FaultLines(faults), false)
	return c.String()
}
