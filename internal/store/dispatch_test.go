package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/testenv"
)

// forever is a lease so long that no job expires, and no heartbeat or look comes, unless the test brings it about.
const forever = 10 * time.Hour

// steered is a run that the test steers.
type steered struct {
	*Operation
	ctx    context.Context
	stop   <-chan struct{}
	result chan error
}

// replica is a process whose runs wait for the test.
type replica struct {
	*Store
	*Dispatcher
	attempts chan steered
}

func startReplica(t *testing.T, state string, options DispatchOptions) replica {
	t.Helper()
	r := replica{Store: open(t, state), attempts: make(chan steered, 100)}
	r.Dispatcher = must(r.Dispatch(func(ctx context.Context, op *Operation, stop <-chan struct{}) error {
		a := steered{op, ctx, stop, make(chan error)}
		r.attempts <- a
		select {
		case err := <-a.result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}, options))
	t.Cleanup(func() { check(t, r.Shutdown(context.Background())) })
	return r
}

func (r replica) finish(t *testing.T, a steered) {
	t.Helper()
	check(t, r.Journal(a.ctx, a.Operation, func(tx *Tx) error { return tx.FinishOperation(a.ID, nil) }))
	a.result <- nil
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(30 * time.Second):
		t.Fatal("nothing happened")
		panic("unreachable")
	}
}

func TestAnOperationStartsUnprompted(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		r := startReplica(t, state, DispatchOptions{Lease: forever})
		for _, name := range []string{"a", "b", "c"} {
			op := queue(t, r.Store, "p", name)
			a := receive(t, r.attempts)
			same(t, []any{a.ID, a.Status, a.Attempt, a.Started.IsZero()}, []any{op.ID, Running, 1, false})
			commit(t, r.Store, func(tx *Tx) error { return tx.RequestStop(op.ID) })
			receive(t, a.stop)
			r.finish(t, a)
			same(t, must(r.Operation(t.Context(), "p", op.Name)).Status, Done)
		}
	})
}

// age makes it as if the last heartbeat of every process had been that much earlier.
func age(t *testing.T, s *Store, by time.Duration) {
	commit(t, s, func(tx *Tx) error {
		if s.backend.singleWriter() {
			return tx.do(`UPDATE jobs SET expires = expires - $1`, by.Microseconds())
		}
		return errors.Join(tx.do(`UPDATE jobs SET expires = expires - $1`, by.Microseconds()),
			tx.do(`UPDATE river_job SET attempted_at = attempted_at - $1 * interval '1 microsecond'`, by.Microseconds()))
	})
}

// jobIDs tell whether a job was taken over, which gives it another.
func jobIDs(t *testing.T, s *Store) []int64 {
	query := `SELECT id FROM river_job WHERE finalized_at IS NULL`
	if s.backend.singleWriter() {
		query = `SELECT id FROM jobs`
	}
	return must(all(t.Context(), s.reader, column[int64], query))
}

func TestTheHeartbeatKeepsALongOperation(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		first := startReplica(t, state, DispatchOptions{Lease: forever})
		queue(t, first.Store, "p", "d")
		a, held := receive(t, first.attempts), jobIDs(t, first.Store)
		second := startReplica(t, state, DispatchOptions{Lease: forever})
		for range 3 {
			age(t, first.Store, forever*3/4)
			commit(t, first.Store, first.queue.renew)
			check(t, second.queue.rescue(t.Context()))
		}
		same(t, jobIDs(t, first.Store), held)
		first.finish(t, a)
	})
}

func TestASilentProcessIsTakenOverAndFenced(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		silent := startReplica(t, state, DispatchOptions{Lease: forever, MaxRunning: 1})
		queue(t, silent.Store, "p", "d")
		old := receive(t, silent.attempts)
		age(t, silent.Store, forever)

		rescuer := startReplica(t, state, DispatchOptions{Lease: forever})
		a, held := receive(t, rescuer.attempts), jobIDs(t, rescuer.Store)
		same(t, []any{a.Name, a.Attempt, a.Started}, []any{old.Name, 2, old.Started})
		wantError(t, silent.Journal(t.Context(), old.Operation, func(tx *Tx) error { return tx.PutStep(old.ID, Step{}) }), ErrFenced)

		// Whatever the old run now reports, the new one keeps its job.
		old.result <- nil
		check(t, silent.Shutdown(t.Context()))
		same(t, jobIDs(t, rescuer.Store), held)
		rescuer.finish(t, a)
	})
}

