package verbs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	logMetric  = "gcp-types/logging-v2:projects.metrics"
	redis      = "gcp-types/redis-v1:instances"
	redisCache = `{location: us-east1, tier: BASIC, memorySizeGb: 1}`
	runner     = "runner@my-project.iam.gserviceaccount.com"
)

// withFakeClock runs a test in a world where waits take no time.
func withFakeClock(t *testing.T, name string, test func(*testing.T, *world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, newWorld(t, sandbox.Options{})) })
	})
}

// refuse makes the next calls of a method fail, or all of them if times is zero.
func (w *world) refuse(methodID string, times, status int, code, message string) {
	body := fmt.Sprintf(`{"error": {"code": %d, "status": %q, "message": %q}}`, status, code, message)
	w.sandbox.Inject(sandbox.Fault{MethodID: methodID, Times: times, Status: status, Body: body})
}

func (w *world) abort(methodID string, times int) {
	w.refuse(methodID, times, http.StatusConflict, "ABORTED", "Too many concurrent edits.")
}

func failedOperation(code int, message string) string {
	return fmt.Sprintf(`{"name": "op", "done": true, "error": {"code": %d, "message": %q}}`, code, message)
}

// sent counts the writes to methods whose id ends so.
func (w *world) sent(ending string) (n int) {
	for _, call := range w.writes() {
		if strings.HasSuffix(call.MethodID, ending) {
			n++
		}
	}
	return n
}

// tryCreate creates r and waits for it.
func (w *world) tryCreate(r crud.Resource) error {
	pending, err := w.Writer.Create(w.t.Context(), r, crud.WriteOptions{})
	if err == nil {
		_, err = w.Writer.Await(w.t.Context(), r, pending)
	}
	return err
}

func TestOverlappingWrites(t *testing.T) {
	withFakeClock(t, "a create and a delete are sent again", func(t *testing.T, w *world) {
		w.abort(`metrics\.create`, 3)
		w.abort(`metrics\.delete`, 2)
		w.remove(w.create(w.resource(logMetric, "errors", `{filter: severity=ERROR}`)))
		equal(t, "creates and deletes", []int{w.sent(".create"), w.sent(".delete")}, []int{4, 3})
	})
	withFakeClock(t, "an update starts from a new read", func(t *testing.T, w *world) {
		r := w.create(w.resource(logMetric, "errors", `{filter: severity=ERROR}`))
		w.calls()
		w.abort(`metrics\.update`, 1)
		w.await(r)(w.Stateless.Patch(t.Context(), r, stateless.MergePatch, []byte(`{"description": "new"}`), ""))
		read, write := "logging.projects.metrics.get", "logging.projects.metrics.update"
		equal(t, "calls", w.calls(), []string{read, write, read, write})
	})
	withFakeClock(t, "a stale etag is not sent again", func(t *testing.T, w *world) {
		r := w.create(w.resource("pubsub.v1.topic", "events", `{}`))
		w.abort(`setIamPolicy`, 0)
		_, err := w.Policies.Set(t.Context(), r, object(`{etag: ACAB, bindings: []}`))
		equal(t, "kind", upstream.KindOf(err), upstream.Conflict)
		equal(t, "writes", w.sent(".setIamPolicy"), 1)
	})
	withFakeClock(t, "another 409 is not waited for", func(t *testing.T, w *world) {
		r := w.create(w.resource(logMetric, "errors", `{filter: severity=ERROR}`))
		w.refuse(`metrics\.delete`, 0, http.StatusConflict, "", "It is in use.")
		_, err := w.Writer.Delete(t.Context(), r, crud.WriteOptions{})
		equal(t, "kind", upstream.KindOf(err), upstream.Conflict)
		equal(t, "deletes", w.sent(".delete"), 1)
	})
	withFakeClock(t, "an aborted operation is started again", func(t *testing.T, w *world) {
		aborted := failedOperation(10, "Too much contention.")
		w.answer(`instances\.create`, 2, aborted)
		w.answer(`instances\.delete`, 1, aborted)
		w.remove(w.create(w.resource(redis, "cache", redisCache)))
		equal(t, "creates and deletes", []int{w.sent(".create"), w.sent(".delete")}, []int{3, 2})
	})
	withFakeClock(t, "a patch that is started again and then ignored has failed", func(t *testing.T, w *world) {
		r := w.create(w.resource(redis, "cache", redisCache))
		w.answer(`instances\.patch`, 1, failedOperation(10, "Too much contention."))
		pending := must(w.Stateless.Patch(t.Context(), r, stateless.MergePatch, []byte(`{"memorySizeGb": 2}`), ""))
		w.answer(`instances\.patch`, 1, `{"name": "op", "done": true}`)
		_, err := w.Stateless.AwaitEffect(t.Context(), r, pending)
		equal(t, "patches", w.sent(".patch"), 2)
		equal(t, "failed", errors.Is(err, crud.ErrFailed) && strings.Contains(err.Error(), "did not make it"), true)
	})
	withFakeClock(t, "an action's aborted operation is not", func(t *testing.T, w *world) {
		w.answer(`jobs\.run`, 0, failedOperation(10, "The task failed."))
		r := w.resource("gcp-types/run-v2:run.projects.locations.jobs.run", "go", `{name: projects/my-project/locations/us-east1/jobs/j}`)
		_, err := w.Writer.Await(t.Context(), r, must(w.Writer.Call(t.Context(), r, crud.WriteOptions{})))
		equal(t, "failed", errors.Is(err, crud.ErrFailed), true)
		equal(t, "runs", w.sent(".run"), 1)
	})
	withFakeClock(t, "the wait ends", func(t *testing.T, w *world) {
		w.abort(`metrics\.create`, 0)
		w.answer(`instances\.create`, 0, failedOperation(10, "Too much contention."))
		for _, r := range []crud.Resource{w.resource(logMetric, "errors", `{filter: severity=ERROR}`), w.resource(redis, "cache", redisCache)} {
			start := time.Now()
			equal(t, "kind", upstream.KindOf(w.tryCreate(r)), upstream.Conflict)
			equal(t, "minutes", int(time.Since(start).Minutes()), 2)
		}
	})
	withFakeClock(t, "the wait lasts while others get through", func(t *testing.T, w *world) {
		w.abort(`metrics\.create`, 0)
		var writers sync.WaitGroup
		last := w.resource(logMetric, "errors", `{filter: severity=ERROR}`)
		writers.Go(func() { equal(t, "error of the last", w.tryCreate(last), nil) })
		for i := range 4 {
			time.Sleep(time.Minute)
			w.abort(`exclusions\.create`, 1)
			w.create(w.resource("gcp-types/logging-v2:projects.exclusions", fmt.Sprint("noise", i), `{filter: severity=DEBUG}`))
		}
		w.sandbox.ClearFaults()
		writers.Wait()
	})
}

