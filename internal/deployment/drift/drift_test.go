package drift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/webhook"
)

const interval = time.Hour

// world is a store on a clock that moves only when all is idle, with a cloud that the test speaks for.
type world struct {
	t     *testing.T
	state string
	*Checker

	mu     sync.Mutex
	find   func(model.Target) (*model.Plan, error)
	checks map[string][]time.Time
	sent   []string
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, state: filepath.Join(t.TempDir(), "state.db"), checks: map[string][]time.Time{}}
		w.finds(nil)
		w.Checker = w.open()
		test(t, w)
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) open() *Checker {
	s, err := store.Open(w.t.Context(), w.state)
	w.check(err)
	w.t.Cleanup(func() { w.check(s.Close()) })
	return &Checker{Store: s, Log: zap.NewNop(), Find: func(_ context.Context, t model.Target) (*model.Plan, error) {
		w.mu.Lock()
		w.checks[t.Name] = append(w.checks[t.Name], time.Now())
		find := w.find
		w.mu.Unlock()
		return find(t)
	}}
}

// serve runs a server's workers: the webhook's, and the schedule's if there is an interval.
func (w *world) serve(c *Checker, every time.Duration) {
	workers := map[string]store.Worker{}
	if every > 0 {
		workers = Schedule{Checker: c, Interval: every, Account: func(project string) string { return "deployer@" + project }}.Workers()
	}
	workers[webhook.Queue] = store.Worker{AtOnce: 1, Run: func(_ context.Context, data []byte) error {
		var event webhook.Event
		err := json.Unmarshal(data, &event)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sent = append(w.sent, event.Type+": "+event.Text)
		return err
	}}
	c.Store.KeepEvents()
	never := func(ctx context.Context, _ *store.Operation, _ <-chan struct{}) error {
		<-ctx.Done()
		return ctx.Err()
	}
	d, err := c.Store.Dispatch(never, store.DispatchOptions{Workers: workers, Lease: 1000 * interval})
	w.check(err)
	w.t.Cleanup(func() { w.check(d.Shutdown(context.Background())) })
}

func (w *world) write(fn func(*store.Tx) error) { w.check(w.Store.Write(w.t.Context(), fn)) }

func (w *world) add(name string) *store.Deployment {
	d := &store.Deployment{Project: "p", Name: name}
	w.write(func(tx *store.Tx) error { return tx.InsertDeployment(d) })
	return d
}

func (w *world) answers(find func(model.Target) (*model.Plan, error)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.find = find
}

// finds makes every check give the error, and a changed image in each of the resources.
func (w *world) finds(err error, resources ...string) {
	plan := &model.Plan{}
	for _, name := range resources {
		plan.Changes = append(plan.Changes, model.Change{Resource: name, Fields: []model.Field{{Path: "image", From: "a-value", Reason: model.ByDrift}}})
	}
	w.answers(func(model.Target) (*model.Plan, error) { return plan, err })
}

// want expects shop's stored state, and the events since the last call.
func (w *world) want(state model.DriftState, events ...string) {
	w.t.Helper()
	synctest.Wait()
	d, err := w.Store.Deployment(w.t.Context(), "p", "shop")
	w.check(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if diff := cmp.Diff(append([]string{string(state)}, events...), append([]string{d.DriftState}, w.sent...)); diff != "" {
		w.t.Fatalf("-want +got:\n%s", diff)
	}
	w.sent = nil
}

func detected(resource string) string {
	return "drift.detected: p/shop was changed outside the gateway.\n• " + resource + ": image"
}

var shop = model.Target{Project: "p", Name: "shop"}

func TestOnlyNewsIsAnnounced(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.add("shop")
		w.serve(w.Checker, 0)
		unreadable := model.Faults{{Resource: "web", Message: "denied"}}
		for _, step := range []struct {
			err     error
			drifted []string
			state   model.DriftState
			events  []string
		}{
			{nil, nil, model.InSync, nil},
			{unreadable, nil, model.DriftUnknown, nil},
			{nil, []string{"web"}, model.Drifted, []string{detected("web")}},
			{nil, []string{"web"}, model.Drifted, nil},
			{unreadable, nil, model.DriftUnknown, nil},
			{errors.New("nothing can be read"), nil, model.DriftUnknown, nil},
			{unreadable, []string{"job"}, model.Drifted, []string{detected("job")}},
			{nil, []string{"web"}, model.Drifted, nil},
			{nil, nil, model.InSync, []string{"drift.resolved: p/shop has no drift any more."}},
			{nil, nil, model.InSync, nil},
			{nil, []string{"web"}, model.Drifted, []string{detected("web")}},
		} {
			w.finds(step.err, step.drifted...)
			if _, err := w.Check(t.Context(), shop); (err == nil) != (step.err == nil) {
				t.Fatalf("got the error %v, want %v", err, step.err)
			}
			w.want(step.state, step.events...)
		}
	})
}

