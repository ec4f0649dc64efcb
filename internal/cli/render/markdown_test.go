package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func TestMarkdownFitsACommentAndPutsLossesFirst(t *testing.T) {
	plan := &model.Plan{}
	for i := range 3000 {
		fields := []model.Field{{Path: "description", To: strings.Repeat("é", 1000)}}
		plan.Changes = append(plan.Changes, model.Change{Resource: fmt.Sprint("new", i), Action: model.Create, Fields: fields})
	}
	plan.Changes = append(plan.Changes, model.Change{Resource: "queue", Action: model.Delete}, model.Change{Resource: "orders", Action: model.Delete, DataLoss: true})
	text := PlanMarkdown("p", "shop", plan, nil)
	if len(text) > 65_536 {
		t.Errorf("it has %d bytes", len(text))
	}
	for _, want := range []string{"The data in 1 resource is lost", "- delete orders", "- delete queue", "<details>", "+ create new0", "</details>", "leaves out"} {
		var found bool
		if _, text, found = strings.Cut(text, want); !found {
			t.Fatalf("%q is missing or out of order", want)
		}
	}
}

func TestMarkdownKeepsUsersTextInsideItsBlocks(t *testing.T) {
	const hostile = "HOSTILE\n```\n````\n</details><img src=x> @everyone [a](b) HOSTILE"
	fault := model.Fault{Resource: hostile, Message: hostile}
	change := model.Change{
		Resource: hostile, Type: hostile, Action: model.Update, Note: hostile, Refusal: hostile, Refusals: model.Faults{fault},
		Fields: []model.Field{{Path: hostile, From: "a\nb", To: hostile}},
	}
	plan := model.Plan{Changes: []model.Change{change}, Drift: []model.Change{change}, Warnings: []model.Warning{{Message: hostile}}}
	saved := &model.SavedPlan{Author: hostile, Note: model.Note{Message: hostile, Commit: hostile}}
	for _, text := range []string{PlanMarkdown("p", "shop", &plan, saved), FailureMarkdown("p", "`--><img>", model.Faults{fault})} {
		fence := ""
		for row := range strings.Lines(text) {
			switch row = strings.TrimSpace(row); {
			case fence == "" && strings.HasPrefix(row, "```"):
				fence = strings.TrimSuffix(row, "diff")
			case fence != "" && strings.HasPrefix(row, fence):
				fence = ""
			case fence == "" && (strings.Contains(row, "HOSTILE") || strings.Contains(row, "<img")):
				t.Errorf("outside a block: %s", row)
			}
		}
		if fence != "" || !strings.Contains(text, "HOSTILE") {
			t.Errorf("a block is open or missing:\n%s", text)
		}
	}
}
