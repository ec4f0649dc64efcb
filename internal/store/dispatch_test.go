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
	"time"

	"github.com/dm-gateway/gateway/internal/testenv"
)

// forever is a lease so long that nothing in a test happens by expiry or by an unprompted sweep.
const forever = 10 * time.Hour

// attempt is a run that the test steers.
type attempt struct {
	*Operation
	ctx    context.Context
	stop   <-chan struct{}
	result chan error
}

// replica is a process whose runs wait for the test.
type replica struct {
	*Store
	*Dispatcher
	attempts chan attempt
}

func startReplica(t *testing.T, state string, options DispatchOptions) replica {
	t.Helper()
	r := replica{Store: open(t, state), attempts: make(chan attempt, 100)}
	r.Dispatcher = must(r.Dispatch(func(ctx context.Context, op *Operation, stop <-chan struct{}) error {
		a := attempt{op, ctx, stop, make(chan error)}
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

func (r replica) finish(t *testing.T, a attempt) {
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

func TestALongOperationKeepsItsLeaseAndHearsAStopFromAfar(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		options := DispatchOptions{Lease: 2 * time.Second}
		first := startReplica(t, state, options)
		queue(t, first.Store, "p", "d")
		a := receive(t, first.attempts)
		second := startReplica(t, state, options)
		time.Sleep(options.Lease * 5 / 4)
		same(t, []any{len(second.attempts), a.ctx.Err()}, []any{0, nil})
		commit(t, second.Store, func(tx *Tx) error { return tx.RequestStop(a.ID) })
		receive(t, a.stop)
		first.finish(t, a)
	})
}

func TestASilentProcessIsTakenOverAndFenced(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		silent := startReplica(t, state, DispatchOptions{Lease: forever})
		queue(t, silent.Store, "p", "d")
		old := receive(t, silent.attempts)
		commit(t, silent.Store, func(tx *Tx) error { return tx.do(`UPDATE leases SET expires = {now} + 100000`) })

		rescuer := startReplica(t, state, DispatchOptions{Lease: 5 * time.Second})
		a := receive(t, rescuer.attempts)
		same(t, []any{a.Name, a.Attempt, a.Started}, []any{old.Name, 2, old.Started})
		wantError(t, silent.Journal(t.Context(), old.Operation, func(tx *Tx) error { return tx.PutStep(old.ID, Step{}) }), ErrFenced)
		silent.wake()
		receive(t, old.ctx.Done())
		wantError(t, context.Cause(old.ctx), ErrFenced)
		rescuer.finish(t, a)
	})
}

func TestShutdownHandsOver(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		old := startReplica(t, state, DispatchOptions{Lease: forever})
		queue(t, old.Store, "p", "d")
		a := receive(t, old.attempts)
		next := startReplica(t, state, DispatchOptions{})
		check(t, old.Shutdown(t.Context()))
		wantError(t, context.Cause(a.ctx), ErrHandover)
		same(t, receive(t, next.attempts).Attempt, 2)
	})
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
		foreign := queue(t, open(t, state), "p", "foreign")
		r := startReplica(t, state, DispatchOptions{OnlyOwn: true, Lease: forever})
		own := queue(t, r.Store, "p", "own")
		same(t, receive(t, r.attempts).ID, own.ID)
		r.Adopt(foreign)
		same(t, receive(t, r.attempts).ID, foreign.ID)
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
		queue(t, r.Store, "late", "a")
		r.finish(t, first)
		same(t, receive(t, r.attempts).Project, "late")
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
