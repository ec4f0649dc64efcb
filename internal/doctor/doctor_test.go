package doctor

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestChecksRunAtOnceAndNoneHoldsUpTheReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		defer close(released)
		slow := func(context.Context) Finding {
			time.Sleep(timeLimit - time.Second)
			return passed("fine")
		}
		start := time.Now()
		got := Examine(t.Context(), []Check{
			{Name: "deaf", IfSilent: "Wake it.", Run: func(context.Context) Finding {
				<-released
				return passed("too late")
			}},
			{Name: "stopped", Run: func(ctx context.Context) Finding {
				<-ctx.Done()
				return failed(errors.New("signal: killed"), "A wrong hint.")
			}},
			{Name: "slow", Run: slow},
			{Name: "slow too", Run: slow},
		})
		want := Report{Findings: []Finding{
			{"deaf", Failed, "there was no answer in 30s", "Wake it."},
			{"stopped", Failed, "there was no answer in 30s", ""},
			{"slow", OK, "fine", ""},
			{"slow too", OK, "fine", ""},
		}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if took := time.Since(start); took != timeLimit+cleanUpTime {
			t.Errorf("it took %v", took)
		}
	})
}

func TestOnlyAFailureFailsTheReport(t *testing.T) {
	for status, want := range map[Status]bool{OK: true, Warning: true, Skipped: true, Failed: false} {
		report := Examine(t.Context(), []Check{{Run: func(context.Context) Finding { return Finding{Status: status} }}})
		if report.OK != want {
			t.Errorf("%s: OK is %v", status, report.OK)
		}
	}
}
