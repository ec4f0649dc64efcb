package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// jobsRunning counts the jobs of one queue that a process is running.
func jobsRunning(t *testing.T, database, queue string, p *gatewayProcess) (count int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	mustSucceed(t, err)
	defer conn.Close(context.Background())
	const query = `SELECT count(*) FROM river_job WHERE queue = $1 AND state = 'running' AND attempted_by[cardinality(attempted_by)] LIKE $2`
	mustSucceed(t, conn.QueryRow(t.Context(), query, queue, fmt.Sprintf("%d %%", p.cmd.Process.Pid)).Scan(&count))
	return count
}

// failATenth answers 429, answers 503 before or after acting, or cuts the answer off.
func failATenth(box *sandbox.Sandbox) {
	for seed, fault := range []sandbox.Fault{
		{Status: http.StatusTooManyRequests, Rate: 0.035},
		{Status: http.StatusServiceUnavailable, Rate: 0.02},
		{Status: http.StatusServiceUnavailable, Rate: 0.02, AfterActing: true},
		{Cut: true, Rate: 0.03},
	} {
		fault.Seed = uint64(seed)
		box.Inject(fault)
	}
}

func TestReplicasConvergeThroughFaults(t *testing.T) {
	t.Parallel()
	database, cloud := testenv.StartPostgres(t), startRemoteCloud(t, sandbox.Options{Latency: 10 * time.Millisecond, Rollout: time.Second})
	replicas := []*gatewayProcess{cloud.serve(t, database.URL), cloud.serve(t, database.URL), cloud.serve(t, database.URL)}
	names := make([]string, numberFromEnvironment(t, "GATEWAY_TEST_DEPLOYMENTS", 24))
	failATenth(cloud.Sandbox)

	// No call is answered until every operation is under way.
	allBegun := make(chan struct{})
	open := sync.OnceFunc(func() { close(allBegun) })
	defer open()
	cloud.intercept(func(w http.ResponseWriter, call *http.Request) {
		<-allBegun
		cloud.ServeHTTP(w, call)
	})
	operations := make([]string, len(names))
	for i := range names {
		names[i] = fmt.Sprintf("app-%03d", i)
		operations[i] = beginApply(t, replicas[i%3].Client, names[i], stackConfig(names[i], "app:1"))
		replicas[(i+1)%3].Call(http.MethodPost, "deployments/"+names[i]+":apply", requestOf(stackConfig(names[i], "app:2"))).
			Want(http.StatusConflict, operations[i])
	}
	slices.SortFunc(replicas, func(a, b *gatewayProcess) int {
		return jobsRunning(t, database.URL, "operations", b) - jobsRunning(t, database.URL, "operations", a)
	})
	busiest, others := replicas[0], replicas[1:]
	began := time.Now()
	open()

	waitUntil(t, "a quarter of the resources exist", func() bool { return len(cloud.Resources()) >= len(names)/2 })
	busiest.kill()
	killed, orphaned := time.Now(), jobsRunning(t, database.URL, "operations", busiest)
	database.Restart()
	waitUntil(t, "the dead replica's operations are taken over", func() bool {
		time.Sleep(250 * time.Millisecond)
		return jobsRunning(t, database.URL, "operations", busiest) == 0
	})
	takeover := time.Since(killed)
	if orphaned == 0 || takeover > 30*time.Second {
		t.Errorf("%d operations were taken over in %s", orphaned, takeover)
	}
	for i, operation := range operations {
		wantSuccess(t, others[i%2].Wait(operation))
	}
	t.Logf("%d deployments converged in %s, with %d calls; %d operations were taken over in %s",
		len(names), time.Since(began), len(cloud.Calls()), orphaned, takeover)
	if twice := madeTwice(cloud.Calls()); len(twice) > 0 {
		t.Errorf("made twice: %v", twice)
	}

	cloud.ClearFaults()
	if made := len(cloud.Resources()); made != 2*len(names) {
		t.Errorf("%d resources exist, want an account and a service for each of %d deployments", made, len(names))
	}
	for i, name := range names {
		wantConverged(t, others[i%2].Client, name, stackConfig(name, "app:1"))
	}

	failATenth(cloud.Sandbox)
	for i, name := range names {
		operations[i] = others[i%2].OK(http.MethodDelete, "deployments/"+name, nil).Text("name")
	}
	for i, operation := range operations {
		wantSuccess(t, others[0].Wait(operation))
		wantOneAtATime(t, others[1], names[i])
	}
	cloud.ClearFaults()
	policy := callDirectly(t, cloud.Sandbox, http.MethodPost, "cloudresourcemanager.googleapis.com/v1/projects/test-project:getIamPolicy", "")
	if left := cloud.Resources(); len(left) > 0 || strings.Contains(fmt.Sprint(policy), "app-") {
		t.Errorf("left behind: %v, and the policy %v", left, policy)
	}
}

func wantOneAtATime(t *testing.T, p *gatewayProcess, name string) {
	t.Helper()
	var list struct{ Operations []model.Operation }
	p.OK(http.MethodGet, "deployments/"+name+"/operations", nil).Into(&list)
	if ops := list.Operations; len(ops) != 2 || ops[0].Started.Before(ops[1].Ended) {
		t.Errorf("want a create and then a delete of %s, got %+v", name, ops)
	}
}