// grantRunner lets the account `runner` read the secret `api-key`.
func (w *world) grantRunner() {
	w.create(w.resource(account, "runner", `{accountId: runner}`))
	secret := w.create(w.resource("gcp-types/secretmanager-v1:projects.secrets", "api-key", `{replication: {automatic: {}}}`))
	time.Sleep(5 * time.Minute) // a new account is waited for in its own right
	w.ok(w.modifyPolicy(secret, func(p *iam.Policy) error {
		p.Add(iam.Binding{Role: "roles/secretmanager.secretAccessor", Member: "serviceAccount:" + runner})
		return nil
	}))
	w.calls()
}

func TestWhichRefusalsANewGrantMayLift(t *testing.T) {
	for _, row := range []struct {
		status              int
		message, properties string
		waits               bool
	}{
		{400, "Permission denied for " + runner + ".", `{}`, true},
		{403, "Permission denied on projects/my-project/secrets/api-key.", `{}`, true},
		{400, "The service agent needs the role roles/secretmanager.secretAccessor.", `{}`, true},
		{403, "The agent may not use this key.", `{kmsKeyName: projects/my-project/secrets/api-key}`, true},
		{400, "The account lacks a permission.", `{labels: {account: ` + runner + `}}`, true},
		{403, "The caller may not create topics.", `{labels: {account: ` + runner + `}}`, false},
		{403, "Permission denied on projects/my-project.", `{}`, false},
		{400, runner + " is not a valid label.", `{}`, false},
	} {
		withFakeClock(t, row.message, func(t *testing.T, w *world) {
			w.grantRunner()
			w.refuse(`topics\.create`, 2, row.status, "", row.message)
			err := w.tryCreate(w.resource("pubsub.v1.topic", "events", row.properties))
			equal(t, "waited", err == nil, row.waits)
		})
	}
}

