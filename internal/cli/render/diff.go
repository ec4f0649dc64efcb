// Package render words what the API returns: plans, progress, faults and types. It makes no calls.
package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// Wording is how an action is shown.
type Wording struct {
	action            model.Action
	sign              string
	style             tty.Style
	Verb, Doing, Done string
}

// wordings is in the order of a summary.
var wordings = []Wording{
	{model.Create, "+", tty.Green, "create", "creating", "created"},
	{model.Acquire, "=", tty.Cyan, "acquire", "acquiring", "acquired"},
	{model.Update, "~", tty.Yellow, "update", "updating", "updated"},
	{model.Replace, "±", tty.Magenta, "replace", "replacing", "replaced"},
	{model.Move, ">", tty.Cyan, "move", "moving", "moved"},
	{model.Run, "*", tty.Cyan, "run", "running", "run"},
	{model.Delete, "-", tty.Red, "delete", "deleting", "deleted"},
	{model.Abandon, "/", tty.Yellow, "abandon", "abandoning", "abandoned"},
}

// WordingOf returns the words for an action.
func WordingOf(action model.Action) Wording {
	if i := slices.IndexFunc(wordings, func(w Wording) bool { return w.action == action }); i >= 0 {
		return wordings[i]
	}
	word := cmp.Or(strings.ToLower(string(action)), "check")
	return Wording{action, "?", tty.Plain, word, word, word}
}

// Tally counts changes by action, as in "2 to create, 1 to update".
func Tally(changes []model.Change, word func(Wording) string) string {
	counts := map[model.Action]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	var parts []string
	for _, w := range wordings {
		if n := counts[w.action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, word(w)))
		}
	}
	return strings.Join(parts, ", ")
}

// PlanLines is a plan as a diff, with its summary last.
func PlanLines(plan *model.Plan) (lines []tty.Line) {
	if len(plan.Drift) > 0 {
		lines = append(lines, tty.Line{tty.Bold.Text("Changed outside, and kept"), tty.Plain.Text(" (--fix-drift puts the config's values back):")}, nil)
		lines = append(lines, DriftLines(plan.Drift)...)
	}
	for _, change := range plan.Changes {
		lines = append(append(lines, changeLines(change)...), nil)
	}
	if len(plan.Changes) == 0 {
		return append(lines, tty.Line{tty.Green.Text("No changes.")})
	}
	summary := tty.Line{tty.Bold.Text("Plan: "), tty.Plain.Text(Tally(plan.Changes, func(w Wording) string { return "to " + w.Verb }) + ".")}
	if lost := countLosses(plan); lost > 0 {
		summary = append(summary, tty.Alarm.Textf(" The data in %s is lost.", Count(lost, "resource")))
	}
	return append(lines, summary)
}

func countLosses(plan *model.Plan) (lost int) {
	for _, change := range plan.Changes {
		if change.DataLoss {
			lost++
		}
	}
	return lost
}

func changeLines(change model.Change) []tty.Line {
	w := WordingOf(change.Action)
	lines := []tty.Line{{w.style.Textf("%s %s ", w.sign, w.Verb), tty.Bold.Text(change.Resource), tty.Faint.Text("  " + change.Type)}}
	remark := func(applies bool, s tty.Style, text string) {
		if applies {
			lines = append(lines, tty.Paragraph(tty.Line{tty.Plain.Text("    ")}, "    ", s, text)...)
		}
	}
	remark(change.MovedFrom != "", tty.Cyan, "was named "+change.MovedFrom)
	remark(change.FullName != "" && change.Project == "", tty.Faint, change.FullName)
	remark(change.Project != "", tty.Faint, change.FullName+" in project "+change.Project)
	remark(change.Note != "", tty.Cyan, change.Note)
	remark(change.DataLoss, tty.Alarm, "its data is lost")
	remark(change.Refusal != "", tty.Alarm, "refused: "+change.Refusal)
	remark(change.NoPrecondition, tty.Faint, "its API cannot guard this write against another made at the same time")
	for _, field := range inReadingOrder(change.Fields) {
		lines = append(lines, fieldLines(field)...)
	}
	return lines
}

// inReadingOrder puts the removals first if one shares its path with another change, as when a list's element gives way to a new one.
// Shown last, it would seem to take away what was just set.
func inReadingOrder(fields []model.Field) []model.Field {
	var removals, others []model.Field
	shown := map[string]bool{}
	for _, field := range fields {
		if field.To == nil {
			removals = append(removals, field)
			continue
		}
		others = append(others, field)
		shown[cmp.Or(field.Label, field.Path)] = true
	}
	if slices.ContainsFunc(removals, func(field model.Field) bool { return shown[cmp.Or(field.Label, field.Path)] }) {
		return append(removals, others...)
	}
	return fields
}

