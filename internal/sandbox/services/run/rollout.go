package run

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// reviseTemplate gives a changed template a new revision, and checks that traffic goes to revisions that exist.
func reviseTemplate(c *api.Call, written, old *store.Record) error {
	template := obj.Child(written.Body, "template")
	id, fresh := obj.Text(old.Notes, "revision"), false
	if !reflect.DeepEqual(template, obj.Child(old.Body, "template")) || c.Query.Get("forceNewRevision") == "true" {
		count := obj.Int(old.Notes, "revisions") + 1
		id = cmp.Or(obj.Text(template, "revision"), fmt.Sprintf("%s-%05d-%s", respath.Last(c.Path), count, fake.Letters(fake.Digest(written.Body["etag"]), 3)))
		if !strings.HasPrefix(id, respath.Last(c.Path)+"-") || !ident.IsLabel(id, 63) {
			return apierr.Invalid("template.revision: The revision name must be prefixed by the name of the enclosing resource with a trailing -, got %q.", id)
		}
		existing := c.Lookup(c.Path + "/revisions/" + id)
		if fresh = existing == nil; !fresh && existing.Notes["template"] != fake.Tag(fake.Digest(template)) {
			return apierr.New(apierr.Exists, "Revision named '%s' with different configuration already exists.", id)
		}
		if fresh { // a revision that failed stays so, whatever is granted later
			written.Notes["denial"] = secretDenial(c, written.Body)
		}
		written.Notes["revision"], written.Notes["revisions"] = id, obj.Number(count)
	}
	if err := checkSplit(c, written.Body, id); err != nil {
		return err
	}
	if fresh && !c.ValidateOnly() {
		addRevision(c, written, id)
	}
	return nil
}

func checkSplit(c *api.Call, body obj.Map, newest string) error {
	field, total := splitField(c.Path), 0
	for i, target := range obj.Children(body, field) {
		revision := obj.Text(target, "revision")
		obj.Fill(target, obj.Map{"type": splitType(c.Path) + map[bool]string{true: "LATEST", false: "REVISION"}[revision == ""]})
		if strings.HasSuffix(obj.Text(target, "type"), "LATEST") != (revision == "") {
			return apierr.Invalid("%s[%d].revision: must be given if, and only if, the target is not the latest revision.", field, i)
		}
		if revision != "" && revision != newest && c.Lookup(c.Path+"/revisions/"+revision) == nil {
			return apierr.Invalid("%s[%d].revision: Revision '%s' does not exist or is deleted.", field, i, revision)
		}
		total += obj.Int(target, "percent")
	}
	if total != 100 {
		return apierr.Invalid("%s: percentages add up to %d, but must add up to 100.", field, total)
	}
	return nil
}

func addRevision(c *api.Call, owner *store.Record, id string) {
	path, template := c.Path+"/revisions/"+id, obj.Child(owner.Body, "template")
	body := obj.With(template, offspringFields(c, path, owner.Body))
	delete(body, "revision")
	if respath.Collection(c.Path) == services {
		body["service"] = respath.Last(c.Path)
	}
	c.Store.Put(path, &store.Record{Body: body, Implied: true, Notes: obj.Map{"template": fake.Tag(fake.Digest(template))}})
}

// offspringFields returns what the server sets in a new revision or execution.
func offspringFields(c *api.Call, path string, owner obj.Map) obj.Map {
	return obj.Map{
		"name": path, "uid": uuid.NewString(), "generation": "1", "createTime": fake.Timestamp(c.Now), "updateTime": fake.Timestamp(c.Now),
		"creator": fake.Caller, "launchStage": owner["launchStage"], "reconciling": true, "etag": runTag(path),
	}
}

func runMessage(body obj.Map) obj.Map {
	return obj.With(publicView(body), obj.Map{"@type": "type.googleapis.com/google.cloud.run.v2." + runKind(respath.Collection(obj.Text(body, "name")))})
}

// startRollout starts the operation that makes a written resource ready, or removes it.
func startRollout(c *api.Call, r *store.Record, remove bool) obj.Map {
	path := obj.Text(r.Body, "name")
	name := "projects/" + c.Project() + "/locations/" + c.Location() + "/operations/" + obj.Text(r.Notes, "operation")
	return lro.Start(c, &store.Operation{
		Key: c.Store.Key(name), Target: c.Store.Key(path),
		Effect: store.Effect{Remove: remove, Rollout: &store.Rollout{Body: r.Body, Revision: obj.Text(r.Notes, "revision"), Denial: obj.Text(r.Notes, "denial")}},
		Answer: obj.Map{"name": name, "metadata": runMessage(r.Body)},
		Ending: obj.Map{"done": true, "response": runMessage(r.Body)},
	})
}

// verdict is how a rollout ends. Its reason is empty on success.
type verdict struct {
	reason, message string
	code            apierr.Code
	time            string
}

