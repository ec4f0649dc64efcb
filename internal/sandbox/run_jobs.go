package sandbox

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

func runJob(c *call) (any, error) {
	_, operation, err := c.startExecution()
	return operation, err
}

// startExecution runs the job at c.path. Its operation ends when the execution does.
func (c *call) startExecution() (execution *record, operation object, err error) {
	job, err := c.find(c.path)
	if err != nil {
		return nil, nil, err
	}
	if err := c.checkVersion(c.body, job.Body); err != nil {
		return nil, nil, err
	}
	if text(job.Body, "terminalCondition", "state") == "CONDITION_FAILED" {
		return nil, nil, failure(codePrecondition, "Job '%s' cannot be run because is in an error state.", lastSegment(c.path))
	}
	operationID := uuid.NewString()
	id := lastSegment(c.path) + "-" + letters(digest(operationID), 5)
	body := with(clone(child(job.Body, "template")), c.offspringFields(c.path+"/executions/"+id, job.Body))
	override(body, child(c.body, "overrides"))
	fill(body, object{
		"job": lastSegment(c.path), "parallelism": body["taskCount"], "startTime": timestamp(c.now), "runningCount": body["taskCount"],
		"conditions": []any{object{"type": "Completed", "state": "CONDITION_RECONCILING"}},
	})
	execution = &record{Body: body, Implied: true, Notes: object{"operation": operationID}}
	if !c.validateOnly() {
		c.store.put(text(body, "name"), execution)
		c.store.amend(c.path, object{
			"executionCount":         number(integer(job.Body, "executionCount") + 1),
			"latestCreatedExecution": object{"name": id, "createTime": timestamp(c.now), "completionStatus": "EXECUTION_RUNNING"},
		})
	}
	return execution, c.startRollout(execution, false), nil
}

func override(execution, overrides object) {
	task := child(execution, "template")
	execution["taskCount"] = cmp.Or(overrides["taskCount"], execution["taskCount"])
	task["timeout"] = cmp.Or(overrides["timeout"], task["timeout"])
	for _, changes := range children(overrides, "containerOverrides") {
		for _, container := range children(task, "containers") {
			if name := text(changes, "name"); name != "" && name != container["name"] {
				continue
			}
			if changes["args"] != nil || changes["clearArgs"] == true {
				assign(container, changes["args"], "args")
			}
			for _, variable := range children(changes, "env") {
				others := slices.DeleteFunc(list(container, "env"), func(v any) bool { return at(v, "name") == variable["name"] })
				container["env"] = append(others, variable)
			}
		}
	}
}

// finishExecution ends an execution, unless it was cancelled first.
func finishExecution(s section, path string, v verdict) (object, verdict) {
	body := s.get(path).Body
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
	s.amend(path, object{
		"reconciling": nil, "runningCount": nil, "observedGeneration": "1", "completionTime": v.time, count: body["taskCount"],
		"conditions": []any{started.condition("ResourcesAvailable"), started.condition("Started"), v.condition("Completed")},
	})
	if latest := child(s.get(ownerPath(path)).Body, "latestCreatedExecution"); latest["name"] == lastSegment(path) {
		s.amend(ownerPath(path), object{"latestCreatedExecution": with(latest, object{"completionTime": v.time, "completionStatus": outcome})})
	}
	return s.get(path).Body, v
}

func cancelled(time string) verdict {
	return verdict{reason: "Cancelled", code: codeAborted, message: "Cancelled by user.", time: time}
}

func cancelExecution(c *call) (any, error) {
	body, err := c.cancel()
	if err != nil {
		return nil, err
	}
	return c.conclude(effect{}, body)
}

func (c *call) cancel() (object, error) {
	r, err := c.find(c.path)
	switch {
	case err != nil:
		return nil, err
	case r.Body["completionTime"] != nil:
		return nil, failure(codePrecondition, "Execution '%s' cannot be cancelled because it is not running.", lastSegment(c.path))
	case c.validateOnly():
		return r.Body, nil
	}
	body, _ := finishExecution(c.store, c.path, cancelled(timestamp(c.now)))
	return body, nil
}
