package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPanicInAVisitReachesTheCallerAndIsNoResult(t *testing.T) {
	var reads Memo[string, *int]
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "broken") {
			t.Errorf("the caller recovered %q", cause)
		}
		if _, err := reads.Get("key", nil); err == nil {
			t.Error("the look-up that panicked reads as a success")
		}
	}()
	Graph{nil, {0}}.Walk(func(i int) bool {
		if i == 1 {
			t.Error("what follows the panic was visited")
		}
		_, err := reads.Get("key", func() (*int, error) { panic("broken") })
		return err == nil
	})
}