// judge fails the images whose last part, name and tag, holds "missing" or "crash". A job's image is not
// started until the job is run.
func judge(r *store.Rollout) verdict {
	if r.Denial != "" {
		return verdict{reason: "SecretsAccessCheckFailed", code: apierr.Precondition, message: r.Denial}
	}
	body, revision := r.Body, r.Revision
	for _, container := range obj.Children(taskOf(body), "containers") {
		image := obj.Text(container, "image")
		crashes := strings.Contains(respath.Last(image), "crash")
		switch collection := respath.Collection(obj.Text(body, "name")); {
		case strings.Contains(respath.Last(image), "missing"):
			return verdict{reason: "ContainerMissing", code: apierr.NotFound, message: fmt.Sprintf("Image '%s' not found.", image)}
		case crashes && collection == executions:
			return verdict{reason: "NonZeroExitCode", code: apierr.Aborted, message: fmt.Sprintf(
				"Task %s-task0 failed with message: The container exited with an error.", respath.Last(obj.Text(body, "name")))}
		case crashes && collection != jobs:
			return verdict{reason: "HealthCheckContainerError", code: apierr.Internal, message: fmt.Sprintf(
				"Revision '%s' is not ready and cannot serve traffic. The user-provided container failed to start and listen "+
					"on the port defined provided by the PORT=8080 environment variable.", revision)}
		}
	}
	return verdict{}
}

func (v verdict) condition(kind string) obj.Map {
	condition := obj.Map{"type": kind, "state": "CONDITION_SUCCEEDED", "lastTransitionTime": v.time}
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
	return obj.With(condition, obj.Map{"state": "CONDITION_FAILED", "message": v.message})
}

// FinishRollout updates the resource's status, and returns the end of its operation.
func FinishRollout(s store.Section, path string, op *store.Operation) obj.Map {
	body, current := op.Effect.Rollout.Body, s.Resource(path)
	if current == nil || current.Body["uid"] != body["uid"] {
		op.Effect.Remove = false
		return obj.Map{"done": true, "error": obj.Map{"code": obj.Number(int(apierr.Aborted)), "message": "The resource was deleted before the operation ended."}}
	}
	var v verdict
	if !op.Effect.Remove {
		v = judge(op.Effect.Rollout)
	}
	v.time = fake.Timestamp(op.Due)
	if respath.Collection(path) == executions {
		body, v = finishExecution(s, path, v)
	} else {
		body = finishWorkload(s, path, op, current, v)
	}
	if v.reason != "" {
		return obj.Map{"done": true, "metadata": runMessage(body), "error": obj.Map{"code": obj.Number(int(v.code)), "message": v.message}}
	}
	return obj.Map{"done": true, "metadata": runMessage(body), "response": runMessage(body)}
}

func finishWorkload(s store.Section, path string, op *store.Operation, current *store.Record, v verdict) obj.Map {
	body := op.Effect.Rollout.Body
	status := obj.With(obj.Pick(current.Body, "observedGeneration", "latestReadyRevision", "trafficStatuses", "instanceSplitStatuses", "uri", "urls"),
		obj.Map{"terminalCondition": v.condition("Ready")})
	if v.reason == "" {
		status["observedGeneration"] = body["generation"]
	}
	if revision := op.Effect.Rollout.Revision; revision != "" && !op.Effect.Remove {
		s.Amend(path+"/revisions/"+revision, obj.Map{"reconciling": nil, "observedGeneration": "1", "conditions": []any{v.condition("Ready")}})
		serve(status, body, revision, v)
	}
	status["reconciling"] = nil
	finished := obj.With(body, status)
	if current.Body["generation"] != body["generation"] { // a later write is still rolling out
		delete(status, "reconciling")
		delete(status, "terminalCondition")
	}
	s.Edit(path, func(r *store.Record) {
		r.Body = obj.With(r.Body, status)
		r.Notes = obj.With(r.Notes, obj.Map{"status": knativeStatus(finished)})
	})
	return finished
}

// serve moves traffic to a revision that is ready. After a failure the old revisions keep serving.
func serve(status, body obj.Map, revision string, v verdict) {
	path := obj.Text(body, "name")
	status["latestCreatedRevision"] = path + "/revisions/" + revision
	if respath.Collection(path) == services {
		status["conditions"] = []any{v.condition("RoutesReady"), v.condition("ConfigurationsReady")}
	}
	if v.reason != "" {
		return
	}
	status["latestReadyRevision"] = status["latestCreatedRevision"]
	host := fmt.Sprintf("%s-%s-uc.a.run.app", respath.Last(path), fake.Letters(fake.Digest(respath.Owner(path)), 10))
	var targets []any
	for _, target := range obj.Children(body, splitField(path)) {
		if tag := obj.Text(target, "tag"); tag != "" {
			target = obj.With(target, obj.Map{"uri": "https://" + tag + "---" + host})
		}
		targets = append(targets, target)
	}
	if respath.Collection(path) == workerPools {
		status["instanceSplitStatuses"] = targets
		return
	}
	status["trafficStatuses"], status["uri"] = targets, "https://"+host
	status["urls"] = append(slices.Clone(obj.List(body, "urls")[:1]), status["uri"])
}
