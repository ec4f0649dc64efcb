package sandbox

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// rollout is a Cloud Run resource as one write left it.
type rollout struct {
	Body     object `json:"body"`
	Revision string `json:"revision,omitempty"`
	// Denial says which secret the workload could not read.
	Denial string `json:"denial,omitempty"`
}

// reviseTemplate gives a changed template a new revision, and checks that traffic goes to revisions that exist.
func (c *call) reviseTemplate(written, old *record) error {
	template := child(written.Body, "template")
	id, fresh := text(old.Notes, "revision"), false
	if !reflect.DeepEqual(template, child(old.Body, "template")) || c.query.Get("forceNewRevision") == "true" {
		count := integer(old.Notes, "revisions") + 1
		id = cmp.Or(text(template, "revision"), fmt.Sprintf("%s-%05d-%s", lastSegment(c.path), count, letters(digest(written.Body["etag"]), 3)))
		if !strings.HasPrefix(id, lastSegment(c.path)+"-") || !isLabel(id, 63) {
			return invalid("template.revision: The revision name must be prefixed by the name of the enclosing resource with a trailing -, got %q.", id)
		}
		existing := c.lookup(c.path + "/revisions/" + id)
		if fresh = existing == nil; !fresh && existing.Notes["template"] != tag(digest(template)) {
			return failure(codeExists, "Revision named '%s' with different configuration already exists.", id)
		}
		if fresh { // a revision that failed stays so, whatever is granted later
			written.Notes["denial"] = c.secretDenial(written.Body)
		}
		written.Notes["revision"], written.Notes["revisions"] = id, number(count)
	}
	if err := c.checkSplit(written.Body, id); err != nil {
		return err
	}
	if fresh && !c.validateOnly() {
		c.addRevision(written, id)
	}
	return nil
}

func (c *call) checkSplit(body object, newest string) error {
	field, total := splitField(c.path), 0
	for i, target := range children(body, field) {
		revision := text(target, "revision")
		fill(target, object{"type": splitType(c.path) + map[bool]string{true: "LATEST", false: "REVISION"}[revision == ""]})
		if strings.HasSuffix(text(target, "type"), "LATEST") != (revision == "") {
			return invalid("%s[%d].revision: must be given if, and only if, the target is not the latest revision.", field, i)
		}
		if revision != "" && revision != newest && c.lookup(c.path+"/revisions/"+revision) == nil {
			return invalid("%s[%d].revision: Revision '%s' does not exist or is deleted.", field, i, revision)
		}
		total += integer(target, "percent")
	}
	if total != 100 {
		return invalid("%s: percentages add up to %d, but must add up to 100.", field, total)
	}
	return nil
}

func (c *call) addRevision(owner *record, id string) {
	path, template := c.path+"/revisions/"+id, child(owner.Body, "template")
	body := with(template, c.offspringFields(path, owner.Body))
	delete(body, "revision")
	if collectionOf(c.path) == services {
		body["service"] = lastSegment(c.path)
	}
	c.store.put(path, &record{Body: body, Implied: true, Notes: object{"template": tag(digest(template))}})
}

// offspringFields returns what the server sets in a new revision or execution.
func (c *call) offspringFields(path string, owner object) object {
	return object{
		"name": path, "uid": uuid.NewString(), "generation": "1", "createTime": timestamp(c.now), "updateTime": timestamp(c.now),
		"creator": caller, "launchStage": owner["launchStage"], "reconciling": true, "etag": runTag(path),
	}
}

func runMessage(body object) object {
	return with(publicView(body), object{"@type": "type.googleapis.com/google.cloud.run.v2." + runKind(collectionOf(text(body, "name")))})
}

// startRollout starts the operation that makes a written resource ready, or removes it.
func (c *call) startRollout(r *record, remove bool) object {
	path := text(r.Body, "name")
	name := "projects/" + c.project() + "/locations/" + c.location() + "/operations/" + text(r.Notes, "operation")
	return c.start(&operation{
		Key: c.store.key(name), Target: c.store.key(path),
		Effect: effect{Remove: remove, Rollout: &rollout{Body: r.Body, Revision: text(r.Notes, "revision"), Denial: text(r.Notes, "denial")}},
		Answer: object{"name": name, "metadata": runMessage(r.Body)},
		Ending: object{"done": true, "response": runMessage(r.Body)},
	})
}

// verdict is how a rollout ends. Its reason is empty on success.
type verdict struct {
	reason, message string
	code            code
	time            string
}