func TestACheckWithNoWebhookLeavesTheNewsForOneWith(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.add("shop")
		w.serve(w.Checker, interval)
		w.finds(nil, "web")
		_, err := w.open().Check(t.Context(), shop)
		w.check(err)
		w.want(model.Drifted)
		time.Sleep(interval + time.Minute)
		w.want(model.Drifted, detected("web"))
	})
}

func TestEachDeploymentIsCheckedOnceAnIntervalAndNotAllAtOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const deployments, rounds = 20, 3
		for i := range deployments {
			w.add(fmt.Sprint("app-", i))
		}
		w.answers(func(target model.Target) (*model.Plan, error) {
			if target.Actor.ActAs != "deployer@p" {
				t.Errorf("a check acts as %q", target.Actor.ActAs)
			}
			return &model.Plan{}, nil
		})
		w.serve(w.Checker, interval)
		w.serve(w.open(), interval)
		time.Sleep(rounds * interval)
		synctest.Wait()
		w.mu.Lock()
		defer w.mu.Unlock()
		var moments []time.Time
		for name, times := range w.checks {
			if len(times) != rounds || times[2].Sub(times[1]) != interval {
				t.Fatalf("%s was checked at %v", name, times)
			}
			moments = append(moments, times[0])
		}
		slices.SortFunc(moments, time.Time.Compare)
		if moments = slices.CompactFunc(moments, time.Time.Equal); len(moments) != deployments {
			t.Errorf("%d deployments were checked at %d different moments", len(w.checks), len(moments))
		}
	})
}

func TestAnOperationsOwnWorkIsNoDrift(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		d := w.add("shop")
		op := &store.Operation{DeploymentID: d.ID, Project: "p", Name: "op", Deployment: "shop"}
		w.answers(func(model.Target) (*model.Plan, error) {
			w.write(func(tx *store.Tx) error { return tx.InsertOperation(op) })
			return &model.Plan{Changes: []model.Change{{Resource: "web"}}}, nil
		})
		w.serve(w.Checker, interval)
		time.Sleep(3 * interval)
		w.want("")

		w.finds(nil)
		w.write(func(tx *store.Tx) error { return tx.FinishOperation(op.ID, nil) })
		time.Sleep(time.Minute)
		w.want(model.InSync)
	})
}

func TestSlowChecksDoNotPileUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.add("shop")
		answer := make(chan struct{})
		w.answers(func(model.Target) (*model.Plan, error) {
			<-answer
			return &model.Plan{}, nil
		})
		w.serve(w.Checker, time.Second)
		time.Sleep(10 * time.Second)
		w.mu.Lock()
		begun := len(w.checks["shop"])
		w.mu.Unlock()
		close(answer)
		if begun != 1 {
			t.Errorf("%d checks were under way at once", begun)
		}
	})
}

func TestEachNewMemberIsNewsAndAnUnreadPolicyResolvesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.add("shop")
		w.serve(w.Checker, 0)
		check := func(plan model.Plan) {
			w.answers(func(model.Target) (*model.Plan, error) { return &plan, nil })
			_, err := w.Check(t.Context(), shop)
			w.check(err)
		}
		const role = `accessControl["roles/run.invoker"]`
		web := model.Change{Resource: "web"}
		for _, member := range []string{"user:ann@example.com", "allUsers"} {
			web.Fields = append(web.Fields, model.Field{Path: role, From: member + " if true", Reason: model.ByUndeclared})
			check(model.Plan{Changes: []model.Change{web}})
			w.want(model.Drifted, "drift.detected: p/shop was changed outside the gateway.\n• web: "+role+" "+member)
		}
		check(model.Plan{Warnings: []model.Warning{{Code: model.WarnNoBaseline, Resource: "web"}}})
		w.want(model.InSync)
	})
}