func TestSpreadingGrants(t *testing.T) {
	const denied = "Permission denied on a secret for " + runner + "."
	withFakeClock(t, "the wait ends, and does not begin again", func(t *testing.T, w *world) {
		w.grantRunner()
		w.answer(`instances\.create`, 0, failedOperation(9, denied))
		for _, minutes := range []int{3, 0} {
			start := time.Now()
			equal(t, "failed", errors.Is(w.tryCreate(w.resource(redis, "cache", redisCache)), crud.ErrFailed), true)
			equal(t, "minutes", int(time.Since(start).Minutes()), minutes)
		}
	})
	withFakeClock(t, "another process's grant is not waited for", func(t *testing.T, w *world) {
		w.grantRunner()
		w.Client = w.anotherProcess()
		w.refuse(`topics\.create`, 1, http.StatusForbidden, "", denied)
		equal(t, "kind", upstream.KindOf(w.tryCreate(w.resource("pubsub.v1.topic", "events", `{}`))), upstream.Denied)
	})
	withFakeClock(t, "an operation that did nothing is started again", func(t *testing.T, w *world) {
		w.grantRunner()
		w.answer(`instances\.create`, 2, failedOperation(9, denied))
		w.answer(`instances\.patch`, 1, failedOperation(7, denied))
		_, updated := w.update(w.create(w.resource(redis, "cache", redisCache)), `{location: us-east1, tier: BASIC, memorySizeGb: 2}`)
		equal(t, "size", at(updated.Body, "memorySizeGb"), "2")
		equal(t, "creates and updates", []int{w.sent(".create"), w.sent(".patch")}, []int{3, 2})
	})
	withFakeClock(t, "a half-made resource does not pass for mended", func(t *testing.T, w *world) {
		w.grantRunner()
		w.sandbox.Inject(sandbox.Fault{MethodID: `instances\.create`, Status: http.StatusOK, Body: failedOperation(9, denied), AfterActing: true})
		err := w.tryCreate(w.resource(redis, "cache", redisCache))
		equal(t, "says why", err != nil && strings.Contains(err.Error(), denied), true)
		equal(t, "writes", len(w.writes()), 1)
	})
	withFakeClock(t, "a failed rollout is made again from a fresh read", func(t *testing.T, w *world) {
		w.grantRunner()
		r := w.resource(runV1, "web", serviceV1)
		pending := must(w.Writer.Create(t.Context(), r, crud.WriteOptions{}))
		failed := w.get(r).Body
		failed["status"] = object(`{observedGeneration: 1, conditions: [{type: Ready, status: "False", message: "` + denied + `"}]}`)
		other := w.anotherProcess()
		w.await(r)(other.Stateless.Patch(t.Context(), r, stateless.MergePatch, []byte(`{"metadata": {"labels": {"by": "someone"}}}`), ""))
		w.calls()
		w.answer(`services\.get`, 3, string(must(json.Marshal(failed))))
		equal(t, "state", w.await(r)(pending, nil).State, crud.Ready)
		equal(t, "verb", pending.Verb, "create")
		equal(t, "the other's label", at(w.get(r).Body, "metadata.labels.by"), `"someone"`)
		equal(t, "a stale write and a fresh one", w.sent(".replaceService"), 2)
	})
	for _, row := range []struct{ collection, typeName, properties, failed, forced string }{
		{"services", runV2, serviceV2, `{terminalCondition: {state: CONDITION_FAILED}}`, "true"},
		{"functions", "gcp-types/cloudfunctions-v2:functions", `{location: us-east1, buildConfig: {runtime: go124}}`, `{state: FAILED}`, ""},
	} {
		withFakeClock(t, "what a failed operation left of "+row.collection+" is rolled out again", func(t *testing.T, w *world) {
			w.grantRunner()
			r := w.resource(row.typeName, "web", row.properties)
			w.sandbox.Inject(sandbox.Fault{MethodID: row.collection + `\.create`, Status: http.StatusOK, Body: failedOperation(9, denied), AfterActing: true})
			pending := must(w.Writer.Create(t.Context(), r, crud.WriteOptions{}))
			left := w.get(r).Body
			delete(left, "reconciling")
			maps.Copy(left, object(row.failed))
			w.answer(row.collection+`\.get`, 2, string(must(json.Marshal(left))))
			equal(t, "state", w.await(r)(pending, nil).State, crud.Ready)
			equal(t, "creates and updates", []int{w.sent(".create"), w.sent(".patch")}, []int{1, 1})
			equal(t, "forceNewRevision", w.writes()[1].Query.Get("forceNewRevision"), row.forced)
		})
	}
}
