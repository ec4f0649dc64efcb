package deployment

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAPanicInAVisitReachesTheCallerAndIsNoResult(t *testing.T) {
	var reads memo[string, *record]
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "broken") {
			t.Errorf("the caller recovered %q", cause)
		}
		if _, err := reads.get("key", nil); err == nil {
			t.Error("the look-up that panicked reads as a success")
		}
	}()
	graph{nil, {0}}.walk(func(i int) bool {
		if i == 1 {
			t.Error("what follows the panic was visited")
		}
		_, err := reads.get("key", func() (*record, error) { panic("broken") })
		return err == nil
	})
}

func TestAttemptsThatRunOutDoNotRestartTheLoopAroundThem(t *testing.T) {
	over, cancel := context.WithCancel(t.Context())
	cancel()
	lost, creates := errors.New("no answer"), 0
	err := whileOutdated(t.Context(), func() error {
		if creates++; creates > 1 {
			return nil
		}
		return whileOutdated(over, func() error { return outdated(lost) })
	})
	if creates != 1 || !errors.Is(err, lost) {
		t.Errorf("%d creates, and the error %v", creates, err)
	}
}
