package budget

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// With this limit a part is 10 MiB: the large lane has 120, small requests 20, and small operations and bodies 10 each.
const limit = idle + allParts*10*MiB

// rig runs jobs that take some memory and hold it for a time, on a fake clock.
type rig struct {
	*testing.T
	*Budget
	began time.Time
}

func onFakeClock(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) {
		b := New(Options{Limit: limit})
		test(rig{t, b, time.Now()})
		time.Sleep(24 * time.Hour)
		synctest.Wait()
		for _, l := range []*lane{&b.bodies, &b.requests, &b.operations, &b.large} {
			if l.reserved != 0 || l.hasWaiters() {
				t.Errorf("at the end a lane has %v reserved and %d waiters", l.reserved, l.waiters())
			}
		}
	})
}

// start returns once the job is running or waiting. Its result says in which second it was admitted.
func (r rig) start(claim Claim, size Bytes, seconds time.Duration) (admitted func() (int, error)) {
	var second int
	ended := make(chan error, 1)
	go func() {
		ended <- r.Budget.Run(r.Context(), claim, func(ctx context.Context) error {
			if err := Take(ctx, size); err != nil {
				return err
			}
			second = int(time.Since(r.began) / time.Second)
			time.Sleep(seconds * time.Second)
			return nil
		})
	}()
	synctest.Wait()
	return func() (int, error) {
		err := <-ended
		return second, err
	}
}

func (r rig) admittedAt(want []int, jobs ...func() (int, error)) {
	r.Helper()
	var got []int
	for _, job := range jobs {
		second, err := job()
		if err != nil {
			r.Fatal(err)
		}
		got = append(got, second)
	}
	if !slices.Equal(got, want) {
		r.Errorf("admitted in seconds %v, want %v", got, want)
	}
}

var ann, bob = Claim{Caller: "ann"}, Claim{Caller: "bob"}

func TestWhatDoesNotFitWaits(t *testing.T) {
	onFakeClock(t, func(r rig) {
		r.admittedAt([]int{0, 0, 10}, r.start(ann, 50*MiB, 10), r.start(ann, 50*MiB, 20), r.start(ann, 50*MiB, 1))
	})
}

func TestCallersTakeTurns(t *testing.T) {
	onFakeClock(t, func(r rig) {
		job := func(claim Claim) func() (int, error) { return r.start(claim, 90*MiB, 1) }
		r.admittedAt([]int{0, 1, 3, 5, 2, 4}, job(ann), job(ann), job(ann), job(ann), job(bob), job(bob))
	})
}

func TestSmallWorkDoesNotWaitBehindLarge(t *testing.T) {
	onFakeClock(t, func(r rig) {
		operation := Claim{Caller: "ann", Operation: true}
		r.admittedAt([]int{0, 3600, 0, 0, 3600, 0},
			r.start(operation, 80*MiB, 3600), r.start(operation, 60*MiB, 1), // each is given half as much again
			// Small operations that fill their own lane leave the requests theirs.
			r.start(operation, 2560*KiB, 7200), r.start(operation, 2560*KiB, 7200), r.start(operation, 2560*KiB, 1),
			r.start(ann, 4*MiB, 1))
	})
}

func TestLargeWorkDoesNotStarveBehindSmall(t *testing.T) {
	onFakeClock(t, func(r rig) {
		for range 10 { // most of them borrow from the large lane
			r.start(bob, 8*MiB, 5)
		}
		large := r.start(ann, 120*MiB, 1)
		for range 100 {
			r.start(bob, 8*MiB, 5)
			time.Sleep(time.Second / 10)
		}
		r.admittedAt([]int{5}, large)
	})
}

func TestRefusalNamesABudgetThatIsEnough(t *testing.T) {
	onFakeClock(t, func(r rig) {
		r.start(bob, 120*MiB, 10)
		_, err := r.start(ann, 200*MiB, 1)()
		refusal, ok := errors.AsType[*TooLargeError](err)
		if !ok || time.Since(r.began) > 0 {
			t.Fatalf("after %v: %v", time.Since(r.began), err)
		}
		enough := New(Options{Limit: refusal.Needed})
		short := New(Options{Limit: refusal.Needed - MiB})
		if enough.Check(200*MiB) != nil || short.Check(200*MiB) == nil {
			t.Errorf("%v is not the least that is enough", refusal.Needed)
		}
	})
}

func TestAWaitThatIsGivenUpLetsTheNextIn(t *testing.T) {
	onFakeClock(t, func(r rig) {
		stop := make(chan struct{})
		time.AfterFunc(3*time.Second, func() { close(stop) })
		r.start(ann, 60*MiB, 60)
		late := r.start(Claim{Until: time.Now().Add(2 * time.Second)}, 90*MiB, 1)
		stopped := r.start(Claim{Stop: stop}, 90*MiB, 1)
		r.admittedAt([]int{3}, r.start(bob, 30*MiB, 1))
		for _, job := range []func() (int, error){late, stopped} {
			if _, err := job(); !errors.Is(err, ErrBusy) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestBodiesWaitUnread(t *testing.T) {
	onFakeClock(t, func(r rig) {
		// One that is larger than their lane has that to itself.
		r.admittedAt([]int{0, 1, 2, 0}, r.start(Claim{Body: 6 * MiB}, 0, 1), r.start(Claim{Body: 16 * MiB}, 0, 1),
			r.start(Claim{Body: MiB}, 0, 1), r.start(Claim{Body: KiB}, 0, 1))
	})
}

func TestSettledWorkKeepsWhatItUsesAndIsNeverRunAgain(t *testing.T) {
	onFakeClock(t, func(r rig) {
		runs := 0
		err := r.Budget.Run(r.Context(), ann, func(ctx context.Context) error {
			runs++
			err := Take(ctx, 110*MiB)
			Return(ctx, 90*MiB)
			err = errors.Join(err, Settle(ctx, InUse), Take(ctx, limit))
			r.admittedAt([]int{0}, r.start(bob, 100*MiB, 1))
			return err
		})
		if err != nil || runs != 1 {
			t.Errorf("%d runs: %v", runs, err)
		}
	})
}

func TestWorkThatGrowsAlwaysEndsWithinTheBudget(t *testing.T) {
	onFakeClock(t, func(r rig) {
		random := rand.New(rand.NewPCG(1, 2))
		var inUse atomic.Int64
		var jobs sync.WaitGroup
		for i := range 200 {
			step := Bytes(1+random.IntN(4<<10)) * KiB >> (i % 3 * 2)
			claim := Claim{Caller: string(rune('a' + i%5)), Operation: i%2 == 0, Body: step}
			jobs.Go(func() {
				runs := 0
				err := r.Budget.Run(r.Context(), claim, func(ctx context.Context) error {
					runs++
					for range 20 {
						if Take(ctx, step) != nil {
							return nil // work that hides the error is run again too
						}
						defer inUse.Add(-int64(step))
						if used := Bytes(inUse.Add(int64(step))); used > limit-idle+200*slight {
							t.Errorf("%v are in use", used)
						}
						time.Sleep(time.Second)
					}
					runs = -runs
					return nil
				})
				if err != nil || runs > 0 || runs < -7 {
					t.Errorf("a job of 20 times %v had %d runs: %v", step, runs, err)
				}
			})
		}
		jobs.Wait()
	})
}
