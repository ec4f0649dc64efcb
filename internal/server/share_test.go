package server

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/server/rest"
)

func TestABusyCallerWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s shares
		take := func(caller string, cost int64, wantWait time.Duration) (holding, error) {
			t.Helper()
			began := time.Now()
			held, err := s.take(t.Context(), caller, cost)
			if waited := time.Since(began); waited != wantWait {
				t.Errorf("%s waited %s, not %s", caller, waited, wantWait)
			}
			return held, err
		}
		all, _ := take("busy", shareSize, 0)
		other, _ := take("other", costlyCost, 0)
		if _, err := take("busy", 1, queueLimit); err == nil || rest.ErrorOf(err).Code != 429 {
			t.Errorf("a request past the share got %v", err)
		}
		time.AfterFunc(time.Second, all.release)
		queued, err := take("busy", 1, time.Second)
		if err != nil {
			t.Fatal(err)
		}
		queued.release()
		other.release()
		if len(s.byCaller) > 0 {
			t.Errorf("idle callers are remembered: %v", s.byCaller)
		}
	})
}
