package upstream

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

func TestBackgroundCallsLetOthersUseAShortQuotaFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newClient(t, Options{Handler: &quotaServer{allow: rate.NewLimiter(3, 1).Allow}})
		var passed atomic.Int32
		var background, urgent sync.WaitGroup
		unhurried := InBackground(t.Context())
		for range 100 {
			background.Go(func() {
				if err := write(unhurried, client, "p"); err != nil {
					t.Error(err)
				}
				passed.Add(1)
			})
		}
		time.Sleep(5 * time.Second)
		before := passed.Load()
		for range 30 {
			urgent.Go(func() {
				if err := write(t.Context(), client, "p"); err != nil {
					t.Error(err)
				}
			})
		}
		urgent.Wait()
		if meanwhile := passed.Load() - before; before == 0 || meanwhile > 3 {
			t.Errorf("%d background calls passed before the others came, and %d among them", before, meanwhile)
		}
		background.Wait()
	})
}