// inBubble runs a test on SQLite with a clock that moves only when all is idle.
func inBubble(t *testing.T, test func(t *testing.T, state string)) {
	state := filepath.Join(t.TempDir(), "state.db")
	synctest.Test(t, func(t *testing.T) { test(t, state) })
}

func TestARunHearsOfAStopAndOfALaterAttemptFromAfar(t *testing.T) {
	inBubble(t, func(t *testing.T, state string) {
		r, afar := startReplica(t, state, DispatchOptions{}), open(t, state)
		queue(t, r.Store, "p", "d")
		a := receive(t, r.attempts)
		commit(t, afar, func(tx *Tx) error { return tx.RequestStop(a.ID) })
		receive(t, a.stop)
		check(t, a.ctx.Err())
		commit(t, afar, func(tx *Tx) error { return tx.do(`UPDATE operations SET attempt = 2`) })
		receive(t, a.ctx.Done())
		wantError(t, context.Cause(a.ctx), ErrFenced)
	})
}

func TestARunThatCannotReadTheDatabaseForALeaseIsFenced(t *testing.T) {
	inBubble(t, func(t *testing.T, state string) {
		r := startReplica(t, state, DispatchOptions{})
		queue(t, r.Store, "p", "d")
		a := receive(t, r.attempts)
		time.Sleep(3 * defaultLease)
		check(t, a.ctx.Err())
		commit(t, r.Store, func(tx *Tx) error { return tx.do(`ALTER TABLE operations RENAME TO away`) })
		receive(t, a.ctx.Done())
		wantError(t, context.Cause(a.ctx), ErrFenced)
	})
}

func TestShutdownHandsOver(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		old := startReplica(t, state, DispatchOptions{Lease: forever})
		queue(t, old.Store, "p", "d")
		a := receive(t, old.attempts)
		check(t, old.Shutdown(t.Context()))
		wantError(t, context.Cause(a.ctx), ErrHandover)
		queue(t, old.Store, "p", "while-draining")

		next := startReplica(t, state, DispatchOptions{Lease: forever})
		one, other := receive(t, next.attempts), receive(t, next.attempts)
		same(t, map[string]int{one.Deployment: one.Attempt, other.Deployment: other.Attempt}, map[string]int{"d": 2, "while-draining": 1})
	})
}

func TestAJobRunsOnlyIfItsTransactionCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		ran, ticked := make(chan string, 2), make(chan bool, 1)
		r := startReplica(t, state, DispatchOptions{Lease: forever, Workers: map[string]Worker{
			"notes": {AtOnce: 1, Run: func(_ context.Context, data []byte) error { ran <- string(data); return nil }},
			"daily": {AtOnce: 1, Every: 24 * time.Hour, Run: func(context.Context, []byte) error { ticked <- true; return nil }},
		}})
		wantError(t, r.Write(t.Context(), func(tx *Tx) error { return errors.Join(tx.Enqueue(Job{"notes", []byte("lost")}), ErrBusy) }), ErrBusy)
		commit(t, r.Store, func(tx *Tx) error { return tx.Enqueue(Job{"notes", []byte("kept \x00\xff")}) })
		same(t, receive(t, ran), "kept \x00\xff")
		receive(t, ticked)
		same(t, len(ran), 0)
	})
}

func TestThePausesOfAFailingJobDouble(t *testing.T) {
	inBubble(t, func(t *testing.T, state string) {
		runs := make(chan time.Time)
		r := startReplica(t, state, DispatchOptions{Workers: map[string]Worker{
			"failing": {AtOnce: 1, LongestPause: time.Second, Run: func(ctx context.Context, _ []byte) error {
				select {
				case runs <- time.Now():
				case <-ctx.Done():
				}
				panic("broken")
			}},
		}})
		commit(t, r.Store, func(tx *Tx) error { return tx.Enqueue(Job{Queue: "failing"}) })
		last := receive(t, runs)
		for _, pause := range []time.Duration{firstPause, 2 * firstPause, time.Second, time.Second} {
			next := receive(t, runs)
			same(t, next.Sub(last), pause)
			last = next
		}
	})
}

func TestRiverNeverDiscardsAnOperation(t *testing.T) {
	t.Parallel()
	r := startReplica(t, testenv.Postgres(t), DispatchOptions{Lease: forever, MaxRunning: 1})
	queue(t, r.Store, "p", "d")
	first := receive(t, r.attempts)
	commit(t, r.Store, func(tx *Tx) error { return tx.do(`UPDATE river_job SET max_attempts = 2`) })
	first.result <- errors.New("interrupted")
	last := receive(t, r.attempts)
	queue(t, r.Store, "p", "next")
	last.result <- errors.New("interrupted")
	r.finish(t, receive(t, r.attempts))
	check(t, r.Shutdown(t.Context()))
	same(t, must(all(t.Context(), r.reader, column[string], `SELECT state FROM river_job ORDER BY id`)), []string{"scheduled", "completed"})
}

func TestAFailedRunIsRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		r := startReplica(t, state, DispatchOptions{})
		queue(t, r.Store, "p", "d")
		receive(t, r.attempts).result <- errors.New("interrupted")
		same(t, receive(t, r.attempts).Attempt, 2)
	})
}

func TestOnlyOwnRunsWhatItQueuedOrAdopted(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		server := startReplica(t, state, DispatchOptions{Lease: forever})
		left := queue(t, server.Store, "p", "left")
		receive(t, server.attempts)
		r := startReplica(t, state, DispatchOptions{OnlyOwn: true, Lease: forever})
		held := jobIDs(t, r.Store)
		check(t, r.Adopt(t.Context(), left))
		same(t, jobIDs(t, r.Store), held)

		check(t, server.Shutdown(t.Context()))
		unheld := queue(t, server.Store, "p", "unheld")
		own := queue(t, r.Store, "p", "own")
		same(t, receive(t, r.attempts).ID, own.ID)
		for _, op := range []*Operation{left, unheld} {
			check(t, r.Adopt(t.Context(), op))
			same(t, receive(t, r.attempts).ID, op.ID)
		}
	})
}

func TestAServerCarriesOnWhatADeadCLILeft(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		cli := startReplica(t, state, DispatchOptions{OnlyOwn: true, Lease: forever})
		queue(t, cli.Store, "p", "d")
		receive(t, cli.attempts)
		age(t, cli.Store, forever)
		same(t, receive(t, startReplica(t, state, DispatchOptions{Lease: forever}).attempts).Attempt, 2)
	})
}

func TestABusyProjectLeavesRoomForOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		r := startReplica(t, state, DispatchOptions{MaxRunning: 4, Lease: forever})
		for i := range 6 {
			queue(t, r.Store, "busy", fmt.Sprint(i))
		}
		first, _, _ := receive(t, r.attempts), receive(t, r.attempts), receive(t, r.attempts)
		queue(t, r.Store, "quiet", "a")
		same(t, receive(t, r.attempts).Project, "quiet")
		r.finish(t, first)
		waited := receive(t, r.attempts)
		same(t, []any{waited.Project, waited.Attempt}, []any{"busy", 1})
	})
}

func TestAKilledLocalProcessIsTakenOverAtOnce(t *testing.T) {
	const variable = "STORE_TEST_VICTIM"
	if state := os.Getenv(variable); state != "" {
		r := startReplica(t, state, DispatchOptions{Lease: forever})
		queue(t, r.Store, "p", "d")
		a := receive(t, r.attempts)
		check(t, r.Journal(a.ctx, a.Operation, func(tx *Tx) error { return tx.PutStep(a.ID, Step{Resource: "intent"}) }))
		fmt.Println("journalled")
		receive(t, a.stop)
	}
	t.Parallel()
	state := filepath.Join(t.TempDir(), "state.db")
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+state)
	output := bufio.NewReader(must(victim.StdoutPipe()))
	check(t, victim.Start())
	same(t, must(output.ReadString('\n')), "journalled\n")
	check(t, victim.Process.Kill())
	_ = victim.Wait()

	r := startReplica(t, state, DispatchOptions{Lease: forever})
	a := receive(t, r.attempts)
	same(t, must(r.Steps(a.ctx, a.ID)), []Step{{Resource: "intent"}})
}

func TestWorkGoesOnAfterPostgresRestarts(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartPostgres(t)
	r := startReplica(t, cluster.URL, DispatchOptions{Lease: forever})
	queue(t, r.Store, "p", "before")
	a := receive(t, r.attempts)

	cluster.Stop()
	_, err := r.format(t.Context())
	wantError(t, err, ErrUnavailable)
	journalled := make(chan error)
	go func() {
		journalled <- errors.Join(atOnce(20, func(i int) error {
			return r.Journal(a.ctx, a.Operation, func(tx *Tx) error { return tx.PutStep(a.ID, Step{Resource: fmt.Sprint(i)}) })
		})...)
	}()
	cluster.Start()
	check(t, receive(t, journalled))
	same(t, len(must(r.Steps(a.ctx, a.ID))), 20)
	r.finish(t, a)

	cluster.Restart()
	queue(t, r.Store, "p", "after")
	same(t, receive(t, r.attempts).Deployment, "after")
}