// judge fails the images whose last part, name and tag, holds "missing" or "crash". A job's image is not
// started until the job is run.
func judge(r *rollout) verdict {
	if r.Denial != "" {
		return verdict{reason: "SecretsAccessCheckFailed", code: codePrecondition, message: r.Denial}
	}
	body, revision := r.Body, r.Revision
	for _, container := range children(taskOf(body), "containers") {
		image := text(container, "image")
		crashes := strings.Contains(lastSegment(image), "crash")
		switch collection := collectionOf(text(body, "name")); {
		case strings.Contains(lastSegment(image), "missing"):
			return verdict{reason: "ContainerMissing", code: codeNotFound, message: fmt.Sprintf("Image '%s' not found.", image)}
		case crashes && collection == executions:
			return verdict{reason: "NonZeroExitCode", code: codeAborted, message: fmt.Sprintf(
				"Task %s-task0 failed with message: The container exited with an error.", lastSegment(text(body, "name")))}
		case crashes && collection != jobs:
			return verdict{reason: "HealthCheckContainerError", code: codeInternal, message: fmt.Sprintf(
				"Revision '%s' is not ready and cannot serve traffic. The user-provided container failed to start and listen "+
					"on the port defined provided by the PORT=8080 environment variable.", revision)}
		}
	}
	return verdict{}
}

func (v verdict) condition(kind string) object {
	condition := object{"type": kind, "state": "CONDITION_SUCCEEDED", "lastTransitionTime": v.time}
	switch v.reason {
	case "":
		return condition
	case "ContainerMissing":
		condition["reason"] = "CONTAINER_MISSING"
	case "SecretsAccessCheckFailed":
		condition["reason"] = "SECRETS_ACCESS_CHECK_FAILED"
	case "HealthCheckContainerError":
		condition["revisionReason"] = "HEALTH_CHECK_CONTAINER_ERROR"
	case "NonZeroExitCode":
		condition["executionReason"] = "NON_ZERO_EXIT_CODE"
	case "Cancelled":
		condition["executionReason"] = "CANCELLED"
	}
	return with(condition, object{"state": "CONDITION_FAILED", "message": v.message})
}

// finishRollout updates the resource's status, and returns the end of its operation.
func finishRollout(s section, path string, op *operation) object {
	body, current := op.Effect.Rollout.Body, s.resource(path)
	if current == nil || current.Body["uid"] != body["uid"] {
		op.Effect.Remove = false
		return object{"done": true, "error": object{"code": number(int(codeAborted)), "message": "The resource was deleted before the operation ended."}}
	}
	var v verdict
	if !op.Effect.Remove {
		v = judge(op.Effect.Rollout)
	}
	v.time = timestamp(op.Due)
	if collectionOf(path) == executions {
		body, v = finishExecution(s, path, v)
	} else {
		body = finishWorkload(s, path, op, current, v)
	}
	if v.reason != "" {
		return object{"done": true, "metadata": runMessage(body), "error": object{"code": number(int(v.code)), "message": v.message}}
	}
	return object{"done": true, "metadata": runMessage(body), "response": runMessage(body)}
}

func finishWorkload(s section, path string, op *operation, current *record, v verdict) object {
	body := op.Effect.Rollout.Body
	status := with(pick(current.Body, "observedGeneration", "latestReadyRevision", "trafficStatuses", "instanceSplitStatuses", "uri", "urls"),
		object{"terminalCondition": v.condition("Ready")})
	if v.reason == "" {
		status["observedGeneration"] = body["generation"]
	}
	if revision := op.Effect.Rollout.Revision; revision != "" && !op.Effect.Remove {
		s.amend(path+"/revisions/"+revision, object{"reconciling": nil, "observedGeneration": "1", "conditions": []any{v.condition("Ready")}})
		serve(status, body, revision, v)
	}
	status["reconciling"] = nil
	finished := with(body, status)
	if current.Body["generation"] != body["generation"] { // a later write is still rolling out
		delete(status, "reconciling")
		delete(status, "terminalCondition")
	}
	s.edit(path, func(r *record) {
		r.Body = with(r.Body, status)
		r.Notes = with(r.Notes, object{"status": knativeStatus(finished)})
	})
	return finished
}

// serve moves traffic to a revision that is ready. After a failure the old revisions keep serving.
func serve(status, body object, revision string, v verdict) {
	path := text(body, "name")
	status["latestCreatedRevision"] = path + "/revisions/" + revision
	if collectionOf(path) == services {
		status["conditions"] = []any{v.condition("RoutesReady"), v.condition("ConfigurationsReady")}
	}
	if v.reason != "" {
		return
	}
	status["latestReadyRevision"] = status["latestCreatedRevision"]
	host := fmt.Sprintf("%s-%s-uc.a.run.app", lastSegment(path), letters(digest(ownerPath(path)), 10))
	var targets []any
	for _, target := range children(body, splitField(path)) {
		if tag := text(target, "tag"); tag != "" {
			target = with(target, object{"uri": "https://" + tag + "---" + host})
		}
		targets = append(targets, target)
	}
	if collectionOf(path) == workerPools {
		status["instanceSplitStatuses"] = targets
		return
	}
	status["trafficStatuses"], status["uri"] = targets, "https://"+host
	status["urls"] = append(slices.Clone(list(body, "urls")[:1]), status["uri"])
}
