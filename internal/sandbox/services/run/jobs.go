package run

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func runJob(c *api.Call) (any, error) {
	_, operation, err := startExecution(c)
	return operation, err
}

// startExecution runs the job at c.Path. Its operation ends when the execution does.
func startExecution(c *api.Call) (execution *store.Record, operation obj.Map, err error) {
	job, err := c.Find(c.Path)
	if err != nil {
		return nil, nil, err
	}
	if err := generic.CheckVersion(c, c.Body, job.Body); err != nil {
		return nil, nil, err
	}
	if obj.Text(job.Body, "terminalCondition", "state") == "CONDITION_FAILED" {
		return nil, nil, apierr.New(apierr.Precondition, "Job '%s' cannot be run because is in an error state.", respath.Last(c.Path))
	}
	operationID := uuid.NewString()
	id := respath.Last(c.Path) + "-" + fake.Letters(fake.Digest(operationID), 5)
	body := obj.With(obj.Clone(obj.Child(job.Body, "template")), offspringFields(c, c.Path+"/executions/"+id, job.Body))
	override(body, obj.Child(c.Body, "overrides"))
	obj.Fill(body, obj.Map{
		"job": respath.Last(c.Path), "parallelism": body["taskCount"], "startTime": fake.Timestamp(c.Now), "runningCount": body["taskCount"],
		"conditions": []any{obj.Map{"type": "Completed", "state": "CONDITION_RECONCILING"}},
	})
	execution = &store.Record{Body: body, Implied: true, Notes: obj.Map{"operation": operationID}}
	if !c.ValidateOnly() {
		c.Store.Put(obj.Text(body, "name"), execution)
		c.Store.Amend(c.Path, obj.Map{
			"executionCount":         obj.Number(obj.Int(job.Body, "executionCount") + 1),
			"latestCreatedExecution": obj.Map{"name": id, "createTime": fake.Timestamp(c.Now), "completionStatus": "EXECUTION_RUNNING"},
		})
	}
	return execution, startRollout(c, execution, false), nil
}

func override(execution, overrides obj.Map) {
	task := obj.Child(execution, "template")
	execution["taskCount"] = cmp.Or(overrides["taskCount"], execution["taskCount"])
	task["timeout"] = cmp.Or(overrides["timeout"], task["timeout"])
	for _, changes := range obj.Children(overrides, "containerOverrides") {
		for _, container := range obj.Children(task, "containers") {
			if name := obj.Text(changes, "name"); name != "" && name != container["name"] {
				continue
			}
			if changes["args"] != nil || changes["clearArgs"] == true {
				obj.Assign(container, changes["args"], "args")
			}
			for _, variable := range obj.Children(changes, "env") {
				others := slices.DeleteFunc(obj.List(container, "env"), func(v any) bool { return obj.At(v, "name") == variable["name"] })
				container["env"] = append(others, variable)
			}
		}
	}
}

// finishExecution ends an execution, unless it was cancelled first.
func finishExecution(s store.Section, path string, v verdict) (obj.Map, verdict) {
	body := s.Get(path).Body
	if body["cancelledCount"] != nil {
		return body, cancelled(v.time)
	}
	count, outcome := "succeededCount", "EXECUTION_SUCCEEDED"
	switch {
	case v.reason == "Cancelled":
		count, outcome = "cancelledCount", "EXECUTION_CANCELLED"
	case v.reason != "":
		count, outcome = "failedCount", "EXECUTION_FAILED"
	}
	started := verdict{time: v.time}
	s.Amend(path, obj.Map{
		"reconciling": nil, "runningCount": nil, "observedGeneration": "1", "completionTime": v.time, count: body["taskCount"],
		"conditions": []any{started.condition("ResourcesAvailable"), started.condition("Started"), v.condition("Completed")},
	})
	if latest := obj.Child(s.Get(respath.Owner(path)).Body, "latestCreatedExecution"); latest["name"] == respath.Last(path) {
		s.Amend(respath.Owner(path), obj.Map{"latestCreatedExecution": obj.With(latest, obj.Map{"completionTime": v.time, "completionStatus": outcome})})
	}
	return s.Get(path).Body, v
}

func cancelled(time string) verdict {
	return verdict{reason: "Cancelled", code: apierr.Aborted, message: "Cancelled by user.", time: time}
}

func cancelExecution(c *api.Call) (any, error) {
	body, err := cancel(c)
	if err != nil {
		return nil, err
	}
	return lro.Conclude(c, store.Effect{}, body)
}

func cancel(c *api.Call) (obj.Map, error) {
	r, err := c.Find(c.Path)
	switch {
	case err != nil:
		return nil, err
	case r.Body["completionTime"] != nil:
		return nil, apierr.New(apierr.Precondition, "Execution '%s' cannot be cancelled because it is not running.", respath.Last(c.Path))
	case c.ValidateOnly():
		return r.Body, nil
	}
	body, _ := finishExecution(c.Store, c.Path, cancelled(fake.Timestamp(c.Now)))
	return body, nil
}