func fieldLines(field model.Field) (lines []tty.Line) {
	var remarks tty.Line
	switch field.Reason {
	case model.ByDrift:
		remarks = append(remarks, tty.Cyan.Text("  (undoes drift)"))
	case model.ByDependency:
		remarks = append(remarks, tty.Cyan.Text("  (follows a reference)"))
	}
	if field.ForcesReplacement {
		remarks = append(remarks, tty.Alarm.Text("  (forces replacement)"))
	}
	leaf := func(s tty.Style, sign string) func(string, any) {
		return func(path string, value any) {
			row := append(tty.Line{s.Textf("    %s ", sign), tty.Plain.Text(path + ": "), s.Text(Literal(value))}, pending(field, value)...)
			lines = append(lines, append(row, remarks...))
		}
	}
	path := cmp.Or(field.Label, field.Path)
	from, wasText := field.From.(string)
	to, isText := field.To.(string)
	switch {
	case field.From == nil:
		eachLeaf(path, field.To, leaf(tty.Green, "+"))
	case field.To == nil:
		eachLeaf(path, field.From, leaf(tty.Red, "-"))
	case wasText && isText && strings.Contains(from+to, "\n"):
		lines = append([]tty.Line{append(tty.Line{tty.Yellow.Text("    ~ "), tty.Plain.Text(path + ":")}, remarks...)}, textDiff(from, to)...)
	default:
		row := tty.Line{tty.Yellow.Text("    ~ "), tty.Plain.Text(path + ": "), tty.Red.Text(Literal(field.From)), tty.Plain.Text(" → "), tty.Green.Text(Literal(field.To))}
		lines = append(lines, slices.Concat(row, pending(field, field.To), remarks))
	}
	return lines
}

func pending(field model.Field, value any) tty.Line {
	if field.Unknown && strings.Contains(Literal(value), "$(") {
		return tty.Line{tty.Faint.Text("  (known after apply)")}
	}
	return nil
}

// textDiff shows the lines between the start and the end that two texts share.
func textDiff(from, to string) (lines []tty.Line) {
	before, after := strings.Split(from, "\n"), strings.Split(to, "\n")
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	for _, row := range before {
		lines = append(lines, tty.Line{tty.Red.Text("        - " + row)})
	}
	for _, row := range after {
		lines = append(lines, tty.Line{tty.Green.Text("        + " + row)})
	}
	return lines
}

// DriftLines shows what others did, given the changes that would undo it.
func DriftLines(undo []model.Change) (lines []tty.Line) {
	for _, change := range undo {
		lines = append(lines, tty.Line{tty.Yellow.Text("! "), tty.Bold.Text(change.Resource), tty.Faint.Text("  " + change.Type)})
		if change.Note != "" {
			lines = append(lines, tty.Line{tty.Red.Text("    " + change.Note)})
		}
		for _, field := range change.Fields {
			expected := "declared: "
			if field.Reason == model.ByUndeclared {
				expected = "undeclared, was: "
			}
			lines = append(lines, tty.Line{
				tty.Plain.Text("    " + cmp.Or(field.Label, field.Path) + ": "), tty.Yellow.Text(Literal(field.From)),
				tty.Faint.Text("  (" + expected + Literal(field.To) + ")"),
			})
		}
		lines = append(lines, nil)
	}
	return lines
}

// eachLeaf visits a value's scalars and its lists of scalars, with their paths.
func eachLeaf(path string, value any, visit func(path string, value any)) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch {
	case len(object) > 0:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			step := document.Path{}.Field(key).String()
			if path != "" && !strings.HasPrefix(step, "[") {
				step = "." + step
			}
			eachLeaf(path+step, object[key], visit)
		}
	case slices.ContainsFunc(list, func(item any) bool { _, nested := item.(map[string]any); return nested }):
		for i, item := range list {
			element, _ := item.(map[string]any)
			name, _ := element["name"].(string)
			eachLeaf(path+"["+cmp.Or(name, strconv.Itoa(i))+"]", item, visit)
		}
	default:
		visit(path, value)
	}
}

// Literal writes a value as JSON on one line.
func Literal(value any) string {
	if value == nil {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(text.String(), "\n")
}
