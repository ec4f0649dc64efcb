package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func running(names ...string) *client.Operation {
	op := &client.Operation{}
	for _, name := range names {
		op.Steps = append(op.Steps, model.Step{
			Change: model.Change{Resource: name, Action: model.Create}, State: model.InProgress, Started: time.Now(),
		})
	}
	return op
}

// A row that wrapped or scrolled away could not be erased.
func TestLiveRowsFitTheTerminalAndAreErased(t *testing.T) {
	var out strings.Builder
	view := NewProgress(&tty.Screen{Out: &out, Size: func() (int, int) { return 30, 6 }}, false)
	op := running(strings.Repeat("幅", 40), "b\nc", "d", "e", "f", "g")
	view.Show(op)
	rows := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	if len(rows) >= 6 {
		t.Errorf("%d rows on a terminal of 6", len(rows))
	}
	for _, row := range rows {
		if tty.ColumnsOf(row) >= 30 {
			t.Errorf("%q wraps", row)
		}
	}
	out.Reset()
	view.Erase()
	if want := fmt.Sprintf("\r\x1b[%dA\x1b[J", len(rows)); out.String() != want {
		t.Errorf("erased with %q, want %q", out.String(), want)
	}
}

func TestAPipeGetsEachChangeOfStateOnce(t *testing.T) {
	var out strings.Builder
	view, op := NewProgress(&tty.Screen{Out: &out}, false), running("web")
	view.Show(op)
	view.Show(op)
	op.Steps[0].State, op.Steps[0].Ended = model.Completed, op.Steps[0].Started.Add(2*time.Second)
	view.Show(op)
	view.Show(op)
	if diff := cmp.Diff("  web  creating\n✓ web  created in 2.0s\n", out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAStepThatCouldNotBePlannedIsNotCalledNoChange(t *testing.T) {
	var out strings.Builder
	op := running("web")
	op.Steps[0].Action, op.Steps[0].State = "", model.Failed
	NewProgress(&tty.Screen{Out: &out}, true).Show(op)
	if diff := cmp.Diff("✗ web  failed to check\n", out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestPlanGivesReasons(t *testing.T) {
	var out strings.Builder
	(&tty.Screen{Out: &out}).Print(PlanLines(&model.Plan{Changes: []model.Change{{
		Resource: "db", Action: model.Replace, Type: "t", DataLoss: true,
		Fields: []model.Field{
			{Path: "region", From: "a", To: "b", ForcesReplacement: true},
			{Path: "host", From: "x", To: "$(ref.net.ip)", Unknown: true, Reason: model.ByDependency},
			{Path: "labels", From: map[string]any{"a.b/c": "1"}},
			{Path: "script", From: "one\ntwo\nend", To: "one\n2\nend"},
		},
	}}})...)
	want := `± replace db  t
    its data is lost
    ~ region: "a" → "b"  (forces replacement)
    ~ host: "x" → "$(ref.net.ip)"  (known after apply)  (follows a reference)
    - labels["a.b/c"]: "1"
    ~ script:
        - two
        + 2

Plan: 1 to replace. The data in 1 resource is lost.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
