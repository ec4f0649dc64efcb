package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// wording is how an action is shown.
type wording struct {
	action            model.Action
	sign              string
	style             style
	verb, doing, done string
}

// wordings is in the order of a summary.
var wordings = []wording{
	{model.Create, "+", green, "create", "creating", "created"},
	{model.Acquire, "=", cyan, "acquire", "acquiring", "acquired"},
	{model.Update, "~", yellow, "update", "updating", "updated"},
	{model.Replace, "±", magenta, "replace", "replacing", "replaced"},
	{model.Move, ">", cyan, "move", "moving", "moved"},
	{model.Run, "*", cyan, "run", "running", "run"},
	{model.Delete, "-", red, "delete", "deleting", "deleted"},
	{model.Abandon, "/", yellow, "abandon", "abandoning", "abandoned"},
}

func wordingOf(action model.Action) wording {
	if i := slices.IndexFunc(wordings, func(w wording) bool { return w.action == action }); i >= 0 {
		return wordings[i]
	}
	word := cmp.Or(strings.ToLower(string(action)), "check")
	return wording{action, "?", plain, word, word, word}
}

// tally counts changes by action, as in "2 to create, 1 to update".
func tally(changes []model.Change, word func(wording) string) string {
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

// planLines is a plan as a diff, with its summary last.
func planLines(plan *model.Plan) (lines []line) {
	if len(plan.Drift) > 0 {
		lines = append(lines, line{{bold, "Changed outside, and kept"}, {plain, " (--fix-drift puts the config's values back):"}}, nil)
		lines = append(lines, driftLines(plan.Drift)...)
	}
	for _, change := range plan.Changes {
		lines = append(append(lines, changeLines(change)...), nil)
	}
	if len(plan.Changes) == 0 {
		return append(lines, line{{green, "No changes."}})
	}
	summary := line{{bold, "Plan: "}, {plain, tally(plan.Changes, func(w wording) string { return "to " + w.verb }) + "."}}
	if lost := countLosses(plan); lost > 0 {
		summary = append(summary, alarm.of(" The data in %s is lost.", count(lost, "resource")))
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

func changeLines(change model.Change) []line {
	w := wordingOf(change.Action)
	lines := []line{{w.style.of("%s %s ", w.sign, w.verb), {bold, change.Resource}, {faint, "  " + change.Type}}}
	remark := func(applies bool, s style, text string) {
		if applies {
			lines = append(lines, paragraph(line{{plain, "    "}}, "    ", s, text)...)
		}
	}
	remark(change.MovedFrom != "", cyan, "was named "+change.MovedFrom)
	remark(change.FullName != "" && change.Project == "", faint, change.FullName)
	remark(change.Project != "", faint, change.FullName+" in project "+change.Project)
	remark(change.Note != "", cyan, change.Note)
	remark(change.DataLoss, alarm, "its data is lost")
	remark(change.Refusal != "", alarm, "refused: "+change.Refusal)
	remark(change.NoPrecondition, faint, "its API cannot guard this write against another made at the same time")
	for _, field := range change.Fields {
		lines = append(lines, fieldLines(field)...)
	}
	return lines
}

func fieldLines(field model.Field) (lines []line) {
	var remarks line
	switch field.Reason {
	case model.ByDrift:
		remarks = append(remarks, span{cyan, "  (undoes drift)"})
	case model.ByDependency:
		remarks = append(remarks, span{cyan, "  (follows a reference)"})
	}
	if field.ForcesReplacement {
		remarks = append(remarks, span{alarm, "  (forces replacement)"})
	}
	leaf := func(s style, sign string) func(string, any) {
		return func(path string, value any) {
			row := append(line{s.of("    %s ", sign), {plain, path + ": "}, {s, literal(value)}}, pending(field, value)...)
			lines = append(lines, append(row, remarks...))
		}
	}
	path := cmp.Or(field.Label, field.Path)
	from, wasText := field.From.(string)
	to, isText := field.To.(string)
	switch {
	case field.From == nil:
		eachLeaf(path, field.To, leaf(green, "+"))
	case field.To == nil:
		eachLeaf(path, field.From, leaf(red, "-"))
	case wasText && isText && strings.Contains(from+to, "\n"):
		lines = append([]line{append(line{{yellow, "    ~ "}, {plain, path + ":"}}, remarks...)}, textDiff(from, to)...)
	default:
		row := line{{yellow, "    ~ "}, {plain, path + ": "}, {red, literal(field.From)}, {plain, " → "}, {green, literal(field.To)}}
		lines = append(lines, slices.Concat(row, pending(field, field.To), remarks))
	}
	return lines
}

func pending(field model.Field, value any) line {
	if field.Unknown && strings.Contains(literal(value), "$(") {
		return line{{faint, "  (known after apply)"}}
	}
	return nil
}

// textDiff shows the lines between the start and the end that two texts share.
func textDiff(from, to string) (lines []line) {
	before, after := strings.Split(from, "\n"), strings.Split(to, "\n")
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	for _, row := range before {
		lines = append(lines, line{{red, "        - " + row}})
	}
	for _, row := range after {
		lines = append(lines, line{{green, "        + " + row}})
	}
	return lines
}

// driftLines shows what others did, given the changes that would undo it.
func driftLines(undo []model.Change) (lines []line) {
	for _, change := range undo {
		lines = append(lines, line{{yellow, "! "}, {bold, change.Resource}, {faint, "  " + change.Type}})
		if change.Note != "" {
			lines = append(lines, line{{red, "    " + change.Note}})
		}
		for _, field := range change.Fields {
			expected := "declared: "
			if field.Reason == model.ByUndeclared {
				expected = "undeclared, was: "
			}
			lines = append(lines, line{
				{plain, "    " + cmp.Or(field.Label, field.Path) + ": "}, {yellow, literal(field.From)},
				{faint, "  (" + expected + literal(field.To) + ")"},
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

// literal writes a value as JSON on one line.
func literal(value any) string {
	if value == nil {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(text.String(), "\n")
}
